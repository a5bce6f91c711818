#!/usr/bin/perl
# Users keep traces. stored/ has a real one of each version of the format, which must never be rewritten.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use JSON::PP;
use Test::More;

use Build     qw(scratch scratch_file);
use Command   qw(read_file);
use Expect    qw(ran);
use TraceFile qw(gears_trace);

my $first = "$FindBin::RealBin/stored/version-1.json";

my %FIGURES = (
    wall       => 126_287_141,
    work       => 1_142_669,
    span       => 1_015_940,
    idle       => 125_198_213,
    bytesUp    => 16_384,
    bytesDown  => 16_384,
    runs       => 9,
    workers    => 1,
    sliceCount => 16,
    arrowCount => 29,
);
my ($page) = gears_trace('--html', '-', $first)->{stdout} =~ m{type="application/json">(.*?)</script>}s;
is_deeply + {decode_json($page)->%{keys %FIGURES}}, \%FIGURES, 'version 1 has its figures, to the nanosecond';

my @ROWS = (
    qr/^start +cpu +1 +201.20 us .* sample.gear:14$/m,
    qr/^twice +device +1 +13.31 us /m,
    qr/^[(]upload[)] +transfer +1 +27.05 us /m,
    qr/^total +cpu +1 +4.95 us /m,
    qr/^breaks +cpu +1 +3.80 us .* [(]1 failed[)]$/m,
    qr/^recover +cpu +2 +382 ns /m,
);
ran gears_trace($first), 'its table', stdout => \@ROWS, stderr => '';
ran gears_trace('--dot', '-', $first), 'its graph',
    stdout => [qr/failed: the \\"input\\" is missing/, qr/ put sum/];
gears_trace('--merge', scratch('merged.json'), $first);
ran gears_trace(scratch('merged.json')), 'and its merged form', stdout => \@ROWS, stderr => '';

my $newer =
    scratch_file('newer.json', read_file($first) =~ s/"version":1,/"version":2,/r =~ s/"dur":/"length":/gr);
ran gears_trace('--html', scratch('newer.html'), $first, $newer),
    'a newer version is refused before it is misread',
    status => 1,
    stderr => qr/newer[.]json:1:\d+: the trace has format version 2, .* up to version 1/;
ok !-e scratch('newer.html'), 'and nothing is written';
done_testing;
