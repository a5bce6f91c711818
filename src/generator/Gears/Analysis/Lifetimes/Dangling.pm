package Gears::Analysis::Lifetimes::Dangling;

# Refuses the address of a local that leaves its gear inside a struct, a data gear or a global, and is followed
# after the gear has ended. That is sure only for a class that holds nothing but locals of one function.

use Gears::Front::Pragmas;

use List::Util qw(any first);

use Gears::Analysis::Lifetimes::Tasks qw(pointers_given);
use Gears::Front::Diagnostic          qw(error_at place_of);
use Gears::Front::Tree                qw(nodes_in without_casts);

sub check ($graph) {
    my $aliases = $graph->aliases;
    my (%owners, @classes, %users);
    for my $item ($graph->functions) {
        for my $symbol (map { $_->{symbol} } @{$item->{flow}{locals}}) {
            my $class = $aliases->class_of_variable($symbol);
            next
                if !$class->{locals}{$symbol}
                || any { $class->{$_} } qw(is_static is_made is_other is_nulled);
            push @classes, $class if !$owners{$class};
            $owners{$class}{$item} = $item;
        }
    }
    @classes = grep { keys %{$owners{$_}} == 1 } @classes or return;
    for my $item ($graph->functions) {
        $users{$_->{class}}{$item} //= {%$_, item => $item} for _followed_in($graph, $item);
    }
    _check_class($graph, $_, values %{$owners{$_}}, values %{$users{$_}}) for grep { $users{$_} } @classes;
    return;
}

# Each pointer that a function follows, or has followed: {class, token}.
sub _followed_in ($graph, $item) {
    my ($aliases, $flow) = ($graph->aliases, $item->{flow});
    my @objects  = grep { !$graph->variable_of($_) } map                  { $_->{node} } @{$flow->{accesses}};
    my @pointers = grep { $_->{type}{to} && $_->{kind} ne 'address' } map { without_casts($_->{pointer}) }
        map { pointers_given($_) } grep { !$graph->callee_of($_) } map { $_->{node} } @{$flow->{calls}};
    return (map { +{class => $aliases->class_of_object($_), token => $_->{token}} } @objects),
        map { +{class => $aliases->target_of($_), token => $_->{token}} } @pointers;
}

sub _check_class ($graph, $class, $owner, @users) {
    return if !any { $_->{item} != $owner } @users;
    my $use = _late_use($graph, $owner, sort { $a->{item}{position} <=> $b->{item}{position} } @users)
        // return;
    my ($token, $name) = _taking($graph, $class, $owner) or return;
    my $ending = $owner->{declarations} ? 'this gear ends' : 'this function returns';
    return error_at($token,
              "the address of the local '$name' is stored, and is followed at "
            . place_of($use->{token})
            . " after $ending; make '$name' with new, or store its value");
}

# A gear that comes by the local's function again may store a new address before it follows one. A use by the
# function's own tasks is safe, as its end waits for them.
sub _late_use ($graph, $owner, @users) {
    my %is_renewing = map { $_ => 1 } $graph->above(['calls'], $owner);
    my @inner       = $graph->below(['calls'], $owner);
    my @started     = map { $graph->calls_in($_->{node}{call}) }
        grep { $_->{after} } map { @{$_->{flow}{starts}} } grep { $_->{flow} } @inner;
    my %is_inside =
        map { $_ => 1 } $graph->below([qw(calls goes starts)], map { $graph->target_of($_) // () } @started);
    my %is_indirect = map { $_ => 1 }
        $graph->below(['calls'], grep { !$_->{declarations} && $graph->is_indirect($_) } $graph->functions);
    return if any { !$_->{target}{is_exit} && !$graph->target_of($_) } @started;
    return first {
        my $user = $_->{item};
        !$is_indirect{$user} && any { $_->{declarations} && !$is_renewing{$_} && !$is_inside{$_} }
            $graph->above(['calls'], $user);
    } @users;
}

# Where the function first stores the address of one of the class's locals, or else first takes it.
sub _taking ($graph, $class, $owner) {
    my @nodes  = nodes_in($owner->{function}{body});
    my @values = map { $_->{kind} eq 'assign' ? $_->{right} : @{$_->{items} // []} } @nodes;
    for my $node (map { without_casts($_->{kind} eq 'designated' ? $_->{operand} : $_) } @values,
        (map { @{$_->{arguments} // []} } @nodes), @nodes)
    {
        my $object = $node->{kind} eq 'address' ? $node->{operand} : ($node->{type} // {})->{of} && $node
            or next;
        my $symbol = $graph->variable_of($object) // next;
        return ($node->{token}, $symbol->{name}) if $class->{locals}{$symbol};
    }
    return;
}

1;
