package Expect;

# Judges what Command's run_command gives.
#
# An expectation has `status` (by default 0) or `signal`, and perhaps `stdout` and `stderr`. A stream is
# expected to equal a string, to match a regex, or to meet each of a list of those; one that is not mentioned
# may hold anything. An accident meets no expectation but its own signal's.
use v5.28;
use warnings;
use experimental 'signatures';

use Carp 'croak';
use Exporter 'import';
use List::Util qw(first max);
use Test::Builder;

our @EXPORT_OK = qw(faults_of ran);

my $MOST_SHOWN = 8000;

sub shortened ($text) { return length $text > $MOST_SHOWN ? substr($text, 0, $MOST_SHOWN) . '...' : $text }

sub quoted ($line) { return defined $line ? '"' . shortened($line =~ s/\n/\\n/r) . '"' : 'nothing' }

sub first_difference ($text, $wanted) {
    my @got    = split /^/, $text;
    my @wanted = split /^/, $wanted;
    my $at     = first { ($got[$_] // '') ne ($wanted[$_] // '') } 0 .. max($#got, $#wanted);
    return sprintf 'has %s on line %d, in place of %s', quoted($got[$at]), $at + 1, quoted($wanted[$at]);
}

sub mismatches ($text, $wanted) {
    return map { mismatches($text, $_) } @$wanted if ref $wanted eq 'ARRAY';
    return $text =~ $wanted ? () : "does not match $wanted" if ref $wanted;
    return $text eq $wanted ? () : first_difference($text, $wanted);
}

# A sentence for each way in which the run is not as expected.
sub faults_of ($run, %expected) {
    /\A(?:status|signal|stdout|stderr)\z/ or croak "a run has no $_ to expect" for keys %expected;
    my $status  = $expected{status} // 0;
    my $outcome = $expected{signal} ? "was killed by signal $expected{signal}" : "exited with status $status";
    my @faults  = $run->{outcome} eq $outcome ? () : "it $run->{outcome}, where a right run $outcome";
    for my $stream (grep { exists $expected{$_} } qw(stdout stderr)) {
        push @faults, map { "its $stream $_" } mismatches($run->{$stream}, $expected{$stream});
    }
    return @faults;
}

# One test. A failure shows the faults and both streams.
sub ran ($run, $title, %expected) {
    my $tester = Test::Builder->new;
    my @faults = faults_of($run, %expected);
    return 1 if $tester->ok(!@faults, $title);
    $tester->diag(join "\n", @faults, map { "$_: " . shortened($run->{$_}) } qw(stdout stderr));
    return 0;
}

1;
