# Kernels that fail: their messages, which are the CPU's, and the tasks that follow them.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use POSIX qw(SIGABRT);
use Test::More;

use Build   qw(build_program has_program in_tree is_long sanitizer_flags);
use Command qw(line_of run_command);
use Expect  qw(ran);

my @FLAGS    = qw(-O1 -Wall -Wextra -Werror);
my @OCLGRIND = qw(oclgrind --check-api --data-races --num-threads 2 --max-errors 2);
my $source   = in_tree('test/device/messages.gear');
my $messages = build_program('messages', @FLAGS, '-Wno-gears-iterate', $source);

sub at ($text, $message) { return "$source:" . line_of($source, $text) . ": $message\n" }

sub refused ($text, $reason, $index = 321) {
    return at($text, "at index $index, gear refuse failed: $reason");
}

sub missed ($text, $access, $element, $index = 0) {
    return at($text, "miss $access element $element of 'a', which has 100, at index $index");
}

my $overfilled = at('__code fill', "fill writes element 1000 of 'a', which has 1000, at index 1000");
my $NONE       = "no failure\n";
my $expected   = join '',
    refused('how == 0',   'nothing is 100% sure'),
    refused('%+5ld',      '-7 -5000000000 200 x 0xffffffffffffffff 0.700 1e+300 4000000000'),
    refused('%s in %s',   'a "text" in refuse: one word own'),
    refused('how == 3',   'large 7'),
    refused('how != 4',   "assertion 'how != 4 || value == 0' does not hold"),
    refused('% 2 == 0);', "assertion 'value % 2 == 0' does not hold"), $NONE,
    at('how == 3', 'gear refuse failed: small 3'),
    refused('how != 4', "assertion 'how != 4 || value == 0' does not hold", '(1, 2)'), "large 9\n", $NONE,
    missed('case 0:', 'writes', 100), missed('case 0:', 'writes', -1),
    missed('row[column]', 'reads', 100), missed('row[column]', 'reads', -1), $NONE,
    missed('case 2:', 'writes', 100),  missed('case 3:', 'writes', 100, 1),
    missed('->second', 'writes', 100), missed('row[column]', 'reads', 100),
    at('case 6:', "miss reads element 3 of 'packed', which has 3, at index 0"), $NONE,
    $NONE, $NONE, missed('case 7:', 'reads', 100), $NONE, missed('case 8:', 'writes', 100),
    missed('moved++', 'writes', 100), missed('case 0:', 'writes', 1 << 62), $NONE, $NONE, $overfilled,
    at('from[where', "gather reads element -3 of 'from', which has 1000, at index 777"),
    at('__code fill', "fill writes element 0 of 'a', which has 0, at index 0"), "0\n";

ran run_command([$messages, 'cpu']), 'on the CPU', stdout => $expected;
ran run_command([$messages, 'gpu'], environment => {GEARS_DEVICE_COPY => $_}), "on a device, copying $_",
    stdout => $expected . $overfilled
    for 0,
    1;
ran run_command([$messages, 'gpu', 'unread']), 'a failure that no task reads still ends the program',
    status => 1,
    stderr => "gears: $overfilled";
ran run_command([$messages, 'cpu', 'abort']), 'for other callers an assert still aborts',
    signal => SIGABRT,
    stderr => qr/halved: Assertion/;

my $followers = build_program('followers', @FLAGS, in_tree('test/device/followers.gear'));
my ($seed, $rounds) = ($ENV{GEARS_TEST_SEED} // 1, is_long() ? 5000 : 100);
my $RIGHT = "0 wrong, with some failures\n";
for my $setting (
    {},
    map { +{GEARS_DEVICE_COPY => 1, %$_} } {},
    {GEARS_DEVICE_MEMORY => 600},
    {POCL_DEVICES        => 'pthread pthread'}
    )
{
    ran run_command([$followers, $seed, $rounds, 20_000], environment => $setting),
        "followers @{[%$setting]}",
        stdout => $RIGHT;
}
ran run_command([$followers]), 'long chains, and an out that skips poison',
    stdout => "gear update failed: task 1400; 1 1\n62 0 64 15\n";

SKIP: {
    skip 'it needs Oclgrind, and no sanitizer', 2 if !has_program('oclgrind') || sanitizer_flags();
    delete local $ENV{GEARS_DEVICE};
    ran run_command([@OCLGRIND, $messages, 'gpu']), 'a miss touches nothing',
        stdout => $expected . $overfilled,
        stderr => '';
    skip 'the rest is for `make soak`', 1 if !is_long();
    ran run_command([@OCLGRIND, $followers, $seed, 40, 1]), 'followers under Oclgrind',
        stdout => $RIGHT,
        stderr => '';
}

done_testing;
