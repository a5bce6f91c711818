package Oracle::Shrink;

# Deletes statements from a program for as long as it shows its fault.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Source qw(pruned);

# The statements at one depth of indentation, as ranges of lines. Those of `main` stay, and so do returns.
sub _statements ($lines, $depth) {
    my @ranges;
    for my $at (keys @$lines) {
        last if $lines->[$at] =~ /\Aint main\b/;
        my ($indentation, $first) = $lines->[$at] =~ /\A( *)(.?)/;
        next if length $indentation < 4 * $depth;
        if (length $indentation == 4 * $depth && $first ne '}') { push @ranges, [$at, $at] }
        else                                                    { $ranges[-1][1] = $at }
    }
    return grep { $lines->[$_->[0]] !~ /\A *return\b/ } @ranges;
}

sub _without ($lines, @ranges) {
    my @kept = @$lines;
    splice @kept, $_->[0], $_->[1] - $_->[0] + 1 for reverse @ranges;
    return pruned(join '', @kept);
}

# Building is slow, so a program that has lost the declaration of a name such as `a3` is not tried.
sub _lacks_declaration ($source) {
    for my $definition (split /\n\n/, $source) {
        for my $name ($definition =~ /\b((?:a|p|i|x|s|bin|pick|sum)\d+)\b/g) {
            return 1 if $definition !~ /(?:\w (?:\(?\*+)?|\} )$name\b/;
        }
    }
    return 0;
}

# Works backward, since a statement can go only after those that use it.
sub _pass ($source, $depth, $size, $shows_fault) {
    my $passed = 0;
    while (1) {
        my @lines  = split /^/, $source;
        my @ranges = _statements(\@lines, $depth);
        last if $passed >= @ranges;
        splice @ranges, -$passed if $passed;
        my $smaller = _without(\@lines, @ranges > $size ? splice @ranges, -$size : @ranges);
        if (!_lacks_declaration($smaller) && $shows_fault->($smaller)) { $source = $smaller }
        else                                                           { $passed += $size }
    }
    return $source;
}

sub shrink ($source, $shows_fault) {
    $source = _pass($source, @$_, $shows_fault) for [1, 6], [1, 1], [2, 1], [3, 1];
    return $source;
}

1;
