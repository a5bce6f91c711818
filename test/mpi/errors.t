# Whatever goes wrong on one rank ends the job, and says why.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build  qw(built);
use Expect qw(ran);
use Ranks  qw(need_mpi on_ranks);
use Test::More;

need_mpi();

my $scenes = built('test/mpi/scenes');
my $at     = qr/\S*(?:errors|failures)\.gear:\d+/;

sub fails ($run, $title, @messages) {
    return ran($run, $title, status => 1, stdout => '', stderr => \@messages);
}

my @cases = (
    [
        stall => 3,
        qr/\Agears: stalled: 7 tasks wait(?!.*stalled)/s,
        qr/^  rank 0: $at: use waits for key "never"/m,
        qr/^  rank 1: $at: use waits for key "rank 0:nor this"/m,
        qr/^  rank 2: $at: use waits for parameter 'value' \(pending/m
    ],
    [lone_collective => 2, qr/^  rank 0: $at: gears_mpi_broadcast waits for the other ranks/m],
    [failure         => 2, qr/$at: gear give_up failed: code 7/, qr/rank 1 ends the job with status 1/],
    [far_failure => 2, qr/^gears: rank 1: $at: gear give_up failed: code 8/m],
    [wrong_type  => 2, qr/key "floats" holds elements of float \(size 4\), but parameter 'value' needs int/],
    [wrong_far_type => 2, qr/key "fruit" holds elements of struct apple .* needs struct pear/],
    (map { [read_only => $_, qr/key "constant" was put from an in parameter/] } 0, 3),
    [wrong_count => 2, qr/$at: gears_mpi_broadcast: .* their counts differ/],
    [
        pointer_value => 0,
        qr/$at: greet cannot be started on a rank: parameter 'named' is or holds an untracked/
    ],
    [pointer_elements => 0, qr/$at: gears_put to "names": the elements hold pointers/],
    [continuation     => 0, qr/$at: go_on cannot be started on a rank: parameter 'next' is a continuation/],
    [loop_parameter   => 0, qr/$at: gears_put to "parameter": an iterated gear cannot put its parameter/],
    [finalize         => 0, qr/MPI_Finalize: a gear is still running/],
    [no_rank          => 0, qr/$at: dawdle: there is no rank -1; the ranks are 0 to 0/],
    [no_key_rank      => 0, qr/$at: take: there is no rank 1;/],
);
for my $case (@cases) {
    my ($scene, $ranks, @messages) = @$case;
    fails(on_ranks($ranks, [$scenes, $scene]), $scene, @messages);
}

# Each has a task that would go on for an hour on the rank that fails.
my %causes = (
    failure_in_body          => qr/^gears: $at: gear give_up failed: code 1$/m,
    failure_before_goto      => qr/^gears: $at: gear give_up failed: code 2$/m,
    failure_in_waiting_chain => qr/^gears: $at: gear give_up_on failed: code 3$/m,
    far_failure_in_body      => qr/^gears: rank 1: $at: gear give_up failed: code 4$/m,
    failure_after_finally    => qr/^cleaned up\ngears: $at: gear give_up failed: code 5$/m,
    failure_by_poison => qr/^gears: $at: gear use was cancelled .*: rank 0: $at: gear spoil failed: code 6$/m,
    failure_by_refusal => qr/^gears: $at: gear use_both failed: key "floats" holds/m,
    lost_supply        =>
        qr/^gears: $at: gear use was cancelled .*: $at: supply of rank 1 took the pending data gear of key "promise"/m,
);
fails(on_ranks(2, [$scenes, $_], environment => {GEARS_WORKERS => 2}), $_, $causes{$_}) for sort keys %causes;

ran(
    on_ranks(2, [$scenes, 'killed']), 'a killed process',
    status => 128 + 9,
    stderr => qr/rank 1 .*signal 9/s
);
ran(
    on_ranks(3, [$scenes, 'early_exit']),
    'gears_exit(0) ends every rank',
    stdout => qr/\A(?:rank \d got here\n){3}\z/
);
fails(
    on_ranks(1, [$scenes, qw(order : -np 1), built('test/mpi/other-scenes'), 'order']),
    'mismatched binaries',
    qr/ranks 0 and 1 run different binaries/
);
fails(on_ranks(0, [$scenes], environment => {$_ => '3'}), $_, qr/$_ is "3", but must be a size/)
    for qw(GEARS_MPI_WINDOW GEARS_MPI_PIECE);

done_testing;
