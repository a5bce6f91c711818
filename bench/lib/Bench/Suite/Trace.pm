package Bench::Suite::Trace;

# What GEARS_TRACE costs, against the same program without it, and how gears-trace copes with a million tasks.
use v5.36;
use Bench::Contest;
use Bench::Entries qw(entry);
use Bench::Process;
use Bench::Targets qw(cost_at_most row under);

sub _tool ($options) { return "$options->{build}/bin/gears-trace" }

sub _check_runs ($table, $tasks) {
    my ($runs) = $table =~ /(\d+) gears ran/;
    die "the trace has fewer than $tasks tasks\n" if ($runs // 0) < $tasks;
    return;
}

# Only the first trace is read back, as that takes longer than the run. Each goes before the next is written.
sub _traced ($options, $program, $arguments, $tasks) {
    my ($path, $is_checked) = "$options->{scratch}/trace.json";
    my $read = sub ($result) {
        my %job = (command => [_tool($options), $path], timeout => $options->{timeout});
        _check_runs(Bench::Process::run(%job)->{output}, $tasks) if !$is_checked++;
        unlink $path;
        return Bench::Contest::printed_records($result);
    };
    return entry(
        $options,
        gears => $program,
        $arguments,
        environment => {GEARS_TRACE => $path},
        read        => $read
    );
}

sub _cost ($options, $title, $program, $tasks, @arguments) {
    push @arguments, 'microseconds=10';
    return {
        name    => 'trace-' . $title =~ s/\W.*//r,
        entries => [
            entry($options, baseline => $program, \@arguments, setting => 'no trace'),
            _traced($options, $program, \@arguments, $tasks),
        ],
        rows => [row("traced, 10 us: $title", seconds => cost_at_most(1.05))],
    };
}

sub _million ($options, $tasks) {
    my @flood = ('work=flood', 'microseconds=0', "count=$tasks");
    my $path  = "$options->{scratch}/million.json";
    my $tool  = {
        contestant => 'gears',
        role       => 'gears',
        command    => [_tool($options), '--table', '--html', "$options->{scratch}/million.html", $path],
        read       => sub ($result) { _check_runs($result->{output}, $tasks); +{seconds => $result->{wall}} },
    };
    my $writer = entry($options, gears => 'limits-gears', \@flood, environment => {GEARS_TRACE => $path});
    return (
        {
            name          => 'trace-memory',
            entries       => [_traced($options, 'limits-gears', \@flood, $tasks)],
            repeat_factor => 0.2,
            rows => [row("traced, $tasks tasks: peak memory", peak_bytes => under(bytes => 32 * 2**20))],
        },
        {
            name    => 'trace-page',
            prepare => sub {
                Bench::Process::run($writer->%{qw(command environment)}, timeout => $options->{timeout});
            },
            entries       => [$tool],
            repeat_factor => 0.2,
            rows          => [row("gears-trace --html, $tasks tasks", seconds => under(seconds => 10))],
        },
    );
}

sub benchmarks ($options) {
    my $columns = 4 * $options->{workers};
    my $rows    = $options->{smoke} ? 20 : 4000;
    my $tasks   = $rows * $columns;
    return (
        _cost($options, 'readers of one input', 'limits-gears', $tasks, 'work=flood', "count=$tasks"),
        _cost(
            $options,           'independent, a data gear each',
            'tasks-gears',      $tasks,
            'work=independent', "columns=$tasks"
        ),
        _cost($options, 'stencil', 'tasks-gears', $tasks, 'work=stencil', "rows=$rows", "columns=$columns"),
        _cost(
            $options,       'sections, a stencil', 'tasks-gears',      $tasks,
            'work=stencil', "rows=$rows",          "columns=$columns", 'style=sections'
        ),
        _million($options, $options->{smoke} ? 1000 : 1_000_000),
    );
}

1;
