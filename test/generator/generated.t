# What the generated code tells the runtime, and what the C compilers make of its loops.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(sanitizer_flags scratch);
use Command   qw(run_command write_file);
use Toolchain qw(compilers gears_cc);

my ($cc) = compilers();
my ($source, $program) = map { scratch($_) } qw(case.gear program);

write_file($source, <<'GEAR');
#include <stdint.h>
#include <stdio.h>
#include <sys/uio.h>
typedef struct point { int x; } Point;
typedef struct { int x; } First, Second;
typedef struct { union { int n; struct { void (*calls[1])(void); } deep; }; } Nest;
int count;
static void deep(void) { gears_wait(); }
static void (*const table[])(void) = {deep};
static void starter(void) { par goto quiet(); }
__code quiet(void) {}
__code waiter(void) { table[0](); }
__code both(void) { starter(), deep(); }
#pragma pack(push, 1)
__code typed(in Point *a, char c, out Second *b, double d, pass reduce(min) uint8_t *e, in char **f,
             in void *g, Nest h, in struct iovec *i, __typeof__(1 ? 0.5 : count) j) {
    goto quiet();
}
#pragma pack(pop)
int main(void) {
    printf("%u %u %u %d %d\n", gears_gear_quiet.traits, gears_gear_waiter.traits, gears_gear_both.traits,
           !gears_gear_quiet.row_stub, !gears_gear_typed.row_stub);
    for (unsigned i = 0; i < gears_gear_typed.parameter_count; i++) {
        const gears_parameter *p = &gears_gear_typed.parameters[i];
        printf("%s %d %zu %zu %d %s%s\n", p->name, p->is_passed, p->offset, p->type.size, p->type.kind,
               p->type.name ? p->type.name : "-", p->type.has_pointers ? ", pointers" : "");
    }
}
GEAR
gears_cc($cc, sanitizer_flags(), '-funsigned-char', $source, '-o', $program);
is(run_command([$program])->{stdout}, <<'TEXT', 'traits, offsets and element types');
4 17 3 0 1
a 0 0 4 5 struct point
c 0 0 1 2 char
b 0 0 4 5 First
d 0 8 8 3 double
e 1 0 1 2 unsigned char
f 0 0 8 5 char *, pointers
g 0 0 1 0 -
h 0 16 8 5 Nest, pointers
i 0 0 16 5 struct iovec, pointers
j 0 24 8 3 -
TEXT

