#!/usr/bin/perl
# Which recursions get a direct form, and its errors. direct.gear checks their results.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program built scratch_file);
use Command qw(run_command);
use Expect  qw(ran);

sub direct_gears ($path) {
    my $run = run_command([built('bin/gears-cc'), '--emit-c', $path]);
    is $run->{stderr}, '', "$path is translated";
    return [sort $run->{stdout} =~ /\.stub = gears_direct_stub_(\w+)/g];
}

is_deeply direct_gears("$FindBin::RealBin/direct.gear"),
    [
    qw(by_choice by_new by_reducers by_touch by_variable_array comb misses overlapping ping queens_by_new),
    qw(queens_by_value sort)
    ],
    'all but those that store into a reducer, sync in a switch, give overlapping arguments or form a chain';

is_deeply direct_gears(scratch_file('ordinary.gear', <<'END')), ['plain'], 'what the generator cannot follow';
#include <stdlib.h>
#define TWICE(call) if (n) for (int i = 0; i < 2; i++) par goto call
typedef struct Node { struct Node *next; } Node;
void elsewhere(int *p);
__code declared(void);
__code plain(int n) { TWICE(plain(n - 1)); }
__code successor(int n) { par goto plain(n); par goto successor(n); }
__code either(int n) { if (n) par goto either(0); else par goto either(1); }
__code loops(int n) { TWICE(loops(n - 1)); goto loops(n); }
__code clause(int n) { TWICE(clause(n - 1)) priority(1); }
__code other_file(int n) { TWICE(other_file(n - 1)); goto declared(); }
__code waits(int n) { TWICE(waits(n - 1)); if (gears_wait()) exit(1); }
__code fails(int n) { TWICE(fails(n - 1)); gears_fail("no"); }
__code keeps(int n) { TWICE(keeps(n - 1)); gears_keep(new int); }
__code frees(int n, char *text) { TWICE(frees(n - 1, text)); free(text); }
__code links(int n, inout Node *node) { node->next = new Node; TWICE(links(n - 1, new Node)); }
__code calls_back(int n, void (*f)(void)) { f(); TWICE(calls_back(n - 1, f)); }
__code passes(int n, pass in int *p) { TWICE(passes(n - 1, p)); }
__code counts(int n) { static int calls; calls++; TWICE(counts(n - 1)); }
__code prunes(int n, reduce(max) int *best) { if (*best < 9) TWICE(prunes(n - 1, best)); }
__code calls_out(int n) { TWICE(calls_out(n - 1)); elsewhere(0); }
__code hides(int n, Node *up) { Node own; { Node inner; own.next = &inner; TWICE(hides(n - 1, &own)); } }
__code repeats(int n, inout int *p) { for (int *q = new int, i = 0; i < n; i++) par goto repeats(n - 1, q); }
__code aliases(int n, reduce(+) int *sum) { struct { int *p; } s = {sum}; *s.p = 1; TWICE(aliases(n - 1, sum)); }
__code refills(int n, inout int *p) { for (int i = 0; i < n; i++) { p[i] = i; par goto refills(n - 1, p[i:1]); } }
END

my $program = build_program('outside', scratch_file('outside.gear', <<'END'));
__code halve(inout int *p) {
    const size_t n = gears_count(p);
    if (n < 2) return;
    par goto halve(p[0:n / 2]);
    par goto halve(p[n / 2:n - n / 2 + (n == 2)]);
}
__code main(void) { par goto halve(new int[16]); }
END
ran run_command([$program], environment => {GEARS_INLINE => $_}),
    "a section out of range, with GEARS_INLINE=$_",
    status => 1,
    stderr => qr/outside\.gear:5: parameter 'p' of halve: section \[1:2\] reaches outside the 2 elements/
    for 0,
    1;

my $starters = build_program('starters', scratch_file('starters.gear', <<'END'));
#include <stdio.h>
#include <stdlib.h>
_Atomic int leaves, without_worker;
__code search(int depth) {
    if (!depth && !leaves++) exit(0);
    for (int i = 0; i < 2 && depth; i++) par goto search(depth - 1);
}
__code spread(int children) {
    without_worker += gears_current_worker() < 0;
    for (int i = 0; i < children; i++) par goto spread(0);
}
__code main(int argc, char **argv) {
    if (argc > 1) goto search(atoi(argv[1]));
    par goto spread(5000) on(GEARS_BLOCKING);
    if (!gears_wait()) printf("%d\n", without_worker);
}
END
ran run_command([$starters, 60], environment => {GEARS_WORKERS => 1}, timeout => 60),
    'an exit below main waits for nothing', stdout => '';
ran run_command([$starters]), 'the tasks of a blocking gear run on workers', stdout => "1\n";

done_testing;
