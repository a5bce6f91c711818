package Oracle::Forms::Folds;

# Every spelling of a fold, inferred and declared. Floats hold small integers, so that any order gives one result.
#
# In the templates X is the place that is folded into, and E is the term.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Failure qw(handler);
use Random          qw(any_of);

my $GEARS = 5;    # in a batch
my $BINS  = 8;    # at least

my @INTEGERS = ('int', 'long', 'unsigned', 'unsigned long', 'unsigned char', 'short');
my @FLOATS   = qw(float double);
my $SMALL    = 'mix(x[i], k) % 10';

sub _written_out ($operator) { return ("X $operator= E;", "X = X $operator E;", "X = E $operator X;") }

sub _extreme ($less, $more) {
    return (
        "if (E $less X) X = E;",
        "if (X $more E) X = E;",
        "if (E $less= X) { X = E; }",
        "X = E $less X ? E : X;",
        "X = X $less E ? X : E;"
    );
}

# The operator of `reduce`, the types, the term, and the spellings.
my @OPERATIONS = (
    'sum'        => ['+', [@INTEGERS, @FLOATS],          $SMALL, [_written_out('+'), 'X++;', '++X;']],
    'sum'        => ['+', \@FLOATS,                      $SMALL, [_written_out('+')]],
    'difference' => ['+', [@INTEGERS, @FLOATS],          $SMALL, ['X -= E;', 'X = X - E;', 'X--;']],
    'product'    => ['*', ['unsigned', 'unsigned long'], 'mix(x[i], k) | 1', [_written_out('*')]],
    'signs' => ['*', [qw(int long), @FLOATS], 'i == 1 ? 2 : mix(x[i], k) & 1 ? 1 : -1', [_written_out('*')]],
    'and'   => ['&', \@INTEGERS,              'i % 97 == 3 ? ~(1 << i % 7) : -1',       [_written_out('&')]],
    'or'    => ['|', \@INTEGERS,              'i % 97 == 3 ? 1 << i % 7 : 0',           [_written_out('|')]],
    'xor'   => ['^', \@INTEGERS,              'mix(x[i], k)',                           [_written_out('^')]],
    'minimum' => ['min', [@INTEGERS, @FLOATS], 'mix(x[i], k) + (int)(i * 37 % 149)', [_extreme('<', '>')]],
    'maximum' => ['max', [@INTEGERS, @FLOATS], 'mix(x[i], k) + (int)(i * 37 % 149)', [_extreme('>', '<')]],
    'fmin' => ['min', \@FLOATS, 'mix(x[i], k) - (int)(i * 37 % 149)', ['X = fmin(X, E);', 'X = fmin(E, X);']],
    'fmax' =>
        ['max', \@FLOATS, 'mix(x[i], k) + (int)(i * 37 % 149)', ['X = fmax(X, E);', 'X = fmaxf(E, X);']],
);

my @PLACES = (
    'scalar'        => '(*s)',
    'element 0'     => 's[0]',
    'by a value'    => 's[k]',
    'histogram'     => 's[bin[i]]',
    'histogram'     => 's[bin[i]]',
    'by the index'  => 's[i % 5]',
    'by the row'    => 's[gears_index(1)]',
    'own element'   => 's[i]',
    'global'        => 'GLOBAL[0]',
    'global bins'   => 'GLOBAL[bin[i]]',
    'global scalar' => 'GLOBAL',
);

my @SETTINGS = (
    'plain'       => sub ($fold, @) { $fold },
    'plain'       => sub ($fold, @) { $fold },
    'guarded'     => sub ($fold, @) { "if (i % 3 != 2) {\n$fold\n}" },
    'in a loop'   => sub ($fold, @) { "for (int t = 0; t < 3; t++) {\n$fold\n}" },
    'twice'       => sub ($fold, @) { "$fold\nif (i & 1) {\n$fold\n}" },
    'by an alias' => sub ($fold, $, $type, $place) { "$type *into = &$place;\n" . $fold =~ s/X/(*into)/gr },
    'in a helper' => sub ($fold, $scope, $type, $place) {
        my $text = "static void NAME($type *into, $type e) { " . $fold =~ s/X/(*into)/gr =~ s/E/e/gr . ' }';
        return $scope->helper(into => $text) . "(&$place, e);";
    },
);

