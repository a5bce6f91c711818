package Oracle::Trial;

# Builds a file of programs with gears-cc and as serial C, runs both, and gives the faults.
# A fault is {kind, program, detail, environment}.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Temp ();
use List::Util qw(any first uniq);

use Build   qw(built has_program in_tree sanitizer_flags scratch);
use Command qw(run_command write_file);
use Oracle::Serial;
use Oracle::Source qw(programs_in programs_using with_programs);

my $FILE        = 'random.gear';
my $RUN_SECONDS = 120;

my @WARNINGS =
    qw(-Wall -Wextra -Wno-unused -Wno-unused-parameter -Wno-sign-compare -Wno-array-bounds -Wno-type-limits
    -Wno-gears-serial);
my $SANITIZER_OPTIONS = 'detect_leaks=0:redzone=2048:max_redzone=2048:handle_segv=0';

sub _serial_compiler () { return has_program('gcc') ? 'gcc' : 'cc' }

sub _must_run ($command, %options) {
    my $run = run_command($command, %options);
    die "the serial side failed: $command->[0] $run->{outcome}\n$run->{stderr}\n" if $run->{status};
    return $run->{stdout};
}

sub _serial_runtime () {
    state $object = do {
        my $path = scratch("serial-$$.o");
        _must_run([_serial_compiler(), '-O1', '-c', in_tree('test/oracle/serial.c'), '-o', $path]);
        $path;
    };
    return $object;
}

# For each program that began: its notes, its failures by number, and whether it ended. A failure of the serial
# run is the list of its causes.
sub _outcomes ($output) {
    my (%outcomes, $outcome, @causes);
    for (split /\n/, $output) {
        if    (/\Aprogram (\d+)/) { $outcome = $outcomes{$1} = {notes => [], failures => {}} }
        elsif (/\Anote (.*)/)     { push @{$outcome->{notes}}, $1 }
        elsif (/\Acause (\w+) (\S+) (\S+) (.*)/) {
            push @causes, {kind => $1, index => $2, stack => $3, text => $4};
        }
        elsif (/\A(failure|handled) (\d+) (.*)/) {
            $outcome->{failures}{$2} =
                @causes ? [map { +{%$_, has_place => $1 eq 'failure'} } splice @causes] : $3;
        }
        elsif (/\Aend\z/) { $outcome->{has_ended} = 1 }
    }
    return \%outcomes;
}

sub _find_lines ($program, @causes) {
    my @addresses = uniq map { split /,/, $_->{stack} } @causes or return;
    my %line;
    @line{@addresses} = map { /\btwin[.]c:(\d+)/ ? $1 : 0 } split /\n/,
        _must_run([qw(addr2line -e), $program, @addresses]);
    $_->{line} = first { $_ } @line{split /,/, $_->{stack}} for @causes;
    return;
}

sub _serial_outcomes ($source, $folder) {
    write_file("$folder/twin.c", Oracle::Serial::translate($source));
    my @wraps = map { ("-Wl,--wrap=__asan_report_load$_", "-Wl,--wrap=__asan_report_store$_") } 1, 2, 4, 8;
    my @flags = (qw(-g1 -w -no-pie -fsanitize=address -include), in_tree('test/oracle/serial.h'), @wraps);
    _must_run([_serial_compiler(), @flags, 'twin.c', _serial_runtime(), qw(-lm -o serial)],
        folder => $folder);
    my $outcomes =
        _outcomes(_must_run(["$folder/serial"], environment => {ASAN_OPTIONS => $SANITIZER_OPTIONS}));
    _find_lines("$folder/serial", map { @$_ } map { values %{$_->{failures}} } values %$outcomes);
    return $outcomes;
}

