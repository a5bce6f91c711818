package Gears::Analysis::Lifetimes;

# Keeps memory alive and unchanged for the tasks that reach it by plain pointers. That takes the whole file, so
# it is done only if some function gives a gear such a pointer, or stores one where a data gear's may go.
#   Leases     locals and the heap wait for the tasks that were given their address
#   Links      a data gear lasts while memory that outlives its maker points to it
#   Claims     claims on plain memory end before that memory does, or the function that made them
#   Dangling   refuses a local's address that would outlive the local
# They leave `lifetimes` on an item, with what must be edited in it, and `leases` on an argument of a goto.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Effects        qw(function_effects);
use Gears::Analysis::Origins::Slots qw(slots_of);
use Gears::Front::Tree              qw(is_null without_casts);

# Whether these items, which CallGraph has analysed, or their callees call for it.
sub is_needed (@pending) {
    my %is_seen;
    while (my $item = pop @pending) {
        next if $is_seen{$item}++;
        push @pending, map { $_->{item} } @{$item->{uses} // []};
        my $effects = $item->{function} && !$item->{error} && function_effects($item->{function}) or next;
        return 1 if any { _is_plain_pointer($_) } map { @{$_->{arguments}} } @{$effects->{starts}};
        return 1
            if any { $_->{is_any_memory} } map { @{$_->{claims} // []} } @{$item->{function}{spawns} // []};
        return 1 if any { $_->{write} && slots_of($_->{node}{type}) } @{$effects->{accesses}};
        return 1
            if any { $_->{symbol}{storage} eq 'static' && slots_of($_->{symbol}{type}) }
            @{$effects->{changed}};
    }
    return 0;
}

sub _is_plain_pointer ($argument) {
    return any { _is_plain_pointer($_) } _bound($argument->{next}) if $argument->{next};
    return 1                                                       if $argument->{is_any_memory};
    return 0 if $argument->{parameter}{element} || !slots_of($argument->{parameter}{type});
    return without_casts($argument->{node})->{kind} ne 'string' && !is_null($argument->{node});
}

sub _bound ($next) {
    return $next->{branches} ? map { _bound($_) } @{$next->{branches}} : @{$next->{arguments}};
}

sub analyse ($program) {
    require Gears::Analysis::Lifetimes::Claims;
    require Gears::Analysis::Lifetimes::Dangling;
    require Gears::Analysis::Lifetimes::Graph;
    require Gears::Analysis::Lifetimes::Leases;
    require Gears::Analysis::Lifetimes::Links;
    my $graph = Gears::Analysis::Lifetimes::Graph->new($program);
    Gears::Analysis::Lifetimes::Dangling::check($graph);
    Gears::Analysis::Lifetimes::Leases::find($graph);
    Gears::Analysis::Lifetimes::Claims::find($graph);
    Gears::Analysis::Lifetimes::Links::find($graph);
    $_->{reach}{calls_library} = 1 for $graph->above(['calls'], grep { $_->{lifetimes} } $graph->functions);
    return;
}

1;
