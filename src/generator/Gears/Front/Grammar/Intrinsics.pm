package Gears::Front::Grammar::Intrinsics;

# Names with a grammar or a meaning of their own: those of Gears, _Generic, and the compilers' built-ins
# that leave no call behind. Each rule starts after the name.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use Gears::Front::Semantics::Constants qw(INFINITE NOT_A_NUMBER);
use Gears::Front::Semantics::Layout    qw(member_path);
use Gears::Front::Semantics::Library   qw(library_call library_function);
use Gears::Front::Semantics::Literals  qw(string_literal);
use Gears::Front::Semantics::Operators qw(binary);
use Gears::Front::Semantics::Refusal   qw(reject);
use Gears::Front::Grammar::Tgmath    qw(tgmath_rule);
use Gears::Front::Tree      qw(node);
use Gears::Front::Semantics::Types     qw(
    basic describe is_array is_integer is_pointer is_same_type pointer_to size_of unqualified
);
use Gears::Front::Semantics::Values qw(converted is_number number sequenced value_of);

our @EXPORT_OK = qw(intrinsic);

my %RULE = (
    gears_index                       => \&_index,
    gears_count                       => \&_count,
    _Generic                          => \&_generic,
    __builtin_offsetof                => \&_offsetof,
    __builtin_choose_expr             => \&_choose,
    __builtin_types_compatible_p      => \&_types_compatible,
    __builtin_constant_p              => \&_is_constant,
    __builtin_assume_aligned          => _first_argument_as(pointer_to(basic('void'))),
    __builtin_expect                  => _first_argument_as(basic('long')),
    __builtin_expect_with_probability => _first_argument_as(basic('long')),
    __builtin_prefetch                => _first_argument_as(basic('void')),
    (map { _overflow_rules($_) } qw(add sub mul)),
    (map { $_ => \&_nothing } qw(__builtin_unreachable __builtin_assume)),
    __assert_fail => \&_nothing,    # a device cannot stop the program, so only the CPU acts on an assert
    (map { $_ => \&_function_name } qw(__func__ __FUNCTION__ __PRETTY_FUNCTION__)),
    (map { _special_values(@$_) } ['' => 'double'], [f => 'float'], [l => 'long double']),
);

