package Oracle::Forms::Memory;

# Plain pointers to locals and to malloc's memory, which must not change or end under a task.
#
# In the templates P is an argument of one element, V is a value, and @name is a helper.
use v5.28;
use warnings;
use experimental 'signatures';

my %HELPERS = (
    box  => 'typedef struct NAME { int tag, cells[3]; } NAME;',
    use  => "static __code NAME(const int *from, inout T *to) {\nslow();\n*to = mix(*to, *from);\n}",
    list =>
        "static __code NAME(const int from[3], inout T *to) {\nslow();\n*to = mix(from[0] + *to, from[2]);\n}",
    say  => "static __code NAME(const char *text, inout T *to) {\nslow();\n*to = mix(*to, atoi(text));\n}",
    open => "static __code NAME(\@box *box, inout T *to) {\nslow();\n*to = mix(*to, box->cells[1]++);\n}",
    set  => "static __code NAME(int *to, int value) {\nslow();\n*to = value;\n}",
    late => "static __code NAME(int *to, int value) {\nslow();\npar goto \@set(to, value);\n}",
    lend =>
        "static int NAME(T *to, int value) {\nint local[3] = {value, 1, 2};\npar goto \@list(local, to[0:1]);\n"
        . "if (value & 1) return 1;\nreturn 2;\n}",
    drop  => 'static void NAME(void *memory) { free(memory); }',
    reset => 'static void NAME(int *cells) { cells[0] = cells[2] = 0; }',
);

my $REUSE =
    "int *next = malloc(3 * sizeof *next);\nnext[0] = next[2] = 99;\nseen = mix(seen, next[0]);\nfree(next);";
my $HEAP = "int *heap = malloc(3 * sizeof *heap);\nheap[0] = heap[1] = heap[2] = V;";

my @SHAPES = (
    'scalar written again' =>
        "int local = V;\npar goto \@use(&local, P);\nlocal = 0;\nseen = mix(seen, local);",
    'loop counter' => 'for (int j = 0; j < 3; j++) par goto @use(&j, P);',
    'array reused' =>
        "int local[3] = {0};\nfor (int j = 0; j < 3; j++) {\nlocal[0] = local[2] = mix(j, V);\npar goto \@list(local, P);\n}",
    'array reused in a helper' => "int local[3] = {V, 1, 2};\npar goto \@list(local, P);\n\@reset(local);",
    'array reused by an alias' =>
        "int local[3] = {V, 1, 2}, *alias = local;\npar goto \@list(alias, P);\nlocal[2] = 50;",
    'text reused' =>
        "char text[16];\nfor (int j = 0; j < 3; j++) {\nsprintf(text, \"%d\", j + V);\npar goto \@say(text, P);\n}",
    'struct' => "\@box box = {0, {1, V, 3}};\npar goto \@open(&box, P);\nseen = mix(seen, box.cells[1]);",
    'member' => "\@box box = {V, {0}};\npar goto \@use(&box.tag, P);\nbox = (\@box){0, {0}};",
    'result' => "int local = 0;\npar goto \@set(&local, V);\nseen = mix(seen, local);",
    'result of a grandchild' => "int local = 0;\npar goto \@late(&local, V);\nseen = mix(seen, local);",
    'results by element'     =>
        "int local[3];\nfor (int j = 0; j < 3; j++) par goto \@set(&local[j], mix(j, V));\n"
        . 'for (int j = 0; j < 3; j++) seen = mix(seen, local[j]);',
    'end of a block' =>
        "for (int j = 0; j < 3; j++) {\nint local = mix(j, V);\npar goto \@use(&local, P);\n}",
    'continue and break' =>
        "for (int j = 0; j < 4; j++) {\nint local = mix(j, V);\npar goto \@use(&local, P);\n"
        . "if (j == 0) continue;\nif (j == 2) break;\nseen = mix(seen, j);\n}",
    'variable length' => "for (int j = 3; j < 5; j++) {\nint local[j];\nlocal[0] = local[2] = mix(j, V);\n"
        . "par goto \@list(local, P);\n}",
    'return'           => 'for (int j = 0; j < 2; j++) seen = mix(seen, @lend(A, j + V));',
    'free'             => "$HEAP\npar goto \@list(heap, P);\nfree(heap);\n$REUSE",
    'free of the rest' => "$HEAP\npar goto \@use(&heap[1], P);\nfree(heap);\n$REUSE",
    'free in a helper' => "$HEAP\npar goto \@list(heap, P);\n\@drop(heap);\n$REUSE",
    'realloc'          =>
        "$HEAP\npar goto \@set(heap, 77);\nheap = realloc(heap, 4000);\nseen = mix(seen, *heap);\nfree(heap);",
);

sub _plain_pointer ($scope) {
    my $array = $scope->array(1) // return;
    my %words = (A => $array->{text}, P => $scope->section($array, 1), V => $scope->value);
    return '{',
        $scope->with_helpers(\%HELPERS, $scope->choose(memory => @SHAPES) =~ s/\b([APV])\b/$words{$1}/gr),
        '}';
}

sub statements () { return ['memory: a plain pointer', 9, \&_plain_pointer] }

1;
