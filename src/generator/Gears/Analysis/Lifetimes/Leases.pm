package Gears::Analysis::Lifetimes::Leases;

# A task that is given a plain pointer has a *lease* on that memory until it finishes. The runtime compares
# addresses; this finds the few places where it has to be asked. It adds these to a function's `lifetimes`:
#   locals   a local of Flow, whose end waits; it may be `is_shared` (its uses do not) or `is_indirect`
#   uses     {node, writes} for an lvalue, or {pointer, writes, factors} for an argument
#   frees    {call, may_wait}, or the {holder} of a pointer that is freed
# An argument's `leases` are {slot, flags}, with the lvalue or pointer whose size is the `extent`, if one is.

use Gears::Front::Pragmas;

use List::Util qw(all any uniq);

use Gears::Analysis::Lifetimes::Flow  qw(spread);
use Gears::Analysis::Lifetimes::Frees qw(ended_by taking_over);
use Gears::Analysis::Lifetimes::Handshakes;
use Gears::Analysis::Lifetimes::Signals;
use Gears::Analysis::Lifetimes::Tasks qw(pointers_given);
use Gears::Analysis::Origins          qw(origin_of origin_of_object);
use Gears::Analysis::Origins::Slots   qw(is_for_sharing);
use Gears::Analysis::Summaries        qw(function_summary);
use Gears::Front::Semantics::Types    qw(innermost);
use Gears::Front::Tree                qw(pointer_of without_casts);

sub find ($graph) {
    my $self = {graph => $graph, aliases => $graph->aliases};
    $self->{given} = [map { _given_by($graph, $_) } $graph->functions];
    return if !@{$self->{given}};
    $self->{tasks}      = Gears::Analysis::Lifetimes::Tasks->new($graph);
    $self->{signals}    = Gears::Analysis::Lifetimes::Signals->new($graph);
    $self->{handshakes} = Gears::Analysis::Lifetimes::Handshakes->new($graph, $self->{signals});
    for my $given (grep { !$_->{argument}{parameter}{element} } @{$self->{given}}) {
        push @{$self->{receivers}{$_->{id}}}, $given->{call} for @{$given->{targets}};
    }
    _find_entries($self);
    _find_frees($self);
    _find_locals($self);
    _lease($self, $_) for @{$self->{given}};
    return;
}

sub _given_by ($graph, $item) {
    return map { +{%$_, item => $item} }
        map { $graph->slots_in($_) } grep { $_->{after} } @{$item->{flow}{starts}};
}

sub _set (@members) {
    return {map { $_ => 1 } @members};
}

