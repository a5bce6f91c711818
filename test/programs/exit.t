#!/usr/bin/perl
# How a program with an `int main` ends when it has not waited for its tasks.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program scratch_file);
use Command qw(run_command);
use Expect  qw(ran);

my $program = build_program('exits', scratch_file('exits.gear', <<'END'));
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__code say_late(void) { usleep(20000); puts("late"); }
__code refuse(void) { gears_fail("refused"); }
__code leave(void) { usleep(1000); exit(3); }
__code use(in long *number) { (void)number; }
__code interrupt(pthread_t thread) { usleep(20000); pthread_kill(thread, SIGINT); sleep(100); }
static void say_last(void) { puts("last"); }
static void on_signal(int number) { exit(number - SIGINT); }
static void *start_late(void *unused) { par goto say_late(); return unused; }
static void *start_refusal(void *unused) { par goto refuse(); return unused; }
static void *start_stall(void *unused) { par goto use(take("absent")); return unused; }
static void *start_wrongly(void *nowhere) { par goto use((long *)nowhere); return nowhere; }
static void start_in_handler(void) { par goto say_late(); }
static void *start_and_exit(void *unused) { par goto say_late(); exit(unused != NULL); }
static void in_thread(void *(*body)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, NULL) || pthread_join(thread, NULL)) abort();
}

#define IS(name) !strcmp(argv[argc - 1], name)
int main(int argc, char **argv) {
    long *volatile nowhere = NULL;
    if (IS("returns")) { par goto say_late(); atexit(say_last); }
    if (IS("fails")) par goto refuse();
    if (IS("stalls")) par goto use(take("absent"));
    if (IS("is_refused")) par goto use(nowhere);
    if (IS("returns_2")) { par goto use(take("absent")); return 2; }
    if (IS("task_exits")) par goto leave();
    if (IS("thread_ends")) in_thread(start_late);
    if (IS("thread_fails")) in_thread(start_refusal);
    if (IS("thread_fails_before_shutdown")) { in_thread(start_refusal); (void)gears_shutdown(); }
    if (IS("thread_stalls_before_shutdown")) { in_thread(start_stall); (void)gears_shutdown(); }
    if (IS("thread_is_refused")) in_thread(start_wrongly);
    if (IS("cannot_start")) { setenv("GEARS_WORKERS", "x", 1); par goto say_late(); }
    if (IS("handler_starts")) { atexit(start_in_handler); par goto use(new long); }
    if (IS("thread_exits")) in_thread(start_and_exit);
    if (IS("signal")) { signal(SIGINT, on_signal); par goto interrupt(pthread_self()) on(GEARS_BLOCKING); sleep(100); }
    return 0;
}
END

my %CASES = (
    returns                       => {stdout => "late\nlast\n"},
    fails                         => {status => 1, stderr => qr/gear refuse failed: refused/},
    stalls                        => {status => 1, stderr => qr/stalled/},
    is_refused                    => {status => 1, stderr => qr/null pointer/},
    returns_2                     => {status => 2, stderr => qr/1 of its tasks unfinished/},
    task_exits                    => {status => 3},
    thread_ends                   => {stdout => "late\n"},
    thread_fails                  => {status => 1, stderr => qr/refused/},
    thread_fails_before_shutdown  => {status => 1, stderr => qr/refused/},
    thread_stalls_before_shutdown => {status => 1, stderr => qr/stalled/},
    thread_is_refused             => {status => 1, stderr => qr/null pointer/},
    cannot_start                  => {status => 1, stderr => qr/GEARS_WORKERS/},
    handler_starts                => {stdout => "late\n"},
    thread_exits                  => {stdout => "late\n"},
    signal                        => {stderr => qr/1 of its tasks unfinished/},
);

for my $name (sort keys %CASES) {
    ran run_command([$program, $name], environment => {GEARS_WORKERS => $_}, timeout => 60),
        "$name on $_ workers",
        stdout => '',
        %{$CASES{$name}}
        for 1, 3;
}

done_testing;
