package Oracle::Forms::Control;

# Loops, branches, waits, and the ways in which a program ends.
use v5.28;
use warnings;
use experimental 'signatures';

use Random qw(any_of);

my $DEEPEST = 2;

sub _loop ($scope) {
    return if $scope->{depth} >= $DEEPEST;
    my ($i, $limit) = ($scope->name('i'), 2 + int rand 2);
    my $inner = $scope->inner;
    push @{$inner->{counters}}, {text => $i, limit => $limit};
    my @body = $inner->block(2 + int rand 2);
    my $exit = 'if (' . $inner->condition . ') ' . any_of('break;', 'continue;');
    return @{
        $scope->choose(
            'loop',
            'for'        => ["for (int $i = 0; $i < $limit; $i++) {",       @body, '}'],
            'downward'   => ["for (long $i = $limit - 1; $i >= 0; $i--) {", @body, '}'],
            'left early' =>
                ["for (int $i = 0; $i < $limit; $i++) {", @body, $exit, 'seen = mix(seen, 1);', '}'],
            'while' => ["int $i = $limit;", "while ($i-- > 0) {", @body, '}'],
            'do'    => ["int $i = 0;",      'do {',               @body, "} while (++$i < $limit);"],
            'goto'  => ["int $i = 0;",      "again$i: {", @body, '}', "if (++$i < $limit) goto again$i;"],
        )
    };
}

sub _branch ($scope) {
    return if $scope->{depth} >= $DEEPEST;
    my $condition = $scope->condition;
    my @one       = $scope->inner->block(1 + int rand 2);
    return "if ($condition) {", @one, '}' if rand() < 0.5;
    my @other = $scope->inner->block(1);
    return "if ($condition) {", @one, '} else {', @other, '}' if rand() < 0.6;
    return 'switch (seen % 3) {', 'case 0: {', @one, '} __attribute__((fallthrough));', 'case 1: {', @other,
        '}', '}';
}

sub _new_array ($scope) {
    my (undef, @lines) = $scope->new_array(any_of(1, 3, 8, 20));
    return @lines;
}

sub statements () {
    return (
        ['control: loop',       8, \&_loop],
        ['control: branch',     5, \&_branch],
        ['control: new',        1, \&_new_array],
        ['control: gears_wait', 1, sub ($) { 'gears_wait();' }],
    );
}

sub _notes ($scope) {
    return map { 'NOTE(' . $scope->digest($_) . ');' } @{$scope->{own}};
}

sub _last_gear ($scope) {
    return if !$scope->{is_gear};
    my @names      = map { $_->{text} } @{$scope->{own}};
    my $parameters = join ', ', map { "in T *$_" } @names;
    my $gear       = $scope->batch->define(
        last => sub ($name) { ("static __code $name($parameters) {", _notes($scope), '}') });
    return any_of('', 'join ') . "goto $gear(" . join(', ', @names) . ');';
}

sub ends () {
    return (
        ['end: gears_wait', 1, sub ($scope) { ('gears_wait();', _notes($scope)) }],
        ['end: goto',       1, \&_last_gear],
        ['end: touches',    2, sub ($scope) { $scope->may_touch ? _notes($scope) : () }],
    );
}

1;
