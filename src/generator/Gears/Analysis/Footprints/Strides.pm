package Gears::Analysis::Footprints::Strides;

# Offsets as numbers in a mixed radix: each digit has a stride, and `y * width + x` has two.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max);

use Gears::Analysis::Footprints::Polynomials qw(level_of newest split_by terms_of);

our @EXPORT_OK = qw(linear_form likely_orders);

# Gives the invariant part and an [atom, stride] for each atom that varies; or nothing if a stride varies.
sub linear_form ($polynomial) {
    my @terms;
    while (my $atom = newest($polynomial)) {
        (my $stride, $polynomial) = split_by($polynomial, $atom);
        return if level_of($stride);
        unshift @terms, [$atom, $stride];
    }
    return ($polynomial, @terms);
}

# Which of two strides is the shorter may be known only at launch. So this gives the one or two orders of the
# digits, shortest stride first, that are worth testing.
sub likely_orders (@digits) {
    my @ranks = map {
        my @terms  = terms_of($_->{stride});
        my $degree = max 0, map { $#$_ } @terms;
        [$degree, max 0, map { abs $_->[0] } grep { $#$_ == $degree } @terms];
    } @digits;
    my %orders;
    for my $ties (1, -1) {
        my @order =
            sort { $ranks[$a][0] <=> $ranks[$b][0] || $ranks[$a][1] <=> $ranks[$b][1] || $ties * ($a <=> $b) }
            keys @digits;
        $orders{"@order"} = [@digits[@order]];
    }
    return @orders{sort keys %orders};
}

1;
