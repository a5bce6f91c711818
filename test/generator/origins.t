# The origins analysis: where the pointer in each body's last statement comes from.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator);
use Test::More;

use Gears::Analysis::Origins qw(base_of origin_of);
use Parsed                   qw(parsed root_name);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my $HEAD = <<'C';
typedef struct { int n, list[4], *link; } Box;
int table[9], *global, *elsewhere(void);
void *gears_new_at(int), *gears_wrap_at(void *);
__code g(in int *a, inout int *b, inout Box *box, int *plain, int n)
C

sub last_expression ($body) {
    my (undef, $item) = parsed("$HEAD { $body; }");
    return $item->{function}{body}{statements}[-1]{operand};
}

# Its kind, its roots or `anywhere`, and its flags.
sub shown ($origin) {
    my @roots = $origin->{roots} ? sort map { root_name($_) } @{$origin->{roots}} : 'anywhere';
    my @flags = grep                        { $origin->{"is_$_"} } qw(new literal cast);
    return join ' ', "$origin->{kind}:", @roots,
        map { "($_)" } $origin->{parameter} ? $origin->{parameter}{name} : (), @flags;
}

my @CASES = (
    'a'                        => 'data: *a (a)',
    'n + a - 1'                => 'data: *a (a)',
    '&b[n]'                    => 'data: *b (b)',
    'box[1].list'              => 'data: *box (box)',
    '&box->n'                  => 'data: *box (box)',
    '(char *)b + 1'            => 'data: *b (b) (cast)',
    'n, b'                     => 'data: *b (b)',
    'plain + 1'                => 'other: *plain',
    'new int[n]'               => 'data: new (new)',
    '(int *)gears_new_at(1)'   => 'data: call',
    'table + 1'                => 'static: table',
    '&n'                       => 'local: n',
    'Box own; own.list'        => 'local: own',
    '(int[]){1, 2}'            => 'local: literal (literal)',
    'int x; gears_wrap_at(&x)' => 'local: x',
    '(int *)0'                 => 'other:',

    # Through variables.
    'int *p = b, *q = p + 1; q++; q = q + 2; q' => 'data: *b (b)',
    'int *p = 0; if (n) p = new int; p'         => 'data: new (new)',
    'const int *p = a; if (n) p = b; p'         => 'data: *a *b',
    'int *p = b; p = table; p'                  => 'other: *b table',
    'plain = b; plain'                          => 'other: *b *plain',
    'n ? b : &n'                                => 'local: *b n',
    '({ int *p = b; p; })'                      => 'data: *b (b)',

    # What one function's text does not show.
    'global'                         => 'other: anywhere',
    'box->link'                      => 'other: anywhere',
    'elsewhere()'                    => 'other: anywhere',
    '(int *)(long)b'                 => 'other: anywhere',
    'int *p = b, **at = &p; p'       => 'other: anywhere',
    'int *p = b; p = elsewhere(); p' => 'other: anywhere',
    'int *p = b, *q = p; p = q; p'   => 'other: anywhere',
    'n ? b : global'                 => 'data: anywhere (b)',
    'int own[2]; (Box){.link = own}' => 'local: anywhere',
);
while (my ($body, $expected) = splice @CASES, 0, 2) {
    is shown(origin_of(last_expression($body))), $expected, $body;
}

my ($base, %way) = base_of(last_expression('int *p = b; (char *)&p[n]'));
is_deeply [$base->{symbol}{name}, sort keys %way], [qw(p is_cast is_shifted)], 'the base stops at a variable';

done_testing;
