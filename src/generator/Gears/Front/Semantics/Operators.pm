package Gears::Front::Semantics::Operators;

# The type of the result of each of C's operators. Operands that do not fit give an unknown type, which holds
# the reason. The operands are nodes of the tree.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Problems qw(invalid);
use Gears::Front::Semantics::Types    qw(
    adjusted basic common_type is_arithmetic is_integer is_pointer is_void promoted unknown unqualified
);
use Gears::Front::Tree qw(is_null);

our @EXPORT_OK = qw(unary_type binary_type operand_types conditional_type mistyped is_comparison);

my $INT            = basic('int');
my %GIVES_INT      = map { $_ => 1 } qw(== != < > <= >= && ||);
my %NEEDS_INTEGERS = map { $_ => 1 } qw(% & | ^ << >>);

sub is_comparison ($operator) { return $GIVES_INT{$operator} && $operator ne '&&' && $operator ne '||' }

# An operand whose type is already unknown is the real cause.
sub mistyped ($token, $message, @types) {
    my ($unknown) = grep { $_->{kind} eq 'unknown' } @types;
    return unknown($unknown ? $unknown->{problem} : invalid($token, $message));
}

sub _wrong_operand ($token, $operator, @types) {
    return mistyped($token, "an operand of '$operator' has the wrong type", @types);
}

sub unary_type ($token, $operator, $operand) {
    my $type = $operand->{type};
    return $INT            if $operator eq '!';
    return promoted($type) if $operator eq '~' ? is_integer($type) : is_arithmetic($type);
    return _wrong_operand($token, $operator, $type);
}

# The types that two arithmetic operands are converted to.
sub operand_types ($operator, $one, $other) {
    return $operator eq '<<'
        || $operator eq '>>' ? (promoted($one), promoted($other)) : (common_type($one, $other)) x 2;
}

sub binary_type ($token, $operator, $left, $right) {
    my ($one, $other) = ($left->{type}, $right->{type});
    return $INT if ($one->{name} // '') eq 'int' && ($other->{name} // '') eq 'int';
    if ($one->{rank} && $other->{rank}) {
        return $GIVES_INT{$operator} ? $INT : common_type($one, $other) if !$NEEDS_INTEGERS{$operator};
        return (operand_types($operator, $one, $other))[0] if is_integer($one) && is_integer($other);
    }
    ($one, $other) = (adjusted($one), adjusted($other));
    return $INT
        if $operator eq '&&' || $operator eq '||' || $GIVES_INT{$operator} && ($one->{to} || $other->{to});
    return basic('long') if $operator eq '-' && $one->{to} && $other->{to};
    ($one, $other) = ($other, $one) if $operator eq '+' && $other->{to};
    my $is_step = ($operator eq '+' || $operator eq '-') && $other->{kind} =~ /\A(?:integer|unknown)\z/;
    return $one->{to} && $is_step ? unqualified($one) : _wrong_operand($token, $operator, $one, $other);
}

sub conditional_type ($then, $else) {
    my ($one, $other) = map { unqualified(adjusted($_->{type})) } $then, $else;
    return common_type($one, $other) if $one->{rank} && $other->{rank};
    return basic('void')             if is_void($one) || is_void($other);
    return $other->{kind} eq 'unknown' && !is_pointer($one) ? $other : $one if !is_pointer($other);
    return $other if !is_pointer($one) || is_null($then);
    return is_void($other->{to}) && !is_null($else) ? $other : $one;
}

1;
