# GEARS_SEED, and gears-seeds.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build      qw(build_program built scratch);
use Command    qw(run_command);
use List::Util qw(uniq);
use Test::More;

my $program = build_program(schedules => qw(-O1 -Wno-gears), "$FindBin::Bin/schedules.gear");

sub output_of ($seed, @arguments) {
    my $run = run_command([$program, @arguments], environment => {GEARS_SEED => $seed, GEARS_WORKERS => 3});
    return $run->{accident} // "$run->{stdout}$run->{stderr}";
}

sub outputs_of ($count, @arguments) {
    return [sort { $a cmp $b } uniq map { output_of($_, @arguments) } 1 .. $count];
}

sub seeds (@words) { return run_command([built('bin/gears-seeds'), @words], input => "fed\n") }

subtest 'a seed is one schedule' => sub {
    my @first = map { output_of($_, 'medley') } 1 .. 6;
    is scalar(uniq @first), 6, 'seeds differ';
    is_deeply [map { output_of($_, 'medley') } 1 .. 6], \@first, 'each is the same again';
    is scalar(uniq map { join ' ', sort split } @first), 1, 'and runs the same tasks';
    my $with_device = output_of(2, medley => 1);
    like $with_device, qr/\A[t\d\s]+\z/, 'it runs with a device';
    is output_of(2, medley => 1), $with_device, 'and is the same again';
    local @ENV{qw(GEARS_CHECK GEARS_STATS GEARS_TRACE)} = (1, 1, scratch('trace.json'));
    like output_of(4, 'medley'), qr/\A\Q$first[3]\E.*\btree\b/s, 'and when it is checked, counted and traced';
};

subtest 'seeds vary what is free, and nothing else' => sub {
    is_deeply outputs_of(40, 'commuters'),         [map { "$_\n" } qw(123 132 213 231 312 321)], 'commute';
    is_deeply outputs_of(8,  'dependent_indices'), ["0\n", "1\n"],                               'indices';
    is_deeply outputs_of(4,  'ranked'),            ['2 1 0 -1 -2 '],                             'priorities';
    is_deeply outputs_of(4,  nested_waits => 16),  ["987\n"], 'nested waits';
    is_deeply outputs_of(4,  'starver'),           [''],      'an endless task';
    like output_of(1, 'through_a_pipe'), qr/\Ax\ngears: GEARS_SEED: .* may not repeat\n\z/,
        'a gear that blocks until another has run';
    like output_of(1, 'threadless'), qr/cannot start a thread for GEARS_BLOCKING/,
        'a gear that gets no thread';
    like output_of($_, 'ranked'), qr/GEARS_SEED is "\Q$_\E"/, "the seed $_"
        for '-1', '7x', '18446744073709551616';
};

subtest 'gears-seeds' => sub {
    my @table = ('--ignore', '^(seconds|throughput):', built('examples/philosophers'), qw(--length 3));
    my $found = seeds(@table, '-1');
    is $found->{status}, 1, 'finds the deadlock of one fork at a time';
    like $found->{stdout}, qr/the program stalls\..*A cycle of 5 tasks.*"fork 3"/s, 'with its cycle';
    my ($again) = $found->{stdout} =~ /^To see it again: (.*)/m;
    like run_command(['sh', '-c', $again])->{stderr}, qr/A cycle of 5 tasks/,
        'and a command that shows it again';
    is seeds(qw(--count 10), @table)->{stdout}, "Seeds 1 to 10 all succeed, with the same output.\n",
        'both forks';
    like seeds($program, 'commuters')->{stdout}, qr/changes line 1 .*seed 1: \d{3}\n  seed \d+: \d{3}\n/s,
        'output';
    like seeds('sh', '-c', q{test $GEARS_SEED != 3 # it's})->{stdout}, qr/seed 3 .* status 1.*# it'\\''s'$/s,
        'failure';
    is seeds(qw(--count 3 --input -), 'grep', '-q', 'fed')->{status}, 0, 'each run gets the input';
    like seeds(qw(--timeout 1), $program, 'sleep')->{stdout}, qr/still running.*main is ready or running/s,
        'a hang';
    is seeds(@$_)->{status}, 2, "the mistake in '@$_'"
        for [], ['/no/such/program'], [qw(--count 0 true)], ['--what'];
};

done_testing;
