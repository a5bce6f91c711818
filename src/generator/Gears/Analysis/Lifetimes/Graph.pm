package Gears::Analysis::Lifetimes::Graph;

# The functions that take part in a file's tasks: those that use Gears, the callers of those that start tasks, and
# all their callees. Each gets a `flow` (see Flow). They are joined by three kinds of edge: calls, goes (a goto)
# and starts (a par goto). A gear that a pointer or a continuation holds is reached by way of one shared node.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects         qw(function_effects);
use Gears::Analysis::Lifetimes::Flow qw(flow_of spread);
use Gears::Analysis::Origins::Aliases;
use Gears::Analysis::Origins::Slots qw(slots_of);
use Gears::Front::Tree              qw(pointer_of whole);
use Gears::Front::Unit;

sub new ($class, $program) {
    my $self  = bless {program => $program, any_gear => {}, is_indirect => {}}, $class;
    my @items = _items($program);
    $self->{functions} = [grep { $_->{function} && !$_->{error} } @items];
    _add_calls($self, $_) for @items;
    my $may_start =
        any { $self->{is_indirect}{$_} && !$_->{declarations} && $_->{reach}{starts} } $self->functions;
    flow_of($_, sub ($call) { $self->callee_of($call) }, $may_start) for $self->functions;
    _add_gotos($self, $_) for $self->functions;
    _add_edge($self, goes => $self->{any_gear}, $_)
        for grep { $_->{declarations} && $self->{is_indirect}{$_} } $self->functions;
    $self->{aliases} =
        Gears::Analysis::Origins::Aliases->analyse($program, @{$self}{qw(functions is_indirect)});
    return $self;
}

sub program ($self) { return $self->{program} }

sub aliases ($self) { return $self->{aliases} }

sub functions ($self) { return @{$self->{functions}} }

sub gears ($self) {
    return grep { $_->{declarations} } $self->functions;
}

# Whether it is used as a value, and so may be called from anywhere.
sub is_indirect ($self, $item) { return $self->{is_indirect}{$item} }

# The items, and all that they lead to by these kinds of edge; or all that leads to them.
sub below ($self, $kinds, @items) { return _closure($self->{forward}, $kinds, @items) }

sub above ($self, $kinds, @items) { return _closure($self->{backward}, $kinds, @items) }

