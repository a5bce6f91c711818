#!/usr/bin/env perl
# Usage: embed.pl NAME FILE. Prints C that defines `const char NAME[]` as the text of FILE.
# A line `#include "other.cl"` gives way to that file, from the same folder.
use v5.26;
use warnings;
use experimental 'signatures';

sub lines_of ($path) {
    open my $file, '<:raw', $path or die "$path: $!\n";
    my @lines = <$file>;
    close $file;
    my $folder = $path =~ s{[^/]*\z}{}r;
    return map { /^#include "(.+)"/ ? lines_of("$folder$1") : $_ } @lines;
}

@ARGV == 2 or die "usage: embed.pl NAME FILE\n";
my ($name, $path) = @ARGV;
my @lines = lines_of($path);

# `?` is escaped because of trigraphs.
s/([^ -~]|["\\?])/sprintf '\\%03o', ord $1/ge for @lines;
print qq{const char $name\[] = ""\n}, (map { qq{    "$_"\n} } @lines), ";\n";
close STDOUT or die "cannot write: $!\n";