sub intrinsic ($name) { return $RULE{$name} // ($name =~ /\A__/ ? tgmath_rule($name) : undef) }

sub _index ($parser, $token) {
    my $dimension = converted(($parser->builtin_arguments($token, 1))[0], basic('int'));
    reject($token, 'the dimension of gears_index must be 0, 1 or 2')
        if is_number($dimension) && ($dimension->{value} < 0 || $dimension->{value} > 2);
    return node(index => $token, type => basic('unsigned long'), operand => $dimension);
}

sub _count ($parser, $token) {
    my ($pointer) = $parser->builtin_arguments($token, 1);
    my ($type, $symbol) = (basic('unsigned long'), $pointer->{kind} eq 'variable' && $pointer->{symbol});
    return node(count => $token, type => $type, symbol => $symbol) if $symbol && $symbol->{mode};
    reject($token, 'gears_count needs a pointer to a data gear')   if !is_pointer($pointer->{type});
    my $bytes = node(count_at => $token, type => $type, operand => $pointer);
    return binary($token, '/', $bytes, number($token, $type, size_of($pointer->{type}{to}, $token)));
}

sub _generic ($parser, $token) {
    $parser->expect('(');
    my $type = unqualified(value_of($parser->assignment)->{type});
    my ($chosen, $default);
    while ($parser->skips(',')) {
        my $is_default = $parser->skips('default');
        my $matches    = !$is_default && is_same_type($parser->type_name, $type);
        $parser->expect(':');
        $chosen  //= $parser->position if $matches;
        $default //= $parser->position if $is_default;
        $parser->skip_group until $parser->at(',') || $parser->at(')');
    }
    $parser->expect(')');
    my $end = $parser->position;
    $parser->go_to($chosen // $default // reject($token, '_Generic has no case for ' . describe($type)));
    my $node = $parser->assignment;
    $parser->go_to($end);
    return $node;
}

sub _offsetof ($parser, $token) {
    $parser->expect('(');
    my ($type, $size_type) = ($parser->type_name, basic('unsigned long'));
    my $offset = number($token, $size_type, 0);
    while (my $step = $parser->skips(',') // $parser->skips('.') // $parser->skips('[')) {
        if ($step->{text} eq '[') {
            reject($step, describe($type) . ' is not an array') if !is_array($type);
            $type = $type->{of};
            my $size = number($token, $size_type, size_of($type, $token));
            $offset = binary($token, '+', $offset, binary($token, '*', $size, $parser->expression));
            $parser->expect(']');
            next;
        }
        my $name = $parser->expect_name;
        my @path = member_path($name, $type, $name->{text});
        $offset = binary($token, '+', $offset, number($token, $size_type, $_->{offset})) for @path;
        $type   = $path[-1]{type};
    }
    $parser->expect(')');
    return $offset;
}

sub _choose ($parser, $token) {
    $parser->expect('(');
    my $is_first = $parser->integer_constant->{value};
    my @choices  = map { $parser->expect(',') && $parser->assignment } 1, 2;
    $parser->expect(')');
    return $choices[$is_first ? 0 : 1];
}

sub _types_compatible ($parser, $token) {
    $parser->expect('(');
    my @types = unqualified($parser->type_name);
    $parser->expect(',');
    push @types, unqualified($parser->type_name);
    $parser->expect(')');
    return number($token, basic('int'), is_same_type(@types) ? 1 : 0);
}

sub _is_constant ($parser, $token) {
    return number($token, basic('int'), is_number(($parser->builtin_arguments($token, 1))[0]) ? 1 : 0);
}

# The forms such as __builtin_uaddl_overflow first convert their operands to the type of the result.
sub _overflow_rules ($operation) {
    my $name  = "__builtin_${operation}_overflow";
    my @typed = map { ("__builtin_s$operation${_}_overflow", "__builtin_u$operation${_}_overflow") } '',
        qw(l ll);
    return map {
        $_ => sub ($parser, $token) { _overflow($parser, $token, $name) }
    } $name, @typed;
}

sub _overflow ($parser, $token, $name) {
    my ($one, $other, $result) = $parser->builtin_arguments($token, 3);
    reject($token, "'$token->{text}' needs two integers and a pointer to one")
        if !is_pointer($result->{type}) || grep { !is_integer($_) } $one->{type}, $other->{type},
        $result->{type}{to};
    ($one, $other) = map { converted($_, $result->{type}{to}) } $one, $other if $token->{text} ne $name;
    my @operands = map { ($_, number($token, basic('int'), $_->{type}{is_unsigned} ? 0 : 1)) } $one, $other;
    my $call = library_call($token, library_function({%$token, text => $name})->{entry}, @operands, $result);
    return {%$call, template_type => $result->{type}{to}};
}

sub _first_argument_as ($type) {
    return sub ($parser, $token) {
        my ($first, @hints) = $parser->builtin_arguments($token, 1);
        my @effects = grep { !is_number($_) } @hints;
        return sequenced(@effects, converted($first, $type));
    };
}

sub _nothing ($parser, $token) {
    $parser->builtin_arguments($token, 0);
    return converted(number($token, basic('int'), 0), basic('void'));
}

sub _function_name ($parser, $token) {
    my $name = $parser->function ? $parser->function->{name} : '';
    return string_literal([+{%$token, text => qq{"$name"}}], $parser->file->char);
}

sub _special_values ($suffix, $type_name) {
    my $giving = sub ($value) {
        return sub ($parser, $token) {
            $parser->builtin_arguments($token, 0);
            number($token, basic($type_name), $value);
        };
    };
    return (
        "__builtin_inf$suffix"      => $giving->(INFINITE),
        "__builtin_huge_val$suffix" => $giving->(INFINITE),
        "__builtin_nan$suffix"      => $giving->(NOT_A_NUMBER),
    );
}

1;
