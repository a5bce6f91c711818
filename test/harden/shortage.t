#!/usr/bin/perl
# Each allocation and each thread fails in turn, once or from then on.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/lib", "$FindBin::RealBin/../lib";
use Test::More;

use Build  qw(is_long sanitizer_flags scratch);
use Trials qw(run_trial ends);

my $is_sanitized = sanitizer_flags();

my $ANYTHING = qr/\A/;
my $CAUSE    = qr/memory|allocate|thread/;
my $STRIDE   = $is_sanitized ? 23 : 3;

# The embedding program itself checks its errors, that it can go on, and that nothing is left.
sub is_sound ($run, $program) {
    return 0                                                                if $run->{accident};
    return !$run->{status}                                                  if $program eq 'embedded';
    return $run->{stderr} =~ /^gears: .*(?:$CAUSE)/m && $run->{status} == 1 if $run->{status};
    return $run->{stdout} eq "done\n";
}

# In a new process each time. The quick form skips calls, and each of its sweeps starts at another.
sub sweep ($command, $resource, $how, %options) {
    my ($program) = split ' ', $command;
    my ($step, $nth) =
        is_long() || $resource eq 'threads' ? (1, 1) : ($STRIDE, 1 + state $sweeps++ % $STRIDE);
    for my $runs (0 .. 100_000) {
        my $run = run_trial($command, %options, inject => "$resource $nth $how");
        return fail($run->{title}) || diag "It $run->{outcome}.\n$run->{stdout}$run->{stderr}"
            if !is_sound($run, $program);
        return ok $runs && $run->{stdout} eq "done\n", "$command: $resource fail $how, in $runs runs"
            if $run->{stderr} !~ /\[fault\]/;
        $nth += $step;
    }
    return fail "$command comes to its last call";
}

my %traced = (environment => {GEARS_TRACE => scratch('trace.json'), GEARS_STATS => 1});

sub sweep_at_length ($program, @fault) {
    sweep("$program workload", @fault, %traced);
    sweep("$program workload", @fault, workers     => $_) for 1, 8;
    sweep("$program workload", @fault, environment => {GEARS_SEED => 1});

    # GEARS_CHECK allocates before main, where it can only end the process.
    sweep("$program workload", @fault, environment => {GEARS_CHECK => 1}) if "@fault" ne 'memory always';
    return sweep("$program workload device", @fault);
}

for my $program (qw(embedded standalone)) {
    for my $resource (qw(memory threads)) {
        for my $how (qw(once always)) {
            sweep("$program workload", $resource, $how);
            sweep_at_length($program, $resource, $how) if is_long();
        }
    }
}
sweep('embedded workload',   $_,        'always', %traced) for qw(memory threads);
sweep('standalone workload', 'threads', 'always', environment => {GEARS_SEED => 1});

ends 'embedded sweep',        stderr => $ANYTHING if is_long() || !$is_sanitized;
ends 'embedded sweep device', stderr => $ANYTHING if is_long();
ends 'embedded restarts';
ends 'embedded long_sort', stderr => $ANYTHING;

my $FEWER = qr/\A\[fault\]\ngears: cannot start a thread \(.*\); carrying on with those there are\n\z/;
ends 'standalone waits 20', inject => 'threads 1 always', stdout => "120\n", stderr => $FEWER;
ends 'embedded waits 20',   inject => 'threads 2 always', stdout => "120\n", stderr => $FEWER;
ends 'embedded waits 5000',
    inject => 'threads 3 always',
    stack  => 256,
    stdout => qr/\Aerror 1: .*no thread can be started/,
    stderr => $ANYTHING
    if !$is_sanitized;

my $NO_MEMORY = qr/\w+\.gear:\d+: (?:out of memory|new: cannot allocate)/;
ends 'embedded flood_reserve',   stdout => qr/\Aerror 4: .*$NO_MEMORY/, stderr => $ANYTHING;
ends 'standalone flood_reserve', status => 1,                           stderr => qr/^gears: .*$NO_MEMORY/m;
for my $mebibytes ($is_sanitized ? () : is_long() ? (30, 60, 100, 250, 500, 2000) : 100) {
    ends "embedded flood $mebibytes",   stdout => qr/\Aerror 4: .*$NO_MEMORY/, stderr => $ANYTHING;
    ends "standalone flood $mebibytes", status => 1, stderr => qr/^gears: .*$NO_MEMORY/m;
}

done_testing;
