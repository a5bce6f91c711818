package Gears::Analysis::Lifetimes::Dangling;

# Refuses the address of a local that leaves its gear inside a struct, a data gear or a global, and is followed
# after the gear has ended. That is sure only for a class that holds nothing but locals of one function, and
# only if nothing clears the pointer, and no flag may keep it from being followed.

use Gears::Front::Pragmas;

use List::Util qw(any first);

use Gears::Analysis::Lifetimes::Tasks qw(pointers_given);
use Gears::Front::Diagnostic          qw(error_at place_of);
use Gears::Front::Tree                qw(nodes_in without_casts);

sub check ($graph) {
    my (%owners, @classes, %uses);
    for my $item ($graph->functions) {
        for my $symbol (map { $_->{symbol} } @{$item->{flow}{locals}}) {
            my $class = $graph->aliases->class_of_variable($symbol);
            next if !$class->{locals}{$symbol} || any { $class->{$_} } qw(is_static is_made is_other);
            push @classes, $class if !$owners{$class};
            $owners{$class}{$item} = $item;
        }
    }
    @classes = grep { keys %{$owners{$_}} == 1 } @classes or return;
    my $held = _held($graph);
    @classes = grep { $held->{$_->{id}} } @classes or return;
    for my $item ($graph->functions) {
        my %is_seen;
        push @{$uses{$_->{class}}}, $_ for grep { !$is_seen{$_->{class}}++ } _followed_in($graph, $item);
    }
    _check_class($graph, $_, values %{$owners{$_}}, @{$uses{$_}}) for grep { $uses{$_} } @classes;
    return;
}

# What another gear could reach: through a global, the argument of a goto, or memory that a task is given.
sub _held ($graph) {
    my $aliases = $graph->aliases;
    my @roots   = $aliases->statics;
    for my $start (map { @{$_->{flow}{starts}} } $graph->functions) {
        push @roots,
            map { $start->{after} ? $aliases->all_targets($_) : $_ }
            map { @{$_->{targets}} } $graph->slots_in($start);
    }
    return $aliases->reachable(@roots);
}

# Each pointer that a function follows, or has followed: {item, class, node}.
sub _followed_in ($graph, $item) {
    my ($aliases, $flow) = ($graph->aliases, $item->{flow});
    my @objects  = grep { !$graph->variable_of($_) } map     { $_->{node} } @{$flow->{accesses}};
    my @calls    = grep { !$graph->callee_of($_) } map       { $_->{node} } @{$flow->{calls}};
    my @pointers = map  { without_casts($_->{pointer}) } map { pointers_given($_) } @calls;
    return (map { +{item => $item, class => $aliases->class_of_object($_), node => $_} } @objects),
        map { +{item => $item, class => $aliases->target_of($_), node => $_} }
        grep { $_->{type}{to} && $_->{kind} ne 'address' } @pointers;
}

sub _check_class ($graph, $class, $owner, @uses) {
    @uses = grep { $_->{item} != $owner } @uses or return;
    my $use = _late_use($graph, $owner, @uses) // return;
    my ($node, $name) = _taking($graph, $class, $owner) or return;
    return
        if any { $_->{function} != $owner->{function} || $_->{node}{first} > $node->{first} }
        values %{$class->{clearings} // {}};
    my $ending = $owner->{declarations} ? 'this gear ends' : 'this function returns';
    return error_at($node->{token},
              "the address of the local '$name' is stored, and is followed at "
            . place_of($use->{node}{token})
            . " after $ending; make '$name' with new, or store its value");
}

sub _set (@members) {
    return {map { $_ => 1 } @members};
}

# A gear that calls the local's function may store a new address before it follows one. A use by the function's
# own tasks is safe, as its end waits for them.
sub _late_use ($graph, $owner, @uses) {
    my @starts  = map { @{$_->{flow}{starts}} } grep { $_->{flow} } $graph->below(['calls'], $owner);
    my @started = map { $graph->calls_in($_->{node}{call}) } grep { $_->{after} } @starts;
    my @gears   = map { $graph->target_of($_) // return } grep    { !$_->{target}{is_exit} } @started;
    my $is_safe = _set($graph->above(['calls'], $owner), $graph->below([qw(calls goes starts)], @gears));
    @uses = grep { !$is_safe->{$_->{item}} || !$_->{item}{declarations} } @uses or return;
    my @late    = grep { !$is_safe->{$_} } $graph->gears;
    my $is_late = _set($graph->below(['calls'], @late));
    return first { $is_late->{$_->{item}} && !_may_be_skipped($graph, $_, $is_late) } @uses;
}

# Whether the use, or a call on the way to it, comes after a test of something that the local's gear could set.
sub _may_be_skipped ($graph, $use, $is_late) {
    return 1 if _follows_a_test(@{$use}{qw(item node)});
    my @functions = grep { $is_late->{$_} && $_->{flow} } $graph->above(['calls'], $use->{item});
    return 1 if any { !$_->{declarations}      && $graph->is_indirect($_) } @functions;
    return any      { $is_late->{$_->{caller}} && _follows_a_test(@{$_}{qw(caller call)}) }
        map { $graph->calls_of($_) } @functions;
}

sub _follows_a_test ($item, $node) {
    my @conditions =
        map  { $_->{kind} eq 'binary' ? $_->{operator} =~ /&&|\|\|/ && $_->{left} || () : $_->{condition} }
        grep { $_->{kind} =~ /\A(?:if|conditional|switch|binary)\z/ } nodes_in($item->{function}{body});
    return any { _is_input($_) }
        map { nodes_in($_) } grep { ($_->{last} // $_->{first}) < $node->{first} } @conditions;
}

sub _is_input ($node) {
    my $symbol = $node->{kind} eq 'variable' && $node->{symbol};
    return $node->{type}{rank}
        && (
          $symbol
        ? $symbol->{is_parameter} || $symbol->{storage} eq 'static'
        : $node->{kind} =~ /\A(?:member|dereference)\z/
        );
}

# Where the function first stores the address of one of the class's locals, or else first takes it.
sub _taking ($graph, $class, $owner) {
    my @nodes     = nodes_in($owner->{function}{body});
    my @stored    = map { $_->{kind} eq 'assign' ? $_->{right} : @{$_->{items} // []} } @nodes;
    my @arguments = map { @{$_->{arguments}} } grep { $_->{kind} eq 'call' && $graph->callee_of($_) } @nodes;
    my @values    = map { $_->{kind} eq 'designated' ? $_->{operand} : $_ } @stored, @arguments, @nodes;
    for my $node (map { without_casts($_) } @values) {
        my $object = $node->{kind} eq 'address' ? $node->{operand} : ($node->{type} // {})->{of} && $node
            or next;
        my $symbol = $graph->variable_of($object) // next;
        return ($node, $symbol->{name}) if $class->{locals}{$symbol};
    }
    return;
}

1;
