package Oracle::Forms::Records;

# Data gears of structs and of rows: touches of their parts, and loops over them that may miss or skip.
#
# In the templates E is the type of an element, R is an array of them, I is a subscript in range, and FIRST and
# SECOND pick a T from an element.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Failure qw(handler);
use Random          qw(any_of);

my $GEARS = 2;    # in a batch

# The type, and the spelling of two parts.
my @SHAPES = (
    'struct'          => ['typedef struct NAME { T first; char tag; T second; } NAME;', '.first', '.second'],
    'array in struct' => ['typedef struct NAME { long tag; T cells[3]; } NAME;', '.cells[0]', '.cells[2]'],
    'row'             => ['typedef T NAME[4];',                                  '[0]',       '[3]'],
);

my @BODIES = (
    'one part'    => 'y[i]SECOND = mix(x[i + k]FIRST, i);',
    'both parts'  => "y[i]FIRST = mix(i, k);\ny[i]SECOND = x[i + k]SECOND;",
    'by pointers' => "E *to = y + i;\nconst E *from = &x[i + k];\n(*to)FIRST = mix(i, k);\n"
        . "int v = (*from)SECOND;\nif (v & 1) (*to)SECOND = v;",
);

my @TOUCHES = (
    'part'       => 'seen = mix(seen, R[I]SECOND);',
    'written'    => 'R[I]FIRST = seen;',
    'by address' => "T *part = &R[I]SECOND;\nseen = mix(seen, *part);",
    'by memcpy'  => "E copy;\nmemcpy(&copy, R + I, sizeof copy);\nseen = mix(seen, copySECOND);",
);

sub _filled ($text, $gear, %words) {
    %words = (%words, E => $gear->{type});
    return $text =~ s/FIRST/$gear->{first}/gr =~ s/SECOND/$gear->{second}/gr =~ s/\b([ERI])\b/$words{$1}/gr;
}

sub _gear ($scope) {
    my %gear = (is_kernel => rand() < 0.4 && $scope->batch->takes_kernel);
    my $make = sub ($name) {
        (my $type, @gear{qw(first second)}) = @{$scope->choose(record => @SHAPES)};
        $gear{type} = $scope->helper(record => $type);
        return
              'static '
            . ($gear{is_kernel} ? '__gpu ' : '')
            . "__code $name(in $gear{type} *x, out $gear{type} *y, int k) {",
            $gear{is_kernel} ? () : 'if (gears_index(0) == 0) slow();', 'int i = gears_index(0);',
            _filled($scope->choose('record loop' => @BODIES), \%gear), '}';
    };
    $gear{name} = $scope->batch->define(loop => $make);
    return \%gear;
}

sub _records ($scope) {
    return if !$scope->is_top;
    my $gear = $scope->batch->shared(records => $GEARS, sub { _gear($scope) });
    my ($x, $y, $n, $k) = ($scope->name('x'), $scope->name('s'), any_of(1, 5, 40), int rand 2);
    my ($type, $total, $section) = ($gear->{type}, $n + 2, "$y\[1:$n]");
    my $each  = "for (int j = 0; j < $total; j++)";
    my $place = $gear->{is_kernel} ? ' on(GEARS_GPU)' : '';
    my ($indices, $ending) = ($n, ';');
    if ($scope->batch->has_family('Subscripts') && rand() < 0.4) {
        any_of(sub { $indices++ }, sub { $k = -1 }, sub { $k = 3 })->();
        $ending = handler($scope, $type, $section, $gear->{first});
    }
    my @lines = (
        map({ "$type *$_ = new $type\[$total];" } $x, $y),
        "$each $x\[j]FIRST = $y\[j]SECOND = mix(j, seen), $x\[j]SECOND = $y\[j]FIRST = j;",
        "par goto $gear->{name}($x, $section, $k) iterate($indices)$place$ending",
        $scope->may_touch ? ('{', $scope->choose('record touched' => @TOUCHES), '}') : 'gears_wait();',
        "$each seen = mix(seen, mix($y\[j]FIRST, $y\[j]SECOND));",
    );
    return map { _filled($_, $gear, R => $y, I => int rand $total) } @lines;
}

sub statements () { return ['records: a launch', 5, \&_records] }

1;
