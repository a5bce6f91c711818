package Gears::Transform::Device::Conversions;

# Builds the nodes of the device's tree (see Lowering) that name objects, and convert and combine values.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Arithmetic qw(converted_value);
use Gears::Front::Semantics::Layout     qw(member_path);
use Gears::Front::Semantics::Operators  qw(binary_type is_comparison operand_types);
use Gears::Front::Semantics::Problems   qw(raise reject);
use Gears::Front::Semantics::Types      qw(
    basic describe is_aggregate is_arithmetic is_integer is_pointer is_same_type is_scalar is_void pointer_to
    unqualified
);
use Gears::Front::Tree qw(node whole);

our @EXPORT_OK = qw(
    number variable temporary stored sequenced is_lvalue decayed converted condition_of address_of
    dereferenced member_of binary
);

my ($INT, $BOOL) = map { basic($_) } qw(int _Bool);

sub number ($token, $type, $value) {
    return {kind => 'number', token => $token, type => $type, value => $value};
}

sub variable ($token, $symbol) {
    return {kind => 'variable', token => $token, type => $symbol->{type}, symbol => $symbol};
}

sub temporary ($token, $type) {
    return variable($token,
        node(object => $token, name => 'temporary', type => $type, storage => 'temporary'));
}

sub stored ($target, $value) {
    return node(
        assign   => $value->{token},
        type     => unqualified($target->{type}),
        operator => '=',
        left     => $target,
        right    => $value
    );
}

sub sequenced ($first, @rest) {
    return $first if !@rest;
    my $rest = sequenced(@rest);
    return node(comma => $first->{token}, type => unqualified($rest->{type}), left => $first, right => $rest);
}

sub is_lvalue ($node) { return scalar whole($node)->{kind} =~ /\A(?:variable|element|dereference|literal)\z/ }

# The pointer that an array or a function gives as a value.
sub decayed ($node) {
    my ($token, $type) = @{$node}{qw(token type)};
    return $type->{of}
        ? node(decay => $token, type => pointer_to($type->{of}), operand => $node)
        : address_of($token, $node);
}

sub converted ($node, $to) {
    my ($from, $token) = @{$node}{qw(type token)};
    return $node          if $from->{rank} && $to->{rank} && $from->{name} eq $to->{name};
    raise($to->{problem}) if $to->{problem};
    $to = unqualified($to);
    return {%$node, type => $to}                               if is_same_type(unqualified($from), $to);
    return node(cast => $token, type => $to, operand => $node) if is_void($to);
    my $is_allowed =
        is_arithmetic($from) && is_arithmetic($to) || 2 == grep { is_pointer($_) || is_integer($_) } $from,
        $to;
    reject($token, 'cannot convert ' . describe($from) . ' to ' . describe($to)) if !$is_allowed;
    my $value = $node->{kind} eq 'null' ? 0 : $node->{kind} eq 'number' ? $node->{value} : undef;
    return node(null => $token, type => $to) if is_pointer($to) && defined $value && $value == 0;
    $value = $to->{rank} ? converted_value($value, $from, $to) : undef if $node->{kind} eq 'number';
    return defined $value ? number($token, $to, $value) : node(cast => $token, type => $to, operand => $node);
}

# OpenCL's ?: takes no floating condition, so any but an integer is compared with zero.
sub condition_of ($node) {
    reject($node->{token}, describe($node->{type}) . ' cannot be a condition') if !is_scalar($node->{type});
    return is_integer($node->{type}) ? $node : converted($node, $BOOL);
}

# Compilers disagree on the address space of a nameless object, so one that is pointed at gets a name.
sub _named ($node) {
    my ($token, $copy) = ($node->{token}, temporary($node->{token}, unqualified($node->{type})));
    return dereferenced($token, sequenced(stored($copy, $node), address_of($token, $copy)));
}

sub address_of ($token, $node) {
    $node = _named($node)                 if $node->{kind} eq 'literal';
    reject($token, 'this has no address') if !is_lvalue($node) && $node->{kind} ne 'function';
    return node(address => $token, type => pointer_to($node->{type}), operand => $node);
}

sub dereferenced ($token, $node) {
    return node(dereference => $token, type => $node->{type}{to}, operand => $node);
}

sub member_of ($token, $node, $name, $type) {
    my @path = member_path($token, $node->{type}, $name);
    $node = _named($node) if $node->{kind} eq 'literal' || (!is_lvalue($node) && is_aggregate($type));
    $node =
        node(member => $token, type => $_ == $path[-1] ? $type : $_->{type}, operand => $node, member => $_)
        for @path;
    return $node;
}

sub binary ($token, $operator, $left, $right, $type = binary_type($token, $operator, $left, $right)) {
    raise($type->{problem}) if $type->{problem};
    if ($operator eq '&&' || $operator eq '||') {
        ($left, $right) = (condition_of($left), condition_of($right));
        return ($left->{value} != 0) == ($operator eq '||')
            ? converted(converted($left,  $BOOL), $INT)
            : converted(converted($right, $BOOL), $INT)
            if $left->{kind} eq 'number';
    }
    elsif ($left->{type}{rank} && $right->{type}{rank}) {
        my @types = operand_types($operator, $left->{type}, $right->{type});
        ($left, $right) = (converted($left, $types[0]), converted($right, $types[1]));
    }
    elsif (is_comparison($operator)) {
        $left  = converted($left,  $right->{type}) if !is_pointer($left->{type})  || $left->{kind} eq 'null';
        $right = converted($right, $left->{type})  if !is_pointer($right->{type}) || $right->{kind} eq 'null';
    }
    else {
        return _pointer_arithmetic($token, $operator, $type,
            is_pointer($left->{type}) ? ($left, $right) : ($right, $left));
    }
    return {
        kind     => 'binary',
        token    => $token,
        type     => $type,
        operator => $operator,
        left     => $left,
        right    => $right
    };
}

# GNU C steps a void pointer by bytes.
sub _pointer_arithmetic ($token, $operator, $type, $base, $other) {
    $base  = converted($base,  pointer_to(basic('unsigned char'))) if is_void($base->{type}{to});
    $other = converted($other, $base->{type})                      if is_pointer($other->{type});
    my $own_type = is_pointer($type) ? unqualified($base->{type}) : $type;
    return converted(
        node(binary => $token, type => $own_type, operator => $operator, left => $base, right => $other),
        $type);
}

1;
