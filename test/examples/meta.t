use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(in_tree);
use Command  qw(line_of);
use Examples qw(prints fails);
use Test::More;

# The FILE:LINE of some text in an example.
sub place_of ($name, $text) {
    return "examples/$name.gear:" . line_of(in_tree("examples/$name.gear"), $text);
}

my @at  = map { place_of('meta_log', "goto $_(") } qw(count_from add_up show);
my $log = <<"END";
$at[0]: count_from(value first: 4 bytes, out numbers: 400 bytes)
$at[1]: add_up(in numbers: 400 bytes, reduce sum: 8 bytes)
$at[2]: show(in sum: 8 bytes)
the sum is 5050
END
prints "meta_log $_", $log for '--workers 1', '--workers 8', '--on gpu';

prints "meta_check --workers $_", "800 coins after 1000 transfers\n" for 1, 8;
my $next_transfer = place_of('meta_check', 'goto transfer(accounts, done');
fails 'meta_check --lose 500', qr/^meta_check: .*\Q$next_transfer\E: transfer was given 799 coins, not 800/;

done_testing;
