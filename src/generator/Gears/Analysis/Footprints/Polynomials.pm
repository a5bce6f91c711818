package Gears::Analysis::Footprints::Polynomials;

# Polynomials with whole coefficients. They are exact: nothing in them wraps. A polynomial maps each monomial,
# the sorted letters of its atoms, to its coefficient, and is never changed.
#
# An atom is {letter, kind, level, low, high}; the last two bound it in every run. One of level 0 is an
# invariant, which can be worked out before the region runs:
#   value {symbol, path}   count, length, size, before, after {symbol}   first, end, index {dimension}
#   load {node}   operation {operator, operands}
# Any other varies, and is described by its `facts` and `cases` (see Ranges), which name only older atoms.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max min reduce uniq);

our @EXPORT_OK = qw(
    constant invariant varying operation sum difference scaled product plus split_by substituted rebuilt
    constant_of atoms_of newest level_of key_of interval sign_of reduced ratio terms_of LIMIT
);

sub LIMIT : prototype() { return 1 << 62 }

my $HUGE = 2**80;    # more than any 64-bit value, or any count of iterations
my ($MOST_TERMS, $MOST_DEGREE) = (24, 5);
my (@ATOMS, %OPERATIONS);

sub constant ($number) { return _checked({'' => $number}) }

sub _atom (%fields) {
    my $atom = {low => -$HUGE, high => $HUGE, level => scalar @ATOMS + 1, %fields, letter => chr @ATOMS};
    push @ATOMS, $atom;
    return {$atom->{letter} => 1};
}

# These two give a polynomial that is one new atom.
sub invariant ($kind, %fields) { return _atom(%fields, kind => $kind, level => 0) }
sub varying (%fields) { return _atom(kind => 'varying', %fields) }

# One that is too large to keep becomes an atom of which nothing is known.
sub _checked ($terms) {
    keys %$terms;
    while (my ($monomial, $coefficient) = each %$terms) {
        if    (!$coefficient)                                               { delete $terms->{$monomial} }
        elsif (abs $coefficient > LIMIT || length $monomial > $MOST_DEGREE) { return _unbounded() }
    }
    return keys %$terms > $MOST_TERMS ? _unbounded() : $terms;
}

sub _unbounded () { return varying(low => -$HUGE**8, high => $HUGE**8) }

sub _added ($one, $other, $factor) {
    my %terms = %$one;
    $terms{$_} += $factor * $other->{$_} for keys %$other;
    return _checked(\%terms);
}

sub sum (@polynomials) {
    return (reduce { _added($a, $b, 1) } @polynomials) // {};
}

sub difference ($one, $other)  { return _added($one, $other,          -1) }
sub plus       ($one, $number) { return _added($one, {'' => $number}, 1) }
sub scaled     ($one, $number) { return $number == 1 ? $one : _added({}, $one, $number) }

sub product ($one, $other) {
    my %terms;
    for my $left (keys %$one) {
        for my $right (keys %$other) {
            my $term = $one->{$left} * $other->{$right};
            my $key = length $left && length $right ? join '', sort split //, $left . $right : $left . $right;
            return _unbounded() if abs $term > LIMIT || abs($terms{$key} += $term) > LIMIT;
        }
    }
    return _checked(\%terms);
}

sub constant_of ($polynomial) {
    return !%$polynomial ? 0 : keys %$polynomial == 1 ? $polynomial->{''} : undef;
}

sub key_of ($polynomial) {
    return join '', map { "$polynomial->{$_}:" . length . $_ } sort keys %$polynomial;
}

# Each is [coefficient, atoms...].
sub terms_of ($polynomial) {
    return map { [$polynomial->{$_}, @ATOMS[unpack 'W*', $_]] } sort keys %$polynomial;
}

# Oldest first.
sub atoms_of ($polynomial) {
    my @atoms = sort { $a->{level} <=> $b->{level} || $a->{letter} cmp $b->{letter} }
        @ATOMS[uniq unpack 'W*', join '', keys %$polynomial];
    return @atoms;
}

# The newest atom that varies, or undef.
sub newest ($polynomial) {
    my $atom = (atoms_of($polynomial))[-1];
    return $atom && $atom->{level} ? $atom : undef;
}

sub level_of (@polynomials) {
    return max 0, map { $_->{level} } @ATOMS[unpack 'W*', join '', map { keys %$_ } @polynomials];
}

# The c and r of c * atom + r.
sub split_by ($polynomial, $atom) {
    my ($letter, %factor, %rest) = $atom->{letter};
    for my $monomial (keys %$polynomial) {
        my $at = index $monomial, $letter;
        if ($at < 0) { $rest{$monomial} = $polynomial->{$monomial} }
        else { $factor{substr($monomial, 0, $at) . substr $monomial, $at + 1} = $polynomial->{$monomial} }
    }
    return (\%factor, \%rest);
}

