# Loops whose indices run in step on the CPU give the same bits as plain C.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program built in_tree);
use Command qw(run_command);
use Expect  qw(ran);

my $source = in_tree('test/placement/lanes.gear');
my $run    = run_command([build_program('lanes', qw(-O1 -Wall -Wextra -Werror), $source, '-lm')]);
ran $run, 'every gear agrees with its plain function', stderr => '';

my @gears = split ' ', $run->{stdout};
my @in_step =
    run_command([built('bin/gears-cc'), qw(-O1 --emit-c), $source])->{stdout} =~ /\bint gears_lanes_(\w+)\(/g;
cmp_ok scalar @gears, '>', 20, 'they all ran';
is "@in_step", join(' ', grep { /^in_step/ } @gears), 'those that gain by it run in step';

done_testing;
