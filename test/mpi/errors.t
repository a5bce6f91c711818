# Whatever goes wrong on one rank ends the job, and says why.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build qw(built);
use Ranks qw(ends_with need_mpi on_ranks succeeds);
use Test::More;

need_mpi();

my $scenes = built('test/mpi/scenes');
my $at     = qr/\S*errors\.gear:\d+/;

my @cases = (
    [
        stall => 3, qr/\Agears: stalled: 7 tasks wait(?!.*stalled)/s,
        qr/^  rank 0: $at: use waits for key "never"/m,
        qr/^  rank 1: $at: use waits for key "rank 0:nor this"/m,
        qr/^  rank 2: $at: use waits for parameter 'value' \(pending/m
    ],
    [lone_collective => 2, qr/^  rank 0: $at: gears_mpi_broadcast waits for the other ranks/m],
    [failure         => 2, qr/$at: gear give_up failed: code 7/, qr/rank 1 ends the job with status 1/],
    [far_failure     => 2, qr/^gears: rank 1: $at: gear give_up failed: code 8/m],
    [wrong_type      => 2, qr/key "floats" holds elements of float \(size 4\), but parameter 'value' needs int/],
    [wrong_far_type  => 2, qr/key "fruit" holds elements of struct apple .* needs struct pear/],
    [read_only       => 2, qr/key "constant" was put from an in parameter/],
    [wrong_count     => 2, qr/$at: gears_mpi_broadcast: .* their counts differ/],
    [pointer_value    => 0, qr/$at: greet cannot be started on a rank: parameter 'named' is or holds an untracked/],
    [pointer_elements => 0, qr/$at: gears_put to "names": the elements hold pointers/],
    [continuation     => 0, qr/$at: go_on cannot be started on a rank: parameter 'next' is a continuation/],
    [loop_parameter   => 0, qr/$at: gears_put to "parameter": an iterated gear cannot put its parameter/],
    [finalize         => 0, qr/MPI_Finalize: a gear is still running/],
    [no_rank          => 0, qr/$at: dawdle: there is no rank -1; the ranks are 0 to 0/],
    [no_key_rank      => 0, qr/$at: take: there is no rank 1;/],
);
for my $case (@cases) {
    my ($scene, $ranks, @messages) = @$case;
    ends_with(on_ranks($ranks, [$scenes, $scene]), 1, \@messages, $scene);
}

ends_with(on_ranks(2, [$scenes, 'killed']), 128 + 9, [qr/rank 1 .*signal 9/s], 'a killed process');
succeeds(on_ranks(3, [$scenes, 'early_exit']), qr/\A(?:rank \d got here\n){3}\z/, 'gears_exit(0) ends every rank');
ends_with(on_ranks(1, [$scenes, qw(order : -np 1), built('test/mpi/other-scenes'), 'order']),
    1, [qr/ranks 0 and 1 run different binaries/], 'mismatched binaries');
ends_with(on_ranks(0, [$scenes], environment => {$_ => '3'}), 1, [qr/$_ is "3", but must be a size/], $_)
    for qw(GEARS_MPI_WINDOW GEARS_MPI_PIECE);

done_testing;
