#!/usr/bin/env perl
# Prints a table of integers with the code that reads it: a function in C, or a few gears.
# Usage: table.pl c|gear COUNT
use v5.26;
use warnings;

my %READER = (c => "long look_up(int n) { return table[n]; }\n", gear => <<'GEAR');
__code look_up(out long *value, int n) { *value = table[n]; }
__code add(in long *value, inout long *total) { *total += *value; }
__code sum(inout long *total, int count) {
    for (int n = 0; n < count; n++) {
        long *value = new long;
        par goto look_up(value, n);
        par goto add(value, total);
    }
}
GEAR

my ($language, $count) = @ARGV;
die "Usage: table.pl c|gear COUNT\n" if @ARGV != 2 || !$READER{$language};
print "static const int table[] = {\n";
print $_ * 7919 % 1_000_003 - 500_000, $_ % 8 ? ', ' : ",\n" for 1 .. $count;
print "};\n",                          $READER{$language};
