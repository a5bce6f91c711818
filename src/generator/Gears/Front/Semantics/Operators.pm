package Gears::Front::Semantics::Operators;

# Builds the node of each C operator: checks its operands, converts them, and folds what is constant.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use Gears::Front::Semantics::Constants qw(binary_value unary_value);
use Gears::Front::Semantics::Refusal   qw(reject);
use Gears::Front::Tree      qw(node);
use Gears::Front::Semantics::Types     qw(
    basic common_type is_arithmetic is_array is_bool is_floating is_integer is_pointer is_void pointer_to
    promoted unqualified
);
use Gears::Front::Semantics::Values qw(
    address_of condition_of converted dereferenced is_lvalue is_number number sequenced stored temporary
    value_of
);

our @EXPORT_OK = qw(unary binary element assignment step conditional is_comparison);

my %IS_COMPARISON  = map { $_ => 1 } qw(== != < > <= >=);
my %NEEDS_INTEGERS = map { $_ => 1 } qw(% & | ^ << >>);

sub is_comparison ($operator) { return $IS_COMPARISON{$operator} }

sub _wrong_operand ($token, $operator) {
    return reject($token, "an operand of '$operator' has the wrong type");
}

sub unary ($token, $operator, $operand) {
    $operand = $operator eq '!' ? condition_of($operand) : value_of($operand);
    my $type = $operand->{type};
    _wrong_operand($token, $operator) if !($operator eq '~' ? is_integer($type) : is_arithmetic($type));
    $operand = converted($operand, promoted($type));
    return $operand if $operator eq '+';
    $type = $operator eq '!' ? basic('int') : promoted($type);
    my $value = is_number($operand) ? unary_value($operator, $operand->{value}, $operand->{type}) : undef;
    return number($token, $type, $value) if defined $value;
    return node(unary => $token, type => $type, operator => $operator, operand => $operand);
}

sub binary ($token, $operator, $left, $right) {
    return _logical($token, $operator, condition_of($left), condition_of($right))
        if $operator eq '&&' || $operator eq '||';
    ($left, $right) = (value_of($left), value_of($right));
    my @types = ($left->{type}, $right->{type});
    return _with_pointer($token, $operator, $left, $right) if grep { $_->{kind} eq 'pointer' } @types;
    _wrong_operand($token, $operator)
        if grep { $_->{kind} ne 'integer' && ($_->{kind} ne 'floating' || $NEEDS_INTEGERS{$operator}) }
        @types;
    @types = $operator eq '<<' || $operator eq '>>' ? map { promoted($_) } @types : (common_type(@types)) x 2;
    ($left, $right) = (converted($left, $types[0]), converted($right, $types[1]));
    my $type = $IS_COMPARISON{$operator} ? basic('int') : $types[0];

    if ($left->{kind} eq 'number' && $right->{kind} eq 'number') {
        my $value = binary_value($operator, $left->{value}, $right->{value}, $types[0]);
        return number($token, $type, $value) if defined $value;
    }
    return _binary_node($token, $type, $operator, $left, $right);
}

sub _binary_node ($token, $type, $operator, $left, $right) {
    return {
        kind     => 'binary',
        token    => $token,
        type     => $type,
        operator => $operator,
        left     => $left,
        right    => $right
    };
}

sub _logical ($token, $operator, $left, $right) {
    return _binary_node($token, basic('int'), $operator, $left, $right) if !is_number($left);
    my $is_true = $left->{value} != 0 ? 1 : 0;
    return number($token, basic('int'), $is_true) if $is_true == ($operator eq '||');
    return converted(converted($right, basic('_Bool')), basic('int'));
}

sub _with_pointer ($token, $operator, $left, $right) {
    if (is_comparison($operator)) {
        $left  = converted($left,  $right->{type}) if !is_pointer($left->{type}) || $left->{kind} eq 'null';
        $right = converted($right, $left->{type})
            if !is_pointer($right->{type}) || $right->{kind} eq 'null';
        return _binary_node($token, basic('int'), $operator, $left, $right);
    }
    ($left, $right) = ($right, $left) if $operator eq '+' && is_pointer($right->{type});
    _wrong_operand($token, $operator) if $operator !~ /[-+]/ || !is_pointer($left->{type});
    my ($type, $base) = (unqualified($left->{type}), _steppable($left));
    if ($operator eq '-' && is_pointer($right->{type})) {
        return _binary_node($token, basic('long'), '-', $base, converted($right, $base->{type}));
    }
    _wrong_operand($token, $operator) if !is_integer($right->{type});
    return converted(_binary_node($token, unqualified($base->{type}), $operator, $base, $right), $type);
}

