package Oracle::Forms::Loops;

# `par for`, between uses of its memory that it must wait for, or that must wait for it.
#
# In the templates P is a pointer to N elements, V is a value, and H is a header whose variable is `at`.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Forms::Touches;

my %HELPERS = (
    span  => 'typedef struct NAME { T *cells; int count; } NAME;',
    bump  => 'static void NAME(T *p, int v) { *p = mix(*p, v); }',
    sweep =>
        "static void NAME(T *p, int n, int v) {\npar for (int j = 0; j < n; j++) p[j] = mix(p[j], v + j);\n}",
);

my @HEADERS = (
    'up'       => 'int at = 0; at < N; at++',
    'up'       => 'int at = 0; at < N; at++',
    'down'     => 'int at = N - 1; at >= 0; --at',
    'by two'   => 'long at = seen & 1; at <= N - 1; at += 2',
    'not same' => 'unsigned at = 0; at != N; at++',
    'any step' => 'int at = N - 1; at > 0; at -= 1 + seen % 3',
);

my @WRITERS = (
    'each element' => 'par for (H) P[at] = mix(P[at], at + V);',
    'continue'     => "par for (H) {\nif (at % 3 == 1) continue;\nP[at] = mix(at, V);\n}",
    'by a helper'  => 'par for (H) @bump(P + at, V);',
    'in a helper'  => '@sweep(P, N, V);',
    'by a member'  => "\@span span = {P, N};\npar for (H) span.cells[at] = mix(span.cells[at], V);",
    'by a pointer' => 'par for (T *at = P; at < P + N; at++) *at = mix(*at, V);',
    'nest'         => "par for (int y = 0; y < N / 2; y++)\n"
        . 'par for (int x = 0; x < 2; x++) P[2 * y + x] = mix(P[2 * y + x], y - x + 1);',
    'by a copy' =>
        "T copy[N];\npar for (int j = 0; j < N; j++) copy[N - 1 - j] = P[j];\npar for (H) P[at] = copy[at];",
);

my @READERS = (
    'sum'      => 'par for (H) result += mix(P[at], at);',
    'maximum'  => 'par for (H) if ((int)P[at] > result) result = (int)P[at];',
    'flag'     => 'par for (H) if (P[at] > 80) result = 1;',
    'triangle' => "par for (H)\npar for (int j = 0; j <= (int)at; j++) result ^= mix(P[j], at);",
    'bins' => "int bins[3] = {0};\npar for (H) bins[mix(P[at], 1) % 3]++;\nresult = bins[0] - bins[2] + 99;",
);

sub _lines ($scope, $view, @making) {
    my $writes   = rand() < 0.6;
    my $template = $scope->choose('par for' => $writes ? @WRITERS : @READERS);
    $template        =~ s/\bH\b/$scope->choose('header of a par for' => @HEADERS)/e;
    $template        =~ s/(.*par for \([^()]*\))/$1 on(GEARS_GPU)/s
        if $template !~ /[@*]|for \([^()]*\)\n/ && rand() < 0.5 && $scope->batch->takes_kernel;
    my %words = (P => $view->{text}, N => $view->{count}, V => $scope->value);
    my @loop  = split /\n/, $scope->with_helpers(\%HELPERS, $template) =~ s/\b([PNV])\b/$words{$1}/gr;
    my @use   = Oracle::Forms::Touches::use_of($scope, !$writes || rand() < 0.3, $view);
    return '{', 'int result = 0;', @making, @loop, @use, $scope->observe('result'),
        $scope->observe($scope->digest($view)), '}';
}

sub _on_data_gear ($scope) {
    my $view = $scope->may_touch && $scope->view(1) or return;
    return Oracle::Forms::Tasks::writer($scope, ($view->{of} // $view)->{text}), _lines($scope, $view);
}

sub _on_local ($scope) {
    my $count = 1 + int rand 9;
    return if !$scope->may_touch;
    return _lines(
        $scope,
        {text => 'cells', count => $count},
        "T cells[$count];",
        "for (int j = 0; j < $count; j++) cells[j] = mix(j, seen);"
    );
}

sub statements () {
    return ['par for: on a data gear', 8, \&_on_data_gear], ['par for: on a local', 3, \&_on_local];
}

1;
