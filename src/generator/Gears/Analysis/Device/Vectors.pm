package Gears::Analysis::Device::Vectors;

# Decides which data parameters a work-item can load and store as vectors: those with scalar elements that
# the body touches at one subscript, which runs along a row.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first max);

use Gears::Front::Semantics::Types qw(is_arithmetic);
use Gears::Front::Tree             qw(contains);

our @EXPORT_OK = qw(own_element_parameters wide_plan);

my $VECTOR_BYTES = 16;

# A longer body is not bound by memory. It is better off with more work-items and no copy for each lane.
my $MOST_WORK = 400;

# Gives {width, needs_one_row, lanes => [{symbol, subscript, is_loaded, is_stored}]}, or nothing if the gear
# stays narrow. All lanes have one shape of subscript, since different ones are seldom aligned together.
sub wide_plan ($gear, $subscripts) {
    return
        if $gear->{work} > $MOST_WORK
        || grep { $_->{mode} eq 'reduce' || $_->{reducer} && $_->{reducer}{is_usual} } @{$gear->{data}};
    my @lanes = map { _lane($_, $subscripts) } @{$gear->{data}};
    my $chief = (first { $_->{is_stored} } @lanes) // $lanes[0] // return;
    @lanes = grep { $_->{shape} eq $chief->{shape} } @lanes;

    # A vector is stored whole. What the body leaves alone there might be another row's to write.
    my %is_sure       = map { $_ => 1 } _sure_statements($gear->{body});
    my $needs_one_row = any {
        $_->{is_stored} && !any { $is_sure{$_->{write} // ''} }
            $subscripts->elements($_->{symbol})
    } @lanes;
    for my $lane (@lanes) {
        my $write = ($subscripts->elements($lane->{symbol}))[0]{write};
        $lane->{is_loaded} ||= !$write || !$is_sure{$write} || $write->{operator} ne '=';
    }
    return {
        width         => $VECTOR_BYTES / max(map { $_->{symbol}{type}{to}{size} } @lanes),
        needs_one_row => $needs_one_row,
        lanes         => \@lanes
    };
}

# Those that are touched only as p[gears_index(0)].
sub own_element_parameters ($gear, $subscripts) {
    return
        grep { $_->{mode} ne 'reduce' && (($subscripts->along_row($_) // {})->{shape} // '') eq 'x' }
        @{$gear->{data}};
}

sub _lane ($symbol, $subscripts) {
    my $type = $symbol->{type}{to};
    return if !is_arithmetic($type) || $type->{is_volatile};
    my $row       = $subscripts->along_row($symbol) // return;
    my $is_stored = any { $_->{write} } $subscripts->elements($symbol);
    return {
        %$row,
        symbol    => $symbol,
        is_loaded => $symbol->{mode} ne 'out' || !$is_stored,
        is_stored => $is_stored
    };
}

# The expression statements that every index runs.
sub _sure_statements ($body) {
    my @expressions;
    for my $statement (@{$body->{statements}}) {
        last if contains($statement, qr/\A(?:return|goto)\z/);
        push @expressions, $statement->{operand} if $statement->{kind} eq 'evaluate';
    }
    return @expressions;
}

1;