sub _closure ($edges, $kinds, @items) {
    return spread(
        sub ($item) {
            map { @{$edges->{$_}{$item} // []} } @$kinds;
        },
        @items
    );
}

sub callee_of ($self, $call) {
    my $item = Gears::Analysis::CallGraph::meaning($self->{program}, $call->{name} // return)->{item}
        // return;
    return $item->{function} && !$item->{error} ? $item : undef;
}

# Each call of a function: {caller, call}.
sub calls_of ($self, $item) {
    $self->{calls_of} //= do {
        my %calls;
        for my $caller ($self->functions) {
            push @{$calls{$self->callee_of($_) // next}}, {caller => $caller, call => $_}
                for map { $_->{node} } @{$caller->{flow}{calls}};
        }
        \%calls;
    };
    return @{$self->{calls_of}{$item} // []};
}

# The item that a goto or a continuation leads to, the shared node, or nothing for a gear of another file.
sub target_of ($self, $call) {
    my $target = $call->{target};
    return if $target->{is_exit};
    return $target->{gear} ? ($target->{gear}{definition} // return)->{item} : $self->{any_gear};
}

# The call of a goto, its handlers, and the continuations that any of those describes.
sub calls_in ($self, $call) {
    return map { $self->calls_in($_) } @{$call->{branches}} if $call->{branches};
    return $call, map { $self->calls_in($_) } (map { $_->{next} // () } @{$call->{arguments}}),
        map { $call->{clauses}{$_} // () } qw(on_failure finally);
}

# For each of a goto's arguments that holds pointers, and each slot in it: {call, argument, slot, targets}.
sub slots_in ($self, $start) {
    return @{$start->{slots} //= [map { _slots_of_call($self, $_) } $self->calls_in($start->{node}{call})]};
}

sub _slots_of_call ($self, $call) {
    my ($aliases, @slots) = $self->{aliases};
    for my $argument (grep { !$_->{next} } @{$call->{arguments}}) {
        for my $slot (slots_of($argument->{parameter}{type})) {
            my @targets = $aliases->targets_at($aliases->class_of_argument($argument), @{$slot->{keys}});
            push @slots, {call => $call, argument => $argument, slot => $slot, targets => \@targets};
        }
    }
    return @slots;
}

# The object that an lvalue is a member or an element of, at any depth.
sub outermost ($self, $node) {
    $node = whole($node);
    $node = whole(pointer_of($node)) while pointer_of($node) && !pointer_of($node)->{type}{to};
    return $node;
}

# The variable that an lvalue is part of, or undef if it is reached through a pointer.
sub variable_of ($self, $node) {
    $node = $self->outermost($node);
    return $node->{kind} eq 'variable' ? $node->{symbol} : undef;
}

# Adds to what must be edited in a function.
sub edit ($self, $item, $list, %fields) { return push @{$item->{lifetimes}{$list}}, \%fields }

sub _items ($program) {
    my @own = grep { $_->{uses_gears} } $program->unit->items;
    $program->parse_bodies(@own);
    my @starters = grep { $_->{function} && !$_->{declarations} } @own;
    Gears::Analysis::CallGraph::analyse($program, @own);
    my @callers = _callers($program, grep { $_->{reach}{starts} } @starters);
    Gears::Analysis::CallGraph::analyse($program, @callers);
    my @items = sort { $a->{position} <=> $b->{position} } spread(
        sub ($item) {
            map { $_->{item} } @{$item->{uses}};
        },
        @own,
        @callers
    );
    return @items;
}

# These are found by name, so that no other plain C is parsed.
sub _callers ($program, @starters) {
    my %users;
    for my $item (@starters ? grep { defined $_->{body} && !$_->{uses_gears} } $program->unit->items : ()) {
        my $folded = Gears::Front::Unit::folded_body($item);
        push @{$users{$_}}, $item
            for uniq defined $folded ? $folded =~ /[\w\$\\\x80-\xff]+/ga : map { $_->{text} }
            @{$item->{tokens}};
    }
    return spread(
        sub ($item) {
            map { @{$users{$_} // []} } @{$item->{names}};
        },
        @starters,
        grep { $_->{uses_gears} && !$_->{declarations} && $_->{reach}{starts} } $program->unit->items
    );
}

sub _add_edge ($self, $kind, $from, $to) {
    push @{$self->{forward}{$kind}{$from}}, $to;
    return push @{$self->{backward}{$kind}{$to}}, $from;
}

sub _add_calls ($self, $item) {
    my %calls;
    $calls{$self->callee_of($_) // next}++
        for $item->{function} && !$item->{error} ? @{function_effects($item->{function})->{calls}} : ();
    for my $use (@{$item->{uses}}) {
        _add_edge($self, calls => $item, $use->{item});
        $self->{is_indirect}{$use->{item}} = 1 if $use->{count} > ($calls{$use->{item}} // 0);
    }
    $self->{is_indirect}{($_->{gear}{definition} // next)->{item}} = 1
        for grep { $_->{kind} eq 'gear' } @{$item->{forms} // []};
    return;
}

sub _add_gotos ($self, $item) {
    for my $start (map { $_->{node} } @{$item->{flow}{starts}}) {
        for my $call ($self->calls_in($start->{call})) {
            my $target = $self->target_of($call) // next;
            $self->{is_indirect}{$target} = 1 if !$call->{verb};
            _add_edge($self, $start->{kind} eq 'start' ? 'starts' : 'goes', $item, $target);
        }
    }
    return;
}

# The items that a par goto starts.
sub started ($self) {
    return uniq map { @$_ } values %{$self->{forward}{starts} // {}};
}

1;
