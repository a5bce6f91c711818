package Gears::Analysis::Lifetimes::Signals;

# Finds where a task may be waiting for something that its starter has yet to do: to unlock a mutex, to post a
# semaphore, to set a flag. To wait for the task there would hang. What is waited for is known by its class.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Lifetimes::Flow qw(spread);
use Gears::Analysis::Origins::Slots  qw(is_for_sharing);
use Gears::Front::Semantics::Types   qw(element_of is_record named_members);

my $OF_THREADS = qr/\A(?:pthread_(?:mutex|rwlock|spin|cond|barrier)|sem|mtx|cnd)_/;
my $ATOMIC     = qr/\A__(?:atomic|sync|c11_atomic)_/;
my $AWAITS     = qr/(?<!un)lock\z|wait\z/;
my $SIGNALS    = qr/(?:unlock|post|signal|broadcast|(?:cond|cnd|barrier)_\w*wait)\z/;
my %OF_PIPE =
    ((map { $_ => 'awaits' } qw(read recv poll select)), map { $_ => 'signals' } qw(write send close));

sub synchronizes ($call) { return ($call->{name} // '') =~ /$OF_THREADS|$ATOMIC/ }

sub new ($class, $graph) {
    my $self  = bless {graph => $graph, awaits => {}, signals => {}}, $class;
    my @calls = map { @{$_->{flow}{calls}} } $graph->functions;
    $self->{has_pipes} = any { ($_->{node}{name} // '') =~ /\A(?:pipe2?|socketpair|eventfd)\z/ } @calls;
    for my $item ($graph->functions) {
        _note_call($self, $item, $_)   for @{$item->{flow}{calls}};
        _note_access($self, $item, $_) for @{$item->{flow}{accesses}};
    }
    return $self;
}

sub _note ($self, $item, $event, $object, @roles) {
    push @{$self->{$_}{$object}{$item}}, $event for @roles;
    $self->{objects}{$_}{$item}{$object} = 1 for @roles;
    return $self->{items}{$item} = $item;
}

# A flag that is read just once is not waited for.
sub _may_repeat ($item, $event) {
    return $event->{in_loop} || !$item->{declarations} || $item->{reach}{goes_on};
}

sub _note_access ($self, $item, $access) {
    my ($node, $write) = @{$access}{qw(node write)};
    return if !$node->{type}{is_atomic} && !$node->{type}{is_volatile};
    my $reads = !$write || !$write->{is_discarded};
    return _note(
        $self, $item, $access,
        $self->{graph}->aliases->class_of_object($node)->{id},
        $write                                ? 'signals' : (),
        $reads && _may_repeat($item, $access) ? 'awaits'  : ()
    );
}

sub _note_call ($self, $item, $event) {
    my ($graph, $call) = ($self->{graph}, $event->{node});
    my $name = $call->{name} // return;
    return                                                      if $graph->callee_of($call);
    return _note($self, $item, $event, pipe => $OF_PIPE{$name}) if $self->{has_pipes} && $OF_PIPE{$name};
    my @pointers = grep { $_->{kind} ne 'type' && element_of($_->{type}) } @{$call->{arguments}} or return;
    my @roles;
    if ($name =~ $ATOMIC) {
        @roles = ($name =~ /load/ ? () : 'signals');
        push @roles, 'awaits' if $name !~ /store/ && !$call->{is_discarded} || $name =~ /load/;
        @roles = grep { $_ ne 'awaits' } @roles if !_may_repeat($item, $event);
        splice @pointers, 1;
    }
    elsif ($name =~ $OF_THREADS) {
        @roles = ($name =~ $AWAITS ? 'awaits' : (), $name =~ $SIGNALS ? 'signals' : ());
    }
    elsif ((Gears::Analysis::CallGraph::meaning($graph->program, $name)->{fact} // '') eq 'calls_unknown') {
        @roles    = qw(awaits signals);
        @pointers = grep { _may_hide_a_lock(element_of($_->{type})) } @pointers;
    }
    _note($self, $item, $event, $graph->aliases->target_of($_)->{id}, @roles) for @roles ? @pointers : ();
    return;
}

sub _may_hide_a_lock ($type) { return is_for_sharing($type) || is_record($type) && !named_members($type) }

# The functions that may signal the object, themselves or by a callee or a later gear of their chain.
sub _signalling ($self, $object) {
    return $self->{signalling}{$object} //=
        {map { $_ => $_ }
            $self->{graph}
            ->above([qw(calls goes)], @{$self->{items}}{keys %{$self->{signals}{$object} // {}}})};
}

# What a task that starts in this item may wait for. One in another file, with no item, may wait for anything.
sub awaited_by ($self, $item) {
    return keys %{$self->{signals}} if !$item || !%{$self->{signals}};
    return @{$self->{awaited_by}{$item} //=
            [uniq map { $self->awaited_in($_) } $self->{graph}->below([qw(calls goes starts)], $item)]};
}

# What a function's own text waits for.
sub awaited_in ($self, $item) { return keys %{$self->{objects}{awaits}{$item} // {}} }

# Its own events in a role, awaits or signals.
sub events ($self, $role, $object, $item) { return @{$self->{$role}{$object}{$item} // []} }

# The events at which a function, its callees or the later gears of its chain may signal.
sub signals_in ($self, $item, $object) {
    my ($graph, $flow) = ($self->{graph}, $item->{flow});
    my $signals = _signalling($self, $object);
    return if !$signals->{$item};
    return $self->events(signals => $object, $item),
        (grep { $signals->{$graph->callee_of($_->{node}) // ''} } @{$flow->{calls}}),
        grep { !$_->{after} && $signals->{$graph->target_of($_->{node}{call}) // ''} } @{$flow->{starts}};
}

sub _before_signal ($self, $item, $object) {
    my $previous = sub ($point) { @{$point->{previous}} };
    return $self->{before}{$object}{$item} //=
        {map { $_ => 1 } spread($previous, map { $_->{point} } $self->signals_in($item, $object))};
}

# The functions after whose return a caller may signal.
sub _called_before_signal ($self, $object) {
    return $self->{called}{$object} //= do {
        my ($graph, @callees) = $self->{graph};
        for my $item (grep { $_->{flow} } values %{_signalling($self, $object)}) {
            my $before = _before_signal($self, $item, $object);
            push @callees, map { $graph->callee_of($_->{node}) // () }
                grep { $before->{$_->{after}} } @{$item->{flow}{calls}};
        }
        +{map { $_ => 1 } $graph->below(['calls'], @callees)};
    };
}

# Whether the function may signal one of the objects after the point, and before any gears_wait.
sub follows ($self, $item, $point, @objects) {
    return any { _before_signal($self, $item, $_)->{$point} } @objects;
}

sub follows_return ($self, $item, @objects) {
    return any { _called_before_signal($self, $_)->{$item} } @objects;
}

1;
