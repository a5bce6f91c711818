package Gears::Analysis::Check::Sections;

# Warns of `a[i:h][j:w]` on an array of rows, which looks like a block but is a section of a section.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Front::Semantics::Types qw(element_of);

our @EXPORT_OK = qw(check_nested_sections);

sub _text ($tokens) {
    return join '',
        map { ($_ && $tokens->[$_]{before} ne '' ? ' ' : '') . $tokens->[$_]{text} } keys @$tokens;
}

sub check_nested_sections ($warnings, $argument) {
    my @sections = @{$argument->{sections}};
    return if !(element_of($argument->{node}{type}) // {})->{of} || any { $_->{node}{cuts} } @sections;
    my $array  = _text($argument->{tokens});
    my @ranges = map { _text($_->{first}) . ':' . _text($_->{count}) } @sections;
    return $warnings->give(
        block => $sections[1]{node}{token},
        $array
            . join('', map { "[$_]" } @ranges)
            . " is a section of a section, so both ranges are of rows; for a block of rows and columns write $array\["
            . join(', ', @ranges) . ']'
    );
}

1;
