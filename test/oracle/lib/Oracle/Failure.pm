package Oracle::Failure;

# What follows a start that may fail, so that the program still has one serial result.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Oracle::Forms::Touches;
use Random qw(any_of);

our @EXPORT_OK = qw(handler meet_poison);

# A clause that prints the failure, and makes the argument that the task writes sound again. It writes that part
# of each element.
sub handler ($scope, $type, $argument, $part = '') {
    my $step = $scope->choose(handler => 'writes all' => 1, 'skips poisoned elements' => 2);
    my $gear = $scope->helper(repair => <<"END");
static __code NAME(out $type *p, int number) {
    printf("failure %d %s\\n", number, gears_failure());
    for (size_t j = 0; j < gears_count(p); j += $step) p[j]$part = mix(j, number);
}
END
    return " on_failure($gear($argument, " . $scope->name('') . '))';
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
