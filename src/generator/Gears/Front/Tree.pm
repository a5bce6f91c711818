package Gears::Front::Tree;

# The typed tree that the parser builds. A node is a hash with a `kind`, a `token` for messages, and `first`
# and `last` (see last_of), the range of its item's tokens that it covers. An expression also has a `type`.
#
# C's expressions:
#   number {value}   string {tokens}   variable, function, constant {symbol}   undeclared {name}
#   member {operand, path}   element {left, right}   dereference, address, cast, literal {operand}
#   unary {operator, operand}   step {operator, operand, is_postfix}   comma {left, right}
#   binary, assign {operator, left, right}   conditional {condition, then, else}; GNU's `?:` has no `then`
#   call {callee, arguments, name}   type (an argument of a built-in)   statements {body, operand}
#   measure {operator, of, operand}, for sizeof and the like   offsetof {chosen}
#   generic {operand, arms, chosen}   unevaluated {operand}   braces {items}   designated {path, operand}
# C's statements:
#   block, sequence {statements}   declaration {statements}   declare {symbol, operand}
#   evaluate, return {operand}   if {condition, then, else}   for {start, condition, next, body}, also `while`
#   do, switch {condition, body}   label, goto {label}   case {values}   break   continue
# Gears:
#   start, transfer {call, operands}, for par goto and goto   section {operand, left, right}   gear {gear}
#   a block is a section with `operands`, and gears_extent a count with a `dimension` (see Parser::Blocks)
#   a call after `par` has a `spawn`, and so has its statement (see Parser::Spawns)
#   new {element}   index, count, fail, meta {operand}   exit   function_name
# GNU C that has no node of its own, such as asm:
#   opaque {form, operands}; an asm whose text is not blank `has_instructions`
#
# A node that spells a type has the expressions inside that type, such as array lengths, as `within`.
# An expression whose value is thrown away, with no cast to void, `is_discarded`.
#
# A symbol is {kind, name, token, type}, where the kind is object, function, typedef or constant. An object's
# `storage` is local or static. A local lists the values `assigned` to it, and may be `is_addressed` or
# `is_parameter`. A gear's has its `parameter` (see Signature), and one at file scope has its `item`.
#
# Gears::Transform::Device::Lowering makes a copy for devices, which uses a few more kinds.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

our @EXPORT_OK = qw(
    node last_of children with_children nodes_in contains positions whole pointer_of without_casts is_null
    decimal addressable
);

my %CHILD_FIELDS = (
    (map { $_ => [] } qw(number variable)),
    (map { $_ => ['operand'] } qw(member dereference address decay unary step declare evaluate return)),
    (map { $_ => [qw(left right)] } qw(element comma binary assign)),
    (map { $_ => [qw(condition then else)] } qw(conditional if)),
    (map { $_ => [qw(start condition next body)] } qw(for do switch)),
    section    => [qw(operand left right)],
    statements => [qw(body operand)],
    offsetof   => ['chosen'],
);

sub node ($kind, $token, %fields) { return {kind => $kind, token => $token, %fields} }

# To save memory, a node of one token may have no `last`.
sub last_of ($node) { return $node->{last} // $node->{first} }

# The elements or members that a resolved initializer sets, in order.
sub positions ($list) {
    my @positions = sort { $a <=> $b } keys %{$list->{items}};
    return @positions;
}

# The fields that may hold a node's children, or arrays of them, in the order of evaluation.
my @OTHER_FIELDS = qw(within operand callee statements arguments operands items arms);

sub children ($node) {
    my $fields = $CHILD_FIELDS{$node->{kind}};
    return map { $node->{$_} // () } @$fields if $fields && !$node->{cuts};
    return @{$node}{@$fields}, @{$node->{operands}} if $fields;
    return @{$node->{items}}{positions($node)} if $node->{kind} eq 'list';
    return map { ref eq 'ARRAY' ? @$_ : $_ } map { $node->{$_} // () } @OTHER_FIELDS;
}

# A copy of a node, in which each child is what $change makes of it.
sub with_children ($node, $change) {
    my %copy = %$node;
    for my $field (grep { $copy{$_} } @{$CHILD_FIELDS{$node->{kind}} // \@OTHER_FIELDS},
        $node->{cuts} ? 'operands' : ())
    {
        $copy{$field} =
            ref $copy{$field} eq 'ARRAY'
            ? [map { $change->($_) } @{$copy{$field}}]
            : $change->($copy{$field});
    }
    return \%copy;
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

# The object that a node is a member of, at any depth; or else the node itself.
sub whole ($node) {
    $node = $node->{operand} while $node->{kind} eq 'member';
    return $node;
}

# The p of `*p` or `p[i]`, or undef for any other node.
sub pointer_of ($node) {
    return
          $node->{kind} eq 'element'     ? $node->{left}
        : $node->{kind} eq 'dereference' ? $node->{operand}
        :                                  undef;
}

# The lvalue, or if it is a bit-field or packed, the struct that holds it.
sub addressable ($lvalue) {
    my $found = $lvalue;
    for (my $node = $lvalue;;) {
        $node = $node->{left} while $node->{kind} eq 'element' && $node->{left}{type}{of};
        last if $node->{kind} ne 'member';
        my ($path, $record) = ($node->{path}, $node->{operand}{type}{record});
        $node  = $node->{operand};
        $found = $node
            if !$path || $record->{is_packed} || any { $_->{is_bit_field} || $_->{is_packed} } @$path;
    }
    return $found;
}

sub without_casts ($node) {
    $node = $node->{operand} while $node->{kind} eq 'cast';
    return $node;
}

# Whether it is a null pointer constant, such as 0 or NULL.
sub is_null ($node) {
    $node = without_casts($node);
    return $node->{kind} eq 'exit'
        || $node->{type}{kind} eq 'integer' && $node->{kind} eq 'number' && !$node->{value};
}

# The value of a node that is written as a plain decimal number, or undef.
sub decimal ($node) {
    my $is_bare = $node->{kind} eq 'number' && $node->{first} == last_of($node);
    return $is_bare && $node->{token}{text} eq ($node->{value} // '') ? $node->{value} : undef;
}

1;
