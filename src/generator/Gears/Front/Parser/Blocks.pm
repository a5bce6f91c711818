package Gears::Front::Parser::Blocks;

# Parses what a block has that a section lacks, and gears_extent.
# A block is a `section` node with `cuts`: for each dimension after the first, the tokens {first, count}. Their
# nodes are its `operands`. An extent is a `count` node with a `dimension`: a number, or '' if it is no constant.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Diagnostic       qw(error_at);
use Gears::Front::Semantics::Types qw(basic element_of innermost);
use Gears::Front::Tree             qw(decimal);

our @EXPORT_OK = qw(block_fields extent rank_of);

my $MOST_DIMENSIONS = 3;

# How many subscripts a pointer or an array takes before it gives something that is no array.
sub rank_of ($type) {
    my $rank = 0;
    for ($type = element_of($type); $type; $type = $type->{of}) { $rank++ }
    return $rank;
}

sub _is_known ($type) { return innermost(element_of($type) // $type)->{kind} ne 'unknown' }

sub _bound ($p, $opener) {
    error_at($opener, 'a block is written a[first:rows, first:columns]') if $p->text =~ /\A[]:,]\z/;
    my $operand = $p->operand;
    $p->refuse_section($p->{section});
    return $operand;
}

# The parser is at the comma.
sub block_fields ($p, $opener, $base) {
    my (@cuts, @operands);
    while ($p->skips(',')) {
        my $first = _bound($p, $opener);
        error_at($opener, 'a block is written a[first:rows, first:columns]') if !$p->skips(':');
        my $count = _bound($p, $opener);
        push @cuts, {first => $first->{tokens}, count => $count->{tokens}};
        push @operands, $first->{node}, $count->{node};
    }
    my ($dimensions, $rank) = (1 + @cuts, rank_of($base->{type}));
    error_at($opener, "a block has at most $MOST_DIMENSIONS dimensions") if $dimensions > $MOST_DIMENSIONS;
    error_at($opener,
              "a block of $dimensions dimensions needs an array with as many, such as double (*a)"
            . '[n]' x @cuts
            . "; this has $rank")
        if $rank < $dimensions && _is_known($base->{type});
    return (cuts => \@cuts, operands => \@operands);
}

# A dimension that is no constant is the other operand of a sum, so that analyses see what it reads.
sub extent ($p, $first) {
    my $token = $p->advance;
    $p->expect('(');
    my $pointer = $p->operand;
    error_at($token, 'gears_extent takes a data gear and a dimension, as in gears_extent(t, 1)')
        if !$p->skips(',');
    my $given = $p->operand;
    $p->expect(')');
    my ($node, $dimension) = ($pointer->{node}, decimal($given->{node}));
    my $rank = rank_of($node->{type}) || 1;
    error_at($token, "gears_extent asks for dimension $dimension of an array that has $rank, from 0")
        if ($dimension // 0) >= $rank && _is_known($node->{type});
    my $symbol = $p->own_gear && $node->{symbol};
    my $size   = basic('unsigned long');
    my $form   = $p->form(
        count => $first,
        $symbol && $symbol->{parameter} && $symbol->{parameter}{element}
        ? (counted => $symbol)
        : (operand => $node, operand_tokens => $pointer->{tokens}),
        dimension => $dimension // '',
        rank      => $rank,
        type      => $size
    );
    return $form if defined $dimension;
    $form->{dimension_tokens} = $given->{tokens};
    return $p->node(binary => $first, operator => '+', left => $form, right => $given->{node}, type => $size);
}

1;
