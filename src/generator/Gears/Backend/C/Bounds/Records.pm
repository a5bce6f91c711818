package Gears::Backend::C::Bounds::Records;

# Chooses the checks of an iterated gear that are also recorded under GEARS_CHECK, to find conflicts between its
# indices. Each gets `is_recorded`, and a write that stores the same for all indices gets `constant`, a key.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Front::Tree qw(nodes_in);

# Gives whether any is recorded.
sub choose ($program, $item, @checks) {
    @checks = grep { _is_plain($_) } @checks;
    return 0 if !any { $_->{is_write} } @checks;
    @{$_}{qw(is_recorded constant)} = (1, scalar _constant($_->{write})) for @checks;
    return 1;
}

# The bytes of a bit-field, or of a member of an unknown type, cannot be told.
sub _is_plain ($check) {
    my ($node, $parameter) = ($check->{node} // return 0, ($check->{source}{parameter} // {})->{parameter});
    return 0
        if $check->{is_unsure} || $node->{type}{is_atomic} || $parameter && $parameter->{mode} eq 'reduce';
    return $node->{kind} ne 'member' || $node->{path} && !$node->{path}[-1]{is_bit_field};
}

sub _constant ($write) {
    return if !$write || $write->{operator} ne '=';
    my @nodes = grep { $_->{kind} ne 'cast' } nodes_in($write->{right});
    return if any { $_->{kind} !~ /\A(?:number|constant|unary|binary)\z/ } @nodes;
    return join ' ', map { $_->{value} // $_->{operator} // $_->{symbol}{name} // '' } @nodes;
}

1;
