package Trials;

# Runs the trials of `embedded` and `standalone`, which make builds.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Build   qw(built is_long);
use Command qw(run_command);
use Expect  qw(ran);

our @EXPORT_OK = qw(trial_path run_trial ends);

sub trial_path ($name) { return built("test/harden/$name") }

# Options: workers, inject, stack (KiB), environment, path (a last argument).
sub run_trial ($command, %options) {
    my ($program, @arguments) = split ' ', $command;
    my %environment = (
        GEARS_WORKERS => $options{workers} // 3,
        TSAN_OPTIONS  => 'report_signal_unsafe=0:' . ($ENV{TSAN_OPTIONS} // ''),
        $options{inject} ? (INJECT => $options{inject}) : (),
        %{$options{environment} // {}},
    );
    my $limits = 'ulimit -c 0; ' . ($options{stack} ? "ulimit -s $options{stack}; " : '');
    my $run    = run_command(
        ['sh', '-c', $limits . 'exec "$@"', 'sh', trial_path($program), @arguments, $options{path} // ()],
        environment => \%environment,
        timeout     => is_long() ? 600 : 100
    );

    # LeakSanitizer says this of the threads that a fork has left behind.
    $run->{stderr} =~ s/^==\d+==Running thread \d+ was not suspended.*\n//mg;
    $run->{title} = join ', ', $command,
        map { $options{$_} ? "$_ $options{$_}" : () } qw(workers inject path);
    return $run;
}

# Further options say what is expected: status or signal, stdout and stderr. The defaults are 0 and nothing.
sub ends ($command, %options) {
    my $run = run_trial($command, %options);
    return ran $run, $run->{title}, %options{qw(status signal)},
        map { $_ => $options{$_} // '' } qw(stdout stderr);
}

1;