sub _names ($message, $cause) {
    return index($message, $cause->{text}) >= 0 if $cause->{kind} eq 'fail';
    return 0 if $cause->{has_place} && $message !~ /\Q$FILE\E:$cause->{line}\b/;
    my ($index) = $message =~ /\bat index \(?(\d+(?:, \d+)*)/;
    $index //= $cause->{index} if $cause->{kind} eq 'assert' && !$cause->{has_place};
    return 0 if ($index // 0) =~ s/ //gr =~ s/(?:,0)+\z//r ne $cause->{index} =~ s/(?:,0)+\z//r;
    return index($message, $cause->{text}) >= 0 if $cause->{kind} eq 'assert';
    my ($element, $count) = $message =~ /\belement (-?\d+) of .*?, which has (\d+)/ or return 0;
    return $cause->{text} eq 'far' || $cause->{text} eq unpack('q', pack 'Q', $element) . " of $count";
}

sub _shown ($cause) {
    return "$cause->{kind} ($cause->{text}) on line $cause->{line} at index $cause->{index}";
}

# The kind of fault and its detail, or nothing.
sub _difference ($serial, $gears) {
    for my $number (sort { $a <=> $b } uniq map { keys %{$_->{failures}} } $serial, $gears) {
        my ($causes, $message) = map { $_->{failures}{$number} } $serial, $gears;
        return ('needless failure', $message)             if !$causes;
        return ('missed failure',   _shown($causes->[0])) if !defined $message;
        return ('wrong message',    "'$message' for " . _shown($causes->[0]))
            if !any { _names($message, $_) } @$causes;
    }
    my ($expected, $got) = map { [@{$_->{notes}}, 'the end'] } $serial, $gears;
    my $at = first { $expected->[$_] ne $got->[$_] } keys @$expected;
    return defined $at ? ('wrong result', "line and value '$got->[$at]', not '$expected->[$at]'") : ();
}

# After a crash it starts again at the next program.
sub _run ($folder, $environment, $serial) {
    my @left = sort { $a <=> $b } keys %$serial;
    my @faults;
    while (@left) {
        my $run =
            run_command(["$folder/gears", $left[0]], environment => $environment, timeout => $RUN_SECONDS);
        my $outcomes = _outcomes($run->{stdout});
        while (defined(my $program = shift @left)) {
            my $has_ended =
                $outcomes->{$program}{has_ended} && (@left || !$run->{status} && !$run->{accident});
            my ($kind, $detail) =
                $has_ended
                ? _difference($serial->{$program}, $outcomes->{$program})
                : (crash => "$run->{outcome}\n$run->{stderr}");
            push @faults, {kind => $kind, detail => $detail, program => $program, environment => $environment}
                if $kind;
            last if !$has_ended;
        }
    }
    return @faults;
}

# A refusal or a warning is the fault of each program that reaches its line.
sub _complaints ($source, $run) {
    my @faults;
    while ($run->{stderr} =~ /^(\Q$FILE\E:(\d+):(?:\d+:)? (error|warning): .*)/mg) {
        my %fault = (kind => $3 eq 'error' ? 'refusal' : 'warning', detail => $1);
        push @faults, map { +{%fault, program => $_} } programs_using($source, $2);
    }
    return @faults if !$run->{status} || any { $_->{kind} eq 'refusal' } @faults;
    return map { +{kind => 'refusal', detail => $run->{stderr}, program => $_} } programs_in($source);
}

# The build is {compiler, flags}. Gives the faults, and the outcomes of the serial run.
sub run ($source, $build, @environments) {
    my $folder = File::Temp->newdir;
    my @faults;
    while (my @programs = programs_in($source)) {
        write_file("$folder/$FILE", $source);
        my $run = run_command(
            [built('bin/gears-cc'), sanitizer_flags(), @WARNINGS, @{$build->{flags}}, $FILE, qw(-o gears)],
            folder      => "$folder",
            environment => {CC => $build->{compiler}, LC_ALL => 'C'},
            timeout     => 600,
        );
        push @faults, _complaints($source, $run);
        if (!$run->{status}) {
            my $serial = _serial_outcomes($source, "$folder");
            return ([@faults, map { _run("$folder", $_, $serial) } @environments], $serial);
        }
        my %is_refused = map { $_->{program} => 1 } grep { $_->{kind} eq 'refusal' } @faults;
        $source = with_programs($source, grep { !$is_refused{$_} } @programs);
    }
    return (\@faults, {});
}

1;
