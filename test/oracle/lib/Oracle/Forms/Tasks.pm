package Oracle::Forms::Tasks;

# Handing on: every mode, clauses, and gears and functions with random bodies. Tasks are slow before they touch
# anything, so that a missing wait shows.
use v5.28;
use warnings;
use experimental 'signatures';

use Oracle::Scope;
use Random qw(any_of);

my $EACH = 'for (size_t j = 0; j < gears_count(p); j++)';

sub _leaf ($scope, $mode, $statement) {
    return $scope->helper(task => "static __code NAME($mode T *p, int k) {\nslow();\n$EACH $statement\n}");
}

sub _update ($scope) { return _leaf($scope, inout => 'p[j] = mix(p[j], k + j);') }

sub _parent ($scope, $mode, $body) {
    my $child = _update($scope);
    return $scope->helper(task => "static __code NAME($mode T *p, int k) {\n$body\n}" =~ s/CHILD/$child/gr);
}

my $HALVES = <<'END';
size_t n = gears_count(p), half = n / 2;
if (n < 6) goto CHILD(p, k);
par goto NAME(p[0:half], k + 1);
par goto NAME(p[half:n - half], k + 2);
END

# Tasks that commute only add, so their order does not matter.
my @WRITERS = (
    'inout'          => \&_update,
    'out'            => sub ($scope) { _leaf($scope, out => 'p[j] = mix(k, j);') },
    'out that skips' => sub ($scope) { _leaf($scope, out => 'if (j == 0 || (j + k) % 3) p[j] = mix(k, j);') },
    'commute'        => sub ($scope) { _leaf($scope, commute     => 'p[j] += k;') },
    'reduce(+)'      => sub ($scope) { _leaf($scope, 'reduce(+)' => 'p[j] += k;') },
    'reduce(max)'    =>
        sub ($scope) { _leaf($scope, 'reduce(max)' => 'if (mix(k, j) > p[j]) p[j] = mix(k, j);') },
    'pass'      => sub ($scope) { _parent($scope, 'pass inout' => "slow();\npar goto CHILD(p, k);") },
    'chain'     => sub ($scope) { _parent($scope, inout        => "p[0] = k;\ngoto CHILD(p, k);") },
    'recursion' => sub ($scope) { _parent($scope, inout        => $HALVES) },
    'too quick to queue' =>
        sub ($scope) { $scope->helper(task => 'static __code NAME(inout T *p, int k) { *p = mix(*p, k); }') },
);

sub _clause ($scope) {
    return '' if rand() < 0.8;
    return $scope->choose(
        'clause',
        blocking => ' on(GEARS_BLOCKING)',
        worker   => ' on(gears_worker(' . int(rand 4) . '))',
        priority => ' priority(' . int(rand 3) . ')',
    );
}

# A value argument may itself be a touch.
sub _value ($scope) {
    return $scope->value if rand() < 0.85 || !$scope->may_touch;
    my $view = $scope->view(0);
    $scope->covers('touch: in an argument');
    return "mix($view->{text}\[" . $scope->below($view->{count}) . '], 1)';
}

sub writer ($scope, $argument) {
    my $gear = $scope->choose(mode => @WRITERS)->($scope);
    return "par goto $gear($argument, " . _value($scope) . ')' . _clause($scope) . ';';
}

