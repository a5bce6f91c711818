package Gears::Backend::C::Versions;

# Loop versioning. A loop's edited text is written twice: once for when its conditions hold before it starts,
# and once for when they do not. In each a constant says which, so the C compiler drops the tests that it guards.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Front::Text qw(marker render replace);
use Gears::Front::Tree qw(children nodes_in);

our @EXPORT_OK = qw(add_condition can_version);

# $tokens are those of the loop's item. A pragma would apply to the `if` that comes between it and the loop.
sub can_version ($tokens, $loop) {
    return
        $loop->{can_version} //=
           $loop->{token}{before} !~ /\#\s*pragma/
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

# Adds a C expression, which has no side effects, to those of a loop that `can_version`. Gives the name of a
# constant that is 1 inside the loop if they all held.
sub add_condition ($tokens, $loop, $condition) {
    my ($flag, $keyword) = ("gears_proved_$loop->{first}", $tokens->[$loop->{first}]);
    if (!$keyword->{replacement}) {
        my ($range, $conditions) = ([@{$tokens}[$loop->{first} .. $loop->{last}]], []);
        replace($range, sub () { _versions($range, $flag, @$conditions) });
        $keyword->{replacement}{conditions} = $conditions;
    }
    push @{$keyword->{replacement}{conditions}}, $condition;
    return $flag;
}

# The second copy is marked as a system header's, so that it repeats no warning.
sub _versions ($range, $flag, @conditions) {
    my ($keyword, $end) = @{$range}[0, -1];
    local $end->{closes} = [grep { $_->{count} < @$range } @{$end->{closes} // []}];
    my $loop  = marker($keyword) . $keyword->{text} . render($range, 1);
    my $quiet = $loop =~ s/^(\# \d+ ".*")$/$1 3/gmr;
    my $test  = join ' && ', map { "($_)" } @conditions;
    return
        "{ if (__builtin_expect($test, 1)) { enum { $flag = 1 }; $loop } else { enum { $flag = 0 }; $quiet } }";
}

1;
