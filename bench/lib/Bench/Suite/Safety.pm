package Bench::Suite::Safety;

# What the serial result costs. Each program runs beside the same source built with -fno-gears-bounds, and
# with --other beside another checkout's build. bench/safety/rules.mk makes those.
use v5.36;
use List::Util        qw(product);
use Bench::Entries    qw(device_argument entry example_entry);
use Bench::Statistics qw(medians);
use Bench::Suite::Programs;
use Bench::Targets qw(cost_at_most for_reference row);

my %SETTINGS = (unchecked => 'no bounds checks', other => 'other checkout');
my @INDIRECT = ([spmv => 'SpMV'], [histogram => 'histogram'], [gather => 'gather']);

sub _builds ($options) { return 'unchecked', $options->{other} ? 'other' : () }

sub _baseline ($setting, $entry) {
    return {%$entry, contestant => 'baseline', role => 'peer', setting => $setting};
}

sub _in_build ($options, $build, $entry) {
    my ($program, @arguments) = $entry->{command}->@*;
    my $path = "$options->{build}/bench/$build/" . $program =~ s{.*/}{}r;
    return _baseline($SETTINGS{$build}, {%$entry, command => [$path, @arguments]});
}

sub _gears ($options, $family, @arguments) {
    return entry($options, gears => "$family-gears", \@arguments, takes_limit => 0);
}

# Gears takes any device, so plain OpenCL says whether there is a GPU.
sub _probe ($options, $entry) {
    return if !grep { $_ eq 'on=gpu' } $entry->{command}->@*;
    return entry(
        $options,
        opencl => 'loops-opencl',
        [qw(length=4096 on=gpu)],
        role         => 'probe',
        is_essential => 1
    );
}

# The first entry is Gears', and each row is shown against each of the others.
sub _benchmark ($options, $name, $entries, @rows) {
    my ($gears, @baselines) = @$entries;
    my @shown;
    for my $row (@rows) {
        push @shown, map {
            +{%$row, against => qr/\(\Q$baselines[$_]{setting}\E\)\z/, $_ ? (title => 'The same') : ()}
            }
            keys @baselines;
    }
    return {
        name        => "safety-$name",
        entries     => [_probe($options, $gears), @$entries],
        rows        => \@shown,
        cost        => $rows[0]{figure},
        takes_turns => 1,
    };
}

sub _across_builds ($options, $name, $entry, @rows) {
    return _benchmark($options, $name, [$entry, map { _in_build($options, $_, $entry) } _builds($options)],
        @rows);
}

# A place has a name, words for a title, an argument, and a way to choose among a tiny, a CPU's and a GPU's size.
sub _places ($options) {
    my $of = sub ($is_gpu) {
        sub (@sizes) { $sizes[$options->{smoke} ? 0 : $is_gpu ? 2 : 1] }
    };
    return (
        {name => 'cpu', words => '', on => 'on=cpu', size => $of->(0)},
        {
            name  => 'device',
            words => ' on the device',
            on    => device_argument($options),
            size  => $of->(!$options->{'any-device'})
        },
    );
}

sub _proved ($options, $place) {
    my ($power, $fir, $heat, $sgemm) =
        map { $place->{size}->(@$_) } [12, 22, 27], [12, 16, 22], [32, 1024, 8192], [32, 512, 4096];
    my @loop  = ('length=' . 2**$power, 'passes=8', 'rounds=9');
    my @works = (
        [twice      => "twice 2^$power",      pass_seconds => loops => 'body=twice', @loop],
        [vector_add => "vector_add 2^$power", pass_seconds => loops => 'body=add',   @loop],
        [fir        => "fir 2^$fir", pass_seconds => fir => 'length=' . 2**$fir,     'passes=8', 'rounds=7'],
        [
            heat         => "heat $heat x $heat",
            heat_seconds => safety => 'works=heat',
            "length=$heat", 'passes=8', 'rounds=9'
        ],
        [sgemm => "SGEMM $sgemm", sgemm_seconds => safety => 'works=sgemm', "length=$sgemm"],
    );
    return map {
        my ($name, $title, $figure, @command) = @$_;
        my $entry = _gears($options, @command, $place->{on});
        _across_builds($options, "$name-$place->{name}", $entry,
            row("$title$place->{words}", $figure, cost_at_most(1.01)));
    } @works;
}

sub _with_mean (@records) {
    my $figures = medians(@records);
    return {%$figures, seconds => product(values %$figures)**(1 / keys %$figures)};
}

sub _indirect ($options, $place) {
    my $power = $place->{size}->(12, 21, 27);
    my $works = join ',', map { $_->[0] } @INDIRECT;
    my $entry = _gears(
        $options,
        safety => "works=$works",
        'length=' . 2**$power, 'passes=3', 'rounds=7', $place->{on}
    );
    my @rows = (
        map({ row("$_->[1] 2^$power$place->{words}", "$_->[0]_seconds", for_reference()) } @INDIRECT),
        row('their geometric mean', seconds => cost_at_most(1.06))
    );
    return {_across_builds($options, "indirect-$place->{name}", $entry, @rows)->%*,
        summarise => \&_with_mean};
}

