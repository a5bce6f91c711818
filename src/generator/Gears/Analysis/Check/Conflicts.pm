package Gears::Analysis::Check::Conflicts;

# Refuses to iterate a gear in which one index touches what another writes, whatever the arguments are.
# The runtime finds the conflicts that depend on them; see context/deps/conflicts.c.

use Gears::Front::Pragmas;

use List::Util qw(all any);

use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions  qw(ALWAYS at_most rewritten);
use Gears::Analysis::Footprints::Polynomials qw(constant difference plus ratio);
use Gears::Front::Diagnostic                 qw(error_at place_of);
use Gears::Front::Semantics::Constants       qw(known_value);
use Gears::Front::Semantics::Types           qw(is_integer);

# An extent that is not a constant is taken to be at least this, for a conflict between neighbours alone.
my $FEW = 3;

# @$iterate are the operands of the clause.
sub check ($program, $gear, $iterate) {
    my $footprints = Gears::Analysis::Footprints->of_gear($program, $gear->{definition}{item});
    _check_among($gear, $iterate, $footprints->$_) for qw(sweeps plain_sweeps);
    return;
}

sub _check_among ($gear, $iterate, @sweeps) {
    return if @sweeps < 2;
    my @extents = map { $iterate->[$_] ? scalar _constant($iterate->[$_]{node}) : 1 } 0 .. 2;
    return if any { ($_ // 1) < 1 } @extents;
    my $given =
        sub ($atom) { $atom->{kind} eq 'end' ? constant($extents[$atom->{dimension}] // $FEW) : undef };
    @sweeps = grep { rewritten($_->{condition}, $given) == ALWAYS } @sweeps;
    while (my $write = shift @sweeps) {
        last if !$write->{access}{is_write};
        for my $other (grep { _is_parallel($write, $_) } @sweeps) {
            _refuse($gear, $iterate->[0]{token}, map { $_->{access} } $write, $other)
                if any { _meets($write, $other, $_, $extents[$_], $given) } 0 .. 2;
        }
    }
    return;
}

sub _constant ($node) {
    my $value = is_integer($node->{type}) ? known_value($node) : undef;
    return $value;
}

sub _is_parallel ($one, $other) {
    return 0
        if $one->{access}{base} != $other->{access}{base}
        || $one->{family} && $one->{family} == $other->{family};
    return !any { %{difference($one->{strides}[$_], $other->{strides}[$_])} } 0 .. 2;
}

# Whether some index makes the other access to what is written some steps further along this dimension.
sub _meets ($write, $other, $dimension, $extent, $given) {
    my $steps = ratio(difference($other->{start}, $write->{start}), $write->{strides}[$dimension])
        or return 0;
    return 0 if abs $steps > 1 && !defined $extent;
    return all {
        my ($at,   $shift) = ($_, $_ == $dimension ? $steps : 0);
        my ($lows, $highs) = map { [$write->{$_}[$at], plus($other->{$_}[$at], $shift)] } qw(low high);
        all {
            my $low = $_;
            all { rewritten(at_most($low, $_), $given) == ALWAYS } @$highs
        } @$lows;
    } 0 .. 2;
}

sub _refuse ($gear, $iterate, $write, $other) {
    my ($verb, $remedy) =
        $other->{is_write}
        ? (writes => 'give each index its own elements')
        : (reads => 'read from one data gear and write to another');
    my $name = $write->{base}{symbol}{name} =~ s/\Agears_given_//r;
    return error_at($write->{node}{token},
              "one index of '$gear->{name}' writes an element of '$name' that another $verb at "
            . "line $other->{node}{token}{line}; $remedy, or use a plain loop in one task\n"
            . place_of($iterate)
            . ': note: it is iterated here');
}

1;
