package Oracle::Forms::Blocks;

# Random blocks and sections of one matrix, given to tasks of every mode, nested, and touched in between.
#
# In the templates B is a block, C is another of the same shape, S is that shape, and E is an element. A gear is
# also given its extents, as t_extent_0 and t_extent_1, which Oracle::Serial reads in place of gears_extent.
use v5.28;
use warnings;
use experimental 'signatures';

use Random qw(any_of);

my ($ROWS, $COLUMNS) = (9, 7);
my $SHAPE = 'int t_extent_0, int t_extent_1';
my $EACH =
    'for (int y = 0; y < (int)gears_extent(t, 0); y++) for (int x = 0; x < (int)gears_extent(t, 1); x++)';
my $ROW = "T t[][$COLUMNS]";

my %HELPERS = (
    stir =>
        "static __code NAME(int n, inout T t[][n], $SHAPE) { slow(); $EACH t[y][x] = mix(t[y][x], x + y); }",
    quick => "static __code NAME(inout $ROW, $SHAPE) { $EACH t[y][x] = mix(x, t[y][x]); }",
    blend =>
        "static __code NAME(in T u[][$COLUMNS], inout $ROW, $SHAPE) { $EACH t[y][x] = mix(t[y][x], u[y][x]); }",
    skip => "static __code NAME(out $ROW, $SHAPE) { $EACH if ((x + y) % 3) t[y][x] = mix(x, y); }",
    fold => "static __code NAME(reduce(+) $ROW, $SHAPE) { $EACH t[y][x] += y % 2; }",
    turn => "static __code NAME(commute $ROW, $SHAPE) { slow(); $EACH t[y][x] += x % 2; }",
    loop => "static __code NAME(inout $ROW) { t[gears_index(1)][gears_index(0)] += 1; }",
    call => "static void NAME($ROW, int h, int w) { slow(); for (int j = 0; j < h * w; j++) "
        . 't[j / w][j % w] = mix(t[j / w][j % w], j); }',
    split => <<~"END",
        static __code NAME(inout $ROW, int h, int w) {
        int a = h / 2, b = w / 2, c = h - a, d = w - b;
        if (a && b) par goto NAME(t[0:a, 0:b], a, b);
        par goto \@stir($COLUMNS, t[a:c, 0:b], c, b);
        par goto \@blend(t[0:c, 0:d], t[a:c, b:d], c, d);
        t[0][w - 1] = mix(t[h - 1][0], t[0][0]);
        goto \@quick(t[0:h, b:d], h, d);
        }
        END
);

my @STEPS = (
    'variable rows' => "par goto \@stir($COLUMNS, B, S);",
    'constant rows' => 'par goto @quick(B, S);',
    'two blocks'    => 'par goto @blend(C, B, S);',
    'out'           => 'par goto @skip(B, S);',
    'reduce'        => 'par goto @fold(B, S);',
    'commute'       => 'par goto @turn(B, S);',
    'iterate'       => 'par goto @loop(B) iterate(WIDTH, HEIGHT);',
    'nested'        => 'par goto @split(B, S);',
    'call'          => 'par @call(B, S);',
    'section'       => "par goto \@stir($COLUMNS, M[FIRST:HEIGHT], HEIGHT, $COLUMNS);",
    'read'          => 'seen = mix(seen, E);',
    'write'         => 'E = mix(seen, 1);',
);

sub _helpers ($scope, $text) {
    return $text =~ s/@(\w+)/$scope->helper("$1" => _helpers($scope, $HELPERS{"$1"}))/ger;
}

sub _block ($matrix, $height, $width) {
    return sprintf '%s[%d:%d, %d:%d]', $matrix, rand($ROWS - $height + 1), $height,
        rand($COLUMNS - $width + 1), $width;
}

sub _step ($scope, $matrix) {
    my ($height, $width) = map { any_of(1, 2, 3, 1 + int rand $_, $_) } $ROWS, $COLUMNS;
    my %words = (
        (map { $_ => _block($matrix, $height, $width) } qw(B C)),
        S      => "$height, $width",
        E      => sprintf('%s[%d][%d]', $matrix, rand $ROWS, rand $COLUMNS),
        M      => $matrix,
        FIRST  => int rand($ROWS - $height + 1),
        HEIGHT => $height,
        WIDTH  => $width
    );
    return _helpers($scope, $scope->choose(block => @STEPS) =~ s/\b([A-Z]+)\b/$words{$1}/gr);
}

sub _blocks ($scope) {
    return if !$scope->is_top || !$scope->may_touch;
    my ($matrix, $row) = ($scope->name('m'), $scope->helper(row => "typedef T NAME[$COLUMNS];"));
    my $each = "for (int j = 0; j < $ROWS * $COLUMNS; j++)";
    my $cell = "$matrix\[j / $COLUMNS][j % $COLUMNS]";
    return "$row *$matrix = new $row\[$ROWS];", "$each $cell = mix(j, seen);",
        (map { _step($scope, $matrix) } 0 .. 3 + rand 10), "$each seen = mix(seen, $cell);";
}

sub statements () { return ['blocks: tasks on a matrix', 5, \&_blocks] }

1;
