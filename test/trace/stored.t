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
use TraceFile qw(arrows_of gears_trace read_trace);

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

my $later   = scratch_file('version-2.json', read_file("$FindBin::RealBin/stored/version-2.json"));
my @DERIVED = (
    'fill data (upload)',
    'fill data twice:kernel',
    '(upload) data twice:kernel',
    'twice:kernel data (download)',
    '(download) data twice:loop',
    'twice:kernel data twice:loop',
    'twice:loop end data total',
    'total data show',
    'start put show',
    'total after breaks',
    'breaks join recover',
    'recover join last',
    map { "$_ join start:resumed" } 'twice:loop end',
    qw(fill twice:kernel total show recover),
);
is_deeply [grep { / (?:data|put|after|join) / } arrows_of(read_trace($later))->@*], [sort @DERIVED],
    'version 2 has its derived arrows';
ran gears_trace($later), 'and its figures',
    stdout => [qr/^work +147.41 us/m, qr/^span +118.21 us/m],
    stderr => '';

my $blocks = scratch_file('version-3.json', read_file("$FindBin::RealBin/stored/version-3.json"));
is_deeply [grep { / data / } arrows_of(read_trace($blocks))->@*],
    ['left data both', 'right data both', 'right data corner'], 'version 3 has the arrows of its blocks';

my $newer =
    scratch_file('newer.json', read_file($first) =~ s/"version":1,/"version":4,/r =~ s/"dur":/"length":/gr);
ran gears_trace('--html', scratch('newer.html'), $first, $newer),
    'a newer version is refused before it is misread',
    status => 1,
    stderr => qr/newer[.]json:1:\d+: the trace has format version 4, .* up to version 3/;
ok !-e scratch('newer.html'), 'and nothing is written';
done_testing;
