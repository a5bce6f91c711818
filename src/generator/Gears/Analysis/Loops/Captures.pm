package Gears::Analysis::Loops::Captures;

# What the body of a `par for` uses of its function, and how each thing reaches the gear that the body becomes.
# A capture is a hash:
#   name, type, mentions (nodes)
#   node       a variable or, for a loop that may leave the host, members of one
#   is_written its memory may be written: the variable's own, or what it points to
#   way        value      copied
#              address    an object that the gear is given the address of
#              wrapped    such an object, as a data gear
#              claimed    a pointer, with a mode
#              constant   declared again, with its `value`
#   is_whole   for a pointer: whether it is sure to be a data gear, or a parameter's section
#   mode       for a parameter that has one

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects           qw(effects_of function_effects);
use Gears::Analysis::Origins           qw(origin_of);
use Gears::Analysis::Summaries         qw(summary_of);
use Gears::Front::Semantics::Constants qw(known_value);
use Gears::Front::Semantics::Signature qw(mode_text);
use Gears::Front::Semantics::Types     qw(callable holds innermost is_integer signature_of);
use Gears::Front::Tree                 qw(children nodes_in);

our @EXPORT_OK = qw(captures_of);

# Gives {captures, globals (pointers that the body names), follows_pointers, only_claims}. @extra are more
# nodes that the gear will hold. If the loop `is_remote`, all its memory must be data gears.
sub captures_of ($program, $item, $nest, @extra) {
    my $body  = $nest->{headers}[-1]{loop}{body};
    my @nodes = map { nodes_in($_) } $body, @extra;
    my $loop  = {
        %$nest,
        item     => $item,
        effects  => effects_of($body),
        summary  => summary_of($program, $body),
        is_inner => {
            map { $_ => 1 } (map { $_->{variable} } @{$nest->{headers}}),
            @{$nest->{redeclared}},
            map { $_->{kind} eq 'declare' ? $_->{symbol} : () } @nodes
        },
    };
    for my $node (@nodes) { $loop->{parent}{$_} = $node for children($node) }
    my (%capture_of, @captures, @globals);
    for my $node (grep { $_->{kind} eq 'variable' && !$loop->{is_inner}{$_->{symbol}} } @nodes) {
        my $symbol = $node->{symbol};
        if ($symbol->{item} && (!$loop->{is_remote} || innermost($symbol->{type})->{is_const})) {
            push @globals, $symbol if $symbol->{type}{to};
            next;
        }
        my ($mention, $name) = $loop->{is_remote} ? _with_members($loop, $node) : ($node, $symbol->{name});
        push @captures,
            $capture_of{$name} =
            {name => $name, node => $mention, type => $mention->{type}, symbol => $symbol}
            if !$capture_of{$name};
        push @{$capture_of{$name}{mentions}}, $mention;
    }
    _choose_way($loop, $_) for @captures;
    my $follows = _follows_pointers($loop);
    return {
        captures         => \@captures,
        globals          => \@globals,
        parent           => $loop->{parent},
        follows_pointers => $follows,
        only_claims      => !$follows && _only_claims($program, $loop, @captures)
    };
}

