#!/usr/bin/perl
# Programs that must end early: failures, stalls, wrong pointers and sizes, and gears_exit.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use Cases   qw(build_cases);
use Command qw(run_command);
use Expect  qw(ran);

my $PRELUDE = <<'END';
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>
#line 1 "gears.gear"
__code part(in long *held, size_t first, size_t count) { par goto use(held[first:count]); }
__code by_alias(in long *a, in long *b) { const long *alias = hide(b); (void)a; par goto use(alias); }
__code call_twice(__code next(...)) { par goto next(...); goto next(...); }
__code upgrade(in long *held) { par goto change(hide(held)); }
__code unfold(reduce(+) long *held) { par goto change(hide(held)); }
__code give_up(in long *held) { gears_release(held); }
__code stranger(void) { par goto use(global); }
__code share(in long *held) { gears_put("shared", held); }
__code wait_for_key(void) { par goto use(take("absent")); gears_wait(); puts("went on"); }
__code fail_below(void) { par goto refuse(9); }
__code use(in long *source) { (void)source; }
__code change(inout long *target) { (void)target; }
__code supply(out long *target) { (void)target; }
__code copy(in long *from, out long *to) { *to = *from; }
__code pair(in long *first, in long *second) { (void)first, (void)second; }
__code fold(in long *terms, reduce(+) long *sum) { *sum += *terms; }
__code use_float(in float *source) { (void)source; }
__code use_double(in double *source) { (void)source; }
__code refuse(int code) { if (code) gears_fail("code %d of %s", code, "100%"); }
__code say(const char *text) { puts(text); }
__code leave(int status) { printf("leaving"); gears_exit(status); }
__code spin(void) { goto spin(); }
__code count_down(inout long *left) { if (--*left) goto count_down(left); goto leave(6); }
__gpu __code each(inout long *target) { target[gears_index(0)]++; }
__code resize(void) { gears_exit(gears_current_worker() && !gears_set_workers(3) ? 0 : 7); }
static void start_late(void) { par goto say("late"); if (gears_wait()) fputs(gears_error(), stderr); }
__code spoil(out long *target) { gears_fail("spoilt %zu", gears_count(target)); }
__code say_late(void) { usleep(2000); puts("late"); }
__code exit_with(int status) { exit(status); }
__code wait_then_exit(void) { if (!gears_wait()) exit(0); }
__code supply_and_exit(out long *target) { *target = 1; exit(0); }
__code say_after(in long *source) { printf("%ld\n", *source); }
static void say_last(void) { puts("last"); }
__code set_all(inout long *target) { for (size_t k = 0; k < gears_count(target); k++) target[k] = (long)k; }
__code keep_last(inout long *target) { *target = (long)gears_index(0) * 2 + (long)(gears_index(0) > 3); }
static void add_long(long *into, const long *from) { *into += *from; }
__gpu __code add_custom(reduce(add_long, 0) long *sum) { *sum += 1; }
END

# `hide` keeps a pointer's origin from the build, which would otherwise refuse the program.
my $DECLARATIONS = <<'END';
static long *global, plain[4];
static volatile unsigned long huge = -1UL;
static long *hide(const void *pointer) { return (long *)pointer; }
END

# Takes each gear down the path of one that has proved cheap.
my $WARM_UP = 'for (int i = 0; i < 500; i++) { long *w = new long[2]; par goto use(w); par goto change(w); '
    . 'par goto part(w, 0, 1); par goto refuse(0); gears_wait(); } ';

