package Gears::Analysis::Footprints::Ownership;

# Whether each index of a launch has its own elements: none writes what another reads or writes.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Footprints::Conditions  qw(ALWAYS NEVER all_of any_of at_most not_negative);
use Gears::Analysis::Footprints::Paths       qw(goal);
use Gears::Analysis::Footprints::Polynomials qw(
    atoms_of constant constant_of difference key_of level_of operation plus product scaled sign_of split_by sum LIMIT
);
use Gears::Analysis::Footprints::Ranges  qw(highest lowest proof_of_goals);
use Gears::Analysis::Footprints::Strides qw(likely_orders linear_form);

our @EXPORT_OK = qw(ownership);

my $MOST_SHAPES = 32;

# The accesses have one base, and @$indices are the atoms of the launch's indices.
sub ownership ($indices, @accesses) {
    return ALWAYS if !grep { $_->{is_write} } @accesses;
    return NEVER  if grep  { !$_->{offset} } @accesses;
    return any_of(map { $_->($indices, @accesses) } \&_by_strides, \&_by_halves, \&_by_shares);
}

# `i / n` and `i % n` together tell indices apart, as `i` does.
sub _by_halves ($indices, @accesses) {
    my ($x, @others) = @$indices;
    my @halves = grep { $_->{division} && !%{difference($_->{division}[0], {$x->{letter} => 1})} }
        atoms_of($accesses[0]{offset});
    return NEVER if @halves != 2 || !$halves[0]{is_remainder} == !$halves[1]{is_remainder};
    my @divisors = map { $_->{division}[1] } @halves;
    return NEVER if level_of(@divisors) || %{difference(@divisors)};
    return all_of(proof_of_goals(map { _goals_of($_) } @halves), _by_strides([@halves, @others], @accesses));
}

