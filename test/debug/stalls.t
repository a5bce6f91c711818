# What a stall's report shows, and the wait list of a running program.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(build_program);
use Command qw(run_command);
use Expect  qw(ran);
use Test::More;

my $program = build_program(stalls => '-Wno-gears', "$FindBin::Bin/stalls.gear");

sub reports ($words, @patterns) {
    return ran run_command([$program, split ' ', $words]), "$words stalls", status => 1, stderr => \@patterns;
}

reports 'ring 3',        qr/A cycle of 3 tasks.*(?:\n.*copy waits for parameter 'from'){3}$/;
reports 'ring_by_after', qr/A cycle of 2 tasks(?=.*supply waits)(?=.*use waits)/s;
reports 'ring_by_wait',  qr/A cycle of 3 tasks.*waits in gears_wait/s;
reports 'stream',        qr/follow_stream .*"stream"/, qr/\A(?!.*cycle)/s;

my $SHORT = qr/\A(?:.*\n){1,19}\z/;
reports 'ring 50000',         $SHORT, qr/A cycle of 50000 tasks/;
reports 'many_waiters 50000', $SHORT, qr/50001 tasks wait.*key "key \d+".*pending/s;

for my $by_signal (0, 1) {
    ran run_command([$program, asked => $by_signal]), 'a program shows its wait list, and goes on',
        stderr => qr/3 waiting.*ask is ready or running.*use waits for parameter 'p' \(3 tasks\)/s;
}

done_testing;
