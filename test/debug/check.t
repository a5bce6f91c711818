# GEARS_CHECK names each fault, and raises no false alarm.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(build_program sanitizer_flags scratch);
use Command  qw(line_of read_file run_command);
use Examples qw(output_of);
use Expect   qw(ran);
use POSIX    qw(SIGSEGV);
use Test::More;

my ($faults, $sound) =
    map { build_program($_, qw(-O2 -g -Wno-gears), "$FindBin::Bin/check_$_.gear", "$FindBin::Bin/unseen.c") }
    qw(faults sound);
my $is_sanitized = sanitizer_flags();

sub checked ($program, $words, %environment) {
    return run_command([$program, split ' ', $words], environment => {GEARS_CHECK => 1, %environment});
}

sub finds ($words, $pattern) {
    return ran checked($faults, $words), "$words is named",
        status => 1,
        stderr => qr/\Agears: check: $pattern/s;
}

sub passes ($program, $words, $output, %environment) {
    return ran checked($program, $words, %environment), "$words is sound", stdout => $output, stderr => '';
}

sub place_of ($file, $text) {
    my $line = line_of("$FindBin::Bin/$file", $text);
    return qr/[^:\n]*\Q$file\E:$line\b/;
}

my %line = (
    (map { $_ => place_of('unseen.c', "/* MARK $_ */") } qw(read write)),
    map { $_ => place_of('check_faults.gear', "/* MARK $_ */") } qw(read_alias hand call forget plan)
);

finds 'read_alias',   qr/$line{read_alias}: gear read_alias reads element 0 .* 'p' of fill at $line{hand}/;
finds 'write_helper', qr/.*gear write_helper writes element 99999 of a data gear \(int\[100000\]\)/;
finds 'late',         qr/.*gear late writes/ if !$is_sanitized;                            # it is a true race
finds 'section 14 w', qr/.*gear section has written/;
finds 'wrapped',      qr/.*gear wrapped has written to a data gear that it had handed on/;
finds 'after_put',    qr/.*gear after_put writes .* to key "box"/;
finds 'bound',        qr/.*gear bound reads .* to a continuation/;
finds 'freed',        qr/.*gear use_leak reads element 2 .* has been freed/;
finds 'released',     qr/.*gear released writes element 4999 .* has been freed/;
finds $_, qr/$line{forget}: gear forget left its out parameter 'result' unwritten/
    for qw(forget forget_loop forget_section);
finds 'forget_flag',  qr/.*'flag' unwritten/;
finds 'forget_byte',  qr/.*'letter' unwritten/;
finds 'forget_short', qr/.*'number' unwritten/;
finds $_,             qr/.*gear $_ left its out parameter/ for qw(only_show only_fold);
finds 'planned',      qr/$line{plan}: gear idler left/;
finds 'unmapped',     qr/.*gear unmapped reads byte 4 .* has been freed/;

finds "pages $_", qr/.*gear pages reads element/ for 2, 3;

SKIP: {
    skip 'a sanitizer has its own way out of a signal', 2 if $is_sanitized;
    finds 'read_alias',
        qr/.*\n  at $line{read}, in read_unseen\n  at $line{call}, in read_alias\n  read_alias was started/;
    finds 'write_helper', qr/.*\n  at $line{write}, in write_unseen\n/;
}

passes $faults, "pages $_",     ''     for 1, 4;
passes $faults, "section $_",   "10\n" for 4, 15;
passes $faults, "section $_ w", "17\n" for 4, 15;

passes $sound, $_,                '' for 'small_outs', $is_sanitized ? () : 'scattered';
passes $sound, 'beside_wrap',     "2X\n";
passes $sound, 'overtaken',       "9\n";
passes $sound, 'released_wrap',   "3\n", GEARS_SEED => 3;
passes $sound, 'read_blocks',     "18\n";
passes $sound, 'after_device',    "18\n";
passes $sound, 'strings',         "2999 20\n";
passes $sound, 'both_read',       "4\n";
passes $sound, 'kept_outs',       "100\n";
passes $sound, 'outs',            "200\n";
passes $sound, 'blocks_on_child', "woken\n";
passes $sound, 'many',            "10000\n";

output_of($_, environment => {GEARS_CHECK => 1})
    for 'sort --length 20000', 'heat --length 32 /dev/null', 'philosophers --length 50',
    'twice --on gpu --length 5000';

ran checked($faults, 'crash'), 'another crash stays a crash', signal => SIGSEGV if !$is_sanitized;
checked($faults, 'read_alias', GEARS_TRACE => scratch('trace.json'));
like read_file(scratch('trace.json')), qr/"read_alias".*"unfinished"/, 'a trace goes up to the finding';
ran checked($faults, 'forget', GEARS_CHECK => 0), 'with 0 nothing is checked', stderr => '';
ran checked($sound, 'outs', GEARS_CHECK => 'yes'), 'a wrong value is named',
    status => 1,
    stderr => qr/GEARS_CHECK is "yes"/;

done_testing;
