package Gears::Backend::C::Loops::Versions;

# Loop versioning. A loop's edited text is written twice: once for when its conditions hold before it starts,
# and once for when they do not. In each a constant says which, so the C compiler drops the tests that it guards.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any uniq);

use autouse 'Gears::Backend::C::Loops::Footprints' => qw(load_name);
use Gears::Front::Text qw(marker on_line placed quietly render replace);
use Gears::Front::Tree qw(children last_of nodes_in);

our @EXPORT_OK = qw(add_condition add_loads can_version);

# These move with the loop's first version. Any other might apply to the `if` that comes before that.
my $LOOP_PRAGMA = qr/^\h*\#\s*pragma\s+(?:GCC\s+(?:unroll|ivdep|novector)|clang\s+loop|(?:no)?unroll)\b.*/m;

# $tokens are those of the loop's item.
sub can_version ($tokens, $loop) {
    return
        $loop->{can_version} //=
           $loop->{token}{before} =~ s/$LOOP_PRAGMA//gr !~ /\#\s*pragma/
        && !(any { $_->{before} =~ /^\# \d+ ".*" [12]/m } @{$tokens}[$loop->{first} + 1 .. $loop->{last}])
        && !_has_outer_case($loop)
        && !any { _is_unique($_) } nodes_in($loop);
}

sub _is_unique ($node) {
    my $kind = $node->{kind};
    return
           $kind eq 'label'
        || $kind eq 'opaque'
        || $kind eq 'declare' && ($node->{symbol}{storage} // '') eq 'static' && $node->{symbol}{is_defined};
}

sub _has_outer_case (@pending) {
    while (my $node = pop @pending) {
        return 1 if $node->{kind} eq 'case';
        push @pending, children($node) if $node->{kind} ne 'switch';
    }
    return 0;
}

# Adds a C expression to those that are tested before a loop that `can_version`. Gives the name of a constant
# that is 1 inside the loop if they all held. If this one fails, $retest is tried in its place before each turn,
# and once that holds the first version runs the rest of the loop.
sub add_condition ($tokens, $loop, $condition, $retest = undef) {
    my ($flag, $keyword) = ("gears_proved_$loop->{first}", $tokens->[$loop->{first}]);
    if (!$keyword->{replacement}) {
        my $conditions = [];
        replace([@{$tokens}[$loop->{first} .. $loop->{last}]],
            sub () { _after_loads($tokens, $loop, $flag, _versions($tokens, $loop, $flag, @$conditions)) });
        $keyword->{replacement}{conditions} = $conditions;
        $keyword->{layout} = $keyword->{before} =~ s/($LOOP_PRAGMA)/' ' x length $1/ger;
    }
    push @{$keyword->{replacement}{conditions}},
        {test => "($condition)", retest => $loop->{condition} && $loop->{kind} eq 'for' && $retest};
    return $flag;
}

# Has these nodes of its header read before a loop's conditions, which may then name them; see Footprints.
sub add_loads ($tokens, $loop, @nodes) {
    return push @{$tokens->[$loop->{first}]{replacement}{loads}}, @nodes;
}

sub _after_loads ($tokens, $loop, $flag, $versions) {
    my @nodes        = uniq @{$tokens->[$loop->{first}]{replacement}{loads} // []} or return $versions;
    my @declarations = map {
              '__attribute__((unused)) __auto_type '
            . load_name($_)
            . " = __extension__ ({ enum { $flag = 0 }; +("
            . _quoted($tokens, $_)
            . '); });'
    } @nodes;
    return '{' . quietly(marker($loop->{token}) . "@declarations") . marker($loop->{token}) . "$versions }";
}

# Without the ends of wraps that reach further.
sub _quoted ($tokens, $node) {
    my @range = @{$tokens}[$node->{first} .. last_of($node)];
    local $range[0]{opens}   = [grep { $_->{count} <= @range } @{$range[0]{opens}   // []}];
    local $range[-1]{closes} = [grep { $_->{count} <= @range } @{$range[-1]{closes} // []}];
    return placed(\@range);
}

sub _pragmas ($keyword) { return on_line($keyword, $keyword->{before} =~ /$LOOP_PRAGMA/g) }

sub _versions ($tokens, $loop, $flag, @conditions) {
    my @range = @{$tokens}[$loop->{first} .. $loop->{last}];
    my ($keyword, $end) = @range[0, -1];
    local $end->{closes} = [grep { $_->{count} < @range } @{$end->{closes} // []}];
    return _switching($tokens, $loop, $flag, @conditions) if any { $_->{retest} } @conditions;
    my $text  = marker($keyword) . $keyword->{text} . render(\@range, 1);
    my $quiet = quietly($text);
    my $test  = join ' && ', map { $_->{test} } @conditions;
    return
        "{ if (__builtin_expect($test, 1)) { enum { $flag = 1 }; ${\ _pragmas($keyword)}$text } else { enum { $flag = 0 }; $quiet } }";
}

# The versions share the loop's start, so that one can take over from the other.
sub _switching ($tokens, $loop, $flag, @conditions) {
    my ($keyword, $test) = ($tokens->[$loop->{first}], $loop->{condition});
    my $part    = sub ($first, $last) { $first > $last ? '' : placed([@{$tokens}[$first .. $last]]) };
    my $start   = $part->($loop->{first} + 2, $test->{first} - 1);
    my $head    = marker($keyword) . ($keyword->{text} eq 'for' ? 'for (;' : 'while (');
    my $goes_on = $part->($test->{first},     last_of($test));
    my $rest    = $part->(last_of($test) + 1, $loop->{last});
    my ($lasting, $holds) = map { "${flag}_$_" } qw(lasting holds);
    my $tests  = join ' && ', $lasting, map { $_->{test} } grep { $_->{retest} } @conditions;
    my $retest = join ' && ', $lasting, map { $_->{retest} || () } @conditions;
    return join ' ', "{ enum { $flag = 0 };",
        "const int $lasting = "
        . join(' && ', 1, map { $_->{test} } grep { !$_->{retest} } @conditions) . ';',
        "int $holds = $tests;", $start,
        quietly(marker($keyword)
            . "if (__builtin_expect(!$holds, 0)) $head !($holds = $retest) && ($goes_on) $rest"
            . marker($keyword)
            . "if ($holds) { enum { $flag = 1 };"),
        _pragmas($keyword) . "$head $goes_on $rest } }";
}

1;
