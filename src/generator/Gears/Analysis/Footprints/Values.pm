package Gears::Analysis::Footprints::Values;

# C's integers and pointers, as polynomials. A value is undef if nothing is known, or else {polynomial, goals}.
# Provided that the goals hold (see Ranges):
#   an integer equals its polynomial modulo the size of its type, and outright if it `is_exact`. A truth value
#     also has its `test` (see Paths)
#   a pointer has a `base`, and lies that many bytes past it, modulo 2^64. Its polynomial may be undef
# So wrapping costs nothing until the exact value matters, as when it is widened, compared or divided.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max min uniq);

use Gears::Analysis::Footprints::Paths       qw(goal negated UNKNOWN_TEST);
use Gears::Analysis::Footprints::Polynomials qw(
    constant constant_of difference interval level_of newest operation plus product scaled sign_of
    split_by sum varying atoms_of LIMIT
);
use Gears::Analysis::Footprints::Ranges qw(fact);
use Gears::Front::Semantics::Types      qw(is_bool);

our @EXPORT_OK = qw(
    is_tracked range_of number exactly ranged unknown exact converted calculated compared truth_of truth_value shifted
    either
);

my $MOST_GOALS = 48;

sub is_tracked ($type) { return $type->{kind} eq 'integer' && $type->{size} <= 8 && !$type->{problem} }

sub range_of ($type) {
    return (0, 1) if is_bool($type);
    my $bits = 8 * $type->{size};
    return $type->{is_unsigned} ? (0, ~0 >> 64 - $bits) : (-(1 << $bits - 1), ~0 >> 65 - $bits);
}

sub _usable_range ($type) {
    my ($low, $high) = range_of($type);
    return (max($low, -LIMIT / 2), min($high, LIMIT / 2));
}

sub exactly ($polynomial, @goals) { return {polynomial => $polynomial, goals => \@goals, is_exact => 1} }

sub number ($number, $type) {
    return unknown($type) if abs $number > LIMIT;
    return {polynomial => constant($number), goals => [], is_exact => $number >= 0 || !$type->{is_unsigned}};
}

# A new atom in this range. $describe gives more facts about it.
sub _described ($low, $high, $describe, %fields) {
    my $polynomial = varying(low => $low, high => $high, %fields);
    my @facts      = $describe ? $describe->($polynomial) : ();
    push @facts, fact(plus($polynomial,             -$low)) if $low > -LIMIT;
    push @facts, fact(plus(scaled($polynomial, -1), $high)) if $high < LIMIT;
    newest($polynomial)->{facts} = \@facts;
    return exactly($polynomial);
}

# The level of an atom that these determine. It is then the same in every round of a loop that starts later.
sub _level_after (@polynomials) { return level_of(@polynomials) + 1 / 1024 }

sub ranged ($low, $high) { return _described($low, $high, undef) }

sub unknown ($type) { return is_tracked($type) ? _described(range_of($type), undef) : undef }

sub _within ($path, $polynomial, $low, $high) {
    return goal($path, plus($polynomial, -$low)), goal($path, plus(scaled($polynomial, -1), $high));
}

sub exact ($path, $value, $type) {
    return $value if $value->{is_exact};
    my $polynomial = $value->{polynomial};
    return exactly($polynomial, @{$value->{goals}}, _within($path, $polynomial, _usable_range($type)));
}

sub _fits ($polynomial, $type) {
    my ($low, $high, $least, $most) = (interval($polynomial), range_of($type));
    return $low >= $least && $high <= $most;
}

sub _goals (@values) {
    return uniq map { @{$_->{goals}} } @values;
}

