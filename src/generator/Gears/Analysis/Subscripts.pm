package Gears::Analysis::Subscripts;

# How a gear's body uses its variables, and which of its subscripts run along a row: they are gears_index(0)
# plus something that is the same for the whole row.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Front::Semantics::Types qw(is_integer);
use Gears::Front::Tree             qw(children);

my %IS_USE = map { $_ => 1 } qw(variable element assign step address decay);

# For each symbol, how often it is `named` and the `elements` taken from it. For each symbol or other lvalue,
# whether it `changes` and whether its address `escapes`.
sub new ($class, $gear) {
    my $self = bless {uses => {}, parameters => {map { $_ => 1 } @{$gear->{parameters}}}}, $class;
    _note_use($self->{uses}, $_) for grep { $IS_USE{$_->{kind}} } @{$gear->{nodes}};
    return $self;
}

sub _note_use ($uses, $node) {
    my ($kind, $target) = ($node->{kind}, $node->{left} // $node->{operand});
    return $uses->{$node->{symbol}}{named}++ if $kind eq 'variable';
    $target = $target->{operand} while $target->{kind} eq 'member';
    my $use = $uses->{$target->{kind} eq 'variable' ? $target->{symbol} : $target} //= {};
    return push @{$use->{elements}}, $node if $kind eq 'element';
    return $use->{$kind eq 'address' || $kind eq 'decay' ? 'escapes' : 'changes'} = 1;
}

sub elements ($self, $symbol) { return @{$self->{uses}{$symbol}{elements} // []} }
sub changes  ($self, $lvalue) { return $self->{uses}{$lvalue}{changes} }

# If a parameter is touched at one subscript only, which runs along a row: {subscript, shape}. That subscript
# names no local. Its shape is its text without the casts, and 'x' for gears_index(0) itself.
sub along_row ($self, $symbol) {
    my @elements = $self->elements($symbol);
    return if !@elements || @elements != $self->{uses}{$symbol}{named};
    return if any { $self->{uses}{$_}{escapes} } @elements;
    my @subscripts = map      { $self->_resolved($_->{right}, {}) // return } @elements;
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
    return                   if $self->changes($symbol) || $self->{uses}{$symbol}{escapes};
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
