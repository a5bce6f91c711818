package Oracle::Forms::Subscripts;

# Loops whose subscripts come to the very edge of their data gears, or just past it; gears_fail and assert.
#
# A gear reads x, and writes its own elements of y. `i` counts its n indices, `pick` is a permutation of them,
# and k is an offset that is safe from 0 up. A row has the lines, in which READ takes the rest of its line, and the
# count that they need, from n and k. Only iterated and __gpu gears check what is marked `followed`.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(max min pairs product);

use Oracle::Failure qw(handler meet_poison);
use Random          qw(any_of);

my $GEARS = 8;    # in a batch

my %HELPERS = (
    get    => 'static T NAME(const T *p, long at) { return p[at]; }',
    relay  => "static T NAME(const T *p, long at) {\nreturn \@get(p + 1, at - 1);\n}",
    put    => 'static void NAME(T *p, long at, int value) { p[at] = value; }',
    offset => 'static long NAME(long at, long by) { return at + by; }',
    moved  => 'static const T *NAME(const T *p, long by) { return p + by; }',
    window =>
        "static int NAME(const T *p) {\nint v = 0;\nfor (int t = 0; t < 2; t++) v = mix(v, p[t]);\nreturn v;\n}",
);

sub _plus ($more) {
    return sub ($n, $k) { $n + $k + $more }
}

my @READS = (
    'affine'          => ['READ x[i + k]',                             _plus(0)],
    'strided'         => ['READ x[2 * i + k]',                         sub ($n, $k) { 2 * $n - 1 + $k }],
    'reversed'        => ['READ x[n - 1 - i + k]',                     _plus(0)],
    'uniform'         => ['READ x[k]',                                 sub ($,  $k) { $k + 1 }],
    'times a value'   => ['READ x[i * k]',                             sub ($n, $k) { ($n - 1) * $k + 1 }],
    'from the count'  => ['READ x[gears_count(x) - 1 - i - k]',        _plus(0)],
    'left guard'      => ["if (i > 0) READ x[i - 1 + k]",              _plus(-1)],
    'right guard'     => ["if (i + 1 < n) READ x[i + 1 + k]",          _plus(0)],
    'guard by count'  => ["if (i + 3 < gears_count(x)) READ x[i + 3]", sub (@) { 1 }],
    'guard off by 1'  => ["if (i + k <= n) READ x[i + k]",             sub ($n, $k) { $n + min($k, 1) }],
    'guard by data'   => ["if (v & 1) READ x[i + k]",                  _plus(0)],
    'conditional'     => ['READ i < n / 2 ? x[2 * i + k] : 1',         _plus(-1)],
    'short circuit'   => ['READ i >= 2 && x[i - 2 + k] > 50',          _plus(-2)],
    'clamped'         => ['READ x[i + 2 < n ? i + 2 + k : n - 1]',     _plus(0)],
    'modulo'          => ['READ x[i * 7 % n + k]',                     _plus(0)],
    'halved'          => ['READ x[i / 2 + k]',                  sub ($n, $k) { int(($n + 1) / 2) + $k }],
    'narrowed'        => ['READ x[(signed char)(i % 100 + k)]', sub ($n, $k) { min($n, 100) + $k }],
    'changed local'   => ["{\nlong j = i + k;\nif (i & 1) j++;\nREAD x[j]\n}", _plus(1)],
    'window'          => ["for (int t = 0; t < 3; t++) READ x[i + t + k]",     _plus(2)],
    'window downward' => ["for (int t = 4; t >= 0; t -= 2) READ x[i + t + k]", _plus(4)],
    'window to k'     => ["for (int t = 0; t <= k; t++) READ x[i + t]",        _plus(0)],
    'loop of 0 trips' =>
        ["for (int t = 0; t < k; t++) READ x[i + t + 5]", sub ($n, $k) { $k ? $n + $k + 4 : 1 }],
    'uneven window'     => ["for (long t = 0; t < (long)(i % 3); t++) READ x[i - t + k]", _plus(0)],
    'window left early' =>
        ["for (int t = 0; t < 9; t++) {\nif (t == 2) break;\nREAD x[i + t + k]\n}", _plus(1)],
    'counter changed' => ["for (int t = 0; t < 2; t++) {\nt += 2;\nREAD x[i + t + k]\n}", _plus(2)],
    'indirect'        => ['READ x[pick[i] + k]',                                          _plus(0)],
    'twice indirect'  => ['READ x[pick[pick[i]]]',                                        sub ($n, $) { $n }],
    'index by a helper' => ['READ x[@offset(i, k)]',                              _plus(0)],
    'star'              => ['READ *(x + i + k)',                                  _plus(0), 'followed'],
    'moved pointer'     => ["{\nconst T *p = &x[i];\nREAD p[k]\n}",               _plus(0), 'followed'],
    'back from the end' => ["{\nconst T *p = x + n;\nREAD p[k - 1 - (long)i]\n}", _plus(0), 'followed'],
    'walking pointer'   =>
        ["for (const T *p = x + i + k, *stop = p + 2; p != stop;) READ *p++", _plus(1), 'followed'],
    'either pointer'     => ['READ (i & 1 ? x : x + 1)[i + k]', _plus(1), 'followed'],
    'helper'             => ['READ @get(x, i + k)',             _plus(0), 'followed'],
    'helper of a helper' => ['READ @relay(x + i, k)',           _plus(0), 'followed'],
    'loop in a helper'   => ['READ @window(x + i + k)',         _plus(1), 'followed'],
    'returned pointer'   => ['READ @moved(x, i)[k]',            _plus(0), 'followed'],
);