# A byte or a short that may have wrapped is best known by its range.
sub converted ($path, $value, $from, $to) {
    return undef        if !is_tracked($to);    ## no critic (ProhibitExplicitReturnUndef)
    return unknown($to) if !$value        || !is_tracked($from);
    return $value       if $value->{test} || $from->{name} eq $to->{name};
    return truth_value(truth_of($path, $value, $from)) if is_bool($to);
    $value = exact($path, $value, $from) if $to->{size} > $from->{size};
    my $holds_all = $to->{size} > $from->{size} && ($from->{is_unsigned} || !$to->{is_unsigned});
    my $is_exact  = $holds_all || _fits($value->{polynomial}, $to);
    return !$is_exact && $to->{size} < 4 ? unknown($to) : {%$value, is_exact => $is_exact};
}

# ---- Arithmetic ----

my %RING = ('+' => \&_recombined, '-' => \&difference, '*' => \&product);
my %RULE = (
    '<<' => sub ($path, $x, $y, $type) { calculated($path, '*', $x, _power($path, $y, $type), $type) },
    '>>' => sub ($path, $x, $y, $type) { _quotient($path, $x, _power($path, $y, $type), $type) },
    '/'  => \&_quotient,
    '%'  => \&_remainder,
    '&'  => \&_masked,
    map {
        my $operator = $_;
        $_ => sub (@operands) { _mixed($operator, @operands) }
    } qw(| ^)
);

# The operands have the type already.
sub calculated ($path, $operator, $x, $y, $type) {
    return $RULE{$operator}->($path, $x, $y, $type) if !$RING{$operator};
    my @goals      = _goals($x, $y);
    my $polynomial = $RING{$operator}->($x->{polynomial}, $y->{polynomial}, $operator eq '+' ? \@goals : ());
    return @goals > $MOST_GOALS ? unknown($type) : {polynomial => $polynomial, goals => \@goals};
}

# The sum, in which `i / w * w + i % w` is `i` again.
sub _recombined ($x, $y, $goals) {
    my $sum   = sum($x, $y);
    my @atoms = grep { $_->{division} } atoms_of($sum);
    for my $remainder (grep { $_->{is_remainder} } @atoms) {
        my ($dividend, $divisor, @more) = @{$remainder->{division}};
        my ($times, $rest) = split_by($sum, $remainder);
        for my $quotient (grep { !$_->{is_remainder} } @atoms) {
            my ($factor, $others) = split_by($rest, $quotient);
            my ($its_dividend, $its_divisor, @its_goals) = @{$quotient->{division}};
            next
                if grep { %$_ } difference($dividend, $its_dividend), difference($divisor, $its_divisor),
                difference($factor, product($times, $divisor));
            push @$goals, @more, @its_goals;
            return sum($others, product($times, $dividend));
        }
    }
    return $sum;
}

sub _power ($path, $exponent, $type) {
    my ($polynomial, $most) =
        ($exponent->{polynomial}, min(8 * $type->{size} - 2 + !!$type->{is_unsigned}, 61));
    my $bits = constant_of($polynomial);
    return unknown($type) if level_of($polynomial) || defined $bits && ($bits < 0 || $bits > $most);
    return exactly(defined $bits ? constant(1 << $bits) : operation('<<', constant(1), $polynomial),
        _goals($exponent), _within($path, $polynomial, 0, $most));
}

# The polynomial of a value, and the goals that show it to be exact and at least $least.
sub _at_least ($path, $value, $type, $least) {
    $value = exact($path, $value, $type);
    return $value->{polynomial}, _goals($value), goal($path, plus($value->{polynomial}, -$least));
}

sub _quotient ($path, $x, $y, $type) {
    my ($dividend, @goals)   = _at_least($path, $x, $type, 0);
    my ($divisor,  @divides) = _at_least($path, $y, $type, 1);
    push @goals, @divides;
    return exactly(operation('/', $dividend, $divisor), @goals) if !level_of($dividend, $divisor);
    my ($low, $high) = range_of($type);
    my $by       = !@divides && constant_of($divisor) || 1;
    my $describe = sub ($quotient) {
        my $left = difference($dividend, product($quotient, $divisor));
        return map { fact($_, \@goals) } $left, plus(difference($divisor, $left), -1), $low ? $quotient : ();
    };
    return _described(
        $low, $high < LIMIT || $by > 4 ? ($high - $high % $by) / $by : $high,
        $describe,
        division => [$dividend, $divisor, @goals],
        level    => _level_after(map { $_->{polynomial} } $x, $y, @goals)
    );
}

