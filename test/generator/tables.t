# The lexer keeps a long run of constants as one token. That must save tokens, and change nothing else.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use List::Util qw(sum0);
use Test::More;

use Build     qw(sanitizer_flags scratch scratch_file);
use Command   qw(run_command);
use Expect    qw(ran);
use Outcome   qw(outcome);
use Toolchain qw(compilers gears_cc);

my $COUNT = 3000;

# Each is the element's type, the text of element N with what follows it, and an expression that gives N.
my %KIND = (
    integers   => ['int',           "N,\n",                           'table[i]'],
    'one line' => ['unsigned long', 'Nul,',                           'table[i]'],
    negative   => ['long',          "-N, \n",                         '-table[i]'],
    floats     => ['float',         "N0.0e-1f,\n",                    'table[i]'],
    strings    => ['char *const',   qq<"N,}\\"" u8"{;",\n>,           'atoi(table[i])'],
    characters => ['int',           q<N + '}' - '\x7d', >,            'table[i]'],
    macros     => ['int64_t',       "(int64_t)(INT64_C(N) * ONE),\n", 'table[i]'],
    rows       => ['struct row',    qq{{N, {-.5, 1}, "a"},\n},        'table[i].n'],
    designated => ['struct row',    "[N] = {.n = N, .p = NULL},\n",   'table[i].n'],
);
my $HEAD = <<'C';
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
enum { ONE = 1 };
struct row { int n; double d[2]; const char *p; };
C

sub elements ($text) {
    return join '', map { $text =~ s/N(?![EUT])/$_/gr } 0 .. $COUNT - 1;
}

sub table ($type, $elements) { return "static const $type table[] = {\n$elements};\n" }

sub total ($value) {
    return "long sum = 0; for (size_t i = 0; i < sizeof table / sizeof *table; i++) sum += (long)$value;\n";
}

sub preprocessed ($compiler, $source, @flags) {
    my $run = gears_cc($compiler, @flags, '-E', scratch_file('table.gear', $source));
    return $run->{status} ? die $run->{stderr} : $run->{stdout};
}

# How many tokens the file's own `table` and `f` have when they are looked up.
sub token_count ($text) {
    my $unit = Gears::Front::Unit->new(Gears::Front::Lexer::tokenize($text));
    return sum0 map { scalar @{$_->{tokens}} } map { $unit->items_declaring($_) } qw(table f);
}

# The outcome when every constant is a token of its own.
sub outcome_without_runs ($text, %options) {
    no warnings qw(once redefine);                       ## no critic (ProhibitNoWarnings)
    local *Gears::Front::Lexer::_run = sub (@) { 0 };    ## no critic (ProtectPrivateVars)
    return outcome($text, %options);
}

sub is_unchanged ($text, $title, $expected, %options) {
    my ($with, $without) = map { join ' ', %{$_->($text, %options)} } \&outcome, \&outcome_without_runs;
    return ok($with eq $without && $with =~ $expected, $title) || diag substr $with, 0, 200;
}

my ($compiler) = compilers();
my $GEAR = "__code g(out long *p) { *p = f(); }\n";
for my $kind (sort keys %KIND) {
    my ($type, $element, $value) = @{$KIND{$kind}};
    my $table  = table($type, elements($element));
    my %source = (
        'at file scope' => "${table}long f(void) { " . total($value) . "return sum; }\n",
        'in a function' => "long f(void) { $table" . total($value) . "return sum; }\n",
    );
    for my $place (sort keys %source) {
        my $text = preprocessed($compiler, $HEAD . $source{$place} . $GEAR);
        cmp_ok token_count($text), '<', 100, "$kind $place: few tokens";
        is_unchanged($text, "$kind $place: the same C", qr/\Atext /);
    }
}

my $integers = elements("N,\n");
my $included = table(int => qq{#include "half.inc"\n#include "half.inc"\n});
scratch_file('half.inc', $integers);
mkdir scratch('system');
scratch_file('system/table.h', table(int => $integers));
my $READER = "long f(void) { return table[1]; }\n";
my %SOURCE = (
    'included elements'   => $included,
    'a system header'     => "#include <table.h>\n",
    'long rows'           => "const int table[2][$COUNT] = {{$integers}, {$integers}};\n",
    'a compound literal'  => "const int *table = (const int[]){$integers};\n",
    'adjacent strings'    => 'const char table[] = ' . elements(qq{"N;"\n}) . ";\n",
    'an unrelated kernel' => table(int => $integers) . "__gpu __code k(out int *p) { *p = 1; }\n",
    'infinities'          => "#include <math.h>\n" . table(float => "INFINITY, NAN, sizeof(int), $integers"),
);

for my $name (sort keys %SOURCE) {
    for my $each (compilers()) {
        my $text = preprocessed($each, $SOURCE{$name} . $READER . $GEAR, '-isystem', scratch('system'));
        cmp_ok token_count($text), '<', 100, "$name with $each: few tokens";
        is_unchanged($text, "$name with $each: the same C", qr/\Atext /);
    }
}

# Whatever needs the elements gets them.
my $zeros = "0,\n" x $COUNT;
my %NEEDS = (
    'a gear among the elements' =>
        ["__code f(void) {}\n__code (*table[])(void) = {${zeros}f, $zeros};", qr/gears_gear_f\b.*,\s*0,/s],
    'a function that waits, reached through a table' => [
        "void gears_wait(void);\nvoid w(void) { gears_wait(); }\nvoid (*table[])(void) = {${zeros}w};\n"
            . '__code g(int *p) {} void f(int n) { int x; par goto g(&x); table[n](); }',
        qr/\Atext /
    ],
    'a parameter that hides a constant' => [
        "enum { p }; __code f(out int *p) { int *all[] = {${zeros}p}; *all[$COUNT] = 1; }",
        qr/\Atext /, warning => ['-Werror']
    ],
    'a missing comma' =>
        ["__code f(void) { int t[] = {${zeros}1 2,$zeros}; }", qr/:3001: error: expected '}' before '2'/],
    'a stray byte'           => ["int t[] = {$zeros\@,$zeros};", qr/:3001: error: stray '\@'/],
    'an error after a table' =>
        [qq{int t[] = {$zeros# 7 "x.gear"\n$zeros};\n__code f(void) { goto h(); }}, qr/x\.gear:3008: error/],
    'a long enum' => ['enum {' . elements('e_N, ') . '}; __code f(int n) { goto f(e_2999); }', qr/\Atext /],
);
for my $name (sort keys %NEEDS) {
    my ($text, @rest) = @{$NEEDS{$name}};
    is_unchanged($text, $name, @rest);
}

my %ON_DEVICE = (
    'by name'            => '__gpu __code k(out int *p, int n) { *p = table[n]; }',
    'through a function' =>
        "int f(int n) { return table[n]; }\n__gpu __code k(out int *p, int n) { *p = f(n); }",
    'through a type' => "struct s { char c[sizeof table]; };\n"
        . '__gpu __code k(out int *p) { *p = sizeof(struct s) / sizeof(int) - 1; }',
    'of its own' => '__gpu __code k(out int *p, int n) { ' . table(int => $integers) . '*p = table[n]; }',
);
for my $name (sort keys %ON_DEVICE) {
    my $text = table(int => $integers) . $ON_DEVICE{$name};
    is_unchanged($text, "a kernel reads a table $name", qr/\Atext .*\b(?:2999|12000)/s, emit => 'opencl');
}

# The compiler sees every element, and puts its own messages on the right line.
my $program = scratch_file('sums.gear', $HEAD . $included . <<"GEAR");
long f(void) { @{[total('table[i]')]} return sum; }
__code main(void) {
    @{[table('struct row', elements($KIND{designated}[1])), total('table[i].n')]}
    printf("%ld %ld\\n", f(), sum);
}
GEAR
my $faulty = scratch_file('faulty.gear', '__code f(void) { ' . table(int => "${zeros}1 / 0,\n$zeros") . '}');
my $sum    = $COUNT * ($COUNT - 1) / 2;
for my $each (compilers()) {
    ran(gears_cc($each, '-O2', sanitizer_flags(), $program, '-o', scratch('sums')),
        "tables build with $each");
    ran(run_command([scratch('sums')]), 'and have all their elements', stdout => 2 * $sum . " $sum\n");
    like gears_cc($each, '-fsyntax-only', $faulty)->{stderr}, qr/faulty\.gear:3002:\d+: error/,
        "$each reports an element on its line";
}

done_testing;
