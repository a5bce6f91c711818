# The footprints analysis. It must prove the loops that people write, and claim nothing that a run refutes.
# FOOTPRINTS_SEED and FOOTPRINTS_BODIES choose other random bodies.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use List::Util qw(pairs);
use Test::More;

use Build        qw(is_long scratch scratch_file);
use Command      qw(run_command);
use Expect       qw(ran);
use RandomBodies qw(random_body);
use Toolchain    qw(compilers);
use Twins        qw(twins);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my $HELPERS = <<'C';
typedef struct { int first, second; } Pair;
int abs(int);
static const int steps[] = {-1, 0, 1, 1};
static int width = 4;
static long least(long x, long y) { return x < y ? x : y; }
static int clamp(int x, int low, int high) { if (x < low) return low; if (x > high) return high; return x; }
static int inside(int x, int size) { return x >= 0 && x < size; }
static size_t cell(size_t side, size_t x, size_t y) { return (y + 1) * (side + 2) + x + 1; }
static void bump(void *variable, size_t size) { __builtin_memset(variable, 1, size > 0); }
static void put(int *to, long at) { to[at] = 1; }
static void fill(int *to, int count) { while (count-- > 0) *to++ = 1; }
static void count_down(int *to, int count) { if (count > 0 && count < 9) { *to = 1; count_down(to + 1, count - 1); } }
C