my @WRITES = (
    'every element'  => ['y[i] = v;',                                      sub ($n, $) { $n }],
    'affine'         => ['y[i + k] = v;',                                  _plus(0)],
    'strided'        => ['y[2 * i + 1] = v;',                              sub ($n, $) { 2 * $n }],
    'reversed'       => ['y[n - 1 - i] = v;',                              sub ($n, $) { $n }],
    'guard by index' => ['if (i % 3 != 1) y[i] = v;',                      sub ($n, $) { $n }],
    'guard by data'  => ['if (i == 0 || v & 1) y[i] = v;',                 sub ($n, $) { $n }],
    'early return'   => ["if (i > 0 && v % 3 == 0) LEAVE;\ny[i] = v;",     sub ($n, $) { $n }],
    'a row each'     => ['for (int t = 0; t < 2; t++) y[2 * i + t] = v;',  sub ($n, $) { 2 * $n }],
    'part of a row'  => ['for (int t = 0; t <= k; t++) y[3 * i + t] = v;', sub ($n, $k) { 3 * $n - 2 + $k }],
    'scattered'      => ['y[pick[i]] = v;',                                sub ($n, $) { $n }],
    'updated'        => ['y[i] = mix(y[i], v);', sub ($n, $) { $n }, 'inout'],
    'added to'       => ['y[i + k] += v;', _plus(0), 'inout'],
    'moved pointer'  => ["T *own = y + i;\nown[k] = v;", _plus(0), 'followed'],
    'helper'         => ['@put(y, i + k, v);', _plus(0), 'followed'],
);

my @INDICES = (
    'I i = gears_index(0);',
    "I ix = gears_index(0), iy = gears_index(1);\nI i = iy * nx + ix;",
    "I ix = gears_index(0), iy = gears_index(1), iz = gears_index(2);\nI i = (iz * ny + iy) * nx + ix;",
);
my $TRANSPOSED = "I ix = gears_index(0), iy = gears_index(1);\nI i = ix * ny + iy;";

