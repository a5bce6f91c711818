package Samples;

# Small traces whose figures can be worked out by hand. Times are microseconds.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use TraceFile qw(slice arrow metadata);

our @EXPORT_OK = qw(diamond nested offloaded remote rank hostile $HOSTILE);

our $HOSTILE = qq{</script><img src=x onerror=document.title=1>"\\N&lt;\x{e9}};

sub workers ($count, $pid = 1) { return metadata('gears_workers', $pid, count => $count) }

# Work 100. The path is 2 of main, then right and bottom: 72. left ends last, but only since it started late.
sub diamond () {
    return (
        workers(3),
        metadata('gear', 1, name => 'right', file => 'd.gear', line => 9),
        slice(main   => 1, 0,   10),
        slice(right  => 2, 5,   55),
        slice(left   => 1, 60,  80),
        slice(bottom => 1, 180, 200),
        arrow(par  => [1, 2],  [2, 6]),
        arrow(par  => [1, 8],  [1, 61]),
        arrow(data => [1, 61], [1, 181]),
        arrow(data => [2, 6],  [1, 181]),
    );
}

# Work 130. main has 15 of its own before it starts pass, whose child does not wait for main's end: 15 + 4 + 50.
sub nested () {
    return (
        workers(2),
        slice(main          => 1, 0,   100),
        slice(lent          => 1, 10,  30),
        slice('(throttled)' => 1, 40,  70, cat => 'pause'),
        slice(pass          => 2, 40,  50),
        slice(child         => 2, 110, 160),
        arrow(par  => [1, 9],  [1, 11]),
        arrow(par  => [1, 35], [2, 41]),
        arrow(par  => [2, 44], [2, 111]),
        arrow(data => [1, 1],  [2, 111]),
    );
}

# One chain of 40, through the device.
sub offloaded () {
    return (
        workers(1),
        slice(fill         => 1,      0,  10),
        slice('(upload)'   => 50_064, 10, 15, cat => 'upload', args => {bytes => 2048}),
        slice(twice        => 50_000, 20, 40, cat => 'kernel'),
        slice('(download)' => 50_128, 45, 50, cat => 'download', args => {bytes => 1024}),
        arrow(data => [1,      1],  [50_064, 11]),
        arrow(data => [50_064, 11], [50_000, 21]),
        arrow(data => [50_000, 21], [50_128, 46]),
    );
}

sub instant ($name, $tid, $time, %arguments) {
    return {ph => 'i', s => 'p', name => $name, pid => 1, tid => $tid, ts => $time, args => \%arguments};
}

# Only facts, but for the par and goto arrows. A call goes to another rank, and its result comes back in one
# message and its end in another. The path is 2 of main, fill, the departure, the second receipt and last: 57.
sub remote () {
    return (
        workers(2),
        (map { +{metadata('thread_name', 1, name => "lane $_")->%*, tid => $_} } 1, 2),
        slice(main        => 1, 0,  10),
        slice(fill        => 2, 10, 30, args => {uses => [7, 0, 96, 8]}),
        slice(away        => 2, 30, 35, args => {uses => [7, 0, 96, 8], call => 9}, cat => 'runtime'),
        slice('(receive)' => 2, 50, 52, cat  => 'message'),
        instant(release => 2, 51, uses => [7, 0, 96, 8]),
        slice(show      => 1, 55, 58, args => {uses => [7, 2, 100, 4]}),
        slice('(ended)' => 2, 60, 80, cat  => 'message'),
        instant(end => 2, 61, call => 9),
        slice(last => 1, 90, 100, args => {joins => 1}),
        arrow(par     => [1, 2],      [2, 11]),
        arrow(par     => [1, 4],      [2, 31]),
        arrow(par     => [1, 6],      [1, 56]),
        arrow(goto    => [1, 1],      [1, 91]),
        arrow(message => [2, 34.999], [2, 61]),
    );
}

# Rank 1's clock starts 100 later. Together: wall 130, work 80, span 40 + 30.
sub rank ($rank) {
    state $message = [arrow(message => [1, 40, 1], [1, 1, 2])];
    my $pid = $rank + 1;
    return (
        metadata('gears_trace', $pid, rank   => $rank, ranks => 2),
        metadata('gears_clock', $pid, origin => $rank ? '9007199254840993' : '9007199254740993'),
        workers(1, $pid),
        $rank
        ? slice('(receive)' => 1, 0, 30, pid => 2, cat => 'message', args => {bytes => 512})
        : slice(sender => 1, 0, 50),
        $message->[$rank],
        metadata('gears_end', $pid),
    );
}

sub hostile () {
    return (
        workers(1),
        metadata('process_name', 1, name => $HOSTILE),
        {metadata('thread_name', 1, name => $HOSTILE)->%*, tid => 1},
        metadata('gear', 1, name => $HOSTILE, file => $HOSTILE, line => 1),
        slice($HOSTILE => 1, 0, 10),
        {ph => 'i', s => 'p', name => 'put', pid => 1, tid => 1, ts => 4.998, args => {key => $HOSTILE}},
        slice("\e[31m\n" => 1, 20, 30, args => {failed => $HOSTILE}),
        arrow(put => [1, 5], [1, 21]),
    );
}

1;
