package Gears::Front::Semantics::Values;

# Builds the nodes that name objects, read them and convert their values.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use Gears::Front::Semantics::Constants qw(converted_value);
use Gears::Front::Semantics::Layout    qw(member_path);
use Gears::Front::Semantics::Refusal   qw(reject);
use Gears::Front::Tree      qw(node);
use Gears::Front::Semantics::Types     qw(
    basic describe innermost is_aggregate is_arithmetic is_array is_integer is_pointer
    is_same_type is_scalar is_void pointer_to qualified unqualified
);

our @EXPORT_OK = qw(
    number is_number variable temporary is_lvalue known_value value_of converted condition_of
    address_of dereferenced member_of stored sequenced
);

my %NAMES_OBJECT = map { $_ => 1 } qw(variable element member);

sub number ($token, $type, $value) {
    return {kind => 'number', token => $token, type => $type, value => $value};
}
sub is_number ($node) { return $node->{kind} eq 'number' }

sub variable ($token, $symbol) {
    return {kind => 'variable', token => $token, type => $symbol->{type}, symbol => $symbol};
}

sub temporary ($token, $type) {
    return variable($token,
        node(object => $token, name => 'temporary', type => $type, storage => 'temporary'));
}

sub stored ($target, $value) {
    my $type = unqualified($target->{type});
    return node(
        assign   => $value->{token},
        type     => $type,
        operator => '=',
        left     => $target,
        right    => $value
    );
}

sub sequenced ($first, @rest) {
    return $first if !@rest;
    my $rest = sequenced(@rest);
    return node(comma => $first->{token}, type => $rest->{type}, left => $first, right => $rest);
}

sub is_lvalue ($node) {
    return is_lvalue($node->{operand}) if $node->{kind} eq 'member';
    return scalar $node->{kind} =~ /\A(?:variable|element|dereference|literal)\z/;
}

# The initializer of a constant object, or of a part of one that a constant path selects.
sub known_value ($node) {
    my $kind = $node->{kind};
    if ($kind eq 'variable') {
        my ($symbol, $element) = ($node->{symbol}, innermost($node->{type}));
        return if !$symbol->{is_literal} && (!$element->{is_const} || $element->{is_volatile});
        return $symbol->{initializer};
    }
    return _known_item($node->{operand}, $node->{member}{position}) if $kind eq 'member';
    return if $kind ne 'element' || $node->{left}{kind} ne 'decay' || !is_number($node->{right});
    return _known_item($node->{left}{operand}, $node->{right}{value});
}

sub _known_item ($whole, $position) {
    my $list = known_value($whole);
    return $list && $list->{kind} eq 'list' ? $list->{items}{$position} : ();
}

# What an expression gives where a value is wanted.
sub value_of ($node) {
    my $type = $node->{type};
    return node(decay => $node->{token}, type => pointer_to($type->{of}), operand => $node)
        if $type->{kind} eq 'array';
    return address_of($node->{token}, $node) if $type->{kind} eq 'function';
    my $known = $NAMES_OBJECT{$node->{kind}} && is_arithmetic($type) && known_value($node);
    return $known && is_number($known) ? {%$known, token => $node->{token}} : $node;
}

sub converted ($node, $to) {
    ($node, $to) = (value_of($node), unqualified($to));
    my ($from, $token) = @{$node}{qw(type token)};
    return $node                                               if $from == $to && is_arithmetic($to);
    return {%$node, type => $to}                               if is_same_type(unqualified($from), $to);
    return node(cast => $token, type => $to, operand => $node) if is_void($to);
    return _to_pointer($node, $to) if is_pointer($to) && (is_pointer($from) || is_integer($from));
    my $is_allowed = is_arithmetic($from) ? is_arithmetic($to) : is_pointer($from) && is_integer($to);
    reject($token, 'cannot convert ' . describe($from) . ' to ' . describe($to)) if !$is_allowed;
    return number($token, $to, 0)                                                if $node->{kind} eq 'null';
    my $value = is_number($node) ? converted_value($node->{value}, $from, $to) : undef;
    return defined $value ? number($token, $to, $value) : node(cast => $token, type => $to, operand => $node);
}

sub _to_pointer ($node, $to) {
    my $is_null = $node->{kind} eq 'null' || (is_number($node) && $node->{value} == 0);
    return node(
        $is_null ? 'null' : 'cast', $node->{token},
        type => $to,
        $is_null ? () : (operand => $node)
    );
}

# OpenCL's ?: takes no floating condition, so any but an integer is compared with zero.
sub condition_of ($node) {
    $node = value_of($node);
    reject($node->{token}, describe($node->{type}) . ' cannot be a condition')
        if !is_scalar($node->{type});
    return is_integer($node->{type}) ? $node : converted($node, basic('_Bool'));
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
    $node = value_of($node);
    reject($token, describe($node->{type}) . ' is not a pointer') if !is_pointer($node->{type});
    return $node->{operand} if $node->{kind} eq 'address' && $node->{operand}{kind} eq 'function';
    return node(dereference => $token, type => $node->{type}{to}, operand => $node);
}

sub member_of ($token, $node, $name) {
    my @path = member_path($token, $node->{type}, $name);
    $node = _named($node)
        if $node->{kind} eq 'literal' || (!is_lvalue($node) && is_aggregate($path[-1]{type}));
    for my $member (@path) {
        my %qualifiers = map { $_ => 1 } grep { $node->{type}{$_} } qw(is_const is_volatile);
        my $type       = qualified($member->{type}, %qualifiers);
        $node = node(member => $token, type => $type, operand => $node, member => $member);
    }
    return $node;
}

1;
