package Gears::Analysis::Footprints::Paths;

# What is known of the way to a point of a region. A path is a chain of decisions, and has
#   parent, depth
#   facts      all that hold whenever the point is reached (see Ranges)
#   suffices   facts under which the parent's point leads to this one, or undef if none are known
#   branch     shared by the two sides of one test
#   loop       on the step into a loop's body: {counter, is_regular}; a regular loop has no early exit
#   is_dead    nothing reaches the point
# A test is {yes, no}, and each of these sides is {facts, suffices}.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Footprints::Polynomials qw(interval key_of);

our @EXPORT_OK = qw(entry extended merged leads_to decisions goal both negated UNKNOWN_TEST);

my $MOST_FACTS = 32;
my $UNKNOWN    = {map { $_ => {facts => []} } qw(yes no)};

sub UNKNOWN_TEST : prototype() { return $UNKNOWN }

sub entry () { return {depth => 0, facts => []} }

sub extended ($path, $side, %more) {
    my @facts = (@{$path->{facts}}, @{$side->{facts} // []});
    splice @facts, $MOST_FACTS / 2, @facts - $MOST_FACTS if @facts > $MOST_FACTS;
    return {
        parent   => $path,
        depth    => $path->{depth} + 1,
        facts    => \@facts,
        suffices => $side->{suffices},
        is_dead  => $path->{is_dead},
        %more
    };
}

# The path of a point that either of two leads to.
sub merged ($one, $other) {
    return $one           if $one == $other;
    return $one->{parent} if $one->{branch} && $one->{branch} == ($other->{branch} // 0);
    while ($one != $other) {
        ($one, $other) = ($other, $one) if $other->{depth} > $one->{depth};
        $one = $one->{parent};
    }
    return extended($one, {});
}

# Whether a path has all the decisions of an earlier one.
sub leads_to ($earlier, $path) {
    $path = $path->{parent} while $path->{depth} > $earlier->{depth};
    return $path == $earlier;
}

# Outermost first.
sub decisions ($path) {
    my @decisions;
    for (; $path->{parent}; $path = $path->{parent}) { unshift @decisions, $path }
    return @decisions;
}

# The goal that a polynomial is not negative at this point, unless that is plain.
sub goal ($path, $polynomial) {
    return if (interval($polynomial))[0] >= 0;
    return $path->{goals}{key_of($polynomial)} //= {polynomial => $polynomial, facts => $path->{facts}};
}

sub negated ($test) { return {yes => $test->{no}, no => $test->{yes}} }

# The test `one && other`.
sub both ($one, $other) {
    my @sufficient = map { $_->{yes}{suffices} // () } $one, $other;
    return {
        yes => {
            facts    => [map { @{$_->{yes}{facts}} } $one, $other],
            suffices => @sufficient == 2 ? [map { @$_ } @sufficient] : undef
        },
        no => {facts => [], suffices => $one->{no}{suffices}}
    };
}

1;
