use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Examples qw(prints speed_report);
use Test::More;

my $report = speed_report('terms');
prints "calc --on $_", qr/\Athe first 10 squares add up to 385\n$report/ for qw(cpu gpu any);
prints "calc --length 3000 --workers $_", qr/ add up to 9004500500\n/    for 1, 2, 8;
prints "calc --length $_",                qr/ add up to $_\n/            for 0, 1;

done_testing;
