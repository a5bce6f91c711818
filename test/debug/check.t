# GEARS_CHECK names each fault, and raises no false alarm.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(build_program sanitizer_flags scratch);
use Command  qw(line_of read_file run_command);
use Config   qw(%Config);
use Examples qw(output_of);
use Expect   qw(ran);
use POSIX    qw(SIGSEGV uname);
use Test::More;

my ($faults, $sound) =
    map { build_program($_, qw(-O2 -g -Wno-gears), "$FindBin::Bin/check_$_.gear") } qw(faults sound);

my @kernel       = (uname())[2] =~ /\A(\d+)\.(\d+)/;
my $is_sanitized = sanitizer_flags();
my $steps        = $Config{archname} =~ /x86_64/ && $kernel[0] * 1000 + $kernel[1] >= 5011 && !$is_sanitized;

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
    total => place_of('check.h', '__code total'),
    sum   => place_of('check.h', 'sum += '),
    map { $_ => place_of('check_faults.gear', "/* MARK $_ */") }
        qw(read_alias hand read poke forget read_wrap plan)
);

finds 'read_alias',   qr/$line{read_alias}: gear read_alias reads element 0 .* 'p' of fill at $line{hand}/;
finds 'write_helper', qr/.*gear write_helper writes element 99999 of a data gear \(int\[100000\]\)/;
finds 'late',         qr/.*gear late writes/ if !$is_sanitized;                            # it is a true race
finds 'section 14 w', qr/.*gear section (?:writes element 14|has written)/;
finds 'wrapped',      qr/.*gear wrapped has written to a data gear that it had handed on/;
finds 'after_put',    qr/.*gear after_put writes .* to key "box"/;
finds 'bound',        qr/.*gear bound reads .* to a continuation/;
finds 'freed',        qr/.*gear use_leak reads element 2 .* has been freed/;
finds 'released',     qr/.*gear released writes element 4999 .* has been freed/;
finds $_, qr/$line{forget}: gear forget left its out parameter 'result' unwritten/ for qw(forget forget_loop);
finds 'forget_flag',  qr/.*'flag' unwritten/;
finds 'forget_byte',  qr/.*'letter' unwritten/;
finds 'forget_short', qr/.*'number' unwritten/;
finds $_,             qr/.*gear $_ left its out parameter/ for qw(only_show only_fold);
finds 'planned',      qr/$line{plan}: gear idler left/;
finds 'unmapped',     qr/.*gear unmapped reads byte 4 .* has been freed/;

SKIP: {
    skip 'reads in part of a page need x86-64, Linux 5.11 and no sanitizer', 8 if !$steps;
    finds 'read_after_wait 99', qr/.*gear read_after_wait reads element 99 .* stop_short .* unwritten/;
    finds "copy_section $_",    qr/.*gear copy_section reads element/ for 4, 40;
    finds "section $_",         qr/.*gear section reads element $_ /  for 5, 14;
    finds 'add_up_too_far',
        qr/$line{total}: gear total reads element 99999 .* stop_short .* unwritten .*at $line{sum}/s;
    finds 'read_alias',   qr/.*\n  at $line{read}, in read_alias\n  read_alias was started/;
    finds 'write_helper', qr/.*\n  at $line{poke}, in poke\n/;
}

SKIP: {
    skip 'reads of a small wrap also need watchpoints', 2
        if !$steps || checked($faults, 'can_watch')->{stdout} ne "yes\n";
    finds "read_wrap $_", qr/.*gear read_wrap reads .* 'p' of fill .*at $line{read_wrap}/s for 1, 100;
}

passes $faults, "read_wrap $_",       ''     for 0, 101;
passes $faults, "section $_",         "10\n" for 4, 15;
passes $faults, "section $_ w",       "12\n" for 4, 15;
passes $faults, 'read_after_wait 98', "1\n";

passes $sound, $_,              '' for 'small_outs', $is_sanitized ? () : qw(many_readers alarmed scattered);
passes $sound, 'unlucky',       "-1480206437\n";
passes $sound, 'beside_wrap',   "2X\n";
passes $sound, 'overtaken',     "9\n";
passes $sound, 'released_wrap', "3\n", GEARS_SEED => 3;
passes $sound, 'read_blocks',     "18\n";
passes $sound, 'after_device',    "18\n";
passes $sound, 'strings',         "2999 20\n";
passes $sound, 'both_read',       "4\n";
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
