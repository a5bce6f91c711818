#!/usr/bin/perl
# gears-trace on traces whose answers are known, and on bad input.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use JSON::PP;
use List::Util qw(max);
use Test::More;

use Build     qw(has_program scratch scratch_file);
use Command   qw(read_file run_command write_file);
use Expect    qw(ran);
use Samples   qw(diamond nested offloaded remote rank hostile $HOSTILE);
use TraceFile qw(arrow arrows_of gears_trace read_trace slice trace_text);

sub file_of (@events) {
    state $count = 0;
    return scratch_file(++$count . '.json', trace_text(@events));
}

sub figures (@paths) {
    my %figures = gears_trace(@paths)->{stdout} =~
        m{^(wall|work|span|work/span|idle|moved)(?: time)? +(\S+(?: \S+)?)}mg;
    return join '; ', @figures{qw(wall work span work/span idle moved)};
}

sub figures_are_right () {
    is figures(file_of(diamond())),   '200.00 us; 100.00 us; 72.00 us; 1.39; 500.00 us; 0 B', 'a diamond';
    is figures(file_of(nested())),    '160.00 us; 130.00 us; 69.00 us; 1.88; 190.00 us; 0 B', 'nested gears';
    is figures(file_of(offloaded())), '50.00 us; 40.00 us; 40.00 us; 1.00; 40.00 us; 3.00 KiB', 'a kernel';
    my ($row) = gears_trace(file_of(diamond()))->{stdout} =~ /^(right .*)/m;
    is $row =~ s/ +/ /gr, 'right cpu 1 50.00 us 50.00 us 50.00 us 50.0% 69.4% d.gear:9', 'a row of the table';
    my $waiter = file_of(
        slice(w => 1, 0,  10),
        slice(w => 2, 20, 25, cat => 'resumed'),
        arrow(resume => [1, 1], [2, 21])
    );
    like gears_trace($waiter)->{stdout}, qr/^w +cpu +1( +15.00 us){3}/m, 'a gear that waits is one run';
    is figures(file_of()), '0 ns; 0 ns; 0 ns; 0.00; 0 ns; 0 B', 'an empty trace';
    return;
}

sub random_spans_are_right () {
    for my $seed (1 .. 5) {
        srand $seed;
        my (@events, @depth);
        for my $task (0 .. 29) {
            my @sources = grep { rand() < 0.1 } 0 .. $task - 1;
            my $time    = 2 + int rand 20;
            push @events, slice("t$task" => 1 + $task % 4, 30 * $task, 30 * $task + $time),
                map { arrow(data => [1 + $_ % 4, 30 * $_ + 1], [1 + $task % 4, 30 * $task + 1]) } @sources;
            $depth[$task] = $time + max(0, @depth[@sources]);
        }
        my $span = max(@depth);
        like gears_trace(file_of(reverse @events))->{stdout}, qr/^span +$span.00 us/m,
            "a random graph, seed $seed";
    }
    return;
}

sub arrows_are_derived () {
    my $path = file_of(remote());
    is_deeply [grep { / (?:data|join) / } arrows_of(read_trace($path))->@*],
        [
        sort 'fill data away:runtime',
        '(receive) data show',
        map { "$_ join last" } qw[fill away:runtime (ended) show]
        ],
        'the arrows of a remote call';
    like figures($path), qr/\A100.00 us; 70.00 us; 57.00 us;/, 'and its span';
    gears_trace('--merge', scratch('once.json'),  $path);
    gears_trace('--merge', scratch('twice.json'), scratch('once.json'));
    my @graphs = map { join '', sort split /^/, gears_trace('--dot', '-', $_)->{stdout} } $path,
        scratch('twice.json');
    is $graphs[1], $graphs[0], 'a merged file has the same graph';
    is scalar(() = read_file(scratch('twice.json')) =~ /"ph":"s"/g), 11,
        'and gains no arrows from another merge';

    my $overlapping = file_of(
        slice(
            '(upload)' => 50_064,
            10, 15,
            cat  => 'upload',
            args => {call => 1, uses => [7, 2, 0, 8, 7, 0, 4, 8]}
        ),
        slice(shift => 50_000, 20, 40, cat => 'kernel', args => {call => 1})
    );
    like gears_trace($overlapping)->{stdout}, qr/^span +25.00 us/m,
        'a kernel with overlapping uses waits for its upload';

    for my $uses ([7, 0, 96], [7, 0, -1, 8], 'text', 7, [[7, 0, 96, 8]]) {
        ran gears_trace(file_of(slice(a => 1, 0, 1, args => {uses => $uses}))),
            'uses that are no fours of numbers',
            status => 1,
            stderr => qr/:1:\d+: "uses" /;
    }
    return;
}

