# What the translator tells the runtime about a kernel, and that what it accepts is OpenCL C 1.2.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use Test::More;

use Build       qw(has_program);
use Translation qw(device_errors gears_of program_of host_compiler program_text translated unit_of);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my ($DOUBLE, $FLOAT, $DIVIDE) = (1, 2, 4);

sub gear ($parameters, $body, $options = {}) {
    return translated("#include <math.h>\nstruct pair { int a[2]; };\n__gpu __code g($parameters) { $body }",
        $options);
}

subtest 'needs' => sub {
    my @cases = (
        ['inout int *p',   '*p /= 3;',                                0],
        ['inout int *p',   '*p = sizeof(double) + (int)(2.5 * 4);',   0],
        ['inout int *p',   'if (0) *p = sqrt(*p);',                   0],
        ['inout float *p', '*p = *p * (float)M_PI + 1 / 3.0f;',       $FLOAT],
        ['inout float *p', 'float half = 0.5; *p = fminf(*p, half);', $FLOAT],
        ['inout float *p', '*p /= 3;',                                $FLOAT | $DIVIDE],
        ['inout float *p', '*p = sqrtf(*p);',                         $FLOAT | $DIVIDE],
        ['inout int *p',   '*p /= 1.5f;',                             $FLOAT | $DIVIDE],
        ['inout float *p', '*p /= 3.0;',                              $FLOAT | $DOUBLE],
        ['inout float *p', '*p = fabs(*p);',                          $FLOAT | $DOUBLE],
        ['inout int *p',   '*p = sqrt(*p);',                          $DOUBLE],
        ['double unused',  '',                                        $DOUBLE],
    );
    is gear($_->[0], $_->[1])->{needs}, $_->[2], "($_->[0]) $_->[1]" for @cases;
};

subtest 'assert' => sub {
    my $kernel = translated("#include <assert.h>\n__gpu __code g(inout int *p) { assert(*p > 0); *p = 1; }");
    like "@{$kernel->{report_members}}", qr/has_other_checks/, 'the kernel can fail';
    is device_errors($kernel->{source}), '', 'and compiles' if has_program('clang');
    $kernel =
        translated("#define NDEBUG\n#include <assert.h>\n__gpu __code g(inout int *p) { assert(*p > 0); }");
    is_deeply $kernel->{report_members}, [], 'NDEBUG removes it';
};