# Each has launches, with what is proved of them: B for bounds, O for own elements of b, W for all of b written.
my $I      = 'size_t i = gears_index(0);';
my $XY     = 'int x = gears_index(0), y = gears_index(1);';
my @PROVED = (
    ["$I b[i] = a[i];", 'x=4 a=4 b=4' => 'BOW', 'x=4 a=3 b=5' => '-O-', 'x=4 y=2 a=4 b=4' => 'B-W'],
    ["$I b[i] = a[i + 1] - a[i];", 'x=4 a=5 b=4' => 'BOW', 'x=4 a=4 b=4' => '-OW'],
    ["$I b[i] = a[i - 1];",                                                'x=4 a=4 b=4'       => '-OW'],
    ["$I b[i] = i ? a[i - 1] : 0;",                                        'x=4 a=3 b=4'       => 'BOW'],
    ["$I for (size_t j = s * i / m; j < s * (i + 1) / m; j++) b[j] += 1;", 'x=3 b=10 s=10 m=3' => 'BO-'],
    [
        "$XY int from = n * x / k, to = n * (x + 1) / k; for (int j = from; j < to; j++) b[j] += 1;",
        'x=3 b=10 n=10 k=3' => 'BO-'
    ],
    ["$I for (size_t j = s * i / m; j < s * (i + 2) / m; j++) b[j] += 1;", 'x=3 b=13 s=10 m=3' => 'B--'],
    [
        "$I for (size_t j = s * i / m; j < s * (i + 1) / m; j++) b[j] = b[j + 1];",
        'x=3 b=11 s=10 m=3' => 'B--'
    ],
    [
        "$I size_t row = i / s, column = i % s; b[column * m + row] += 1;",
        'x=6 b=6 s=3 m=2' => 'BO-',
        'x=7 b=7 s=3 m=2' => 'B--'
    ],
    ["$I b[i] += 1;",           'x=4 b=4'         => 'BO-'],
    ["$I b[i] = 0; b[i] += 1;", 'x=4 b=4'         => 'BOW'],
    ["$I b[i] = b[i + 1];",     'x=4 b=5'         => 'B--', 'x=1 b=2'         => 'BO-'],
    ["$I b[i] += b[i + s];",    'x=4 b=8 s=4'     => 'BO-', 'x=4 b=8 s=3'     => 'B--'],
    ["$I b[s - 1 - i] = a[i];", 'x=4 a=4 b=4 s=4' => 'BOW', 'x=4 a=4 b=4 s=3' => '-O-'],
    ["$I b[2 * i] = 0, b[2 * i + 1] = 1;",                           'x=4 b=8' => 'BOW'],
    ["$I Pair *p = (Pair *)b; p[i].second = 0; (p + i)->first = 1;", 'x=4 b=8' => 'BOW'],
    ["$I ((Pair *)b)[i].first = 0;",                                 'x=4 b=8' => 'BO-'],
    ["$I if (i >= s) return; b[i] = a[i];", 'x=7 a=4 b=4 s=4' => 'BOW', 'x=3 a=4 b=4 s=4' => 'BO-'],
    ["$I if (i >= s) goto done; b[i] = 1; done:;",                         'x=7 b=4 s=4'     => 'BOW'],
    ["$I if (i + 1 < s) b[i] = a[i + 1]; else b[i] = 0;",                  'x=4 a=4 b=4 s=4' => 'BOW'],
    ["$I if (a[i] > 0) b[i] = 1; else if (a[i]) b[i] = 2; else b[i] = 3;", 'x=4 a=4 b=4'     => 'BOW'],
    ["$I if (a[i]) { b[i] = 1; return; } b[i] = 2;",                       'x=4 a=4 b=4'     => 'BOW'],
    ["$I if (a[i]) b[i] = 1;",                                             'x=4 a=4 b=4'     => 'BO-'],
    ["$I if (i == 0) b[0] = 0; else b[i] = a[i - 1];",                     'x=4 a=3 b=4'     => 'BOW'],
    ["$I b[i] = a[c[i]];", 'x=4 a=256 b=4 c=4' => 'BOW', 'x=4 a=255 b=4 c=4' => '-OW'],
    [
        "$I b[i] = a[a[i] & 7] + a[(unsigned)a[i] >> 29] + a[(unsigned)a[i] % m];",
        'x=4 a=8 b=4 m=8' => 'BOW',
        'x=4 a=8 b=4 m=9' => '-OW'
    ],
    ["$I b[i] = a[a[i] & m];", 'x=4 a=8 b=4 m=7' => 'BOW', 'x=4 a=8 b=4 m=8' => '-OW'],
    ["$I int at = a[i]; b[i] = inside(at, n) ? a[at] : 0;", 'x=4 a=4 b=4 n=4' => 'BOW'],
    ["$I b[i] = a[(i + s - 1) % s] + a[i / 2];",            'x=4 a=4 b=4 s=4' => 'BOW'],
    ["$I b[i / s * s + i % s] = 1;",                        'x=7 b=7 s=3'     => 'BOW'],
    ["$I b[i] = a[i + 1 + steps[i % 4]];",                  'x=4 a=6 b=4'     => 'BOW'],
    ["$I b[i] = a[i * width];",                             'x=2 a=5 b=2' => 'BOW', 'x=2 a=4 b=2' => '-OW'],
    [
        "$I int sum = 0; for (size_t t = 0; t < gears_count(c); t++) sum += c[t] * a[i + t]; b[i] = sum;",
        'x=4 a=6 b=4 c=3' => 'BOW',
        'x=4 a=5 b=4 c=3' => '-OW',
        'x=4 b=4'         => 'BOW'
    ],
    ["$I for (size_t j = i; j < gears_count(b); j += s) b[j] = 0;",    'x=3 b=10 s=3'      => 'BO-'],
    ["$I for (size_t j = 0; j < i; j++) b[i * s + j] = a[j * s + i];", 'x=4 a=16 b=16 s=4' => 'BO-'],
    [
        "$I for (int j = 0; j < n; j++) b[j * s + i] = 0;",
        'x=4 b=12 n=3 s=4' => 'BOW',
        'x=4 b=12 n=3 s=3' => 'B--'
    ],
    ["$I for (long j = i * 3; j < least(i * 3 + 3, k); j++) b[j] = 0;", 'x=4 b=10 k=10' => 'BO-'],
    ["$I fill(b + i * n, n);",                                          'x=4 b=12 n=3'  => 'BOW'],
    ["$I count_down(b + i, n);",                                        'x=4 b=12 n=3'  => '---'],
    ["$XY b[y * n + x] = a[x * n + y];", 'x=4 y=4 a=16 b=16 n=4' => 'BOW', 'x=4 y=4 a=16 b=16 n=3' => 'B--'],
    ["$XY if (x < n && y < k) { int *row = b + y * n; row[x] = 0; }", 'x=7 y=4 b=15 n=5 k=3' => 'BOW'],
    [
        "$XY int (*rows)[n] = (void *)b; rows[y][x] = ((const int (*)[4])a)[y][x];",
        'x=4 y=3 a=12 b=12 n=4' => 'BOW'
    ],
    [
        "$XY int sum = 0; for (int j = 0; j < n; j++) sum += a[y * n + j] * a[j * n + x]; b[y * n + x] = sum;",
        'x=4 y=4 a=16 b=16 n=4' => 'BOW'
    ],
    ["$XY if (x > 0 && x < n - 1) b[x] = a[x - 1] + a[x + 1];", 'x=4 a=4 b=4 n=4' => 'BO-'],
    [
        "$XY int i = y * n + x; b[i] = x == 0 || y == 0 || x == n - 1 || y == n - 1 ? 0 : a[i - n] + a[i + n] + a[i + 1];",
        'x=4 y=4 a=16 b=16 n=4' => 'BOW'
    ],
    [
        "$XY b[x] = a[x > 0 ? x - 1 : 0] + a[least(x + 1, n - 1)] + a[clamp(x - 2, 0, n - 1)] + a[abs(x - 1)];",
        'x=4 a=4 b=4 n=4' => 'BOW'
    ],
    [
        "$XY b[x] = 0; for (int d = -1; d <= 1; d++) { size_t at = x + d; if (at < s) b[x] += a[at]; }",
        'x=4 a=4 b=4 s=4' => 'BOW'
    ],
    [
        "$XY b[x] = 0; for (int d = -1; d <= 1; d++) { if (x + d < 0 || x + d >= n) continue; b[x] += a[x + d]; }",
        'x=4 a=4 b=4 n=4' => 'BOW'
    ],
    [
        "$XY size_t at = 2 * x + (y + m) % 2; if (at < s) b[cell(s, at, y)] += b[cell(s, at, y) - s - 2] + b[cell(s, at, y) + s + 2];",
        'x=2 y=3 b=25 s=3' => 'B--'
    ],
    [
        'int j = 0; for (int i = 0; i < n; i++) { if (a[i] & 1) continue; b[j++] = 0; }',
        'a=9 b=9 n=9' => '-O-'
    ],
    ['int j = 0; for (int i = 0; i < n; i++) { if (i == 1) continue; b[j] = 0; j++; }',  'b=9 n=9' => '-O-'],
    ['for (int i = 0; i < n; i++) { i += 2; b[i] = 0; }',                                'b=9 n=9' => '-O-'],
    ['for (int i = 0; i < n; i++) { i -= i == 1 ? 3 : 0; b[i] = 0; if (i < 0) break; }', 'b=9 n=9' => '-O-'],
    ["$I if (n) { if (a[0] & 1) return; } b[i] = 0;",              'x=4 a=1 b=4 n=1'               => 'BO-'],
    ['for (size_t i = 0; i < gears_count(b); i++) b[i] = 0;',      'b=9'         => 'BOW', 'b=0' => 'BO-'],
    ['for (size_t i = gears_count(b); i-- > 0;) b[i] = 0;',        'b=9'         => 'BOW'],
    ['for (int *p = b; p != b + s; p++) *p = 0;',                  'b=9 s=9'     => 'BOW'],
    ['b[0] = 0; for (int i = 1; i < n; i++) b[i] = a[i - 1];',     'a=8 b=9 n=9' => 'BOW'],
    ['for (int i = 0; i < n; i++) { if (a[i]) break; b[i] = 0; }', 'a=9 b=9 n=9' => 'BO-'],
    ['size_t i = 0; for (; i < (s & ~3ul); i += 4) b[i + 3] = 0;', 'b=8 s=11'    => 'BO-'],
    ['for (unsigned char i = 0; i < n; i++) b[i] = 0;',      'b=256 n=256' => 'BO-', 'b=255 n=256' => '-O-'],
    ['int i = 0; bump(&i, sizeof i); b[i] = 0;',             'b=1'         => '-O-'],
    ['int i = 0; again: b[i] = 0; if (++i < n) goto again;', 'b=1 n=1'     => '---'],
    ['b[(unsigned)n * 2] = 0;',                              'b=9 n=4'     => 'BO-', 'b=9 n=-1' => '---'],
);

