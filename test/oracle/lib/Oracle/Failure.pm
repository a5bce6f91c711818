package Oracle::Failure;

# What follows a start that may fail, so that the program still has one serial result.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Oracle::Forms::Touches;
use Random qw(any_of);

our @EXPORT_OK = qw(handler meet_poison);

# The end of a start, in place of its semicolon, that prints the failure and makes the argument that the task
# writes sound again. `part` picks a number from an element. gears_failure() gives no line, but gears_error() does.
sub handler ($scope, $type, $argument, $part = '') {
    my $number = $scope->name('');
    my $step =
        $scope->choose(handler => (gears_wait => 0) x 2, 'writes all' => 1, 'skips poisoned elements' => 2);
    my $each = 'for (size_t j = 0; j < gears_count(p); j += ' . ($step || 1) . ')';
    if (!$step) {
        my $gear = $scope->helper(
            repair => "static __code NAME(out $type *p) { $each memset(&p[j], 0, sizeof *p); }");
        return
            qq{; if (gears_wait()) {\nprintf("failure $number %s\\n", gears_error());\npar goto $gear($argument);\n}};
    }
    my $gear = $scope->helper(repair => <<"END");
static __code NAME(out $type *p, int number) {
    printf("handled %d %s\\n", number, gears_failure());
    $each p[j]$part = mix(j, number);
}
END
    return " on_failure($gear($argument, $number));";
}

# The last lines of a program: nothing, or a touch that must end the gear if the argument, which the
# view points into, is poisoned.
sub meet_poison ($scope, $argument, $view) {
    return if !$scope->may_touch || rand() < 0.3;
    $scope->covers('failure: met by a touch');
    my @lines;
    if (rand() < 0.3) {
        $scope->covers('failure: cancels a reader');
        my $reader = $scope->helper(task => 'static __code NAME(in T *from, out T *to) { *to = *from; }');
        (my $copy, @lines) = $scope->new_array(1, 0);
        push @lines, "par goto $reader($argument, $copy->{text});";
        $view = $copy;
    }
    return @lines, Oracle::Forms::Touches::read_of($scope, $view), 'NOTE(seen);';
}

1;
