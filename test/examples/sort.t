use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(scratch scratch_file);
use Command  qw(run_command);
use Examples qw(example_path prints fails speed_report);
use Test::More;

sub lines (@numbers) {
    return join '', map { "$_\n" } @numbers;
}

srand 1;
my @extremes = qw(9223372036854775807 -9223372036854775808 0 9223372036854775807 -1);
for my $length (0 .. 9, 255, 257, 5000) {
    my @numbers = (@extremes, map { int(rand 2000) - 1000 } 1 .. $length)[0 .. $length - 1];
    my $file    = scratch_file("$length.txt", lines(@numbers));
    my $sorted  = lines(sort { $a <=> $b } @numbers);
    prints ['sort', '--algorithm', 'bitonic', '--on', $_, $file], $sorted
        for 'cpu', $length < 2 || $length > 255 ? 'gpu' : ();
    prints ['sort', '--on', $_, $file], $sorted for 'cpu', $length % 5000 ? () : 'gpu';
}

my $report = speed_report('integers');
prints "sort --length 40001 --on cpu $_", qr/\Asorted 40001 integers correctly\n$report/
    for '--workers 1', '--workers 8 --algorithm radix', '--algorithm bitonic';
prints 'sort --length 5000 --on gpu', qr/\Asorted 5000 integers correctly\n$report/;

my @every_width =
    map { ($_, "-$_") } map { ('9' x $_, '1' . '0' x $_, substr '123456789012345678', 0, $_) } 1 .. 18;
prints 'sort', lines(sort { $a <=> $b } @every_width), input => lines(@every_width), title => 'every width';

# More chunks than workers, and more pages than go round.
my @many = map { $_ * 7919 % 200_003 } 0 .. 200_002;
my $many = scratch_file('many.txt', lines(@many));
my $all  = lines(0 .. 200_002);
prints ['sort', '--workers', 2, $many], $all;
prints 'sort', $all, from  => $many, title => 'a file as standard input';
prints 'sort', $all, input => join("\r\n\n", @many), title => 'a long pipe with blank lines';
@many[150_000, 190_000] = qw(x y);
fails 'sort', "<stdin>:150001: expected an integer, found 'x'\n",
    input => lines(@many),
    title => 'the first bad line';
prints ['sort', scratch_file('wide.txt', "2\n" . ' ' x 300_000 . '0' x 300_000 . "1\n3")], lines(1, 2, 3);
fails 'sort /dev/zero', "/dev/zero:1: expected an integer, found the byte 0x00\n";

my $closed =
    run_command(['sh', '-c', 'trap "" PIPE; ("$0" "$1"; echo $? >&2) | true', example_path('sort'), $many]);
is $closed->{stderr}, "sort: cannot write the output: Broken pipe\n1\n", 'a closed pipe';

my %untidy = (
    'CRLF'             => "30\r\n-2\r\n7\r\n",
    'byte order mark'  => "\xef\xbb\xbf30\n-2\n7\n",
    'blank lines'      => "\n30\n\r\n \t\n-2\n7\n\n",
    'spaces'           => "  30\n-2\t\n\t 7 \r\n",
    'signs and zeros'  => "+30\n-002\n+0000000000000000000000007\n",
    'no final newline' => "30\n-2\n7",
);
prints 'sort', "-2\n7\n30\n", input => $untidy{$_}, title => $_ for sort keys %untidy;

my @refused = (
    ["1\n9223372036854775808\n", '2: the number does not fit in a signed 64-bit integer'],
    ["-9223372036854775809",     '1: the number does not fit in a signed 64-bit integer'],
    ["1\n\n2.5\n",               "3: expected one integer on the line, found '.'"],
    ["1 2\n",                    "1: expected one integer on the line, found '2'"],
    ["size\n1\n",                "1: expected an integer, found 's'"],
    ["1\n-\n",                   '2: expected a digit after the sign, found the end of the line'],
    ["-+1\n",                    "1: expected a digit after the sign, found '+'"],
    ["1\0\n",                    '1: expected one integer on the line, found the byte 0x00'],
    ["1\n\xef\xbb\xbf2\n",       '2: expected an integer, found the byte 0xef'],
    ["\xef\xbb1\n",              '1: expected an integer, found the byte 0xef'],
    ["\xff\xfe1\0\n\0",          '1: this looks like UTF-16 or UTF-32; save it as UTF-8'],
    ["1\r2\r",                   '1: a carriage return has no line feed after it; end lines with LF or CRLF'],
);

for (@refused) {
    my ($text, $message) = @$_;
    my $file = scratch_file('bad.txt', $text);
    fails ['sort', $file], "$file:$message\n", title => $message;
}

fails 'sort -',                    qr/\A<stdin>:1: /, input => 'x';
fails ['sort', scratch('absent')], qr/absent: No such file or directory/;
fails 'sort /',                    qr{^sort: /: Is a directory};
fails 'sort', qr/cannot write the output: No space/, input => "1\n" x 9000, to => '/dev/full';
fails 'sort --length 1 file',   qr/--length or a file, not both/,         status => 2;
fails 'sort --algorithm quick', qr/there is no algorithm called 'quick'/, status => 2;

done_testing;
