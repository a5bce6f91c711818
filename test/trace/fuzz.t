#!/usr/bin/perl
# Mutated traces: gears-trace either writes sound output, or refuses with a position.
# FUZZ_SEED and FUZZ_ROUNDS make it longer, or different.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use JSON::PP;
use Test::More;

use Build     qw(scratch scratch_file);
use Command   qw(read_file);
use Random    qw(any_of);
use Samples   qw(diamond nested offloaded remote rank hostile);
use TraceFile qw(gears_trace trace_text);

my ($seed, $rounds) = ($ENV{FUZZ_SEED} // 1, $ENV{FUZZ_ROUNDS} // 150);

my @SAMPLES = map { trace_text(@$_) } [diamond()], [nested()], [offloaded()], [rank(0), rank(1)],
    [hostile()], [remote()];
push @SAMPLES, read_file("$FindBin::RealBin/stored/version-2.json");
my @NUMBERS =
    qw(0 1 2 3 11 41 61 -1 0.0005 9999 4294967296 1e12 2e15 -2e15 1999999999999999999 1e999 null "7" []);
my @WORDS = (
    qw(X B E s f M i par goto resume loop put message join chunk pause thread kernel upload gears_clock gears_workers),
    qw(take peek after release end download gears_merged),
    'loop end',
    '',
    '\ud800',
    '\ud83d\ude00',
    '\u0000',
    "\xf0\x9f",
    'x' x 3000
);
my @SCRAPS = (
    split(//, '{}[],:"\\-e.'),
    "\0", "\n", '\u12', '[' x 80, '"args":{"failed":"","bytes":1,"end":3},',
    '"cat":"chunk",'
);

sub replace_one ($text, $pattern, $replacement) {
    my @places;
    push @places, [$-[0], $+[0] - $-[0]] while $text =~ /$pattern/g;
    my $place = any_of(@places) // [0, 0];
    substr $text, $place->[0], $place->[1], $replacement;
    return $text;
}

# Most keep the file JSON, so that they get past the scanner.
my @MUTATIONS = (
    (sub ($text) { replace_one($text, qr/(?<=[:,[])-?[\d.]+/,   any_of(@NUMBERS)) }) x 5,
    (sub ($text) { replace_one($text, qr/(?<=":")[^"\\]*(?=")/, any_of(@WORDS)) }) x 3,
    (sub ($text) { replace_one($text, qr/^(?=[{])/m, any_of(any_of(@SAMPLES) =~ /^([{].*,\n)/mg)) }) x 3,
    sub ($text) { replace_one($text, qr/^[{].*,\n/m,               '') },
    sub ($text) { replace_one($text, qr/(?<=[{,])"\w+":[^,{}]+,/,  '') },
    sub ($text) { replace_one($text, any_of(qr/./s, qr/(?<=[{])/), any_of(@SCRAPS, chr rand 256)) },
    sub ($text) { substr $text, 0, rand length $text },
);

sub complaint ($result) {
    return $result->{stderr} =~ /^gears-trace: \S+(:\d+:\d+: (?!warning)|: .*("ts":|into the trace))/m
        ? ''
        : 'no position'
        if $result->{status} == 1;
    return "status $result->{status}" if $result->{status};
    return 'figures that are no numbers' if $result->{stdout} =~ /\b(nan|inf)\b|^(work|span|idle) +-/m;
    my ($figures) = read_file(scratch('page.html')) =~ m{type="application/json">(.*?)</script>}s;
    return eval { decode_json($figures) } ? '' : "the page's figures are not JSON";
}

srand $seed;
my ($refused, $accepted, @faults) = (0, 0);
for my $round (1 .. $rounds) {
    my $text = any_of(@SAMPLES);
    $text = any_of(@MUTATIONS)->($text) for 0 .. rand 5;
    my @outputs =
        ('--table', '--html', scratch('page.html'), '--dot', '/dev/null', '--merge', scratch('all.json'));
    my $result =
        eval { gears_trace(@outputs, '--most-tasks', any_of(1, 300), scratch_file('t.json', $text)) };
    my $fault = $result ? complaint($result) : $@;
    $result && $result->{status} ? $refused++ : $accepted++;
    push @faults, "round $round: $fault\n" . ($result->{stderr} // '') . $text if $fault;
}
is scalar @faults, 0, "$rounds mutated traces, seed $seed" or diag $faults[0];
cmp_ok $_, '>', $rounds / 10, 'many are refused, and many are read' for $refused, $accepted;
done_testing;