subtest 'width and wide parameters' => sub {
    my $index = 'size_t i = gears_index(0);';
    my @cases = (
        ['inout int *p',                                  'p[gears_index(0)] *= 2;',        4,  0b1],
        ['in float *a, int n, in float *b, out float *c', "$index c[i] = a[i] + b[i] * n;", 4,  0b111],
        ['inout char *p',                 "$index int j = i; p[j] += gears_count(p);",      16, 0b1],
        ['in char *a, out double *b',     "$index b[i] = a[i];",                            2,  0b11],
        ['in int *a, out int *b',         "$index b[i] = a[i] + a[i + 1];",                 4,  0b10],
        ['inout int *p, int w',           "$index p[gears_index(1) * w + i - 1]++;",        4,  0b1],
        ['in int *a, out int *b, int n',  "$index b[i + n] = a[i];",                        4,  0b10],
        ['inout int *p, int n',           "$index p[n - i] = 0;",                           0,  0],
        ['inout int *p',                  "$index p[i + i] = 0;",                           0,  0],
        ['inout int *p, int n',           "$index if (n) p[i + 8 / n] = 0;",                0,  0],
        ['inout int *p, int n',           "$index n += i; p[i + n] = 0;",                   0,  0],
        ['inout int *p',                  "$index i++; p[i] = 0;",                          4,  0b1],
        ['inout int *p',                  "$index p[i++] = 0; p[i] = 0;",                   0,  0],
        ['inout int *p',                  "$index p[i++] = 0;",                             0,  0],
        ['inout int *p',                  "$index size_t *q = &i; p[i] = 0;",               0,  0],
        ['inout int *p',                  "$index (&p[i])[1] = 0;",                         0,  0],
        ['inout int *p',                  "$index p[i] = *p;",                              0,  0],
        ['inout int *p',                  "$index { size_t i = 0; p[i] = 0; }",             0,  0],
        ['inout int *p',                  'p[(unsigned char)gears_index(0)] = 0;',          0,  0],
        ['inout int *p',                  'p[gears_index(1)] = 0;',                         0,  0],
        ['inout int *p',                  "$index while (p[i] > 9) p[i] /= 2;",             0,  0],
        ['in int *a, reduce(+) int *sum', "$index *sum += a[i];",                           0,  0],
    );
    for my $case (@cases) {
        my ($parameters, $body, @expected) = @$case;
        my $kernel = gear($parameters, $body);
        is_deeply [@{$kernel}{qw(width wide_parameters)}, $kernel->{source} =~ /gears_wide/ ? 1 : 0],
            [@expected, $expected[0] ? 1 : 0], $body;
    }
    my $source = gear('in float *a, out float *b', "$index b[i] = a[i];")->{source};
    is_deeply [$source =~ /= \*\(global float4 \*\)\(v_(\w)/g],   ['a'], 'only what is read is loaded';
    is_deeply [$source =~ /^ *\*\(global float4 \*\)\(v_(\w)/gm], ['b'], 'only what is written is stored';
    my $loads = sub ($body) {
        gear('in int *a, out int *b', "$index $body")->{source} =~ /= \*\(global int4 \*\)\(v_b/;
    };
    ok !$loads->('if (a[i]) b[i] = 1; else b[i] = 2;'), 'an out that every index writes is not loaded';
    ok $loads->($_), "but it is for $_" for 'if (a[i]) b[i] = 1;', 'b[i] += 1;';
};

subtest 'what lets a loop be divided between the host and a device' => sub {
    is gear('inout float *p', '*p = __builtin_sqrtf(*p);')->{is_exact}, 1, 'sqrt is exact';
    is gear('inout float *p', '*p = __builtin_sinf(*p);')->{is_exact},  0, 'sin is not';
    is gear('inout float *p', '*p += *p * *p;', {contract => 1})->{is_exact}, 0, 'nor is a fused product';
};

subtest 'options' => sub {
    like gear('int n', '')->{source}, qr/FP_CONTRACT OFF/, 'contraction is off';
    like gear('int n', '', {$_ => 1})->{source}, qr/FP_CONTRACT ON/, "unless $_ asks"
        for qw(contract fast_math);
    my @char = ('out char *p, out int *q', q{*q = '\377';});
    like gear(@char)->{source},                       qr/global char \*v_p.*\*v_q = -1;/s,   'signed char';
    like gear(@char, {unsigned_char => 1})->{source}, qr/global uchar \*v_p.*\*v_q = 255;/s, 'unsigned char';
};

subtest 'a function is cloned once for each combination of spaces' => sub {
    my $source = translated(<<'END')->{source};
static const int table[] = {1, 2};
static int first(const int *p) { return *p; }
__gpu __code g(inout int *p) { int own = 0; *p = first(p) + first(p + 1) + first(table) + first(&own); }
END
    is_deeply [$source =~ /^static int \w+_first\((\w*) ?int/gm], ['global', 'constant', ''], 'three clones';
};

subtest 'rare C' => sub {
    my $kernel = translated(<<'END');
#include <strings.h>
union number { int whole; float real; };
static int old(a, b, c) char b; const int *a; { return *a + b + c; }
__gpu __code g(inout int *p, __typeof__(*p) n) {
    unsigned sum;
    (void)old;
    p[0] = old(p, 300, n);
    p[1] = ((union number)1.5f).whole + ffs(n);
    p[2] = __builtin_uadd_overflow(-1, n, &sum);
    p[3] = sizeof R"x(\n)")x" * 100 + R"(\n)"[0];
}
END
    my $source = $kernel->{source};
    like $source, qr/_old\(global int \*v_a, u?char v_b, int v_c\).*v_p, 44, v_n\)/s,
        'an old-style definition';
    like $source, qr/\{\.m_real = 1\.5f\}/,                     'a cast to a union';
    like $source, qr/overflow_uint_private\(4294967295UL, 0, /, 'typed checked arithmetic converts first';
    like $source, qr/v_p\[3\] = 592;/,                          'raw strings';
    is device_errors($source), '', 'it compiles' if has_program('clang');
    unlike gear('int n', '')->{source}, qr/GEARS_DEFINE_/, 'a kernel goes without the C library if it can';
};

my $TYPE_GENERIC = <<'END';
#include <tgmath.h>
__gpu __code g(inout float *p) { int e; *p = pow(sqrt(*p), 2.0f) + frexp(*p, &e) + lround(*p) + ldexp(*p, e); }
END

# Each compiler and level of optimisation gets other macros and inline functions from the C library.
for my $compiler ([host_compiler(), '-O2', '-D_FORTIFY_SOURCE=2'], [host_compiler(), '-Os'], ['clang']) {
    subtest "the headers of @$compiler" => sub {
        plan skip_all => 'clang is needed to check OpenCL C' if !has_program('clang');
        my @programs = map { program_text("gpu_$_.gear") } qw(arithmetic pointers shapes tables types);
        for my $program (map { program_of(unit_of($_, @$compiler)) } @programs, $TYPE_GENERIC) {
            for my $gear (gears_of($program)) {
                my $kernel = Gears::Backend::OpenCL::translate($program, $gear, {});
                my @flags  = $kernel->{needs} & $DOUBLE ? () : qw(-Xclang -cl-ext=-cl_khr_fp64);
                is device_errors($kernel->{source}, @flags), '', $gear->{gear}{name};
                is $kernel->{needs}, $FLOAT | $DIVIDE, '<tgmath.h> keeps to float'
                    if $gear->{gear}{name} eq 'g';
            }
        }
    };
}

done_testing;
