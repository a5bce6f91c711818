# Calls after `par`: each program gives its serial result on any schedule, and waits only where it must.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program scratch scratch_file);
use Command qw(read_file run_command);
use Expect  qw(ran);

my @FLAGS     = qw(-O1 -Wall -Wextra -Wshadow -Wno-psabi -Werror);
my %SCHEDULES = (
    (map { ("$_ workers" => {GEARS_WORKERS => $_}) } 1, 2, 8),
    (map { ("seed $_"    => {GEARS_SEED    => $_}) } 1, 2),
    'a checked run' => {GEARS_CHECK => 1},
    'a trace'       => {GEARS_TRACE => scratch('trace.json')},
);

sub program ($name, @flags) { return build_program($name, @FLAGS, @flags, "$FindBin::RealBin/$name.gear") }

sub run_with ($environment, @command) { return run_command(\@command, environment => $environment) }

sub on_each_schedule ($title, $command, %expected) {
    ran run_with($SCHEDULES{$_}, @$command), "$title with $_", %expected for sort keys %SCHEDULES;
    return;
}

for my $name (qw(forms waits data)) {
    my $program = program($name, '-Wno-gears-serial');
    ran run_with({GEARS_WORKERS => 1}, $program, 'lazy'), "$name waits only where it must",
        stdout => "0 faults\n";
    on_each_schedule($name, [$program], stdout => "0 faults\n", stderr => '');
}

my $erased =
    scratch_file('erased.gear', read_file("$FindBin::RealBin/programs.gear") =~ s/^(.*?)\bpar /$1/gmr);
my $serial = run_command([build_program('erased', $erased)])->{stdout};
like $serial, qr/\A1597 40 \d+ \d+ 0\n\z/, 'the programs are right without par';
my $programs = program('programs');
on_each_schedule('programs', [$programs], stdout => $serial);
like read_file(scratch('trace.json')), qr/"$_"/, "a trace shows the calls of $_" for qw(fib sort queens pack);

ran run_with({GEARS_STATS => 1}, $programs), 'the statistics have one row for a function',
    stderr => [qr/^gears: sort /m, qr/\A(?!.*^gears: sort .*^gears: sort )/ms];

my $endings = program('endings', '-Wno-gears-serial');
on_each_schedule(
    'handled failures',
    [$endings, 'handled'],
    stdout => "handled\n" x 3 . "256 leaves\nbefore the failure\nhandled\nhandled\n"
);
my %FAULTS = (
    unhandled => qr/endings.gear:13: gear spoil failed: no value/,
    miss      => qr/endings.gear:49: miss writes element 4 of 'cells', which has 4/,
    section   => qr/endings.gear:94: parameter 'a' of sum: section \[2:3\] reaches outside the 4 elements/,
);

for my $workers (1, 2) {
    my $environment = {GEARS_WORKERS => $workers};
    ran run_with($environment, $endings, $_), "$_ on $workers",
        status => 1,
        stderr => $FAULTS{$_}
        for sort keys %FAULTS;
    ran run_with($environment, $endings, 'found'), "exit inside a search on $workers",   stdout => '';
    ran run_with($environment, $endings, 'first'), "a thread's first calls on $workers", stdout => "2 2 1\n";
    ran run_with($environment, $endings, 'exit'), "exit on $workers",
        status => 3,
        stdout => "before the exit\n";
}

done_testing;
