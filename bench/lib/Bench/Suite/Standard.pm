package Bench::Suite::Standard;

# The CPU forms of the standard gears, and the sort example, against the best that Debian has.
use v5.36;
use File::Compare  qw(compare);
use Bench::Entries qw(entry example_entry openmp_settings);
use Bench::Process;
use Bench::Targets qw(cost_at_most row speed_at_least);

my @PATTERNS = (
    [uniform  => 'uniform',      speed_at_least(1.5)],
    [sorted   => 'sorted',       cost_at_most(1.5)],
    [reversed => 'reversed',     cost_at_most(1.5)],
    [two      => '2 values',     cost_at_most(1.5)],
    [few      => '100 values',   cost_at_most(1.5)],
    [narrow   => 'narrow range', cost_at_most(1.5)],
    [skewed   => 'skewed',       cost_at_most(1.5)],
);

sub _sort ($options, $power, $pattern, $title, $target) {
    my @arguments = ("keys=$pattern", 'length=' . 2**$power, 'rounds=3');
    return {
        name          => "sort-$pattern",
        repeat_factor => $pattern eq 'uniform' ? 1 : 0,
        entries       => [
            entry($options, vqsort => 'standard-vqsort', \@arguments),
            map({ entry($options, ips4o => 'standard-ips4o', \@arguments, %$_) } openmp_settings()),
            entry($options, gears => 'standard-gears', \@arguments),
        ],
        rows => [row("sort 2^$power uint32, $title", seconds => $target)],
    };
}

sub _scan ($options, $power) {
    my @arguments = ('job=scan', 'length=' . 2**$power, 'rounds=9');
    return {
        name    => 'scan',
        entries => [map { entry($options, $_ => "standard-$_", \@arguments) } qw(tbb gears)],
        rows    => [row("scan 2^$power uint32", seconds => speed_at_least(1))],
    };
}

# Every run must write what the first wrote, which is GNU sort's unless it was left out.
sub _same_output ($options) {
    my ($output, $expected) = map { "$options->{scratch}/$_.txt" } qw(sorted expected);
    my $read = sub ($result) {
        -e $expected or link $output, $expected or die "cannot keep $output: $!\n";
        compare($output, $expected) == 0 or die "its output differs from the first\n";
        unlink $output;
        return {seconds => $result->{wall}};
    };
    return (output_path => $output, read => $read);
}

sub _sort_file ($options) {
    my ($power, $numbers) = ($options->{smoke} ? 5 : 7, "$options->{scratch}/numbers.txt");
    my @maker = ("$options->{build}/bench/make-numbers", 'lines=' . 10**$power);
    my @gnu   = ('sort', '-n', "--parallel=$options->{workers}", '-S', '2G', $numbers);
    return {
        name    => 'sort-file',
        prepare => sub { Bench::Process::make_input($numbers, $options->{timeout}, @maker) },
        entries => [
            {
                contestant  => 'coreutils',
                role        => 'peer',
                command     => \@gnu,
                environment => {LC_ALL => 'C'},
                _same_output($options)
            },
            example_entry($options, sort => [$numbers], _same_output($options)),
        ],
        rows => [row("sort a file of 10^$power lines", seconds => speed_at_least(10))],
    };
}

sub benchmarks ($options) {
    my $power = $options->{smoke} ? 16 : 24;
    return (map({ _sort($options, $power, @$_) } @PATTERNS), _scan($options, $power), _sort_file($options));
}

1;
