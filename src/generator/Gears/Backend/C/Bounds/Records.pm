package Gears::Backend::C::Bounds::Records;

# Chooses the checks of an iterated gear that are also recorded under GEARS_CHECK, to find conflicts between its
# indices. Each gets `is_recorded`, and a write that stores the same for all indices gets `constant`, a key.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::Sharing         qw(sharing_of);
use Gears::Analysis::Sharing::Values qw(ROUND VARIES);

# Gives whether any is recorded.
sub choose ($program, $item, @checks) {
    @checks = grep { _is_plain($_) } @checks;
    return 0 if !any { $_->{is_write} } @checks;
    my $sharing = sharing_of($program, $item);
    my (%is_ordered, %stored);
    for my $access (grep { $_->{node} } @{$sharing->{accesses}}) {
        $is_ordered{$access->{node}} = 1 if $access->{is_locked};
        push @{$stored{$access->{node}}}, $access->{value}
            if $access->{write} && ($access->{write}{operator} // '') eq '=';
    }
    $is_ordered{$_} = 1
        for map { ($_->{node}, @{$_->{fold}{again}}) } map { @{$_->{sites}} } @{$sharing->{folded}};
    @checks = grep { !$is_ordered{$_->{node}} } @checks;
    return 0 if !any { $_->{is_write} } @checks;
    @{$_}{qw(is_recorded constant)} = (1, scalar _constant(@{$stored{$_->{node}} // []})) for @checks;
    return 1;
}

# The bytes of a bit-field, or of a member of an unknown type, cannot be told.
sub _is_plain ($check) {
    my ($node, $parameter) = ($check->{node} // (return 0), ($check->{source}{parameter} // {})->{parameter});
    return 0
        if $check->{is_unsure} || $node->{type}{is_atomic} || $parameter && $parameter->{mode} eq 'reduce';
    return $node->{kind} ne 'member' || $node->{path} && !$node->{path}[-1]{is_bit_field};
}

sub _constant (@values) {
    return if !@values || any { !$_ || $_->{by} & (VARIES | ROUND) } @values;
    my @numbers = uniq map { $_->{number} // '?' } @values;
    return @numbers == 1 ? $numbers[0] : '?';
}

1;
