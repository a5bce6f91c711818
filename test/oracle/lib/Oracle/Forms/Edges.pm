package Oracle::Forms::Edges;

# Random nests, tried at the very edges of what they touch. Each program finds those edges as it runs.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Nest;
use Random qw(any_of);

my $GEARS = 3;    # in a batch, and as many functions
my $SIZE  = 6;    # the largest extent or value

# Halving finds the least offset that misses nothing, and then the least count, and tries one less of each.
my $SEARCH = <<'END';
static int TRY(int nx, int ny, int m, int k, int count, int *number) {
    T *x = new T[count], *y = new T[2 * nx * ny];
    int *s = new int[count], seen = 0;
    for (int j = 0; j < count; j++) x[j] = j % 100;
    for (int j = 0; j < 2 * nx * ny; j++) y[j] = j;
    par goto GEAR(x, y, s, nx, m, k)CLAUSES; if (gears_wait()) {
        printf("failure %d %s\n", ++*number, gears_error());
        return 0;
    }
    for (int j = 0; j < 2 * nx * ny; j++) seen = mix(seen, y[j]);
    for (int j = 0; j < count; j++) seen = mix(seen, s[j]);
    NOTE(seen);
    return 1;
}

static void NAME(int nx, int ny, int m, int number) {
    int k = 127, count = 256;
    for (int step = 128; step; step /= 2) k -= step * TRY(nx, ny, m, k - step, count, &number);
    for (int step = 128; step; step /= 2) count -= step * TRY(nx, ny, m, k, count - step, &number);
}
END

# A first run on plain memory shows the first and the last element that the function writes.
my $TOUCH = <<'END';
static int NAME(int nx, int m, int is_last) {
    T marks[256] = {0}, *x = new T[256];
    int edge = -1, seen = 0;
    WALK(marks, nx, m, 128);
    for (int j = 0; j < 256; j++) if (marks[j] && (edge < 0 || is_last)) edge = j;
    if (edge < 0) return 0;
    par goto TASK(x[edge:1]);
    WALK(x, nx, m, 128);
    for (int j = 0; j < 256; j++) seen = mix(seen, x[j]);
    return seen;
}
END

sub _naturals (@names) {
    return [map { +{text => $_, most => $SIZE} } @names];
}

sub _gear_access ($subscript) {
    return any_of(
        ("v = mix(v, x[$subscript + k]);") x 4,
        "s[k + $subscript] += v;",
        'y[2 * i + ' . int(rand 2) . '] = v;'
    );
}

sub _gear ($name, $dimensions, $is_kernel) {
    my @types   = Oracle::Nest::integer_types();
    my @indices = (qw(ix iy))[0 .. $dimensions - 1];
    my $nest    = Oracle::Nest->new(
        types    => \@types,
        naturals => _naturals((@indices) x 2, qw(nx m)),
        leave    => 'return',
        access   => \&_gear_access
    );
    my ($index, $size) = map { any_of(@types) } 1, 2;
    return
          'static '
        . ($is_kernel ? '__gpu ' : '')
        . "__code $name(in T *x, out T *y, inout int *s, $size nx, $size m, int k) {",
        map({ "$index $indices[$_] = gears_index($_);" } keys @indices),
        "$index i = " . ('0', 'ix', 'iy * nx + ix')[$dimensions] . ';', 'int v = i + 1;',
        $nest->statements(1 + int rand 3), 'y[2 * i] = v;', rand() < 0.5 ? 'y[2 * i + 1] = 1;' : (), '}';
}

sub _search ($scope) {
    my ($batch, $dimensions) = ($scope->batch, any_of(0, 1, 1, 2, 2));
    my $is_kernel = rand() < 0.5 && $batch->takes_kernel;
    my %words     = (CLAUSES => ('', ' iterate(nx)', ' iterate(nx, ny)')[$dimensions]
            . ($is_kernel ? ' on(GEARS_GPU)' : ''));
    my $make = sub ($name) {
        $scope->covers("nest: $dimensions dimensions", $is_kernel ? 'place: device' : ());
        return _gear($name, $dimensions, $is_kernel);
    };
    $words{GEAR} = $batch->define(nest => $make);
    my ($try, $search) = split /\n\n/, $SEARCH =~ s/(GEAR|CLAUSES)/$words{$1}/gr;
    my $name = $batch->define(try => $try =~ s/TRY/NAME/r);
    return $batch->define(search => $search =~ s/TRY/$name/gr);
}

sub _sizes ($count) {
    return join ', ', map { 1 + int rand $SIZE } 1 .. $count;
}

sub _bounds ($scope) {
    return
        if !$scope->is_top || !$scope->batch->has_family('Subscripts') || !$scope->batch->has_family('Folds');
    my $search = $scope->batch->shared(search => $GEARS, sub { _search($scope) });
    return "$search(" . _sizes(3) . ', ' . $scope->name('') . '00);';
}

sub _walk ($name) {
    my @types = grep { $_ ne 'unsigned' } Oracle::Nest::integer_types();
    my $nest  = Oracle::Nest->new(
        types    => \@types,
        naturals => _naturals(qw(i i nx m)),
        leave    => 'return',
        access   => sub ($subscript) { any_of("x[$subscript + k] = 7;", "*(x + k + $subscript) = 1 + i;") }
    );
    my $type = any_of(@types);
    return "static void $name(T *x, $type nx, $type m, int k) {", "for ($type i = 0; i < nx; i++) {",
        $nest->statements(1 + int rand 2), '}', '}';
}

sub _toucher ($scope) {
    my %words = (
        WALK => $scope->batch->define(walk => \&_walk),
        TASK => $scope->helper(task => "static __code NAME(out T *p) {\nslow();\n*p = 99;\n}")
    );
    return $scope->batch->define(edge => $TOUCH =~ s/(WALK|TASK)/$words{$1}/gr);
}

sub _touch ($scope) {
    return if !$scope->may_touch;
    my $toucher = $scope->batch->shared(toucher => $GEARS, sub { _toucher($scope) });
    return $scope->observe("$toucher(" . _sizes(2) . ', ' . int(rand 2) . ')');
}

sub statements () {
    return (['edge: of the bounds', 4, \&_bounds], ['edge: of a touching loop', 3, \&_touch]);
}

1;
