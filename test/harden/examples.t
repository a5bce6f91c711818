#!/usr/bin/perl
# Every example, with its output on a full disk and on a closed pipe.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use POSIX qw(SIGPIPE);
use Test::More;

use Build    qw(scratch_file);
use Command  qw(run_command);
use Examples qw(example_path);
use Expect   qw(ran);

# Runs its arguments with standard output on a pipe that has no reader, and SIGPIPE as the first one says.
my $WITH_CLOSED_PIPE = <<'END';
$SIG{PIPE} = shift;
pipe my $reader, my $writer or die;
close $reader;
open STDOUT, '>&', $writer or die;
exec @ARGV or die;
END

my $numbers = scratch_file('numbers', join '', map { $_ * 7919 % 10_007 . "\n" } 1 .. 30_000);

sub ways_to_run ($name) {
    return ([$numbers], ['--top', 9000, $numbers]) if $name eq 'wordcount';
    return [$numbers]                              if $name eq 'compress';
    return ['--length', 64, '/dev/null']           if $name eq 'heat';
    my $help = run_command([example_path($name), '--help'])->{stdout};
    return (['--length', 64, $help =~ /--passes/ ? ('--passes', 1) : ()],
        $help =~ /\[FILE/ ? [$numbers] : ());
}

sub says ($run, $name, $cause, $title) {
    return ran $run, $title, status => 1, stderr => qr/^$name: .*: $cause$/m;
}

my @examples =
    grep { -f -x example_path($_) && !/mpi/ } map { m{([^/]+)\z} } glob '"' . example_path('*') . '"';
cmp_ok scalar @examples, '>=', 9, 'the examples are built';

for my $name (@examples) {
    for my $arguments (ways_to_run($name)) {
        my @command = (example_path($name), '--on', 'cpu', @$arguments);
        says run_command(\@command, to => '/dev/full'), $name, 'No space left on device',
            "$name on a full disk";
        says run_command([$^X, '-e', $WITH_CLOSED_PIPE, 'IGNORE', @command]), $name, 'Broken pipe',
            "$name on a closed pipe, with SIGPIPE ignored";
        ran run_command([$^X, '-e', $WITH_CLOSED_PIPE, 'DEFAULT', @command]),
            "$name on a closed pipe ends as other filters do", signal => SIGPIPE;
    }
}

done_testing;
