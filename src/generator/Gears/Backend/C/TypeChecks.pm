package Gears::Backend::C::TypeChecks;

# Assertions that an operand fits where it is given, so that a wrong type is reported in the user's terms.
# They refuse only what is surely wrong. The initializer that follows still has the last word.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Backend::C::Signature;
use Gears::Backend::C::Type;
use Gears::Front::Signature;
use Gears::Front::Type;

# What __builtin_classify_type gives.
my ($POINTER, $STRUCT, $UNION) = (5, 12, 13);

my $CLASS   = '__builtin_classify_type(*(gears_given *)0)';
my $NUMBER  = "$CLASS != $POINTER && $CLASS != $STRUCT && $CLASS != $UNION";
my $ADDRESS = "typedef __typeof__(__builtin_choose_expr($CLASS == $POINTER, *(gears_given *)0, (void *)0)) "
    . 'gears_address;';

# Most operands plainly fit, and need no assertion. A wrong guess only makes a message less clear.
sub is_plain_number ($node) {
    return !$node->{is_string} && ($node->{kind} eq 'other' || $node->{kind} eq 'null') if !$node->{type};
    return Gears::Front::Type::kind($node->{type}) eq 'basic';
}

sub plainly_fits ($operand) {
    my ($given, $wanted) = ($operand->{node}{type}, $operand->{parameter}{type});
    return 1                                 if $given && $given == $wanted;
    return is_plain_number($operand->{node}) if Gears::Front::Type::kind($wanted) eq 'basic';
    my @targets = map { Gears::Front::Type::element($_) // return 0 } $given, $wanted;
    my @names   = map { Gears::Front::Type::canonical_name($_) // return 0 } @targets;
    return 0 if $names[0] ne $names[1] || $names[0] =~ /\*/;
    return Gears::Front::Type::has_qualifier($targets[1],  'const')
        || !Gears::Front::Type::has_qualifier($targets[0], 'const');
}

# Each of these three gives lines of C, or nothing. $quoted is the operand as C.
sub argument ($operand, $quoted, $type_name) {
    my ($parameter, $target) = @{$operand}{qw(parameter target)};
    my $subject = "argument $parameter->{number} of $target->{label}";
    my $wanted  = _declaration($parameter);
    my $problem = "$subject has the wrong type for $wanted";
    my $type    = Gears::Front::Type::resolved($parameter->{type});
    return _check($operand, $quoted, _assert(_same('gears_given', $type_name), $problem))
        if $type->{kind} eq 'record';
    if ($type->{kind} eq 'pointer' && !Gears::Front::Type::callable($type)) {

        # A void pointer takes a function too, and clang cannot be asked whether one is const.
        my @drops_const =
            Gears::Front::Type::is_void($type->{target}) ? () : "$subject points to const, unlike $wanted";
        return _pointer($operand, $quoted, $type_name, $problem, @drops_const);
    }
    return if $type->{kind} ne 'enum' && ($type->{name} // '_Bool') eq '_Bool';
    return _check($operand, $quoted, _assert($NUMBER, $problem));
}

sub number ($operand, $quoted, $problem) { return _check($operand, $quoted, _assert($NUMBER, $problem)) }

sub key ($operand, $quoted) {
    return _pointer($operand, $quoted, 'const char *', "the key of $operand->{form} must be a string");
}

sub _declaration ($parameter) {
    my ($name, $element) = ($parameter->{name} // '', $parameter->{element});
    my $signature = Gears::Front::Type::gear_pointer_signature($parameter->{type});
    return "the gear parameter $name"                          if $signature;
    return Gears::Backend::C::Type::spell($parameter->{type}, $name) if !$element;
    my $type = $element->{element_of} // Gears::Front::Type::pointer_to($element);
    return Gears::Front::Signature::mode($parameter) . ' ' . Gears::Backend::C::Type::spell($type, $name);
}

sub _same ($one, $other) { return "__builtin_types_compatible_p($one, $other)" }

sub _target ($pointer) { return "__typeof__(*($pointer)0)" }

sub _is_to_const ($pointer) { return _same($pointer, 'const ' . _target($pointer) . ' *') }

sub _pointer ($operand, $quoted, $wanted, $wrong_type, $drops_const = undef) {
    return if _may_be_zero($operand);
    my ($given, $needed) = map { _target($_) } 'gears_address', $wanted;
    my $agrees      = join ' || ', _same($given, $needed), _same($given, 'void'), _same($needed, 'void');
    my $keeps_const = _is_to_const($wanted) . ' || !' . _is_to_const('gears_address');
    return _check(
        $operand, $quoted, $ADDRESS,
        _assert("$CLASS == $POINTER && ($agrees)", $wrong_type),
        $drops_const ? _assert($keeps_const, $drops_const) : ()
    );
}

# An integer constant that is zero is a null pointer.
sub _may_be_zero ($operand) {
    return 1 if $operand->{node}{is_enumerator};
    return
        join('', map { $_->{text} } @{$operand->{tokens}}) =~
        /\A(?:[()]|int|long|size_t)*(?:0[0xXuUlL]*|'\\0'|nullptr|false)\)*\z/;
}

# clang would quote the whole condition, and gcc would put a backslash before each quote.
sub _assert ($condition, $problem) {
    return "{ enum { gears_fits = $condition };",
        Gears::Backend::C::Signature::assertion('gears_fits', $problem =~ tr/'//dr) . ' }';
}

# The operand is spelt a second time, which is wrong if its braces define a label or a tag.
# `if (0)` keeps typeof from evaluating a pointer to a variable-length array.
sub _check ($operand, $quoted, @assertions) {
    return if grep { $_->{text} eq '{' || $_->{text} eq 'goto' } @{$operand->{tokens}};
    return "if (0) { typedef __typeof__(((void)0, $quoted)) gears_given;", @assertions, '}';
}

1;
