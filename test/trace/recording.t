#!/usr/bin/perl
# What GEARS_TRACE writes and gears-trace derives: the slices and arrows of known programs, and the file when things go wrong.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Encode     qw(decode);
use List::Util qw(any first sum);
use POSIX      qw(mkfifo SIGINT SIGKILL SIGTERM);
use Test::More;

use Build     qw(build_program built sanitizer_flags scratch);
use Command   qw(read_file run_command);
use Expect    qw(ran);
use TraceFile qw(read_trace arrows_of count_of gears_trace);

my $program = build_program('cases', "$FindBin::RealBin/cases.gear");
my $path    = scratch('t.json');

sub run_case ($words, %environment) {
    unlink $path;
    return run_command([$program, @$words],
        environment => {GEARS_TRACE => $path, GEARS_WORKERS => 2, %environment});
}

sub trace_of ($words, %environment) {
    my $result = run_case($words, %environment);
    die "@$words: " . ($result->{accident} // '') . "$result->{stderr}\n"
        if $result->{accident} || $result->{status};
    return read_trace($path);
}

my %ARROWS = (
    phases => 'phases par w1, phases par r1, phases par r2, phases par c1, phases goto r3, '
        . 'w1 data r1, w1 data r2, r1 data c1, r2 data c1, c1 data r3',
    sections => join(', ', map { "sections par $_" } qw(w1 w2 r1 r2 c1 c2))
        . ', w1 data r1, w2 data r1, w2 data r2, w1 data c1, r1 data c2',
    blocks  => join(', ', map { "blocks par b$_" } 1 .. 4) . ', b1 data b3, b2 data b3, b1 data b4',
    nesting => join(', ', map { "nesting par $_" } qw(w1 outer r1 r2))
        . ', outer par inner, inner par c1, w1 data outer, outer data c1, c1 data r1, outer data r2',
    joins => 'joins par i1, joins par spawner, spawner par i2, joins goto between, between goto last, '
        . 'i1 join last, spawner join last, i2 join last',
    afters => 'afters par spawner, afters par i1, afters par last, spawner par i2, '
        . 'spawner after last, i2 after last, i1 after last',
    waits =>
        'waits par i1, waits goto waiter, waiter par i2, waiter resume waiter:resumed, i2 join waiter:resumed',
    touches => 'touches par slow_idle, touches par slow_write, touches resume touches:resumed, '
        . 'slow_write data touches:resumed',
    named    => 'named par r1, named par r2, named par putter, named par w1, putter put r1, w1 data r2',
    reducers => join(', ', map { "reducers par $_" } qw(w1 add1 add2 r1))
        . ', w1 data add1, w1 data add2, add1 data r1, add2 data r1',
    handlers => 'handlers par breaks, handlers par i1, handlers par i2, handlers goto last, '
        . 'breaks join i1, i1 join i2, i2 join last',
    cleans_up => 'cleans_up par w1, cleans_up par r1, w1 data r1',
    reuse     => 'reuse par first_owner, first_owner goto w1, reuse resume reuse:resumed, '
        . 'w1 join reuse:resumed, reuse:resumed goto second_owner, second_owner goto r1',
    loops =>
        'loops par c1, loops par bump:loop, loops goto r1, c1 data bump:loop, bump:loop loop bump:chunk, '
        . 'bump:chunk loop bump:loop end, bump:loop end data r1',
);

sub arrows_are_known () {
    for my $case (sort keys %ARROWS) {
        is_deeply arrows_of(trace_of([$case], GEARS_WORKERS => $_)), [sort split /, /, $ARROWS{$case}],
            "$case on $_"
            for 1, 3;
    }
    return;
}

sub slices_of ($trace, $kind) {
    return grep { ($_->{cat} // '') eq $kind } $trace->{slices}->@*;
}

sub slices_are_known () {
    for my $workers (1, 3) {
        my $trace = trace_of([fib => 8], GEARS_WORKERS => $workers);
        is_deeply [map { count_of($trace, $_) } qw(fib add)], [67, 33],
            "every gear of a recursion on $workers";
        is scalar(grep { $_->{to}{name} eq 'add' && $_->{kind} ne 'join' } $trace->{arrows}->@*), 3 * 33,
            'each add has its goto and both its parts';
        ok((any { $_->{level} > 3 } $trace->{slices}->@*), 'tasks that ran in place are nested')
            if $workers == 1 && !any { /thread/ } sanitizer_flags();    # that build queues every task
    }
    is_deeply read_trace($path)->{events}[0]{args}, {version => 3, rank => 0, ranks => 1},
        'the first event has the version';
    my @chunks =
        sort { $a->{first} <=> $b->{first} } map { $_->{args} } slices_of(trace_of(['loops']), 'chunk');
    is_deeply [0, map { $_->{end} } @chunks], [(map { $_->{first} } @chunks), 1000],
        'chunks cover the loop once';
    like(
        (first { $_->{name} eq 'i1' } trace_of(['waits'])->{slices}->@*)->{lane},
        qr/^blocking \d/,
        'a blocking lane'
    );
    ok(
        (
            any { $_->{from}{lane} =~ /^thread \d/ && $_->{to}{name} eq 'waits' }
                read_trace($path)->{arrows}->@*
        ),
        "an arrow from the program's own thread"
    );
    my $joined = arrows_of(trace_of(['many_children'], GEARS_WORKERS => 1));
    ok((any { $_ eq 'slow join last' } @$joined), 'a join of many keeps the arrow that makes its span');
    return;
}

sub arrow_counts ($trace) {
    my %counts;
    $counts{"$_->{from}{name} $_->{kind} $_->{to}{name}"}++ for $trace->{arrows}->@*;
    return \%counts;
}

sub limits_keep_the_longest_path () {
    for my $elements (1, 2) {
        my $counts = arrow_counts(trace_of([many_readers => $elements], GEARS_WORKERS => 3));
        is_deeply [$counts->@{'w1 data r1', 'c1 data r2', 'r2 data c2', 'r2 join many_readers'}],
            [150, 40, 40, 40],
            "many readers of $elements of 2 elements";
        is_deeply [$counts->@{'slow_reader data c1', 'c1 join many_readers', 'r1 data c2'}], [1, 1, undef],
            'keep their longest path, and give no arrow past the next writer';
    }
    is arrow_counts(trace_of(['grandchildren'], GEARS_WORKERS => 1))->{'slow_reader join last'}, 1,
        'children that outlive their starter are joined';
    my $wide = arrow_counts(trace_of(['wide'], GEARS_WORKERS => 3));
    is_deeply [$wide->@{'slow_writer data r1', 'slow_reader data c1', 'r1 data c1'}], [20, 40, 3 * 40],
        'readers of many sections have four arrows, with the longest path among them';
    return;
}

sub kernels_are_traced () {
    my $result = run_case(
        ['kernels'],
        GEARS_DEVICE_COPY  => 1,
        GEARS_KERNEL_CACHE => 0,
        POCL_CACHE_DIR     => $ENV{POCL_CACHE_DIR} // scratch('cache')
    );
SKIP: {
        skip 'there is no OpenCL device', 3 if $result->{status} && $result->{stderr} =~ /no OpenCL/i;
        my $trace    = read_trace($path);
        my %arrows   = map { ($_ => 1) } arrows_of($trace)->@*;
        my @transfer = map { slices_of($trace, $_) } qw(upload download);
        my @chain    = qw[c1 (upload) bump:kernel again:kernel (download) r1];
        is_deeply [grep { !$arrows{"$chain[$_ - 1] data $chain[$_]"} } 1 .. $#chain], [],
            "arrows along @chain";
        is sum(0, map { $_->{args}{bytes} } @transfer), 8000, 'the bytes moved';
        is_deeply [grep { $_->{kind} eq 'data' && $_->{from}{end} > $_->{to}{start} + 1e6 }
                $trace->{arrows}->@*], [],
            'the device and the host share one time axis';
    }
    return;
}

sub conflict ($first, $second) {
    for my $one (@$first) {
        return 1 if any {
                   $one->{first} < $_->{end}
                && $_->{first} < $one->{end}
                && ($one->{mode} ne $_->{mode} || $_->{mode} eq 'o')
        } @$second;
    }
    return 0;
}

# For each task, a string with a 1 for each task that it depends on at any distance.
sub closure ($count, $depends) {
    my @reach;
    for my $task (0 .. $count - 1) {
        $reach[$task] = '0' x $count;
        for my $earlier (grep { $depends->($_, $task) } 0 .. $task - 1) {
            $reach[$task] |.= $reach[$earlier];
            substr $reach[$task], $earlier, 1, '1';
        }
    }
    return \@reach;
}

sub random_uses () {
    my @uses = map { {mode => (qw(i i o))[rand 3], first => int rand 12} } 0 .. rand 2;
    $uses[0]{mode} = 'r' if @uses == 1 && rand() < 0.4;
    $_->{end} = $_->{first} + 1 + int rand 4 for @uses;
    return \@uses;
}

# Even seeds draw many tasks from a few, so that many tasks use the very same sections.
sub random_tasks ($seed) {
    my @tasks = map { random_uses() } 1 .. 40;
    return $seed % 2 ? @tasks : map { $tasks[rand 6] } 1 .. 100;
}

sub random_graphs_match () {
    for my $seed (1 .. 6) {
        srand $seed;
        my @tasks = random_tasks($seed);
        my @words = map {
            join ',', "t$_", map { "$_->{mode}$_->{first}+" . ($_->{end} - $_->{first}) } $tasks[$_]->@*
        } keys @tasks;
        my %arrows =
            map { ($_ => 1) } arrows_of(trace_of([listed => @words], GEARS_WORKERS => 1 + $seed % 3))->@*;
        is_deeply closure(scalar @tasks, sub ($from, $to) { $arrows{"t$from data t$to"} }),
            closure(scalar @tasks, sub ($from, $to) { conflict(@tasks[$from, $to]) }),
            "arrows give the order of random sections, seed $seed";
    }
    my @starts = map  { 3 * $_ } 0 .. 59;
    my @pairs  = grep { / data / }
        arrows_of(trace_of([listed => map({ "w$_,o$_+2" } @starts), map { "r$_,i$_+3" } @starts]))->@*;
    is_deeply \@pairs, [sort map { "w$_ data r$_" } @starts], 'sections with gaps between them';
    my %wide = map { ($_ => 1) }
        arrows_of(trace_of([listed => (map { "w$_,o$_+1" } 0 .. 19), 'all,i0+20', 'next,o5+1']))->@*;
    is_deeply [grep { !$wide{$_} } 'all data next', map { "w$_ data all" } 0 .. 19], [],
        'a reader of many sections';
    my $long = join ',', 'long', map { "o$_+1" } 0 .. 149;
    is_deeply [grep { / data / } arrows_of(trace_of([listed => 'first,o100+1', $long, 'last,i149+9']))->@*],
        ['first data long', 'long data last'], 'a plan with over 64 sections';
    return;
}

sub endings_leave_it_whole () {
    for my $ending (
        [leaves => status => 3],
        [leaves => status => 0],
        [dies   => signal => SIGINT],
        [dies   => signal => SIGTERM]
        )
    {
        my ($case, $how, $number) = @$ending;
        ran run_case([$case => $number]), "it still ends with $how $number", $how => $number;
        my ($rest) = slices_of(read_trace($path), 'resumed');
        ok $rest->{args}{unfinished}, 'the gear that was running is there';
    }
    run_case([dies => SIGKILL]);
    is count_of(read_trace($path, is_cut => 1), 'i1'), 1, 'a killed program leaves JSON, with what had ended';
    like gears_trace($path)->{stderr}, qr/had not ended/, 'and gears-trace says that some is missing';
    ran run_case(['stalls']), 'a stall', status => 1;
    ok count_of(read_trace($path), '(program)'), 'leaves a whole file';
    is_deeply [map { count_of(trace_of([$_]), 'i1') + count_of(read_trace($path), 'i2') } qw(restart fork)],
        [2, 2],
        'a restart and a fork go on in the same file';
    is count_of(read_trace($path), 'last'), 0, 'which the child leaves alone';
    my @both = (trace_of([restart => scratch('next.json')]), read_trace(scratch('next.json')));
    is_deeply [map { (count_of($_, 'i1'), count_of($_, 'i2')) } @both], [1, 0, 0, 1],
        'a restart with another name';
    return;
}

sub exit_cuts_all_threads_at_once () {
    my @warnings =
        map { run_case(['churn'], GEARS_WORKERS => 3) && gears_trace($path)->{stderr} =~ /(.*slice.*)/g }
        1 .. 8;
    is_deeply \@warnings, [], 'exit among running gears leaves every arrow its slices';
    like read_file($path), qr/"gears_end".*\n\]\n\z/, 'and the mark of the end comes last';
    return;
}

sub exit_in_a_handler_does_not_hang () {
SKIP: {
        skip 'sanitizers object to exit in a handler', 1 if sanitizer_flags();
        my @runs = map { run_case(['interrupted'], GEARS_WORKERS => 1) } 1 .. 5;
        is_deeply [map { $_->{accident} // $_->{status} } @runs], [(0) x 5], "exit in a signal's handler";
    }
    return;
}

sub cannot_write ($cause) { return (status => 1, stderr => qr/GEARS_TRACE: cannot write ".*": $cause/) }

sub flood_under ($script) {
    return run_command(['sh', '-c', "$script; exec \"\$0\" flood", $program],
        environment => {GEARS_TRACE => $path});
}

sub writing_fails_clearly () {
    ran run_case(['joins'], GEARS_TRACE => scratch('no/t.json')), 'a missing folder',
        cannot_write('No such file');
    ran run_case(['joins'], GEARS_TRACE => '/dev/full'), 'a full disk', cannot_write('No space');
    ran flood_under('ulimit -f 100'), 'a file that stops growing', cannot_write('File too large'),
        stdout => "done\n";
    ok read_trace($path, is_cut => 1), 'is still JSON';
    unlink $path;
    mkfifo $path, oct 600;
    ran flood_under('head -c 100 "$GEARS_TRACE" >/dev/null & :'), 'a closed pipe',
        cannot_write('Broken pipe');
    return;
}

# The trace is larger than its buffers, so the workers have to write it, and wait.
sub a_slow_reader_gets_it_all () {
    unlink $path;
    mkfifo $path, oct 600;
    my $script = '"$0" flood >/dev/null & { sleep 0.3; exec "$1" -; } <"$GEARS_TRACE"';
    ran run_command(['sh', '-c', $script, $program, built('bin/gears-trace')],
        environment => {GEARS_TRACE => $path}),
        'a slow reader gets every gear and arrow',
        stdout => qr/^i1 +cpu +50000 /m,
        stderr => qr/\A(?:.*threads waited.*\n)?\z/;
    return;
}

sub a_stuck_reader_delays_no_signal () {
    unlink $path;
    mkfifo $path, oct 600;
SKIP: {
        skip 'ThreadSanitizer runs no handler in a thread that waits for a mutex', 1
            if any { /thread/ } sanitizer_flags();
        ran run_command(
            ['sh', '-c', 'exec "$0" terminated 3<>"$GEARS_TRACE"', $program],
            environment => {GEARS_TRACE => $path, GEARS_WORKERS => 1},
            timeout     => 20
            ),
            'SIGTERM ends a program that waits for its pipe', signal => SIGTERM;
    }
    return;
}

sub text_stays_text () {
    my $text = qq{a"b\\c\n</script>\x01\xc3\xa9\xff\xed\xa0\x80};
    run_case([hostile => $text]);
    my $expected = decode('UTF-8', qq{a"b\\c\n</script>\x01\xc3\xa9}) . "\x{fffd}" x 4;
    my $events   = read_trace($path)->{events};
    my $failed   = first { $_->{args} && $_->{args}{failed} } @$events;
    my $site  = first { $_->{ph} eq 'M' && $_->{name} eq 'gear' && $_->{args}{name} eq 'fail_with' } @$events;
    my $slice = first { $_->{name} =~ /^a/ } read_trace($path)->{slices}->@*;
    my $put   = first { $_->{name} eq 'put' } @$events;
    is_deeply [$slice->{name}, $failed->{args}{failed}, $put->{args}{key}, $site->{args}{file}],
        [($expected) x 3, 'a"<b>\\c.gear'],
        'a hostile name, failure, key and path';
    return;
}

arrows_are_known();
slices_are_known();
limits_keep_the_longest_path();
kernels_are_traced();
random_graphs_match();
endings_leave_it_whole();
exit_cuts_all_threads_at_once();
exit_in_a_handler_does_not_hang();
writing_fails_clearly();
a_slow_reader_gets_it_all();
a_stuck_reader_delays_no_signal();
text_stays_text();
done_testing;
