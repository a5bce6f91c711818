package Gears::Analysis::Effects;

# The effects analysis: what a statement, an expression or a function does in its own text. Summaries and
# CallGraph follow the result through calls. The result is a hash:
#   accesses     each read or write through a pointer: {node (the lvalue), pointer, token, index (a node, if
#                subscripted)}, and for a write the `write` node. It `is_unsure` if the type is unknown, as
#                then only an address may have been worked out
#   named        a symbol for each mention of a variable
#   addressed    a symbol for each of those that only takes its address
#   changed      each write to a variable, or to a member of one: {symbol, write}
#   calls        call nodes
#   starts       the calls of goto and par goto, with their handlers (see Parser::Calls)
#   loops        `for` and `while` nodes
#   references   how often each name of file scope is mentioned
#   facts        a set of those that CallGraph lists
#   flow         the order of all this, as a list of events:
#                  an access or a call      {start}               {count => pointer, token}, for gears_count
#                  {jump}   {label}         {arms => flows}, of which any or none may run
#                  {loop => flow, node, is_once}  {assign => a pointer variable, value, is_step}
#                An event's `kind` is the name of its first field, or access or call.
# What is not evaluated, such as the operand of sizeof, has no effect. An opaque node `touches_anything`.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Types qw(holds);
use Gears::Front::Tree             qw(children is_null pointer_of whole);

our @EXPORT_OK = qw(effects_of function_effects);

my ($JUMP, $LABEL) = map { +{kind => $_} } qw(jump label);
my %IS_LOGICAL = map { $_ => 1 } qw(&& ||);

my %FACTS = (
    start             => [qw(starts goes_on)],
    transfer          => [qw(goes_on transfers)],
    fail              => [qw(calls_library fails)],
    asm               => [qw(touches_anything resists_inlining calls_library has_private_memory)],
    'nested function' => [qw(touches_anything resists_inlining calls_unknown)],
    (map { $_ => [qw(touches_anything resists_inlining)] } 'computed goto', 'label address'),
    new => [qw(calls_library makes)],
    (map { $_ => ['calls_library'] } qw(meta count)),
);

