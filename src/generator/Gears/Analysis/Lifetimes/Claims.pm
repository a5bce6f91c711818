package Gears::Analysis::Lifetimes::Claims;

# Finds the plain memory that may be claimed, as an argument with a mode (see Gears::Analysis::Arguments), and
# the places where such claims must end. It leaves:
#   is_claimed       on the symbol of a local, and on its entry among a function's `locals`
#   is_claimed       on the program: whether a static variable may be, as a function of its symbol
#   has_claims       on the `lifetimes` of a function, whose return waits, and as `ends_claims` on its gotos
#   releases         there too: {call} for each free or realloc, which `ends_claims` in place of a touch

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Effects          qw(function_effects);
use Gears::Analysis::Lifetimes::Frees qw(ended_by);

sub find ($graph) {
    my ($aliases, %is_claimed) = $graph->aliases;
    for my $item ($graph->functions) {
        my @calls  = map { $graph->calls_in($_->{node}{call}) } @{$item->{flow}{starts}};
        my @claims = (
            (map { @{$_->{arguments}} } @calls),
            map { @{$_->{claims} // []} } @{$item->{function}{spawns} // []}
        );
        for my $claim (grep { $_->{is_any_memory} } @claims) {
            $is_claimed{$aliases->target_of($claim->{node} // $claim->{argument})->{id}} = 1;
            $item->{lifetimes}{has_claims} = 1;
        }
    }
    return if !%is_claimed;
    _find_locals($graph, $_, \%is_claimed)
        for grep { $_->{reach}{starts} || $_->{lifetimes} && $_->{lifetimes}{has_claims} } $graph->functions;
    _find_releases($graph, $_, \%is_claimed) for $graph->functions;
    my @claiming = grep { $_->{lifetimes} && $_->{lifetimes}{has_claims} } $graph->functions;
    for my $item (@claiming) {
        $item->{unwinds} = 1;
        $_->{node}{call}{ends_claims} = 1 for grep { !$_->{after} } @{$item->{flow}{starts}};
    }
    $_->{reach}{uses_pointers} = 1
        for $graph->above(['calls'], @claiming, _find_statics($graph, \%is_claimed));
    return;
}

sub _find_locals ($graph, $item, $is_claimed) {
    my %leased = map { $_->{symbol} => $_ } @{($item->{lifetimes} // {})->{locals} // []};
    for my $local (@{$item->{flow}{locals}}) {
        my ($symbol, $class) = ($local->{symbol}, $graph->aliases->class_of_variable($local->{symbol}));
        next if !$is_claimed->{$class->{id}} || !$class->{locals}{$symbol};
        $symbol->{is_claimed} = $item->{lifetimes}{has_claims} = 1;
        if ($leased{$symbol}) { $leased{$symbol}{is_claimed} = 1 }
        else { $graph->edit($item, claimed_locals => %$local, is_claimed => 1, is_shared => 1) }
    }
    return;
}

sub _find_releases ($graph, $item, $is_claimed) {
    for my $call (grep { ($_->{name} // '') =~ /free|alloc/ } map { $_->{node} } @{$item->{flow}{calls}}) {
        next if !$is_claimed->{$graph->aliases->target_of(ended_by($call) // next)->{id}};
        $call->{ends_claims} = 1;
        $graph->edit($item, releases => call => $call);
    }
    return;
}

# Gives the functions that name one.
sub _find_statics ($graph, $is_claimed) {
    my $aliases = $graph->aliases;
    return if !any { $is_claimed->{$_->{id}} } $aliases->statics;
    my $test = $graph->program->{is_claimed} =
        sub ($symbol) { $is_claimed->{$aliases->class_of_variable($symbol)->{id}} };
    return grep {
        any { $_->{storage} eq 'static' && $test->($_) }
            @{function_effects($_->{function})->{named}}
    } $graph->functions;
}

1;
