package Gears::Transform::Device::Expressions;

# Lowers expressions other than calls for a device. These are methods of Lowering, which describes the result.

use Gears::Front::Pragmas;

use Gears::Front::Semantics::Constants qw(constant_value);
use Gears::Front::Semantics::Layout    qw(members_of record_of);
use Gears::Front::Semantics::Problems  qw(raise reject);
use Gears::Front::Semantics::Rows      qw(has_variable_size);
use Gears::Front::Semantics::Types     qw(
    basic is_array is_bool is_floating is_integer is_pointer is_same_type is_scalar is_union is_void promoted
    unqualified
);
use Gears::Front::Tree                    qw(children node);
use Gears::Transform::Device::Conversions qw(
    address_of binary condition_of converted decayed dereferenced is_lvalue member_of number sequenced stored
    temporary variable
);

my $INT = basic('int');

my %RULE = (
    variable    => sub ($l, $node) { variable($node->{token}, $l->symbol(@{$node}{qw(symbol token)})) },
    function    => sub ($l, $node) { node(function => $node->{token}, type => $node->{type}) },
    address     => sub ($l, $node) { address_of($node->{token}, $l->place($node->{operand})) },
    dereference => sub ($l, $node) { dereferenced($node->{token}, $l->value($node->{operand})) },
    member      => sub ($l, $node) {
        member_of($node->{token}, $l->place($node->{operand}), $node->{name}, $node->{type});
    },
    element => sub ($l, $node) { _element($node, $l->value($node->{left}), $l->value($node->{right})) },
    binary  => sub ($l, $node) {
        return $l->count_call($node->{left}, $node->{right}) if $node->{left}{dimension_tokens};
        binary(
            @{$node}{qw(token operator)}, $l->value($node->{left}),
            $l->value($node->{right}),    $node->{type}
        );
    },
    comma  => sub ($l, $node) { sequenced($l->value($node->{left}), $l->value($node->{right})) },
    assign => sub ($l, $node) {
        _assignment(@{$node}{qw(token operator)}, $l->place($node->{left}), $l->value($node->{right}));
    },
    string      => \&_string,
    literal     => \&_literal,
    cast        => \&_cast,
    unary       => \&_unary,
    step        => \&_step,
    conditional => \&_conditional,
    statements  => \&_statements,
    call        => 'call',
    index       => 'index_call',
    count       => 'count_call',
    fail        => 'fail_call',
    (
        map {
            $_ => sub ($l, $node) { $l->place($node->{chosen}) }
        } qw(generic offsetof)
    ),
    (map { $_ => \&_folded } qw(number constant measure)),
);

# An expression where its value is wanted.
sub value ($l, $node) {
    my ($value, $type) = (constant_value($node), $node->{type});
    return number($node->{token}, unqualified($type), $value) if defined $value && $type->{rank};
    my $lowered = _lowered($l, $node);
    $lowered = has_variable_size($type) ? address_of($node->{token}, $lowered) : decayed($lowered)
        if $type->{of} || $type->{result};
    return $l->{edits}{$node} || $l->{marks}{$node} ? _edited($l, $node, $lowered) : $lowered;
}

# An expression that may stay an lvalue.
sub place ($l, $node) {
    raise($node->{type}{problem}) if $node->{type}{problem};
    my $lowered = _lowered($l, $node);
    return $l->{edits}{$node} || $l->{marks}{$node} ? _edited($l, $node, $lowered) : $lowered;
}

sub _lowered ($l, $node) {
    my $rule = $RULE{$node->{kind}} // 'refuse_node';
    return $l->meets_rows($node) ? $l->with_rows($node, $rule) : $l->$rule($node);
}

