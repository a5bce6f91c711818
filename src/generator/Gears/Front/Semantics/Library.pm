package Gears::Front::Semantics::Library;

# The functions of the C library and of the compilers that a device has. An entry is
#   name, result, parameters   C's prototype; a parameter 'real' has the arguments' common floating type
#   opencl                     what is called: a function of OpenCL or of the prelude
#   template                   if set, the prelude macro that defines `opencl` for given types and spaces
#   written                    the positions of the pointers that it stores through
#   is_inexact                 a device's result may differ from the host's in the last places

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Types qw(basic pointer_to);

our @EXPORT_OK = qw(library_entry library_type);

my %ENTRY;
my %INTEGER = ('' => 'int', l => 'long', ll => 'long long');    # by a function's suffix

sub _add ($name, $prototype, %fields) {
    my ($result, @parameters) = split /\s*[(),]\s*/, $prototype;
    $ENTRY{$name} = {
        name       => $name,
        opencl     => $name,
        result     => library_type($result),
        parameters => \@parameters,
        %fields
    };
    return;
}

sub _from_prelude ($name) { return (opencl => "gears_$name", template => 'GEARS_DEFINE_' . uc $name) }

# Adds the double function and its float twin; T stands for the type.
sub _add_math ($name, $prototype, %fields) {
    _add($name,      $prototype =~ s/T/double/gr, opencl => $name, %fields);
    _add("${name}f", $prototype =~ s/T/float/gr,  opencl => $name, %fields);
    return;
}

# Adds the built-ins for int, long and long long; T stands for the type.
sub _add_bits ($name, $prototype, %fields) {
    _add("__builtin_$name$_", $prototype =~ s/T/$INTEGER{$_}/gr, opencl => $name, %fields) for keys %INTEGER;
    return;
}

_add_math($_, 'T(T)', is_inexact => 1) for qw(
    acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 lgamma log log10 log1p log2 sin
    sinh tan tanh tgamma
);
_add_math($_, 'T(T, T)', is_inexact => 1)       for qw(atan2 hypot pow);
_add_math($_, 'T(T)')                           for qw(ceil fabs floor logb rint round sqrt trunc);
_add_math($_, 'T(T, T)')                        for qw(copysign fdim fmax fmin fmod nextafter remainder);
_add_math($_, 'T(T)', opencl => 'rint')         for qw(nearbyint roundeven);
_add_math($_, 'T(T, int)', opencl => 'ldexp')   for qw(ldexp scalbn);
_add_math("l$_", 'long(T)', opencl => $_)       for qw(rint round);
_add_math("ll$_", 'long long(T)', opencl => $_) for qw(rint round);
_add_math(fma          => 'T(T, T, T)');
_add_math(ilogb        => 'int(T)');
_add_math(frexp        => 'T(T, int *)',       written => [1]);
_add_math(modf         => 'T(T, T *)',         written => [1]);
_add_math(remquo       => 'T(T, T, int *)',    written => [2]);
_add_math(sincos       => 'void(T, T *, T *)', written => [1, 2], is_inexact => 1, _from_prelude('sincos'));
_add_math(scalbln      => 'T(T, long)',        _from_prelude('scalbln'));
_add_math(nan          => 'T(void *)',         _from_prelude('nan'));
_add_math(__fpclassify => 'int(T)',            _from_prelude('glibc_fpclassify'));

_add($_, 'int(real)')       for qw(isfinite isinf isnan isnormal signbit);
_add($_, 'int(real, real)') for qw(isgreater isgreaterequal isless islessequal islessgreater isunordered);
_add("__builtin_${_}f", 'int(float)', opencl => $_) for qw(isinf isnan signbit);
_add(__builtin_isinf_sign => 'int(real)',                          _from_prelude('isinf_sign'));
_add(__builtin_fpclassify => 'int(int, int, int, int, int, real)', _from_prelude('fpclassify'));

_add(abs => 'int(int)');
_add(llabs => 'long long(long long)', opencl => 'abs');
_add($_, 'long(long)', opencl => 'abs') for qw(labs imaxabs);

_add_bits($_, 'int(unsigned T)')                         for qw(clz popcount);
_add_bits($_, 'int(unsigned T)', _from_prelude($_))      for qw(ctz parity);
_add_bits($_, 'int(T)', _from_prelude($_))               for qw(ffs clrsb);
_add("ffs$_", "int($INTEGER{$_})", _from_prelude('ffs')) for keys %INTEGER;
_add(__builtin_bswap16 => 'unsigned short(unsigned short)', _from_prelude('bswap'));
_add(__builtin_bswap32 => 'unsigned int(unsigned int)',     _from_prelude('bswap'));
_add(__builtin_bswap64 => 'unsigned long(unsigned long)',   _from_prelude('bswap'));

# Each operand goes as its low 64 bits and whether its type is signed; see Transform::Device::Calls.
_add(
    "__builtin_${_}_overflow", '_Bool(unsigned long, int, unsigned long, int, void *)',
    written => [4],
    _from_prelude("${_}_overflow")
) for qw(add sub mul);

_add($_, 'void *(void *, void *, unsigned long)', written => [0], _from_prelude($_)) for qw(memcpy memmove);
_add(memset  => 'void *(void *, int, unsigned long)', written => [0], _from_prelude('memset'));
_add(memchr  => 'void *(void *, int, unsigned long)', _from_prelude('memchr'));
_add(memcmp  => 'int(void *, void *, unsigned long)', _from_prelude('memcmp'));
_add(strncmp => 'int(void *, void *, unsigned long)', _from_prelude('strncmp'));
_add(strcmp  => 'int(void *, void *)',                _from_prelude('strcmp'));
_add(strlen  => 'unsigned long(void *)',              _from_prelude('strlen'));

sub library_type ($name) { return $name =~ /(.+) \*\z/ ? pointer_to(basic($1)) : basic($name) }

sub library_entry ($name) { return $ENTRY{$name} // $ENTRY{$name =~ s/\A__builtin_//r} }

1;
