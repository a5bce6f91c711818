package Gears::Backend::C::Bounds::Proofs;

# Finds the checks that footprints can make ahead, and sets on each `proved`: a C expression, constant in any
# copy of the code, that holds where the check is not needed. A check is made ahead of the launch if it can be,
# and otherwise ahead of the outermost loop that can make it.

use Gears::Front::Pragmas;

use List::Util qw(any max);

use Gears::Analysis::Bounds qw(all_checks);
use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions  qw(NEVER all_of simplified);
use Gears::Analysis::Footprints::Polynomials qw(atoms_of);
use Gears::Backend::C::Loops::Footprints     qw(c_condition);
use Gears::Backend::C::Loops::Versions       qw(add_condition add_loads can_version);
use Gears::Front::Tree                       qw(children);

# Each version doubles a loop's text, and a loop round so many others gains nothing by one.
my $MOST_NESTED = 3;

# Gives the `conditions` for the forms of a row (see Rows): on the checks that a sound launch passes, and on any
# doubtful ones. The second may name `loads` (see Footprints::Row). Gives nothing if no check is proved.
sub prove_launch ($program, $item, @checks) {
    my $launch = Gears::Analysis::Footprints->of_gear($program, $item);
    my (@usual, @doubtful, $row, @loads);
    for my $check (@checks) {
        my $condition   = _condition($launch, $check);
        my $is_doubtful = _is_doubtful($launch, $check);
        $row //= Gears::Analysis::Footprints->of_row($program, $item) if $is_doubtful;
        if ($is_doubtful && $row->loads && !_is_doubtful($row, $check)) {
            my $in_row = _condition($row, $check);
            ($condition, @loads) = ($in_row, $row->loads_in_memory) if $in_row != NEVER;
        }
        next if $condition == NEVER;
        push @{$is_doubtful ? \@doubtful : \@usual}, $condition;
        @{$check}{qw(proved is_proved_at_launch)} = ('gears_checking < ' . ($is_doubtful ? 1 : 2), 1);
    }
    return if !@usual && !@doubtful;
    return (conditions => [all_of(@usual), @doubtful ? all_of(@doubtful) : ()], loads => \@loads);
}

sub _accesses ($region, $check) {
    return
        grep { !$check->{length} || !$_->{is_write} == !$check->{is_write} }
        $region->accesses_at($check->{token});
}

sub _condition ($region, $check) {
    my @accesses = _accesses($region, $check);
    return @accesses ? $region->in_bounds(@accesses) : NEVER;
}

# Whether it rests on the range of an unknown value. `bins[byte]` is proved by 256 bins, but a sound program may
# have fewer.
sub _is_doubtful ($region, $check) {
    return any { $_->{level} && !$_->{is_swept} && !$_->{cases} }
        map { atoms_of($_->{offset} // {}) } _accesses($region, $check);
}

# $function is one of Analysis::Bounds, whose text is in $tokens. Its loops are versioned only where $guard holds.
sub prove_loops ($program, $function, $tokens, $guard) {
    my %checks_at;
    push @{$checks_at{$_->{token}}}, $_ for grep { !$_->{proved} } all_checks($function);
    return if !%checks_at;
    my $self = {program => $program, function => $function, tokens => $tokens, checks_at => \%checks_at};
    _version($self, $_, $guard) for @{_survey($self, $function->{item}{function}{body})->{loops}};
    return;
}

# Gives a statement's `checks`, its outermost `loops` (each such a hash, with its `node`), how many loops are
# `nested` in it, and whether it `is_slow`: beside a task or a `new`, a check costs nothing.
sub _survey ($self, @pending) {
    my $found = {checks => [], loops => [], nested => 0};
    while (my $node = shift @pending) {
        my $kind = $node->{kind};
        if ($kind eq 'for') {
            my $loop = {%{_survey($self, children($node))}, node => $node};
            push @{$found->{loops}},  $loop;
            push @{$found->{checks}}, @{$loop->{checks}};
            $found->{nested} = max($found->{nested}, $loop->{nested} + 1);
            $found->{is_slow} ||= $loop->{is_slow};
            next;
        }
        push @{$found->{checks}}, @{$self->{checks_at}{$node->{token}} // []}
            if $kind =~ /\A(?:element|dereference|call)\z/;
        $found->{is_slow} = 1 if $kind eq 'start' || $kind eq 'new';
        unshift @pending, children($node);
    }
    return $found;
}

sub _version ($self, $loop, $guard) {
    my ($node, @checks) = ($loop->{node}, grep { !$_->{proved} } @{$loop->{checks}});
    return if !@checks;
    if (!$loop->{is_slow} && $loop->{nested} < $MOST_NESTED && can_version($self->{tokens}, $node)) {
        my $region =
            Gears::Analysis::Footprints->of_loop($self->{program}, $self->{function}{item}, $node, 1);
        my %condition = map { $_ => _condition($region, $_) } @checks;
        @checks = grep { $condition{$_} != NEVER } @checks;
        my $condition = simplified(all_of(@condition{@checks}));
        if (@checks && $condition != NEVER) {
            my $test = c_condition($condition, sub ($atom) { _spelt($self->{function}, $atom) });
            $guard = add_condition($self->{tokens}, $node, join ' && ', $guard // (), $test);
            add_loads($self->{tokens}, $node, $region->loads);
            $_->{proved} = $guard for @checks;
        }
    }
    _version($self, $_, $guard) for @{$loop->{loops}};
    return;
}

# The mask leaves the size of any section as it is, and keeps that of no section from overflowing. A pointer
# that is made from a block has only the room of its own row.
sub _spelt ($function, $atom) {
    my $kind = $atom->{kind};
    return if $kind !~ /\A(?:count|bytes|before|after)\z/;
    my $symbol = $atom->{symbol};
    my $source = $function->{source_of}{$symbol} // return $kind =~ /count|bytes/ ? undef : '1L << 56';
    my $bounds = "gears_bounds_$source->{number}";
    return "$bounds.bytes" if $kind eq 'bytes' || $kind eq 'count' && $symbol->{parameter}{body_type};
    my $size = "($bounds.element_size + !$bounds.element_size)";
    return $symbol->{type}{to}{of} ? "($bounds.bytes + $size - 1) / $size" : "$bounds.bytes / $size"
        if $kind eq 'count';
    my $before = "(size_t)$symbol->{name} - $bounds.start";
    my $room   = $kind eq 'before' ? $before : "($bounds.bytes & (size_t)-1 >> 7) - ($before)";
    return $function->{may_meet_gaps} ? "gears_room_$kind(&$bounds.rows, $before, $room)" : $room;
}

1;
