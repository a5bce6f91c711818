# GEARS_CHECK reports two indices of one loop that conflict on an element, and nothing else.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use List::Util qw(first);
use Test::More;

use Build   qw(build_program);
use Command qw(read_file run_command);
use Expect  qw(ran);

my $source  = "$FindBin::RealBin/conflicts.gear";
my $program = build_program('conflicts', '-O2', $source);
my @lines   = split /\n/, read_file($source);

sub place ($comment) {
    return "$source:" . first { $lines[$_ - 1] =~ m{// $comment\z} } 1 .. @lines;
}

sub checked ($workers, @arguments) {
    return run_command([$program, @arguments], environment => {GEARS_CHECK => 1, GEARS_WORKERS => $workers});
}

# The comment on the later line, the report, and the comment on the earlier line.
my $TWICE = "writes element 7 of 'a' at index 4000, and writes it at index 7";
my $READS = "reads element 7 of 'a' at index 4000, and writes it at index 7";
my %CASE  = (
    scatter => ['scatter',       "scatter $TWICE", 'scatter'],
    device  => ['scatter',       "scatter $TWICE", 'scatter'],
    follow  => ['follow reads',  "follow $READS",  'follow writes'],
    aliased => ['aliased reads', "aliased $READS", 'aliased writes'],
    visit   => ['visit',         "visit $READS",   'visit'],
    overlap => ['overlap byte',  "overlap $TWICE", 'overlap whole'],
    plane   =>
        ['plane', "plane writes element 7 of 'a' at index (0, 40), and writes it at index (7, 0)", 'plane'],
);

for my $workers (1, 4) {
    for my $name (sort keys %CASE) {
        my ($later, $report, $earlier) = @{$CASE{$name}};
        ran checked($workers, $name), "$name, on $workers workers",
            status => 1,
            stderr => 'gears: check: ' . place($later) . ": $report (" . place($earlier) . ")\n";
    }
    ran checked($workers), "no false report, on $workers workers", stdout => "6\n", stderr => '';
}
ran run_command([$program, 'scatter']), 'nothing is sought without the variable', stderr => '';

done_testing;
