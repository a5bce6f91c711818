#!/usr/bin/perl
# Deep nests on a small stack, failure in a task that ran at its par goto, and waits within waits.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use Build  qw(is_long sanitizer_flags);
use Trials qw(ends);

my $is_sanitized = sanitizer_flags();

# A sanitizer's frames are larger, and it is slow.
my ($depth, $stack) = $is_sanitized ? (10_000, 1024) : (1_000_000, 256);

# A level of these has three tasks and a handler, which a million times over is for the long form.
my $levels = is_long() ? $depth : $depth / 10;

my %outputs = (
    "nest_finishes $levels"     => "$levels levels\n$levels\n",
    "nest_fails $levels"        => "failed at the bottom, with 1\n$levels levels\n",
    "nest_is_cancelled $levels" => "failed at the bottom, with 1\n$levels levels\n",
    "borrows_finish $depth"     => "$depth\n",
    "borrows_fail $depth"       => "failed at the bottom, with 1\n",
    "bindings_run $depth"       => "$depth\n",
    "bindings_drop $depth"      => "dropped the continuations\n",
    "owners $depth"             => "owned\n",
);
my @ways = ([embedded => 1], [standalone => 2], [embedded => 2], [standalone => 1]);
my $turn = 0;
for my $name (sort keys %outputs) {
    for my $way (is_long() ? @ways : $ways[$turn++ % @ways]) {
        ends "$way->[0] $name", workers => $way->[1], stack => $stack, stdout => $outputs{$name};
    }
}

for my $program (qw(embedded standalone)) {
    ends "$program run_inline", workers => $_, stdout => "0 5 7\n" for 1, $is_sanitized ? () : 2;
    ends "$program inline_with_child", workers => 1, stdout => "0 5 7\n";
    ends "$program hidden_wait_$_",
        workers => 1,
        stdout  => "0\n"
        for qw(under_starter under_waiter after_goto);
    ends "$program waits $_",
        workers => 1,
        stack   => $stack,
        stdout  => 100 + $_ . "\n"
        for 3,
        $is_sanitized ? 100 : 1000;
}

done_testing;
