package Bench::Suite::Growth;

# Time, memory and threads that must stay in proportion. Every run is a fresh process, with no warm-up.
use v5.36;
use List::Util     qw(max min);
use Bench::Entries qw(entry);
use Bench::Targets qw(at_most cost_at_most for_reference row speed_at_least under);

my $MIB = 2**20;

# A run that goes wrong takes about a gibibyte at these sizes.
my %FULL = (
    one_worker => 28,
    fib        => 40,
    depth      => 20,
    rounds     => 365,
    blocks     => 5000,
    reducers   => 100,
    phase      => 80_000_000,
    transfers  => 200_000,
);
my %SMOKE = (
    one_worker => 12,
    fib        => 12,
    depth      => 8,
    rounds     => 2,
    blocks     => 20,
    reducers   => 2,
    phase      => 100_000,
    transfers  => 400,
);

# One that goes wrong is also stopped early.
sub _entry ($options, $contestant, $arguments, %more) {
    return entry(
        $options,
        $contestant => 'growth-gears',
        [split ' ', $arguments],
        takes_limit => 0,
        timeout     => min($options->{timeout}, max(10, 80 / $options->{workers})),
        %more
    );
}

# `baseline` is its label, and the arguments in which it differs.
sub _benchmark ($options, $name, $arguments, $baseline, @rows) {
    my ($label, $changes) = @{$baseline // []};
    return {
        name    => "growth-$name",
        entries => [
            $baseline ? _entry($options, baseline => "$arguments $changes", setting => $label) : (),
            _entry($options, gears => $arguments),
        ],
        rows => \@rows,
    };
}

sub _memory ($size) {
    my $fewer_blocks = $size->{blocks} / 4;
    return (
        [
            'one-worker',
            "work=fib size=$size->{one_worker} workers=1",
            undef,
            row(
                "fib($size->{one_worker}) on one worker, peak memory",
                peak_bytes => under(bytes => 16 * $MIB)
            ),
        ],
        [
            producer => "work=producer size=$size->{blocks}",
            ["$fewer_blocks blocks", "size=$fewer_blocks"],
            row(
                "$size->{blocks} blocks for a slow consumer, peak memory",
                peak_bytes => under(bytes => 128 * $MIB)
            ),
            row('  against fewer', peak_bytes => cost_at_most(1.5)),
        ],
        [
            reducer => "work=reducer size=$size->{reducers} workers=2",
            undef,
            row(
                "$size->{reducers} reducers of 32 MB on 2 workers, peak memory",
                peak_bytes => under(bytes => 170 * $MIB)
            ),
        ],
        [
            phases => "work=phases size=8 bytes=$size->{phase}",
            ['the largest alone', 'size=1'],
            row('8 phases of different sizes, peak memory', peak_bytes => cost_at_most(1.5)),
        ],
    );
}

sub _time ($size, $workers) {
    my ($transfers, $fewer) = ("work=commute size=$size->{transfers}", $size->{transfers} / 4);
    return (
        [
            commute => $transfers,
            ['inout', 'work=inout'],
            row("$size->{transfers} commute tasks on pairs", seconds => cost_at_most(3)),
        ],
        [
            'commute-scaling',               $transfers,
            ["$fewer tasks", "size=$fewer"], row('  a task', unit_seconds => cost_at_most(1.5)),
        ],
        [
            'tail-goto',
            "work=fib-goto size=$size->{fib}",
            ['par goto', 'work=fib-par-goto'],
            row("fib($size->{fib}) by a reducer, ending in goto", seconds => cost_at_most(1.2)),
        ],
        [
            tree => "work=tree size=$size->{depth}",
            ['one worker', 'workers=1'],
            row("a tree of data gears, $size->{depth} deep", seconds => speed_at_least($workers / 2)),
        ],
    );
}

sub _waits ($size, $workers) {
    return (
        [
            'wait-main',
            "work=rounds-wait size=$size->{rounds}",
            ['join goto', 'work=rounds-join'],
            row("$size->{rounds} rounds awaited by a plain main", seconds => cost_at_most(1.2)),
        ],
        [
            'wait-fib', "work=fib-wait size=$size->{fib}",
            undef,
            row("fib($size->{fib}) by gears_wait", seconds => for_reference()),
            row('  threads',                       threads => at_most(count => 2 * $workers)),
        ],
    );
}

sub benchmarks ($options) {
    my ($size, $workers) = ($options->{smoke} ? \%SMOKE : \%FULL, $options->{workers});
    return map { _benchmark($options, @$_) } _memory($size), _time($size, $workers), _waits($size, $workers);
}

1;
