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
    [qw(by_new by_reducers by_touch comb misses overlapping ping queens_by_new queens_by_value sort)],
    'all but the one that stores into a reducer, and the one whose tasks form a chain';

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
__code lends(int n, in int *p) { elsewhere(new int); TWICE(lends(n - 1, p)); }
__code passes(int n, pass in int *p) { TWICE(passes(n - 1, p)); }
__code counts(int n) { static int calls; calls++; TWICE(counts(n - 1)); }
__code prunes(int n, reduce(max) int *best) { if (*best < 9) TWICE(prunes(n - 1, best)); }
__code refills(int n, inout int *p) { for (int i = 0; i < n; i++) { p[i] = i; par goto refills(n - 1, p[i:1]); } }
END

my $program = build_program('outside', scratch_file('outside.gear', <<'END'));
__code halve(inout int *p) {
    const size_t n = gears_count(p);
    if (n < 2) return;
    par goto halve(p[0:n / 2]);
    par goto halve(p[n / 2:n - n / 2 + (n == 2)]);
}
__code main(void) { goto halve(new int[16]); }
END
ran run_command([$program], environment => {GEARS_INLINE => $_}),
    "a section out of range, with GEARS_INLINE=$_",
    status => 1,
    stderr => qr/outside\.gear:5: parameter 'p' of halve: section \[1:2\] reaches outside the 2 elements/
    for 0,
    1;

done_testing;
