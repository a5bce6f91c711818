package Gears::Analysis::Device::Vectors;

# Decides which data parameters a work-item loads and stores as vectors.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first max);

use Gears::Analysis::Device::Rows            qw(row_of);
use Gears::Analysis::Footprints::Polynomials qw(difference);

our @EXPORT_OK = qw(wide_plan);

my $VECTOR_BYTES = 16;

# A longer body is not bound by memory. It is better off with more work-items and no copy for each lane.
my $MOST_WORK = 400;

# Gives {width, needs_one_row, lanes}, or nothing if the gear stays narrow. A lane is a row (see Rows) with the
# `symbol` that it has in the lowered $gear. All have one start, since different ones are seldom aligned together.
sub wide_plan ($program, $item, $gear) {
    return
        if $gear->{work} > $MOST_WORK
        || grep { $_->{mode} eq 'reduce' || $_->{reducer} && $_->{reducer}{is_usual} } @{$gear->{data}};
    my @lanes = map { _lane($program, $item, $_) } @{$gear->{data}};
    my $chief = (first { $_->{is_stored} } @lanes) // $lanes[0] // return;
    @lanes = grep { !%{difference($_->{start}, $chief->{start})} } @lanes;

    # A vector is stored whole. What the body leaves alone there might be another row's to write.
    return {
        width         => $VECTOR_BYTES / max(map { $_->{symbol}{type}{to}{size} } @lanes),
        needs_one_row => scalar(any { $_->{is_stored} && !$_->{is_always_stored} } @lanes),
        lanes         => \@lanes
    };
}

sub _lane ($program, $item, $symbol) {
    my $row = row_of($program, $item, $item->{function}{scope}{$symbol->{name}}) // return;
    return {%$row, symbol => $symbol};
}

1;
