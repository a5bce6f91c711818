package Gears::Analysis::Footprints::Coverage;

# Whether a launch is sure to write all of a parameter, and to read none of it first.
# Each write is lifted through the decisions that lead to it, innermost first, as a *piece*:
#   start, length   a run of bytes
#   repeats         each {stride, count}, from the loops that it has left
#   box             the indices and counters for which it happens (see Boxes)

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first);

use Gears::Analysis::Footprints::Boxes       qw(box_key narrowed narrowed_by range_in restricted);
use Gears::Analysis::Footprints::Conditions  qw(ALWAYS all_of any_of at_most not_negative);
use Gears::Analysis::Footprints::Paths       qw(decisions leads_to);
use Gears::Analysis::Footprints::Polynomials qw(
    constant difference key_of level_of plus product scaled sign_of split_by sum
);
use Gears::Analysis::Footprints::Ranges  qw(proof_of_goals);
use Gears::Analysis::Footprints::Strides qw(likely_orders);

our @EXPORT_OK = qw(coverage);

my $MOST_WRITES = 64;

# The accesses have one base, of this many bytes. $launch is the box of all the indices.
sub coverage ($launch, $indices, $bytes, @accesses) {
    my @writes = _first_writes(@accesses) or return at_most($bytes, {});
    my (%pieces, %children, %is_listed, $root);
    for my $write (@writes) {
        my $box = restricted($launch, proof_of_goals(@{$write->{goals}}));
        push @{$pieces{$write->{path}}},
            {start => $write->{offset}, length => $write->{size}, repeats => [], box => $box};
        for ($root = $write->{path}; $root->{parent}; $root = $root->{parent}) {
            push @{$children{$root->{parent}}}, $root if !$is_listed{$root}++;
        }
    }
    my @pieces = _pieces_at($root, \%pieces, \%children);
    for my $index (@$indices) {
        @pieces = _joined(map { _repeated($_, $index) } @pieces);
    }
    @pieces = grep { !level_of(@{$_}{qw(start length)}) } @pieces;
    my @runs = map { _run($_) } @pieces, _interleaved(@pieces);
    return any_of(map { _covers($bytes, @$_) } (map { [$_] } @runs), _chains(@runs[keys @pieces]));
}

sub _is_same ($one, $other) { return !%{difference($one, $other)} }

# The writes that come before anything that may read an old value, and are in no loop with it.
sub _first_writes (@accesses) {
    my @writes;
    for my $access (@accesses) {
        last if @writes > $MOST_WRITES;
        if ($access->{is_read} && !any { _overwrites($_, $access) } @writes) {
            my $loop = first { $_->{loop} } decisions($access->{path});
            return grep { !$loop || !leads_to($loop, $_->{path}) } @writes;
        }
        push @writes, $access if !$access->{is_read} && $access->{offset} && !$access->{is_partial};
    }
    return @writes;
}

sub _overwrites ($write, $read) {
    return 0 if !$read->{offset} || !leads_to($write->{path}, $read->{path});
    my $skipped = difference($read->{offset}, $write->{offset});
    return !grep { not_negative($_) != ALWAYS } $skipped,
        difference($write->{size}, sum($skipped, $read->{size}));
}

sub _shape ($piece) {
    return join ' ', box_key($piece->{box}),
        map { key_of($_) } map { @{$_}{qw(stride count)} } @{$piece->{repeats}};
}

sub _key ($piece) {
    return join ' ', _shape($piece), map { key_of($piece->{$_}) } qw(start length);
}

sub _needing ($piece, $other, %changes) {
    return {%$piece, box => restricted($piece->{box}, $other->{box}{condition}), %changes};
}

