package Gears::Analysis::Footprints::Sweeps;

# The accesses of a launch that are sure to happen, from which a conflict between two indices can be proved.
# One inside a loop stands for its first iteration. A sweep is
#   access, condition
#   start, size, strides   it touches `size` bytes at start + the sum of each index times its stride
#   low, high              for each dimension, the indices that make it
#   varies                 for a store, the dimensions that its value is seen to depend on, as bits
#   family                 two sweeps with the same one, other than 0, may meet in any order

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(first sum0);

use Gears::Analysis::Folds                   qw(fold_of is_same_expression);
use Gears::Analysis::Footprints::Boxes       qw(narrowed_by range_in restricted);
use Gears::Analysis::Footprints::Conditions  qw(NEVER);
use Gears::Analysis::Footprints::Paths       qw(decisions);
use Gears::Analysis::Footprints::Polynomials qw(constant key_of level_of split_by substituted);
use Gears::Analysis::Footprints::Ranges      qw(proof_of_goals);
use Gears::Front::Tree                       qw(nodes_in);

our @EXPORT_OK = qw(sweeps_of);

my $MOST_SWEEPS = 16;    # GEARS_MOST_SWEEPS

# $launch is the box of all the indices, and @$indices are their atoms. Writes come first.
sub sweeps_of ($program, $item, $launch, $indices, @accesses) {
    my (%is_listed, @sweeps, @stores);
    my $folds = _families_of_folds($program, $item, @accesses);
    for my $access ((grep { $_->{is_write} } @accesses), grep { !$_->{is_write} } @accesses) {
        my $sweep = _sweep($launch, $indices, $access) // next;
        $sweep->{varies} = $access->{is_write} && !$access->{is_read} ? _varies($access) : 7;
        $sweep->{family} = $folds->{$access->{node}} || _family_of_store($access, \@stores);
        my $key = join ' ', $access->{base}, (map { $_ ? 1 : 0 } @{$access}{qw(is_read is_write)}),
            key_of($sweep->{size}),
            $sweep->{condition}{key}, map { key_of($_) } $sweep->{start},
            map { @{$sweep->{$_}} } qw(strides low high);
        push @sweeps, $sweep if !$is_listed{$key}++;
        last if @sweeps == $MOST_SWEEPS;
    }
    return @sweeps;
}

sub _sweep ($launch, $indices, $access) {
    my $start = $access->{offset};
    return if !$start || $access->{is_partial} || level_of($access->{size});
    my ($box, @counters) = restricted($launch, proof_of_goals(@{$access->{goals}}));
    my $at_first = sub ($polynomial) {
        $polynomial = substituted($polynomial, $_, constant(0)) for @counters;
        return $polynomial;
    };
    for my $decision (decisions($access->{path})) {
        push @counters, $decision->{loop} ? $decision->{loop}{counter} : ();
        for my $fact (@{$decision->{suffices} // return}) {
            $box = restricted($box, proof_of_goals(@{$fact->{goals}}));
            $box = narrowed_by($box, $at_first->($fact->{polynomial}), $decision->{parent}{facts});
        }
    }
    $start = $at_first->($start);
    my %sweep = (access => $access, size => $access->{size});
    for my $index (@$indices) {
        (my $stride, $start) = split_by($start, $index);
        (my $low, my $high, $box) = range_in($box, $index);
        push @{$sweep{strides}}, $stride;
        push @{$sweep{low}},     $low;
        push @{$sweep{high}},    $high;
    }
    return if $box->{condition} == NEVER || level_of($start, @{$sweep{strides}});
    return {%sweep, start => $start, condition => $box->{condition}};
}

# By the node of each mention of a fold's target. Folds with one operator become a reducer if they meet.
sub _families_of_folds ($program, $item, @accesses) {
    return {} if !grep { $_->{write} && fold_of($_->{write}) } @accesses;
    require Gears::Analysis::Sharing;
    my (%numbers, %families);
    for my $fold (
        map { $_->{fold} }
        map { @{$_->{sites}} } @{Gears::Analysis::Sharing::sharing_of($program, $item)->{folded}}
        )
    {
        my $number = $numbers{$fold->{operator}} // $MOST_SWEEPS + 1 + keys %numbers;
        $numbers{$fold->{operator}} = $families{$_} = $number for $fold->{target}, @{$fold->{again} // []};
    }
    return \%families;
}

# Stores of one value that is the same for all indices.
sub _family_of_store ($access, $stores) {
    my $value = !$access->{is_read} && $access->{write} && $access->{write}{right} or return 0;
    return 0 if _varies($access);
    my $at = first { is_same_expression($stores->[$_], $value) } keys @$stores;
    return 1 + ($at // push(@$stores, $value) - 1);
}

sub _varies ($access) {
    my (@pending, %is_seen, %varies) =
        $access->{write} ? $access->{write}{right} : @{$access->{node}{arguments}}[1];
    while (my $value = pop @pending) {
        for my $node (nodes_in($value)) {
            $varies{$node->{dimension} // next} = 1 if $node->{kind} eq 'index';
            push @pending, @{$node->{symbol}{assigned} // []}
                if $node->{kind} eq 'variable'
                && $node->{symbol}{storage} eq 'local'
                && !$is_seen{$node->{symbol}}++;
        }
    }
    return sum0 map { 1 << $_ } keys %varies;
}

1;