sub substituted ($polynomial, $atom, $value) {
    my ($factor, $rest) = split_by($polynomial, $atom);
    return %$factor ? sum($rest, product(substituted($factor, $atom, $value), $value)) : $polynomial;
}

# The polynomial with each atom replaced by what $change gives for it, if anything, inside operations too.
sub rebuilt ($polynomial, $change) {
    for my $atom (atoms_of($polynomial)) {
        my @operands = map { rebuilt($_, $change) } @{$atom->{operands} // []};
        my $value =
            (grep { $operands[$_] != $atom->{operands}[$_] } keys @operands)
            ? operation($atom->{operator}, @operands)
            : $change->($atom) // next;
        $polynomial = substituted($polynomial, $atom, $value);
    }
    return $polynomial;
}

sub _times ($one, $other) {
    my @ends = map { ($_ * $other->[0], $_ * $other->[1]) } @$one;
    return [min(@ends), max(@ends)];
}

# The least and the most that it can be in any run.
sub interval ($polynomial) {
    my ($low, $high) = (0, 0);
    for my $monomial (keys %$polynomial) {
        my $range = [($polynomial->{$monomial}) x 2];
        $range = _times($range, [@{$_}{qw(low high)}]) for @ATOMS[unpack 'W*', $monomial];
        $low  += $range->[0];
        $high += $range->[1];
    }
    return ($low, $high);
}

# The sign that it has if its atoms are large and positive. That is a guess, which the caller must test.
sub sign_of ($polynomial) {
    my $leading = reduce { (length $a <=> length $b || $a cmp $b) > 0 ? $a : $b } keys %$polynomial;
    return defined $leading ? $polynomial->{$leading} <=> 0 : 0;
}

sub _floor ($number, $divisor) {
    my $multiple = $number - $number % $divisor;
    use integer;
    return $multiple / $divisor;
}

# The simplest polynomial that is negative exactly when this one is.
sub reduced ($polynomial) {
    my $divisor = 0;
    for my $monomial (grep { length } keys %$polynomial) {
        my $other = abs $polynomial->{$monomial};
        ($divisor, $other) = ($other, $divisor % $other) while $other;
    }
    return $divisor < 2
        ? $polynomial
        : _checked({map { $_ => _floor($polynomial->{$_}, $divisor) } keys %$polynomial});
}

# The whole number that $one is of $other, or undef.
sub ratio ($one, $other) {
    my ($monomial) = keys %$other or return;
    my $ratio = _floor(($one->{$monomial} // return) * ($other->{$monomial} <=> 0), abs $other->{$monomial});
    return %{_added($one, $other, -$ratio)} ? undef : $ratio;
}

# Each gives a polynomial if the result is plain, or else the result's interval. A divisor is positive, and an
# operand of a bitwise operator is not negative; what is printed tests that. `/` rounds down.
my %OPERATOR = (
    min => sub ($x, $y, $low, $high) {
        $low >= 0 ? $y : $high <= 0 ? $x : map { min((interval($x))[$_], (interval($y))[$_]) } 0, 1;
    },
    max => sub ($x, $y, $low, $high) {
        $low >= 0 ? $x : $high <= 0 ? $y : map { max((interval($x))[$_], (interval($y))[$_]) } 0, 1;
    },
    '/'  => \&_quotient,
    '<<' => sub ($, $, @) { (1, LIMIT) },    # of 1
    '&'  => _bitwise(sub ($x, $y) { $x & $y }),
    '|'  => _bitwise(sub ($x, $y) { $x | $y }),
    '^'  => _bitwise(sub ($x, $y) { $x ^ $y }),
);

sub _bitwise ($work) {
    return sub ($x, $y, @) {
        my @numbers = map { constant_of($_) // () } $x, $y;
        return @numbers == 2 ? constant($work->(@numbers)) : (0, (interval($x))[1] + (interval($y))[1]);
    };
}

sub _quotient ($x, $y, @) {
    my ($divisor, $low, $high) = (constant_of($y) // 0, interval($x));
    return (min($low, 0), max($high, 0)) if $divisor < 1;
    return _checked({map { $_ => _floor($x->{$_}, $divisor) } keys %$x})
        if !grep { length && $x->{$_} % $divisor } keys %$x;
    return map { abs > LIMIT ? $_ : _floor($_, $divisor) } $low, $high;
}

# Of two invariants.
sub operation ($operator, $x, $y) {
    my ($low, $high) = $OPERATOR{$operator}->($x, $y, interval(difference($x, $y)));
    return $low if ref $low;
    return $OPERATIONS{join ' ', $operator, key_of($x), key_of($y)} //=
        invariant(operation => operator => $operator, operands => [$x, $y], low => $low, high => $high);
}

1;