sub _edited ($l, $node, $lowered) {
    $lowered = $_->($lowered) for @{$l->{edits}{$node} // []};
    return $l->{marks}{$node} ? $l->marked($node, $lowered) : $lowered;
}

sub condition ($l, $node) { return condition_of($l->value($node)) }

sub _folded ($l, $node) { return number(@{$node}{qw(token type)}, constant_value($node)) }

sub _nameless_table ($l, $node, $name, $initializer) {
    my %fields = (
        name       => $name,
        type       => $node->{type},
        storage    => 'static',
        is_literal => 1,
        source     => {initializer => $initializer}
    );
    return variable($node->{token}, $l->{symbols}{$node} //= node(object => $node->{token}, %fields));
}

sub _string ($l, $node) { return _nameless_table($l, $node, 'string', $node) }

sub _literal ($l, $node) {
    my ($token, $type) = @{$node}{qw(token type)};
    return _nameless_table($l, $node, 'literal', $node->{operand}) if $node->{is_static};
    my $value = $l->initializer($node->{operand}, $type);
    return node(literal => $token, type => $type, operand => $value) if !is_array($type);

    # Only inside a struct can an array be assigned to the temporary that gives it an address.
    my $holder = record_of('literal', $token, [{name => 'elements', type => $type, token => $token}]);
    return member_of($token, _record_literal($token, $holder, 0, $value), 'elements', $type);
}

sub _record_literal ($token, $type, $position, $value) {
    return node(
        literal => $token,
        type    => $type,
        operand => node(list => $token, type => $type, items => {$position => $value})
    );
}

# GNU C makes a union of a value that has the type of one of its members.
sub _cast ($l, $node) {
    my ($type, $operand) = @{$node}{qw(type operand)};
    my $value = $operand->{kind} eq 'function'
        && is_void($type) ? number($node->{token}, $INT, 0) : $l->value($operand);
    my ($member) = grep { is_same_type(unqualified($_->{type}), unqualified($value->{type})) }
        is_union($type) ? members_of($type) : ();
    return $member
        ? _record_literal($value->{token}, $type, $member->{position}, $value)
        : converted($value, $type);
}

sub _unary ($l, $node) {
    my ($token, $operator, $operand) = @{$node}{qw(token operator operand)};
    $operand = $operator eq '!' ? $l->condition($operand) : $l->value($operand);
    $operand = converted($operand, promoted($operand->{type}));
    return $operator eq '+'
        ? $operand
        : node(unary => $token, type => $node->{type}, operator => $operator, operand => $operand);
}

sub _element ($node, $base, $index) {
    reject($node->{token}, "an operand of '[]' has the wrong type") if !is_integer($index->{type});
    return {
        kind  => 'element',
        token => $node->{token},
        type  => $node->{type},
        left  => $base,
        right => $index
    };
}

sub _conditional ($l, $node) {
    my ($token, $type) = @{$node}{qw(token type)};
    my $condition = $l->value($node->{condition});
    my $then      = $node->{then} ? $l->value($node->{then}) : $condition;
    $condition = stored($then = temporary($token, unqualified($condition->{type})), $condition)
        if !$node->{then} && $condition->{kind} ne 'number';
    ($condition, my $else) = (condition_of($condition), $l->value($node->{else}));
    return converted($condition->{value} ? $then : $else, $type) if $condition->{kind} eq 'number';
    return node(
        conditional => $token,
        type        => $type,
        condition   => $condition,
        then        => converted($then, $type),
        else        => converted($else, $type)
    );
}

sub _statements ($l, $node) {
    my $body = $l->statement($node->{body});
    return node(
        statements => $node->{token},
        type       => $node->{type},
        body       => $body,
        operand    => $node->{operand} && $l->value($node->{operand})
    );
}

# ---- Assignments ----

sub _check_target ($token, $target) {
    return is_lvalue($target) && !is_array($target->{type})
        || reject($token, "the operand of '$token->{text}' cannot be assigned to");
}

# A bool is a uchar on the device and a void pointer cannot step, so their updates are written out in full.
sub _needs_full_update ($type) { return is_bool($type) || (is_pointer($type) && is_void($type->{to})) }

# Calls $update with an lvalue for $target that can be evaluated more than once.
sub _updating ($token, $target, $update) {
    return sequenced($update->($target)) if _is_plain_path($target);
    my $address = address_of($token, $target);
    my $pointer = temporary($token, $address->{type});
    return sequenced(stored($pointer, $address), $update->(dereferenced($token, $pointer)));
}

sub _is_plain_path ($node) {
    return $node->{kind} =~ /\A(?:variable|number|member|element|dereference|decay|cast|index)\z/
        && !grep { !_is_plain_path($_) } children($node);
}

sub _assignment ($token, $operator, $target, $value) {
    _check_target($token, $target);
    my $type = unqualified($target->{type});
    if ($operator eq '=') { $value = converted($value, $type) }
    else {
        my $arithmetic = substr $operator, 0, -1;
        my $in_fold    = $target->{in_fold};
        my $update     = sub ($place) {
            my ($new, $old) =
                map { $in_fold ? {%$place, in_fold => {%$in_fold, role => $_}} : $place } qw(target again);
            return stored($new, converted(binary($token, $arithmetic, $old, $value), $type));
        };
        return _updating($token, {%$target, in_fold => undef}, $update) if _needs_full_update($type);
        reject($token, "an operand of '$operator' has the wrong type")  if is_pointer($value->{type});
        $value = binary($token, $arithmetic, $target, $value)->{right};
    }
    return {
        kind     => 'assign',
        token    => $token,
        type     => $type,
        operator => $operator,
        left     => $target,
        right    => $value
    };
}

# OpenCL does not define ++ and -- for floating types either.
sub _step ($l, $node) {
    my ($token, $type, $target) = (@{$node}{qw(token type)}, $l->place($node->{operand}));
    _check_target($token, $target);
    reject($token, "an operand of '$token->{text}' has the wrong type") if !is_scalar($type);
    return {%$node, operand => $target} if !_needs_full_update($type) && !is_floating($type);
    my $change =
        sub ($place) { _assignment($token, substr($token->{text}, 1) . '=', $place, number($token, $INT, 1)) };
    return $change->($target) if !$node->{is_postfix} || $node->{is_discarded};
    my $old = temporary($token, $type);
    return _updating($token, $target, sub ($place) { (stored($old, $place), $change->($place), $old) });
}

1;
