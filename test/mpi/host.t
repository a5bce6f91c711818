# Programs with a main of their own.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build  qw(built);
use Expect qw(ran);
use Ranks  qw(need_mpi on_ranks);
use Test::More;

need_mpi();

my $host = built('test/mpi/host');
ran(on_ranks(4, [$host, $_]), "a host program at the thread level $_", stdout => "got 3\n")
    for qw(multiple single);
ran(on_ranks(3, [$host, 'alone']), 'a program that never calls MPI', stdout => "got 2\n");
ran(
    on_ranks(0, [$host, 'join_in_gear']),
    'a gear cannot join the ranks below MPI_THREAD_MULTIPLE',
    stdout => ''
);
ran(on_ranks(2, [$host, 'exit_on_worker']), 'but it can end the job', stdout => '', stderr => '');
ran(
    on_ranks(2, [$host, qw(finalize interrupted)]),
    'gears_exit(0) while the ranks are in MPI_Finalize',
    stdout => ''
);

for my $call (qw(shutdown exit)) {
    my $run = on_ranks(2, [$host, $call, 'interrupted']);
    ran(
        $run, "gears_exit(5) while they are in $call",
        status => 5,
        stdout => '',
        stderr => qr/rank 1 ends the job with status 5/
    );
}

done_testing;
