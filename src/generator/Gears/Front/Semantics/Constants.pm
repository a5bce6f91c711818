package Gears::Front::Semantics::Constants;

# Evaluates constant expressions. As in gcc, a `const` object with a constant initializer counts as one.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Arithmetic   qw(binary_value converted_value unary_value);
use Gears::Front::Semantics::Initializers qw(resolved);
use Gears::Front::Semantics::Layout       qw(alignment_of member_path size_of);
use Gears::Front::Semantics::Literals     qw(string_list);
use Gears::Front::Semantics::Operators    qw(operand_types);
use Gears::Front::Semantics::Problems     qw(problem_of raise reject);
use Gears::Front::Semantics::Rows         qw(has_variable_size);
use Gears::Front::Semantics::Types        qw(innermost is_array is_integer);
use Gears::Front::Tree                    qw(is_null);

our @EXPORT_OK = qw(known_value constant_value integer_constant known_initializer definition_of);

my %RULE = (
    constant    => sub ($node) { $node->{symbol}{value} },
    cast        => sub ($node) { is_null($node) ? 0 : _converted($node->{operand}, $node->{type}) },
    unary       => \&_unary,
    binary      => \&_binary,
    conditional => \&_conditional,
    measure     => \&_measure,
    call        => \&_call,
    (map { $_ => \&_chosen } qw(generic offsetof)),
    (map { $_ => \&_object } qw(variable member element)),
);

# The value of an arithmetic expression (see Arithmetic), or undef if it is not a constant.
# It raises a problem where the value depends on something that is not modelled.
sub constant_value ($node) {
    raise($node->{type}{problem}) if $node->{type}{problem};
    return $node->{value}         if exists $node->{value};
    my $rule = $node->{type}{rank} && $RULE{$node->{kind}};
    return $node->{value} = $rule ? $rule->($node) : undef;
}

# The same, but undef where that raises a problem.
sub known_value ($node) {
    my $value;
    problem_of(sub { $value = constant_value($node) });
    return $value;
}

sub integer_constant ($node) {
    my $value = constant_value($node);
    return defined $value
        && is_integer($node->{type}) ? $value : reject($node->{token}, 'expected an integer constant');
}

sub _converted ($node, $type) {
    my $value = constant_value($node) // return;
    return $node->{type}{name} eq $type->{name} ? $value : converted_value($value, $node->{type}, $type);
}

sub _unary ($node) {
    my ($operator, $operand) = @{$node}{qw(operator operand)};
    my $value = ($operator eq '!' ? constant_value($operand) : _converted($operand, $node->{type})) // return;
    return $operator eq '+' ? $value : unary_value($operator, $value, $node->{type});
}

sub _binary ($node) {
    my ($operator, $left, $right) = @{$node}{qw(operator left right)};
    my $is_true = (constant_value($left) // return) != 0;
    if ($operator eq '&&' || $operator eq '||') {
        $is_true = (constant_value($right) // return) != 0 if $is_true xor $operator eq '||';
        return $is_true ? 1 : 0;
    }
    constant_value($right) // return;
    my @types = operand_types($operator, $left->{type}, $right->{type});
    return binary_value(
        $operator,
        _converted($left,  $types[0]) // (return),
        _converted($right, $types[1]) // (return),
        $types[0]
    );
}

sub _conditional ($node) {
    my $is_true = (constant_value($node->{condition}) // return) != 0;
    return _converted($is_true ? $node->{then} // $node->{condition} : $node->{else}, $node->{type});
}

sub _measure ($node) {
    my ($operator, $type, $token, $operand) = @{$node}{qw(operator of token operand)};
    raise($type->{problem})                                          if $type->{problem};
    return has_variable_size($type) ? undef : size_of($type, $token) if $operator eq 'sizeof';
    if ($operator eq 'offsetof') {
        my $offset = 0;
        $offset += $_->{offset} for member_path($token, $type, $token->{text});
        return $offset;
    }
    return (member_path($token, $operand->{operand}{type}, $operand->{name}))[-1]{alignment}
        if $operand && $operand->{path};
    return $operand && $operand->{symbol} && $operand->{symbol}{least_alignment}
        || alignment_of($type, $token);
}

sub _chosen ($node) { return $node->{chosen} && _converted($node->{chosen}, $node->{type}) }

sub _call ($node) {
    my ($meaning, @arguments) = ($node->{meaning} // '', @{$node->{arguments}});
    return defined constant_value($arguments[0]) ? 1 : 0 if $meaning eq 'is_constant';
    return _chosen($node)                                if $meaning ne 'hint';
    return                                               if grep { !defined constant_value($_) } @arguments;
    return _converted($arguments[0], $node->{type});
}

# An object that is initialised from itself is not a constant.
sub _object ($node) {
    my $initializer = known_initializer($node) // return;
    return if $node->{is_open} || $initializer->{kind} eq 'list';
    local $node->{is_open} = 1;
    return _converted($initializer, $node->{type});
}

# Of the declarations of an object or a function, the one that defines it.
sub definition_of ($symbol) { return $symbol->{program} ? $symbol->{program}->definition($symbol) : $symbol }

# The resolved initializer of a constant object, or of a part of one that a constant path selects.
sub known_initializer ($node) {
    my $kind = $node->{kind};
    return string_list($node) if $kind eq 'string';
    if ($kind eq 'variable') {
        my $element = innermost($node->{type});
        return if !$element->{is_const} || $element->{is_volatile};
        my $symbol = definition_of($node->{symbol});
        return $symbol->{initializer}
            && resolved($symbol->{initializer}, $symbol->{type}, \&integer_constant);
    }
    return resolved($node->{operand}, $node->{type}, \&integer_constant)
        if $kind eq 'literal' && $node->{is_static};
    return _known_item($node->{operand}, map { $_->{position} } @{$node->{path}}) if $node->{path};
    return if $kind ne 'element' || !is_array($node->{left}{type});
    return _known_item($node->{left}, constant_value($node->{right}) // return);
}

sub _known_item ($whole, @positions) {
    return if $whole->{is_open};
    local $whole->{is_open} = 1;
    my $known = known_initializer($whole) // return;
    return _known_item($known, @positions) if $known->{kind} ne 'list';
    $known = ($known->{kind} eq 'list' && $known->{items}{$_}) || return for @positions;
    return $known;
}

1;
