package Bench::Suite::Ranks;

# Gears across ranks, against plain MPI and StarPU-MPI.
use v5.36;
use File::Basename qw(dirname);
use List::Util     qw(max min);
use Bench::Targets qw(cost_at_most efficiency_at_least row speed_at_least);

my $ROOT     = dirname(__FILE__) . '/../../../..';
my %PROGRAMS = (gears => 'mpi-gears', mpi => 'mpi-plain', 'starpu-mpi' => 'mpi-starpu');

# Each rank would otherwise bind its workers to the same cores, and keep the halos of earlier steps.
my %STARPU = (
    STARPU_WORKERS_NOBIND => 1,
    STARPU_MPI_CACHE      => 0,
    STARPU_SCHED          => 'lws',
    STARPU_SILENT         => 1,
    OCL_ICD_VENDORS       => '/dev/null'
);

sub _entry ($options, $contestant, $launcher, @arguments) {
    my $program = "$options->{build}/bench/$PROGRAMS{$contestant}";
    return {
        contestant  => $contestant,
        role        => $contestant eq 'gears' ? 'gears' : 'peer',
        command     => [-x $program ? ('sh', @$launcher) : (), $program, @arguments],
        environment => $contestant eq 'starpu-mpi' ? \%STARPU : {},
    };
}

# Ranks are tried bound to a core and unbound; but StarPU's threads all spin, and cannot share one.
sub _trips ($options, $contestant, $bytes, $trips) {
    my @work  = ("bytes=$bytes", 'trips=' . ($options->{smoke} ? 2 : $trips));
    my $entry = sub ($setting, $binding, $workers) {
        my @launcher = (
            "$ROOT/test/mpi/mpirun.sh", 2, '--timeout', int($options->{timeout}) || 1,
            '--bind-to', $binding
        );
        return {_entry($options, $contestant, \@launcher, "workers=$workers", @work)->%*,
            setting => $setting};
    };
    my $workers = $contestant eq 'gears' ? max(1, int($options->{workers} / 2)) : 1;
    return (
        $contestant eq 'starpu-mpi'                      ? () : $entry->(bound => 'core:overload-allowed', 1),
        $options->{smoke} && $contestant ne 'starpu-mpi' ? () : $entry->(unbound => 'none', $workers)
    );
}

sub _round_trip ($name, $title, $target, @entries) {
    return {
        name    => $name,
        cost    => 'trip_seconds',
        entries => \@entries,
        rows    => [row($title, trip_seconds => $target)]
    };
}

# A tile for each core, so no task has another to hide a message behind. Plain MPI has a rank for each.
# StarPU leaves a core to the thread that spins on MPI.
sub _stencil ($options) {
    my $ranks = min(8, max(2, $options->{workers}));
    my $cores = max(1, int($options->{workers} / $ranks));
    my @work  = ("tiles=$cores", 'steps=' . ($options->{smoke} ? 10 : 1000));
    my $entry = sub ($contestant, $few) {
        my $workers = $contestant eq 'starpu-mpi' ? max(1, $cores - 1) : $cores;
        my @launcher =
            ("$ROOT/bench/mpi/weak-scaling.sh", $few, $few * $ranks, int($options->{timeout} / 2) || 1);
        return _entry($options, $contestant, \@launcher, "workers=$workers", @work);
    };
    my $target = efficiency_at_least(0.85);
    return {
        name    => 'mpi-stencil',
        entries => [$entry->(mpi => $cores), $entry->(gears => 1), $entry->('starpu-mpi' => 1)],
        rows    => [
            row(
                "stencil of 100 us tasks, 1 to $ranks ranks",
                efficiency => {%$target, text => '>= 85%', is_met => sub ($, $gears) { $gears >= 0.85 }}
            )
        ],
    };
}

sub benchmarks ($options) {
    my $small =
        sub ($contestant) { _trips($options, $contestant, 8, $contestant eq 'starpu-mpi' ? 100 : 20_000) };
    my $large = sub ($contestant) { _trips($options, $contestant, $options->{smoke} ? 2**16 : 2**24, 10) };
    return (
        _round_trip(
            'mpi-round-trip', 'round trip of 8 bytes',
            cost_at_most(3),  map { $small->($_) } qw(mpi gears)
        ),
        _round_trip(
            'mpi-round-trip-starpu', 'round trip of 8 bytes',
            cost_at_most(1),         map { $small->($_) } qw(starpu-mpi gears)
        ),
        _round_trip(
            'mpi-bandwidth',     'round trip of 16 MiB',
            speed_at_least(0.9), map { $large->($_) } qw(mpi starpu-mpi gears)
        ),
        _stencil($options),
    );
}

1;
