package Gears::Analysis::Footprints::Ranges;

# Bounds a polynomial by invariants, by eliminating the atoms that vary, newest first.
#   A fact, {polynomial, goals}, says that the polynomial is not negative, provided that its goals hold. One
#     that `is_speculative` has goals that may well fail in a sound program.
#   A goal, {polynomial, facts}, asks that the polynomial is not negative wherever those facts hold. Goals
#     say, for one, that nothing wrapped.
#   The `cases` of an atom are the values that it may have, each {polynomial, goals, facts}.
# A bound is a tree of {polynomial}, {best => bounds}, {worst => bounds} and {given => condition, bound}.
# The worst of none bounds what never happens, and the best of none is no bound.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(reduce uniq);

use Gears::Analysis::Footprints::Conditions  qw(ALWAYS NEVER all_of any_of not_negative);
use Gears::Analysis::Footprints::Polynomials qw(
    constant_of difference interval level_of newest operation plus product ratio reduced scaled sign_of
    split_by substituted
);

our @EXPORT_OK = qw(fact proof proof_of_goals lowest highest never_reached);

my $NO_BOUND   = {best => []};
my $MOST_STEPS = 150;

sub fact ($polynomial, $goals = [], %more) {
    $polynomial = reduced($polynomial);
    return {polynomial => $polynomial, goals => $goals, atom => newest($polynomial) // 0, %more};
}

# The condition under which the polynomial is not negative wherever the facts hold.
sub proof ($polynomial, $facts) { return _proof($polynomial, $facts, \(my $steps = $MOST_STEPS)) }

sub _proof ($polynomial, $facts, $steps) {
    return ALWAYS if (interval($polynomial))[0] >= 0;
    return _condition(_bound($polynomial, $facts, $steps));
}

sub proof_of_goals (@goals) {
    return all_of(map { $_->{proof} //= _proof_of_goal($_) } @goals);
}

sub _proof_of_goal ($goal) {
    my $proof = proof(@{$goal}{qw(polynomial facts)});
    return $proof == ALWAYS || $proof == NEVER ? $proof : any_of($proof, never_reached($goal->{facts}));
}

# The condition under which one of the facts is false all through the region.
sub never_reached ($facts) {
    return any_of(
        map {
            $_->{denial} //=
                all_of(not_negative(plus(scaled($_->{polynomial}, -1), -1)), proof_of_goals(@{$_->{goals}}))
        } grep { !$_->{atom} && !$_->{is_speculative} } @$facts
    );
}

sub _condition ($bound) {
    return not_negative($bound->{polynomial})                   if $bound->{polynomial};
    return all_of($bound->{given}, _condition($bound->{bound})) if $bound->{given};
    return all_of(map { _condition($_) } @{$bound->{worst}})    if $bound->{worst};
    return any_of(map { _condition($_) } @{$bound->{best}});
}

sub _given ($condition, $work, %more) {
    return $condition == NEVER ? $NO_BOUND : {given => $condition, bound => $work->(), %more};
}

# A lower bound.
sub _bound ($polynomial, $facts, $steps) {
    my $atom = newest($polynomial) // return {polynomial => $polynomial};
    return $NO_BOUND if --$$steps < 0;
    my ($factor, $rest) = split_by($polynomial, $atom);
    my $term = {atom => $atom, factor => $factor, rest => $rest, sign => sign_of($factor)};
    my @bounds =
        map { _by_fact($term, $_, $facts, $steps) } grep { $_->{atom} == $atom } @{$atom->{facts} // []},
        reverse @$facts;
    push @bounds, {worst => [map { _in_case($polynomial, $atom, $_, $facts, $steps) } @{$atom->{cases}}]}
        if $atom->{cases};
    return {best => \@bounds};
}

sub _in_case ($polynomial, $atom, $case, $facts, $steps) {
    my $value = substituted($polynomial, $atom, $case->{polynomial});
    my $bound = sub { _bound($value, [uniq @$facts, @{$case->{facts}}], $steps) };
    return {
        best => [
            _given(proof_of_goals(@{$case->{goals}}), $bound),
            _given(never_reached($case->{facts}),     sub { +{worst => []} }, is_speculative => 1)
        ]
    };
}

# The term is c * atom + r, and the fact is k * atom + e >= 0.
sub _by_fact ($term, $fact, $facts, $steps) {
    my ($c, $r, $sign) = @{$term}{qw(factor rest sign)};
    my ($k, $e) = @{$fact->{parts} //= [split_by($fact->{polynomial}, $term->{atom})]};
    return if sign_of($k) != $sign || (newest($k) // 0) == $term->{atom};
    my $holds = proof_of_goals(@{$fact->{goals}});
    return if $holds == NEVER;
    my $has_sign = $term->{has_sign} //= _proof(scaled($c, $sign), $facts, $steps);
    my $without  = sub ($condition, $less) {
        my $work = sub { _bound(difference($r, $less), $facts, $steps) };
        _given(all_of($holds, $condition), $work, %{$fact}{is_speculative});
    };
    my $divisor = scaled($k, $sign);
    return $without->($has_sign, product(scaled($c, $sign), $e)) if (constant_of($divisor) // 0) == 1;
    my $multiple = ratio($c, $k);
    my ($most, $has_most) = level_of($k) ? () : highest($e, $facts, $steps);
    return ($multiple ? $without->(ALWAYS, scaled($e, $multiple)) : ()) if !$most;
    my $rounded = $without->(
        all_of($has_sign, $has_most, not_negative(plus($divisor, -1))),
        product(scaled($c, $sign), operation('/', $most, $divisor))
    );
    return $rounded if !$multiple || !level_of($e) && !level_of($r);
    return $without->(ALWAYS, scaled($e, $multiple)), $rounded;
}

# These two give an invariant that bounds the polynomial, and the condition under which it does; or nothing.
sub lowest ($polynomial, $facts, $steps = \(my $own = $MOST_STEPS)) {
    return @{_value(_bound($polynomial, $facts, $steps)) // []};
}

sub highest ($polynomial, $facts, $steps = \(my $own = $MOST_STEPS)) {
    my ($value, $condition) = lowest(scaled($polynomial, -1), $facts, $steps) or return;
    return (scaled($value, -1), $condition);
}

# Gives [polynomial, condition, is_speculative]. A speculative bound is taken only for want of any other.
sub _value ($bound) {
    return [$bound->{polynomial}, ALWAYS] if $bound->{polynomial};
    if ($bound->{given}) {
        my ($polynomial, $condition, $is_speculative) = @{_value($bound->{bound}) // return};
        $is_speculative ||= $bound->{is_speculative} && $bound->{given} != ALWAYS;
        return [$polynomial, all_of($bound->{given}, $condition), $is_speculative];
    }
    my $operator = $bound->{best} ? 'max' : 'min';
    my @values =
        $bound->{best}
        ? map { _value($_) // () } @{$bound->{best}}
        : map { _value($_) // return } @{$bound->{worst}};
    my @sure = grep { !$_->[2] } @values;
    @values = @sure if @sure && $bound->{best};
    return
        reduce { [operation($operator, $a->[0], $b->[0]), all_of($a->[1], $b->[1]), $a->[2] || $b->[2]] }
        @values;
}

1;
