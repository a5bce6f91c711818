package Oracle::Serial;

# Turns a random program into serial C, line for line, by the rule that `par goto` is a call.
# It knows only the spellings that the forms use, with one start on a line. serial.h has the macros.
use v5.28;
use warnings;
use experimental 'signatures';

my $NESTED = qr/(?<nested>\((?:[^()]++|(?&nested))*\)|\[(?:[^\[\]]++|(?&nested))*\])/;
my $CALL   = qr/\w+$NESTED/;

sub _split_at ($separator, $text) {
    my ($depth, @parts) = (0, '');
    for my $character (split //, $text) {
        $depth += ($character =~ tr/([{//) - ($character =~ tr/)]}//);
        if ($character eq $separator && !$depth) { push @parts, '' }
        else                                     { $parts[-1] .= $character }
    }
    return grep { length } map { s/\A\s+//r } @parts;
}

sub _call ($text) {
    my ($name, $arguments) = $text =~ /\A(\w+)\((.*)\)\z/ or die "not a call: $text\n";
    return ($name, _split_at(',', $arguments));
}

# Two sections of one array may overlap, so they stay in place, where their misses cannot be seen.
sub _argument ($text, $uses) {
    my ($pointer, $sections) = $text =~ /\A(.*?)((?:\[[^:\[\]]+:[^:\[\]]+\])+)\z/ or return $text;
    my $stays = $uses->{$pointer} > 1;
    while ($sections =~ /\[(.+?):(.+?)\]/g) {
        $pointer = $stays ? "($pointer + ($1))" : "SERIAL_SECTION($pointer, $1, $2)";
    }
    return $pointer;
}

# A handler is given just what its task could have written, which is poisoned and so counts as zero.
sub _task ($call, $clauses, $is_handler = 0) {
    my ($gear, @arguments) = _call($call);
    my %uses;
    $uses{s/\[[^\[\]]*:.*//r}++ for @arguments;
    my @extents = ($clauses->{iterate} ? _split_at(',', $clauses->{iterate}) : (), 1, 1, 1)[0 .. 2];
    my @copies =
        map { "__auto_type argument$_ = " . _argument($arguments[$_], \%uses) . ';' } keys @arguments;
    my $names  = join ', ', map { "argument$_" } keys @arguments;
    my $failed = $clauses->{on_failure} ? _task($clauses->{on_failure}, {}, 1) : 'serial_pass_failure_on();';
    return join ' ', '{ SerialTask task; serial_open(&task);', @copies,
        $is_handler ? 'serial_clear(argument0);' : (),
        "SERIAL_RUN(task, $gear($names), " . join(', ', @extents) . ');',
        "if (serial_close(&task)) $failed }";
}

sub _start ($kind, $text, $is_awaited) {
    my ($call, @clauses) = _split_at(' ', $text);
    my $task = _task($call, {map { /\A(\w+)\((.*)\)\z/ } @clauses});
    return $task =~ s/serial_pass_failure_on\(\); \}\z/serial_keep_failure(); }/r if $is_awaited;
    return $kind eq 'par ' ? $task : "{ $task return; }";
}

sub _line ($line) {
    my $is_awaited = $line =~ /; if \(gears_wait\(\)\)/;
    for ($line) {
        s/(\w+)\[(\w+):\w+, (\w+):\w+\]/(__typeof__(&*$1))&$1\[$2][$3]/g;
        s/\bgears_extent\((\w+), (\d)\)/$1_extent_$2/g;
        s/\b(par |join |)goto ($CALL(?: $CALL)*);/_start("$1", "$2", $is_awaited)/e;
        s/ on\(\w+\)//                       if s/\bpar (?=for\b)//g;
        s/\[([^\[\]:]+):[^\[\]]+\]/ + ($1)/g if s/\bpar (?!for\b)//g;
        s/\bnew ([\w ]+?)\[([^\[\]]+)\]/SERIAL_NEW($1, $2)/g;
        s/\b(?:__gpu|pass|in|out|inout|commute|reduce\(\S+\)) //g;
        s/\b__code\b/void/;
        s/\busleep\(\d+\)/(void)0/;
        s/\A#include <assert.h>/#define assert(is_true) ((is_true) ? (void)0 : serial_fail("assert", "%s", #is_true))/;
    }
    return $line;
}

sub translate ($source) {
    return join '', map { _line($_) } split /^/, $source;
}

1;
