# What an `out` skips keeps its value, and its old contents move only if they may be needed.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program in_tree);
use Command qw(run_command);
use Expect  qw(ran);

my $program = build_program('outs', qw(-O1 -Wall -Wextra -Werror), in_tree('test/device/outs.gear'));

for my $environment ({GEARS_DEVICE_COPY => 0}, {GEARS_DEVICE_COPY => 1}) {
    ran run_command([$program], environment => $environment), join(' ', 'values with', %$environment),
        stdout => "264 right\n";
}

my %UPLOADED = (whole => 0, fresh => 0, kept => 4000);
for my $case (sort keys %UPLOADED) {
    my $run = run_command([$program, $case], environment => {GEARS_DEVICE_COPY => 1, GEARS_STATS => 1});
    my ($up, $down) = $run->{stderr} =~ /(\d+) bytes to the device.* (\d+) bytes back/;
    ran $run, "$case runs", stderr => qr/evens|by_cases/;
    is_deeply [$up // 0, $down // 0], [$UPLOADED{$case}, 0], "the bytes that $case moves";
}

done_testing;
