package Bench::Suite::Pipeline;

# The path between the host and a GPU, against plain OpenCL.
use v5.36;
use Bench::Entries qw(device_argument entry);
use Bench::Targets qw(cost_at_most for_reference row speed_at_least);

sub _contest ($options, $shape, $row, @arguments) {
    push @arguments, "shape=$shape", device_argument($options);
    return {
        name    => "$shape-gpu",
        entries => [
            entry($options, opencl => 'pipeline-opencl', \@arguments, is_essential => 1),
            entry($options, gears  => 'pipeline-gears',  \@arguments),
        ],
        rows => [$row],
    };
}

sub benchmarks ($options) {
    my ($power, $links, $steps) = $options->{smoke} ? (16, 200, 10_000) : (28, 10_000, 100_000_000);
    my @array = ('length=' . 2**$power, 'rounds=3');
    my %rows  = (
        trip   => row("twice 2^$power on the GPU, host to host", seconds           => speed_at_least(4)),
        blocks => row('the same in 256 tasks',                   seconds           => for_reference()),
        chain  => row("$links dependent small GPU gears",        seconds           => cost_at_most(1.3)),
        wait   => row('CPU time during one long kernel',         processor_seconds => for_reference()),
    );
    return (
        _contest($options, trip   => $rows{trip},   @array),
        _contest($options, blocks => $rows{blocks}, @array,         'block=' . 2**($power - 8)),
        _contest($options, chain  => $rows{chain},  "links=$links", 'rounds=7'),
        _contest($options, wait   => $rows{wait},   "links=$steps", 'rounds=1'),
    );
}

1;
