#!/usr/bin/perl
# Spin checks each model in full, and must find an error in it whenever one of its steps is left out.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(has_program is_long sanitizer_flags scratch);
use Command qw(run_command read_file);

plan skip_all => 'spin is not installed'                 if !has_program('spin');
plan skip_all => 'a sanitizer has nothing to check here' if sanitizer_flags();

chdir scratch('.') or die "cannot enter the scratch folder: $!\n";
END { chdir '/' }

sub must_run (@words) {
    my $run = run_command(\@words, timeout => 1800);
    die "@words: $run->{stdout}$run->{stderr}\n" if $run->{status};
    return $run->{stdout};
}

sub verify ($omitted) {
    local $ENV{OMIT} = $omitted;
    return must_run('./pan', '-n', is_long() ? qw(-m2000000 -w26) : qw(-m100000 -w20));
}

for my $model (grep { !/omit\.pml\z/ } @ARGV ? @ARGV : glob qq{"$FindBin::RealBin/*.pml"}) {
    my ($name) = $model =~ /(\w+)\.pml\z/;
    must_run('spin', is_long() ? '-DLONG' : (), '-a', $model);
    must_run(
        'cc',
        is_long() ? qw(-O2 -DCOLLAPSE -DMEMLIM=8000) : '-O0',
        qw(-w -DSAFETY -DNOFAIR pan.c -o pan)
    );
    my $report   = verify(0);
    my ($states) = $report =~ /(\S+) states, stored/;
    my $holds    = $report =~ /errors: 0/ && $report !~ /not completed|too small/;
    ok $holds, "$name holds in all of $states states" or diag $report;
    my %steps = read_file($model) =~ /^#define STEP_(\w+) (\d+)$/mg;
    cmp_ok scalar keys %steps, '>', 2, "$name has steps to leave out";
    like verify($steps{$_}), qr/^pan:1: (?:assertion violated|invalid end state)/m, "$name fails without $_"
        for sort { $steps{$a} <=> $steps{$b} } keys %steps;
}

done_testing;
