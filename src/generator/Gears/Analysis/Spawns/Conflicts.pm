package Gears::Analysis::Spawns::Conflicts;

# Compares a node's uses with what the outstanding spawns were given, for Syncs, which tells it where it is.

use Gears::Front::Pragmas;

use List::Util qw(any first);

use Gears::Analysis::Effects         qw(effects_of);
use Gears::Analysis::Origins         qw(base_of);
use Gears::Analysis::Origins::Slots  qw(points_to_object);
use Gears::Analysis::Spawns::Overlap qw(all_bits conflict writes_same);
use Gears::Analysis::Spawns::Sources qw(outermost);
use Gears::Analysis::Spawns::Uses    qw(uses_in);
use Gears::Front::Tree               qw(contains nodes_in);

sub new ($class, $program, $item, @tasks) {
    my $uses = uses_in($program, $item);
    my $self = bless {uses => $uses, sources => $uses->{sources}, tasks => [undef, @tasks], fresh => {}},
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
    for my $use (grep { $_->{is_indirect} || !$self->{fresh}{$_->{base}{symbol} // ''} } @uses) {
        for my $spawn (@{$self->{tasks}}[sort { $a <=> $b } keys %{$where->{outstanding}}]) {
            my $place = _place($self, $spawn, $use, $where);
            for my $given (grep { !$own || _is_ordered($_, $use) } @{$spawn->{given}}) {
                next if $given->{is_claimed} && !any { /\Adeep / } keys %{$given->{effects}};
                next if _has_own_element($self, $spawn, $given, $use, $where);
                my @parts = conflict($given, $use, $place);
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

# Two spawns are ordered only by their results, by sections and data gears, and by a plain global.
sub _is_ordered ($given, $use) {
    return 1                         if $given->{is_result} || $use->{is_result};
    return writes_same($given, $use) if $given->{is_global}  && $use->{is_global};
    return 0                         if $given->{is_claimed} && $use->{is_claimed};
    return $given->{is_ordered} && $use->{is_ordered} || $use->{is_claimed};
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
        is_sharing => $in_loop && !$is_past || $is_twin || $spawn->{is_recursive},
        %{$self}{is_passed_on}
    };
}

# A base is compared by its value, so it must not be a target.
sub _can_compare ($part, $use) {
    my $node = $use->{object} // $use->{pointer};
    return 0 if contains($node, qr/\Aliteral\z/);
    return $use->{pointer} || (outermost($node))[0]{kind} =~ /\A(?:variable|element|dereference)\z/
        if $part eq 'extent';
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
    my ($call, $outstanding) = ($use->{call}, $where->{outstanding});
    my $name = $spawn->{call}{name} // return $spawn;
    if ($own && $given->{is_global} && $use->{is_global}) {
        $self->{serial}{$own->{number}} //=
            "this call waits for the one before, since both use '$given->{sources}[0]{symbol}{name}'; make that atomic, or return a result";
    }
    elsif (!$own
        && $call
        && ($call->{name} // '') eq $name
        && !$given->{is_result}
        && keys %$outstanding == 1
        && $outstanding->{$spawn->{number}} == 1)
    {
        $self->{serial}{$spawn->{number}} //=
            "this call ends before the one at line $call->{token}{line} begins, since "
            . (
            $given->{is_global}
            ? "both use '$given->{sources}[0]{symbol}{name}'"
            : 'that may use the same memory; if it does not, put par before it too'
            );
    }
    return $spawn;
}

sub warn_of_serial ($self, $warnings) {
    $warnings->give(serial => $self->{tasks}[$_]{token}, $self->{serial}{$_})
        for sort { $a <=> $b } keys %{$self->{serial} // {}};
    return;
}

1;
