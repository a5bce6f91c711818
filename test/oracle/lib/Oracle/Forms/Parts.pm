package Oracle::Forms::Parts;

# Arguments with a mode that are elements, members, locals, globals or malloc's memory.
#
# Each shape takes a kind of memory, X, with six elements. The tasks are told their lengths, as the serial twin
# can count only data gears.
use v5.28;
use warnings;
use experimental 'signatures';

use Random qw(any_of);

my $EACH    = 'for (int j = 0; j < n; j++)';
my %HELPERS = (
    box  => 'typedef struct NAME { char tag; T first, cells[6]; } NAME;',
    set  => "static __code NAME(out T *p, int n, int k) {\nslow();\n$EACH p[j] = mix(k, j);\n}",
    stir => "static __code NAME(inout T *p, int n, int k) {\nslow();\n$EACH p[j] = mix(p[j], k + j);\n}",
    add  => "static __code NAME(reduce(+) T *p, int n, int k) {\nslow();\n$EACH p[j] += k % 3;\n}",
    turn => "static __code NAME(commute T *p, int n, int k) {\nslow();\n$EACH p[j] += k % 3;\n}",
    each => "static __code NAME(pass inout T *p, int n, int k) {\n$EACH par goto \@stir(&p[j], 1, k);\n}",
    look => "static __code NAME(in T *p, int n, inout int *sum) {\nslow();\n$EACH *sum = mix(*sum, p[j]);\n}",
    call => "static void NAME(T *p, int n, int k) {\nslow();\n$EACH p[j] = mix(p[j], k);\n}",
    lend => "static void NAME(T *p, int k) {\npar goto \@stir(&p[1], 1, k);\n}",
);

# Each is the lines that make X, the expression for it, whether that is an array, and the lines that end it.
my @MEMORY = (
    'local array'           => ['T X[6];',                                       'X',        1],
    'local member'          => ['@box X;',                                       'X.cells',  1],
    'static array'          => ['static T X[6];',                                'X',        1],
    'member of a data gear' => ['@box *X = new @box[2];',                        'X->cells', 1],
    'inside a data gear'    => ["T *whole = new T[2000];\nT *X = whole + 1500;", 'X',        0],
    'malloc'                => ['T *X = malloc(6 * sizeof *X);',                 'X',        0, 'free(X);'],
    'member from malloc'    => ['@box *X = malloc(sizeof *X);',                  'X->cells', 1, 'free(X);'],
);

# Gives an argument and its length. Serial C cannot cut a section of plain memory, so only a call has one.
sub _part ($text, $is_array) {
    return $is_array && rand() < 0.4 ? ($text, 6) : ("&$text\[" . (1 + int rand 5) . ']', 1);
}

sub _step ($scope, $text, $is_array) {
    my ($part, $count) = _part($text, $is_array);
    my ($value, $at, $first) = ($scope->value, int rand 6, int rand 4);
    return $scope->choose(
        part   => task => 'par goto @' . any_of(qw(set stir stir add turn each)) . "($part, $count, $value);",
        reader => "par goto \@look($part, $count, &sum);",
        helper => "\@lend($text, $value);",
        call   => "par \@call($text\[$first:3], 3, $value);\npar \@call($text\[2:2], 2, 1);",
        read   => "seen = mix(seen, $text\[$at]);",
        write  => "$text\[$at] = $value;",
        result => 'seen = mix(seen, sum);',
    );
}

sub _claims ($scope) {
    my ($making, $text, $is_array, @ending) = @{$scope->choose('part of' => @MEMORY)};
    my @lines = (
        'int sum = 0;',
        $making,
        "for (int j = 0; j < 6; j++) $text\[j] = j;",
        (map { _step($scope, $text, $is_array) } 0 .. 2 + rand 5),
        rand() < 0.5 ? "for (int j = 0; j < 6; j++) seen = mix(seen, $text\[j]);" : (),
        @ending,
        'seen = mix(seen, sum);'
    );

    # A static is shared by all the tasks that run this statement.
    return if $making =~ /static/ && !$scope->is_top;
    return '{', $scope->with_helpers(\%HELPERS, join("\n", @lines) =~ s/\bX\b/memory/gr), '}';
}

sub statements () { return ['parts: any memory as an argument', 9, \&_claims] }

1;
