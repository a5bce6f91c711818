#!/usr/bin/env perl
# Times generate_stub.pl, start-up included, on one of the programs of Shapes.pm.
# Usage: time.pl BUILD SHAPE LINES
use v5.26;
use warnings;
use experimental 'signatures';

use File::Temp;
use FindBin;
use lib $FindBin::RealBin, "$FindBin::RealBin/../../src/generator";
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

use Gears::Front::Files qw(read_text write_text);
use Shapes;

sub run (@words) { return system({$words[0]} @words) == 0 || die "$words[0] failed\n" }

@ARGV == 3 or die 'Usage: time.pl BUILD SHAPE LINES; the shapes are ' . join(' ', Shapes::names()) . "\n";
my ($build, $shape, $lines) = @ARGV;
my $folder = File::Temp->newdir;
my ($source, $input, $output) = map { "$folder/$_" } qw(shape.gear input.i output.i);
my $program = Shapes::program($shape, $lines);
write_text($source, $program);
run("$build/bin/gears-cc", '-w', '-E', $source, '-o', $input);

my $start = clock_gettime(CLOCK_MONOTONIC);
run($^X, "$build/share/gears/generate_stub.pl", qw(--optimize --avx2-clone), $input, $output);
my $seconds = clock_gettime(CLOCK_MONOTONIC) - $start;

my $defined   = () = $program           =~ /\b__code \w+\(.*\) \{/g;
my $described = () = read_text($output) =~ /\bgears_gear_\w+ = \{/g;
die "$described gears were generated, not $defined\n" if $described != $defined;
say "seconds=$seconds line_seconds=", $seconds / $lines;
