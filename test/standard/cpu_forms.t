# The CPU forms of the standard gears, against a plain reference.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin qw($Bin);
use lib "$Bin/../lib";
use Build   qw(build_program sanitizer_flags);
use Command qw(run_command);
use Expect  qw(ran);
use Test::More;

my $check = build_program(check => qw(-Wall -Wextra -Werror -O1), glob qq{"$Bin/{check*,reference}.c"});

sub is_right ($name, $workers, %environment) {
    my $run = run_command([$check, $name], environment => {GEARS_WORKERS => $workers, %environment});
    return ran $run, join(' ', "$name on $workers workers", %environment), stdout => "right\n";
}

is_right 'some-sorts', 7;
is_right 'long-sorts', 2;
is_right 'strays',     64;
is_right 'scans',      5;
is_right 'reductions', 3;

# ThreadSanitizer is slow, and in these the tasks share nothing in a way that those above do not.
if (!grep { /thread/ } sanitizer_flags()) {
    is_right 'short-sorts', 2;
    is_right 'sorts',       2;
    is_right 'some-sorts',  1;
    is_right 'some-sorts',  3, GEARS_CHECK => 1;
    is_right 'scans',       1;
    is_right 'scans',       3, GEARS_SEED => 1;
    is_right 'long-scans',  5;
}

done_testing;
