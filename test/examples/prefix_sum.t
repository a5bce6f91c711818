use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Examples qw(prints fails speed_report);
use Test::More;

sub table_of (@lengths) {
    my ($rows, $report) = (join('', map { " +$_ +[0-9.]+ +[0-9.]+\n" } @lengths), speed_report('integers'));
    return qr/\A +length +microseconds +millions a second\n${rows}all sums are correct\n$report/;
}

prints 'prefix_sum --length 20001 --on cpu', table_of(4096, 8192, 16384, 20001);
prints 'prefix_sum --length 4096 --on gpu',  table_of(4096);
prints 'prefix_sum --length 1',              table_of(1);
fails 'prefix_sum --length 0', qr/--length needs a whole number from 1 /, status => 2;

done_testing;
