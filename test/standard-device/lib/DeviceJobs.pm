package DeviceJobs;

# Builds the programs of this folder, and runs the jobs of trials.gear as tests.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use FindBin;
use Test::More;

use Build   qw(build_program in_tree);
use Command qw(run_command);
use Expect  qw(ran);

our @EXPORT_OK = qw(around is_right job program_of trials_program);

sub program_of ($name, @sources) {
    my @flags = (qw(-O1 -Wall -Wextra -Werror), '-I' . in_tree('.'));
    return build_program($name, @flags, map({ "$FindBin::RealBin/$_" } @sources), '-lm');
}

sub trials_program () {
    state $program = program_of(qw(trials trials.gear trial.c ../standard/reference.c));
    return $program;
}

# A scan's tiles may start up to 3 elements early.
sub around (@boundaries) {
    return map { $_ - 3 .. $_ + 1 } @boundaries;
}

sub job ($work, $type, @sizes) { return "$work:$type:" . join ',', @sizes }

# Options: program (trials.gear by default), method, under (the words of a program to run it under), and
# those of run_command.
sub is_right ($title, $jobs, %options) {
    my %environment = (
        GEARS_DEVICE_METHOD => $options{method} // '',
        GEARS_KERNEL_CACHE  => 0,                        # Oclgrind's options are not among its keys
    );
    my @words = (($options{under} // [])->@*, $options{program} // trials_program(), @$jobs);
    my $run   = run_command(\@words, %options, environment => \%environment);
    note($run->{stdout});
    return ran $run, $title, stdout => qr/\A[1-9]\d* right on .*\n\z/, stderr => '';
}

1;
