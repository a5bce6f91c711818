use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build    qw(scratch);
use Command  qw(read_file);
use Examples qw(prints fails speed_report);
use Test::More;

my $report = speed_report('cells');

sub picture_of ($side, @options) {
    my $path = scratch('plate.ppm');
    prints ['heat', '--length', $side, @options, $path],
        qr/ a mean of 25\.00 degrees; wrote \Q$path\E\n$report/;
    return read_file($path);
}

# By symmetry the middle is at 25 degrees, which is three quarters of full red.
is picture_of(1), "P6\n1 1\n255\n\xbf\0\0", 'a plate of one cell';

my $picture = picture_of(33, qw(--on cpu --workers 1));
my ($header, @pixels) = unpack 'a13 (a3)*', $picture;
is $header,               "P6\n33 33\n255\n", 'the header';
is scalar @pixels,        33 * 33,            'a pixel for each cell';
is $pixels[16 * 33 + 16], "\xbf\0\0",         'the middle';
like $pixels[16], qr/\A\xff\xff[\xc0-\xff]/, 'nearly white by the hot edge';
ok picture_of(33, qw(--on cpu --workers 8)) eq $picture, 'the same on 8 workers';
ok picture_of(33, qw(--on gpu)) eq $picture,             'the same on the device';

fails 'heat --length 2 /dev/full', "heat: cannot write /dev/full: No space left on device\n";

done_testing;
