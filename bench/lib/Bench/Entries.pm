package Bench::Entries;

# The contestants and the settings that each is tried with.
use v5.36;
use Exporter qw(import);
use Bench::Machine;

our @EXPORT_OK =
    qw(device_argument entry example_entry gears_entries openmp_entries openmp_settings starpu_entries);

my %ROLES = (gears => 'gears', queued => 'queued');

# An entry for one of the programs in bench/. A `workers=` among the arguments overrides the usual one.
sub entry ($options, $contestant, $program, $arguments, %more) {
    return {
        contestant  => $contestant,
        role        => $ROLES{$contestant} // 'peer',
        command     => ["$options->{build}/bench/$program", "workers=$options->{workers}", @$arguments],
        takes_limit => 1,
        %more,
    };
}

# An entry for one of the examples.
sub example_entry ($options, $name, $arguments, %more) {
    return {
        contestant => 'gears',
        role       => 'gears',
        command    => ["$options->{build}/examples/$name", @$arguments],
        %more
    };
}

sub device_argument ($options) { return 'on=' . ($options->{'any-device'} ? 'any-device' : 'gpu') }

sub gears_entries ($options, $contestant, $arguments, @styles) {
    my %environment = $contestant eq 'queued' ? (GEARS_INLINE => 0) : ();
    return map {
        entry(
            $options, $contestant, 'tasks-gears', [@$arguments, "style=$_"],
            setting     => $_,
            environment => \%environment
        )
    } @styles;
}

my %BOUND = (OMP_PROC_BIND => 'true', OMP_WAIT_POLICY => 'active');
my %OPENMP_SETTINGS =
    (default => {}, bound => \%BOUND, fresh => \%BOUND, priorities => {%BOUND, OMP_MAX_TASK_PRIORITY => 2});

# The two usual settings and any others that are named, each as the further pairs of an entry.
sub openmp_settings (@extra_settings) {
    return map { +{setting => $_, environment => $OPENMP_SETTINGS{$_}} } @extra_settings, qw(bound default);
}

sub openmp_entries ($options, $family, $arguments, @extra_settings) {
    my @entries;
    for my $more (openmp_settings(@extra_settings)) {
        my @words = (@$arguments, $more->{setting} eq 'fresh' ? 'cells=fresh' : ());
        push @entries, map { entry($options, $_, "$family-$_", \@words, %$more) } qw(libgomp libomp);
    }
    return @entries;
}

my %STARPU_ENVIRONMENT = (
    STARPU_NTHREADS_PER_CORE => Bench::Machine::threads_per_core(),
    STARPU_WORKERS_GETBIND   => 1,
    OCL_ICD_VENDORS          => '/dev/null',    # or it starts every OpenCL driver, to use none
);

sub starpu_entries ($options, $family, $arguments) {
    my @entries;
    for my $choice ([lws => 'all-cores'], [lws => 'spare-core'], [prio => 'all-cores']) {
        my ($scheduler, $style) = @$choice;
        push @entries,
            entry(
            $options, 'starpu', "$family-starpu", [@$arguments, "style=$style"],
            setting     => "$scheduler, $style",
            environment => {%STARPU_ENVIRONMENT, STARPU_SCHED => $scheduler}
            );
    }
    return @entries;
}

1;