sub _goals_of ($atom) { return @{$atom->{division}}[2 .. $#{$atom->{division}}] }

# Each index has a share of the elements, as in `for (j = n * i / parts; j < n * (i + 1) / parts; j++)`.
sub _by_shares ($indices, @accesses) {
    my ($x, @others) = @$indices;
    my (%kinds, @conditions);
    for my $access (@accesses) {
        my ($within, $first, $round, @more) = linear_form($access->{offset});
        return NEVER if !$round || @more || !$first->[0]{division} || %{difference($first->[1], $round->[1])};
        my ($dividend, $divisor) = @{$first->[0]{division}};
        my ($step,     $rest)    = split_by($dividend, $x);
        return NEVER
            if $first->[0]{is_remainder} || !$round->[0]{is_swept} || level_of($step, $rest, $divisor);
        my $limit =
            _limit($access, {map { $_->[0]{letter} => 1 } $first, $round}, sum($dividend, $step), $divisor);
        $kinds{join ' ', map { key_of($_) } $dividend, $divisor, $first->[1]} = 1;
        push @conditions, $limit,
            proof_of_goals(@{$access->{goals}}, _goals_of($first->[0]), _is_near($access)),
            not_negative($step), at_most({}, $within), at_most(sum($within, $access->{size}), $first->[1]);
    }
    for my $index (@others) {
        my ($last, $has_last) = highest({$index->{letter} => 1}, []);
        push @conditions, $has_last, at_most($last, {});
    }
    return keys %kinds == 1 ? all_of(@conditions) : NEVER;
}

# The condition under which an access has a subscript below this quotient.
sub _limit ($access, $subscript, $dividend, $divisor) {
    my @conditions;
    for my $fact (@{$access->{path}{facts}}) {
        my $end = plus(sum($fact->{polynomial}, $subscript), 1);
        my ($atom) = atoms_of($end);
        next
            if !$atom
            || !$atom->{division}
            || $atom->{is_remainder}
            || %{difference($end, {$atom->{letter} => 1})};
        next
            if %{difference($atom->{division}[0], $dividend)}
            || %{difference($atom->{division}[1], $divisor)};
        push @conditions, proof_of_goals(@{$fact->{goals}}, _goals_of($atom));
    }
    return any_of(@conditions);
}

# Addresses wrap, so offsets that are far apart might meet.
sub _is_near ($access) {
    return map { goal($access->{path}, plus(scaled($access->{offset}, $_), LIMIT >> 1)) } 1, -1;
}

sub _by_strides ($indices, @accesses) {
    my (@shapes, %shapes, @conditions);
    for my $access (@accesses) {
        my $shape = _shape($indices, $access, \@conditions) // return NEVER;
        push @shapes, $shape if !$shapes{$shape->{key}};
        ($shapes{$shape->{key}} //= $shape)->{is_write} ||= $access->{is_write};
    }
    return NEVER if @shapes > $MOST_SHAPES;
    while (my $one = shift @shapes) {
        push @conditions, map { _apart($one, $_) } grep { $one->{is_write} || $_->{is_write} } $one, @shapes;
    }
    return all_of(@conditions);
}

sub _digit ($atom, $stride, $facts, $conditions) {
    my $sign  = sign_of($stride) || 1;
    my $digit = {$atom->{letter} => $sign};
    my ($low,  $has_low)  = lowest($digit, $facts)  or return;
    my ($high, $has_high) = highest($digit, $facts) or return;
    push @$conditions, $has_low, $has_high, not_negative(scaled($stride, $sign));
    return {stride => scaled($stride, $sign), sign => $sign, low => $low, high => $high};
}

# Gives {start, size, indices, inner}: a digit for each index, and those of all else that varies, by stride.
sub _shape ($indices, $access, $conditions) {
    my ($size,  $facts) = ($access->{size}, $access->{path}{facts});
    my ($start, @terms) = linear_form($access->{offset}) or return;
    return if level_of($size);
    push @$conditions, proof_of_goals(@{$access->{goals}}, _is_near($access));
    my %stride = map { $_->[0] => $_->[1] } @terms;
    my @digits = map { _digit($_, delete $stride{$_} // {}, $facts, $conditions) // return } @$indices;
    my %inner;
    for my $term (grep { $stride{$_->[0]} } @terms) {
        my $digit = _digit(@$term, $facts, $conditions) // return;
        my $known = $inner{key_of($digit->{stride})} //= {%$digit, low => {}, high => {}};
        $known->{$_} = sum($known->{$_}, $digit->{$_}) for qw(low high);
    }
    my @parts = (
        $start, $size,
        map { (@{$_}{qw(stride low high)}, constant($_->{sign})) } @digits,
        @inner{sort keys %inner}
    );
    return {
        start   => $start,
        size    => $size,
        indices => \@digits,
        inner   => \%inner,
        key     => join ' ',
        map { key_of($_) } @parts
    };
}

# How far one digit can lie above and below the other.
sub _between ($one, $other, %fields) {
    ($one, $other) = map { $_ // {low => {}, high => {}} } $one, $other;
    return {
        stride => $one->{stride} // $other->{stride},
        above  => difference($one->{high},   $other->{low}),
        below  => difference($other->{high}, $one->{low}),
        %fields
    };
}

sub _is_zero ($digit) {
    return all_of(map { at_most($digit->{$_}, {}) } qw(above below));
}

# Under `if (i == n)`, a[n] is a[i]. Gives the digit with the stride of the other, if it is `ahead` by that.
sub _pinned ($digit, $like, $ahead, $conditions) {
    my $value = operation('/', $ahead, $like->{stride});
    my $index = scaled($value, $like->{sign});
    push @$conditions, at_most($index, $digit->{low}), at_most($digit->{high}, $index);
    return {%$like, low => $value, high => $value};
}

sub _apart ($one, $other) {
    ($one, $other) = ($other, $one)
        if grep { !%{$other->{indices}[$_]{stride}} && %{$one->{indices}[$_]{stride}} }
        keys @{$one->{indices}};
    my ($distance, @digits, @conditions) = difference($one->{start}, $other->{start});
    for my $at (keys @{$one->{indices}}) {
        my @pair = map { $_->{indices}[$at] } $one, $other;
        if (!%{$pair[0]{stride}} && constant_of($pair[1]{stride})) {
            $pair[0] = _pinned(@pair, $distance, \@conditions);
            $distance = difference($distance, product(@{$pair[0]}{qw(stride low)}));
        }
        return NEVER if $pair[0]{sign} != $pair[1]{sign} || %{difference(map { $_->{stride} } @pair)};
        my $digit = _between(@pair, is_index => 1);
        if   (%{$digit->{stride}}) { push @digits,     $digit }
        else                       { push @conditions, _is_zero($digit) }
    }
    my %strides = map { %{$_->{inner}} } $one, $other;
    my $near    = $distance->{''} // 0;
    $near = 0 if grep { abs $near >= (constant_of($_->{stride}) // ~0) } @digits;
    unshift @digits, map { _between($one->{inner}{$_}, $other->{inner}{$_}) } sort keys %strides;

    # A long way between the two, as in a[i] and a[i + half], is one more digit.
    if (my $sign = sign_of(my $far = plus($distance, -$near))) {
        push @digits, {stride => scaled($far, $sign), above => constant($sign), below => constant(-$sign)};
    }
    my @reach = (plus($one->{size}, $near), plus($other->{size}, -$near));
    return all_of(@conditions, any_of(map { _separates(@reach, @$_) } likely_orders(@digits)));
}

# From the first index on, each stride must clear all that the shorter ones can add.
sub _separates ($above, $below, @digits) {
    my ($matters, @conditions);
    for my $digit (@digits) {
        my $stride = $digit->{stride};
        push @conditions, any_of(all_of(map { at_most($_, $stride) } $above, $below), _is_zero($digit))
            if $matters ||= $digit->{is_index};
        $above = sum($above, product($stride, $digit->{above}));
        $below = sum($below, product($stride, $digit->{below}));
    }
    return all_of(@conditions);
}

1;
