# GEARS_ANY: every route gives the same result, and only a long program starts the device.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(build_program built in_tree sanitizer_flags scratch);
use Command   qw(run_command);
use Expect    qw(ran);
use Toolchain qw(compilers);

my @FLAGS = qw(-O1 -Wall -Wextra -Werror);

# The public library hides the names that are wrapped.
my @includes = map { '-I' . in_tree($_) } qw(. src context);
my @wraps    = map { "-Wl,--wrap=$_" } qw(policy_decide policy_hands_over device_launch);
my $object   = build_program('routes.o', in_tree('test/placement/routes.gear'), @FLAGS, @includes, '-c');
my $routes   = scratch('routes');
my @inputs   = ($object, built('obj/libgears-internal.a'), qw(-pthread -ldl -lm));
ran run_command([(compilers())[0], sanitizer_flags(), @wraps, @inputs, '-o', $routes]), 'the routes link';

my %SETTINGS = (
    'one worker'    => {GEARS_WORKERS => 1},
    'three workers' => {GEARS_WORKERS => 3},
    'a trace'       => {GEARS_TRACE   => scratch('routes.json')},
    'no OpenCL'     => {GEARS_DEVICE  => 'none'},
);
for my $name (sort keys %SETTINGS) {
    ran run_command([$routes], environment => $SETTINGS{$name}),
        "every route gives the same result with $name",
        stdout => qr/\A(?:[a-z-]+ [1-9]\d+\s){5}\z/;
}

ran run_command([$routes, 1]), 'a gear that drives the device is refused the CPU',
    status => 1,
    stderr => qr/routes\.gear:\d+.*copy_on_device.*has no CPU form/;
ran run_command([$routes, 'fork']), 'a child that is forked in mid decision can use the cost model', stdout => '';

my $starting = build_program('starting', in_tree('test/placement/starting.gear'), @FLAGS);
ran run_command([$starting, 16, 0.05]), 'a short program never loads OpenCL', stdout => "not loaded\n";
ran run_command([$starting, 22, 30]),   'a long one does',                    stdout => "loaded\n";
ran run_command([$starting, 22, 0.8], environment => {GEARS_DEVICE => 'none'}),
    'and without a device it carries on, in silence',
    stdout => "not loaded\n",
    stderr => '';

done_testing;
