package Oracle::Forms::Touches;

# Reading and writing what may have been handed on, through every kind of pointer.
#
# In the templates P is a view with N elements in range, I and J are subscripts in range, V is a value, Q is a
# second view with N elements, and @name is a helper. A line "? expression" observes the expression.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(min pairs);

use Oracle::Forms::Tasks;
use Oracle::Scope;
use Random qw(any_of);

my %HELPERS = (
    holder  => 'typedef struct NAME { int tag; T *cells; } NAME;',
    pair    => 'typedef struct NAME { T first, second; } NAME;',
    get     => 'static T NAME(const T *p, int at) { return p[at]; }',
    put     => 'static void NAME(T *p, int at, int value) { *(p + at) = value; }',
    relay   => 'static void NAME(T *p, int at, int value) { @put(p + at, 0, value); }',
    advance => 'static T *NAME(T *p, int by) { return p + by; }',
    total   => 'static int NAME(const T *p, int n) { return n ? mix(*p, NAME(p + 1, n - 1)) : 0; }',
    held    => 'static T NAME(const @holder *holder, int at) { return holder->cells[at]; }',
    copied  => 'static void NAME(@holder holder, int at) { holder.cells[at]++; }',
    untyped => 'static int NAME(const void *p) { return *(const T *)p; }',
    compare => 'static int NAME(const void *a, const void *b) { return (*(const T *)a > *(const T *)b) - '
        . '(*(const T *)a < *(const T *)b); }',

    # To the generator this is a function of another file.
    foreign => 'void *NAME(void *to, const void *from, size_t bytes) __asm__("memmove");',
);

my @READS = (
    'subscript'            => '? P[I]',
    'star'                 => '? *(P + I)',
    'subscript first'      => '? (I)[P]',
    'initializer'          => "{\nconst T copy[2] = {P[I], P[J]};\n? mix(copy[0], copy[1])\n}",
    'condition'            => 'if (P[I] > 40) seen = mix(seen, 3);',
    'short circuit'        => '? seen % 3 && P[I] > 40',
    'conditional'          => '? seen & 1 ? P[I] : Q[J]',
    'switch'               => 'switch ((int)P[I] % 2) { case 1: seen = mix(seen, 5); }',
    'statement expression' => '? ({ T copy = P[I]; copy; })',
    'indirect'             => '? P[mix(Q[I], 0) % N]',
    'loop'                 => 'for (int j = 0; j < N; j++) seen = mix(seen, P[j]);',
    'downward loop'        => 'for (size_t j = N; j-- > 0;) seen = mix(seen, P[j]);',
    'walking pointer'      => 'for (const T *at = P, *stop = at + N; at < stop;) seen = mix(seen, *at++);',
    'loop condition'       => 'for (int j = 0; j < N && P[j] < 90; j++) seen = mix(seen, j);',
    'loop of two arrays'   => 'for (int j = 0; j < N; j++) seen = mix(seen, (j & 1 ? P : Q)[j]);',
    'bytes'                => '? ((const unsigned char *)P)[I * sizeof(T) + sizeof(T) - 1]',
    'integer and back'     => '? *(const T *)(uintptr_t)(P + I)',
    'helper'               => '? @get(P, I)',
    'recursive helper'     => '? @total(P, N)',
    'void pointer'         => '? @untyped(&P[I])',
    'function pointer'     => "{\nT (*get)(const T *, int) = \@get;\n? get(P, I)\n}",
    'memcpy'               => "{\nT copy[N];\nmemcpy(copy, P, sizeof copy);\n? copy[I]\n}",
    'memcmp'               => '? memcmp(P, Q, N * sizeof(T)) > 0',
    'another file'         => "{\nT copy[N];\n\@foreign(copy, P, sizeof copy);\n? copy[I]\n}",
    'fwrite'               => "{\nT copy[N + 1];\nFILE *file = fmemopen(copy, sizeof copy, \"w\");\n"
        . "? fwrite(P, sizeof(T), N, file) + fclose(file)\n? copy[I]\n}",
);

