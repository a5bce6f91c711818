package Gears::Analysis::Lifetimes::Leases;

# A task that is given a plain pointer has a *lease* on that memory until it finishes. The runtime compares
# addresses; this finds the few places where it has to be asked. It adds these to a function's `lifetimes`:
#   locals   a local of Flow, whose end waits; it may be `is_shared` (its uses do not) or `is_indirect`
#   uses     {node, writes} for an lvalue, or {pointer, writes, factors} for an argument
#   frees    {call, may_wait}
# An argument's `leases` are {slot, flags}, with the lvalue or pointer whose size is the `extent`, if one is.

use Gears::Front::Pragmas;

use List::Util qw(all any uniq);

use Gears::Analysis::Lifetimes::Flow qw(spread);
use Gears::Analysis::Lifetimes::Signals;
use Gears::Analysis::Lifetimes::Tasks qw(is_of_library pointers_given);
use Gears::Analysis::Origins::Slots   qw(is_for_sharing);
use Gears::Analysis::Summaries        qw(function_summary);
use Gears::Front::Semantics::Types    qw(innermost);
use Gears::Front::Tree                qw(is_null without_casts);

my $ENDS_ITS_ARGUMENT =
    qr/\A(?:(?:__builtin_)?(?:free|realloc)|reallocarray|munmap|mremap|[fp]close|closedir|(?:pthread_\w+|sem|mtx|cnd)_destroy)\z/;

sub find ($graph) {
    my $self = {graph => $graph, aliases => $graph->aliases};
    $self->{given} = [map { _given_by($graph, $_) } $graph->functions];
    return if !@{$self->{given}};
    $self->{tasks}   = Gears::Analysis::Lifetimes::Tasks->new($graph);
    $self->{signals} = Gears::Analysis::Lifetimes::Signals->new($graph);
    for my $given (grep { !$_->{argument}{parameter}{element} } @{$self->{given}}) {
        push @{$self->{receivers}{$_->{id}}}, $given->{call} for @{$given->{targets}};
    }
    _find_entries($self);
    _find_locals($self);
    _find_frees($self);
    _lease($self, $_) for @{$self->{given}};
    return;
}

sub _given_by ($graph, $item) {
    return
        map { +{%$_, item => $item} }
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

# Whether a task that has the class may need what comes after the point.
sub _would_hang ($self, $item, $point, $class, $ends_here = 0) {
    my ($graph, $signals) = @{$self}{qw(graph signals)};
    my $objects = $self->{awaited}{$class->{id}} //=
        [uniq map { $signals->awaited_by($_) }
            uniq map { scalar $graph->target_of($_) } @{$self->{receivers}{$class->{id}}}];
    return $signals->follows($item, $point, @$objects)
        || !$ends_here && $signals->follows_return($item, @$objects);
}

# ---- Locals ----

sub _find_locals ($self) {
    my ($graph, $aliases) = @{$self}{qw(graph aliases)};
    my $indirect =
        $aliases->reachable(map { $aliases->all_targets($_) } map { @{$_->{targets}} } @{$self->{given}});
    my @locals;
    for my $item (grep { $_->{reach}{starts} } $graph->functions) {
        for my $local (@{$item->{flow}{locals}}) {
            my $class = $aliases->class_of_variable($local->{symbol});
            next if !$class->{locals}{$local->{symbol}};
            my $is_indirect = $indirect->{$class->{id}} && $self->{tasks}->touch($class);
            next if !$is_indirect && !$self->{receivers}{$class->{id}};
            my $is_shared = is_for_sharing($local->{symbol}{type});
            push @locals,
                {
                %$local,
                item        => $item,
                class       => $class,
                is_indirect => $is_indirect,
                is_shared   => $is_shared
                };
            $self->{is_guarded}{$class->{id}} = 1 if !$is_shared && $self->{receivers}{$class->{id}};
        }
    }
    $_->{reach}{gives_locals} = 1 for $graph->above(['calls'], map { $_->{item} } @locals);
    $self->{has_locals}       = _set($graph->below(['calls'], map { $_->{item} } @locals));
    $self->{is_in_leaf}       = _set($graph->below(['calls'], grep { !$_->{reach}{starts} } $graph->gears));
    _find_uses($self, $_) for grep { $self->{has_locals}{$_} && !$self->{is_in_leaf}{$_} } $graph->functions;
    @locals = grep { _needs_watching($self, $_) } @locals;
    $graph->edit($_->{item}, locals => %$_) for @locals;
    $self->{is_watched}{$_->{class}{id}} = 1 for @locals;
    $self->{indirect} = [map { $_->{class} } grep { $_->{is_indirect} } @locals];
    return _find_holders($self, values %$indirect, map { @{$_->{targets}} } @{$self->{given}});
}

sub _needs_watching ($self, $local) {
    return $self->{is_used}{$local->{class}{id}}
        || ($local->{scope}{is_left_open} //= any { $_->{is_open} } @{$local->{scope}{exits}});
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
    return if !$self->{tasks}->conflict($class, $use{writes}, $object || undef);
    return if _would_hang($self, $item, $event->{point}, $class, $variable);
    $self->{is_used}{$class->{id}} = 1;
    return $self->{graph}->edit($item, uses => %use);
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
    my ($graph, %freers, @freeing) = $self->{graph};
    for my $item ($graph->functions) {
        for my $event (@{$item->{flow}{calls}}) {
            my $call = $event->{node};
            next
                if ($call->{name} // '') !~ $ENDS_ITS_ARGUMENT
                || !is_of_library($call)
                || !@{$call->{arguments}};
            my $class = $self->{aliases}->target_of($call->{arguments}[0]);
            next if !$self->{receivers}{$class->{id}};
            push @{$freers{$class->{id}}}, $item if !_is_own_allocation($call->{arguments}[0]);
            next if !_is_open($self, $item, $event->{point}) && !$self->{inherits_tasks}{$item};
            $graph->edit(
                $item, frees => call => $call,
                may_wait => !_would_hang($self, $item, $event->{after}, $class)
            );
            $self->{is_freed}{$class->{id}} = 1;
            push @freeing, $item;
        }
    }
    $self->{frees_later} = _set($graph->below(['calls'], $graph->above([qw(calls goes)], @freeing)));
    $self->{takes_over}{$_} = _set($graph->above([qw(calls goes starts)], @{$freers{$_} // []}))
        for keys %{$self->{is_freed}};
    return;
}

sub _is_own_allocation ($pointer) {
    my $symbol = without_casts($pointer)->{symbol} // return 0;
    return
           $symbol->{storage} eq 'local'
        && !$symbol->{is_parameter}
        && all { is_null($_) || without_casts($_)->{kind} eq 'call' } @{$symbol->{assigned} // []};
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
