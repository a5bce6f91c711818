package Bench::Contest;

# Runs one benchmark: probes each entry once, then repeats the contenders in turn.
#
# A benchmark has a name, entries, and rows for the table. It may have `cost` (the figure that ranks its
# entries; seconds by default), `prepare`, `summarise`, `repeat_factor` and `takes_turns` (all its entries run
# equally often, since a row compares Gears with each).
# An entry is one contestant with one setting: contestant, role (gears, queued or peer), command, and
# perhaps setting, environment, `read` (from a finished run to its records), output_path, timeout,
# takes_limit and is_essential (it is never left out, and if it is skipped, so is the benchmark).
# Running adds `figures` (the medians), or else `more_than`, `failure` or `skipped`.
use v5.36;
use List::Util qw(head max sum);
use POSIX      qw(SIGALRM);
use Bench::Process;
use Bench::Statistics qw(medians);

my $HOPELESS       = 3;       # times the best of the same role
my $SHORTEST_LIMIT = 0.05;    # seconds; below it one hiccup could end a good run
my $CONTENDING     = 1.5;     # times the best of the same role
my $CONTENDERS     = 2;       # in each role
my $TURNS_FACTOR   = 5;       # times --repeats
my $FEWEST_TURNS   = 3;
my $STATUS_SKIPPED = 77;

sub label ($entry) { return $entry->{contestant} . ($entry->{setting} ? " ($entry->{setting})" : '') }

# A record for each line of NAME=NUMBER words.
sub printed_records ($result) {
    return map { +{/(\w+)=(\S+)/g} } grep { /^\w+=/ } split /\n/, $result->{output};
}

# The entries of a role that have a result, the best first.
sub ranked ($benchmark, $role) {
    my $cost = $benchmark->{cost} // 'seconds';
    my @done =
        grep { $_->{role} eq $role && defined(($_->{figures} // {})->{$cost}) } $benchmark->{entries}->@*;
    my @ranked = sort { $a->{figures}{$cost} <=> $b->{figures}{$cost} } @done;
    return @ranked;
}

sub _limit ($benchmark, $entry) {
    return if !$entry->{takes_limit} || $entry->{runs};
    my ($best) = ranked($benchmark, $entry->{role}) or return;
    return max($SHORTEST_LIMIT, $HOPELESS * $best->{figures}{seconds});
}

sub _last_words ($result) {
    my ($line) = reverse grep { /\S/ } split /\n/, $result->{errors};
    return $line // ($result->{signal} ? "signal $result->{signal}" : "exit status $result->{status}");
}

sub _record ($benchmark, $entry, $result) {
    my @records = eval { ($entry->{read} // \&printed_records)->($result) };
    return (failure => $@ =~ s/\n\z//r || 'it printed no result') if !@records;
    push $entry->{records}->@*, @records;
    ($entry->{gpu}) = $result->{output} =~ /^gpu: (.*)/m;
    return (figures => ($benchmark->{summarise} // \&medians)->($entry->{records}->@*));
}

sub _outcome ($benchmark, $entry, $result, $limit) {
    return (failure   => sprintf 'no result in %.0f s', $result->{wall}) if $result->{timed_out};
    return (more_than => $limit)               if $limit && $result->{signal} == SIGALRM;
    return (skipped   => _last_words($result)) if $result->{status} == $STATUS_SKIPPED;
    return (failure   => _last_words($result)) if $result->{status} || $result->{signal};
    return _record($benchmark, $entry, $result);
}

sub _run_once ($benchmark, $entry, $options) {
    my $limit  = _limit($benchmark, $entry);
    my $result = Bench::Process::run(
        $entry->%{qw(environment output_path)},
        command => [$entry->{command}->@*, $limit ? "limit=$limit" : ()],
        timeout => $entry->{timeout} // $options->{timeout},
    );
    my ($kind, $outcome) = _outcome($benchmark, $entry, $result, $limit);
    delete $entry->{figures};
    $entry->{$kind} = $outcome;
    $entry->{runs}++;
    $entry->{wall} += $result->{wall};
    return if !$options->{verbose};
    printf {*STDERR} "  %-36s %6.2f s  %s\n", label($entry), $result->{wall},
        ref $outcome ? $result->{output} =~ s/\n(?=.)/"\n" . ' ' x 49/ger =~ s/\n\z//r : "$kind: $outcome";
    return;
}

sub _contenders ($benchmark, $role) {
    my $cost   = $benchmark->{cost} // 'seconds';
    my @ranked = ranked($benchmark, $role);
    return
        grep { $_->{figures}{$cost} <= $CONTENDING * $ranked[0]{figures}{$cost} }
        head($role eq 'queued' ? 1 : $CONTENDERS, @ranked);
}

# Contenders are chosen afresh each round, so an entry that leads on one lucky run is soon found out.
sub _repeat ($benchmark, $options) {
    my $repeats = $options->{repeats} * ($benchmark->{repeat_factor} // 1);
    while (1) {
        my @due = grep { $_->{runs} < $repeats && $_->{wall} < $options->{patience} }
            map { _contenders($benchmark, $_) } qw(peer gears queued);
        last if !@due;
        _run_once($benchmark, $_, $options) for @due;
    }
    return;
}

# Small differences need more runs. The order turns, so that no entry always follows the same one, and the first
# run's time, which may hold the building of kernels, does not count against the patience.
sub _take_turns ($benchmark, $options) {
    my @entries = map { ranked($benchmark, $_) } qw(gears peer) or return;
    $_->{wall} = 0 for @entries;
    for my $round (2 .. ($options->{smoke} ? $options->{repeats} : $TURNS_FACTOR * $options->{repeats})) {
        last if $round > $FEWEST_TURNS && sum(map { $_->{wall} } @entries) >= @entries * $options->{patience};
        push @entries, shift @entries;
        _run_once($benchmark, $_, $options) for grep { $_->{figures} } @entries;
    }
    return;
}

sub run ($benchmark, $options) {
    for my $entry ($benchmark->{entries}->@*) {
        $entry->{skipped} = "$entry->{command}[0] is missing"
            if !Bench::Process::is_installed($entry->{command}[0]);
    }
    if ($benchmark->{prepare} && !eval { $benchmark->{prepare}->(); 1 }) {
        $_->{failure} = $@ =~ s/\n\z//r for $benchmark->{entries}->@*;
        return;
    }
    for my $entry ($benchmark->{entries}->@*) {
        _run_once($benchmark, $entry, $options) if !$entry->{skipped};
        next                                    if !($entry->{skipped} && $entry->{is_essential});
        $benchmark->{skipped} = $entry->{skipped};
        return;
    }
    return $benchmark->{takes_turns} ? _take_turns($benchmark, $options) : _repeat($benchmark, $options);
}

1;
