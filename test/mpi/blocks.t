# Blocks on another rank: their values, and the bytes that move.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build      qw(build_program in_tree scratch);
use Expect     qw(ran);
use List::Util qw(sum0);
use Ranks      qw(need_mpi on_ranks);
use Test::More;

need_mpi();

my $program = build_program('blocks', qw(--mpi -DWITH_RANKS -O1), in_tree('test/device/blocks.gear'));
ran on_ranks(2, [$program], environment => {GEARS_DEVICE => 'none'}), 'random blocks', stdout => "0 wrong\n";

my $BYTES = 2 * 1000 * 300 * 4;
for my $case (qw(inout out)) {
    ran on_ranks(2, [$program, $case], environment => {GEARS_TRACE => scratch("$case.json")}), $case,
        stdout => "0 wrong\n";
    local @ARGV = glob scratch("$case*.json");
    my @sent = map { /"name":"send"[^}]*"bytes":(\d+)/g } readline;
    is sum0(@sent), ($case eq 'out' ? 1 : 2) * $BYTES, "$case moves only the blocks' own bytes";
}

done_testing;
