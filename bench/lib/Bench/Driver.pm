package Bench::Driver;

# Chooses the benchmarks, runs them and writes the results.
use v5.36;
use File::Path qw(make_path);
use File::Temp ();
use List::Util qw(any uniq);
use Text::Wrap qw(wrap);
use Bench::Contest;
use Bench::Machine;
use Bench::Markdown;
use Bench::Medians;
use Bench::Options;
use Bench::Plot;
use Bench::Process;
use Bench::Results;
use Bench::Suites;
use Bench::Table;

sub _help ($options) {
    my @benchmarks  = Bench::Suites::benchmarks($options);
    my @contestants = uniq sort map { $_->{contestant} } map { $_->{entries}->@* } @benchmarks;
    say Bench::Options::usage();
    say wrap('Benchmarks: ',  '  ', join ', ', map { $_->{name} } @benchmarks);
    say wrap('Contestants: ', '  ', join ', ', @contestants);
    return 0;
}

sub _chosen ($options) {
    my @benchmarks = grep { $_->{name} =~ $options->{rows} } Bench::Suites::benchmarks($options);
    my $is_wanted  = sub ($entry) { $entry->{contestant} =~ /\A$options->{contestants}\z/ };
    my @chosen;
    for my $benchmark (@benchmarks) {
        my @entries = $benchmark->{entries}->@*;
        next if !any { $is_wanted->($_) } @entries;
        push @chosen, {%$benchmark, entries => [grep { $_->{is_essential} || $is_wanted->($_) } @entries]};
    }
    die "no benchmark matches; --list shows them all\n" if !@chosen;
    return @chosen;
}

sub _list ($benchmark) {
    say $benchmark->{name};
    for my $entry ($benchmark->{entries}->@*) {
        my $environment = $entry->{environment} // {};
        say join ' ', '   ', map({ "$_=$environment->{$_}" } sort keys %$environment), $entry->{command}->@*;
    }
    return;
}

sub _shared_environment ($options) {
    my $kernels = Bench::Machine::blas_kernels();
    return (
        GEARS_WORKERS        => $options->{workers},
        OPENBLAS_NUM_THREADS => 1,
        STARPU_HOME          => "$options->{scratch}",    # where it keeps its calibration
        $kernels ? (OPENBLAS_CORETYPE => $kernels) : (),
    );
}

sub _run ($benchmark, $options) {
    my $start = Bench::Process::now();
    Bench::Contest::run($benchmark, $options);
    printf {*STDERR} "%s: %.1f s\n", $benchmark->{name}, Bench::Process::now() - $start;
    return;
}

sub _notices ($benchmark) {
    return "Skipped $benchmark->{name}: $benchmark->{skipped}." if $benchmark->{skipped};
    return map {
              $_->{failure} ? "FAILED $benchmark->{name}, " . Bench::Contest::label($_) . ": $_->{failure}"
            : $_->{skipped} ? "Skipped $_->{contestant}: $_->{skipped}."
            : ()
    } $benchmark->{entries}->@*;
}

sub _heading ($options, $benchmarks) {
    my @gpus    = uniq map { $_->{gpu} // () } map { $_->{entries}->@* } @$benchmarks;
    my $kernels = Bench::Machine::blas_kernels() || 'its own choice of';
    return (
        Bench::Machine::description() . "; $options->{workers} workers; OpenBLAS with $kernels kernels",
        'GPU: ' . (join(' against ', @gpus) || 'none used'),
        $options->{smoke} ? 'A smoke run: the figures mean nothing.' : (),
    );
}

sub _write ($path, $text) {
    open my $file, '>:encoding(UTF-8)', $path or die "cannot write $path: $!\n";
    print {$file} $text;
    close $file or die "cannot write $path: $!\n";
    return $path;
}

sub _results ($options, $benchmarks) { return Bench::Results::of($benchmarks, !$options->{smoke}) }

# Gives the paths that it wrote.
sub _save ($options, $benchmarks) {
    my $caption = "$options->{workers} workers on " . Bench::Machine::description();
    my %texts   = (
        'results.md' =>
            Bench::Markdown::render([_heading($options, $benchmarks)], _results($options, $benchmarks)),
        'medians.tsv'    => Bench::Medians::render($benchmarks),
        'efficiency.svg' => scalar Bench::Plot::render([grep { $_->{plot_title} } @$benchmarks], $caption),
    );
    return map { _write("$options->{output}/$_", $texts{$_}) } grep { $texts{$_} } sort keys %texts;
}

# The files are saved after each benchmark, so a run that is stopped keeps what it has measured.
sub _run_all ($options, $benchmarks) {
    my @paths;
    for my $done (keys @$benchmarks) {
        _run($benchmarks->[$done], $options);
        @paths = _save($options, [$benchmarks->@[0 .. $done]]);
    }
    say for _heading($options, $benchmarks), '', Bench::Table::render(_results($options, $benchmarks));
    say for uniq map { _notices($_) } @$benchmarks;
    say "Wrote $_" for @paths;
    return;
}

# Gives the exit status: 1 if any run failed. A missed target is a result, not a failure.
sub main (@arguments) {
    my $options = Bench::Options::parse(@arguments);
    $options->{scratch} = File::Temp->newdir('gears-bench-XXXXXX', TMPDIR => 1);
    local @SIG{qw(INT TERM)} = (sub { exit 1 }) x 2;    # so that the scratch folder is removed
    return _help($options) if $options->{help};
    my @benchmarks = _chosen($options);
    if ($options->{list}) {
        _list($_) for @benchmarks;
        return 0;
    }
    make_path($options->{output});
    local %ENV = (%ENV, _shared_environment($options));
    _run_all($options, \@benchmarks);
    return (any { $_->{failure} } map { $_->{entries}->@* } @benchmarks) ? 1 : 0;
}

1;