# What both sides of a test write is written whichever way it goes.
sub _pieces_at ($path, $own, $children) {
    my (@pieces, %sides) = @{$own->{$path} // []};
    for my $child (@{$children->{$path} // []}) {
        my @inner = _pieces_at($child, $own, $children);
        if (my $branch = $child->{branch}) {
            my $other = $sides{$branch} // {};
            push @pieces, map { _needing($_, $other->{_key($_)}) } grep { $other->{_key($_)} } @inner;
            $sides{$branch} = {map { _key($_) => $_ } @inner};
        }
        push @pieces, map { _lifted($_, $child) } @inner;
    }
    return _joined(@pieces);
}

# Of a loop that may be left early, only the first iteration is sure.
sub _lifted ($piece, $decision) {
    my ($loop, $box) = ($decision->{loop}, narrowed($piece->{box}, $decision) // return);
    $box   = narrowed_by($box, {$loop->{counter}{letter} => -1}, []) if $loop && !$loop->{is_regular};
    $piece = {%$piece, box => $box};
    return $loop ? _repeated($piece, $loop->{counter}) : $piece;
}

# Joins the pieces that lie end to end.
sub _joined (@pieces) {
    my @joined;
    while (my $piece = shift @pieces) {
        my $shape = _shape($piece);
        my $meets = sub ($one, $next) { _is_same(sum(@{$one}{qw(start length)}), $next->{start}) };
        my $at    = first {
            ($meets->($piece, $joined[$_]) || $meets->($joined[$_], $piece)) && _shape($joined[$_]) eq $shape
            }
            keys @joined;
        if (!defined $at) { push @joined, $piece; next }
        my $other = splice @joined, $at, 1;
        ($piece, $other) = ($other, $piece) if !$meets->($piece, $other);
        unshift @pieces, _needing($piece, $other, length => sum($piece->{length}, $other->{length}));
    }
    return @joined;
}

# The piece for every value of a counter or an index.
sub _repeated ($piece, $atom) {
    my ($low, $high, $box) = range_in($piece->{box}, $atom) or return;
    my ($stride, $start) = split_by($piece->{start}, $atom);
    return if level_of($stride, $piece->{length});
    my ($sign, $count) = (sign_of($stride), plus(difference($high, $low), 1));
    $piece = {%$piece, start => sum($start, product($stride, $sign < 0 ? $high : $low)), box => $box};
    return $sign ? _with_repeat($piece, scaled($stride, $sign), $count) : $piece;
}

sub _with_repeat ($piece, $stride, $count) {
    my @repeats = (@{$piece->{repeats}}, {stride => $stride, count => $count});
    my $length  = $piece->{length};
    while (defined(my $at = first { _is_same($repeats[$_]{stride}, $length) } keys @repeats)) {
        $length = product($length, (splice @repeats, $at, 1)->{count});
    }
    return {
        %$piece,
        length  => $length,
        repeats => \@repeats,
        box     => restricted($piece->{box}, not_negative($stride))
    };
}

# Two like pieces, such as the left and right halves of each row, are one that repeats twice.
sub _interleaved (@pieces) {
    my ($one, $other) = @pieces;
    return if @pieces != 2 || !@{$one->{repeats}} || _key($one) ne _key({%$other, start => $one->{start}});
    ($one, $other) = ($other, $one) if sign_of(difference($other->{start}, $one->{start})) < 0;
    return _with_repeat(_needing($one, $other), difference($other->{start}, $one->{start}), constant(2));
}

# A piece as one run with no gap: {start, end, condition}.
sub _run ($piece) {
    my (@orders, $length);
    for my $order (likely_orders(@{$piece->{repeats}})) {
        ($length, my @conditions) = $piece->{length};
        for my $repeat (@$order) {
            my ($stride, $more) = ($repeat->{stride}, plus($repeat->{count}, -1));
            push @conditions, any_of(at_most($stride, $length), at_most($more, {}));
            $length = sum($length, product($stride, $more));
        }
        push @orders, all_of(@conditions);
    }
    my $condition = all_of($piece->{box}{condition}, any_of(@orders));
    return {start => $piece->{start}, end => sum($piece->{start}, $length), condition => $condition};
}

sub _chains (@runs) {
    return [@runs[0, 1]], [@runs[1, 0]] if @runs == 2;
    return map { [@runs[split //]] } qw(012 021 102 120 201 210) if @runs == 3;
    return @runs > 3 ? \@runs : ();
}

sub _covers ($bytes, @runs) {
    my ($end, @conditions) = {};
    for my $run (@runs) {
        push @conditions, $run->{condition}, at_most($run->{start}, $end);
        $end = $run->{end};
    }
    return all_of(@conditions, at_most($bytes, $end));
}

1;
