package Bench::Targets;

# Rows and their targets. A target has its text, `measure` (from Gears' figure and the peer's to one number),
# `show` for that number, and `is_met`. One that needs no peer is `is_absolute`.
use v5.36;
use Exporter qw(import);
use Bench::Units;

our @EXPORT_OK =
    qw(row cost_at_most speed_at_least efficiency_at_least under at_most excess_under for_reference);

my %UNITS = (efficiency => 'share', threads => 'count');

# A line of the table. The figure's name tells its unit.
sub row ($title, $figure, $target) {
    my $unit = $UNITS{$figure} // ($figure =~ /_bytes\z/ ? 'bytes' : 'seconds');
    return {title => $title, figure => $figure, unit => $unit, target => $target};
}

sub _times ($ratio) { return sprintf $ratio < 10 ? '%.2fx' : '%.0fx', $ratio }

sub for_reference () {
    return {text => '', measure => sub ($gears, $peer) { $gears / $peer }, show => \&_times};
}

sub cost_at_most ($limit) {
    return {for_reference()->%*, text => "<= ${limit}x", is_met => sub ($ratio, @) { $ratio <= $limit }};
}

sub speed_at_least ($limit) {
    return {
        text    => ">= ${limit}x speed",
        measure => sub ($gears, $peer) { $peer / $gears },
        show    => \&_times,
        is_met  => sub ($ratio, @) { $ratio >= $limit },
    };
}

sub efficiency_at_least ($limit) {
    return {
        for_reference()->%*,
        text   => '>= ' . Bench::Units::show(share => $limit) . ' or 1x',
        is_met => sub ($ratio, $gears) { $gears >= $limit || $ratio >= 1 },
    };
}

sub excess_under ($limit) {
    return {
        text    => '< +' . Bench::Units::show(seconds => $limit),
        measure => sub ($gears, $peer) { $gears - $peer },
        show    => sub ($excess) { sprintf '%+.2f ms', $excess * 1e3 },
        is_met  => sub ($excess, @) { $excess < $limit },
    };
}

sub _absolute ($text, $is_met) { return {text => $text, is_absolute => 1, is_met => $is_met} }

sub under ($unit, $limit) {
    return _absolute('< ' . Bench::Units::show($unit, $limit), sub ($, $gears) { $gears < $limit });
}

sub at_most ($unit, $limit) {
    return _absolute('<= ' . Bench::Units::show($unit, $limit), sub ($, $gears) { $gears <= $limit });
}

1;
