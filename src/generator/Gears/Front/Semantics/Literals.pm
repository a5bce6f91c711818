package Gears::Front::Semantics::Literals;

# The values and types of number, character and string tokens.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(first);
use POSIX      ();

use Gears::Front::Semantics::Arithmetic qw(converted_value is_finite rounded);
use Gears::Front::Semantics::Problems   qw(invalid refuse unsupported);
use Gears::Front::Semantics::Types      qw(array_of basic lazily unknown);
use Gears::Front::Tree                  qw(node);

our @EXPORT_OK = qw(number_literal character_literal string_type string_list);

my %FLOATING_SUFFIX = (
    ''   => 'double',
    f    => 'float',
    l    => 'long double',
    f16  => '_Float16',
    f32  => 'float',
    f32x => 'double',
    f64  => 'double',
    f64x => 'long double',
    f128 => '_Float128',
    q    => '_Float128',
);
my %ESCAPE    = (a => 7,     b => 8, t => 9, n => 10, v => 11, f => 12, r => 13, e => 27, E => 27);
my %WIDE_TYPE = (L => 'int', u => 'unsigned short', U => 'unsigned int');

my $DECIMAL_FLOATING = qr/(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+/;
my $HEX_FLOATING     = qr/0x[\da-f]*\.?[\da-f]*p[-+]?\d+/;

# This and character_literal give the fields of a `number` node.
sub number_literal ($token) {
    state %known;
    return (type => unknown(unsupported($token, 'use so long a list of constants'))) if $token->{is_run};
    return @{$known{$token->{text}}} if $known{$token->{text}};
    my %fields = _number($token);
    $known{$token->{text}} = [%fields] if !$fields{type}{problem};
    return %fields;
}

sub _number ($token) {
    my $text = lc $token->{text} =~ tr/'//dr;
    return (type => unknown(unsupported($token, 'use complex numbers'))) if $text =~ /[ij][flu]*\z/;
    if (my ($digits, $suffix) = $text =~ /\A($HEX_FLOATING|$DECIMAL_FLOATING)(\w*)\z/) {
        return _floating($digits, basic($FLOATING_SUFFIX{$suffix})) if $FLOATING_SUFFIX{$suffix};
    }
    my ($digits, $suffix) = $text =~ /\A(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)\z/
        or return (type => unknown(invalid($token, "'$token->{text}' is not a number")));
    return _integer($digits, $suffix);
}

sub _integer ($digits, $suffix) {
    my $base  = $digits =~ s/\A0x// ? 16 : $digits =~ s/\A0b// ? 2 : $digits =~ /\A0/ ? 8 : 10;
    my $value = 0;
    for my $digit (split //, $digits) {
        use integer;
        $value = $value * $base + hex $digit;
    }
    my @names = ('int', 'long', 'long long')[($suffix =~ tr/l//) .. 2];
    my @types = map { basic($_) }
        map { $suffix =~ /u/ ? "unsigned $_" : $base == 10 ? $_ : ($_, "unsigned $_") } @names;
    my $type = first { _holds($_, $value) } @types;
    return (type => $type // basic('unsigned long'), value => $value);
}

sub _holds ($type, $value) {
    return $value >= 0 || $type->{is_unsigned} if $type->{size} == 8;
    return $value >= 0 && $value < 2**($type->{is_unsigned} ? 32 : 31);
}

sub _floating ($digits, $type) {
    my $locale = POSIX::setlocale(POSIX::LC_NUMERIC());
    POSIX::setlocale(POSIX::LC_NUMERIC(), 'C');
    my $value = POSIX::strtod($digits);
    POSIX::setlocale(POSIX::LC_NUMERIC(), $locale);
    $value = _nearest_float($digits, $value) if $type->{size} == 4;
    return (type => $type, value => $value);
}

# Rounding twice errs only if the double fell halfway between two floats. The digits then decide.
sub _nearest_float ($digits, $double) {
    my ($below, $above) = map { rounded(POSIX::nextafter($double, $_), basic('float')) } 0, POSIX::DBL_MAX();
    return rounded($double, basic('float')) if $below == $above || !is_finite($double);
    require Math::BigFloat;
    my $exact = $digits =~ /x/ ? Math::BigFloat->from_hex($digits) : Math::BigFloat->new($digits);
    my $side  = $exact <=> Math::BigFloat->new(sprintf '%.160e', $double);
    return $side < 0 ? $below : $side > 0 ? $above : rounded($double, basic('float'));
}

sub character_literal ($token, $char) {
    my ($prefix, $text) = $token->{text} =~ /\A(\w*)'(.+)'\z/s
        or return (type => unknown(invalid($token, 'a character is missing')));
    my $type  = _unit_type($prefix, $char);
    my @units = _units($text, $type);
    my $value = converted_value($units[-1], basic('long'), $type);
    return (type => $type, value => $value) if $WIDE_TYPE{$prefix};
    $value = unpack 'l>', substr pack('C*', 0, 0, map { $_ & 0xff } @units), -4 if @units > 1;
    return (type => basic('int'), value => $value);
}

# The type of a `string` node, which joins adjacent strings.
sub string_type ($string, $char) {
    my $prefix = first { $WIDE_TYPE{$_} } map { $_->{text} =~ /\A(\w)R?"/ } @{$string->{tokens}};
    return array_of(_unit_type($prefix // '', $char),
        lazily(sub { scalar keys %{string_list($string)->{items}} }));
}

# Its characters and the closing zero, as a resolved initializer.
sub string_list ($string) {
    return $string->{list} if $string->{list};
    my ($token, $unit) = ($string->{token}, $string->{type}{of});
    refuse($token, 'use so long a string') if grep { $_->{is_run} } @{$string->{tokens}};
    my @units  = map { _units((_string_parts($_->{text}))[1] // '', $unit) } @{$string->{tokens}};
    my @values = map { converted_value($_, basic('long'), $unit) } @units, 0;
    my %items  = map { $_ => node(number => $token, type => $unit, value => $values[$_]) } keys @values;
    return $string->{list} = node(list => $token, type => $string->{type}, items => \%items);
}

# The prefix and the text, with escapes, of a string that may be raw.
sub _string_parts ($spelling) {
    my ($prefix, undef, $raw) = $spelling =~ /\A(\w*)R"([^(]*)\((.*)\)\2"\z/s
        or return $spelling =~ /\A(\w*)"(.*)"\z/s;
    return ($prefix, $raw =~ s/\\/\\\\/gr);
}

sub _unit_type ($prefix, $char) { return $WIDE_TYPE{$prefix} ? basic($WIDE_TYPE{$prefix}) : $char }

sub _units ($text, $type) {
    utf8::encode($text) if utf8::is_utf8($text);
    utf8::decode($text) if $type->{size} > 1;
    my @pieces = $text =~ /\\(?:x[[:xdigit:]]+|[0-7]{1,3}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)|./gs;
    return map { _piece_units($_, $type) } @pieces;
}

sub _piece_units ($piece, $type) {
    return $type->{size} == 1 ? ord $piece : _encoded(ord $piece, $type) if length $piece == 1;
    my ($letter, $digits) = (substr($piece, 1, 1), substr $piece, 2);
    return oct "$letter$digits"            if $letter =~ /[0-7]/;
    return $ESCAPE{$letter} // ord $letter if $digits eq '';
    return hex substr "0000000$digits", -8 if $letter eq 'x';
    return _encoded(hex $digits, $type);
}

sub _encoded ($code, $type) {
    return $code if $type->{size} == 4 || ($type->{size} == 2 && $code < 0x10000);
    return (0xd800 + (($code - 0x10000) >> 10), 0xdc00 + ($code & 0x3ff)) if $type->{size} == 2;
    utf8::encode(my $bytes = chr $code);
    return unpack 'C*', $bytes;
}

1;