sub _lines ($scope, $gear, $name) {
    my ($operator, $types, $term, $spellings) = @{$scope->choose('fold' => @OPERATIONS)};
    my $type  = $gear->{type}  = any_of(@$types);
    my $place = $gear->{place} = $scope->choose('fold into' => @PLACES);
    if ($place =~ /GLOBAL/) {
        $gear->{global} =
            $scope->batch->define(global => "static $type NAME" . ($place =~ /\[/ ? "[$BINS];" : ';'));
        $place =~ s/GLOBAL/$gear->{global}/;
    }
    $gear->{is_kernel} = !$gear->{global} && rand() < 0.4 && $scope->batch->takes_kernel;
    my $mode =
        $gear->{global}
        ? 'in'
        : $scope->choose('fold is' => (inferred => 'inout') x 2, declared => "reduce($operator)");
    my $fold = $scope->choose('fold stands' => @SETTINGS)
        ->(any_of(@$spellings) =~ s/fmaxf/$type eq 'float' ? 'fmaxf' : 'fmax'/er, $scope, $type, $place);
    $gear->{dimensions} = $place =~ /gears_index/ ? 2 : any_of(1, 1, 1, 2);
    $scope->covers("fold of: $type");
    return
          'static '
        . ($gear->{is_kernel} ? '__gpu ' : '')
        . "__code $name(in T *x, in int *bin, $mode $type *s, int nx, int k) {",
        any_of(qw(size_t int))
        . ' i = gears_index(0)'
        . ($gear->{dimensions} == 2 ? ' + nx * gears_index(1);' : ';'),
        "$type e = $term;", $fold =~ s/\bX\b/$place/gr =~ s/\bE\b/e/gr, '}';
}

sub _gear ($scope) {
    my %gear;
    $gear{name} = $scope->batch->define(fold => sub ($name) { _lines($scope, \%gear, $name) });
    return \%gear;
}

# Nothing orders the uses of a global, so the starter waits before it reads one.
sub _result ($scope, $gear, $s, $count) {
    my $element = !$gear->{global} ? "$s\[j]" : $gear->{global} . ($gear->{place} =~ /\[/ ? '[j]' : '');
    my $each    = "for (int j = 0; j < $count; j++)";
    my $waits   = $gear->{global} || !$scope->may_touch || rand() < 0.3;
    my $sum     = $scope->name('sum');
    return (
        "$each $element = " . any_of(0, 1, 90, 127) . ';',
        $waits ? 'gears_wait();' : (),
        "unsigned long $sum = 0;",
        "$each $sum = $sum * 31 + (unsigned long)(long)$element;",
        "NOTE($sum);"
    );
}

sub _fold ($scope) {
    return if !$scope->is_top;
    my $gear    = $scope->batch->shared(fold => $GEARS, sub { _gear($scope) });
    my @extents = (any_of(1, 5, 64, 333, 4100, 12_000), $gear->{dimensions} == 2 ? 1 + int rand 3 : ());
    my $n       = $extents[0] * ($extents[1] // 1);
    my $count   = $gear->{place} eq 's[i]' ? $n : $gear->{place} eq '(*s)' ? 1 : $BINS;
    $count = 70_000 if $gear->{place} eq 's[bin[i]]' && rand() < 0.2;
    my ($x, $bin, $s) = map { $scope->name($_) } qw(x bin s);
    my $misses = $gear->{place} eq 's[bin[i]]' && $scope->batch->has_family('Subscripts') && rand() < 0.25;
    my ($start, @result) = _result($scope, $gear, $s, $count);
    my $clauses = ' iterate(' . join(', ', @extents) . ')';
    $clauses .= $scope->choose(place => (device => ' on(GEARS_GPU)') x 3, CPU => ' on(GEARS_CPU)')
        if $gear->{is_kernel};
    $clauses .= $misses ? handler($scope, $gear->{type}, $s) : ';';
    $scope->covers('mistake: bad bin') if $misses;
    return "T *$x = new T[$n];", "int *$bin = new int[$n];",
        "$gear->{type} *$s = new $gear->{type}\[$count];",
        "for (int j = 0; j < $n; j++) $x\[j] = mix(j / 3, seen), $bin\[j] = j % 3 ? j * 7919 % $count : 0;",
        $misses ? "$bin\[" . int(rand $n) . '] = ' . any_of(-1, $count) . ';' : (), $start,
        map({ "par goto $gear->{name}($x, $bin, $s, $extents[0], $_)$clauses" }
        0 .. ($misses || $gear->{global} ? 0 : rand 2)),
        @result;
}

sub statements () { return ['fold: a launch', 9, \&_fold] }

1;
