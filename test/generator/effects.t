# The effects analysis: what a function or a statement reads, writes, folds and starts.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator);
use Test::More;

use Gears::Analysis::Effects   qw(function_effects);
use Gears::Analysis::Summaries qw(function_summary summary_of);
use Parsed                     qw(parsed root_name);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my $HEAD = <<'C';
# 1 "/usr/include/string.h" 1 3
void *memcpy(void *to, const void *from, unsigned long bytes);
# 1 "case.gear" 2
# 1 "/usr/include/math.h" 1 3
double fmax(double, double);
# 2 "case.gear" 2
typedef struct { int n, list[4], *link; } Box;
int total, gears_wait(void);
void elsewhere(void);
__code other(in int *p);
static void clear(int *p) { int own; own = 0, *p = own; }
static void add(int *sum, const int *from) { *sum += *from; }
static int larger(int x, int y) { if (x < y) return y; return x; }
static void starter(int *p) { par goto other(p); }
static void even(int *p, int *q, int n);
static void odd(int *p, int *q, int n) { if (n) even(q, p, n - 1); }
static void even(int *p, int *q, int n) { if (n) odd(p, q, n - 1); else *p = 0; }
void f(int *a, int *b, Box *box, double *d, int n)
C

sub shown ($summary) {
    my %names = (
        (
            map {
                $_ => [map { root_name($_) } values %{$summary->{$_}}]
            } qw(reads writes)
        ),
        folds => [
            map { root_name($_->{root}) . join ',', '', sort keys %{$_->{operators}} }
                values %{$summary->{folds}}
        ],
        starts => [keys %{$summary->{starts}}],
    );
    return join '; ',
        map { join ' ', $_, sort @{$names{$_}} } grep { @{$names{$_}} } qw(reads writes folds starts);
}

my @FUNCTIONS = (
    'a[n] = b[n];'                   => 'reads *b; writes *a',
    'int *p = a + 1, x = 0; *p = x;' => 'writes *a',
    'total = box->n;'                => 'reads *box; writes total',
    'box->list[1] = 0;'              => 'writes *box',
    '*box->link = 0;'                => 'reads *box; writes anything',
    'int *p = &a[n]; n = sizeof *b;' => '',
    'int *p = new int; *p = 1;'      => '',

    # Folds, and what only looks like one.
    '*a += *b; total--;'                                => 'reads *b; folds *a,+ total,+',
    'a[n] = *b * a[n]; *a |= 1;'                        => 'reads *b; folds *a,*,|',
    '*d = fmax(*d, n);'                                 => 'folds *d,max',
    'total = total + n;'                                => 'folds total,+',
    '*a = 1 + a[0] - n;'                                => 'folds *a,+',
    '*a = (int)(*a * 2L);'                              => 'folds *a,*',
    'box->n = box->n ^ n;'                              => 'folds *box,^',
    'if (*b < *a) *a = *b;'                             => 'reads *b; folds *a,min',
    'if (n && total <= n) { total = n; }'               => 'folds total,max',
    '*a = *a > n ? n : *a;'                             => 'folds *a,min',
    '*a = larger(larger(n, *a), 3);'                    => 'folds *a,max',
    '*a = ({ int x = *a, y = n; x < y ? x : y; });'     => 'folds *a,min',
    'if ((unsigned long)n > (unsigned long)*a) *a = n;' => 'folds *a,max',
    '*d = (double)n < *d ? (double)n : *d;'             => 'folds *d,min',
    'if (n > (char)*a) *a = n;'                         => 'reads *a; writes *a',
    '*a = n - *a;'                                      => 'reads *a; writes *a',
    '*a = *a * 2 + n;'                                  => 'reads *a; writes *a',
    'if (n < *a) *a = n + 1;'                           => 'reads *a; writes *a',
    'if (n < *a) *a = n; else n++;'                     => 'reads *a; writes *a',
    'if (n < *a && *a < 9) *a = n;'                     => 'reads *a; writes *a',
    '*d = larger(*d, n);'                               => 'reads *d; writes *d',
    'b[(*a)++] = 1;'                                    => 'reads *a; writes *a *b',
    'total += total;'                                   => 'reads total; writes total',
    '*a += *d;'                                         => 'reads *a *d; writes *a',
    '*a = n - *a;'                                      => 'reads *a; writes *a',
    'a[n] = a[n + 1] + 1;'                              => 'reads *a; writes *a',
    '*a /= 2;'                                          => 'reads *a; writes *a',

    # Across calls.
    'clear(b + 1);'          => 'writes *b',
    'clear(&n);'             => '',
    'add(&total, a);'        => 'reads *a; folds total,+',
    'odd(a, b, n);'          => 'writes *a *b',
    'starter(a);'            => 'starts other',
    'memcpy(a, b, 4);'       => 'reads *a *b; writes *a',
    'gears_wait();'          => '',
    'elsewhere();'           => 'reads anything; writes anything',
    'void (*p)(void); p();'  => 'reads anything; writes anything',
    '__asm__("" : "=r"(n));' => 'reads anything; writes anything',
);
while (my ($body, $expected) = splice @FUNCTIONS, 0, 2) {
    is shown(function_summary(parsed("$HEAD { $body }"))), $expected, $body;
}

my ($program, $item) = parsed("$HEAD { int x, y, *p = a; x = y; clear(&x); for (;;) y += p[n]; }");
is_deeply [map { shown(summary_of($program, $_)) } @{$item->{function}{body}{statements}}[1 .. 3]],
    ['reads y; writes x', 'writes x', 'reads *a n p; folds y,+'],
    "a statement's summary has the function's locals";

sub outline ($flow) {
    return join ' ', map {
              $_->{arms}             ? '(' . join(' | ', map { outline($_) } @{$_->{arms}}) . ')'
            : $_->{loop}             ? '{' . outline($_->{loop}) . '}'
            : $_->{kind} eq 'access' ? ($_->{write} ? 'write:' : 'read:') . $_->{pointer}{token}{text}
            : $_->{kind}
    } @$flow;
}

my @FLOWS = (
    'a[*b] = *d;'                             => 'read:b read:d write:a',
    'if (*a) *b = 1; else if (*d) return;'    => 'read:a (write:b | read:d | jump)',
    'n = *a && *b;'                           => 'read:a (read:b)',
    'for (a = b; *a; a++) par goto other(a);' => 'assign {read:a start assign}',
    'again: elsewhere(); goto again;'         => 'label call jump',
);
while (my ($body, $expected) = splice @FLOWS, 0, 2) {
    is outline(function_effects((parsed("$HEAD { $body }"))[1]{function})->{flow}), $expected,
        "flow of $body";
}

done_testing;
