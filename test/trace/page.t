#!/usr/bin/perl
# The page, in headless Chromium: its figures, its picture, zooming and selecting, and hostile text.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use JSON::PP;
use List::Util qw(first);
use Test::More;

use Build     qw(has_program scratch scratch_file);
use Command   qw(read_file run_command);
use Samples   qw(diamond hostile $HOSTILE);
use TraceFile qw(gears_trace trace_text);

my $chromium = first { has_program($_) } qw(chromium chromium-browser);
plan skip_all => 'Chromium is not installed' if !$chromium;

sub page_of (@events) {
    gears_trace('--html', scratch('page.html'), scratch_file('<img src=x>.json', trace_text(@events)));
    return read_file(scratch('page.html'));
}

sub seen_in ($page) {
    my $probed = scratch_file('probed.html',
        "$page<script>" . read_file("$FindBin::RealBin/page_probe.js") . '</script>');
    my @flags = (
        qw(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking),
        qw(--disable-component-update --disable-sync --enable-logging=stderr --dump-dom),
        '--window-size=1400,900',
        '--user-data-dir=' . scratch('profile'),
        $> == 0 ? '--no-sandbox' : ()
    );
    my %environment = map { ($_ => scratch('')) } qw(HOME XDG_CONFIG_HOME XDG_CACHE_HOME);
    my $result      = run_command([$chromium, @flags, "file://$probed"], environment => \%environment);
    if ($result->{stderr} =~ /No usable sandbox/) {
        Test::More->builder->skip('Chromium has no sandbox here, and so does not start');
        done_testing;
        exit;
    }
    my ($seen) = $result->{stdout} =~ /<pre id="seen">(%[^<]*)/
        or die "the page did not run:\n$result->{stderr}\n";
    is_deeply [grep { !/getImageData/ } $result->{stderr} =~ /CONSOLE.*/g], [], 'nothing on the console';
    return decode_json($seen =~ s/%(..)/chr hex $1/ger);
}

my $page = page_of(diamond(), map { +{%$_, pid => 2} } hostile());
unlike $page, qr/\b(?:src|href)=["']|url[(]|\@import|https?:/, 'the page needs no other file';

my $seen = seen_in($page);
is_deeply $seen->{figures}, ["200.00 \xb5s", "120.00 \xb5s", "72.00 \xb5s", '1.67', '85.0%', '0 B'],
    'the figures';
is_deeply $seen->{gears}, ['right', 'left', 'bottom', 'main', $HOSTILE, '\x1b[31m\x0a'],
    'the gears, by falling total time';
is_deeply $seen->{path}, [qw(main right bottom)],                    'the critical path';
is_deeply $seen->{idle}, [map { "$_.00 \xb5s" } 150, 150, 200, 180], 'the idle time of each worker';

my %colour = $seen->{colours}->%*;
isnt $colour{right}, $colour{gap}, 'a gear is drawn, and nothing where none ran';
is_deeply [@colour{qw(onPath offPath)}], [@colour{qw(right gap)}], 'the path has a row of its own';

is_deeply [sort $seen->{selected}->@*], [qw(bottom left right)], 'a click shows what a gear depends on';
is_deeply [$seen->@{qw(rulerZoom moved wheelZoom all)}], [[50, 100], [60, 110], [76, 86], [0, 200]],
    'zooming and moving';
is_deeply [$seen->{injected}, $seen->{hostile}->@*], [0, $HOSTILE, "put $HOSTILE"],
    'hostile names and keys stay text';
done_testing;