sub _row ($scope, $topic, $follows, @table) {
    return $scope->choose($topic,
        map { @$_ } grep { $follows || ($_->[1][2] // '') ne 'followed' } pairs @table);
}

sub _opening ($gear) {
    my $dimensions = $gear->{dimensions} or return 'for (I i = 0; i < nx; i++) {';
    return $dimensions == 2 && rand() < 0.3 ? $TRANSPOSED : $INDICES[$dimensions - 1];
}

sub _lines ($scope, $gear, $name) {
    my $follows = $gear->{dimensions} || $gear->{is_kernel};
    my @reads   = map { _row($scope, 'subscript read', $follows, @READS) } 0 .. rand 3;
    my $write   = _row($scope, 'subscript written', $follows, @WRITES);
    my $mode    = ($write->[2] // '') eq 'inout' ? 'inout' : any_of(qw(out out inout));
    my $index   = any_of(qw(int long size_t size_t unsigned));
    my $size    = any_of(qw(int long size_t));
    $scope->covers("loop: $gear->{dimensions} dimensions", "loop: $mode", "loop: index of $index");
    @$gear{qw(reads write)} = ([map { $_->[1] } @reads], $write->[1]);
    my $text = join "\n",
          'static '
        . ($gear->{is_kernel} ? '__gpu ' : '')
        . "__code $name(in T *x, in int *pick, $mode T *y, $size n, $size nx, $size ny, int k, long bad) {",
        _opening($gear), $gear->{is_guarded} ? 'if (i >= n) LEAVE;' : (), 'int v = i % 5;',
        map({ $_->[0] } @reads),
        $gear->{stop} eq 'gears_fail' ? 'if ((long)i == bad) gears_fail("index %ld is bad", bad);' : (),
        $gear->{stop} eq 'assert'     ? 'assert((long)i != bad);'                                  : (),
        $write->[0], $gear->{dimensions} ? () : '}', '}';
    $gear->{picks} = $text =~ /pick\[/;
    my %words = (I => $index, LEAVE => $gear->{dimensions} ? 'return' : 'continue');
    return $scope->with_helpers(\%HELPERS,
        $text =~ s/\b(I|LEAVE)\b/$words{$1}/gr =~ s/READ (.*)/v = mix(v, $1);/gr);
}

sub _gear ($scope) {
    my %gear = (dimensions => any_of(0, 1, 1, 1, 2, 2, 3), is_guarded => rand() < 0.2);
    $gear{is_kernel} = rand() < 0.4 && $scope->batch->takes_kernel;
    $gear{stop}      = any_of('', '', 'gears_fail', $gear{is_kernel} ? 'assert' : ());
    $gear{name}      = $scope->batch->define(loop => sub ($name) { _lines($scope, \%gear, $name) });
    return \%gear;
}

# So many elements of an old array or a new one: the argument, a view of it, and the lines that make it.
sub _argument ($scope, $count, $writes, $other = {}) {
    my ($array, @lines) = rand() < 0.5 ? $scope->array($writes, $count) : ();
    ($array, @lines) = $scope->new_array($count + any_of(0, 0, 1, 4), 1) if !$array || $array == $other;
    my $first = int rand 1 + $array->{count} - $count;
    my $text  = $array->{count} == $count ? $array->{text} : "$array->{text}\[$first:$count]";
    return {
        text  => $text,
        array => $array,
        view  => {text => "($array->{text} + $first)", count => 1},
        lines => \@lines
    };
}

sub _extents ($gear) {
    return any_of(1, 2, 7, 16, 31, 64, 65, 200, 1500) if $gear->{dimensions} < 2;
    return any_of(1, 3, 4, 8, 67), map { 1 + int rand 4 } 2 .. $gear->{dimensions};
}

# Each makes a launch likely to fail. Only the serial run says whether it does. A miss must stay near its
# array, or the sanitizer may take it for an access to another.
sub _mistakes ($gear) {
    my @mistakes = (
        'short input'      => sub ($launch) { $launch->{x} = max(1, $launch->{x} - any_of(1, 1, 3)) },
        'short output'     => sub ($launch) { $launch->{y} = max(1, $launch->{y} - any_of(1, 1, 3)) },
        'negative offset'  => sub ($launch) { $launch->{k} = -1 if $launch->{n} <= 100 },
        'too many indices' => sub ($launch) { $launch->{extents}[-1]++ if $gear->{dimensions} != 2 },
    );
    my $stop = sub ($launch) { $launch->{bad} = int rand $launch->{n} };
    push @mistakes, ($gear->{stop} => $stop) x 3 if $gear->{stop};
    push @mistakes, ('bad pick'    => sub ($launch) { $launch->{bad_pick} = any_of(-1, $launch->{n}) }) x 2
        if $gear->{picks};
    return @mistakes;
}

sub _launch ($gear) {
    my @extents = _extents($gear);
    my ($n, $k) = (product(@extents), int rand 3);
    my %launch = (n => $n, k => $k, bad => -1, extents => \@extents);
    $launch{x} = max(1, map { $_->($n, $k) } @{$gear->{reads}});
    $launch{y} = max(1, $gear->{write}->($n, $k));
    $extents[0] += 3 if $gear->{is_guarded} && $gear->{dimensions} < 2;
    return \%launch;
}

# An assert that fails on the CPU ends the process, as in C.
sub _place ($scope, $gear, $launch) {
    return '' if !$gear->{is_kernel};
    my $needs_device = $gear->{stop} eq 'assert' && $launch->{bad} >= 0;
    return $scope->choose(
        place => (device => ' on(GEARS_GPU)') x 4,
        $needs_device ? () : (CPU => ' on(GEARS_CPU)', any => '')
    );
}

# The risk is '', 'handled' or 'unhandled'.
sub _start ($scope, $risk) {
    return if $scope->{depth} > 1;
    my $gear   = $scope->batch->shared(loop => $GEARS, sub { _gear($scope) });
    my $launch = _launch($gear);
    if ($risk) { $scope->choose(mistake => _mistakes($gear))->($launch) }
    else       { $launch->{y} += any_of(0, 0, 2) }
    my ($n, $pick, @extents) = ($launch->{n}, $scope->name('pick'), @{$launch->{extents}});
    my $x     = _argument($scope, $launch->{x}, 0);
    my $y     = _argument($scope, $launch->{y}, 1, $x->{array});
    my @lines = (@{$x->{lines}}, @{$y->{lines}}, "int *$pick = new int[$n];");
    push @lines, "for (int j = 0; j < $n; j++) $pick\[j] = ($n + " . int(rand 9) . " - j) % $n;"
        if $gear->{picks};
    push @lines, "$pick\[" . int(rand $n) . "] = $launch->{bad_pick};" if defined $launch->{bad_pick};
    my $values  = join ', ', $n, $extents[0], $extents[1] // 1, @$launch{qw(k bad)};
    my $clauses = ($gear->{dimensions} ? ' iterate(' . join(', ', @extents) . ')' : '')
        . _place($scope, $gear, $launch);
    $clauses .= $risk eq 'handled' ? handler($scope, T => $y->{text}) : ';';
    return @lines, "par goto $gear->{name}($x->{text}, $pick, $y->{text}, $values)$clauses",
        $risk eq 'unhandled' ? meet_poison($scope, @$y{qw(text view)}) : ();
}

sub _own_miss ($scope) {
    my $array = any_of(@{$scope->{own}});
    my ($a, $n) = @$array{qw(text count)};
    return $scope->choose(
        'miss of new',
        'read'     => "NOTE($a\[$n - 1 + seen % 3]);",
        'negative' => "$a\[seen % 2 - 1] = 1;",
        'loop'     => "for (int j = 0; j <= $n; j++) $a\[j] = j % 100;",
        'downward' => "for (int j = $n - 1; j >= -1; j--) seen = mix(seen, $a\[j]);",
        'noted'    => "for (int j = $n - 1; j < $n + 2; j++) NOTE($a\[j]);",
        ),
        'NOTE(seen);';
}

sub statements () {
    return (
        ['subscripts: in range', 6,  sub ($scope) { _start($scope, '') }],
        ['failure: handled',     10, sub ($scope) { $scope->is_top ? _start($scope, 'handled') : () }],
    );
}

sub failing_ends () {
    return (['failure: unhandled', 3, sub ($scope) { _start($scope, 'unhandled') }],
        ['failure: in the starter', 1, \&_own_miss]);
}

1;