sub _remainder ($path, $x, $y, $type) {
    my ($dividend, @goals)   = _at_least($path, $x, $type, 0);
    my ($divisor,  @divides) = _at_least($path, $y, $type, 1);
    return exactly(difference($dividend, product($divisor, operation('/', $dividend, $divisor))),
        @goals, @divides)
        if !level_of($dividend, $divisor);
    my $describe = sub ($left) {
        return fact(plus(difference($divisor, $left), -1), \@divides),
            fact(difference($dividend, $left), \@goals, is_speculative => 1),
            $type->{is_unsigned} ? () : fact($left, \@goals);
    };
    my ($low, $high) = range_of($type);
    my $by = !@divides && constant_of($divisor);
    return _described(
        $by ? (max($low, 1 - $by), $by - 1) : ($low, $high),
        $describe,
        division     => [$dividend, $divisor, @goals, @divides],
        is_remainder => 1
    );
}

sub _masked ($path, $x, $y, $type) {
    my $unit = -(constant_of($y->{polynomial}) // 0);
    if ($unit > 0 && !($unit & $unit - 1) && !level_of($x->{polynomial})) {
        my $rounded = scaled(operation('/', $x->{polynomial}, constant($unit)), $unit);
        return {polynomial => $rounded, goals => [_goals($x, $y)]};
    }
    my @masks = map { [_at_least($path, $_, $type, 0)] } $x, $y;
    return exactly(operation('&', map { $_->[0] } @masks), map { @{$_}[1 .. $#$_] } @masks)
        if !level_of(map { $_->[0] } @masks) && !grep { (interval($_->[0]))[1] < 0 } @masks;
    my ($low, $high) = range_of($type);
    ($low, $high) = (0, min($high, (interval($_->[0]))[1])) for grep { @$_ == 1 } @masks;
    my $describe = sub ($result) {
        return map {
            my ($mask, @goals) = @$_;
            map { fact($_, \@goals, is_speculative => level_of($mask)) } difference($mask, $result),
                $low
                ? $result
                : ()
        } @masks;
    };
    return _described($low, $high, $describe);
}

sub _mixed ($operator, $path, $x, $y, $type) {
    my ($one,   @goals) = _at_least($path, $x, $type, 0);
    my ($other, @more)  = _at_least($path, $y, $type, 0);
    push @goals, @more;
    return exactly(operation($operator, $one, $other), @goals) if !level_of($one, $other);
    my ($low, $high) = range_of($type);
    if (!@goals) {
        my ($most, $ones) = (max(map { (interval($_))[1] } $one, $other), 0);
        $ones = 2 * $ones + 1 while $ones < $most && $ones < $high;
        ($low, $high) = (0, $ones);
    }
    return _described($low, $high, undef);
}

# A pointer moved by a number of elements.
sub shifted ($path, $pointer, $count, $type, $size) {
    my $base = ($pointer // return)->{base} // return;
    return {base => $base, goals => []} if !$pointer->{polynomial} || !$count || !$size || !is_tracked($type);
    $count = exact($path, $count, $type) if $type->{size} < 8;
    my @goals      = _goals($pointer, $count);
    my $polynomial = _recombined($pointer->{polynomial}, product($count->{polynomial}, $size), \@goals);
    return {base => $base, polynomial => $polynomial, goals => \@goals};
}

# The value that is one of these two, each [value, facts]. It is no newer than what decides between them,
# if that is known: the facts $decides.
sub either ($type, $decides, @choices) {
    my $base  = $choices[0][0]{base};
    my @cases = map {
        my ($value, $path) = @$_;
        return {base => $base, goals => []} if !$value->{polynomial};
        +{%{$base ? $value : exact($path, $value, $type)}{qw(polynomial goals)}, facts => $path->{facts}};
    } @choices;
    my @goals  = $decides ? _goals(@cases, @$decides)                            : ();
    my @inputs = $decides ? (map { $_->{polynomial} } @cases, @$decides, @goals) : ();
    my @level  = $decides ? (level => _level_after(@inputs))                     : ();
    return {base => $base, polynomial => varying(cases => \@cases, @level), goals => []} if $base;
    my ($one, $other) = map { $_->{polynomial} } @cases;
    if ($decides && !level_of(@inputs) && @$decides == 1) {
        my $excess = difference($one, $other);
        for my $sign (1, -1) {
            my $slack = constant_of(difference(scaled($excess, $sign), $decides->[0]{polynomial})) // next;
            return exactly(operation($sign > 0 ? 'max' : 'min', $one, $other), @goals)
                if $slack == 0 || $slack == 1;
        }
    }
    return _described(range_of($type), undef, cases => \@cases, @level);
}

# ---- Tests ----

sub _side (@facts) { return {facts => \@facts, suffices => \@facts} }

# An unsigned value that has wrapped below zero is huge, so `x - 1 < n` also shows that x is not 0.
sub _below ($path, $x, $y, $type, $gap) {
    my @goals  = _goals(map { exact($path, $_, $type) } $x, $y);
    my $excess = plus(difference($y->{polynomial}, $x->{polynomial}), -$gap);
    return _side(fact($excess, \@goals))
        if !$type->{is_unsigned} || $x->{is_exact} || (interval($x->{polynomial}))[0] >= 0;
    my $most = (_usable_range($type))[1];
    @goals = (
        _goals($x, $y),
        _within($path, $x->{polynomial}, -($most >> 1), $most),
        _within($path, $y->{polynomial}, 0,             $most >> 1)
    );
    return _side(map { fact($_, \@goals) } $excess, $x->{polynomial});
}

# `x != n - 1` shows that x < n - 1, if x is never more.
sub _equal ($path, $x, $y, $type) {
    my @goals  = _goals(map { exact($path, $_, $type) } $x, $y);
    my $excess = difference($x->{polynomial}, $y->{polynomial});
    my @sides  = ($excess, scaled($excess, -1));
    my $atom   = newest($excess);
    my $is_up  = (interval($sides[1]))[0] < 0
        && ((interval($excess))[0] >= 0
        || sign_of($atom ? (split_by($excess, $atom))[0] : $excess) == ($atom ? -1 : 1));
    my $apart      = $sides[$is_up ? 0 : 1];
    my @never_less = goal($path, $apart);
    return {
        yes => _side(map { fact($_, \@goals) } @sides),
        no  => {
            facts    => [fact(plus($apart, -1), [@goals, @never_less], is_speculative => scalar @never_less)],
            suffices => [fact(plus($apart, -1), [@goals])]
        }
    };
}

# The operands have the type already.
sub compared ($path, $operator, $x, $y, $type) {
    return _equal($path, $x, $y, $type)          if $operator eq '==';
    return negated(_equal($path, $x, $y, $type)) if $operator eq '!=';
    ($x, $y) = ($y, $x) if $operator =~ />/;
    my $gap = $operator =~ /=/ ? 0 : 1;
    return {yes => _below($path, $x, $y, $type, $gap), no => _below($path, $y, $x, $type, 1 - $gap)};
}

sub truth_of ($path, $value, $type) {
    return UNKNOWN_TEST if !$value || !is_tracked($type);
    return $value->{test} // compared($path, '!=', $value, number(0, $type), $type);
}

sub truth_value ($test) { return {%{_described(0, 1, undef)}, test => $test} }

1;
