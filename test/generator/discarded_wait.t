# A gears_wait() whose value is thrown away, with no cast to void, is written as gears_wait_or_fail().
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator);
use Test::More;

use Outcome qw(outcome);

# FAIL marks a call that is discarded, and KEEP one that is not.
my @BODIES = (
    'FAIL;',
    '((FAIL));',
    '__extension__ FAIL;',
    'if (KEEP) FAIL; else FAIL;',
    'while (KEEP) FAIL; do FAIL; while (n);',
    'switch (KEEP) case 1: FAIL; again: FAIL;',
    'n = (FAIL, KEEP); FAIL, FAIL;',
    'for (FAIL; KEEP; FAIL) FAIL;',
    'for (int i = KEEP; i; i--, FAIL) {}',
    'KEEP ? FAIL : n ? FAIL : (FAIL);',
    'KEEP ?: FAIL;',
    'KEEP && FAIL; KEEP || (KEEP && FAIL); KEEP && KEEP || FAIL;',
    '({ FAIL; FAIL; }); n = ({ FAIL; KEEP; }); ({ if (n) FAIL; }); (void)({ KEEP; });',
    '__extension__ ({ ({ again: n ? FAIL : 0; }); }); n && ({ FAIL; }); for (;; ({ FAIL; })) {}',
    '_Generic(KEEP, int: FAIL, default: FAIL); n = _Generic(n, int: KEEP);',
    '__builtin_choose_expr(1, FAIL, FAIL); n = __builtin_choose_expr(1, KEEP, 0);',
    '(long)FAIL; (void)(long)KEEP;',
    '(void)KEEP; (void)(n ? KEEP : 0); (void)(FAIL, KEEP);',
    'n = KEEP; n += KEEP; !KEEP; KEEP + 1; n = n && KEEP; n = n ? KEEP : 0;',
    'int (*gears_wait)(void) = 0; KEEP;',
);
my %HEAD = ('a gear' => '__code f(int n)', 'a plain function' => 'void f(int n)');

for my $body (@BODIES) {
    my $code     = $body =~ s/FAIL|KEEP/gears_wait()/gr;
    my $expected = $body =~ s/FAIL/gears_wait_or_fail()/gr =~ s/KEEP/gears_wait()/gr;
    for my $place (sort keys %HEAD) {
        like outcome("int gears_wait(void);\n$HEAD{$place} { $code }")->{text}, qr/\{ \Q$expected\E \}/,
            "$body in $place";
    }
}

my $HELPER = "int gears_wait(void);\nstatic void settle(void) { gears_wait(); }\n__code g(int *p) {}\n";
like outcome($HELPER . '__code f(void) { int x; par goto g(&x); settle(); }')->{text}, qr/GEARS_GEAR_WAITS/,
    'the caller still counts as waiting, and so may lend a local';

my $many = $HELPER . join '',
    map { "__code f$_(void) { settle(); }\nvoid h$_(void) { gears_wait(); }\n" } 1 .. 9;
is scalar(() = outcome($many, processes => 3)->{text} =~ /gears_wait_or_fail/g), 10,
    'each share rewrites its own';

done_testing;