# A struct that holds pointers cannot travel, but its members can.
sub _with_members ($loop, $node) {
    my $name = $node->{symbol}{name};
    while (holds($node->{type}{to} // $node->{type}, 'pointer')) {
        my $outer = $loop->{parent}{$node} // last;
        $outer = $loop->{parent}{$outer} // last if $outer->{kind} eq 'dereference';
        last if $outer->{kind} ne 'member';
        ($node, $name) = ($outer, "${name}__$outer->{name}");
    }
    return $node, $name;
}

# Whether a mention may change the object, or gives its address.
sub _use_of ($loop, $node) {
    my $outer = $loop->{parent}{$node};
    return 'address'              if $node->{type}{of} && !($outer && $outer->{kind} eq 'measure');
    return 'read'                 if !$outer;
    return _use_of($loop, $outer) if $outer->{kind} eq 'member';
    return 'address' if $outer->{kind} eq 'address' || $outer->{kind} eq 'opaque';
    return 'write'   if $outer->{kind} eq 'step'    || $outer->{kind} eq 'assign' && $outer->{left} == $node;
    return $node->{type}{kind} eq 'unknown'
        && $outer->{kind} =~ /element|unary/ ? _use_of($loop, $outer) : 'read';
}

sub _writes ($loop, @roots) {
    my $summary = $loop->{summary};
    return any { $summary->{writes}{$_} || $summary->{folds}{$_} } 'anything', @roots;
}

sub _choose_way ($loop, $capture) {
    my ($symbol, $type, $node) = @{$capture}{qw(symbol type node)};
    my %uses = map { _use_of($loop, $_) => 1 } @{$capture->{mentions}};
    my $may_move =
           $type->{is_volatile}
        || $type->{is_atomic}
        || $symbol->{is_thread_local}
        || ($symbol->{is_addressed} || $symbol->{storage} eq 'static')
        && !$loop->{is_remote}
        && _writes($loop, $symbol);
    if ($type->{of} || $uses{write} || $uses{address} || $may_move) {
        $capture->{is_written} = !innermost($type)->{is_const}
            && ($uses{write} || $node->{kind} ne 'variable' || _writes($loop, $symbol));
        my $is_histogram =
               $type->{of}
            && $loop->{summary}{folds}{$symbol}
            && !$loop->{summary}{reads}{$symbol}
            && innermost($type)->{rank}
            && !$symbol->{is_addressed};
        return $capture->{way} = 'address' if !$loop->{is_remote} && !$is_histogram;
        return @{$capture}{qw(way mode)} = ('wrapped', $capture->{is_written} ? 'inout' : 'in');
    }
    return _choose_for_pointer($loop, $capture)
        if $type->{to}
        && !callable($type)
        && !signature_of($type)
        && !($symbol->{parameter} // {})->{signature};
    $capture->{value} = known_value($node) if is_integer($type) && $type->{is_const};
    return $capture->{way} =
        defined $capture->{value} && abs $capture->{value} < 2**31 ? 'constant' : 'value';
}

sub _choose_for_pointer ($loop, $capture) {
    my ($symbol, $node) = @{$capture}{qw(symbol node)};
    my $parameter =
           $node->{kind} eq 'variable'
        && $symbol->{parameter}
        && $symbol->{parameter}{element}
        && $symbol->{parameter};
    my $roots    = origin_of($node)->{roots};
    my $is_given = any { $loop->{parent}{$_} && $loop->{parent}{$_}{kind} =~ /\A(?:start|section)\z/ }
        @{$capture->{mentions}};
    $capture->{is_written} = !innermost($capture->{type}{to})->{is_const}
        && ($is_given
        || %{$loop->{summary}{starts}}
        || ($roots ? _writes($loop, @$roots) : _may_write_through($loop, $capture)));
    $capture->{is_whole} = $parameter || _is_made_once($loop, $node);
    return $capture->{way} = 'value' if !$capture->{is_whole} && !$loop->{is_remote};
    $capture->{way} = 'claimed';
    return $capture->{mode} = _reducer_text($parameter) if $parameter && $parameter->{mode} eq 'reduce';
    my $is_read = !$roots || any { $loop->{summary}{reads}{$_} || $loop->{summary}{folds}{$_} } 'anything',
        @$roots;
    return $capture->{mode} =
        !$capture->{is_written} ? 'in' : $is_read || !$loop->{is_remote} ? 'inout' : 'out';
}

sub _reducer_text ($parameter) {
    return mode_text($parameter) if !$parameter->{combine};
    return
        "reduce($parameter->{combine}{name}, "
        . join(' ', map { $_->{text} } @{$parameter->{identity}}) . ')';
}

# For a pointer of unknown origin: only subscripts that are read leave it alone.
sub _may_write_through ($loop, $capture) {
    return any {
        my $outer = $loop->{parent}{$_};
        $outer = $loop->{parent}{$outer} while $outer && $outer->{kind} eq 'element' && $outer->{type}{of};
        !$outer || $outer->{kind} !~ /\A(?:element|dereference)\z/ || _use_of($loop, $outer) ne 'read';
    } @{$capture->{mentions}};
}

sub _is_made_once ($loop, $node) {
    my $symbol = $node->{kind} eq 'variable' && $node->{symbol} or return 0;
    return 0 if $symbol->{storage} ne 'local' || $symbol->{is_addressed};
    return 0 if ($symbol->{initializer} // {kind => ''})->{kind} ne 'new';
    return !any { $_->{symbol} == $symbol } @{function_effects($loop->{item}{function})->{changed}};
}

# Whether it may reach memory by a pointer that it finds in other memory, or in a function's global.
sub _follows_pointers ($loop) {
    return !$loop->{is_remote} && any { $_->{anything} } @{$loop->{summary}}{qw(reads writes)};
}

sub _only_claims ($program, $loop, @captures) {
    my ($effects, $summary) = @{$loop}{qw(effects summary)};
    return 0 if any {
               $_->{way} =~ /address|wrapped/
            || $_->{way} eq 'claimed' && !$_->{is_whole}
            || $_->{way} eq 'value'   && ($_->{type}{kind} eq 'unknown' || holds($_->{type}, 'pointer'))
    } @captures;
    return 0 if !any { $_->{way} eq 'claimed' && $_->{is_written} } @captures;
    return 0 if any  { $effects->{facts}{$_} } qw(starts fails calls_unknown touches_anything);
    my @roots = (
        (map { values %{$summary->{$_}} } qw(reads writes)),
        map { $_->{root} } values %{$summary->{folds}}
    );
    return 0 if any { ref && $_->{item} && !innermost($_->{type})->{is_const} && !$loop->{is_remote} } @roots;
    return !any {
        my $facts = Gears::Analysis::CallGraph::of_call($program, $_->{name});
        any { $facts->{$_} } qw(calls_unknown calls_library starts waits spawns keeps)
    } @{$effects->{calls}};
}

1;
