use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(scratch scratch_file);
use Command  qw(run_command);
use Examples qw(need_example output_of fails);
use Test::More;

need_example('compress');

sub gunzip ($packed) {
    my $run = run_command([qw(gzip -dc)], input => $packed);
    return $run->{status} ? "gzip failed: $run->{stderr}" : $run->{stdout};
}

srand 1;
my $BLOCK = 128 << 10;
my $noise = pack 'N*', map { rand 2**32 } 1 .. $BLOCK;
my $text  = join ' ', map { int rand rand 5000 } 1 .. 300_000;

for my $length (0, 1, $BLOCK - 1, $BLOCK, $BLOCK + 1, 4 * $BLOCK) {
    my $plain = substr $noise, 0, $length;
    ok gunzip(output_of('compress', input => $plain)) eq $plain, "$length bytes of noise come back";
}

my $file   = scratch_file('text', $text);
my $packed = output_of(['compress', '--workers', 1, $file]);
ok gunzip($packed) eq $text, 'text comes back after going round the ring';
is unpack('V', substr $packed, -4), length $text, 'it is one gzip member';
ok output_of(['compress', '--workers', $_, $file]) eq $packed, "$_ workers give the same bytes" for 2, 8;
cmp_ok length $packed, '<', 1.01 * length run_command([qw(gzip -6)], from => $file)->{stdout},
    'as small as gzip';

my $fast = output_of(['compress', '-1', $file]);
ok gunzip($fast) eq $text, '-1 comes back';
cmp_ok length $fast, '>', length $packed, '-1 is larger than -6';

# Without the bytes before it, each of the five blocks would have to spell the pattern out again.
my $repeats = output_of('compress', input => substr($noise, 0, 20_000) x 30);
cmp_ok length $repeats, '<', 30_000, 'matches reach back into the block before';

fails ['compress', scratch('absent')], qr/absent: No such file or directory/;
fails 'compress /',                    "compress: /: Is a directory\n";
fails ['compress', $file], "compress: cannot write the output: No space left on device\n", to => '/dev/full';

done_testing;
