package Bench::Units;

# Figures as people read them.
use v5.36;
use List::Util qw(first);

my %SCALES = (
    seconds => [[1,     's'],   [1e-3,  'ms'],  [1e-6,  'us'],  [1e-9, 'ns']],
    bytes   => [[2**30, 'GiB'], [2**20, 'MiB'], [2**10, 'KiB'], [1,    'B']],
);

sub show ($unit, $value) {
    return sprintf '%.0f%%', 100 * $value if $unit eq 'share';
    return sprintf '%.0f',   $value       if $unit eq 'count';
    my $scales = $SCALES{$unit};
    my ($size, $name) = ((first { $value >= $_->[0] } @$scales) // $scales->[-1])->@*;
    return sprintf $value / $size < 100 ? '%.3g %s' : '%.0f %s', $value / $size, $name;
}

1;
