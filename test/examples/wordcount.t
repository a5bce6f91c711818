use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(scratch scratch_file);
use Command  qw(run_command read_file);
use Examples qw(example_path prints fails);
use Test::More;

# Long enough for several blocks, whether it is mapped or streamed.
srand 1;
my @spaces = (' ', ' ', "\n", "\t", "\r\n", "\f\x0b ");
my $text   = join '', map { 'w' x (1 + rand 90) . $spaces[rand @spaces] } 1 .. 100_000;
$text .= 'last';
my $large = scratch_file('large', $text);
my $small = scratch_file('small', "one two\nthree\n");
my $empty = scratch_file('empty', '');

my $counts = sprintf '%7d  100001 %d', $text =~ tr/\n//, length $text;
for my $workers (1, 2, 8) {
    prints ['wordcount', '--workers', $workers, $large], "$counts $large\n";
    prints "wordcount --workers $workers", "$counts\n", input => $text;
}
prints 'wordcount -w', "4\n", input => "\0 \xa0\x85 \x01\x7f a\x1cb", title => 'any other byte makes a word';

for my $first ('a', ' ') {
    my $file = scratch_file('exact', $first x (2 << 20) . 'b' x (2 << 20));
    prints ['wordcount', '-w', $file], "1 $file\n", title => "'$first' up to the end of a block";
    prints 'wordcount -w',             "1\n",       input => read_file($file);
}

SKIP: {
    skip 'wc is not from GNU', 1 if run_command([qw(wc --version)])->{stdout} !~ /GNU/;
    my @cases = (
        [[$small]],
        [[$empty]],
        [['-l',   $large]],
        [['-c',   $large]],
        [['-cl',  $small]],
        [['-w',   $small, $large]],
        [[$small, $empty, $large]],
        [['/proc/version']],
        [['-c',        '/proc/version']],
        [['/dev/null', $small]],
        [[scratch_file("a b\n\nc\n", 'a')]],
        [[],            input => 'a b'],
        [['-l'],        input => "a\n"],
        [[$small, '-'], input => 'a b'],
        [[],            from  => $small],
        [['-', '-'],    from  => $large],
        [['-c', '-'],   from  => $large],
    );
    for (@cases) {
        my ($arguments, @input) = @$_;
        my $expected = run_command(['wc', @$arguments], @input, environment => {LC_ALL => 'C'})->{stdout};
        prints ['wordcount', @$arguments], $expected, @input, title => 'as wc';
    }
}

my $absent = scratch('absent');
fails ['wordcount', $absent, $small], "wordcount: $absent: No such file or directory\n",
    stdout => " 2  3 14 $small\n 2  3 14 total\n";
fails ['wordcount', '-l', '/', $small], "wordcount: /: Is a directory\n",
    stdout => "      0 /\n      2 $small\n      2 total\n";
fails ['wordcount', $small], qr/cannot write the output/, to => '/dev/full';

my %occurrences;
$occurrences{$_}++ for split /[ \t\n\r\f\x0b]+/, $text;
my $ranking = join '', map { sprintf "%7d %s\n", $occurrences{$_}, $_ }
    sort { $occurrences{$b} <=> $occurrences{$a} or $a cmp $b } keys %occurrences;
prints ['wordcount', '--top', 1000, '--workers', $_, $large], $ranking for 1, 8;
prints 'wordcount --top 1000', $ranking,                                           input => $text;
prints 'wordcount --top 4 -w', "6\n      2 z\n      1 B\n      1 a\n      1 ab\n", input => "\xe9 ab z a B z";
prints 'wordcount --top 2',    "      2 3000\n      1 1\n", input => join ' ', 1 .. 5000, 3000;
prints 'wordcount --top 1',    '',                          input => " \n";
prints 'wordcount --top 1', '      1 ' . 'x' x 600_000 . "\n",
    input => 'x' x 600_000,
    title => 'one long word';
my $unended = scratch_file('unended', 'ab');
prints ['wordcount', '--top', 5, $unended, $unended], "      2 ab\n", title => 'a word ends with its file';

# The input goes on until the progress line has appeared on the terminal that script(1) makes.
my $screen = scratch('screen');
my $feed   = "until grep -q MiB/s '$screen'; do echo word; sleep 0.1; done";
my $run    = run_command(['script', '-qefc', "$feed | '" . example_path('wordcount') . "' -l", $screen],
    environment => {SHELL => '/bin/sh'});
like $run->{stdout}, qr{[\d.]+ MiB in \d+ s, [\d.]+ MiB/s\r\e\[K\d+\r\n\z}, 'progress is shown, then erased';

done_testing;
