#!/usr/bin/perl
# GEARS_WORKERS, GEARS_DEVICE and GEARS_STATS, and through the last, that data moves only when it is needed.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(has_program);
use Cases   qw(build_cases);
use Command qw(read_file run_command);
use Expect  qw(ran);

my $PRELUDE = <<'END';
#include <stdio.h>
enum { N = 1000 };
#define GPU(count) iterate(count) on(GEARS_GPU)
__gpu __code fill(out int *to) { to[gears_index(0)] = 1; }
__gpu __code bump(inout int *values) { values[gears_index(0)]++; }
__gpu __code add_up(in int *values, reduce(+) int *sum) { *sum += values[gears_index(0)]; }
__code show(in int *values) { printf("%d\n", values[gears_count(values) - 1]); }
__code ones(out int *values) { for (size_t i = 0; i < gears_count(values); i++) values[i] = 1; }
__code steer(pass inout int *values, int left) {
    if (!left) goto show(values);
    par goto bump(values) GPU(N);
    goto steer(values, left - 1);
}
__code relay(__code next(...)) { goto next(...); }
__code forward(pass inout int *values) { goto bump(values) GPU(N); }
__code tick(void) {}
END

# A body that has `a`, N ones on the host; what it prints; and the bytes that it must move up and down.
my $BYTES   = 4000;
my %TRAFFIC = (
    chain => ['for (int i = 0; i < 9; i++) par goto bump(a) GPU(N); goto show(a);', "10\n", $BYTES, $BYTES],
    passed_on    => ['goto steer(a, 9);',                                        "10\n",   $BYTES, $BYTES],
    out_only     => ['par goto fill(a) GPU(N); goto show(a);',                   "1\n",    0,      $BYTES],
    never_read   => ['par goto bump(a) GPU(N);',                                 '',       $BYTES, 0],
    overwritten  => ['par goto bump(a) GPU(N); par goto ones(a); goto show(a);', "1\n",    $BYTES, 0],
    read_twice   => ['par goto bump(a) GPU(N); par goto show(a); goto show(a);', "2\n2\n", $BYTES, $BYTES],
    one_element  => ['par goto bump(a) GPU(N); goto show(a[7:1]);',              "2\n",    $BYTES, 4],
    one_section  => ['par goto bump(a[900:100]) GPU(100); goto show(a);',        "2\n",    400,    400],
    read_between =>
        ['par goto bump(a) GPU(N); par goto show(a); par goto bump(a) GPU(N);', "2\n", $BYTES, $BYTES],
    patched => [
        'par goto bump(a) GPU(N); par goto ones(a[999:1]); par goto bump(a) GPU(N); goto show(a[999:1]);',
        "2\n", $BYTES + 4, 4
    ],
    bound =>
        ['par goto bump(a) GPU(N); par goto relay(forward(..., a)); goto show(a);', "3\n", $BYTES, $BYTES],
    named => [
        'par goto bump(a) GPU(N); gears_put("k", a); par goto bump(take("k")) GPU(N); goto show(a);',
        "3\n", $BYTES, $BYTES
    ],
    reduced => ['int *sum = new int; par goto add_up(a, sum) GPU(N); goto show(sum);', "1000\n", $BYTES, 4],
    on_the_cpu => ['par goto bump(a) iterate(N) on(GEARS_CPU); goto show(a);', "2\n", 0, 0],
);

my $program = build_cases(
    $PRELUDE,
    workers  => 'printf("%d\n", gears_worker_count());',
    device   => 'puts(gears_device_name() ? gears_device_name() : "none");',
    anywhere => 'int *a = new int[1 << 20]; par goto bump(a) iterate(1 << 20); goto show(a);',
    counted  =>
        'for (int i = 0; i < 12345; i++) par goto tick(); int *a = new int[N]; par goto fill(a) GPU(N);'
        . 'par goto fill(a) GPU(N); par goto fill(a) iterate(N) on(GEARS_CPU);',
    leaving => 'gears_exit(0);',
    map { $_ => "int *a = new int[N]; par goto ones(a); $TRAFFIC{$_}[0]" } keys %TRAFFIC
);

sub run_case ($name, %environment) {
    my $run = run_command([$program, $name], environment => \%environment);
    fail "$name $run->{accident}\n$run->{stderr}" if $run->{accident};
    return $run;
}

sub is_refused ($name, $variable, $value) {
    return ran run_case($name, $variable => $value), "$variable='$value' is an error that names it",
        status => 1,
        stdout => '',
        stderr => qr/$variable/;
}

is run_case('workers', GEARS_WORKERS => $_)->{stdout}, "$_\n", "GEARS_WORKERS=$_" for 1, 3, 64;
is_refused('workers', GEARS_WORKERS => $_) for qw(0 -1 two 2x 1.5 99999999999999999999);
is_refused('workers', GEARS_STATS   => $_) for qw(yes 2);
is_refused('chain',   GEARS_DEVICE  => $_) for 'none', 'no such device', 999;

SKIP: {
    my ($cpu) = read_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
    skip 'taskset is missing', 1 if !has_program('taskset');
    delete local $ENV{GEARS_WORKERS};
    is run_command(['taskset', '-c', $cpu, $program, 'workers'])->{stdout}, "1\n",
        'the default honours affinity';
}

is run_case($_, GEARS_DEVICE => 'none')->{stdout}, $_ eq 'anywhere' ? "1\n" : "2\n", "$_ needs no device"
    for qw(anywhere on_the_cpu);
is run_case('device', GEARS_DEVICE => 'none')->{stdout}, "none\n", 'GEARS_DEVICE=none';

my $first = run_case('device', GEARS_DEVICE => 0)->{stdout};
like $first, qr/\A(?!none\n).{3,}\n\z/, 'a device by number';
is run_case('device', GEARS_DEVICE => substr $first, 1, -2)->{stdout}, $first, 'a device by part of its name';

ran run_case('counted', GEARS_STATS => 0), 'no statistics unless asked', stderr => '';
like run_case('leaving', GEARS_STATS => 1)->{stderr}, qr/steals/, 'statistics after gears_exit';

for my $path ([1, 1], [2, 1], [8, 0]) {
    my %environment =
        (GEARS_STATS => 1, GEARS_DEVICE_COPY => 1, GEARS_WORKERS => $path->[0], GEARS_INLINE => $path->[1]);
    my $label  = "$path->[0] workers, GEARS_INLINE=$path->[1]";
    my $report = run_case('counted', %environment)->{stderr};
    like $report, qr/^gears: $_ +\d+\.\d+$/m, "$label: tasks and time of $_"
        for 'tick +cpu +12345', 'fill +gpu +2', 'fill +cpu +1';
    like $report, qr/\b$path->[0] workers?, \d+ steals/, "$label: steals";

    for my $name (sort keys %TRAFFIC) {
        my (undef, $output, $up, $down) = @{$TRAFFIC{$name}};
        ran run_case($name, %environment), "$label: $name",
            stdout => $output,
            stderr => qr/ $up bytes to the device.* $down bytes back/;
    }
}

done_testing;