sub _write ($scope) { return writer($scope, $scope->section($scope->array(1) // return)) }

# The two may overlap.
sub reader ($scope, $from, $to) {
    my $gear = $scope->helper(task => <<'END');
static __code NAME(in T *from, int n, inout T *to) {
    slow();
    for (int j = 0; j < n; j++) *to = mix(*to, from[j]);
}
END
    my $count = 1 + int rand $from->{count};
    my $first = $scope->section($from, $count);
    return "par goto $gear($first, $count, " . $scope->section($to, 1) . ')' . _clause($scope) . ';';
}

sub _read ($scope) { return reader($scope, $scope->array(0), $scope->array(1) // return) }

sub _iterate ($scope) {
    my $array = $scope->array(1) // return;
    my $batch = $scope->batch;
    my $gpu   = $batch->shared('update is a kernel', 1, sub { $batch->takes_kernel ? '__gpu ' : '' });
    my $gear  = $scope->helper(task => <<"END");
static ${gpu}__code NAME(inout T *p, int k) { p[gears_index(0)] = mix(p[gears_index(0)], k); }
END
    my $count = 1 + int rand $array->{count};
    $scope->covers('place: device') if $gpu;
    return
          "par goto $gear("
        . $scope->section($array, $count) . ', '
        . _value($scope)
        . ") iterate($count)"
        . ($gpu ? ' on(GEARS_GPU);' : ';');
}

sub _each_element ($scope) {
    my $array = $scope->array(1) // return;
    my $count = $array->{count} < 4 ? $array->{count} : 4;
    return "for (int j = 0; j < $count; j++) {",
        $scope->may_touch ? "$array->{text}\[j] = mix(seen, j);" : (),
        writer($scope, "$array->{text}\[j:1]"), '}';
}

# A gear, or an ordinary function, whose body is random too.
sub _nested ($scope, $is_gear) {
    return if $scope->{nesting} + $scope->{depth} >= 2;
    my $to     = $scope->array(1) // return;
    my $from   = any_of(undef, grep { ($_->{of} // $_) != ($to->{of} // $to) } @{$scope->{arrays}});
    my $count  = $is_gear ? 1 + int rand $to->{count} : $to->{count};
    my $define = sub ($name) {
        my $inner = Oracle::Scope->new($scope->batch, nesting => $scope->{nesting} + 1, depth => 1);
        $inner->add_array({text => 'p', count => $count});
        $inner->add_array({text => 'q', count => $from->{count}, is_const => 1}) if $from;
        my @body = $inner->block(2 + int rand 3);
        push @body, $is_gear ? writer($inner, 'p') : 'return seen;';
        my $more = !$from ? '' : $is_gear ? ', in T *q' : ', const T *q';
        return 'static ' . ($is_gear ? "__code $name(inout " : "int $name(") . "T *p$more, int seen) {",
            @body, '}';
    };
    my $name      = $scope->batch->define(nested => $define);
    my $arguments = join ', ', $is_gear ? $scope->section($to, $count) : $to->{text},
        $from ? $from->{text} : (), 'seen';
    return $is_gear ? "par goto $name($arguments)" . _clause($scope) . ';' : "seen = $name($arguments);";
}

my $START_OWN = 'par goto CHILD(p[i:1], k + i);';
my @INDICES   = (
    'starts'         => [inout        => $START_OWN],
    'passes'         => ['pass inout' => "$START_OWN\n$START_OWN"],
    'writes first'   => [inout        => "p[i] = mix(p[i], 3);\n$START_OWN"],
    'touches'        => [inout        => "$START_OWN\np[i] = mix(p[i], 3);"],
    'folds'          => [inout        => "$START_OWN\np[i] += 3;"],
    'waits'          => [inout        => "$START_OWN\ngears_wait();\np[i] = mix(p[i], 3);"],
    'makes its data' => [inout => "T *own = new T[1];\n*own = p[i];\npar goto CHILD(own, k);\np[i] = *own;"],
);

sub _start_in_loop ($scope) {
    my $array = $scope->array(1) // return;
    my ($mode, $body) = @{$scope->choose('an index that' => @INDICES)};
    my $gear = _parent($scope, $mode, "const int i = gears_index(0);\n$body");
    return "par goto $gear($array->{text}, " . $scope->value . ") iterate($array->{count});";
}

sub statements () {
    return (
        ['task: writes',           22, \&_write],
        ['task: reads',            8,  \&_read],
        ['task: iterates',         5,  \&_iterate],
        ['task: for each element', 2,  \&_each_element],
        ['task: inside a loop',    4,  \&_start_in_loop],
        ['task: nested',           4,  sub ($scope) { _nested($scope, 1) }],
        ['task: from a function',  2,  sub ($scope) { _nested($scope, 0) }],
    );
}

1;
