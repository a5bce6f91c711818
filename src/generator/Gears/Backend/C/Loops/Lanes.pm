package Gears::Backend::C::Loops::Lanes;

# Writes as C the steps that Gears::Transform::Lanes makes of a body, and the loop that calls them.

use Gears::Front::Pragmas;

use Gears::Backend::C::Type        qw(spell);
use Gears::Front::Semantics::Types qw(is_scalar);
use Gears::Front::Text             qw(marker quietly);
use Gears::Front::Tree             qw(last_of);
use Gears::Transform::Lanes;

my $BLOCK_LENGTH = 64;    # eight vectors of floats under AVX2
my $FEWEST_LANES = 8;

# While a body is written: for each of its tokens, the one that has the checks of subscripts round it.
my %checked_token;

my %RULE = (
    code    => sub ($step, $) { _placed($step->{node}, _text($step->{node})) },
    declare => sub ($step, $) { _placed($step->{node}, _declaration($step->{node})) },
    open  => sub ($step, $) { _placed($step->{node}, ($step->{loop} ? _header($step->{loop}) : '') . ' {') },
    close => sub ($,     $) { '}' },
    leave => sub ($step, $) { _placed($step->{node}, 'if (gears_leaves) return 0;') },
    test  => sub ($step, $) {
        _placed($step->{node},
            'gears_leaves |= ' . ($step->{leaves} ? '!!(' : '!(') . _text($step->{node}) . ');');
    },
    array => \&_array,
    lanes => \&_lanes,
);

# The lines of a function body that runs the `gears_lanes` indices from `gears_x` and returns 1, or returns 0
# having done nothing; or no lines if the gear keeps its plain loop.
# $pragma declares a loop's rounds independent.
sub body ($file, $item, $pragma) {
    my @steps = Gears::Transform::Lanes::steps($file->{program}, $item, $file->position_of($item)) or return;
    my $checked = ($item->{checks} // {})->{for_lanes} // {};
    local @checked_token{@{$item->{tokens}}} = @{$checked->{tokens} // []};
    return $checked->{declarations} // (), 'int gears_leaves = 0;', _lines($pragma, @steps), 'return 1;';
}

# Runs the indices from gears_x to gears_end. $call lacks its last argument, and $plain runs one index.
# A full block has a constant length, so that its arrays can be registers.
sub loop ($call, $plain) {
    return split /\n/, <<~"C";
        for (int gears_stop; gears_x < gears_end; gears_x = gears_stop) {
            const int gears_left = gears_end - gears_x;
            gears_stop = gears_left < $BLOCK_LENGTH ? gears_end : gears_x + $BLOCK_LENGTH;
            if (gears_left >= $BLOCK_LENGTH ? $call, $BLOCK_LENGTH) : gears_left >= $FEWEST_LANES && $call, gears_left))
                continue;
            for (; gears_x < gears_stop; gears_x++) $plain
        }
        C
}

sub _lines ($pragma, @steps) {
    return map { $RULE{$_->{kind}}->($_, $pragma) } @steps;
}

# The copy is on the user's lines, marked as a system header's so that it repeats no warning.
sub _placed ($node, $text) {
    my $token = $node->{source} ? $node->{source}{tokens}[$node->{first}] : $node->{token};
    return marker($token) =~ s/\A\n|\n\z//gr . " 3\n$text";
}

# A node's own tokens, with their edits.
sub _text ($node, $last = last_of($node)) {
    my ($source, @words) = $node->{source} // return $node->{value};
    for (my $at = $node->{first}; $at <= $last; $at++) {
        my $edit = $source->{edits}{$source->{tokens}[$at]};
        my ($token, $count) = ($source->{tokens}[$at], $edit ? $edit->{count} : 1);
        push @words, reverse(_ends($token, opens => $count, $last - $at + 1)),
            $edit ? _edited($edit->{node}) : $token->{text};
        $at += $count - 1;
        push @words, _ends($source->{tokens}[$at], closes => $count, $at - $node->{first} + 1);
    }
    return join ' ', @words;
}

# Those of the checks that cover between so many tokens, innermost first.
sub _ends ($token, $which, $fewest, $most) {
    my @ends = grep { $_->{count} >= $fewest && $_->{count} <= $most }
        @{($checked_token{$token} // return)->{$which} // []};
    return map { quietly($_->{text}) } sort { $a->{count} <=> $b->{count} } @ends;
}

sub _edited ($node) {
    return $node->{symbol}{name}                if $node->{symbol};
    return "gears_index_$node->{dimension}"     if $node->{kind} eq 'index';
    return "gears_count_$node->{counted}{name}" if $node->{kind} eq 'count';
    return '((' . spell($node->{type}) . ')(' . _text($node->{operand}) . '))';
}

sub _header ($loop) { return _text($loop, $loop->{body}{first} - 1) }

sub _declaration ($declare, $value = $declare->{operand} ? _text($declare->{operand}) : '{0}') {
    return spell(@{$declare->{symbol}}{qw(type name)}) . " = $value;";
}

sub _array ($step, $) {
    my $variable = $step->{node}{symbol};
    return
          '__typeof__(((void)0, *('
        . spell($variable->{type}, '*')
        . ")0)) gears_lanes_$variable->{array}\[$BLOCK_LENGTH];";
}

sub _element ($variable) { return "gears_lanes_$variable->{array}\[gears_lane]" }

# A struct with a const member cannot be assigned to; but gcc keeps an array in memory if it is copied into.
sub _save ($variable) {
    my ($name, $place) = ($variable->{name}, _element($variable));
    return is_scalar($variable->{type})
        ? "$place = $name;"
        : "__builtin_memcpy(&$place, &$name, sizeof $name);";
}

sub _lanes ($step, $pragma) {
    return $pragma, 'for (int gears_lane = 0; gears_lane < gears_lanes; gears_lane++) {',
        'const size_t gears_index_0 = (size_t)(gears_x + gears_lane);',
        (map { _declaration($_->{declare}, $_->{array} ? _element($_) : ()) } @{$step->{restored}}),
        _lines($pragma, @{$step->{steps}}), (map { _save($_) } @{$step->{saved}}), '}';
}

1;
