#!/usr/bin/perl
# The quick form of the soak. `make soak` runs the same program for a billion tasks.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(built sanitizer_flags);
use Command qw(run_command);
use Expect  qw(ran);

my $program = built('test/soak/soak');
my $goal    = sanitizer_flags() ? 50_000 : 400_000;

for my $workers (2, 5) {
    my $run = run_command([$program, $goal, $workers], environment => {GEARS_WORKERS => $workers});
    ran $run, "every job is right with $workers workers" or next;
    my ($tasks, $queued, $moved) = $run->{stdout} =~ /^(\d+) tasks, (\d+) queued, (\d+) on another .*\n\z/m;
    my $is_mixed = $tasks >= $goal && $queued > $tasks / 100 && $moved;
    ok $is_mixed, 'and tasks were queued and stolen' or diag $run->{stdout};
}

done_testing;
