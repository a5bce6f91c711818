package Gears::Analysis::Direct::Recursion;

# Finds the recursions of gears that can run in *direct form*: as C functions, in which a par goto is a spawn
# (see gears_spawn.h) and `new` is on the stack. No claim is made inside one, so the generator must see all that
# could need one: every gear that it goes to is in this file, and none has a clause or calls the runtime. Nor may
# one call a function that cannot be seen, whose `new`, tasks and waits would belong to the first gear.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Copying       qw(has_state);
use Gears::Analysis::Effects       qw(function_effects);
use Gears::Front::Semantics::Types qw(holds is_void);

our @EXPORT_OK = qw(recursion_of);

my $MOST_GEARS   = 16;
my $MOST_TOKENS  = 4000;    # a longer gear is slow to copy, and has little to gain
my @BARRED_FACTS = qw(waits keeps wraps takes starts_by_call spawns asks_index sets_float_mode calls_unknown);
my @BARRED_TEXT  = qw(fails touches_anything resists_inlining cleans_up);

# A task may have a lease on what these end.
my $ENDS_MEMORY = qr/\A(?:free|realloc\w*|m(?:un|re)map|[fp]close|closedir)\z/;
my $IS_HARMLESS = qr/\Agears_(?:exit|current_worker|worker_count)\z/;

# Gives {gears, is_quiet} for a gear's item, or nothing. The gears are the items of all that it can come to.
# If it `is_quiet` they call no library, so the order in which tasks run does not show.
sub recursion_of ($program, $item) {
    return if !$item->{reach}{starts} || $program->unit->changes_target || $program->unit->packs;
    my @gears = _reachable($program, $item, sub ($) { 1 }) or return;
    return if !any { $_ == $item } map { _next($program, $_) } @gears;
    my @functions = _functions(@gears);
    return if !(all { _is_closed($program, $_) } @gears) || !all { _is_plain($_) } @functions;
    return if (any { _has_data($_) } @gears) && any { _stores_pointers($_) } @gears, @functions;
    return if any { _goes_round($program, $_) } @gears;
    require Gears::Analysis::Direct::Syncs;
    my @plans      = map { Gears::Analysis::Direct::Syncs::plan_of($program, $_) // return } @gears;
    my %leads_back = map { $_ => 1 } grep {
        my $gear = $_;
        any { $_ == $item } _reachable($program, $gear, sub ($) { 1 })
    } @gears;
    return if !any { _branches($program, $_, \%leads_back) } @plans;
    return {gears => \@gears, is_quiet => !any { _calls_library($program, $_) } @gears};
}

sub _target ($program, $call) {
    my $gear = $call->{target}{gear} // return;
    my $item =
        ($program->gear($gear->{name})->{definition} // _definition($program, $gear) // return)->{item};
    Gears::Analysis::CallGraph::analyse($program, $item) if !$item->{reach};
    return $item;
}

sub _definition ($program, $gear) {
    $program->parse_head($_) for @{$program->{gear_items}{$gear->{name}}};
    return $gear->{definition};
}

sub _calls ($item) { return @{function_effects($item->{function})->{starts}} }

sub _next ($program, $item) {
    return map { _target($program, $_) } _calls($item);
}

# The gear, and those that it comes to by the calls that pass a test; nothing if there are too many.
sub _reachable ($program, $item, $is_followed) {
    my (@found, %is_found);
    for (my @pending = $item; my $next = shift @pending;) {
        next   if $is_found{$next}++;
        return if push(@found, $next) > $MOST_GEARS;
        push @pending, map { _target($program, $_) } grep { $is_followed->($_) } _calls($next);
    }
    return @found;
}

# A chain of gotos needs constant stack.
sub _goes_round ($program, $item) {
    my $is_goto = sub ($call) { $call->{verb} ne 'par_goto' };
    return any { $_ == $item }
        map { _reachable($program, $_, $is_goto) }
        map { _target($program, $_) } grep { $is_goto->($_) } _calls($item);
}

# A gear that only starts its successor has nothing for a thief, and may go on for ever.
sub _branches ($program, $plan, $leads_back) {
    my $is_inner = sub ($site) { $leads_back->{_target($program, $site->{call})} };
    return any {
        $is_inner->($_) && any { $is_inner->($_) }
            @{$_->{follows}}
    } @{$plan->{sites}};
}

sub _functions (@gears) {
    my (@found, %is_found);
    for (my @pending = map { @{$_->{uses}} } @gears; my $use = pop @pending;) {
        next if $is_found{$use->{item}}++;
        push @found,   $use->{item};
        push @pending, @{$use->{item}{uses}};
    }
    return grep { defined $_->{body} } @found;
}

sub _is_closed ($program, $item) {
    return $item->{is_closed} //= do {
        my $declaration = $item->{function}{declaration};
        !$declaration->{device_form}
            && @{$item->{tokens}} < $MOST_TOKENS
            && !(any { @{$_->{attributes}} } @{$declaration->{gear}{declarations}})
            && (all { _is_plain_parameter($program, $item, $_) } @{$declaration->{signature}{parameters}})
            && !(any { $item->{reach}{$_} } @BARRED_FACTS, @BARRED_TEXT)
            && (all { $_->{target}{is_exit} || !%{$_->{clauses}} && _target($program, $_) } _calls($item))
            && (all { _is_plain_form($_) } @{$item->{forms}})
            && !(any { $_->{before} =~ /\#\s*pragma/ } @{$item->{tokens}})
            && _leaves_runtime_alone($item)
            && !has_state($item) ? 1 : 0;
    };
}

sub _is_plain_parameter ($program, $item, $parameter) {
    return 0 if any { $parameter->{$_} } qw(signature is_passed body_type combine);
    my $element = $parameter->{element} // return 1;
    return
           !is_void($element)
        && !$element->{of}
        && ($program->completed_at($element) // ~0) < $item->{position};
}

sub _is_plain_form ($form) {
    return $form->{counted} && !$form->{dimension_tokens} if $form->{kind} eq 'count';
    return !$form->{is_pending}                           if $form->{kind} eq 'new';
    return $form->{kind} =~ /\A(?:start|transfer|function_name|gear_type|erased)\z/;
}

sub _is_plain ($item) {
    return $item->{function} && !$item->{error} && !@{$item->{forms}} && _leaves_runtime_alone($item);
}

sub _leaves_runtime_alone ($item) {
    return !any { /$ENDS_MEMORY/ || /\Agears_/ && !/$IS_HARMLESS/ }
        keys %{function_effects($item->{function})->{references}};
}

sub _has_data ($item) {
    return $item->{reach}{makes}
        || any { $_->{mode} ne 'reduce' && holds($_->{element}, 'pointer') }
        @{$item->{function}{declaration}{signature}{data}};
}

# A stored pointer would keep a data gear alive.
sub _stores_pointers ($item) {
    my $effects = function_effects($item->{function});
    my @types   = (
        (map { $_->{node}{type} } grep { $_->{write} } @{$effects->{accesses}}),
        map { $_->{symbol}{type} } grep { $_->{symbol}{storage} eq 'static' } @{$effects->{changed}}
    );
    return any { holds($_, 'pointer') } @types;
}

sub _calls_library ($program, $item) {
    my @facts = map { Gears::Analysis::CallGraph::of_call($program, $_->{name}) }
        @{function_effects($item->{function})->{calls}};
    return any { $_->{calls_library} } @facts;
}

1;
