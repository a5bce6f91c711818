package Oracle::Forms::Calls;

# Calls after `par`, and the uses that must wait for them. Each form ends by reading its results, since two such calls
# are not ordered by their pointers.
#
# In the templates P is a pointer to N elements, V is a value, R is a result, and @name is a helper.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Forms::Touches;

my %HELPERS = (
    span => 'typedef struct NAME { T *cells; int count; } NAME;',
    stir =>
        "static int NAME(T *p, int n, int v) {\nslow();\nfor (int j = 0; j < n; j++) p[j] = mix(p[j], v + j);\nreturn v;\n}",
    weigh =>
        "static int NAME(const T *p, int n) {\nslow();\nint sum = 0;\nwhile (n--) sum = mix(sum, *p++);\nreturn sum;\n}",
    one   => "static int NAME(T *p, int v) {\nslow();\nreturn *p = mix(*p, v);\n}",
    split => "static int NAME(T *p, int n, int v) {\nif (n == 1) return *p = mix(*p, v);\nint left, right;\n"
        . "par left = NAME(p, n / 2, v + 1);\npar right = NAME(p + n / 2, n - n / 2, v + 2);\n"
        . "p[0] = mix(p[0], p[n - 1]);\nreturn mix(left, right);\n}",
    copied => 'static int NAME(@span span, int v) { return @stir(span.cells, span.count, v); }',
    behind => 'static int NAME(const @span *span, int v) { return @stir(span->cells, span->count, v); }',
    any    => 'static int NAME(void *p, int n, int v) { return @stir(p, n, v); }',
);

my @WRITERS = (
    'plain'            => 'par R = @stir(P, N, V);',
    'section'          => 'par R = @stir(P[0:N], N, V);',
    'halves'           => "par \@stir(P, N / 2, 3);\npar R = \@stir(P + N / 2, N - N / 2, V);",
    'recursion'        => 'par R = @split(P, N, V);',
    'each element'     => 'for (int j = 0; j < N; j++) par @one(&P[j], j);',
    'each result'      => "static T last[1];\nfor (int j = 0; j < N; j++) par P[j] = \@weigh(last, j & 1);",
    'struct by value'  => 'par R = @copied((@span){P, N}, V);',
    'struct'           => "\@span span = {P, N};\npar R = \@behind(&span, V);",
    'void pointer'     => 'par R = @any(P, N, V);',
    'function pointer' => "int (*call)(T *, int, int) = \@stir;\npar R = call(P, N, V);",
    'condition'        => 'if (seen & 1) par R = @stir(P, N, V); else par R = @split(P, N, 5);',
    'two sections'     => "par \@stir(P[0:N], N, 3);\npar R = \@stir(P[N / 2:N - N / 2], N - N / 2, V);",
);

my @READERS = (
    'reader'             => 'par R = @weigh(P, N);',
    'section to read'    => 'par R = @weigh(P[0:N], N);',
    'reader of a result' => "par R = \@weigh(P, N);\npar R = \@weigh(P, 1 + R % N);",
);

# Each is the lines that make N elements, and the pointer to them.
my @MEMORIES = (
    'local array' => ['T cells[N];',                                 'cells'],
    'static'      => ['static T cells[N];',                          'cells'],
    'alloca'      => ['T *cells = __builtin_alloca(N * sizeof(T));', 'cells'],
    'member'      => ['struct { int tag; T cells[N]; } box;',        'box.cells'],
    'row'         => ['T rows[2][N];',                               'rows[1]'],
    'loaded'      => ["T cells[N], *all[2] = {NULL, cells};",        'all[1]'],
    'shifted'     => ['T cells[N + 2], *middle = cells + 1;',        'middle'],
);

sub _filled ($scope, $template, $view) {
    my %words = (P => $view->{text}, N => $view->{count}, V => $scope->value, R => 'result');
    return split /\n/, $scope->with_helpers(\%HELPERS, $template) =~ s/\b([PNVR])\b/$words{$1}/gr;
}

sub _call_and_use ($scope, $view, @making) {
    my $writes = rand() < 0.7;
    my @call   = _filled($scope, $scope->choose('par call' => $writes ? @WRITERS : @READERS), $view);
    my @use    = Oracle::Forms::Touches::use_of($scope, !$writes || rand() < 0.3, $view);
    return '{', 'int result = 0;', @making, @call, @use, $scope->observe('result'),
        $scope->observe($scope->digest($view)), '}';
}

sub _on_data_gear ($scope) {
    return if !$scope->may_touch;
    return _call_and_use($scope, $scope->view(1) // return);
}

sub _on_plain_memory ($scope) {
    my ($making, $text) = @{$scope->choose('memory of a par call' => @MEMORIES)};
    my $view = {text => $text, count => 1 + int rand 6};
    return if !$scope->may_touch || $making =~ /static/ && !$scope->is_top;
    return _call_and_use($scope, $view,
        _filled($scope, "$making\nfor (int j = 0; j < N; j++) P[j] = mix(j, V);", $view));
}

sub statements () {
    return ['par call: on a data gear', 6, \&_on_data_gear],
        ['par call: on plain memory', 6, \&_on_plain_memory];
}

1;
