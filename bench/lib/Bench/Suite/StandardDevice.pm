package Bench::Suite::StandardDevice;

# The standard scan and sort against CUB's, on data that stay on the GPU.
use v5.36;
use Bench::Entries qw(entry);
use Bench::Targets qw(cost_at_most row);

sub _against_cub ($options, $work, $limit) {
    my $power     = $options->{smoke} ? 16 : 28;
    my @arguments = ("work=$work", 'length=' . 2**$power, 'on=gpu');
    my %whole     = (takes_limit => 0);                                # the first round builds the kernels
    return {
        name    => "$work-cub",
        entries => [
            entry(
                $options,
                cub => 'standard-device-cub',
                \@arguments, %whole, is_essential => !$options->{'any-device'}
            ),
            entry($options, gears => 'standard-device-gears', \@arguments, %whole),
        ],
        repeat_factor => 0.6,    # each run is a median already
        rows          => [row("$work 2^$power uint32 on the GPU", seconds => cost_at_most($limit))],
    };
}

sub benchmarks ($options) {
    return (_against_cub($options, scan => 1.15), _against_cub($options, sort => 1.5));
}

1;