# The new way against the old, which the other checkout runs too.
sub _against_old_way ($options, $name, $row, $new, $old) {
    my ($new_entry, $old_entry) = map { _gears($options, safety => @$_) } $new->{arguments},
        $old->{arguments};
    my @other = $options->{other} ? _in_build($options, other => $old_entry) : ();
    $_->{setting} = "$old->{name}, $_->{setting}" for @other;
    return _benchmark($options, $name, [$new_entry, _baseline($old->{name}, $old_entry), @other], $row);
}

sub _fold ($options, $place, $work, $title) {
    my $power     = $place->{size}->(12, 22, 27);
    my @arguments = ("works=$work", 'length=' . 2**$power, 'passes=3', 'rounds=7', $place->{on});
    return _against_old_way(
        $options,
        "$work-$place->{name}",
        row("inferred $title of 2^$power$place->{words}", "${work}_seconds", for_reference()),
        {arguments => [@arguments, 'fold=inferred']},
        {arguments => [@arguments, 'fold=declared'], name => 'reduce(+)'},
    );
}

sub _touch ($options) {
    my $power     = $options->{smoke} ? 4 : 8;
    my @arguments = ('works=loop', 'length=' . 10**$power, 'rounds=3');
    return _against_old_way(
        $options,
        'touch',
        row("a loop over 10^$power after a hand-on", loop_seconds => cost_at_most(1.05)),
        {arguments => [@arguments, 'wait=touch']},
        {arguments => [@arguments, 'wait=goto'], name => 'after goto'},
    );
}

sub _tasks ($options) {
    my ($count, $side, $steps, $fib, $queens, $levels) =
        $options->{smoke} ? (2000, 32, 100, 15, 7, 2) : (1_000_000, 512, 20_000, 30, 12, 4);
    my @stencil = ("stencil 8 x $steps", 'work=stencil', "rows=$steps", 'columns=8');
    my @works   = (
        [independent => "$count independent",      'work=independent', "columns=$count"],
        [chain       => "chain of $count",         'work=chain',       "rows=$count"],
        [wavefront   => "wavefront $side x $side", 'work=wavefront',   "rows=$side", "columns=$side"],
        [stencil     => @stencil],
        [sections    => @stencil, 'style=sections'],
        [queued      => @stencil],
        [fib         => "fib($fib)",       'work=fib',    "size=$fib"],
        [queens      => "$queens queens",  'work=queens', "size=$queens"],
        [tree        => 'unbalanced tree', 'work=tree',   "size=$levels"],
    );
    my %remarks = (sections => ' in sections', queued => ', all queued');
    return map {
        my ($name, $title, @arguments) = @$_;
        my $entry = _gears($options, tasks => @arguments);
        $entry->{environment} = {GEARS_INLINE => 0} if $name eq 'queued';
        $title .= ($remarks{$name} // '') . ', a task';
        _across_builds($options, $name, $entry, row($title, task_seconds => cost_at_most(1.05)));
    } @works;
}

sub _standard ($options, $place, $job) {
    my $is_cpu = $place->{name} eq 'cpu';
    my $power  = $place->{size}->(14, $is_cpu ? 22 : 19, 28);
    my @command =
        $is_cpu ? (standard => "job=$job", 'rounds=5') : ('standard-device' => "work=$job", $place->{on});
    my $entry = _gears($options, @command, 'length=' . 2**$power);
    my $row   = row("$job 2^$power uint32$place->{words}", seconds => cost_at_most(1.05));
    return _across_builds($options, "$job-$place->{name}", $entry, $row);
}

sub _small_kernels ($options) {
    my $links = $options->{smoke} ? 200 : 10_000;
    my $entry =
        _gears($options, pipeline => 'shape=chain', "links=$links", 'rounds=3', device_argument($options));
    return _across_builds($options, 'small-device', $entry,
        row("$links small GPU gears", seconds => cost_at_most(1.05)));
}

# Against one worker, it shows that no touch has made the program serial.
sub _compress ($options) {
    my $mebibytes = $options->{smoke} ? 1 : 4 * $options->{workers};
    my ($text, $prepare) = Bench::Suite::Programs::text($options, $mebibytes);
    my $entry = example_entry(
        $options,
        compress => ['-6', $text],
        Bench::Suite::Programs::gzip_output($options, safety => $text)
    );
    my $benchmark = _across_builds($options, 'compress', $entry,
        row("compress -6, $mebibytes MiB", seconds => cost_at_most(1.05)));
    push $benchmark->{entries}->@*, _baseline('one worker', {%$entry, environment => {GEARS_WORKERS => 1}});
    push $benchmark->{rows}->@*, {row('The same', seconds => for_reference())->%*, against => qr/one worker/};
    return {%$benchmark, prepare => $prepare};
}

sub benchmarks ($options) {
    my @places = _places($options);
    return (
        map({ _proved($options, $_) } @places),
        map({ _indirect($options, $_) } @places),
        _tasks($options),
        map({ (_standard($options, $_, 'sort'), _standard($options, $_, 'scan')) } @places),
        _small_kernels($options),
        _touch($options),
        map({ (_fold($options, $_, sum => 'sum'), _fold($options, $_, bins => 'histogram')) } @places),
        _compress($options),
    );
}

1;
