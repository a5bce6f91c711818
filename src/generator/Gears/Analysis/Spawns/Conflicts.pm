package Gears::Analysis::Spawns::Conflicts;

# Compares a node's uses with what the outstanding spawns were given, for Syncs, which tells it where it is.

use Gears::Front::Pragmas;

use List::Util qw(any first max);

use Gears::Analysis::Effects         qw(effects_of function_effects);
use Gears::Analysis::Origins         qw(base_of);
use Gears::Analysis::Origins::Slots  qw(is_for_sharing points_to_object);
use Gears::Analysis::Spawns::Overlap qw(all_bits conflict);
use Gears::Analysis::Spawns::Pairs   qw(pair_conflict);
use Gears::Analysis::Spawns::Sources qw(outermost);
use Gears::Analysis::Spawns::Uses    qw(uses_in);
use Gears::Front::Tree               qw(contains nodes_in);

sub new ($class, $program, $item, @tasks) {
    my $uses = uses_in($program, $item);
    my $self = bless {
        program => $program,
        item    => $item,
        uses    => $uses,
        sources => $uses->{sources},
        tasks   => [undef, @tasks],
        fresh   => {},
        serial  => {}
        },
        $class;
    $self->{is_passed_on} = {%{$uses->{sources}{is_stored} // {}}};
    $self->{declared}     = [grep { $_->{kind} eq 'declare' } nodes_in($item->{function}{body})];
    $self->{declared_at}  = {map { $_->{symbol} => $_->{first} } @{$self->{declared}}};
    return $self
        if !any { !$_->{is_result} || $_->{extent} ne 'whole' || $_->{object}{symbol}{is_addressed} }
        map { @{$_->{given}} } @tasks;
    for my $use (map { $uses->at($_) } grep { !_is_task($_) } $uses->nodes) {
        for my $source (@{$use->{sources}}) {
            $self->{is_passed_on}{$source->{key}} = 1 if $use->{call};
            $self->{behind}{$source->{root}{key}}{$source->{hop}} |= all_bits($use->{effects})
                if $source->{root};
        }
    }
    return $self;
}

sub _is_task ($node) { return $node->{kind} eq 'call' && $node->{spawn} && $node->{spawn}{is_task} }

# ---- What has been allocated since the last spawn is no spawn's ----

sub note_assignment ($self, $symbol, $value) {
    delete $self->{fresh}{$symbol};
    return
           if !$symbol->{type}{to}
        || $symbol->{is_addressed}
        || @{$symbol->{assigned} // []} != 1
        || $symbol->{is_parameter};
    return if $symbol->{storage} ne 'local' || $value != ($symbol->{initializer} // 0);
    my @sources = grep { $_->{class} ne 'null' } $self->{sources}->of_pointer($value);
    my $made    = (base_of($value))[0];
    return $self->{fresh}{$symbol} =
        @sources == 1 && $sources[0]{class} eq 'fresh' && $sources[0]{node} == $made;
}

sub forget_fresh ($self) { return $self->{fresh} = {} }

sub note_spawn ($self, $spawn, $loops) {
    $spawn->{loops} = $loops;
    return $self->forget_fresh;
}

sub enter_loop ($self, $loop, $outstanding, $has_task) {
    $self->{before_loop}{$loop} = $outstanding;
    return $has_task && $self->forget_fresh;
}

# ---- Uses ----

# Gives a spawn that must be waited for, or else 0 and the tests that may call for that. $own is the node's spawn.
# $where has what is `outstanding`, the `loops` around, and whether it `is_stepping` the innermost.
sub at ($self, $node, $own, $where) {
    my @uses = $own ? @{$own->{given}} : map { _with_behind($self, $_, $node) } $self->{uses}->at($node);
    my @tests;
    $self->{position} = $node->{first};
    for my $use (grep { $_->{is_indirect} || !$self->{fresh}{$_->{base}{symbol} // ''} } @uses) {
        for my $spawn (@{$self->{tasks}}[sort { $a <=> $b } keys %{$where->{outstanding}}]) {
            my $place = _place($self, $spawn, $use, $where);
            for my $given (@{$spawn->{given}}) {
                next if $given->{is_claimed} && !any { /\Adeep / } keys %{$given->{effects}};
                next
                    if _has_other_element($given, $use)
                    || _has_own_element($self, $spawn, $given, $use, $where);
                my @parts =
                    $own
                    ? pair_conflict($self, [$spawn, $given], [$own, $use], $place)
                    : conflict($given, $use, $place);
                return _note_serial($self, $spawn, $given, $use, $own, $where)
                    if any { $_ eq 'sure' || !_can_compare($_, $given) || !_can_compare($_, $use) } @parts;
                push @tests, map { +{spawn => $spawn, given => $given, use => $use, part => $_} } @parts;
            }
        }
    }
    return (0, @tests);
}

# Loading a pointer from what was given leads to the memory behind it.
sub _with_behind ($self, $use, $node) {
    return $use if $use->{call} || !$use->{object} || !points_to_object($node->{type} // {});
    my $bits = all_bits(
        {
            map  { $_ => $self->{behind}{$_->{root}{key}}{$_->{hop}} // 0 }
            grep { $_->{root} } $self->{sources}->of_pointer($node)
        }
    );
    return $bits ? {%$use, behind => {'deep ' . (outermost($node))[1] => $bits}} : $use;
}

sub _place ($self, $spawn, $use, $where) {
    my @around  = @{$spawn->{loops} // []};
    my $in_loop = any {
        my $loop = $_;
        any { $_ == $loop } @around
    } @{$where->{loops}};
    my $is_twin = $use->{call} && ($use->{call}{name} // '') eq ($spawn->{call}{name} // '');
    my $last    = $where->{loops}[-1];
    my $is_past = @around && !any { $_ == $around[-1] } @{$where->{loops}};
    return {
        in_loop    => $in_loop && !$is_past,
        after_loop => $is_past && $last && !(any { $_ == $last } @around),
        is_sharing => $in_loop && !$is_past || $is_twin || _is_amid_search($self, $spawn),
        %{$self}{is_passed_on}
    };
}

# Whether a recursion goes on after the node in hand. Its own locals are totals, which are waited for.
sub _is_amid_search ($self, $spawn) {
    return 0 if !$spawn->{is_recursive};
    return 0 if any {
               $_->{class} eq 'variable'
            && $_->{symbol}
            && $_->{symbol}{storage} eq 'local'
            && is_for_sharing($_->{symbol}{type})
        }
        map { @{$_->{sources}} } @{$spawn->{given}};
    my $name = $spawn->{call}{name} // '';
    my $last = $self->{last_call}{$name} //= max 0, map { $_->{last} }
        grep { $_->{spawn} || ($_->{name} // '') eq $name }
        @{function_effects($self->{item}{function})->{calls}};
    return $self->{position} < $last;
}

# A base is compared by its value, so it must not be a target.
sub _can_compare ($part, $use) {
    my $node = $use->{object} // $use->{pointer};
    return 0 if contains($node, qr/\Aliteral\z/);
    return $use->{pointer} || (outermost($node))[0]{kind} =~ /\A(?:variable|element|dereference)\z/
        if $part ne 'base';
    my $base = $use->{base};
    return $base->{kind} eq 'variable' || $base->{type}{to} && !contains($node, qr/\A(?:step|assign)\z/);
}

# ---- x[i], in a loop that counts with i, is no earlier turn's x[i] ----

sub _has_own_element ($self, $spawn, $given, $use, $where) {
    my $loop = ($spawn->{loops} // [])->[-1];
    return 0 if !$loop || $where->{is_stepping} || $self->{before_loop}{$loop}{$spawn->{number}};
    my ($one, $other) = map { _element($_) // return 0 } $given, $use;
    return 0 if $other->{first} < $loop->{body}{first} || $other->{first} > $spawn->{statement}{last};
    return 0 if any { $one->{$_}{symbol} != $other->{$_}{symbol} } qw(left right);
    my ($array, $index) = map { $one->{$_}{symbol} } qw(left right);
    my $changes = $loop->{changes} //= _changes($loop);
    return ($changes->{counter} // 0) == $index
        && ($array->{type}{of}
        || _is_private($array)
        && !$changes->{$array}
        && ($self->{declared_at}{$array} // 0) < $loop->{first});
}

sub _has_other_element (@uses) {
    my ($one, $other) = map { _constant_element($_) // return 0 } @uses;
    return $one->{left}{symbol} == $other->{left}{symbol} && $one->{right}{value} != $other->{right}{value};
}

sub _constant_element ($use) {
    my $node = $use->{object} // return;
    return
           if $use->{is_indirect}
        || $node->{kind} ne 'element'
        || !$node->{left}{type}{of}
        || !$node->{left}{symbol};
    return $node->{right}{kind} eq 'number' && defined $node->{right}{value} ? $node : undef;
}

# The x[i] that a use lies in, where both are variables.
sub _element ($use) {
    my $node = $use->{is_indirect} ? undef : $use->{object};
    while ($node && ($node->{kind} eq 'member' || $node->{kind} eq 'element')) {
        return $node
            if $node->{kind} eq 'element'
            && $node->{left}{kind} eq 'variable'
            && $node->{right}{kind} eq 'variable';
        $node = $node->{operand} // ($node->{left}{type}{of} && $node->{left});
    }
    return;
}

sub _is_private ($symbol) { return $symbol->{storage} eq 'local' && !$symbol->{is_addressed} }

# The set of the variables that a loop changes, and its `counter`, if only its last clause steps that.
sub _changes ($loop) {
    my %changes = map { $_->{symbol} => 1 } @{effects_of($loop->{body}, $loop->{condition} // ())->{changed}};
    my $next    = $loop->{next} // return \%changes;
    my $counter = $next->{kind} eq 'step' && $next->{operand}{symbol};
    $changes{counter} = $counter
        if $counter
        && _is_private($counter)
        && !$changes{$counter}
        && ($counter->{type}{size} // 0) >= 4
        && !contains($loop->{body}, qr/\Alabel\z/);
    $changes{$_->{symbol}} = 1 for @{effects_of($next)->{changed}};
    return \%changes;
}

# The outermost of the loops before which a test of a base could be made once.
sub steady_loop ($self, $use, @loops) {
    my $symbol = $use->{base}{symbol};
    return
           if !$symbol
        || !$symbol->{type}{to}
        || !($use->{pointer} || $use->{is_pointed})
        || !_is_private($symbol);
    return if !$symbol->{is_parameter} && !$symbol->{initializer};
    return first {
        my $loop = $_;
        $loop->{first} > ($self->{declared_at}{$symbol} // 0)
            && !any { $_->{first} > $loop->{first} && $_->{first} < $loop->{last} }
            @{$symbol->{assigned} // []}
    } @loops;
}

# ---- The end of a block ----

# Whether a block or a loop declares what an outstanding spawn may use.
sub ends_given ($self, $scope, $outstanding, $loop) {
    my @spawns = @{$self->{tasks}}[sort { $a <=> $b } keys %$outstanding] or return 0;
    my $is_in  = sub ($at) { $at && $at > $scope->{first} && $at < $scope->{last} };
    return 1 if any { defined $_->{symbol}{cleanup} && $is_in->($_->{first}) } @{$self->{declared}};
    for my $spawn (@spawns) {
        for my $given (@{$spawn->{given}}) {
            next if $given->{is_indirect} && $given->{object};
            my $local = first {
                $_->{class} eq 'variable'
                    && $is_in->(
                      $_->{symbol}
                    ? $_->{symbol}{storage} eq 'local' && $self->{declared_at}{$_->{symbol}}
                    : $_->{node}{first}
                    )
            } @{$given->{sources}} or next;
            $self->{serial}{$spawn->{number}} //=
                "each turn of the loop waits for this call, since '$local->{symbol}{name}' ends with it"
                if $local->{symbol}
                && @spawns == 1
                && $loop
                && $loop->{body} == $scope
                && $scope->{statements}[-1] == $spawn->{statement};
            return 1;
        }
    }
    return 0;
}

# ---- Warnings ----

sub _note_serial ($self, $spawn, $given, $use, $own, $where) {
    my $outstanding = $where->{outstanding};
    return $spawn
        if keys %$outstanding > 1
        || $outstanding->{$spawn->{number}} > 1
        || $given->{is_result}
        || $use->{is_result};
    my $call = $use->{call} // return $spawn;
    return $spawn if !$own && ($call->{name} // '') ne ($spawn->{call}{name} // return $spawn);
    my $reason =
          $given->{is_global} ? "both use '$given->{sources}[0]{symbol}{name}'"
        : !$own               ? 'that may use the same memory; if it does not, put par before it too'
        :                       'both may use the same memory; if they do not, give them sections';
    $self->{serial}{$spawn->{number}} //=
        "this call ends before the one at line $call->{token}{line} begins, since $reason";
    return $spawn;
}

# $has_company is the set of the spawns beside which something may run.
sub warn_of_serial ($self, $warnings, $has_company) {
    for my $spawn (grep { $_ } @{$self->{tasks}}) {
        next if $has_company->{$spawn->{number}};
        my $message = $self->{serial}{$spawn->{number}}
            // (%{$self->{serial}} ? next : 'the function waits for this call before it calls anything else');
        $warnings->give(serial => $spawn->{token}, $message);
    }
    return;
}

1;
