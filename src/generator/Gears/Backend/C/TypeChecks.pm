package Gears::Backend::C::TypeChecks;

# Writes static assertions that an argument of a goto has the right type, so that the C compiler reports a
# wrong one in the user's terms. They refuse only what is surely wrong, and leave the rest to the compiler.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Backend::C::Signature       qw(assertion);
use Gears::Backend::C::Type            qw(spell);
use Gears::Front::Semantics::Signature qw(mode_text);
use Gears::Front::Semantics::Types     qw(
    callable canonical_name element_of is_integer is_void pointer_to signature_of standard_name
);
use Gears::Front::Tree qw(is_null nodes_in);

# What __builtin_classify_type gives.
my ($POINTER, $STRUCT, $UNION) = (5, 12, 13);

my $CLASS   = '__builtin_classify_type(*(gears_given *)0)';
my $NUMBER  = "$CLASS != $POINTER && $CLASS != $STRUCT && $CLASS != $UNION";
my $ADDRESS = "typedef __typeof__(__builtin_choose_expr($CLASS == $POINTER, *(gears_given *)0, (void *)0)) "
    . 'gears_address;';

# Most operands plainly fit, and need no assertion. A wrong guess only makes a message less clear.
sub is_plain_number ($node) { return $node->{type}{rank} || $node->{kind} eq 'undeclared' }

sub plainly_fits ($operand) {
    my ($given, $wanted) = ($operand->{node}{type}, $operand->{parameter}{type});
    return 1                                 if $given == $wanted;
    return is_plain_number($operand->{node}) if $wanted->{rank};
    my ($has, $needs) = map { $_->{to} // $_->{of} // return 0 } $given, $wanted;
    my $name = canonical_name($has) // return 0;
    return
          !$has->{to}
        && $name eq (canonical_name($needs) // '')
        && ($needs->{is_const} || !$has->{is_const});
}

# Each of these three gives lines of C, or nothing. $quoted is the operand as C.
sub argument ($operand, $quoted, $type_name) {
    my ($parameter, $target) = @{$operand}{qw(parameter target)};
    my $subject = "argument $parameter->{number} of $target->{label}";
    my $wanted  = _declaration($parameter);
    my $problem = "$subject has the wrong type for $wanted";
    my $type    = $parameter->{type};
    return _check($operand, $quoted, _assert(_same('gears_given', $type_name), $problem))
        if $type->{kind} eq 'record';
    if ($type->{kind} eq 'pointer' && !callable($type)) {

        # A void pointer takes a function too, and clang cannot be asked whether one is const.
        my @drops_const =
            is_void($type->{to}) ? () : "$subject points to const, unlike $wanted";
        return _pointer($operand, $quoted, $type_name, $problem, @drops_const);
    }
    return if !$type->{enum} && (standard_name($type) // '_Bool') eq '_Bool';
    return _check($operand, $quoted, _assert($NUMBER, $problem));
}

sub number ($operand, $quoted, $problem) { return _check($operand, $quoted, _assert($NUMBER, $problem)) }

sub key ($operand, $quoted) {
    return _pointer($operand, $quoted, 'const char *', "the key of $operand->{form} must be a string");
}

sub _declaration ($parameter) {
    my ($name, $element) = ($parameter->{name} // '', $parameter->{element});
    my $signature = signature_of($parameter->{type});
    return "the gear parameter $name"       if $signature;
    return spell($parameter->{type}, $name) if !$element;
    my $type = ref $element->{spelling} eq 'HASH' ? $element->{spelling}{element_of} : pointer_to($element);
    return mode_text($parameter) . ' ' . spell($type, $name);
}

sub _same ($one, $other) { return "__builtin_types_compatible_p($one, $other)" }

sub _target ($pointer) { return "__typeof__(*($pointer)0)" }

sub _is_to_const ($pointer) { return _same($pointer, 'const ' . _target($pointer) . ' *') }

sub _pointer ($operand, $quoted, $wanted, $wrong_type, $drops_const = undef) {
    return if _may_be_zero($operand->{node});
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
sub _may_be_zero ($node) {
    $node = $node->{operand} while $node->{kind} eq 'cast' && is_integer($node->{type});
    return $node->{kind} =~ /\A(?:constant|undeclared)\z/ || $node->{kind} eq 'number' && is_null($node);
}

# clang would quote the whole condition, and gcc would put a backslash before each quote.
sub _assert ($condition, $problem) {
    return "{ enum { gears_fits = $condition };", assertion('gears_fits', $problem =~ tr/'//dr) . ' }';
}

sub _defines_type ($type) {
    $type = element_of($type) while $type && !$type->{spelling};
    return $type && ref $type->{spelling} eq 'ARRAY' && ($type->{record} || $type->{enum});
}

# The operand is spelt a second time, which is wrong if its braces define a label or a tag.
# `if (0)` keeps typeof from evaluating a pointer to a variable-length array.
sub _check ($operand, $quoted, @assertions) {
    return
        if any { $_->{kind} =~ /\A(?:braces|statements|start)\z/ || _defines_type($_->{of} // $_->{type}) }
        nodes_in($operand->{node});
    return "if (0) { typedef __typeof__(((void)0, $quoted)) gears_given;", @assertions, '}';
}

1;
