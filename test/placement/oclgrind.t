# Generated kernels, wide and narrow, stay in bounds and have no race. Oclgrind's check for uninitialised values
# is left off: it mistakes any vector that is built lane by lane.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program has_program in_tree sanitizer_flags);
use Command qw(read_file run_command);
use Expect  qw(ran);

plan skip_all => 'it needs Oclgrind, and no sanitizer' if !has_program('oclgrind') || sanitizer_flags();

my $shapes = in_tree('test/programs/gpu_shapes');
ran run_command([qw(oclgrind --check-api --data-races), build_program('shapes', "$shapes.gear")]),
    'the results are right, and Oclgrind has nothing to say',
    stdout => read_file("$shapes.out"),
    stderr => '';

done_testing;
