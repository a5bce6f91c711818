package Gears::Transform::Lanes::Inlining;

# Copies a gear's tree for Lanes to work on, and brings into it the loops of the helper functions that it
# calls. A helper's parameters and statements go in front of the calling statement, under names of their
# own, and its result takes the place of the call.
# Each node of a copy has a `source`: the {tokens} that its range is in, and the `edits` to them. An edit maps
# a token to {count, node}, the node that is written in place of that many tokens.
# Each local of a copy has a symbol of its own, which counts its `changes` and its `changes_in_headers`.

use Gears::Front::Pragmas;

use List::Util qw(any first);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects       qw(effects_of function_effects);
use Gears::Front::Semantics::Types qw(basic);
use Gears::Front::Tree             qw(contains node nodes_in with_children);

# A call is sure to happen, once, in a statement with none of these.
my $UNSURE = qr/\A(?:conditional|comma|measure|unevaluated|braces|statements)\z/;

sub new ($class, $program, $position) {
    return bless {program => $program, position => $position, globals => {}}, $class;
}

sub parameters ($self) { return $self->{parameters} }

# Whether the copy uses this name of file scope.
sub uses_global ($self, $name) { return $self->{globals}{$name} }

sub copy_of_gear ($self, $item) {
    (my $body, $self->{parameters}) = $self->_copy_function($item, '') or return;
    return $body;
}

# Of the forms of Gears, only plain indices and the counts of parameters are understood.
sub _copy_function ($self, $item, $prefix) {
    my $function = $item->{function};
    my @forms    = grep { ($_->{first} // ~0) > $item->{body} } @{$item->{forms}};
    return
        if any {
              $_->{counted}
            ? $_->{counted}{parameter}{body_type} || $_->{rank}
            : $_->{rank}
            || !defined $_->{dimension}
        } @forms;
    $self->{globals}{$_} = 1 for grep { $item->{globals}{$_} } keys %{$item->{globals}};
    my $source  = {tokens => $item->{tokens}, edits => {}, prefix => $prefix};
    my $body    = _copy($source, $function->{body});
    my $effects = effects_of($body);
    $_->{symbol}{changes}++ for @{$effects->{changed}};
    $_->{symbol}{changes_in_headers}++
        for map {
        @{effects_of(grep { $_ } @{$_}{qw(start condition next)})->{changed}}
        } grep { $_->{token}{text} eq 'for' } @{$effects->{loops}};
    return ($body, [map { _own_symbol($source, $_) } @{$function->{parameters}}]);
}

sub _own_symbol ($source, $symbol) {
    return $symbol if ($symbol->{storage} // '') ne 'local';
    my $name = $source->{prefix} . ($symbol->{name} // 'unnamed');
    return $source->{symbols}{$symbol} //= {%$symbol, name => $name, changes => 0, changes_in_headers => 0};
}

sub _copy ($source, $node) {
    my $copy = with_children($node, sub ($child) { _copy($source, $child) });
    $copy->{source} = $source;
    $copy->{symbol} &&= _own_symbol($source, $node->{symbol});
    $source->{edits}{$node->{token}} =
        {count => $node->{symbol} ? 1 : scalar @{$node->{tokens}}, node => $copy}
        if $node->{symbol} || $node->{kind} eq 'index' || $node->{kind} eq 'count';
    return $copy;
}

# Gives the statements that go in front of this one, if it calls a helper with a loop; and changes the call.
sub inline ($self, $visible, $statement) {
    return
        if $statement->{kind} ne 'evaluate'
        && ($statement->{kind} ne 'declaration' || @{$statement->{statements}} != 1);
    my @nodes = nodes_in($statement);
    return if any { $_->{kind} =~ $UNSURE || ($_->{operator} // '') =~ /\A(?:&&|\|\|)\z/ } @nodes;
    my $call   = (first { $_->{kind} eq 'call' && $self->_helper($_) } @nodes) // return;
    my $helper = $self->_helper($call);
    return
        if any { $helper->{globals}{$_->{name}} } @$visible,
        map { $_->{symbol} } @{$statement->{statements} // []};
    my ($body, $parameters) = $self->_copy_function($helper, 'gears_' . ++$self->{count} . '_') or return;
    my @statements = @{$body->{statements}};
    my $result     = @statements && $statements[-1]{kind} eq 'return' ? pop(@statements)->{operand} : undef;
    return if @$parameters != @{$call->{arguments}} || any { contains($_, qr/\Areturn\z/) } @statements;
    unshift @statements,
        map { _parameter_declaration($parameters->[$_], $call->{arguments}[$_]) } keys @$parameters;
    %$call = (
        %{$call}{qw(token first last source)},
        kind    => 'cast',
        type    => $call->{callee}{type}{result},
        operand => $result // node(number => $call->{token}, type => basic('int'), value => 0)
    );
    $call->{source}{edits}{$call->{source}{tokens}[$call->{first}]} =
        {count => $call->{last} - $call->{first} + 1, node => $call};
    return @statements;
}

sub _helper ($self, $call) {
    my $item =
        defined $call->{name} && Gears::Analysis::CallGraph::meaning($self->{program}, $call->{name})->{item};
    return if !$item || !$item->{function} || $item->{position} >= $self->{position};
    my ($symbol, $body) = @{$item->{function}}{qw(symbol body)};
    return if !any { $_->{token}{text} eq 'for' } @{function_effects($item->{function})->{loops}};
    return
           if @{$symbol->{attributes}}
        || $symbol->{type}{ending} eq '...'
        || ref $symbol->{type}{result}{spelling};
    return (any { $_->{kind} eq 'string' && $_->{token}{kind} eq 'name' } nodes_in($body))
        ? undef
        : $item;    # __func__
}

sub _parameter_declaration ($symbol, $value) {
    my $declare = node(declare => $symbol->{token}, symbol => $symbol, operand => $value);
    return node(
        declaration => $symbol->{token},
        statements  => [$declare],
        within      => [],
        specifiers  => {words => {}, type => {}}
    );
}

1;
