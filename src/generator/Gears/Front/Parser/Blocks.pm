package Gears::Front::Parser::Blocks;

# Parses what a block has that a section lacks, and gears_extent.
# A block is a `section` node with `cuts`: for each dimension after the first, the tokens {first, count}. Their
# nodes are its `operands`. An extent is a `count` node with a `dimension`: a number, or '' if it is no constant.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Diagnostic       qw(error_at);
use Gears::Front::Semantics::Types qw(basic element_of innermost);
use Gears::Front::Text             qw(wrap);
use Gears::Front::Tree             qw(decimal last_of);

our @EXPORT_OK = qw(block_fields block_pointer extent);

my $MOST_DIMENSIONS = 3;

# How many subscripts a pointer or an array takes before it gives something that is no array.
sub _rank_of ($type) {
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
    my ($dimensions, $rank) = (1 + @cuts, _rank_of($base->{type}));
    error_at($opener, "a block has at most $MOST_DIMENSIONS dimensions") if $dimensions > $MOST_DIMENSIONS;
    error_at($opener,
              "a block of $dimensions dimensions needs an array with as many, such as double (*a)"
            . '[n]' x @cuts
            . "; this has $rank")
        if $rank < $dimensions && _is_known($base->{type});
    return (cuts => \@cuts, operands => \@operands);
}

# Makes $pointer, which Parser::Spawns has made of a block's rows, the pointer to the block. Its `section` gains forms
# for each `,` and `:`, and its `dimensions`. The columns make an offset that no analysis can know.
sub block_pointer ($p, $block, $pointer) {
    error_at($block->{token}, 'a call on a device cannot take a block')
        if $p->{program}->unit->may_reach_device($p->{item});
    my ($section, @operands) = ($pointer->{section}, @{$block->{operands}});
    my $form = sub ($at, $text) { $p->form(erased => $at, tokens => [$p->{tokens}[$at]], text => $text) };
    $section->{forms}[-1]{text} = ')); size_t gears_skip = sizeof **gears_rows * (size_t)(';
    my @texts = (') + 0 * (size_t)(', ') + sizeof ***gears_rows * (size_t)(', ') + 0 * (size_t)(');
    push @{$section->{forms}}, $form->(last_of($operands[$_]) + 1, $_ < $#operands ? $texts[$_] : ')')
        for keys @operands;
    $section->{dimensions} = 1 + @operands / 2;
    my $tokens = $p->{item}{tokens};
    my $edit   = sub () {
        wrap(
            $tokens, $block->{first}, $block->{last},
            '(__extension__ ({ __auto_type gears_rows = (',
            '; (__typeof__(gears_rows))((size_t)gears_rows + gears_skip); }))'
        );

        # The text is whole only with this round it, so it goes inside any other of the same range.
        $_->{count} -= 0.25 for $tokens->[$block->{first}]{opens}[-1], $tokens->[$block->{last}]{closes}[-1];
    };
    push @{$p->{item}{forms}}, {kind => 'edit', edit => $edit, %{$block}{qw(token first)}};
    my %place = (%{$block}{qw(token first last)}, type => $block->{left}{type});
    $pointer->{right} = {%place, kind => 'comma', left => $pointer->{right}, right => $_}
        for @operands, {%place, kind => 'unevaluated'};
    return $pointer;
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
    my $rank = _rank_of($node->{type}) || 1;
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