# GNU C steps a void pointer by bytes.
sub _steppable ($pointer) {
    return is_void($pointer->{type}{to})
        ? converted($pointer, pointer_to(basic('unsigned char')))
        : $pointer;
}

sub element ($token, $base, $index) {
    ($base, $index) = (value_of($base), value_of($index));
    ($base, $index) = ($index, $base) if is_pointer($index->{type});
    _wrong_operand($token, '[]') if !is_pointer($base->{type}) || !is_integer($index->{type});
    return node(element => $token, type => $base->{type}{to}, left => $base, right => $index);
}

sub _check_target ($token, $target) {
    return if is_lvalue($target) && !is_array($target->{type});
    return reject($token, "the operand of '$token->{text}' cannot be assigned to");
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
    return $node->{kind} eq 'variable' || is_number($node) if !$node->{operand} && $node->{kind} ne 'element';
    return 0 if $node->{kind} !~ /\A(?:member|element|dereference|decay|cast|index)\z/;
    return !grep { $_ && !_is_plain_path($_) } @{$node}{qw(operand left right)};
}

sub assignment ($token, $operator, $target, $value) {
    _check_target($token, $target);
    my $type = unqualified($target->{type});
    return {%{stored($target, converted($value, $type))}, token => $token} if $operator eq '=';
    my $arithmetic = substr $operator, 0, -1;
    if (_needs_full_update($type)) {
        my $update =
            sub ($place) { stored($place, converted(binary($token, $arithmetic, $place, $value), $type)) };
        return _updating($token, $target, $update);
    }
    my $operation = binary($token, $arithmetic, $target, $value);
    _wrong_operand($token, $operator) if is_number($operation) || is_pointer($operation->{right}{type});
    _wrong_operand($token, $operator) if is_pointer($operation->{type}) && !is_pointer($type);
    return node(
        assign   => $token,
        type     => $type,
        operator => $operator,
        left     => $target,
        right    => $operation->{right}
    );
}

# OpenCL does not define ++ and -- for floating types either.
sub step ($token, $target, $is_postfix) {
    _check_target($token, $target);
    my ($type, $one) = (unqualified($target->{type}), number($token, basic('int'), 1));
    my $operator = substr($token->{text}, 1) . '=';
    if (!_needs_full_update($type) && !is_floating($type)) {
        _wrong_operand($token, $token->{text}) if !is_integer($type) && !is_pointer($type);
        return node(
            step       => $token,
            type       => $type,
            operator   => $token->{text},
            operand    => $target,
            is_postfix => $is_postfix
        );
    }
    return assignment($token, $operator, $target, $one) if !$is_postfix;
    my $old = temporary($token, $type);
    return _updating($token, $target,
        sub ($place) { (stored($old, $place), assignment($token, $operator, $place, $one), $old) });
}

# $then is undefined in GNU C's `a ?: b`.
sub conditional ($token, $condition, $then, $else) {
    if (!$then) {
        $then = $condition = value_of($condition);
        if (!is_number($condition)) {
            $then      = temporary($token, unqualified($condition->{type}));
            $condition = stored($then, $condition);
        }
    }
    ($condition, $then, $else) = (condition_of($condition), value_of($then), value_of($else));
    my $type = _meeting_type($then, $else);
    return converted($condition->{value} ? $then : $else, $type) if is_number($condition);
    return node(
        conditional => $token,
        type        => $type,
        condition   => $condition,
        then        => converted($then, $type),
        else        => converted($else, $type)
    );
}

sub _meeting_type ($then, $else) {
    my @types = map { unqualified($_->{type}) } $then, $else;
    return common_type(@types) if 2 == grep { is_arithmetic($_) } @types;
    return basic('void')       if grep      { is_void($_) } @types;
    return $types[1] if is_pointer($types[1]) && ($then->{kind} eq 'null' || !is_pointer($types[0]));
    return $types[1] if is_pointer($types[1]) && is_void($types[1]{to}) && $else->{kind} ne 'null';
    return $types[0];
}

1;
