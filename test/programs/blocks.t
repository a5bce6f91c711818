#!/usr/bin/perl
# Wrong blocks and row lengths end a program with their line, and a section of a section of rows draws a warning.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(built scratch scratch_file);
use Cases   qw(build_cases);
use Command qw(run_command);
use Expect  qw(ran);

my $PRELUDE = <<'END';
#include <stdlib.h>
#line 1 "gears.gear"
__code part(in long t[][4], int x) { par goto use(4, t[0:2, x:2]); }
__code use(int n, in long t[][n]) { (void)t; }
__code use_planes(int m, int n, in long t[][m][n + 1]) { (void)t; }
__code use_flat(in long *p) { (void)p; }
__code flatten(in long t[][4]) { const long *flat = t[0]; par goto use_flat(flat[1:3]); }
__code share(in long t[][4]) { gears_put("shared", t); }
__code change(inout long t[][4], in int *gate) { t[0][0] = *gate; }
END

# The matrix is made on line 1, and so each body is on line 2.
my %CASES = (
    beside => [
        'par goto use(4, a[1:2, 3:2]);',
        qr/:2: .*'t' of use: block \[1:2, 3:2\] reaches outside the 3 x 4 elements/
    ],
    below    => ['goto use(4, a[2:2, 0:1]);',      qr/:2: .*block \[2:2, 0:1\] reaches outside/],
    negative => ['goto use(4, a[0:2, -1:2]);',     qr/:2: .*block \[0:2, -1:2\] reaches outside/],
    received => ['par goto part(a[0:2, 0:2], 1);', qr/gears\.gear:1: .*outside the 2 x 2 elements/],
    inner    => [
        'goto use(4, a[0:2, 0:2][0:1, 1:2]);',
        qr/:2: .*in dimension 1, a block reaches outside the one that/
    ],
    outer => [
        'goto use(4, a[0:2, 0:5][0:1, 0:1]);',
        qr/:2: .*the first block ends at 5 in dimension 1, outside the 4/
    ],
    gap => [
        'goto flatten(a[0:2, 0:2]);', qr/gears\.gear:5: .*a part of a block must have the rows of its array/
    ],
    put  => ['goto share(a[0:2, 0:2]);', qr/gears\.gear:6: .*a block cannot be put/],
    rows => [
        'par goto use(2, a[0:2, 0:2]);',
        qr/:2: .*'t' of use: its rows have the length 2, but the array's have 4/
    ],
    planes => [
        'goto use_planes(3, 4, new long[2][3][4]);',
        qr/:2: .*its rows have the length 5, but the array's have 4/
    ],
    stall => [
        'par goto change(a[0:2, 0:2], new pending int); par goto use(4, a[0:3, 2:2]); goto use(4, a[1:2, 1:2]);',
        qr/stalled: 2 tasks wait.*use waits for parameter 't'/s
    ],
);
my $WARM_UP = 'for (int i = 0; i < 500; i++) { par goto part(a, 0); gears_wait(); }';
my $program = build_cases($PRELUDE,
    map { $_ => qq{long (*a)[4] = new long[3][4]; if (getenv("WARM_UP")) $WARM_UP\n$CASES{$_}[0]} }
    sort keys %CASES);

for my $name (sort keys %CASES) {
    ran run_command([$program, $name], environment => {GEARS_WORKERS => 2, %$_}), "$name @{[%$_]}",
        status => 1,
        stderr => $CASES{$name}[1]
        for { }
    ,
        {WARM_UP => 1};
}

my $nested = scratch_file('nested.gear', <<'END');
__code look(in int t[][4], in int *p, int i) {
    par goto look(t[0:4][0:2, 2:2], p[0:4][2:2], i);
    goto look(t[i + 1:4][2:2], p, i);
}
END
ran run_command([built('bin/gears-cc'), '-c', $nested, '-o', scratch('nested.o')]),
    'the warning shows the block',
    stderr =>
    qr/\A\S+:3: warning: t\[i \+ 1:4\]\[2:2\] is a section of a section.* t\[i \+ 1:4, 2:2\] \[-Wgears-block\]\n\z/;

done_testing;
