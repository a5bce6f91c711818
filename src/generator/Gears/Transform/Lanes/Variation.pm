package Gears::Transform::Lanes::Variation;

# How an expression varies from one index of a row to the next:
#   uniform   not at all. That covers memory at a uniform address, as no index writes what another touches
#   unit      by one at most, as with `i + k` and `i + 1 < n`
#   other     in any other way
# A variable has the `variation` that Lanes has given its symbol. One that has none counts as uniform.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any);

use Gears::Front::Semantics::Types qw(element_of);
use Gears::Front::Tree             qw(children nodes_in);

our @EXPORT_OK = qw(mentioned is_uniform variation is_contiguous passes_pointer);

# The symbols of the variables that a node names.
sub mentioned ($node) {
    return map { $_->{kind} eq 'variable' ? $_->{symbol} : () } nodes_in($node);
}

sub _of_leaf ($node) {
    return
           $node->{kind} eq 'index'
        && $node->{dimension} == 0 ? 'unit' : $node->{kind} eq 'variable'
        && $node->{symbol}{variation}
        || 'uniform';
}

# Whether all that it names is uniform.
sub is_uniform ($node) {
    return all { _of_leaf($_) eq 'uniform' } nodes_in($node);
}

sub variation ($node) {
    my ($kind, $operator) = ($node->{kind}, $node->{operator} // '');
    return 'other'                   if $kind =~ /\A(?:assign|step|braces|statements)\z/;
    return _of_leaf($node)           if $kind eq 'variable' || $kind eq 'index';
    return _of_sum($node->{operand}) if $kind eq 'address' && $node->{operand}{kind} eq 'element';
    my @parts   = map  { variation($_) } children($node);
    my @varying = grep { $_ ne 'uniform' } @parts or return 'uniform';
    my $is_sum =
        $kind eq 'binary' && ($operator =~ /\A(?:\+|[<>]=?)\z/ || $operator eq '-' && $parts[1] eq 'uniform');
    return @varying == 1 && ($is_sum || $kind eq 'cast' && $parts[-1] ne 'uniform') ? $varying[0] : 'other';
}

# Of the address of an element.
sub _of_sum ($node) {
    my @varying = grep { $_ ne 'uniform' } map { variation($_) } @{$node}{qw(left right)};
    return @varying > 1 ? 'other' : $varying[0] // 'uniform';
}

# Whether neighbouring indices touch the same or neighbouring elements.
sub is_contiguous ($node) {
    return !any {
               $_->{kind} eq 'element' ? _of_sum($_) eq 'other' : $_->{kind} eq 'variable'
            && $_->{type}{to}
            && _of_leaf($_) eq 'other'
    } nodes_in($node);
}

# Whether a function is given a pointer that is not to a table, and so may read or write anywhere.
sub passes_pointer ($node) {
    my @arguments = map { $_->{kind} eq 'call' ? @{$_->{arguments}} : () } nodes_in($node);
    return any {
        element_of($_->{type}) && any { $_->{storage} eq 'local' }
            mentioned($_)
    } @arguments;
}

1;