sub _callees ($graph, $item, $field) {
    return map { $graph->callee_of($_->{node}) // () } grep { $_->{point}{$field} } @{$item->{flow}{calls}};
}

# Which functions may be called, and which gears gone to, while earlier tasks are unfinished.
sub _find_entries ($self) {
    my $graph  = $self->{graph};
    my @called = map { _callees($graph, $_, 'is_open') } $graph->functions;
    push @called, grep { !$_->{declarations} && $graph->is_indirect($_) } $graph->functions;
    $self->{is_called_open} = _set(spread(sub ($item) { _callees($graph, $item, 'is_entered') }, @called));
    my @gotos = grep { $_->{point}{is_open} && $_->{node}{call}{verb} eq 'goto' }
        map { @{$_->{flow}{starts}} } $graph->gears;
    return $self->{inherits_tasks} =
        _set($graph->below([qw(calls goes)], map { $graph->target_of($_->{node}{call}) // () } @gotos));
}

sub _is_open ($self, $item, $point) {
    return $point->{is_open} || $point->{is_entered} && $self->{is_called_open}{$item};
}

# The gears that may be given a class, with 0 for one of another file.
sub _gears_of ($self, $class) {
    return @{$self->{gears}{$class} //=
            [uniq map { $self->{graph}->target_of($_) // 0 } @{$self->{receivers}{$class->{id}} // []}]};
}

sub _is_handed_back ($self, $item, $point, $class) {
    return $self->{handshakes}->precede($item, $point, $class, _gears_of($self, $class));
}

# Not if a task that has the class may need what comes after the point, or has said that it is done with it.
sub _may_wait ($self, $item, $point, $class, $ends_here = 0) {
    my $signals = $self->{signals};
    my $objects = $self->{awaited}{$class} //=
        [uniq map { $signals->awaited_by($_) } _gears_of($self, $class)];
    return 0 if $signals->follows($item, $point, @$objects) || _is_handed_back($self, $item, $point, $class);
    return $ends_here                                       || !$signals->follows_return($item, @$objects);
}

# ---- Locals ----

sub _find_locals ($self) {
    my ($graph, $aliases) = @{$self}{qw(graph aliases)};
    my $indirect =
        $aliases->reachable(map { $aliases->all_targets($_) } map { @{$_->{targets}} } @{$self->{given}});
    my @locals = map { _given_locals($self, $_, $indirect) } grep { $_->{reach}{starts} } $graph->functions;
    $self->{is_guarded}{$_} = $self->{receivers}{$_}
        for map { $_->{class}{id} } grep { !$_->{is_shared} } @locals;
    $_->{reach}{gives_locals} = 1 for $graph->above(['calls'], map { $_->{item} } @locals);
    $self->{has_locals}       = _set($graph->below(['calls'], map { $_->{item} } @locals));
    $self->{is_in_leaf}       = _set($graph->below(['calls'], grep { !$_->{reach}{starts} } $graph->gears));
    _find_uses($self, $_) for grep { $self->{has_locals}{$_} && !$self->{is_in_leaf}{$_} } $graph->functions;
    _use($self, @$_)      for @{$self->{holders} // []};
    @locals = grep { _needs_watching($self, $_) } @locals;
    $graph->edit($_->{item}, locals => %$_) for @locals;
    $self->{is_watched}{$_->{class}{id}} = 1 for @locals;
    $self->{indirect} = [map { $_->{class} } grep { $_->{is_indirect} } @locals];
    return _find_holders($self, values %$indirect, map { @{$_->{targets}} } @{$self->{given}});
}

sub _given_locals ($self, $item, $indirect) {
    my @locals;
    for my $local (@{$item->{flow}{locals}}) {
        my ($symbol, $class) = ($local->{symbol}, $self->{aliases}->class_of_variable($local->{symbol}));
        my $is_indirect = $indirect->{$class->{id}} && $self->{tasks}->touch($class);
        next if !$class->{locals}{$symbol} || !$is_indirect && !$self->{receivers}{$class->{id}};
        push @locals, {%$local, item => $item, class => $class, is_indirect => $is_indirect};
        $locals[-1]{is_shared} = is_for_sharing($symbol->{type});
    }
    return @locals;
}

sub _needs_watching ($self, $local) {
    my ($item, $class, $scope) = @{$local}{qw(item class scope)};
    my $exits = $scope->{open_exits} //= [grep { $_->{is_open} } @{$scope->{exits}}];
    return $self->{is_used}{$class->{id}} if !@$exits;
    return !$item->{reach}{waits} || !all { _is_handed_back($self, $item, $_, $class) } @$exits;
}

# The classes through which a task may reach a local that it was not itself given.
sub _find_holders ($self, @classes) {
    my %holders;
    for my $class (uniq @classes) { push @{$holders{$_}}, $class for $self->{aliases}->all_targets($class) }
    my $next = sub ($class) { @{$holders{$class} // []} };
    return $self->{holds_local} = _set(spread($next, map { $next->($_) } @{$self->{indirect}}));
}

sub _find_uses ($self, $item) {
    my ($graph, $flow) = ($self->{graph}, $item->{flow});
    for my $access (grep { _is_open($self, $item, $_->{point}) } @{$flow->{accesses}}) {
        my $node = $access->{node};
        next if $node->{type}{is_atomic} || $node->{type}{is_volatile};
        my $class = $self->{aliases}->class_of_object($node);
        _use($self, $item, $access, $class, node => $node, writes => !!$access->{write});
    }
    for my $event (grep { _is_open($self, $item, $_->{point}) } @{$flow->{calls}}) {
        _use($self, $item, $event, $self->{aliases}->target_of($_->{pointer}), %$_)
            for _used_by($self, $event->{node});
    }
    return;
}

sub _use ($self, $item, $event, $class, %use) {
    return if !$self->{is_guarded}{$class->{id}};
    my $pointer = $use{pointer} && without_casts($use{pointer});
    my $object  = $use{node}
        // ($pointer->{kind} eq 'address' ? $pointer->{operand} : $pointer->{type}{of} && $pointer);
    my $variable = $object && $self->{graph}->variable_of($object);
    return
        if $variable
        && (!$event->{point}{is_open}
        || $variable->{storage} ne 'local'
        || is_for_sharing($variable->{type}));
    return if !$variable && _is_of_another_gear($object ? origin_of_object($object) : origin_of($pointer));
    return if !$self->{tasks}->conflict($class, $use{writes}, $object || undef);
    return if $use{node} && $use{writes} && $self->{tasks}->poll($class, $object);
    return if !_may_wait($self, $item, $event->{point}, $class, $variable);
    $self->{is_used}{$class->{id}} = 1;
    return $self->{graph}->edit($item, uses => %use);
}

sub _is_of_another_gear ($origin) {
    return $origin->{roots} && all { $_->{pointee_of} && $_->{pointee_of}{parameter} } @{$origin->{roots}};
}

# A function of the file has tests of its own, unless a gear that starts nothing would be slowed by them.
sub _used_by ($self, $call) {
    return if Gears::Analysis::Lifetimes::Signals::synchronizes($call) || ($call->{name} // '') =~ /\Agears_/;
    my $callee     = $self->{graph}->callee_of($call) // return pointers_given($call);
    my $parameters = $callee->{function}{parameters};
    my @pointers   = pointers_given($call, scalar @$parameters);
    return @pointers if !$self->{is_in_leaf}{$callee};
    my $summary   = function_summary($self->{graph}->program, $callee);
    my %parameter = map { $call->{arguments}[$_] // '' => $parameters->[$_] } keys @$parameters;
    for my $given (pointers_given($call)) {
        my $pointee = ($parameter{$given->{pointer}} // next)->{pointee} // '';
        my ($reads, @writes) = map { $_->{$pointee} || $_->{anything} } @{$summary}{qw(reads writes folds)};
        my $writes = $given->{writes} && any { $_ } @writes;
        push @pointers, {%$given, writes => $writes} if $reads || $writes;
    }
    return @pointers;
}

# ---- The heap ----

sub _find_frees ($self) {
    my $graph = $self->{graph};
    for my $item ($graph->functions) {
        _find_free($self, $item, $_, ended_by($_->{node}) // next) for @{$item->{flow}{calls}};
    }
    my @freeing = grep { $self->{frees}{$_} } $graph->functions;
    $self->{frees_later} = _set($graph->below(['calls'], $graph->above([qw(calls goes)], @freeing)));
    $self->{takes_over}{$_} =
        _set($graph->above([qw(calls goes starts)], taking_over($graph, @{$self->{ends}{$_} // []})))
        for keys %{$self->{is_freed}};
    return;
}

sub _find_free ($self, $item, $event, $pointer) {
    my $class = $self->{aliases}->target_of($pointer);
    push @{$self->{ends}{$class->{id}}}, [$item, $pointer];
    return if !_is_open($self, $item, $event->{point}) && !$self->{inherits_tasks}{$item};
    _find_holder($self, $item, $event, without_casts($pointer)) if $self->{tasks}->touch($class);
    return                                                      if !$self->{receivers}{$class->{id}};
    my $may_wait = _may_wait($self, $item, $event->{after}, $class);
    return _add_free($self, $item, $class, call => $event->{node}, may_wait => $may_wait);
}

# To free what a member points to is also to end that member, for a task that was given the struct.
sub _find_holder ($self, $item, $event, $node) {
    return if $node->{kind} !~ /\A(?:member|element|dereference)\z/ || !$node->{type}{to};
    my ($class, $whole) = ($self->{aliases}->class_of_object($node), $self->{graph}->outermost($node));
    return if !$self->{receivers}{$class->{id}} || !_may_wait($self, $item, $event->{after}, $class);
    push @{$self->{holders}}, [$item, $event, $class, node => $node, writes => 1];
    return pointer_of($whole) && _add_free($self, $item, $class, holder => $whole);
}

sub _add_free ($self, $item, $class, %free) {
    $self->{$_}{$class->{id}} = 1 for qw(is_freed is_used);
    $self->{frees}{$item} = 1;
    return $self->{graph}->edit($item, frees => %free);
}

# A task that frees what it is given has no lease on it, since the address may be given out again as it runs.
sub _may_be_freed ($self, $given) {
    my $gear = $given->{call}{target}{gear} && $self->{graph}->target_of($given->{call});
    return $self->{frees_later}{$given->{item}}
        && any { $self->{is_freed}{$_->{id}} && !$self->{takes_over}{$_->{id}}{$gear // ''} }
        @{$given->{targets}};
}

# ---- Arguments ----

sub _lease ($self, $given) {
    my ($argument, $slot, $targets) = @{$given}{qw(argument slot targets)};
    my $has_locals = $self->{has_locals}{$given->{item}};
    push @{$argument->{leases}}, {flags => ['INDIRECT']}
        if $has_locals && any { $self->{holds_local}{$_} } @$targets;
    return if $argument->{parameter}{element};
    my @flags = _may_be_freed($self, $given) ? 'HEAP' : ();
    my %extent;
    if ($has_locals && any { $self->{is_watched}{$_->{id}} } @$targets) {
        my $element = innermost(innermost($slot->{type})->{to} // {});
        %extent = _extent($self, $given);
        push @flags, 'LOCAL', $element->{is_const} ? 'READS_ONLY' : (),
            is_for_sharing($element)                  ? 'SHARED' : (),
            %extent || !_is_open_ended($self, $given) ? ()       : 'TO_THE_END';
    }
    return @flags && push @{$argument->{leases}},
        {slot => $slot, flags => \@flags, is_sized => _is_sized($self, $given), %extent};
}

sub _is_sized ($self, $given) {
    my $element = $given->{slot}{type}{to} // return 0;
    return $element->{rank} || $element->{to} || 0 if !$element->{record};
    return ($self->{graph}->program->completed_at($element) // ~0) < $given->{item}{position};
}

sub _is_open_ended ($self, $given) {
    return any { $_->{is_whole} && $self->{tasks}->index_into($_) } @{$given->{targets}};
}

sub _has_constant_size ($type) {
    return !$type->{is_variable} && (!$type->{of} || _has_constant_size($type->{of}));
}

# What an argument covers where its spelling shows that: an array, or the operand of &.
sub _extent ($self, $given) {
    return if $given->{slot}{path} || $given->{slot}{type}{of};
    my $node = without_casts($given->{argument}{node});
    my ($value, @others) = @{($node->{symbol} // {})->{assigned} // []};
    return extent => $node if $node->{type}{of} && _has_constant_size($node->{type});
    return
        if !$node->{type}{to} || $node->{type}{to}{kind} eq 'void' || !_has_constant_size($node->{type}{to});
    return extent => $node
        if $node->{kind} eq 'address'
        || $value && !@others && $value->{kind} eq 'address' && !$node->{symbol}{is_parameter};
    return;
}

1;
