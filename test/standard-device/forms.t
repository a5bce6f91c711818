# The device forms of the standard gears: on the device at hand, and under Oclgrind, which also plays devices
# with little room. A build costs a second on PoCL, so Oclgrind gets most of the variety. long.pl has the rest.
use v5.28;
use warnings;

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib);
use Test::More;

use Build      qw(has_program sanitizer_flags);
use Command    qw(run_command);
use DeviceJobs qw(around is_right job program_of trials_program);
use Expect     qw(ran);

my @SIZES = (0, 1, 2, around(map { 256 * $_ } 1 .. 17), '20001x5', 1_050_003);
is_right('sizes around every tile', [map { job($_, 'i64', @SIZES) } qw(scan sort4)]);

my $refusal = run_command([trials_program(), 'sort:u32:5'], environment => {GEARS_DEVICE_METHOD => 'fast'});
ran $refusal, 'an unknown method is an error',
    status => 1,
    stderr => qr/GEARS_DEVICE_METHOD is "fast", but must be/;

if (!has_program('oclgrind') || sanitizer_flags()) {
SKIP: { skip('the rest needs Oclgrind, which `make setup` installs, and no sanitizer', 1) }
    done_testing();
    exit;
}
delete local $ENV{GEARS_DEVICE};

my @OCLGRIND = qw(oclgrind --check-api --data-races --num-threads 2 --max-errors 2);

# Oclgrind does not see that clEnqueueFillBuffer initialises, and a chain needs that.
my @STRICT = (@OCLGRIND, '--uninitialized');

is_right(
    'serial', ['sort8:f32:300', 'scan:f64:4097', 'reduce:f64:0,300'],
    method => 'serial',
    under  => \@OCLGRIND
);
is_right('groups',         ['sort4:f32:300', 'scan:f32:3841', 'reduce:i32:300'], under => \@OCLGRIND);
is_right('a chained sort', ['sort:i32:2049'],                   method => 'chained', under => \@OCLGRIND);
is_right('chained scans',  ['scan:u32:24600', 'scan:i64:6200'], method => 'chained', under => \@OCLGRIND);
is_right(
    'small work-groups, and several tiles in a span',
    [qw(sort8:u32:1025 scan:u64:1900)],
    under => [@OCLGRIND, qw(--max-wgsize 48 --compute-units 1)]
);
is_right('almost no local memory', [qw(sort:f32:300)],       under => [@OCLGRIND, qw(--local-mem-size 1024)]);
is_right('nothing uninitialised is used', [qw(scan:u32:99)], under => [@STRICT, qw(--max-wgsize 32)]);
is_right(
    'doubles without fp64',
    [qw(scan:f64:450 reduce:f64:99)],
    under => [@OCLGRIND, qw(--max-wgsize 32 --build-options -DWITHOUT_FP64)]
);

my $generated = program_of(qw(generated generated.gear));
my @sums      = (0, 0);
$sums[$_ % 2] += 2 * $_ * (1, 2, 1)[$_ % 3] for 0 .. 406;
ran run_command([@OCLGRIND, $generated]), 'generated kernels and their reducers',
    stdout => "@sums 812\n",
    stderr => '';
like(run_command([@OCLGRIND, $generated, 'race'])->{stderr}, qr/data race/, 'Oclgrind sees a race');
like(run_command([@OCLGRIND, $generated, 'overrun'])->{stderr}, qr/Invalid write/,
    'Oclgrind sees an overrun');

done_testing();
