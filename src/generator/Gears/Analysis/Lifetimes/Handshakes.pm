package Gears::Analysis::Lifetimes::Handshakes;

# A task may signal that it has done with what it was given, and run on. A starter that has waited for that
# signal has the memory back, and must not wait for the whole task.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Lifetimes::Flow qw(spread);
use Gears::Analysis::Lifetimes::Signals;
use Gears::Front::Semantics::Types qw(element_of);
use Gears::Front::Tree             qw(contains);

sub new ($class, $graph, $signals) { return bless {graph => $graph, signals => $signals}, $class }

# Whether every way from the start of a task to the point passes such a wait. @gears may be given the class.
sub precede ($self, $item, $point, $class, @gears) {
    my $unanswered = $self->{unanswered}{$item}{$class} //= _unanswered($self, $item, $class, @gears);
    return $unanswered && $point->{is_open} && !$unanswered->{$point};
}

sub _unanswered ($self, $item, $class, @gears) {
    my ($graph, $flow, %is_wait) = ($self->{graph}, $item->{flow});
    for my $object ($self->{signals}->awaited_in($item)) {
        next if !any { $_ && $_->{flow} && _is_last_use($self, $_, $object, $class) } @gears;
        $is_wait{$_->{point}} = 1 for grep { _blocks($_) } $self->{signals}->events(awaits => $object, $item);
    }
    return 0 if !%is_wait;
    my @starts = grep { $_->{after} } @{$flow->{starts}};
    push @starts,
        grep { ($graph->callee_of($_->{node}) // {reach => {}})->{reach}{starts} } @{$flow->{calls}};
    my $next = sub ($point) { $is_wait{$point} ? () : @{$point->{next}} };
    return {map { $_ => 1 } spread($next, map { $_->{after} } @starts)};
}

# To take a lock or read a flag is to wait only in a loop that starts nothing.
sub _blocks ($event) {
    my $loop = $event->{in_loop};
    return ($event->{node}{name} // '') =~ /wait\z/
        || $loop && ($loop->{only_polls} //= !contains($loop, qr/\Astart\z/));
}

# Whether the gear signals the object, and leaves the class alone afterwards.
sub _is_last_use ($self, $gear, $object, $class) {
    my ($aliases, $flow) = ($self->{graph}->aliases, $gear->{flow});
    my @signals = $self->{signals}->signals_in($gear, $object) or return 0;
    my %is_later =
        map { $_ => 1 } spread(sub ($point) { @{$point->{next}} }, map { @{$_->{point}{next}} } @signals);
    my $later = sub ($list) {
        grep { $is_later{$_->{point}} } @{$flow->{$list}};
    };
    my @pointers = grep { $_->{kind} ne 'type' && element_of($_->{type}) } map { @{$_->{arguments}} }
        grep { !Gears::Analysis::Lifetimes::Signals::synchronizes($_) } map { $_->{node} } $later->('calls');
    return !any { $_ == $class } (map { $aliases->class_of_object($_->{node}) } $later->('accesses')),
        (map { $aliases->target_of($_) } @pointers),
        map { @{$_->{targets}} } map { $self->{graph}->slots_in($_) } $later->('starts');
}

1;
