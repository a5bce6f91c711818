package Bench::Results;

# What a table says of each row of each benchmark: heading, title, gears, queued, peer, against, ratio, target
# and met, all as text.
use v5.36;
use List::Util qw(any);
use Bench::Contest;
use Bench::Units;

sub _best ($benchmark, $role) { return (Bench::Contest::ranked($benchmark, $role))[0] }

sub _has ($benchmark, $role, $outcome) {
    return any { $_->{role} eq $role && $_->{$outcome} } $benchmark->{entries}->@*;
}

sub _figure ($benchmark, $role, $row) {
    my $best = _best($benchmark, $role);
    return Bench::Units::show($row->{unit}, $best->{figures}{$row->{figure}}) if $best;
    return _has($benchmark, $role, 'failure') ? 'failed' : _has($benchmark, $role, 'figures') ? 'none' : '-';
}

# The ratio, and whether the target is met.
sub _verdict ($benchmark, $row) {
    my $target = $row->{target};
    my ($gears, $peer) =
        map { $_ && $_->{figures}{$row->{figure}} } map { scalar _best($benchmark, $_) } qw(gears peer);
    my $gears_ran = any { _has($benchmark, 'gears', $_) } qw(failure figures);
    return ('', $gears_ran && $target->{is_met} ? 'NO' : '') if !defined $gears;
    return ('', '')                                          if !defined $peer && !$target->{is_absolute};
    my $measure = $target->{is_absolute} ? undef : $target->{measure}->($gears, $peer);
    my $met     = !$target->{is_met}     ? ''    : $target->{is_met}->($measure, $gears) ? 'yes' : 'NO';
    return (defined $measure ? $target->{show}->($measure) : '', $met);
}

# A row may have a pattern for the labels of the peers that it is against.
sub _result ($whole, $row, $judges) {
    my @entries =
        grep { !$row->{against} || $_->{role} ne 'peer' || Bench::Contest::label($_) =~ $row->{against} }
        $whole->{entries}->@*;
    my $benchmark = {%$whole, entries => \@entries};
    my ($ratio, $met) = _verdict($benchmark, $row);
    my $peer = _best($benchmark, 'peer');
    return {
        heading => $benchmark->{heading},
        title   => $row->{title},
        against => $peer ? Bench::Contest::label($peer) =~ s/^baseline \((.*)\)$/$1/r : '',
        ratio   => $ratio,
        target  => $row->{target}{text},
        met     => $judges ? $met : '',
        map { $_ => _figure($benchmark, $_, $row) } qw(gears queued peer),
    };
}

sub of ($benchmarks, $judges) {
    my @results;
    for my $benchmark (grep { !$_->{skipped} } @$benchmarks) {
        push @results, map { _result($benchmark, $_, $judges) } $benchmark->{rows}->@*;
    }
    return @results;
}

1;
