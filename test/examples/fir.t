use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Examples qw(prints fails speed_report);
use Test::More;

sub report ($length, @ways) {
    my $lines = join '', map { "$_: +[\\d.]+ ms +[\\d.]+ GFLOP/s +[\\d.]+x\\n" } qw(sequential parallel),
        @ways;
    my $speed = speed_report('samples');
    return qr/\A${lines}filtered $length samples correctly\n$speed/;
}

prints 'fir --passes 3',                     report(65_536, qw(gpu any));
prints 'fir --passes 3 --on gpu --length 1', report(1,      'gpu');
prints 'fir --passes 3 --length 1000',       report(1000,   'any'), environment => {GEARS_DEVICE => 'none'};
prints "fir --passes 3 --on cpu --length $_ --taps 7 --workers 3", report($_) for 7, 63, 64, 65, 10_007;
fails 'fir --taps 0', qr/--taps needs a whole number from 1/, status => 2;

done_testing;
