package Command;

# Runs a program under a time limit and collects what it did.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp;
use POSIX ();

our @EXPORT_OK = qw(run_command read_file write_file line_of);

my $SANITIZER_REPORT =
    qr/^(?:==\d+==|WARNING: |FATAL: ).*Sanitizer(?! failed to allocate)|:\d+: runtime error: /m;

sub read_file ($path) {
    open my $file, '<:raw', $path or die "$path: $!\n";
    my $bytes = do { local $/ = undef; <$file> };
    close $file;
    return $bytes // '';
}

sub write_file ($path, $bytes) {
    open my $file, '>:raw', $path or die "$path: $!\n";
    print {$file} $bytes;
    close $file or die "$path: $!\n";
    return $path;
}

# The number of the line where this text first appears.
sub line_of ($path, $text) {
    my ($before) = read_file($path) =~ /\A(.*?)\Q$text/s or die "$path does not contain $text\n";
    return 1 + $before =~ tr/\n//;
}

# The pipeline's writer is a process of its own, so a reader that stops early cannot block the test.
sub feed_standard_input ($bytes) {
    pipe my $reader, my $writer or die "pipe: $!\n";
    my $feeder = fork // die "fork: $!\n";
    if (!$feeder) {
        close $reader;
        print {$writer} $bytes;
        close $writer;
        POSIX::_exit(0);
    }
    close $writer;
    return open STDIN, '<&', $reader;
}

sub become ($words, $options, $stdout, $stderr) {
    my $environment = $options->{environment} // {};
    local @ENV{keys %$environment} = values %$environment;

    # Tests that run in the background, or under nohup, would pass these on as ignored.
    local @SIG{qw(HUP INT QUIT)} = ('DEFAULT') x 3;
    my $has_input =
        defined $options->{input}
        ? feed_standard_input($options->{input})
        : open STDIN, '<', $options->{from} // '/dev/null';
    my $has_outputs = open(STDOUT, '>', $options->{to} // $stdout) && open(STDERR, '>', $stderr);
    exec {$words->[0]} @$words if $has_input && $has_outputs && chdir($options->{folder} // '.');
    warn "cannot run $words->[0]: $!\n";
    return POSIX::_exit(127);
}

# Options: input (bytes, through a pipe), from and to (paths), folder (to run in), environment, and timeout
# (seconds). Gives {stdout, stderr, status, accident, outcome}. An accident is a time-out, a signal or a
# sanitizer's report, which no test should mistake for the error that it expects. The outcome is the accident
# or the status, in words. A signal's status is as a shell has it, so a crash never looks like success.
sub run_command ($words, %options) {
    my ($stdout, $stderr) = (File::Temp->new, File::Temp->new);
    my $timeout = $options{timeout} // 120;
    my $child   = fork              // die "fork: $!\n";
    become($words, \%options, "$stdout", "$stderr") if !$child;

    my $timed_out;
    local $SIG{ALRM} = sub { $timed_out = kill 'KILL', $child };
    alarm $timeout;
    waitpid $child, 0;
    my $signal = $? & 127;
    my $status = $signal ? 128 + $signal : $? >> 8;
    alarm 0;

    my %result = (stdout => read_file("$stdout"), stderr => read_file("$stderr"), status => $status);
    $result{accident} =
          $timed_out                           ? "was still running after $timeout seconds"
        : $signal                              ? "was killed by signal $signal"
        : $result{stderr} =~ $SANITIZER_REPORT ? 'drew a report from a sanitizer'
        :                                        undef;
    $result{outcome} = $result{accident} // "exited with status $status";
    return \%result;
}

1;