# A gear that only computes runs without a frame, so any way to the runtime must rule that out.
my @ONLY_COMPUTES = (
    [1, 'for (size_t i = 0; i < gears_count(p); i++) p[i] = doubled(p[i]);'],
    [0, '*p = *new int;'],
    [0, '*p = made();'],
    [0, '*p = (int)counted(p);'],
    [0, 'int *q = p; *p = (int)gears_count(q);'],
    [0, 'gears_keep(p);'],
    [0, 'if (*p) gears_fail("no");'],
    [0, 'goto g0(p);'],
    [0, 'hook(p);'],
    [0, 'int *q __attribute__((cleanup(keep))) = p; (void)q;'],
);
write_file($source, <<'GEAR' . join '', map { <<"CASE" } 0 .. $#ONLY_COMPUTES);
#include <stdio.h>
static int doubled(int n) { return 2 * n; }
static int made(void) { return *new int; }
static size_t counted(const int *p) { return gears_count(p); }
static void keep(int **p) { gears_keep(*p); }
void (*hook)(int *);
int main(void) { return 0; }
GEAR
__code g$_(inout int *p) { $ONLY_COMPUTES[$_][1] }
__attribute__((constructor($_ + 200))) static void show$_(void) {
    printf("%d", !!(gears_gear_g$_.traits & GEARS_GEAR_ONLY_COMPUTES));
}
CASE
gears_cc($cc, sanitizer_flags(), $source, '-o', $program);
is(run_command([$program])->{stdout}, join('', map { $_->[0] } @ONLY_COMPUTES), 'which gears only compute');

write_file(scratch('added.h'), "#include <stdio.h>\nstatic inline void added(void) { puts(\"\"); }\n");
write_file($source,            <<'GEAR');
#include <added.h>
__code of_the_platform(void) { puts(""); }
__code of_a_library(void) { added(); }
#define MAY_WAIT(gear) !!((gear).traits & GEARS_GEAR_CALLS_UNKNOWN)
int main(void) { printf("%d%d", MAY_WAIT(gears_gear_of_the_platform), MAY_WAIT(gears_gear_of_a_library)); }
GEAR
gears_cc($cc, sanitizer_flags(), '-isystem', scratch('.'), $source, '-o', $program);
is(run_command([$program])->{stdout}, '01', 'a library that -isystem finds may wait');

my @SETS_FLOAT_MODE = (
    [0, 'fegetround(), feclearexcept(FE_ALL_EXCEPT);'],
    [0, '__asm__ volatile("" " " ::: "memory");'],
    [1, '__asm__ volatile("" "nop");'],
    [1, 'upward();'],
    [1, 'kept = fesetround;'],
    [1, 'kept = setters[0];'],
    (map { [1, "$_(0);"] } qw(fesetround feenableexcept fedisableexcept)),
    (map { [1, "$_(&saved);"] } qw(fesetenv feholdexcept feupdateenv)),
    [1, 'fesetmode(FE_DFL_MODE);'],
    [1, 'ON_X86(_mm_setcsr(0));'],
    [1, 'ON_X86(__builtin_ia32_ldmxcsr(0));'],
    [1, 'ON_X86(_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON));'],
);
write_file(
    $source,
    <<'GEAR' . join '', map { "__code g$_(void) { $SETS_FLOAT_MODE[$_][1] }\n" } keys @SETS_FLOAT_MODE);
#include <fenv.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#define ON_X86(call) call
#else
#define ON_X86(call) upward()
#endif
static fenv_t saved;
static int (*kept)(int), (*const setters[])(int) = {fesetround};
static void upward(void) { fesetround(FE_UPWARD); }
GEAR

for my $compiler (compilers()) {
    my %line =
        gears_cc($compiler, '-D_GNU_SOURCE', '--emit-c', $source)->{stdout} =~ /gears_gear_g(\d+) = (.*)/g;
    is_deeply(
        [map { [0 + ($line{$_} =~ /CALLS_UNKNOWN/), $SETS_FLOAT_MODE[$_][1]] } keys @SETS_FLOAT_MODE],
        \@SETS_FLOAT_MODE,
        "with $compiler, a gear that may set the floating-point mode counts as calling unknown code"
    );
}

my %VECTORISES = (
    'a size_t index' => '__code g(inout int *p) { p[gears_index(0)] *= 2; }',
    'an int index'   =>
        '__code g(in float *a, out float *b, int w) { int i = gears_index(0), j = gears_index(1); '
        . 'b[j * w + i] = a[j * w + i - 1] + a[j * w + i + 1]; }',
    'an unsigned index and a helper' => 'static int f(int n) { return n * 3; } '
        . '__code g(in int *a, out int *b) { unsigned i = gears_index(0); b[i] = f(a[i]); }',
    'an early return' => '__code g(in float *a, out float *b, size_t n) { size_t i = gears_index(0); '
        . 'if (i >= n) return; b[i] = a[i] * 2 + 1; }',
    'a square root' => "#include <math.h>\n"
        . '__code g(inout float *p) { p[gears_index(0)] = sqrtf(p[gears_index(0)]); }',
    'a reducer' => '__code g(in long *a, reduce(+) long *sum) { *sum += a[gears_index(0)]; }',
);

for my $compiler (grep { /^(?:gcc|clang)$/ } compilers()) {
    my $report = $compiler eq 'gcc' ? '-fopt-info-vec' : '-Rpass=loop-vectorize';
    for my $name (sort keys %VECTORISES) {
        write_file($source, $VECTORISES{$name});
        like(
            gears_cc($compiler, '-O2', $report, '-c', $source, '-o', $program)->{stderr},
            qr/loop vectorized|vectorized loop/,
            "$compiler vectorises $name"
        );
    }
}

write_file($source, <<'GEAR');
#include <errno.h>
#include <math.h>
#include <stdio.h>
__code g(double x) { errno = 0; x = sqrt(x - gears_index(0)); printf("%d %d", isnan(x) != 0, errno == EDOM); }
__code main(void) { goto g(-1) iterate(1); }
GEAR
gears_cc($cc, sanitizer_flags(), '-O2', $source, '-o', $program);
is(run_command([$program])->{stdout}, '1 1', 'sqrt still sets errno for a file that can read it');

sub generated ($text) {
    my $run = gears_cc($cc, qw(-O2 --emit-c), write_file($source, $text));
    return $run->{status} ? die "it $run->{outcome}\n$run->{stderr}\n" : $run->{stdout};
}

my $INDEPENDENT = qr/ivdep|assume_safety/;
like(generated($VECTORISES{'a size_t index'}), $INDEPENDENT, 'indices are declared independent');
unlike(
    generated(
              'static int f(int n) { int t[2] = {0}; t[n & 1] = n; return t[0]; } '
            . '__code g(out int *p) { p[gears_index(0)] = f(*p); }'
    ),
    $INDEPENDENT,
    'but not when they would share a local array'
);
unlike(
    generated(
        'struct s { int t[2]; }; __code g(inout int *p) { p[gears_index(0)] = (struct s){{*p, 1}}.t[*p]; }'),
    $INDEPENDENT,
    'or one in a compound literal'
);
like(generated('__code g(out int *p, int n) { for (int k = 0; k < n - 1; k++) p[gears_index(0)] += k; }'),
    qr/gears_lanes_g/, 'a bound that only ends in a small number is not short');
unlike(generated($VECTORISES{'an unsigned index and a helper'}),
    qr/gears_index_storage/, 'the index is not stored if nothing can ask');
like(generated('void elsewhere(void); __code g(void) { elsewhere(); }'),
    qr/gears_index_storage/, 'it is if another file might');
my $rows = generated(<<'GEAR');
static __code once(void) {}
static __code looped(void) {}
static __code given(void) {}
static __code then(__code next(...)) { goto next(...) iterate(2); }
__code g(void) { par goto once() on(GEARS_CPU); par goto looped() priority(1) iterate(2); goto then(given); }
GEAR
is(join(' ', $rows =~ /void gears_row_stub_(\w+)/g),
    'looped given', 'a static gear has a loop only if it may need one');
unlike(generated('__code g(void) { par goto g(); }'), qr/gears_clauses/, 'a plain par goto has no clauses');

done_testing;
