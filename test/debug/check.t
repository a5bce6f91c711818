use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib $FindBin::Bin, "$FindBin::Bin/../lib";
use Build    qw(built sanitizer_flags scratch);
use Command  qw(read_file run_command);
use Config   qw(%Config);
use Debugged qw(build line_of);
use POSIX    qw(uname);
use Test::More;

my $program = build('check', '-O2');
my @kernel  = (uname())[2] =~ /\A(\d+)\.(\d+)/;
my $is_sanitized = sanitizer_flags();
my $steps        = $Config{archname} =~ /x86_64/ && $kernel[0] * 1000 + $kernel[1] >= 5011 && !$is_sanitized;

sub checked ($words, $value = 1, %more) {
    return run_command([$program, split ' ', $words], environment => {GEARS_CHECK => $value, %more});
}

sub finds ($words, $pattern) {
    my $run = checked($words);
    is_deeply [@$run{qw(status accident)}], [1, undef], "$words ends the program";
    return like $run->{stderr}, qr/\Agears: check: $pattern/s, "$words is named";
}

sub passes ($words, $output) {
    return is_deeply [@{checked($words)}{qw(status stdout stderr)}], [0, $output, ''], "$words is sound";
}

my %line = map { $_ => line_of(check => $_) } qw(read_alias hand read poke forget total sum read_wrap plan);
finds 'read_alias',   qr/$line{read_alias}: gear read_alias reads element 0 .* 'p' of fill at $line{hand}/;
finds 'write_helper', qr/.*gear write_helper writes element 99999 of a data gear \(int\[100000\]\)/;
finds 'late',         qr/.*gear late writes/ if !$is_sanitized;    # it is a true race
finds 'section 14 w', qr/.*gear section (?:writes element 14|has written)/;
finds 'wrapped',      qr/.*gear wrapped has written to a data gear that it had handed on/;
finds 'after_put',    qr/.*gear after_put writes .* to key "box"/;
finds 'bound',        qr/.*gear bound reads .* to a continuation/;
finds 'freed',        qr/.*gear use_leak reads element 2 .* has been freed/;
finds 'released',     qr/.*gear released writes element 4999 .* has been freed/;
finds $_,             qr/$line{forget}: gear forget left its out parameter 'result' unwritten/ for qw(forget forget_loop);
finds 'forget_flag',  qr/.*'flag' unwritten/;
finds 'forget_byte',  qr/.*'letter' unwritten/;
finds 'forget_short', qr/.*'number' unwritten/;
finds $_,             qr/.*gear $_ left its out parameter/ for qw(only_show only_fold);
finds 'planned',      qr/$line{plan}: gear idler left/;
finds 'unmapped',     qr/.*gear unmapped reads byte 4 .* has been freed/;

SKIP: {
    skip 'reads in part of a page need x86-64, Linux 5.11 and no sanitizer', 16 if !$steps;
    finds 'read_after_wait 99', qr/.*gear read_after_wait reads element 99 .* stop_short .* unwritten/;
    finds "copy_section $_", qr/.*gear copy_section reads element/ for 4, 40;
    finds "section $_",   qr/.*gear section reads element $_ / for 5, 14;
    finds 'stop_short',   qr/$line{total}: gear total reads element 99999 .* stop_short .* unwritten .*at $line{sum}/s;
    finds 'read_alias',   qr/.*\n  at $line{read}, in read_alias\n  read_alias was started/;
    finds 'write_helper', qr/.*\n  at $line{poke}, in poke\n/;
}

SKIP: {
    skip 'reads of a small wrap also need watchpoints', 4 if !$steps || checked('can_watch')->{stdout} ne "yes\n";
    finds "read_wrap $_", qr/.*gear read_wrap reads .* 'p' of fill .*at $line{read_wrap}/s for 1, 100;
}

passes "read_wrap $_", '' for 0, 101;
passes $_,             '' for 'small_outs', $is_sanitized ? () : qw(many_readers alarmed scattered);
passes 'read_after_wait 98', "1\n";
passes 'unlucky',      "-1480206437\n";
passes 'beside_wrap',  "2X\n";
passes 'overtaken',    "9\n";
is_deeply [@{checked('released_wrap', 1, GEARS_SEED => 3)}{qw(status stdout)}], [0, "3\n"], 'released_wrap is sound';
passes "section $_",      "10\n" for 4, 15;
passes "section $_ w",    "12\n" for 4, 15;
passes 'read_blocks',     "18\n";
passes 'after_device',    "18\n";
passes 'strings',         "2999 20\n";
passes 'both_read',       "4\n";
passes 'outs',            "200\n";
passes 'blocks_on_child', "woken\n";
passes 'many',            "10000\n";

is checked('crash')->{accident}, 'was killed by signal 11', 'another crash stays a crash' if !$is_sanitized;
checked('read_alias', 1, GEARS_TRACE => scratch('trace.json'));
like read_file(scratch('trace.json')), qr/"read_alias".*"unfinished"/, 'a trace goes up to the finding';
is checked('forget', 0)->{status}, 0, 'with 0 nothing is checked';
like checked('outs', 'yes')->{stderr}, qr/GEARS_CHECK is "yes"/, 'a wrong value is named';

for my $example ('sort --length 20000', 'heat --length 32 /dev/null', 'philosophers --length 50', 'twice --on gpu --length 5000') {
    my ($name, @arguments) = split ' ', $example;
    my $run = run_command([built("examples/$name"), @arguments], environment => {GEARS_CHECK => 1});
    is_deeply [@$run{qw(status accident)}], [0, undef], "$example is sound" or diag $run->{stderr};
}

done_testing;
