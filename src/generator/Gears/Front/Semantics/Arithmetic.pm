package Gears::Front::Semantics::Arithmetic;

# C's arithmetic on known values. An integer is kept as the signed reading of its 64 bits.
# A function gives nothing where C leaves the result undefined or Perl could round it differently;
# the operation is then left to the device.

use Gears::Front::Pragmas;

use Exporter 'import';
use POSIX qw(copysign signbit FLT_MAX);

use Gears::Front::Semantics::Types qw(is_bool is_floating is_integer);

our @EXPORT_OK = qw(converted_value unary_value binary_value rounded is_finite INFINITE NOT_A_NUMBER);

sub INFINITE ()     { return 9**9**9 }
sub NOT_A_NUMBER () { return copysign(INFINITE() - INFINITE(), 1) }

my $SIGN_BIT = -9_223_372_036_854_775_807 - 1;

my %COMPARISON = (
    '==' => sub ($x, $y) { $x == $y },
    '!=' => sub ($x, $y) { $x != $y },
    '<'  => sub ($x, $y) { $x < $y },
    '>'  => sub ($x, $y) { $x > $y },
    '<=' => sub ($x, $y) { $x <= $y },
    '>=' => sub ($x, $y) { $x >= $y },
);

my %WRAPPING = do {
    use integer;
    (
        '+'  => sub ($x, $y) { $x + $y },
        '-'  => sub ($x, $y) { $x - $y },
        '*'  => sub ($x, $y) { $x * $y },
        '/'  => sub ($x, $y) { $y == -1 ? -$x : $x / $y },
        '%'  => sub ($x, $y) { $y == -1 ? 0   : $x % $y },
        '&'  => sub ($x, $y) { $x & $y },
        '|'  => sub ($x, $y) { $x | $y },
        '^'  => sub ($x, $y) { $x ^ $y },
        '<<' => sub ($x, $y) { $x << $y },
        '>>' => sub ($x, $y) { $x >> $y },
    );
};

# Where the unsigned reading of the top bit matters.
my %UNSIGNED = (
    '/'  => sub ($x, $y) { ($x - $x % $y) / $y },
    '%'  => sub ($x, $y) { $x % $y },
    '>>' => sub ($x, $y) { $x >> $y },
);

# Perl does whole numbers as integers, which have no negative zero, so each sign is set by hand.
my %FLOATING = (
    '+' => \&_sum,
    '-' => sub ($x, $y) { _sum($x, _negated($y)) },
    '*' => sub ($x, $y) { copysign($x * $y,                             _product_sign($x, $y)) },
    '/' => sub ($x, $y) { copysign($y == 0 ? $x * INFINITE() : $x / $y, _product_sign($x, $y)) },
);

sub _negated      ($x)     { return copysign($x, signbit($x) ? 1 : -1) }
sub _product_sign ($x, $y) { return !signbit($x) == !signbit($y)                     ? 1  : -1 }
sub _sum          ($x, $y) { return $x == 0 && $y == 0 && signbit($x) && signbit($y) ? $x : 0 + ($x + $y) }
sub _unsigned     ($value) { return unpack 'Q', pack 'q', $value }
sub _signed       ($value) { return unpack 'q', pack 'Q', $value }

sub is_finite ($value) { return abs($value) < INFINITE() }

sub _wrapped ($value, $type) {
    my $format = {1 => 'c', 2 => 's', 4 => 'l', 8 => 'q'}->{$type->{size}};
    $format = uc $format if $type->{is_unsigned} && $type->{size} < 8;
    return unpack $format, pack uc $format, _unsigned($value) & (~0 >> (64 - 8 * $type->{size}));
}

sub rounded ($value, $type) {
    return unpack 'd', pack 'd', $value if $type->{size} != 4;

    # pack overflows as soon as a value passes FLT_MAX, though half a step more still rounds down to it.
    return copysign(FLT_MAX, $value) if abs($value) > FLT_MAX && abs($value) < FLT_MAX + 2**103;
    return unpack 'f', pack 'f', $value;
}

sub converted_value ($value, $from, $to) {
    return if $to->{refusal} || ($from->{refusal} && !is_floating($to));
    return $value != 0     ? 1                       : 0                    if is_bool($to);
    return is_integer($to) ? _truncated($value, $to) : rounded($value, $to) if is_floating($from);
    return _wrapped($value, $to) if is_integer($to);
    $value = _unsigned($value)   if $from->{is_unsigned};
    return                       if $to->{size} == 4 && abs($value) > 2**53;
    return rounded($value, $to);
}

sub _truncated ($value, $type) {
    my $whole = int $value;
    my $limit = 2**(8 * $type->{size} - ($type->{is_unsigned} ? 0 : 1));
    return if !($whole < $limit && $whole >= ($type->{is_unsigned} ? 0 : -$limit));
    return $whole < 0 ? unpack('q', pack 'q', $whole) : _signed($whole);
}

sub unary_value ($operator, $value, $type) {
    return $value == 0 ? 1 : 0 if $operator eq '!';
    return _negated($value)    if is_floating($type);
    return binary_value($operator eq '-' ? ('-', 0) : ('^', -1), $value, $type);
}

# $type is that of the left operand, after conversion.
sub binary_value ($operator, $x, $y, $type) {
    return if $type->{refusal};
    if (my $compare = $COMPARISON{$operator}) {
        ($x, $y) = map { $WRAPPING{'^'}->($_, $SIGN_BIT) } $x, $y if $type->{is_unsigned};
        return $compare->($x, $y) ? 1 : 0;
    }
    return rounded($FLOATING{$operator}->($x, $y), $type) if is_floating($type);
    return if $operator =~ m{[/%]}  && $y == 0;
    return if $operator =~ m{<<|>>} && ($y < 0 || $y >= 8 * $type->{size});
    my $unsigned = $type->{is_unsigned} && $UNSIGNED{$operator};
    return _signed($unsigned->(_unsigned($x), _unsigned($y))) if $unsigned;
    return _wrapped($WRAPPING{$operator}->($x, $y), $type);
}

1;
