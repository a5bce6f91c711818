# Includes run one way: a folder may include only from itself and from the layers before it.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use File::Find     qw(find);
use FindBin;
use lib "$FindBin::Bin/../lib";
use Command    qw(read_file);
use List::Util qw(first);
use Test::More;

my @LAYERS =
    qw(src/base context src/trace src/device src/debug src/scheduler src/remote src/mpi src/api src/tools);

# These see the public headers, and their own folder, alone.
my @USERS = qw(gears examples);

chdir "$FindBin::Bin/../.." or die "cannot enter the project: $!\n";

sub layer_of ($path) {
    return first { index($path, "$LAYERS[$_]/") == 0 } 0 .. $#LAYERS;
}

sub is_public ($path) { return $path =~ m{\A(?:src/include/|context/gears_)} }

sub is_allowed ($from, $to) {
    return 1 if is_public($to);
    my $user = first { index($from, "$_/") == 0 } @USERS;
    return index($to, "$user/") == 0 if $user;
    return !is_public($from) && defined layer_of($from) && (layer_of($to) // @LAYERS) <= layer_of($from);
}

my ($count, @wrong) = (0);
my $look = sub {
    my $from = $_;
    return if $from !~ /\.(?:[ch]|cpp|gear)\z/;
    for my $name (read_file($from) =~ /^\s*#\s*include\s*["<]([^">]+)/mg) {
        my $to = first { -f } map { "$_$name" } dirname($from) . '/', '',
            qw(src/ src/include/ context/ examples/);
        next if !$to;
        $count++;
        push @wrong, "$from includes $to" if !is_allowed($from, $to);
    }
};
find({no_chdir => 1, wanted => $look}, qw(context src), @USERS);

cmp_ok $count, '>', 500, 'the includes are found';
is_deeply \@wrong, [], 'none runs the wrong way' or diag join "\n", @wrong;
ok !is_allowed(@$_), "$_->[0] could not include $_->[1]"
    for [qw(context/call.c src/scheduler/run.h)], [qw(gears/sort.gear src/base/pool.h)],
    [qw(src/include/gears.h context/call.h)];

done_testing;
