# Subscripts are checked on the CPU: what is a miss, its message, and what is none.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program built has_program sanitizer_flags scratch scratch_file);
use Command qw(read_file run_command);
use Expect  qw(ran);

my @STRICT = qw(-Wall -Wextra -Wshadow -Werror -Wno-gears-iterate);

sub run_with ($program, %environment) { return run_command([$program], environment => \%environment) }

my $source = "$FindBin::RealBin/misses.gear";
my @lines  = split /\n/, read_file($source);
my $misses = join '', map { $lines[$_ - 1] =~ m{// (.*)} ? "$source:$_: $1\n" : () } 1 .. @lines;
for my $level (qw(-O0 -O2)) {
    my $program = build_program("misses$level", $level, @STRICT, $source);
    ran run_with($program, GEARS_WORKERS => $_), "each miss is named, at $level on $_ workers",
        stdout => $misses
        for 1,
        4;
}

my $sound = build_program('sound', '-O2', @STRICT, "$FindBin::RealBin/sound.gear");
ran run_with($sound, GEARS_WORKERS => $_), "nothing else is a miss, on $_ workers",
    stderr => '' for 1,
    4;

my $outside = scratch_file('outside.gear', <<'END');
#include <stdio.h>
int main(int argc, char **argv) {
    char *name = new char[3];
    (void)argv;
    return printf("%d\n", name[argc + 2]) < 0;
}
END
ran run_with(build_program('outside', $outside)), 'outside a task, the process ends',
    status => 1,
    stdout => '',
    stderr => "gears: $outside:5: main reads element 3 of 'name', which has 3\n";

my $beyond = scratch_file('beyond.gear', <<'END');
static __code set(out int *a) { a[1] = 7; }
int main(void) {
    int *a = new int[2];
    par goto set(a[0:1]);
    return gears_wait() ? 1 : a[1];
}
END
ran run_with(build_program('unchecked', '-fno-gears-bounds', $beyond)), 'the checks can be turned off',
    status => 7;
ran run_with(build_program('checked', qw(-fno-gears-bounds -fgears-bounds), $beyond)), 'and on again',
    status => 1;

# A loop with a check inside cannot be vectorised, so this shows that the checks were made ahead.
my %PROVED = (
    'a loop under a pragma' =>
        "__code g(inout int *a, int n) {\n#pragma GCC ivdep\nfor (int i = 0; i < n; i++) a[i] += a[i + n]; }",
    'a moved pointer' =>
        '__code g(inout int *a, int n, int y) { int *p = a + y * n; while (n-- > 0) *p++ *= 3; }',
    'a range from memory' =>
        '__code g(in long *ends, inout float *a) { size_t i = gears_index(0); for (long k = ends[i]; k < ends[i + 1]; k++) a[k] *= 3; }',
    'a row from memory' =>
        '__code g(in int *order, in float *a, out float *b, size_t w) { size_t x = gears_index(0), y = gears_index(1); b[y * w + x] = a[order[y] * w + x]; }',
    'a helper' =>
        'static int next(const int *p) { return p[1]; } __code g(in int *a, out int *b) { b[gears_index(0)] = next(a + gears_index(0)); }',
);
SKIP: {
    skip 'it needs gcc, and no sanitizer', scalar keys %PROVED if !has_program('gcc') || sanitizer_flags();
    for my $name (sort keys %PROVED) {
        my @command = (
            built('bin/gears-cc'), qw(-O2 -fopt-info-vec -c -o),
            scratch('proved.o'),   scratch_file('proved.gear', $PROVED{$name})
        );
        ran run_command(\@command, environment => {CC => 'gcc'}), "$name is still vectorised",
            stderr => qr/loop vectorized/;
    }
}

done_testing;
