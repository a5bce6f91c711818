package Ranks;

# Runs programs on several ranks of this machine.
use v5.28;
use warnings;
use experimental 'signatures';

use Build   qw(built in_tree scratch);
use Command qw(run_command);
use Exporter 'import';
use Test::More;

our @EXPORT_OK = qw(need_mpi on_ranks);

sub need_mpi () {
    plan skip_all => 'Gears was built without MPI' if !-e built('lib/gears-mpi.flags');
    plan skip_all => "Open MPI's mpirun is not installed"
        if run_command([qw(sh -c), 'mpirun --version'])->{stdout} !~ /Open MPI|OpenRTE/;
    return;
}

# Open MPI keeps memory to the end, much of it from modules that are gone by then; so its leaks cannot be told
# apart by name. It also takes locks in orders that only its own start-up makes safe. Jobs that
# share a folder for their temporary files can remove it under each other, so each test has its own.
sub _environment () {
    return (
        OMPI_MCA_pml              => 'ob1',
        OMPI_MCA_btl              => 'self,vader',
        OMPI_MCA_orte_tmpdir_base => scratch('.'),
        ASAN_OPTIONS => ($ENV{ASAN_OPTIONS} // '') . ':detect_leaks=0',
        TSAN_OPTIONS => ($ENV{TSAN_OPTIONS} // '') . ':detect_deadlocks=0:ignore_noninstrumented_modules=1',
    );
}

# With 0 ranks there is no mpirun. The options are those of run_command.
sub on_ranks ($ranks, $words, %options) {
    my @launcher    = $ranks ? ('sh', in_tree('test/mpi/mpirun.sh'), $ranks, '--timeout', 110) : ();
    my %environment = (_environment(), ($options{environment} // {})->%*);
    return run_command([@launcher, @$words], %options, environment => \%environment);
}

1;
