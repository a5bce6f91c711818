package Gears::Analysis::Device::Subscripts;

# Finds the data parameters of a GPU gear whose subscripts run along a row: they are gears_index(0) plus
# something that is the same for the whole row. It works on the gear's lowered tree.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::Effects       qw(effects_of);
use Gears::Front::Semantics::Types qw(is_integer);
use Gears::Front::Tree             qw(children);

sub new ($class, $gear) {
    my $effects = effects_of($gear->{body});
    my $self    = bless {parameters => {map { $_ => 1 } @{$gear->{parameters}}}}, $class;
    $self->{mentions}{$_}++ for @{$effects->{named}};
    $self->{may_change}{$_} = 1 for @{$effects->{addressed}}, map { $_->{symbol} } @{$effects->{changed}};
    push @{$self->{elements}{$_->{pointer}{symbol} // ''}}, $_
        for grep { $_->{index} } @{$effects->{accesses}};
    return $self;
}

# The accesses (see Effects) that subscript this symbol.
sub elements ($self, $symbol) { return @{$self->{elements}{$symbol} // []} }

# If a parameter is touched at one subscript only, which runs along a row: {subscript, shape}. That subscript
# names no local. Its shape is its text without the casts, and 'x' for gears_index(0) itself.
sub along_row ($self, $symbol) {
    my @elements = $self->elements($symbol);
    return if !@elements || @elements != $self->{mentions}{$symbol};
    my @subscripts = map      { $self->_resolved($_->{index}, {}) // return } @elements;
    my @shapes     = uniq map { _shape($_) } @subscripts;
    return if @shapes > 1 || !_runs_along_row($subscripts[0]);
    return {subscript => $subscripts[0], shape => $shapes[0]};
}

# A copy with locals and one-line functions put in place, or undef. It has nothing that could trap or read
# memory. %$known gives the meaning of a function's parameters; undef there breaks a circle.
sub _resolved ($self, $node, $known) {
    my $kind = $node->{kind};
    return       if !is_integer($node->{type}) || ++$self->{nodes} > 10_000;
    return $node if $kind eq 'number'          || $kind eq 'count';
    return $node                                    if $kind eq 'index' && $node->{operand}{kind} eq 'number';
    return $self->_resolved_variable($node, $known) if $kind eq 'variable';
    return $self->_resolved_call($node, $known)     if $kind eq 'call';
    return if $kind ne 'cast' && !($kind eq 'binary' && $node->{operator} =~ /\A[-+*]\z/);
    my @fields = grep { $node->{$_} } qw(operand left right);
    return {%$node, map { $_ => $self->_resolved($node->{$_}, $known) // return } @fields};
}

sub _resolved_variable ($self, $node, $known) {
    my $symbol = $node->{symbol};
    return $known->{$symbol} if exists $known->{$symbol};
    return                   if $self->{may_change}{$symbol};
    return $node             if $self->{parameters}{$symbol};
    return $symbol->{initializer}
        && $self->_resolved($symbol->{initializer}, {%$known, $symbol => undef});
}

sub _resolved_call ($self, $node, $known) {
    my ($parameters, $statements) = ($node->{symbol}{parameters}, $node->{symbol}{body}{statements});
    return if @$statements != 1 || $statements->[0]{kind} ne 'return';
    my %arguments =
        map { $parameters->[$_] => $self->_resolved($node->{arguments}[$_], $known) // return }
        keys @$parameters;
    return $self->_resolved($statements->[0]{operand}, \%arguments);
}

sub _shape ($node) {
    my $kind = $node->{kind};
    return _shape($node->{operand}) . ($node->{type}{size} < 4 ? " as $node->{type}{name}" : '')
        if $kind eq 'cast';
    return (qw(x y z))[$node->{operand}{value}] // 0 if $kind eq 'index';
    return $node->{value}                            if $kind eq 'number';
    return "$kind $node->{symbol}"                   if $kind ne 'binary';
    return '(' . _shape($node->{left}) . " $node->{operator} " . _shape($node->{right}) . ')';
}

sub _names_x ($node) {
    return $node->{kind} eq 'index' ? $node->{operand}{value} == 0 : any { _names_x($_) } children($node);
}

sub _runs_along_row ($node) {
    my ($kind, $operator) = ($node->{kind}, $node->{operator} // '');
    return 0                                 if $node->{type}{size} < 4;
    return _names_x($node)                   if $kind eq 'index';
    return _runs_along_row($node->{operand}) if $kind eq 'cast';
    return 0                                 if $operator !~ /[-+]/;
    return _runs_along_row($node->{left})    if !_names_x($node->{right});
    return $operator eq '+' && !_names_x($node->{left}) && _runs_along_row($node->{right});
}

1;
