package TraceFile;

# Reads a trace as a viewer would, and holds it to the format's rules. Also writes small ones.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use JSON::PP;
use Build   qw(built);
use Command qw(read_file run_command);

our @EXPORT_OK = qw(read_trace arrows_of count_of slice arrow metadata trace_text gears_trace);

sub nanoseconds ($microseconds) { return sprintf '%.0f', 1000 * $microseconds }

sub nest ($slices) {
    my @open;
    for my $slice (@$slices) {
        pop @open while @open && $open[-1]{end} <= $slice->{start};
        die "$slice->{name} outlasts $open[-1]{name}, in which it starts\n"
            if @open && $slice->{end} > $open[-1]{end};
        die "$slice->{name} has no end event, and would get the arrows of $open[-1]{name}\n"
            if @open && $slice->{ph} ne 'B';
        $slice->{level} = @open;
        push @open, $slice;
    }
    return;
}

# Strictly inside, since viewers differ at the edges.
sub slice_around ($lanes, $event) {
    my $time = nanoseconds($event->{ts});
    my @around =
        grep { $_->{start} < $time && $time < $_->{end} } $lanes->{"$event->{pid} $event->{tid}"}->@*;
    return $around[-1] // die "no slice is around the $event->{ph} of $event->{name} $event->{id}\n";
}

sub find_arrows ($events, $lanes) {
    my %ends;
    push $ends{"$_->{name} $_->{id}"}->@*, $_ for grep { $_->{ph} =~ /^[sf]$/ } @$events;
    my @arrows;
    for my $name (sort keys %ends) {
        my ($start, $head, @more) = sort { $a->{ts} <=> $b->{ts} } $ends{$name}->@*;
        die "arrow $name is not one start and then one head\n"
            if @more || !$head || "$start->{ph}$head->{ph}" ne 'sf' || $head->{bp} ne 'e';
        push @arrows,
            {kind => $start->{name}, from => slice_around($lanes, $start), to => slice_around($lanes, $head)};
    }
    return \@arrows;
}

# A "B" is followed at once by its "E".
sub slices_in ($events) {
    for my $at (grep { $events->[$_]{ph} eq 'B' } keys @$events) {
        my ($begin, $end) = $events->@[$at, $at + 1];
        die "$begin->{name} does not end\n" if "@$end{qw(ph pid tid)}" ne "E @$begin{qw(pid tid)}";
        $begin->{dur} = $end->{ts} - $begin->{ts};
    }
    die "an instant would get the arrows of its thread\n"
        if grep { $_->{ph} eq 'i' && $_->{s} ne 'p' } @$events;
    return grep { $_->{ph} =~ /^[BX]$/ } @$events;
}

# Gives {events, slices, arrows}, with the arrows that --merge adds. The file itself must keep the rules too.
sub read_trace ($path, %options) {
    my $written = read_as_written($path, %options);
    return $written if $options{is_cut};
    my $merging = gears_trace('--merge', "$path.merged", $path);
    die "$merging->{stderr}\n" if $merging->{status};
    my $merged = read_as_written("$path.merged");
    unlink "$path.merged";
    return {%$merged, events => $written->{events}};
}

# Each slice has its start, end and level, and its lane's name.
sub read_as_written ($path, %options) {
    my $events = decode_json(read_file($path));
    my @names  = grep { $_->{ph} eq 'M' && $_->{name} eq 'thread_name' } @$events;
    my %names  = map  { ("$_->{pid} $_->{tid}" => $_->{args}{name}) } @names;
    my @slices = sort { $a->{ts} <=> $b->{ts} } slices_in($events);
    my %lanes;
    for my $slice (@slices) {
        my $lane = "$slice->{pid} $slice->{tid}";
        $slice->{lane}  = $names{$lane} // die "lane $lane has no name\n";
        $slice->{start} = nanoseconds($slice->{ts});
        $slice->{end}   = $slice->{start} + nanoseconds($slice->{dur});
        push $lanes{$lane}->@*, $slice;
    }
    nest($_) for values %lanes;
    return {
        events => $events,
        slices => \@slices,
        arrows => $options{is_cut} ? [] : find_arrows($events, \%lanes)
    };
}

sub title_of ($slice) {
    return $slice->{name} . ($slice->{cat} && $slice->{name} !~ /^[(]/ ? ":$slice->{cat}" : '');
}

# The distinct arrows between gears, as "from kind to".
sub arrows_of ($trace) {
    my %seen =
        map { (join(' ', title_of($_->{from}), $_->{kind}, title_of($_->{to})) => 1) } $trace->{arrows}->@*;
    return [sort grep { !/[(]program[)]/ } keys %seen];
}

sub count_of ($trace, $title) {
    return scalar grep { title_of($_) eq $title } $trace->{slices}->@*;
}

sub slice ($name, $tid, $start, $end, %more) {
    return {ph => 'X', name => $name, pid => 1, tid => $tid, ts => $start, dur => $end - $start, %more};
}

# Each end is [tid, time], and perhaps a pid.
sub arrow ($kind, $from, $to) {
    state $id = 0;
    my %common = (name => $kind, id => ++$id);
    return (
        {%common, ph => 's', tid => $from->[0], ts => $from->[1], pid => $from->[2] // 1},
        {%common, ph => 'f', bp  => 'e', tid => $to->[0], ts => $to->[1], pid => $to->[2] // 1}
    );
}

sub metadata ($name, $pid, %arguments) {
    return {ph => 'M', name => $name, pid => $pid, tid => 0, args => \%arguments};
}

sub trace_text (@events) {
    state $json = JSON::PP->new->utf8->canonical;
    return '[' . join(",\n", map { $json->encode($_) } @events) . "\n]\n";
}

sub gears_trace (@words) {
    my $result = run_command([built('bin/gears-trace'), @words], timeout => 20);
    die "gears-trace @words $result->{accident}\n$result->{stderr}\n" if $result->{accident};
    return $result;
}

1;