my %RULE = (
    binary      => sub ($e, $node) { _visit($e, $node->{left}); _arms($e, $node->{right}) },
    address     => \&_address,
    call        => \&_call,
    count       => \&_count,
    literal     => \&_literal,
    declare     => \&_declare,
    if          => \&_if,
    for         => \&_for,
    function    => sub ($e, $node) { $e->{references}{$node->{symbol}{name}}++ },
    undeclared  => sub ($e, $node) { $e->{references}{$node->{name}}++ },
    conditional =>
        sub ($e, $node) { _visit($e, $node->{condition}); _arms($e, $node->{then} // (), $node->{else}) },
    switch  => sub ($e, $node) { _visit($e, $node->{condition}); _arms($e, $node->{body}) },
    generic => sub ($e, $node) { _arms($e, @{$node->{arms}}) },
    do => sub ($e, $node) { _loop($e, $node, is_null($node->{condition}), @{$node}{qw(body condition)}) },
    (map { $_ => \&_read } qw(element dereference member)),
    (map { $_ => \&_write } qw(assign step)),
    (map { $_ => \&_start } qw(start transfer)),
    (map { $_ => \&_jump } qw(return goto break continue fail opaque)),
    (
        map {
            $_ => sub ($e, $) { push @{$e->{flow}}, $LABEL }
        } qw(label case)
    ),
    (
        map {
            $_ => sub ($, $) { }
        } qw(null string constant measure unevaluated)
    ),
);

sub effects_of (@nodes) {
    my $effects = {
        references => {},
        facts      => {},
        map { $_ => [] } qw(accesses named addressed changed calls starts loops flow)
    };
    _visit($effects, @nodes);
    return $effects;
}

sub function_effects ($function) {
    return $function->{effects} //= do {
        my $effects = effects_of($function->{body});
        $effects->{facts}{has_private_memory} = 1
            if grep { $_->{type}{record} && holds($_->{type}, 'array') } @{$function->{parameters}};
        $effects;
    };
}

# The most common kinds are dealt with here, with no further call. That leaves && and || to `binary`.
sub _visit ($e, @pending) {
    while (my $node = shift @pending) {
        my $kind = $node->{kind};
        next if $kind eq 'number';
        if ($kind eq 'variable') {
            my $symbol = $node->{symbol};
            push @{$e->{named}}, $symbol;
            next                                if $symbol->{storage} eq 'local';
            $e->{references}{$symbol->{name}}++ if $symbol->{item};
            $e->{facts}{has_private_memory} = 1 if $symbol->{is_thread_local};
        }
        elsif ($kind eq 'evaluate') { unshift @pending, $node->{operand} }
        elsif ($kind eq 'binary' && !$IS_LOGICAL{$node->{operator}}) {
            unshift @pending, $node->{left}, $node->{right};
        }
        elsif ($kind eq 'block' || $kind eq 'declaration') {
            unshift @pending, @{$node->{within} // []}, @{$node->{statements}};
        }
        else { ($RULE{$kind} // \&_other)->($e, $node) }
    }
    return;
}

sub _other ($e, $node) {
    $e->{facts}{$_} = 1 for @{$FACTS{$node->{form} // $node->{kind}} // []};
    return _visit($e, $node->{operands} ? @{$node->{operands}} : children($node));
}

# ---- Memory ----

# Visits what finds an lvalue. If that is through a pointer, it gives the access that using it would be.
sub _locate ($e, $node) {
    my $whole = $node->{kind} eq 'member' ? whole($node) : $node;
    my ($pointer, $index) = $whole->{kind} eq 'element' ? @{$whole}{qw(left right)} : pointer_of($whole)
        // return _visit($e, $whole);

    # What is subscripted may be a vector, which is not read as a pointer would be.
    if ($pointer->{type}{kind} eq 'unknown') { _read($e, $pointer, 1); _visit($e, $index // ()) }
    else                                     { _visit($e, $pointer, $index // ()) }
    my $access =
        {kind => 'access', node => $node, pointer => $pointer, token => $whole->{token}, index => $index};
    $access->{is_unsure} = 1 if $whole != $node && $node->{type}{kind} eq 'unknown';
    return $access;
}

# An array is not read, but gives its address.
sub _read ($e, $node, $is_unsure = 0) {
    my $access = _locate($e, $node);
    return                   if !$access || $node->{type}{of};
    $access->{is_unsure} = 1 if $is_unsure;
    push @{$e->{accesses}}, $access;
    return push @{$e->{flow}}, $access;
}

sub _write ($e, $node) {
    my $target = $node->{left} // $node->{operand};
    my $access = _locate($e, $target);
    _visit($e, $node->{right}) if $node->{right};
    if ($access) {
        $access->{write} = $node;
        push @{$e->{accesses}}, $access;
        push @{$e->{flow}},     $access;
        return if $access->{pointer}{type}{kind} ne 'unknown';
    }
    my $symbol = whole($access ? $access->{pointer} : $target)->{symbol}
        // return $access || ($e->{facts}{writes_unseen} = 1);
    push @{$e->{changed}}, {symbol => $symbol, write => $node};
    return if !$target->{symbol} || !$symbol->{type}{to};
    my $is_step = $node->{operator} ne '=';
    return push @{$e->{flow}},
        {
        kind    => 'assign',
        assign  => $symbol,
        value   => $is_step ? $target : $node->{right},
        is_step => $is_step
        };
}

sub _address ($e, $node) {
    return if _locate($e, $node->{operand});
    my $whole  = whole($node->{operand});
    my $symbol = $whole->{symbol}
        // return $e->{facts}{$whole->{kind} eq 'literal' ? 'has_private_memory' : 'writes_unseen'} = 1;
    $e->{facts}{has_private_memory} = 1 if ($symbol->{storage} // '') eq 'local';
    return push @{$e->{addressed}}, $symbol;
}

sub _literal ($e, $node) {
    $e->{facts}{has_private_memory} = 1 if holds($node->{type}, 'array');
    return _other($e, $node);
}

sub _declare ($e, $node) {
    my ($symbol, $value) = @{$node}{qw(symbol operand)};
    _visit($e, $value) if $value;
    $e->{facts}{cleans_up} = ++$e->{references}{$symbol->{cleanup}} if defined $symbol->{cleanup};
    my $type = ($symbol->{storage} // '') eq 'local' ? $symbol->{type} : return;
    return push @{$e->{flow}}, {kind => 'assign', assign => $symbol, value => $value} if $type->{to};
    return !$type->{rank} && holds($type, 'array') && ($e->{facts}{has_private_memory} = 1);
}

# ---- Calls ----

sub _call ($e, $node) {
    _visit($e, $node->{callee} // (), @{$node->{arguments}});
    $e->{facts}{calls_unknown} = 1 if !defined $node->{name};
    @{$e->{facts}}{qw(spawns calls_library)} = (1, 1) if $node->{spawn};
    push @{$e->{calls}}, $node;
    return push @{$e->{flow}}, $node;
}

sub _count ($e, $node) {
    my $pointer = $node->{operand} // return;
    _other($e, $node);
    return push @{$e->{flow}}, {kind => 'count', count => $pointer, token => $node->{operand_tokens}[0]};
}

sub _with_handlers ($call) {
    return (map { _with_handlers($_) } map { $call->{clauses}{$_} // () } qw(on_failure finally)), $call;
}

sub _start ($e, $node) {
    _other($e, $node);
    push @{$e->{starts}}, _with_handlers($node->{call});
    return push @{$e->{flow}}, {kind => 'start', start => $node->{call}},
        $node->{kind} eq 'transfer' ? $JUMP : ();
}

# ---- Control ----

sub _jump ($e, $node) {
    _other($e, $node);
    $e->{facts}{sets_float_mode} = 1 if $node->{has_instructions};
    return ($node->{form} // 'goto') =~ /goto/ && push @{$e->{flow}}, $JUMP;
}

sub _flow_of ($e, @nodes) {
    local $e->{flow} = [];
    _visit($e, @nodes);
    return $e->{flow};
}

sub _arms ($e, @nodes) {
    my @arms = grep { @$_ } map { _flow_of($e, $_) } @nodes;
    return @arms && push @{$e->{flow}}, {kind => 'arms', arms => \@arms};
}

# In a chain of `else if`, the conditions after the first may not be evaluated, so they are arms too.
sub _if ($e, $node) {
    my @arms = $node->{then};
    _visit($e, $node->{condition});
    push @arms, @{$node}{qw(condition then)} while ($node = $node->{else}) && $node->{kind} eq 'if';
    return _arms($e, @arms, $node // ());
}

sub _for ($e, $node) {
    push @{$e->{loops}}, $node;
    _visit($e, $node->{start} // ());
    return _loop($e, $node, 0, grep { $_ } @{$node}{qw(condition body next)});
}

sub _loop ($e, $node, $is_once, @nodes) {
    my $flow = _flow_of($e, @nodes);
    return @$flow && push @{$e->{flow}}, {kind => 'loop', loop => $flow, node => $node, is_once => $is_once};
}

1;