my @WRITES = (
    'subscript'          => 'P[I] = V;',
    'star'               => '*(P + I) = V;',
    'compound'           => 'P[I] += V;',
    'increment'          => '++P[I];',
    'copy'               => 'P[I] = Q[J];',
    'value used'         => '? (P[I] = V)',
    'loop'               => 'for (int j = 0; j < N; j++) P[j] = mix(j, V);',
    'strided loop'       => 'for (int j = N - 1; j >= 0; j -= 2) P[j] = mix(P[j], Q[j]);',
    'guarded loop'       => 'for (int j = 0; j < N + 3; j++) if (j == I) P[j] = V;',
    'walking pointer'    => 'for (T *at = P + N; at != P;) *--at = V;',
    'helper'             => '@put(P, I, V);',
    'helper of a helper' => '@relay(P, I, V);',
    'helper as a place'  => '*@advance(P, I) = V;',
    'struct by pointer'  => 'P[I] = mix(@held(&(@holder){0, P}, J), 1);',
    'struct by value'    => '@copied((@holder){0, P}, I);',
    'whole struct'       => 'if (N > 1) *(@pair *)P = (@pair){V, 7};',
    'member'             => 'if (N > 1) ((@pair *)P)->second = V;',
    'memset'             => 'memset(P, 0, N * sizeof(T));',
    'memmove'            => 'memmove(P, Q, N * sizeof(T));',
    'qsort'              => 'qsort(P, N, sizeof(T), @compare);',
    'another file'       => '@foreign(P, Q, N * sizeof(T));',
);

sub _filled ($scope, $template, $view, %more) {
    my $other = $scope->view(0);
    my $count = $template =~ /\bQ\b/ ? min($view->{count}, $other->{count}) : $view->{count};
    my %words = (P => $view->{text}, Q => $other->{text}, N => $count, V => $scope->value, %more);
    $words{$_} = $scope->below($count) =~ s/.* .*/($&)/r for qw(I J);
    $template =~ s/\b([PQNVIJX])\b/$words{$1}/g;
    return map { s/\A\? (.*)/$scope->observe($1)/er } split /\n/, $scope->with_helpers(\%HELPERS, $template);
}

sub _touch ($scope, $writes, $view = $scope->view($writes)) {
    return if !$view;
    return _filled($scope, $scope->choose($writes ? (write => @WRITES) : (read => @READS)), $view);
}

# The likeliest place for a missing wait is just after the hand-on.
sub _hand_on_and_touch ($scope) {
    my $view  = $scope->view(1) // return;
    my $array = $view->{of}     // $view;
    return Oracle::Forms::Tasks::writer($scope, $array->{text}), _touch($scope, rand() < 0.4, $view)
        if rand() < 0.7;
    return Oracle::Forms::Tasks::reader($scope, $array, $scope->array(1)), _touch($scope, 1, $view);
}

# C evaluates the call before the access that needs its value.
my @AFTER_CALLS = (
    'stored value' => 'P[I] = X;',
    'subscript'    => '? P[X % N]',
    'comma'        => '? (X, P[I])',
    'condition'    => '? X >= 0 ? P[I] : 0',
    'argument'     => '@put(P, I, X);',
    'length'       => 'memset(P, 0, (X >= 0) * sizeof(T));',
    'loop step'    => 'for (int j = 0; j < 3; j += X >= 0) seen = mix(seen, P[I]);',
    'loop body'    => "for (int j = 0; j < N && j < 4; j++) {\nP[j] += 1;\nif (j == 1) seen = X;\n}",
);

sub _hand_on_within ($scope) {
    my $view    = $scope->view(1) // return;
    my $array   = $view->{of}     // $view;
    my $starter = $scope->batch->shared(
        starter => 2,
        sub {
            my $inner = Oracle::Scope->new($scope->batch);
            $inner->add_array({text => 'p', count => 1});
            my $start = sub ($name) {
                (
                    "static int $name(T *p, int seen) {",
                    Oracle::Forms::Tasks::writer($inner, 'p'),
                    'return seen;', '}'
                )
            };
            $scope->batch->define(start => $start);
        }
    );
    return _filled($scope, $scope->choose('hand-on in' => @AFTER_CALLS),
        $view, X => "$starter($array->{text}, seen)");
}

