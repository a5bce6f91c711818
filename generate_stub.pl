#!/usr/bin/env perl
# Translates a preprocessed .gear file to C. gears-cc runs it; --help lists its options.
use v5.26;
use warnings;

# FindBin and lib would take a tenth of a small file's time.
BEGIN { unshift @INC, __FILE__ =~ s{[^/]*\z}{src/generator}r }
use Gears::Driver::Generator;
use POSIX ();

# An ordinary exit would first free every token, one by one.
my $status = Gears::Driver::Generator::main(@ARGV);
close STDOUT;
POSIX::_exit($status);
