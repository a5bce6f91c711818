#!/usr/bin/env perl
# Usage: launch.pl [--mpi] COMPILER COMMAND...
# Runs CMake's COMMAND for one C file, but with gears-cc in place of COMPILER if that file, its last word, is a .gear.
# `--gears-flags FILE` stands for the lines of FILE: each is one word, or after SHELL: any number.
use v5.26;
use warnings;
use experimental 'signatures';

use File::Basename   qw(dirname);
use Text::ParseWords qw(shellwords);

sub run (@words) { exec {$words[0]} @words or die "cannot run $words[0]: $!\n" }

sub flags_in ($path) {
    open my $file, '<', $path or die "$path: $!\n";
    chomp(my @lines = <$file>);
    close $file;
    return map { /\ASHELL:(.*)/ ? shellwords($1) : $_ } grep { length } @lines;
}

sub for_gears_cc (@words) {
    my @result;
    while (defined(my $word = shift @words)) {
        if    ($word eq '--gears-flags')          { push @result, flags_in(shift @words) }
        elsif ($word eq '-x' && $words[0] eq 'c') { shift @words }
        else                                      { push @result, $word }
    }
    return @result;
}

my @options = $ARGV[0] eq '--mpi' ? shift : ();
my ($compiler, @command) = @ARGV;
run(@command) if $command[-1] !~ /\.gear\z/;

# Other launchers, such as ccache, cannot read a .gear file. CC="wrapper cc" leaves words before the first option.
shift @command while @command && $command[0] ne $compiler;
my @compiler;
push @compiler, shift @command while @command && $command[0] !~ /\A[-@]/;
local $ENV{CC} = join ' ', map { q{'} . s/'/'\\''/gr . q{'} } @compiler;
run(dirname($0) . '/../../../bin/gears-cc', @options, for_gears_cc(@command));
