#!/usr/bin/perl
# Usage: long.pl [PART...]   The long form of forms.t, by every method. GEARS_DEVICE chooses the device.
#   tiles    every type, at sizes around each multiple of 256 up to past the largest tile
#   repeats  1,000 sorts, sorts with values and scans in a row
#   huge     past 2^31 and 2^32 elements; it needs 36 GiB on the device, so it runs only when named
# METHODS names fewer methods, as in METHODS=serial. LENGTH is the elements of each repeat.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib);
use Test::More;

use DeviceJobs qw(around is_right job program_of);

sub tiles (%options) {
    my @sizes = (0, 1, 2, around(map { 256 * $_ } 1 .. 49), '1000003x5');
    for my $work (qw(sort sort4 sort8 scan reduce)) {
        @sizes = (0, 1, around(1792, 3840, 4096), 5_000_011) if $work eq 'reduce';
        my @jobs = map { job($work, $_, @sizes) } qw(u32 i32 f32 u64 i64 f64);
        is_right("$work around every tile, $options{method}", \@jobs, %options);
    }
    return;
}

sub resident ($title, $jobs, %options) {
    state $program = program_of(qw(resident resident.gear));
    return is_right("$title, $options{method}", $jobs, %options, program => $program);
}

sub repeats (%options) {
    return resident('1,000 in a row', [map { ($_, $ENV{LENGTH} // 50_021, 1000) } qw(sort pairs scan)],
        %options);
}

# Far enough past 2^32 that the keys with some digits start there.
sub huge (%options) {
    resident('past 2^31', [map { ($_, 2**31 + 12_345, 1) } qw(sort pairs scan)], %options);
    resident('past 2^32', [map { ($_, 2**32 + 2**27 + 1, 1) } qw(sort scan)], %options);
    return;
}

my %PARTS = (tiles => \&tiles, repeats => \&repeats, huge => \&huge);

for my $name (@ARGV ? @ARGV : qw(tiles repeats)) {
    my $part = $PARTS{$name} or die "long.pl: there is no part called $name\n";
    $part->(method => $_, timeout => 3600) for split ' ', $ENV{METHODS} // 'serial groups chained';
}
done_testing();
