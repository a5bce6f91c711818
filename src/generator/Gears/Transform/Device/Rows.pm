package Gears::Transform::Device::Rows;

# Lowers arrays of rows for a device. These are methods of Lowering. OpenCL C has no variable-length array, so
# a pointer to one becomes a pointer to the first part of it that has a fixed size, and takes longer steps. Each
# length is kept in a temporary, from where its type is declared. This adds to the tree:
#   rows {symbol, arguments}   tells the running index the sizes in a data parameter that has rows

use Gears::Front::Pragmas;

use List::Util qw(reduce);

use Gears::Front::Semantics::Layout       qw(size_of);
use Gears::Front::Semantics::Rows         qw(has_variable_length has_variable_size row_types);
use Gears::Front::Semantics::Types        qw(basic element_of length_of);
use Gears::Front::Tree                    qw(node);
use Gears::Transform::Device::Conversions qw(binary converted number sequenced stored temporary);

my ($LONG, $SIZE, $VOID) = map { basic($_) } 'long', 'unsigned long', 'void';

sub _is_variably_modified ($type) {
    for (; $type; $type = element_of($type)) { return 1 if has_variable_length($type) }
    return 0;
}

# An array that is an object of its own stays as it is, and is refused if its size is not fixed.
sub object_type ($l, $type) {
    return $type if !_is_variably_modified($type);
    return $type->{to}
        ? {%$type, to => _flat($l, $type->{to})}
        : {%$type, of => $l->object_type($type->{of})};
}

sub _flat ($l, $type) { return has_variable_size($type) ? _flat($l, $type->{of}) : $l->object_type($type) }

# The assignments that keep the lengths which are declared by this type.
sub kept_lengths ($l, $type, $token) {
    my @assignments;
    for (; $type; $type = element_of($type)) {
        my $node = has_variable_length($type) && $type->{length_node} or next;
        next if $l->{lengths}{$node};
        my $value = converted($l->value($node), $LONG);
        push @assignments, stored($l->{lengths}{$node} = temporary($token, $LONG), $value);
    }
    return @assignments;
}

# How many objects of its flat type one of this type holds. A length that no declaration has kept is refused.
sub _stretch ($l, $type, $token) {
    my @lengths;
    for (; has_variable_size($type); $type = $type->{of}) {
        my $kept = $l->{lengths}{$type->{length_node} // ''};
        push @lengths, $kept ? {%$kept} : number($token, $LONG, length_of($type));
    }
    return reduce { binary($token, '*', $a, $b) } @lengths;
}

sub _size ($l, $type, $token) {
    my $size = number($token, $SIZE, size_of(_flat($l, $type), $token));
    return has_variable_size($type) ? binary($token, '*', _stretch($l, $type, $token), $size) : $size;
}

# The statements that a function begins with.
sub prologue ($l, $function) {
    my @parameters = @{$function->{parameters}};
    my @steps      = map { $l->kept_lengths($_->{source}{type}, $_->{token}) } @parameters;
    for my $symbol (grep { $_->{has_rows} } @parameters) {
        my @sizes = map { _size($l, $_, $symbol->{token}) } row_types($symbol->{source}{type});
        push @steps, node(rows => $symbol->{token}, type => $VOID, symbol => $symbol, arguments => \@sizes);
    }
    return map { node(evaluate => $_->{token}, operand => $_) } @steps;
}

# ---- Expressions ----

sub _steps_far ($node) { return $node && has_variable_size(element_of($node->{type}) // return) }

sub _steps ($l, $pointer, $count) {
    my $token = $count->{token};
    return binary($token, '*', converted($count, $LONG), _stretch($l, element_of($pointer->{type}), $token));
}

# Whether the node needs `with_rows`.
sub meets_rows ($, $node) {
    return _is_variably_modified($node->{kind} eq 'measure' ? $node->{of} : $node->{type})
        || $node->{kind} eq 'binary' && $node->{operator} eq '-' && _steps_far($node->{left});
}

my %RULE = (
    element => \&_element,
    binary  => \&_binary,
    assign  => \&_assign,
    step    => \&_step,
    measure => \&_measure,
    cast    => \&_cast,
);

# $rule is the one that lowers any other node of its kind.
sub with_rows ($l, $node, $rule) {
    my $flat = {%$node, type => _flat($l, $node->{type})};
    return ($RULE{$node->{kind}} // sub (@) { $l->$rule($flat) })->($l, $flat, $rule, $node->{type});
}

sub _element ($l, $node, $rule, $) {
    my $element = $l->$rule($node);
    return _steps_far($node->{left})
        ? {%$element, right => _steps($l, $node->{left}, $element->{right})}
        : $element;
}

sub _binary ($l, $node, $rule, $) {
    my ($token, $operator, $left, $right) = @{$node}{qw(token operator left right)};
    ($left, $right) = ($right, $left) if !element_of($left->{type});
    return $l->$rule($node) if !_steps_far($left);
    return binary($token, $operator, $l->value($left), _steps($l, $left, $l->value($right)), $node->{type})
        if !element_of($right->{type});
    return binary($token, '/', $l->$rule($node), _stretch($l, element_of($left->{type}), $token));
}

sub _assign ($l, $node, $rule, $) {
    my $assign = $l->$rule($node);
    return $assign if $node->{operator} eq '=' || !_steps_far($node->{left});
    return {%$assign, right => _steps($l, $node->{left}, $assign->{right})};
}

sub _step ($l, $node, $rule, $) {
    my ($token, $pointer, $step) = (@{$node}{qw(token operand)}, $l->$rule($node));
    return $step if !_steps_far($pointer);
    my ($sign, $back) = $node->{operator} eq '++' ? qw(+ -) : qw(- +);
    my @lengths = map { _stretch($l, element_of($pointer->{type}), $token) } 1, 2;
    my $assign  = {%{stored($step->{operand}, $lengths[0])}, operator => "$sign="};
    return $node->{is_postfix} ? binary($token, $back, $assign, $lengths[1], $node->{type}) : $assign;
}

sub _measure ($l, $node, $rule, $) {
    my ($token, $type) = @{$node}{qw(token of)};
    return $l->$rule($node) if $node->{operator} ne 'sizeof' || !has_variable_size($type);
    my @assignments = $l->kept_lengths($type, $token);
    return sequenced(@assignments, _size($l, $type, $token));
}

sub _cast ($l, $node, $rule, $type) {
    my @assignments = $l->kept_lengths($type, $node->{token});
    return sequenced(@assignments, $l->$rule($node));
}

# ---- gears_count and gears_extent ----

# As gears_extent_of in gears_context.h. $bytes is evaluated more than once.
sub extent_of ($l, $bytes, $pointer, $dimension) {
    my ($token, @types) = ($bytes->{token}, element_of($pointer));
    push @types, $types[-1]{of} while $types[-1]{of};
    my ($zero, $one) = map { number($token, $SIZE, $_) } 0, 1;
    return $one if $dimension > $#types;
    my $size = sub ($type) {
        my $size = _size($l, $type, $token);
        binary($token, '+', $size, binary($token, '==', $size, $zero));
    };
    my $last = binary($token, '-', $bytes, $one);
    $last = binary($token, '%', $last, $size->($types[$dimension - 1])) if $dimension;
    my $count = binary($token, '+', binary($token, '/', $last, $size->($types[$dimension])), $one);
    return binary($token, '*', $count, binary($token, '!=', $bytes, $zero));
}

1;
