#!/usr/bin/env perl
# Usage: fill.pl TEMPLATE   Prints it with the version and the prefix, quoted for pkg-config.
use v5.26;
use warnings;

my %value = (
    VERSION           => $ENV{VERSION},
    PKG_CONFIG_PREFIX => $ENV{PREFIX} =~ s{([^\w/.+,:=@\x80-\xff-])}{\\$1}gr,
);
print s/@(\w+)@/$value{$1}/gr while <<>>;
close STDOUT or die "fill.pl: cannot write: $!\n";
