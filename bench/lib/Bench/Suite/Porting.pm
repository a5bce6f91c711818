package Bench::Suite::Porting;

# Ordinary C with `par`, locals and blocks, against OpenMP at its best cut-off or schedule, and the serial twin.
use v5.36;
use Bench::Entries qw(entry example_entry openmp_entries);
use Bench::Suite::Programs;
use Bench::Targets qw(cost_at_most for_reference row);

sub _with_cutoffs ($options, $arguments, @depths) {
    my @entries;
    for my $depth (@depths) {
        push @entries, map {
            entry($options, $_, "porting-$_", [@$arguments, "cutoff=$depth"], setting => "depth $depth")
        } qw(libgomp libomp);
    }
    return @entries;
}

sub _with_schedules ($options, $arguments, @schedules) {
    my @entries = openmp_entries($options, porting => $arguments);
    return @entries if !@schedules;
    my @scheduled;
    for my $schedule (@schedules) {
        push @scheduled, map {
            +{
                %$_,
                setting     => $schedule,
                environment => {$_->{environment}->%*, OMP_SCHEDULE => $schedule}
            }
            }
            grep { $_->{setting} eq 'bound' } @entries;
    }
    return @scheduled;
}

# A work has a name, a title and arguments; perhaps a target, and cutoffs or schedules for OpenMP.
sub _benchmark ($options, %work) {
    my $arguments = $work{arguments};
    my @openmp =
          $work{cutoffs}   ? _with_cutoffs($options, $arguments, $work{cutoffs}->@*)
        : $work{schedules} ? _with_schedules($options, $arguments, $work{schedules}->@*)
        :                    ();
    my @rows = (
        @openmp ? {row('', seconds => $work{target} // for_reference())->%*, against => qr/omp/} : (),
        {row('The same', seconds => for_reference())->%*, against => qr/serial/}
    );
    $rows[0]{title} = $work{title};
    return {
        name    => "porting-$work{name}",
        entries => [
            @openmp, map { entry($options, $_, "porting-$_", $arguments, takes_limit => 0) } qw(serial gears)
        ],
        rows => \@rows,
    };
}

sub _recursions ($options) {
    my ($fib, $levels, $queens, $power, $items, $side) =
        $options->{smoke} ? (15, 2, 7, 12, 12, 256) : (40, 5, 13, 22, 64, 2048);
    my @fib = ('work=fib', "size=$fib");
    my $par = cost_at_most(1);
    return (
        {name => 'fib',        title => "fib($fib) by par",    arguments => \@fib, cutoffs => [12]},
        {name => 'fib-locals', title => "fib($fib) in locals", arguments => [@fib, 'style=locals']},
        {name => 'fib-new',    title => "fib($fib) in new",    arguments => [@fib, 'style=new']},
        {
            name      => 'tree',
            title     => 'unbalanced tree',
            arguments => ['work=tree', "size=$levels"],
            cutoffs   => [4,           6]
        },
        {
            name      => 'queens',
            title     => "$queens queens",
            arguments => ['work=queens', "size=$queens"],
            cutoffs   => [3]
        },
        {
            name      => 'sort',
            title     => "merge sort 2^$power",
            arguments => ['work=sort', 'size=' . 2**$power],
            cutoffs   => [4, 8, 12],
            target    => $par
        },
        {
            name      => 'knapsack',
            title     => "knapsack of $items items",
            arguments => ['work=knapsack', "size=$items"],
            cutoffs   => [8, 12, 16],
            target    => $par
        },
        {
            name      => 'strassen',
            title     => "Strassen $side on blocks",
            arguments => ['work=strassen', "size=$side"],
            cutoffs   => [2,               3],
            target    => $par
        },
    );
}

sub _loops ($options) {
    my ($power, $rows, $passes) = $options->{smoke} ? (12, 200, 100) : (24, 30_000, 100_000);
    my @large = ('size=' . 2**$power, 'passes=30');
    return map { +{schedules => [], target => cost_at_most(1), %$_} } (
        {name => 'saxpy', title => "par for: saxpy 2^$power", arguments => ['work=saxpy', @large]},
        {name => 'sum',   title => "par for: sum 2^$power",   arguments => ['work=sum',   @large]},
        {
            name      => 'triangle',
            title     => "par for: a triangle of $rows rows",
            arguments => ['work=triangle', "size=$rows", 'passes=8'],
            schedules => ['static,16',     'dynamic,16', 'guided']
        },
        {
            name      => 'short',
            title     => "par for: saxpy 1000, $passes times",
            arguments => ['work=saxpy', 'size=1000', "passes=$passes"]
        },
    );
}

sub _against_gears ($name, $row, $entry, $setting, $baseline) {
    return {
        name        => "porting-$name",
        entries     => [$entry, {%$baseline, contestant => 'baseline', role => 'peer', setting => $setting}],
        rows        => [$row],
        takes_turns => 1,
    };
}

sub _cholesky ($options) {
    my ($order, $tile) = ($options->{smoke} ? 512 : 4096, 256);
    return _against_gears(
        cholesky => row("cholesky $order on blocks of $tile", seconds => cost_at_most(1.1)),
        entry($options, gears => 'cholesky-gears', ["order=$order", "tile=$tile"], takes_limit => 0),
        'a data gear for each tile',
        example_entry(
            $options,
            cholesky => ['--length', $order, '--tile', $tile],
            read     => \&Bench::Suite::Programs::read_cholesky
        ),
    );
}

sub _sections ($options) {
    my @arguments = (
        'work=stencil',                       'microseconds=10',
        'columns=' . 4 * $options->{workers}, 'rows=' . ($options->{smoke} ? 20 : 2000)
    );
    my ($sections, $whole) =
        map { entry($options, gears => 'tasks-gears', [@arguments, "style=$_"], takes_limit => 0) }
        qw(sections whole);
    return _against_gears(
        sections => row('stencil of 10 us tasks on sections', seconds => cost_at_most(1.2)),
        $sections, 'whole data gears', $whole
    );
}

sub benchmarks ($options) {
    return (map { _benchmark($options, %$_) } _recursions($options), _loops($options)), _cholesky($options),
        _sections($options);
}

1;
