package Gears::Analysis::Spawns;

# Decides, for each call after `par` in a function (see Parser::Spawns), how it runs and where the function waits.
# One that can be a task `is_task`; any other is a plain call, with a warning. It leaves on such a spawn:
#   number, callee (an item, if the file defines it), is_recursive
#   is_deep    the callee may use memory that its arguments do not point to
#   makes      the callee may make data gears, which outlast the call
#   claims     {argument, position, mode, own_slot, is_any_memory} for each argument that is claimed
#   given      the uses (see Spawns::Uses) that it may make until it is synced
# Spawns::Syncs then leaves `syncs` on the function.

use Gears::Front::Pragmas;

use List::Util qw(any all first);

use Gears::Analysis::Origins         qw(makes_data_gear);
use Gears::Analysis::Spawns::Limits  qw(obstacle_to);
use Gears::Analysis::Spawns::Overlap qw($WRITE $SHARED_WRITE);
use Gears::Analysis::Spawns::Sources qw(defined_callee);
use Gears::Analysis::Spawns::Syncs;
use Gears::Front::Survey;
use Gears::Analysis::Spawns::Uses qw(summary_of_uses uses_in);

# CallGraph has analysed the item. $warnings is undef for a copy of a function.
sub analyse ($program, $item, $warnings = undef) {
    my ($function, $number) = ($item->{function}, 0);
    return if $function->{syncs};
    my $uses = uses_in($program, $item);
    for my $spawn (@{$function->{spawns}}) {
        $spawn->{callee} = defined_callee($program, $spawn->{call});
        $spawn->{given}  = [$uses->at($spawn->{call})];
    }
    _choose_claims($item, @{$function->{spawns}});
    _claim_other_memory($item, @{$function->{spawns}}) if !_is_in_cycle($program, $item);
    for my $spawn (@{$function->{spawns}}) {
        my ($callee, $obstacle) = ($spawn->{callee}, obstacle_to($program, $item, $spawn));
        $warnings->give(serial => $spawn->{token}, "this call runs at once, since $obstacle")
            if $obstacle && $warnings;
        next if $obstacle;
        my %is_claimed = map { $_->{argument} => 1 } @{$spawn->{claims}};
        $_->{is_claimed} = $is_claimed{$_->{argument} // ''} && !$_->{is_indirect} for @{$spawn->{given}};
        push @{$spawn->{given}},
            {%{$uses->of_object($_, {'' => $WRITE})}, is_result => 1, fold => _fold($spawn)}
            for _result($spawn);
        @{$spawn}{qw(is_task number is_recursive)} = (1, ++$number, _is_in_cycle($program, $item));
        $spawn->{is_deep} = $callee && summary_of_uses($program, $callee)->{is_deep};
        $spawn->{makes}   = _may_make($program, $callee);
    }
    return $function->{syncs} = Gears::Analysis::Spawns::Syncs::find($program, $item, $warnings);
}

sub _may_make ($program, $callee) {
    return 1 if !$callee || any { $callee->{reach}{$_} } qw(makes wraps calls_unknown);
    return any { Gears::Front::Survey::of($program)->{is_called}{"gears_$_"} } qw(new_at map_file);
}

sub _fold ($spawn) { return $spawn->{write} && $spawn->{write}{operator} =~ tr/-=/+/dr }

sub _result ($spawn) {
    return $spawn->{write}{left} if $spawn->{write};
    my $symbol = ($spawn->{declare} // return)->{symbol};
    return {kind => 'variable', symbol => $symbol, %{$symbol}{qw(type token)}};
}

# ---- Claims ----

# A data gear that is also given from the middle, as in `par sort(a, h); par sort(a + h, n - h);`, is meant to be
# divided. It is not claimed, but what is given all of it still waits for the like.
sub _choose_claims ($item, @spawns) {
    my @all        = map { @{$_->{given}} } @spawns;
    my %is_divided = map { $_->{key} => 1 } map { @{$_->{sources}} } grep { _is_interior($_) } @all;
    my $is_indexed = any { $_->{kind} eq 'index' } @{$item->{forms}};
    for my $spawn (@spawns) {
        $spawn->{claims} = [];
        for my $use (grep { $_->{pointer} && !$_->{is_indirect} } @{$spawn->{given}}) {
            my @sources = @{$use->{sources}};
            $use->{is_ordered} = $use->{extent} eq 'section';
            next if !@sources || !all { _is_data_gear($item, $_) && !$_->{is_shifted} } @sources;
            next if _is_interior($use);
            $use->{is_ordered} = 1;
            next if $is_indexed || any { $is_divided{$_->{key}} || _mode($_) eq 'reduce' } @sources;
            push @{$spawn->{claims}}, _claim($spawn, $use);
        }
    }
    return;
}

# Sections of other memory are ordered by syncs, which cost less than claims. But where calls form stages, a sync would
# hold back all the later ones. A claim is no help to a call that finds the same memory by another way.
sub _claim_other_memory ($item, @spawns) {
    my @all = map { @{$_->{given}} } @spawns;
    return if any { $_->{kind} eq 'index' } @{$item->{forms}};
    my %is_divided =
        map { $_->{key} => 1 } map { @{$_->{sources}} } grep { ($_->{extent} // '') ne 'section' } @all;
    return if any {
        $_->{is_indirect} || any { /\Adeep / } keys %{$_->{effects}}
    } @all;
    my @claims;
    for my $spawn (@spawns) {
        my %is_claimed = map { $_->{argument} => 1 } @{$spawn->{claims}};
        push @claims, map { [$spawn, $_] }
            grep {
            !$is_claimed{$_->{argument}} && !any { $is_divided{$_->{key}} } @{$_->{sources}}
            }
            grep { $_->{pointer} && $_->{argument}{section} } @{$spawn->{given}};
    }
    return if @claims < 2;
    push @{$_->[0]{claims}}, {%{_claim(@$_)}, is_any_memory => 1} for @claims;
    return;
}

sub _is_interior ($use) {
    return 0 if $use->{is_indirect} || $use->{extent} eq 'section';
    return $use->{object} || $use->{is_offset} || any { $_->{is_shifted} } @{$use->{sources}};
}

sub _mode ($source) {
    my $parameter = $source->{class} eq 'entry' && $source->{symbol}{parameter};
    return $parameter && $parameter->{element} ? $parameter->{mode} : '';
}

# A function that claims must have tests of its own at its touches; see Touches::Functions.
sub _is_data_gear ($item, $source) {
    return _mode($source) if $source->{class} ne 'fresh';
    return makes_data_gear($source->{node}) && ($item->{declarations} || $item->{reach}{makes});
}

sub _claim ($spawn, $use) {
    my $arguments = $spawn->{call}{arguments};
    my $position  = first { $arguments->[$_] == $use->{argument} } keys @$arguments;
    my $writes = any { !/\Adeep / && $use->{effects}{$_} & ($WRITE | $SHARED_WRITE) } keys %{$use->{effects}};
    my $own    = $use->{base}{symbol} && $use->{base}{symbol}{parameter};

    # A member's array lies inside its data gear, so the section does not count from the start of that.
    my $array = $use->{argument}{section} && $use->{argument}{left};
    return {
        argument      => $use->{argument},
        position      => $position,
        mode          => $writes && (!any { _mode($_) eq 'in' } @{$use->{sources}}) ? 'inout'      : 'in',
        own_slot      => $own    && $own->{element}                                 ? $own->{slot} : undef,
        is_any_memory => $array  && $array->{kind} ne 'variable',
    };
}

# ---- Recursion: Tarjan's strongly connected components, by position, which a copy shares ----

sub _is_in_cycle ($program, $item) {
    my $state = $program->{cycles} //= {count => 0, stack => []};
    _visit($state, $item) if !$state->{order}{$item->{position}};
    return $state->{is_in_cycle}{$item->{position}};
}

# Gives the earliest open item that it reaches.
sub _visit ($state, $item) {
    my ($position, $depth) = ($item->{position}, scalar @{$state->{stack}});
    my $earliest = my $order = $state->{order}{$position} = ++$state->{count};
    push @{$state->{stack}}, $position;
    for my $used (map { $_->{item} } @{$item->{uses} // []}) {
        $state->{is_in_cycle}{$position} = 1 if $used->{position} == $position;
        my $reached = $state->{order}{$used->{position}} // _visit($state, $used);
        $earliest = $reached if $reached < $earliest;
    }
    return $earliest if $earliest < $order;
    my @component = splice @{$state->{stack}}, $depth;
    $state->{order}{$_}       = ~0 for @component;
    $state->{is_in_cycle}{$_} = 1  for @component > 1 ? @component : ();
    return ~0;
}

1;
