package Bench::Suite::Loops;

# `iterate` against `omp parallel for`, and a generated kernel against a hand-written one.
use v5.36;
use Bench::Entries qw(device_argument entry openmp_entries);
use Bench::Targets qw(cost_at_most row speed_at_least);

sub _on_cpu ($options, $family, @arguments) {
    return [
        openmp_entries($options, $family, \@arguments),
        entry($options, gears => "$family-gears", \@arguments)
    ];
}

sub _twice ($options, $power) {
    return {
        name    => 'twice-cpu',
        entries => _on_cpu($options, loops => 'length=' . 2**$power),
        rows    => [row("twice 2^$power, a pass", pass_seconds => speed_at_least(0.95))],
    };
}

sub _on_gpu ($options, $family, @arguments) {
    push @arguments, device_argument($options);
    return [
        entry($options, opencl => "$family-opencl", \@arguments, is_essential => 1),
        entry($options, gears  => "$family-gears",  \@arguments),
    ];
}

sub _resident ($options, $name, $body, $power) {
    my @arguments =
        ("body=$body", 'length=' . 2**$power, 'passes=30', 'rounds=' . ($options->{smoke} ? 2 : 9));
    return {
        name    => "$name-gpu",
        entries => _on_gpu($options, loops => @arguments),
        rows    => [row("$name 2^$power on the GPU, a launch", pass_seconds => speed_at_least(0.93))],
    };
}

sub _fir ($options) {
    my @arguments = $options->{smoke} ? qw(length=4096 passes=4) : ();
    my $on_cpu    = {
        name    => 'fir-cpu',
        entries => _on_cpu($options, fir => @arguments),
        rows    => [row('fir, a pass', pass_seconds => speed_at_least(1))],
    };
    my $on_gpu = {
        name    => 'fir-gpu',
        entries => _on_gpu($options, fir => @arguments, 'input=new'),
        rows    => [row('fir to the GPU and back, a pass', pass_seconds => cost_at_most(1.2))],
    };
    return ($on_cpu, $on_gpu);
}

sub _short_iterate ($options) {
    my $passes = $options->{smoke} ? 200 : 100_000;
    return {
        name    => 'iterate',
        entries => _on_cpu($options, loops => 'body=increment', 'length=4096', "passes=$passes"),
        rows    => [row("iterate(4096) $passes times, a pass", pass_seconds => cost_at_most(1.2))],
    };
}

sub benchmarks ($options) {
    my $power = $options->{smoke} ? 16 : 27;
    return (
        _twice($options, $power),
        _resident($options, twice      => twice => $power),
        _resident($options, vector_add => add   => $power),
        _short_iterate($options),
        _fir($options)
    );
}

1;
