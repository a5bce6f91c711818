# A touch gives the serial result under every tool, or its line is named.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(build_program sanitizer_flags);
use Command qw(line_of run_command);
use Expect  qw(ran);
use Test::More;

my $source  = "$FindBin::Bin/touches.gear";
my $program = build_program(touches => qw(-O1 -Wno-gears), $source);

sub run_case ($case, %environment) { return run_command([$program, $case], environment => \%environment) }

my %results = (
    modes       => '42 43 98 103',
    borrowed    => 45150,
    recursion   => 144,
    passed      => 43,
    overlapping => '1 3',
    keys        => 5150,
    threads     => 4092
);

for my $case (sort keys %results) {
    for my $setting (qw(GEARS_WORKERS=1 GEARS_WORKERS=3 GEARS_SEED=1 GEARS_SEED=2 GEARS_CHECK=1)) {
        ran run_case($case, split /=/, $setting), "$case with $setting",
            stdout => "$results{$case}\n",
            stderr => '';
    }
}

my %line   = map { $_ => 'touches.gear:' . line_of($source, "/* MARK $_ */") } qw(helper main stall cycle);
my %causes = (
    poisoned         => qr/$line{helper}: gear poisoned was cancelled .* gear refuse failed: no data/,
    poisoned_in_main => qr/$line{main}: cannot write .* gear refuse failed: no data/,
    stall            => qr/$line{stall}: stall waits to read what it has handed on/,
    cycle            => qr/A cycle of 3 tasks.*$line{cycle}: copy_and_bump waits to write/s,
);
ran run_case($_, GEARS_WORKERS => 1), $_,
    status => 1,
    stdout => '',
    stderr => $causes{$_}
    for sort keys %causes;

ran run_case('forks'), 'a child of fork cannot wait',
    stdout => "1 42\n",
    stderr => qr/forked in a task/
    if !sanitizer_flags();

done_testing;