sub ranks_merge () {
    my @ranks    = map { file_of(rank($_)) } 0, 1;
    my $expected = '130.00 us; 80.00 us; 70.00 us; 1.14; 180.00 us; 512 B';
    is figures(reverse @ranks),                                       $expected, 'two ranks';
    is gears_trace('--merge', scratch('all.json'), @ranks)->{status}, 0,         'merge';
    is figures(scratch('all.json')), $expected, 'into a file with the same figures';
    is_deeply [map { $_->{ts} } grep { $_->{ph} =~ /[Xf]/ } decode_json(read_file(scratch('all.json')))->@*],
        [0, 100, 101], 'and one clock';
    my $unended = file_of(rank(0), grep { $_->{name} ne 'gears_end' } rank(1));
    like gears_trace($unended)->{stderr},     qr/had not ended/,       'a merged rank that had not ended';
    like gears_trace($ranks[1])->{stderr},    qr/2 ranks, and only 1/, 'a missing rank';
    like gears_trace(@ranks[0, 0])->{stderr}, qr/:3:1: this rank is also in \Q$ranks[0]/, 'a rank twice';
    return;
}

sub laid_out (@words) {
    gears_trace('--dot', scratch('graph.dot'), @words);
    my $result = run_command([qw(dot -Tjson), scratch('graph.dot')]);
    die "dot: $result->{stderr}\n" if $result->{status} || $result->{stderr};
    return decode_json($result->{stdout});
}

sub lines_of ($part) {
    return map { $_->{text} // () } $part->{_ldraw_}->@*;
}

sub edges_of ($graph) {
    my @names = map { (lines_of($_))[0] } $graph->{objects}->@*;
    return join ', ',
        sort map { "$names[$_->{tail}] $_->{class} $names[$_->{head}]" . ($_->{penwidth} ? '!' : '') }
        $graph->{edges}->@*;
}

sub graphs_are_drawn () {
SKIP: {
        skip 'Graphviz is not installed', 5 if !has_program('dot');
        is edges_of(laid_out(file_of(diamond()))),
            'left data bottom, main par left, main par right!, right data bottom!',
            'the graph, with its critical path';
        my @joins = map { arrow(join => $_, [1, 301]) } [2, 6], [1, 181];
        like edges_of(laid_out(file_of(diamond(), slice(last => 1, 300, 310), @joins))),
            qr/^bottom join last!, (?!.*join)/,
            'a join has no edge that others imply';
        my $chain = file_of(
            map {
                (slice(step => 1, 2 * $_, 2 * $_ + 1), $_ ? arrow(goto => [1, 2 * $_ - 2], [1, 2 * $_]) : ())
            } 0 .. 4
        );
        is_deeply [map { [lines_of($_)] } laid_out('--most-tasks', 4, $chain)->{objects}->@*],
            [['step', '5 runs', '5.00 us']], 'a large graph has a node for each gear';
        my $graph = laid_out(file_of(hostile()));
        my $cut   = substr($HOSTILE, 0, 48) . '...';
        is_deeply [map { lines_of($_) } $graph->{objects}->@*],
            [$cut, '10.00 us', '\x1b[31m\x0a', '10.00 us', "failed: $cut"], 'hostile names stay text';
        is((lines_of($graph->{edges}[0]))[0], " put $cut", 'and so do keys');
    }
    return;
}

sub other_spellings_are_read () {
    my $text     = trace_text(diamond());
    my $expected = figures(file_of(diamond()));
    my %forms    = (
        'an object'          => qq({"other": [1, {"a": null}], "traceEvents": $text, "unit": "ns"}),
        'a mark and CRLF'    => "\xef\xbb\xbf" . $text =~ s/\n/\r\n/gr,
        'no closing bracket' => $text                  =~ s/\n]\n/,\n/r,
        'a cut in an event'  => $text                  =~ s/\n]\n/,\n{"ph":"X","na/r,
        'exponents'          => $text                  =~ s/"ts":180\b/"ts":1.8E+2/r,
        'a begin and an end' => $text =~
            s/"dur":10,(.*)"X"(.*)}/$1"B"$2},{"ph":"E","pid":1,"tid":1,"ts":10}/r,
        'spaces past a window' => $text =~ s/,\n/',' . ' ' x 5e6/er,
    );
    is figures(scratch_file('form.json', $forms{$_})), $expected, $_ for sort keys %forms;
    return;
}

