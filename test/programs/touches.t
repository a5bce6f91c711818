#!/usr/bin/perl
# Touches across files and outside tasks, and what they leave alone.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program built scratch_file);
use Command qw(run_command);
use Expect  qw(ran);

my $plain = scratch_file('plain.c', <<'END');
long first_of(const long *cells) { return cells[0]; }
void clear(long *cells) { cells[0] = 0; }
END

my $library = scratch_file('library.gear', <<'END');
__code add_after(in int *gate, inout long *cells) { cells[0] += *gate; }
void start_adding(int *gate, long *cells, int i) { par goto add_after(gate, cells[i:1]); }
END

my $main = scratch_file('main.gear', <<'END');
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#define IS(name) !strcmp(argv[1], name)
long first_of(const long *cells);
void clear(long *cells);
void start_adding(int *gate, long *cells, int i);
__code set(long value, out long *cells) { cells[0] = value; }
__code show(in long *cells) { printf("%ld\n", cells[0]); }
__code open_gate(out int *gate) { *gate = 1; }
__code refuse(out long *cells) { gears_fail("refused"); }
static void *in_thread(void *unused) {
    long *cell = new long;
    par goto set(4, cell) priority(1);
    printf("%ld\n", *cell);
    return unused;
}
int main(int argc, char **argv) {
    long *cells = new long[2], (*volatile indirect)(const long *) = first_of;
    if (IS("other_file")) {
        par goto set(1, cells) priority(1);
        printf("%ld\n", first_of(cells));
        par goto show(cells) priority(1);
        clear(cells);
        par goto set(2, cells) priority(1);
        printf("%ld\n", indirect(cells));
    }
    if (IS("started_elsewhere")) {
        int *gate = new pending int;
        for (int i = 0; i < 2; i++) start_adding(gate, cells, 1 - i);
        par goto open_gate(gate);
        printf("%ld\n", cells[0] + cells[1]);
    }
    pthread_t thread;
    if (IS("thread") && !pthread_create(&thread, NULL, in_thread, NULL)) pthread_join(thread, NULL);
    if (IS("poison")) {
        par goto refuse(cells) priority(1);
        printf("%ld\n", cells[1]);
    }
    if (IS("beside_poison")) {
        par goto refuse(cells[0:1]) priority(1);
        printf("%ld\n", cells[1]);
        (void)gears_wait();
    }
    return argc - 2;
}
END

my $program = build_program('touches', $main, $library, $plain);
my %CASES   = (
    other_file        => {stdout => "1\n1\n2\n"},
    started_elsewhere => {stdout => "2\n"},
    thread            => {stdout => "4\n"},
    poison            => {status => 1, stdout => '', stderr => qr/main\.gear:\d+: .*refused/},
    beside_poison     => {stdout => "0\n"},
);

for my $name (sort keys %CASES) {
    ran run_command([$program, $name], environment => {GEARS_WORKERS => $_}, timeout => 60),
        "$name on $_ workers", %{$CASES{$name}}
        for 1, 3;
}

# Only the copy has tests, so a loop of `iterate` that calls the function still vectorises.
my $text = run_command([built('bin/gears-cc'), '--emit-c', scratch_file('copy.gear', <<'END')])->{stdout};
static int first(const int *p) { return p[0]; }
static int unused(const int *p) { return p[1]; }
__code change(inout int *p) { *p = first(p) + unused(p); }
__code after(inout int *p) { par goto change(p); int own[2] = {0}; *p = first(p) + unused(own); }
END
like $text,   qr/^static int first\(const int \*p\) \{ return p\[0\]; \}/m, 'a function stays as it was';
like $text,   qr/gears_touching_first\(const/, 'code that follows a hand-on calls a copy';
unlike $text, qr/gears_touching_unused/,       'but not for a local';

done_testing;
