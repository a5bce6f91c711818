# The translator's own arithmetic and layouts against the host's compiler, on seeded random programs.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use Test::More;

use Build                              qw(has_program scratch);
use Command                            qw(run_command);
use Random                             qw(any_of);
use Translation                        qw(compile_errors device_errors program_of translated unit_of);
use Gears::Front::Semantics::Constants qw(constant_value);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };
srand($ENV{GEARS_TEST_SEED} // 1);

my $OPTIONS = {unsigned_char => !compile_errors('int a[(char)-1 > 0 ? 1 : -1];')};

my @INTEGER_TYPES =
    (qw(_Bool char short int long), 'long long', map { "unsigned $_" } qw(char short int long));
my @INTEGERS = qw(0 1 7 255 0x7fffffff 0x80000000 2147483648 4294967295u 077L 9007199254740993
    0x7fffffffffffffff 0x8000000000000001 18446744073709551615ull '\377' 'ab');
my @FLOATS = qw(0.0 0.0f 0.1 0.1f 3.0 1e-40f 5e-324 1e38f 3.40282347e+38F 1e308 0x1.8p3 16777217.0 1e19
    1.00000005960464477539062500001f);

sub integer_expression ($depth) {
    return any_of(@INTEGERS) if !$depth;
    my ($one, $other) = map { integer_expression($depth - 1) } 1, 2;
    return any_of(
        (map { "($one $_ $other)" } qw(+ - * & | ^ < >= == && ||)),
        (map { "($one $_ (($other & ~3) + 2))" } qw(/ %)),
        (map { "($one $_ ($other & 31))" } qw(<< >>)),
        (map { "($_ $one)" } qw(- ~ !)),
        (map { '((' . any_of(@INTEGER_TYPES) . ")$one)" } 1 .. 4),
        "($one ? $other : 1u)",
        "sizeof($one + $other)",
    );
}

sub floating_expression ($depth) {
    return any_of(@FLOATS) if !$depth;
    my ($one, $other) = map { floating_expression($depth - 1) } 1, 2;
    my $integer = integer_expression(1);
    return any_of((map { "($one $_ $other)" } qw(+ - * /)), "(- $one)", "((float)$one)", "($one * $integer)");
}

# What the translator makes of each expression, as a line that C's printf would give; undefined if not folded.
sub folded (@expressions) {
    my $program = program_of(unit_of('int list[] = {' . join(',', @expressions) . '};'), $OPTIONS);
    return map { shown($_) } @{$program->definition({name => 'list'})->{initializer}{items}};
}

sub shown ($node) {
    my ($type, $value) = ($node->{type}, constant_value($node));
    return 'not folded' if !defined $value;
    my $bits = $type->{kind} eq 'integer' ? $value : $value == $value ? unpack 'q', pack 'd', $value : 1;
    return "$type->{size} $bits";
}

sub computed (@expressions) {
    my $program = scratch('show');
    my $calls   = join '', map { "SHOW($_);\n" } @expressions;
    my $source  = <<"END";
#include <stdio.h>
static long long whole(long long n) { return n; }
static long long real(double x) { return x == x ? (union { double x; long long bits; }){x}.bits : 1; }
#define SHOW(x) printf("%zu %lld\\n", sizeof(x), _Generic(x, float: real, double: real, default: whole)(x))
int main(void) { $calls }
END
    is compile_errors($source, qw(-fwrapv -ffp-contract=off -o), $program), '', 'the oracle builds';
    return split /\n/, run_command([$program])->{stdout};
}

subtest 'constants' => sub {
    my @expressions = map { (integer_expression($_ % 4), floating_expression($_ % 3)) } 1 .. 600;
    my @ours        = folded(@expressions);
    my @hosts       = computed(@expressions);
    my @folded      = grep { $ours[$_] ne 'not folded' } keys @ours;
    cmp_ok scalar @folded, '>', 0.95 * @expressions, 'nearly all are folded';
    is_deeply [
        map  { "$expressions[$_]: $ours[$_], not $hosts[$_]" }
        grep { $ours[$_] ne $hosts[$_] } @folded
        ],
        [],
        'sizes and bits agree';
};

sub alignment () { return '__attribute__((aligned(' . any_of(1, 2, 4, 8, 16, 32) . ')))' }

sub member ($name, @earlier) {
    return any_of(qw(struct union)) . " { char ${name}_a; " . member("${name}_b", @earlier) . ' };'
        if rand() < 0.1;
    my $type = any_of(@INTEGER_TYPES, qw(float double), @earlier ? any_of(@earlier) : ());
    return
          "$type $name"
        . any_of(('') x 3, '[3]',                      '[2][1]')
        . any_of(('') x 6, ' __attribute__((packed))', ' ' . alignment()) . ';';
}

sub definition ($name, @earlier) {
    my $members    = join ' ', map { member("m$_", @earlier) } 0 .. rand 4;
    my $attributes = any_of(('') x 3, '__attribute__((packed))', alignment());
    my $text       = 'typedef ' . any_of(qw(struct struct union)) . " { $members } $attributes $name;\n";
    return rand() < 0.8 ? $text : '#pragma pack(push, ' . any_of(1, 2, 4) . ")\n$text#pragma pack(pop)\n";
}

subtest 'layouts' => sub {
    my @names       = map { "T$_" } 0 .. 59;
    my $definitions = join '',   map { definition($names[$_], @names[0 .. $_ - 1]) } keys @names;
    my $parameters  = join ', ', map { "in $_ *p$_" } @names;
    my $kernel      = translated("$definitions __gpu __code g($parameters) {}", $OPTIONS);
    my $typedefs    = join '', map { "typedef $names[$_ - 1] *gears_argument_${_}_of_g;\n" } 1 .. @names;
    my $checked     = "$definitions$typedefs@{$kernel->{host_checks}}";
    is compile_errors($checked), '', "the host's compiler agrees";
    like compile_errors($checked, '-fsyntax-only', '-fpack-struct'),
        qr/GPU gear g: the layout of pT\d+ is not the same/, 'and says so when a flag changes its mind';
    is device_errors($kernel->{source}), '', "a device's compiler agrees" if has_program('clang');
};

done_testing;
