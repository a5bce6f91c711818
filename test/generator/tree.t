# The parser's tree: its shape, its types, its ranges of tokens, and what it leaves unparsed.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator);
use Test::More;

use Gears::Front::Semantics::Types qw(canonical_name);
use Gears::Front::Tree             qw(children nodes_in);
use Parsed                         qw(parsed);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my $HEAD = <<'C';
typedef int Vector __attribute__((vector_size(16)));
typedef struct { union { float x; }; char name[4]; unsigned low : 3; } Box;
enum { ONE = 1, WIDE = 1L << 40 };
int unused(void) { this is not C }
void f(short s, unsigned u, long *p, const Box *box, Vector v)
C

sub statements ($body) {
    my (undef, $item) = parsed("$HEAD { $body }");
    return ($item, @{$item->{function}{body}{statements}});
}

my @TYPES = (
    's + s'                                 => 'int',
    's * u'                                 => 'unsigned int',
    'u << *p'                               => 'unsigned int',
    'u + 1.0f'                              => 'float',
    '1 + p'                                 => 'long *',
    'p - p'                                 => 'long',
    'u ? 0 : p'                             => 'long *',
    's, box->name'                          => 'char *',
    'box[1].x'                              => 'float',
    'WIDE + ONE'                            => 'unsigned long',
    '({ __auto_type n = u; n; })'           => 'unsigned int',
    '_Generic(s, short: p, default: u)'     => 'long *',
    '__builtin_choose_expr(ONE - 1, p, 1.)' => 'double',
    '__builtin_popcountl(*p)'               => 'int',
    'v + v'                                 => 'unknown',
    'box->missing'                          => 'unknown',
);
while (my ($text, $expected) = splice @TYPES, 0, 2) {
    my $type = (statements("$text;"))[1]{operand}{type};
    is canonical_name($type) // $type->{kind}, $expected, "the type of $text";
}

sub shape ($node) {
    my @parts = map { shape($_) } children($node);
    return @parts ? '(' . join(' ', $node->{operator} // $node->{kind}, @parts) . ')' : $node->{token}{text};
}

my ($item, $sum, $loop, $asm) =
    statements('u = s - 1 - (s + u) * *p++; for (int a[u]; ;) l: break; __asm__("" : "=r"(u));');
is shape($sum),  '(evaluate (= u (- (- s 1) (* (+ s u) (dereference (++ p))))))', 'precedence';
is shape($loop), '(for (declaration u a) (sequence l break))', "an array's length is in the tree";
is shape($asm),  '(opaque u)',                                 'asm is opaque';

my @texts = map {
    join '',
        map { $_->{text} }
        @{$item->{tokens}}[$_->{first} .. $_->{last}]
} grep { children($_) } nodes_in($sum);
is "@texts", 'u=s-1-(s+u)**p++; u=s-1-(s+u)**p++ s-1-(s+u)**p++ s-1 (s+u)**p++ (s+u) *p++ p++', 'ranges';

my ($program) = parsed("$HEAD { Box b; }");
is join(' ', map { $_->{names}[0] } grep { $_->{symbols} } $program->unit->items), 'Vector Box f',
    'only what is named is parsed';

done_testing;