sub bad_input_is_refused () {
    my $event    = '{"ph":"X","ts":1,"dur":1';
    my @refusals = (
        ['',                                        ':1:1: the file holds no list'],
        ["[\n$event}\n$event}]",                    ":3:1: expected ',' or ']'"],
        [qq([\n  {"ph":"X","ts":1}]),               ':2:3: the event has no "dur"'],
        ['[{"ph":"X","ts":1,"dur":-1}]',            ':1:25: "dur" is negative'],
        ['[{"ph":"X","ts":1e99,"dur":1}]',          ':1:17: "ts" is too large'],
        ['[{"ph":"X","ts":"soon","dur":1}]',        ':1:18: "ts" must be a number'],
        ['[{"ph":"XX","ts":"soon"}]',               ':1:19: "ts" must be a number'],
        [qq([$event,"a":) . '[' x 100,              ':1:95: values are nested over 64 deep'],
        [qq([$event,"a":") . 'a' x 2e6 . '"}]',     ':1:2: an event is longer than'],
        ["[$event}] more",                          ':1:29: there is more after the end'],
        ["\x1f\x8b\x08",                            ':1:1: the file is compressed'],
        ['[' . join(',', ("$event}") x 1002) . ']', ': slices are nested over 1000 deep'],
    );
    for my $refusal (@refusals) {
        my $result = gears_trace(scratch_file('bad.json', $refusal->[0]));
        ran $result, $refusal->[1], status => 1, stderr => qr/\Agears-trace: .*bad[.]json\Q$refusal->[1]/;
    }
    my $cycle = file_of(
        slice(a => 1, 0, 5),
        slice(b => 2, 0, 5),
        arrow(join => [1, 1], [2, 1]),
        arrow(join => [2, 1], [1, 1])
    );
    like gears_trace($cycle)->{stderr}, qr/1 arrows close a cycle/, 'a cycle';
    return;
}

sub forgetting_is_said_once () {
    my $forgot = {ph => 'M', name => 'gears_forgot'};
    my $waited = {ph => 'M', name => 'gears_end', args => {lost => 1000}};
    my @said   = gears_trace(file_of($waited, $forgot, $forgot, diamond()))->{stderr} =~ /too many sections/g;
    is scalar @said, 1, 'forgotten sections are warned of once, after another warning too';
    return;
}

sub the_command_line_is_checked () {
    my ($trace, $other) = map { file_of(rank($_)) } 0, 1;
    write_file($other, read_file($other) =~ s/^\[.*/[{"ph":"M","name":"gears_trace"},/r);
    like gears_trace('--help')->{stdout},    qr/^Usage: gears-trace/, '--help';
    like gears_trace('--version')->{stdout}, qr/^gears-trace \d/,     '--version';
    is gears_trace(@$_)->{status}, 2, "misuse: @$_"
        for [], ['--what'], ['--most-tasks', '-1', $trace], ['--html', $trace, $trace],
        ['--html', $other, $trace];
    like gears_trace(scratch('none'))->{stderr},               qr/none: No such file/, 'a missing trace';
    like gears_trace('--html', '/dev/full', $trace)->{stderr}, qr{write /dev/full: No space}, 'a full disk';
    return;
}

figures_are_right();
random_spans_are_right();
arrows_are_derived();
ranks_merge();
graphs_are_drawn();
other_spellings_are_read();
bad_input_is_refused();
forgetting_is_said_once();
the_command_line_is_checked();
done_testing;
