package RandomBodies;

# Random bodies for the gears of Twins, full of what could mislead the footprints: mixed types, wrapping,
# variables that change, and jumps. They use Perl's rand, and the helpers of footprints.t.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Random qw(any_of);

our @EXPORT_OK = qw(random_body);

my @TYPES = (('int', 'size_t') x 4, 'unsigned', 'unsigned', 'long', 'short', 'unsigned char', 'signed char');

sub _run (@makers) { return any_of(@makers)->() }

sub _leaf ($scope) {
    return any_of(
        (@{$scope->{variables}}) x 3, $scope->{variables}[-1],
        qw(i i n m s k 0 1 1 2 3 4),  'gears_count(b)'
    );
}

sub _number ($scope, $depth = int rand 3) {
    return _leaf($scope) if $depth <= 0;
    my ($x, $y) = map { _number($scope, $depth - 1 - int rand 2) } 1 .. 2;
    my $small = any_of(1, 2, 2, 3, 4, 7, 'n', 's');
    return _run(
        (sub { "($x " . any_of(qw(+ + - *)) . " $y)" }) x 8,
        (sub { "($x " . any_of(qw(+ - * / % & >> <<)) . " $small)" }) x 5,
        sub { "($x " . any_of(qw(/ % & | ^)) . " $y)" },
        sub { '(' . any_of(@TYPES, '_Bool') . ")$x" },
        sub { '(' . _test($scope, 0) . " ? $x : $y)" },
        sub { "($x < $y ? $x : $y)" },
        sub {
            any_of(
                "least($x, $y)",
                "clamp($x, 0, $y)",
                "abs($x)",
                "($x & ~3)",
                "(-$x)",
                "(~$x)",
                "steps[$x & 3]"
            );
        },
        sub {
            any_of("a[$x]", "c[$x]", "($x / $small * $small + $x % $small)", "($x < $y)", 'gears_count(a)');
        },
    );
}

sub _test ($scope, $depth = int rand 2.5) {
    my $operator = any_of(qw(< < < <= > >= >= == !=));
    return any_of((_number($scope, int rand 2) . " $operator " . _number($scope, int rand 1.5)) x 7,
        _leaf($scope))
        if $depth <= 0;
    my ($one, $other) = map { _test($scope, $depth - 1) } 1 .. 2;
    return any_of(
        ("($one && $other)") x 2,
        "($one || $other)",
        "!($one)", 'inside(' . _leaf($scope) . ', ' . _leaf($scope) . ')'
    );
}

sub _place ($scope) {
    my $pointer = any_of(qw(b b b), @{$scope->{pointers}});
    my $at      = any_of(
        _number($scope), _number($scope, 1),
        'i',             'y * n + i',
        "i * n + $scope->{variables}[-1]",
        $scope->{variables}[-1]
    );
    return any_of(
        ("${pointer}[$at]") x 9,
        "*($pointer + ($at))",
        "((Pair *)$pointer)[$at]." . any_of(qw(first second)),
        "((char *)$pointer)[$at]"
    );
}

sub _loop ($scope, $depth) {
    my $j = 'j' . $scope->{names}[0]++;
    my ($type, $from, $to, $step) = (
        any_of(@TYPES),
        any_of(0, 0, 1, _number($scope, 1)),
        _number($scope, int rand 1.5),
        any_of(1, 1, 2, 3, 'n')
    );
    my $inner = {%$scope, variables => [@{$scope->{variables}}, $j], jumps => [qw(break continue return)]};
    my $body  = _block($inner, $depth - 1);
    return any_of(
        ("for ($type $j = $from; $j < $to; $j++) $body") x 4,
        "for ($type $j = $from; $j " . any_of(qw(< <= !=)) . " $to; $j += $step) $body",
        "for ($type $j = $to; $j " . any_of(qw(> >= !=)) . " $from; $j -= $step) $body",
        "for ($type $j = $to; $j-- > 0;) $body",
        "for ($type $j = $to * i / $step; $j < $to * (i + 1) / $step; $j++) { b[$j] = 1; $body }",
        "for ($type $j = c[$from]; $j < " . any_of(qw(a b)) . "[$to]; $j++) $body",
        "{ $type $j = $from; while ($j < $to) { if (" . _test($inner, 0) . ") continue; b[$j] = 1; $j++; } }",
        "for ($type $j = $from; $j < $to; $j++) { $j " . any_of('+= 2', '-= 3') . "; b[$j] = 1; }",
        "for ($type $j = $from; $j < $to && " . _test($inner, 0) . "; $j++) $body",
        "for ($type $j = $to - 1; $j < $to; $j--) $body",
        "{ $type $j = $from; while ($j < $to) { $body $j = $j + $step; } }",
        "{ $type $j = $from; do $body while (++$j < $to); }",
        "for (int *p$j = b + $from; p$j " . any_of(qw(< !=)) . " b + $to; p$j++) *p$j = 1;",
    );
}

sub _statement ($scope, $depth) {
    my ($variable, $name) = (any_of(@{$scope->{variables}}, 'n'), 'v' . $scope->{names}[0]++);
    my @simple = (
        (
            sub {
                _place($scope) . ' ' . any_of(qw(= = = = +=)) . ' ' . any_of(1, 9, 'i', _place($scope)) . ';';
            }
        ) x 8,
        (
            sub {
                my $text = any_of(@TYPES) . " $name = " . _number($scope) . ';';
                push @{$scope->{variables}}, $name;
                $text;
            }
        ) x 2,
        sub {
            my $text =
                "int *$name = " . any_of('b', @{$scope->{pointers}}) . ' + ' . _number($scope, 1) . ';';
            push @{$scope->{pointers}}, $name;
            $text;
        },
        sub {
            any_of(
                "$variable++;",
                "$variable = " . _number($scope) . ';',
                "$variable -= 2;",
                "bump(&$variable, sizeof $variable);"
            );
        },
        sub {
            my $pointer = any_of('b', @{$scope->{pointers}});
            $pointer eq 'b' ? ';' : any_of("$pointer++;", "*$pointer++ = 1;", "$pointer = b;");
        },
        (sub { 'if (' . _test($scope) . ') ' . any_of(@{$scope->{jumps}}, 'goto done') . ';' }) x 2,
        sub { my $bound = _leaf($scope); "if ($variable > $bound) $variable = $bound;" },
        sub {
            any_of(qw(fill fill put count_down)) . '(b + '
                . _number($scope, 1) . ', '
                . _number($scope, 1) . ');';
        },
    );
    return _run(@simple) if $depth <= 0;
    my $block = sub { _block($scope, $depth - 1) };
    return _run(
        @simple,
        (sub { _loop($scope, $depth) }) x 7,
        (sub { 'if (' . _test($scope) . ') ' . $block->() . any_of('', ' else ' . $block->()) }) x 5,
        sub {
            "switch ($variable) { case 1: "
                . $block->()
                . any_of('',           ' break;')
                . any_of(' default: ', ' case 2: ')
                . $block->() . ' }';
        },
    );
}

sub _block ($outer, $depth) {
    my $scope = {%$outer, map { $_ => [@{$outer->{$_}}] } qw(variables pointers)};
    return '{ ' . join(' ', map { _statement($scope, $depth) } 0 .. rand 2.6) . ' }';
}

sub random_body () {
    my $scope = {variables => [qw(y i)], pointers => [], jumps => ['return'], names => [0]};
    return
          any_of(@TYPES)
        . ' i = gears_index(0), y = gears_index(1); '
        . _block($scope, 2)
        . ' done: '
        . any_of(';', ';', _place($scope) . ' = 3;');
}

1;