# Each is the lines that make an alias X of P, and the expression for it.
my @ALIASES = (
    'local pointer'      => ['T *X = P;',                                      'X'],
    'assigned later'     => ["T *X = NULL;\nX = &P[0];",                       'X'],
    'struct member'      => ['@holder X = {0, P};',                            'X.cells'],
    'pointer to struct'  => ["\@holder X[1];\nX->cells = P;",                  'X->cells'],
    'array of pointers'  => ['T *X[3] = {NULL, P, NULL};',                     'X[1]'],
    'pointer to pointer' => ['T **X = &(T *){P};',                             '(*X)'],
    'void pointer'       => ['void *X = P;',                                   '((T *)X)'],
    'returned'           => ['T *X = @advance(P, 0);',                         'X'],
    'union'              => ['union { T *cells; void *any; } X = {.any = P};', 'X.cells'],
    'copied by memcpy'   => ["T *X;\nmemcpy(&X, &(T *){P}, sizeof X);",        'X'],
    'rows'               => ['T (*X)[1] = (T (*)[1])P;',                       '((T *)X)'],
);

sub _alias ($scope) {
    my $view   = $scope->view(1) // return;
    my $offset = rand() < 0.5 ? 0 : int rand $view->{count};
    my ($making, $text) = @{$scope->choose(alias => @ALIASES)};
    my $name = $scope->name('p');
    $scope->add_view(
        {text => $text =~ s/X/$name/r, count => $view->{count} - $offset, of => $view->{of} // $view});
    return _filled($scope, $making, {%$view, $offset ? (text => "($view->{text} + $offset)") : ()},
        X => $name);
}

sub _either ($scope) {
    my @views = map { $scope->view(1) // return } 1, 2;
    my $name  = $scope->name('p');
    $scope->add_view(
        {text => $name, count => min(map { $_->{count} } @views), of => $views[0]{of} // $views[0]});
    return "T *$name = $views[0]{text};", 'if (' . $scope->condition . ") $name = $views[1]{text};";
}

# The global is cleared, since the data gear may end before it.
sub _global ($scope) {
    return if !$scope->is_top;
    my $array  = $scope->array(1);
    my $global = $scope->batch->define(global => 'static T *NAME;');
    my $helper = $scope->batch->define(get    => "static T NAME(int at) { return $global\[at]; }");
    return "$global = $array->{text};", Oracle::Forms::Tasks::writer($scope, $array->{text}),
        $scope->observe("$helper(" . $scope->below($array->{count}) . ')'), "$global = NULL;";
}

# A task holds a section until the starter has touched the elements beside it, which therefore must not wait.
sub _beside ($scope) {
    return if !$scope->is_top;
    my ($array, @lines) = $scope->new_array(12);
    my $gate = $scope->batch->define(gate => 'static _Atomic int NAME;');
    my $gear = $scope->helper(task => <<'END');
static __code NAME(inout T *p, _Atomic int *gate) {
    for (int tries = 0; !*gate && tries < 20000; tries++) slow();
#ifndef ORACLE_SERIAL_H
    if (!*gate) puts("note 0 a touch beside this section waited for it");
#endif
    *p = 1;
}
END
    my $view  = {text => any_of($array->{text}, "($array->{text} + 8)"), count => 4};
    my @exact = map { @$_ } grep { $_->[1] !~ /Q|foreign|qsort|\(\*get\)/ } pairs @READS, @WRITES;
    return @lines, "par goto $gear($array->{text}\[4:4], &$gate) on(GEARS_BLOCKING);",
        _filled($scope, $scope->choose(beside => @exact), $view), "$gate = 1;";
}

sub statements () {
    return (
        ['touch: reads',                 10, sub ($scope) { _touch($scope, 0) }],
        ['touch: writes',                8,  sub ($scope) { _touch($scope, 1) }],
        ['touch: after a hand-on',       22, \&_hand_on_and_touch],
        ['touch: with a hand-on within', 4,  \&_hand_on_within],
        ['touch: makes an alias',        12, \&_alias],
        ['touch: either of two arrays',  2,  \&_either],
        ['touch: through a global',      1,  \&_global],
        ['touch: beside a running task', 2,  \&_beside],
    );
}

# For other families: any read or write of this view.
sub use_of ($scope, $writes, $view) { return _touch($scope, $writes, $view) }

# For other families: a read of this view.
sub read_of ($scope, $view) {
    my @certain = map { @$_ } grep { $_->[1] !~ /Q|&&/ } pairs @READS;
    return _filled($scope, $scope->choose(read => @certain), $view);
}

1;
