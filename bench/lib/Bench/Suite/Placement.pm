package Bench::Suite::Placement;

# GEARS_ANY against the better of the two fixed places. A row shows the worst size; medians.tsv has them all.
use v5.36;
use Bench::Entries qw(device_argument entry);
use Bench::Targets qw(at_most);

# Above this, calc on a GPU takes seconds a round.
my %LAST_POWER = (calc => 13);

sub _sweep ($options, $work) {
    my $last      = $options->{smoke} ? 10 : $LAST_POWER{$work} // 28;
    my @arguments = ("work=$work", "last=$last", $options->{smoke} ? 'turn=0' : ());
    push @arguments, device_argument($options);
    return {
        name          => "any-$work",
        repeat_factor => 0,
        entries       =>
            [entry($options, gears => 'placement-gears', \@arguments, is_essential => 1, takes_limit => 0)],
        rows => [
            {
                title  => "GEARS_ANY on $work, worst of 2^10 to 2^$last",
                figure => 'worst',
                unit   => 'share',
                target => at_most(share => 1.15)
            }
        ],
    };
}

sub benchmarks ($options) {
    my @works = $options->{smoke} ? 'twice' : qw(twice vector_add fir heat prefix_sum sort calc);
    return map { _sweep($options, $_) } @works;
}

1;
