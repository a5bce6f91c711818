use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Examples qw(prints fails speed_report);
use Test::More;

my $report = speed_report('meals');
prints "philosophers --length 500 --workers $_", qr/\A5 philosophers ate 500 meals each\n$report/ for 1, 2, 8;
prints "philosophers --length 20 --seats $_", qr/\A$_ philosophers ate 20 meals each\n/ for 2, 300;
fails 'philosophers --seats 1', qr/--seats needs a whole number from 2/, status => 2;

done_testing;