# A name, a body, and what standard error must match. A hash may give the status and standard output.
my @CASES = (
    [
        no_index => 'par goto set_all(new long[4]) iterate(2, 2);',
        qr/case\.gear:1: .*set_all.* 4 indices, but at gears\.gear:\d+ it writes 'target', and never uses gears_index/
    ],
    [
        shared_write =>
            '__code (*g)(inout long *) = keep_last; par goto g(new long) iterate(1); par goto g(new long) iterate(9);',
        qr/keep_last.* 9 indices, but at gears\.gear:\d+ every index writes 'target'/
    ],
    [
        custom_on_gpu => 'gears_place place = GEARS_GPU; par goto add_custom(new long) iterate(9) on(place);',
        qr/add_custom has a reduce\(combine, identity\), so it cannot run on\(GEARS_GPU\)/
    ],
    [unhandled       => "\npar goto refuse(7);", qr/case\.gear:2: .*\brefuse\b.*code 7 of 100%$/m],
    [failure_by_goto => 'goto refuse(7);',       qr/case\.gear:1: .*\brefuse\b.*code 7/],
    [
        failure_below => 'par goto fail_below(); join goto say("joined");',
        qr/gears\.gear:10: .*refuse.*code 9/
    ],
    [
        others_go_on => 'par goto refuse(7); par goto say("other") priority(-1);',
        qr/code 7/, {stdout => "other\n"}
    ],
    [
        clean_up_only => 'par goto refuse(7) finally(say("clean"));',
        qr/case\.gear:1: .*code 7/, {stdout => "clean\n"}
    ],
    [failed_handler    => "par goto refuse(7)\non_failure(refuse(8));", qr/code 8/, qr/\A(?!.*code 7)/s],
    [long_message      => 'gears_fail("%5000s", "end");',                      qr/ {4997}end$/m],
    [failure_and_stall => 'par goto use(take("absent")); par goto refuse(7);', qr/code 7/],

    [no_value => "\npar goto use(new pending long);", qr/case\.gear:2: use .*'source'/],
    [no_key   => 'goto use(take("absent"));',         qr/case\.gear:1: use .*"absent"/],
    [no_peek  => 'goto use(peek("absent"));',         qr/case\.gear:1: use .*"absent"/],
    [
        second_key => 'gears_put("here", new long); goto pair(take("here"), take("absent"));',
        qr/case\.gear:1: pair .*"absent"/, qr/\A(?!.*"here")/s
    ],
    [
        second_parameter => 'goto pair(new long, new pending long);',
        qr/case\.gear:1: pair .*'second'/, qr/\A(?!.*'first')/s
    ],
    [
        cycle =>
            "long *a = new pending long, *b = new pending long;\npar goto copy(a, b);\npar goto copy(b, a);",
        qr/case\.gear:2: copy .*'from'/, qr/case\.gear:3: copy .*'from'/
    ],
    [
        behind_a_waiter => "long *a = new long;\ngears_task t = par goto copy(take(\"absent\"), a);\n"
            . "par goto use(a);\npar goto say(\"after\") after(t);\njoin goto say(\"joined\");",
        qr/:2: copy .*"absent"/, qr/:3: use .*'source'/, qr/:4: say /, qr/:5: say /
    ],
    [
        supplied_in_part => 'long *a = new pending long[2]; par goto supply(a[0:1]); goto use(a[0:1]);',
        qr/case\.gear:1: use .*'source'/
    ],
    [stall_in_wait => 'par goto wait_for_key();', qr/gears\.gear:9: use .*"absent"/],
    [
        stall_after_blocking => 'par goto use(take("absent")); goto say("ran") on(GEARS_BLOCKING);',
        qr/use .*"absent"/, {stdout => "ran\n"}
    ],
    [
        stall_after_the_gpu => 'par goto use(take("absent")); goto each(new long) iterate(1) on(GEARS_GPU);',
        qr/use .*"absent"/
    ],
    [
        many_stalled => 'long *a = new pending long; for (int i = 0; i < 100000; i++) par goto use(a);',
        qr/case\.gear:1: use .*'source'/, qr/\A.{1,2000}\z/s
    ],

    [null           => 'par goto use(hide(NULL));',            qr/case\.gear:1: .*'source'/],
    [static         => 'goto pair(new long, hide(plain));',    qr/case\.gear:1: .*'second'.*not a data gear/],
    [allocated      => 'par goto use(global = malloc(8));',    qr/case\.gear:1: .*'source'.*not a data gear/],
    [interior       => 'par goto use(hide(new long[4]) + 1);', qr/case\.gear:1: .*'source'/],
    [interior_large => 'par goto use(hide(new long[9999]) + 512);', qr/case\.gear:1: .*'source'/],
    [past_a_local => 'long a[4]; par goto use(a[2:3]);', qr/case\.gear:1: .*\[2:3\] reaches outside the 4 /],
    [
        past_an_interior => 'long *a = hide(new long[9999]) + 9990; par goto use(&a[9]);',
        qr/case\.gear:1: .*reaches outside/
    ],
    [kept_plain => 'par goto share(plain);', qr/gears\.gear:8: gears_put: this is plain memory/],
    [released   => "long *a = new long; gears_release(a);\ngoto use(a);", qr/case\.gear:2: .*'source'/],
    [
        unwrapped => "long *a = gears_wrap(plain, 4); gears_release(a);\ngoto use(a);",
        qr/case\.gear:2: .*'source'/
    ],
    [not_kept  => 'global = new long; par goto stranger(); gears_wait();', qr/gears\.gear:7: .*'source'/],
    [ambiguous => 'long *a = new long[4]; goto by_alias(a[0:1], a[0:2]);', qr/gears\.gear:2: .*ambiguous/],
    [
        count_of_static => 'printf("%zu", gears_count(hide(plain)));',
        qr/case\.gear:1: gears_count: .*not a data gear/
    ],
    [
        count_of_interior => 'printf("%zu", gears_count(hide(new long[4]) + 1));',
        qr/case\.gear:1: gears_count: .*not a data gear/
    ],
    [keep_static => 'gears_keep(hide(plain));',          qr/case\.gear:1: gears_keep: .*not a data gear/],
    [own_static  => 'gears_own(new long, hide(plain));', qr/case\.gear:1: gears_own: .*not a data gear/],
    [put_static  => 'gears_put("key", hide(plain));',    qr/case\.gear:1: gears_put: .*not a data gear/],
    [
        released_twice => "long *a = new long; gears_release(a);\ngears_release(a);",
        qr/case\.gear:2: gears_release: .*no longer/
    ],
    [release_received => 'goto give_up(new long);', qr/gears\.gear:6: .*no hold to give up/],
    [
        wrapped_twice => "gears_wrap(plain, 4);\ngears_wrap(plain + 1, 2);",
        qr/case\.gear:2: .*already part of/
    ],
    [in_as_inout     => 'goto upgrade(new long);', qr/gears\.gear:4: .*'target'/],
    [reduce_as_inout => 'goto unfold(new long);',  qr/gears\.gear:5: .*'target'/],

    [past_the_end   => "long *a = new long[4];\npar goto use(a[2:3]);",        qr/case\.gear:2: .*outside/],
    [empty_beyond   => 'long *a = new long[4]; par goto use(a[5:0]);',         qr/case\.gear:1: .*outside/],
    [negative_first => 'long *a = new long[4]; goto use(a[(long)huge:2]);',    qr/case\.gear:1: .*outside/],
    [negative_count => 'long *a = new long[4]; goto use(a[2:(long)huge]);',    qr/case\.gear:1: .*outside/],
    [wraps_around   => 'long *a = new long[4]; goto use(a[huge / 8 + 1:1]);',  qr/case\.gear:1: .*outside/],
    [beyond_a_part  => 'long *a = new long[9]; par goto part(a[2:3], 1, 3);',  qr/gears\.gear:1: .*outside/],
    [before_a_part  => 'long *a = new long[9]; par goto part(a[2:3], -1, 1);', qr/gears\.gear:1: .*outside/],
    [inner_section  => 'long *a = new long[9]; goto use(a[2:3][2:2]);',        qr/case\.gear:1: .*outside/],
    [outer_section  => 'long *a = new long[9]; goto use(a[2:30][0:1]);',       qr/case\.gear:1: .*outside/],
    [
        overlaps_a_reduce => 'long *a = new long[4]; goto fold(a[0:2], a[1:2]);',
        qr/case\.gear:1: .*'terms'.*'sum'/
    ],

    [size_overflows => 'global = new long[huge / 8 + 2]; puts("went on");', qr/case\.gear:1: .*overflow/],
    [negative_size  => 'global = new long[(int)huge];',                     qr/case\.gear:1: .*count is -1/],
    [too_large      => 'global = new long[huge / 64];',                     qr/case\.gear:1: .*allocate/],
    [wrap_overflows => 'gears_wrap(plain, huge / 4);',                      qr/case\.gear:1: .*overflow/],
    [negative_indices => 'goto use(new long) iterate((int)huge);', qr/case\.gear:1: .*-1 is negative/],
    [too_many_indices => 'goto use(new long) iterate(huge / 4, huge / 4);', qr/case\.gear:1: .*overflow/],
    [no_such_place    => 'goto use(new long) on((int)huge);',               qr/case\.gear:1: .*not a place/],
    [no_such_task     => 'goto use(new long) after(huge);', qr/case\.gear:1: .*does not name a task/],

    [used_twice  => 'goto call_twice(change(..., new long));', qr/gears\.gear:3: .*\bchange\b/],
    [wrong_size  => 'gears_put("longs", new long[2]); goto use_float(take("longs"));',   qr/"longs"/],
    [wrong_kind  => 'par goto use_double(peek("longs")); gears_put("longs", new long);', qr/"longs"/],
    [put_from_in => 'par goto share(new long); goto change(take("shared"));', qr/"shared".*\bin\b/],
    [
        handler_takes => 'par goto refuse(0) on_failure(use(take("absent")));',
        qr/case\.gear:1: .*on_failure.*cannot take/
    ],

    [task_at_exit          => 'atexit(start_late);',                qr/program is ending/],
    [task_after_gears_exit => 'atexit(start_late); gears_exit(1);', qr/program is ending/],
    [too_late_to_resize    => 'goto resize() on(gears_worker(1));', qr/\A\z/, {status => 7}],

    [
        cancelled_by_a_handled_failure => 'long *p = new long; par goto spoil(p) on_failure(use(new long));'
            . "\ngoto say_after(p);",
        qr/case\.gear:2: gear say_after was cancelled .*case\.gear:1: gear spoil failed: spoilt/
    ],

    [
        exit_waits => 'atexit(say_last); par goto say_late(); exit(0);',
        qr/\A\z/, {status => 0, stdout => "late\nlast\n"}
    ],
    [
        exit_waits_for_the_chain => 'par goto say_late(); goto wait_then_exit() on(gears_worker(1));',
        qr/\A\z/, {status => 0, stdout => "late\n"}
    ],
    [
        exit_ends_its_claims => 'long *p = new pending long; par goto say_after(p); goto supply_and_exit(p);',
        qr/\A\z/, {status => 0, stdout => "1\n"}
    ],
    [exit_reports_a_failure => 'par goto refuse(7); exit(0);',           qr/code 7/],
    [exit_reports_a_stall   => 'par goto use(take("absent")); exit(0);', qr/stalled/],
    [exit_with_an_error     => 'par goto use(take("absent")); exit(2);', qr/\A\z/, {status => 2}],
    [exit_during_an_exit    => 'par goto exit_with(3); exit(0);',        qr/\A\z/, {status => 3}],
    [
        exit_zero => 'par goto use(take("absent")); goto leave(0);',
        qr/\A\z/, {status => 0, stdout => 'leaving'}
    ],
    [
        exit_while_busy => 'par goto spin(); par goto leave(42) on(gears_worker(1));',
        qr/\A\z/, {status => 42, stdout => 'leaving'}
    ],
    [
        exit_after_an_unoptimised_chain => 'long *left = new long; *left = 500000; goto count_down(left);',
        qr/\A\z/, {status => 6, stdout => 'leaving'}
    ],
    [exit_when_blocking => 'goto leave(3) on(GEARS_BLOCKING);', qr/\A\z/, {status => 3, stdout => 'leaving'}],
    [
        exit_under_a_wait => 'par goto leave(4); gears_wait(); puts("went on");',
        qr/\A\z/, {status => 4, stdout => 'leaving'}
    ],
    [
        exit_during_a_launch => 'long *a = new long[999]; par goto each(a) iterate(999) on(GEARS_GPU); '
            . 'gears_wait(); for (int i = 0; i < 99; i++) par goto each(a) iterate(999) on(GEARS_GPU); goto leave(5);',
        qr/\A\z/, {status => 5, stdout => 'leaving'}
    ],
);

my @PATHS = (
    {GEARS_WORKERS => 1},
    {GEARS_WORKERS => 2, WARM_UP      => 1},
    {GEARS_WORKERS => 1, WARM_UP      => 1},
    {GEARS_WORKERS => 8, GEARS_INLINE => 0},
);

my $program = build_cases("$DECLARATIONS$PRELUDE",
    map { $_->[0] => qq{if (getenv("WARM_UP")) $WARM_UP$_->[1]} } @CASES);

for my $case (@CASES) {
    my ($name, undef, @expectations) = @$case;
    my %expected = (
        status => 1,
        stdout => '',
        stderr => [grep { ref eq 'Regexp' } @expectations],
        map { ref eq 'HASH' ? %$_ : () } @expectations
    );
    for my $path (@PATHS) {
        my $title = join ' ', $name, map { "$_=$path->{$_}" } sort keys %$path;
        ran run_command([$program, $name], environment => $path, timeout => 60), $title, %expected
            or last;
    }
}

done_testing;
