package Gears::Backend::C::Request::Blocks;

# Writes the rarer parts of a request: a block, a section of a section, and the test of a parameter's row length.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Backend::C::Signature       qw(value_member);
use Gears::Front::Semantics::Constants qw(known_value);
use Gears::Front::Semantics::Types     qw(element_of);
use Gears::Front::Text                 qw(fragment);

our @EXPORT_OK = qw(cut_block row_tests);

# For a block or a section of a section: its form, and statements that fill the rest of $slot but its address.
# $self is Request's, and $base names the array.
sub cut_block ($self, $sections, $slot, $base) {
    my $cuts   = $self->{file}->temporary;
    my @places = ($slot, "${cuts}[0]", "${cuts}[1]");
    my (@lines, @is_cut);
    for my $section (@$sections) {
        my @ranges = ($section, @{$section->{node}{cuts} // []});
        for my $d (keys @ranges) {
            my ($first, $count) =
                map { '(size_t)+' . fragment($ranges[$d]{$_}, $self->{anchor}) } qw(first count);
            my ($at, $size) = ($places[$d], 'sizeof ' . '*' x ($d + 1) . $base);
            push @lines,
                $is_cut[$d]++
                ? "gears_cut_again(&$at.first, &$at.count, &$at.reach, $first, $count);"
                : "$at.first = $first; $at.count = $count; $at.element_size = $size; $at.reach = 0;";
        }
    }
    return 'GEARS_INNER_SECTION', @lines if @is_cut == 1;
    push @{$self->{prelude}}, "gears_cut ${cuts}[2];";
    return 'GEARS_BLOCK', @lines, $is_cut[2] ? () : "$places[2].element_size = 0;", "$slot.cuts = $cuts;";
}

# The C of a row length that depends on nothing but the values that a call gives, or undef.
sub _length ($node, $values, $is_given) {
    my $kind = $node->{kind};
    if ($kind eq 'variable') {
        my $parameter = $node->{symbol}{parameter} // return;
        return $is_given->{$parameter->{number}} ? "$values." . value_member($parameter) : undef;
    }
    return known_value($node) if $kind ne 'binary';
    my ($left, $right) = map { _length($_, $values, $is_given) // return } @{$node}{qw(left right)};
    return "($left $node->{operator} $right)";
}

# Expressions that mark $slot as wrong if the parameter's rows are not the array's. $values names the call's
# struct, which has those of $arguments. Before them it gives the text for the array.
sub row_tests ($self, $argument, $slot, $values, $arguments) {
    my $is_given = {map { $_->{parameter}{number} => $_->{parameter}{mode} eq 'value' } @$arguments};
    my $array    = fragment($argument->{tokens}, $self->{anchor});
    my ($wanted, $given) = map { element_of($_) } $argument->{parameter}{body_type}, $argument->{node}{type};
    my ($name, $stars, @measures, @tests) = ($self->{file}->temporary, '*');
    for (; $given && $given->{of} && $wanted->{of}; ($wanted, $given) = ($wanted->{of}, $given->{of})) {
        my ($row, $element) = map { "sizeof $_$name" } $stars, "*$stars";
        $stars .= '*';
        next if !$wanted->{length_node} || !$given->{length_node} && !$given->{length};
        my $length = _length($wanted->{length_node}, $values, $is_given) // next;
        my $actual = $self->{file}->temporary;
        push @{$self->{prelude}}, "size_t $actual = 0;";
        push @measures,           "$actual = $row / ($element + !$element);";
        push @tests,              "gears_test_rows(&$slot, (size_t)$length, $actual)";
    }
    return $array if !@tests;
    return "({ __auto_type $name = $array; @measures $name; })", @tests;
}

1;
