# Feeds sort damaged files, and compares it with a slow reader of the same format.
# GEARS_FUZZ_ROUNDS and GEARS_FUZZ_SEED lengthen or vary it.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(scratch_file);
use Examples qw(prints fails);
use Random   qw(any_of);
use Test::More;

my $CHUNK_BYTES = 1 << 17;
my @EDGES =
    qw(9223372036854775807 9223372036854775808 18446744073709551617 99999999 100000000 0000000000000000000);
my @DAMAGE =
    ("\n", "\r\n", "\n\n", ' ', "\t", "\r", '-', '+', '0', '/', ':', '.', "\0", "\xef\xbb\xbf", "\xb5");

sub number () {
    return any_of('', '-') . (rand() < 0.03 ? any_of(@EDGES) : join '', map { int rand 10 } 0 .. rand 18);
}

# Now and then a long first line puts the end of a chunk somewhere among the others.
sub damaged_text () {
    my $end  = any_of("\n", "\n", "\r\n");
    my $text = join '', map { number() . $end } 0 .. rand 12;
    substr $text, rand length $text, rand 2, rand() < 0.1 ? chr rand 256 : any_of(@DAMAGE) for 1 .. rand 3;
    chop $text if rand() < 0.3;
    return rand() < 0.5 ? ' ' x ($CHUNK_BYTES - 1 - rand(1 + length $text)) . "\n$text" : $text;
}

# Gives the sorted text, or else nothing and the first bad line's number.
sub expected ($text) {
    my ($line_number, @numbers) = (0);
    for my $line (split /\n/, $text =~ s/\A\xef\xbb\xbf//r) {
        $line_number++;
        my ($sign, $digits) = $line =~ /\A[ \t]*+(?:([-+]?)0*([0-9]+)[ \t]*)?\r?\z/
            or return (undef, $line_number);
        next if !defined $digits;
        my $limit = $sign eq '-' ? '9223372036854775808' : '9223372036854775807';
        return (undef, $line_number) if (length $digits <=> length $limit || $digits cmp $limit) > 0;
        push @numbers, $sign eq '-' && $digits ? "-$digits" : $digits;
    }
    return join '', map { "$_\n" } sort { $a <=> $b } @numbers;
}

my $seed = $ENV{GEARS_FUZZ_SEED} // 1;
srand $seed;
for my $round (1 .. $ENV{GEARS_FUZZ_ROUNDS} // 60) {
    my $text = damaged_text();
    my ($sorted, $bad_line) = expected($text);
    my @command = ('sort', '--on', 'cpu', scratch_file('damaged.txt', $text));
    my @title   = (title => "seed $seed, round $round");
    if ($bad_line) { fails \@command, qr/\A\S+damaged\.txt:$bad_line: [a-z][ -~]+\n\z/, @title }
    else           { prints \@command, $sorted, @title }
}

done_testing;
