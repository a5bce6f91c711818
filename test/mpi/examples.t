# The examples give the one-process results, and their traces make one timeline.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build    qw(built scratch scratch_file);
use Command  qw(read_file run_command);
use Expect   qw(ran);
use JSON::PP qw(decode_json);
use Ranks    qw(need_mpi on_ranks);
use Test::More;

need_mpi();

sub example ($ranks, $name, @arguments) { return on_ranks($ranks, [built("examples/$name"), @arguments]) }

# Words cross the blocks of a mapped file and of a pipe, and one is longer than a block of the pipe.
srand 7;
my $lines = join '', map { 'w' . int(rand(rand 3000)) . ($_ % 9 ? ' ' : "\n\t") } 1 .. 30_001;
my $text  = $lines x 10 . 'x' x 600_000 . $lines x 18;
my @files =
    (scratch_file(large => $text), scratch_file(empty => ''), scratch_file(small => 'w1 w1 end'), '-');
my $piped = substr $text, 1_000_000, 1_400_000;

my @counts = (
    [qw(--top 4000 -lwc), @files],
    [@files],
    [qw(--top 5 -w),             @files],
    [qw(--top 9 -c --workers 2), @files]
);
for my $ranks (1 .. 4) {
    my $arguments = $counts[4 - $ranks];
    my $expected  = run_command([built('examples/wordcount'), @$arguments], input => $piped)->{stdout};
    like $expected, qr/ total\n/, 'wordcount runs';
    ran(
        on_ranks($ranks, [built('examples/wordcount-mpi'), @$arguments], input => $piped),
        "wordcount-mpi on $ranks",
        stdout => $expected
    );
}
ran(
    example(2, 'wordcount-mpi', scratch('missing')), 'a missing file',
    status => 1,
    stderr => qr/missing: No such file/
);
ran(
    example(3, 'wordcount-mpi', '--help'),
    'the help, once',
    stdout => run_command([built('examples/wordcount'), '--help'])->{stdout}
);

for my $command ([qw(sort-mpi --length 30011 --on cpu)], [qw(stencil-mpi --rows 7 --length 500 --steps 40)]) {
    my ($result) = example(0, @$command)->{stdout} =~ /\A(.* checksum \w+\n)/;
    ok $result, "$command->[0] in one process";
    ran(example($_, @$command), "$command->[0] on $_", stdout => qr/\A\Q$result\Eranks: $_\n/) for 2 .. 4;
}
ran(example(4, qw(sort-mpi --length 2 --on cpu)), 'more ranks than numbers',
    stdout => qr/\Asorted 2 numbers/);

my ($trace, $merged) = map { scratch($_) } qw(t.json all.json);
ran(
    on_ranks(
        3,
        [built('examples/stencil-mpi'), qw(--rows 3 --length 8 --steps 5)],
        environment => {GEARS_TRACE => $trace}
    ),
    'a traced job',
    stdout => qr/checksum/
);
my $merging =
    run_command([built('bin/gears-trace'), '--merge', $merged, map { scratch("t.rank$_.json") } 0 .. 2]);
ran($merging, 'its traces merge', stderr => '');
my $timeline = decode_json(read_file($merged));
my @events   = ref $timeline eq 'HASH' ? $timeline->{traceEvents}->@* : @$timeline;
my %steps;
$steps{$_->{pid}}++ for grep { $_->{ph} =~ /^[XB]$/ && $_->{name} eq 'step' } @events;
is_deeply [values %steps], [6, 6, 6], 'with the steps of each rank';
my @messages = grep { $_->{name} eq 'message' } @events;
my %starts   = map  { $_->{id} => $_ } grep { $_->{ph} eq 's' } @messages;
my @crossing = grep { $_->{ph} eq 'f' && $starts{$_->{id}}{pid} != $_->{pid} } @messages;
is scalar @crossing, 3 * 2 * 6, 'and an arrow for each halo';
is_deeply [grep { $_->{ts} < $starts{$_->{id}}{ts} } @crossing], [], 'none of which points back in time';

done_testing;
