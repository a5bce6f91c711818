# Blocks on a device: their values, their bounds, and the bytes that move.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program in_tree);
use Command qw(run_command);
use Expect  qw(ran);

my $program = build_program('blocks', qw(-O1 -Wall -Wextra -Werror), in_tree('test/device/blocks.gear'));

my @environments = (
    {GEARS_DEVICE_COPY => 0},
    {GEARS_DEVICE_COPY => 1},
    {GEARS_DEVICE_COPY => 1, GEARS_DEVICE_MEMORY => 20_000, POCL_DEVICES => 'pthread pthread'}
);
for my $environment (@environments) {
    ran run_command([$program], environment => $environment),
        join(' ', 'random blocks with', map { "$_=$environment->{$_}" } sort keys %$environment),
        stdout => "0 wrong\n";
}

my $BYTES = 2 * 1000 * 300 * 4;
for my $case (qw(inout out)) {
    ran run_command([$program, $case], environment => {GEARS_DEVICE_COPY => 0}), "$case in shared memory",
        stdout => "0 wrong\n";
    my $run = run_command([$program, $case], environment => {GEARS_DEVICE_COPY => 1, GEARS_STATS => 1});
    ran $run, "$case with copies", stdout => "0 wrong\n", stderr => qr/stir/;
    is_deeply [$run->{stderr} =~ /(\d+) bytes to the device in (\d+) transfers, (\d+) bytes back in (\d+)/],
        [$case eq 'out' ? (0, 0) : ($BYTES, 2), $BYTES, 2], "$case moves each block as one rectangle";
}

my $bounds =
    build_program('block_bounds', qw(-O2 -Wall -Wextra -Werror), in_tree('test/device/block_bounds.gear'));
my $expected = do { local (@ARGV, $/) = in_tree('test/device/block_bounds.out'); readline };
ran run_command([$bounds, $_]), "misses on the $_", stdout => $expected for qw(cpu gpu);

done_testing;
