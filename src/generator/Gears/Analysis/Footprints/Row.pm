package Gears::Analysis::Footprints::Row;

# The region of one row of a launch, in which only the first index varies. An integer that all its indices read
# from one place in an `in` parameter is an invariant, as `perm[y]` is in `a[perm[y] * width + x]`. If another
# argument overlaps that place and is written, the row's indices conflict.

use Gears::Front::Pragmas;

use parent qw(Gears::Analysis::Footprints::Region);

use Gears::Analysis::Footprints::Polynomials qw(invariant key_of level_of);
use Gears::Analysis::Footprints::Region      qw(MOST_ELEMENTS);
use Gears::Analysis::Footprints::Values      qw(exactly is_tracked range_of);

sub index_value ($self, $number) {
    return $self->SUPER::index_value($number) if !$number;
    return $self->{fixed}[$number] //=
        exactly(invariant(first => dimension => $number, low => 0, high => MOST_ELEMENTS - 1));
}

# A load is {node, parameter, offset}, and the offset may name earlier ones.
sub loaded_value ($self, $, $node, $pointer) {
    my ($type, $offset) = ($node->{type}, $pointer && $pointer->{polynomial});
    return
        if !$offset || level_of($offset) || !is_tracked($type) || $type->{is_volatile} || $type->{is_atomic};
    my $parameter = $pointer->{base}{parameter};
    return if !$parameter || $parameter->{mode} ne 'in';
    my $atom = $self->{loaded}{join ' ', $parameter, $type->{name}, key_of($offset)} //= do {
        my ($low, $high) = range_of($type);
        push @{$self->{loads}}, {node => $node, parameter => $parameter, offset => $offset};
        invariant(load => node => $node, number => scalar @{$self->{loads}}, low => $low, high => $high);
    };
    return exactly($atom, @{$pointer->{goals}});
}

1;
