package Gears::Backend::OpenCL::Definitions;

# The emitter of one kernel. It writes the OpenCL of functions and tables, each when it is first used and so
# before its user. A function is written once for each combination of address spaces that its calls need;
# meanwhile `binding` gives the spaces of this copy. The emitter also notes whether the kernel
# `divides_floats`, `is_inexact` and `uses_templates` of the prelude, or `uses_checks`; and, by name,
# which functions it `leaves` early when they fail.

use Gears::Front::Pragmas;

use parent qw(Gears::Backend::OpenCL::Checks Gears::Backend::OpenCL::Folds);

use Gears::Analysis::Device::AddressSpaces qw(root_of);
use Gears::Backend::OpenCL::Expressions    qw(argument_text expression_text);
use Gears::Backend::OpenCL::Statements     qw(indented statement_lines);
use Gears::Backend::OpenCL::Types          qw(safe_name);
use Gears::Front::Semantics::Problems      qw(noting);
use Gears::Front::Semantics::Types         qw(is_aggregate);

sub new ($class) {
    my %empty = (names => {}, binding => {}, definitions => [], checks => [], count => 0);
    return bless {%empty, types => Gears::Backend::OpenCL::Types->new}, $class;
}

sub definitions ($self) { return ($self->{types}->definitions, @{$self->{definitions}}) }

sub expression ($self, $node) { return expression_text($self, $node) }
sub argument   ($self, $node) { return argument_text($self, $node) }

# Whether this data parameter now points at one private element; see Vectors.
sub is_lane ($self, $symbol) { return $self->{lanes}{$symbol} }

sub space ($self, $variable) {
    my $root = root_of($variable);
    return $root->{space} // $self->{binding}{$root} // 'private';
}

sub spaces ($self, $slots) {
    return [map { $self->space($_) } @$slots];
}

# Declares $name with the type of a symbol or an expression. With no name it spells that type.
sub declaration ($self, $typed, $name = '') {
    return $self->{types}->declaration($typed->{type}, $self->spaces($typed->{slots}), $name);
}

sub local_declaration ($self, $symbol) {
    return $self->declaration($symbol, $self->object_name($symbol))
        . $self->{types}->alignment_attribute($symbol);
}

sub object_name ($self, $symbol) {
    return safe_name('v', $symbol->{name}) if $symbol->{storage} eq 'local';
    return $self->_table($symbol)          if $symbol->{storage} eq 'static';
    my $temporaries = $self->{temporaries};
    return $temporaries->{names}{$symbol} //= 'gears_temporary_' . push @{$temporaries->{symbols}}, $symbol;
}

sub _table ($self, $symbol) {
    return $self->{names}{$symbol} //= do {
        my ($type, $initializer) = @{$symbol}{qw(type initializer)};
        my $name = safe_name('t' . ++$self->{count}, $symbol->{name});
        my $head =
            $self->{types}->declaration($type, $self->spaces($symbol->{slots}), $name, 'constant');
        my $value = $initializer ? $self->expression($initializer) : is_aggregate($type) ? '{0}' : '0';
        push @{$self->{definitions}}, $head . $self->{types}->alignment_attribute($symbol) . " = $value;";
        $name;
    };
}

# The name of a function of the prelude, defined for these types and spaces.
sub template_name ($self, $entry, @arguments) {
    my $name = join '_', $entry->{opencl}, @arguments;
    $self->{uses_templates} = 1;
    push @{$self->{definitions}}, "$entry->{template}(" . join(', ', $name, @arguments) . ')'
        if !$self->{names}{$name}++;
    return $name;
}

# The name of the clone that a call needs.
sub function_name ($self, $call) {
    my ($function, $spaces) = ($call->{symbol}, $self->spaces($call->{instance}));
    return $self->{names}{"$function @$spaces"} //= do {
        my $name = safe_name('f' . ++$self->{count}, $function->{name});
        local $self->{binding} =
            {map { root_of($function->{signature}[$_]) => $spaces->[$_] } keys @$spaces};
        noting(
            $call->{token},
            "'$function->{name}' is called here",
            sub { $self->_function($function, $name, 'static') }
        );
        $name;
    };
}

# Defines the gear's body as a function of one index.
sub gear ($self, $gear, $name, @lanes) {
    local $self->{lanes} = {map { $_ => 1 } @lanes};
    return $self->_function($gear, $name, 'GEARS_INLINE');
}

sub _function ($self, $function, $name, $prefix) {
    local $self->{temporaries} = {names  => {}, symbols => []};
    local $self->{function}    = {symbol => $function, declarations => []};
    my @parameters =
        ((map { $self->_parameter($_) } @{$function->{parameters}}), $self->bounds_parameters($function));
    unshift @parameters, 'gears_call *gears_here' if $function->{needs_call};
    my $result = {type => $function->{type}{result}, slots => $function->{result_slots}};
    my $head   = $self->declaration($result, "$name(" . (join(', ', @parameters) || 'void') . ')');
    my @lines  = map { statement_lines($self, $_) } @{$function->{body}{statements}};
    unshift @lines, map { $self->local_declaration($_) . ';' } @{$self->{temporaries}{symbols}};
    @lines = (@{$self->{function}{declarations}}, @lines, $self->leaving_lines($result));
    $self->{leaves}{$name} = $self->{function}{leaves};
    push @{$self->{definitions}}, join "\n", "$prefix $head {", indented(@lines), '}';
    return;
}

sub _parameter ($self, $symbol) {
    my $name = $self->object_name($symbol);
    return $self->declaration($symbol, $name) if !$self->is_lane($symbol);
    return $self->{types}->declaration($symbol->{type}, ['private'], $name);
}

1;
