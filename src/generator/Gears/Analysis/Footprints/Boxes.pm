package Gears::Analysis::Footprints::Boxes;

# A box is a set of indices and loop counters for which something is sure to happen. It has invariant `low`
# and `high` ends, by the letters of their atoms, and the `condition` on which that rests.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Footprints::Conditions  qw(ALWAYS NEVER all_of at_most);
use Gears::Analysis::Footprints::Polynomials qw(
    constant constant_of key_of level_of newest operation scaled split_by substituted
);
use Gears::Analysis::Footprints::Ranges qw(proof proof_of_goals);

our @EXPORT_OK = qw(box_of restricted narrowed narrowed_by range_in box_key);

# From the letter of each index to its last value.
sub box_of (%high) { return {low => {}, high => \%high, condition => ALWAYS} }

sub restricted ($box, @conditions) { return {%$box, condition => all_of($box->{condition}, @conditions)} }

sub box_key ($box) {
    return join '/', map { _ends_key($_) } @{$box}{qw(low high)};
}

sub _ends_key ($ends) {
    return join ' ', map { $_ . key_of($ends->{$_}) } sort keys %$ends;
}

# The part of a box that takes a decision (see Paths), or nothing.
sub narrowed ($box, $decision) {
    my $counter = $decision->{loop} && $decision->{loop}{counter};
    for my $fact (@{$decision->{suffices} // return}) {
        my @polynomials = $fact->{polynomial};
        push @polynomials, substituted($fact->{polynomial}, $counter, constant(0)) if $counter;
        $box = restricted($box, proof_of_goals(@{$fact->{goals}}));
        $box = narrowed_by($box, $_, $decision->{parent}{facts}) for @polynomials;
    }
    return $box->{condition} == NEVER ? () : $box;
}

# The part in which a polynomial is not negative. Unless that is a box, it has to be all of it.
sub narrowed_by ($box, $polynomial, $facts) {
    my $atom = newest($polynomial);
    my ($factor, $rest) = $atom && $atom->{is_swept} ? split_by($polynomial, $atom) : ();
    my $times = $factor && !level_of($rest) && constant_of($factor)
        or return restricted($box, proof($polynomial, $facts));
    my ($side, $operator) = $times > 0 ? qw(low max) : qw(high min);
    my $end   = scaled(operation('/', $rest, constant(abs $times)), $times > 0 ? -1 : 1);
    my $known = $box->{$side}{$atom->{letter}} // ($times > 0 ? {} : $end);
    return {%$box, $side => {%{$box->{$side}}, $atom->{letter} => operation($operator, $known, $end)}};
}

# Gives the ends of one atom, and the box without it, which now asks that they are in order; or nothing.
sub range_in ($box, $atom) {
    my %ends = map { $_ => {%{$box->{$_}}} } qw(low high);
    my ($low, $high) = map { delete $ends{$_}{$atom->{letter}} } qw(low high);
    return $high ? ($low // {}, $high, restricted({%$box, %ends}, at_most($low // {}, $high))) : ();
}

1;
