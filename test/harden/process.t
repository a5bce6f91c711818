#!/usr/bin/perl
# fork, exit and Ctrl-C in mid-run, dlclose, and a mapped file that is empty or shrinks.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use POSIX  qw(SIGBUS SIGINT);
use Build  qw(is_long sanitizer_flags scratch);
use Trials qw(trial_path ends);

# In a child, LeakSanitizer misses the C library's memory of the first thread.
my %forking = (environment => {ASAN_OPTIONS => ($ENV{ASAN_OPTIONS} // '') . ':detect_leaks=0'});

SKIP: {
    skip 'ThreadSanitizer cannot start threads in a child', 5 if grep { /thread/ } sanitizer_flags();
    ends "embedded $_" for qw(fork_when_quiet fork_in_flight fork_beside_threads);
    for my $worker (0, 1) {
        ends "standalone fork_main $worker", %forking,
            stdout => "child: 5050\nparent: 5050\n",
            stderr => qr/\Agears: .*the child's own failure\n\z/;
    }
}

my $CANNOT_GO_ON = qr/gears: a process that was forked in a task cannot go on .*\n/;
for my $program (qw(embedded standalone)) {
    my $refusal = $program eq 'embedded' ? $CANNOT_GO_ON : qr/gears: .*this process was forked while .*\n/;
    ends "$program fork_in_gears", %forking,
        stdout => "child: 5\nchild: 1\nchild: 1\nchild: 1\n3 piped\n10000\n",
        stderr => qr/\A$CANNOT_GO_ON$refusal$CANNOT_GO_ON\z/;
}

for (1 .. (is_long() ? 200 : 2)) {
    for my $program (qw(embedded standalone)) {
        ends "$program $_", status => 7, stdout => "leaving\n" for qw(exit gears_exit);
    }
    ends 'embedded exit_in_flight',    status => 6, stderr => qr/ending with 1 of its tasks unfinished/;
    ends 'embedded exit_from_handler', status => SIGINT;
    ends 'embedded interrupt',         signal => SIGINT;
}

ends 'embedded unload',
    path   => trial_path($_),
    stderr => qr/\A(?:gears: the program is ending with 1 .*\n)?\z/
    for qw(plugin.so library.so);

my $file = scratch('mapped');
my $lost = qr/\Q$file\E: the file has shrunk since it was mapped, or cannot be read\n/;
ends "$_ empty $file", stdout => "0\n" for qw(embedded standalone);
for my $name (qw(shrink shrink_beside_device)) {
    ends "standalone $name $file", status => 1, stdout => "mapped\n", stderr => qr/\Agears: $lost\z/;
    ends "embedded $name $file", stdout => qr/\Amapped\nerror 1: $lost\z/;
}
ends "embedded $_ $file",         stderr => qr/\Agears: $lost\z/ for qw(shrunk_outside own_handler);
ends "embedded no_handler $file", signal => SIGBUS;

done_testing;
