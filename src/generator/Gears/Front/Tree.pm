package Gears::Front::Tree;

# The typed tree. Every node is a hash with a `kind` and a `token`; an expression also has a `type`.
# Each conversion is a node of its own, and what can be folded is already a `number`.
#
#   number {value}   null   variable {symbol}   function {symbol}   literal {operand}   list {items}
#   member {operand, member}   element {left, right}   dereference, address, decay, cast {operand}
#   unary {operator, operand}   step {operator, operand, is_postfix}   comma {left, right}
#   binary, assign {operator, left, right}   conditional {condition, then, else}
#   call {symbol, arguments}   builtin {entry, arguments}   statements {body, operand}
#   index {operand}   count {symbol}   count_at {operand}
#
#   block, sequence {statements}   declare {symbol, operand}   evaluate, return {operand}
#   if {condition, then, else}   for {start, condition, next, body}   do, switch {condition, body}
#   label {label, body}   case {values, body}   goto {label}   break   continue
#
# A symbol is {kind, name, token, type}. An object's `storage` is local, temporary or static.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util qw(any);

our @EXPORT_OK = qw(node children nodes_in contains positions);

# For the kinds that hold no list of children.
my %CHILD_FIELDS = (
    (map { $_ => [] } qw(number null variable function count goto break continue)),
    (map { $_ => ['operand'] } qw(literal member dereference address decay cast unary step index count_at)),
    (map { $_ => ['operand'] } qw(declare evaluate return)),
    (map { $_ => [qw(left right)] } qw(element comma binary assign)),
    (map { $_ => [qw(condition then else)] } qw(conditional if)),
    (map { $_ => [qw(start condition next body)] } qw(for do switch label case)),
    statements => [qw(body operand)],
);

sub node ($kind, $token, %fields) { return {kind => $kind, token => $token, %fields} }

# The elements or members that an initializer list sets.
sub positions ($list) {
    my @positions = sort { $a <=> $b } keys %{$list->{items}};
    return @positions;
}

sub children ($node) {
    my $fields = $CHILD_FIELDS{$node->{kind}};
    return grep { defined } @{$node}{@$fields} if $fields;
    return @{$node->{items}}{positions($node)} if $node->{kind} eq 'list';
    return @{$node->{statements} // $node->{arguments}};
}

# The node and all under it, parents first.
sub nodes_in ($tree) {
    my (@nodes, @pending);
    for (my $node = $tree; $node; $node = pop @pending) {
        push @nodes,   $node;
        push @pending, reverse children($node);
    }
    return @nodes;
}

# Whether the node, or any under it, is of a kind that matches.
sub contains ($node, $kinds) {
    return any { $_->{kind} =~ $kinds } nodes_in($node);
}

1;