sub launch ($text) {
    my %given = (x => 1, y => 1, (map { $_ => 0 } qw(a b c n m s k)), split /[ =]/, $text);
    return sprintf '(Launch){{%s, %s, 1}, {%s, %s, %s}, %s, %s, %s, %s}', @given{qw(x y a b c n m s k)};
}

srand($ENV{FOOTPRINTS_SEED} // 1);
my @bodies = (
    (map { $_->[0] } @PROVED),
    map { random_body() } 1 .. $ENV{FOOTPRINTS_BODIES} // (is_long() ? 3000 : 100)
);
my (@shows, @expected);
while (my ($at, $case) = each @PROVED) {
    my ($body, @launches) = @$case;
    push @shows,    map { "show(cases + $at, " . launch($_->[0]) . ');' } pairs @launches;
    push @expected, map { [$_->[1], "$body with $_->[0]"] } pairs @launches;
}
my $source = scratch_file('twins.c', twins($HELPERS, @bodies) . <<"C");
int main(void) {
    @shows
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) judge_at_random(cases + at, 150);
    printf("%ld claims upheld\\n", upheld);
}
C
ran run_command(
    [(compilers())[0], qw(-w -fwrapv), "-I$FindBin::RealBin/footprints", $source, '-o', scratch('twins')]),
    'the twins build';
my $run   = run_command([scratch('twins')]);
my @lines = split /\n/, $run->{stdout};
is shift @lines, $_->[0], $_->[1] for @expected;
ran + {%$run, stdout => join "\n", @lines}, 'no run refutes a claim', stdout => qr/\A\d{6,} claims upheld\z/;

done_testing;
