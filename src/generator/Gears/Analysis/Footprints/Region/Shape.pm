package Gears::Analysis::Footprints::Region::Shape;

# The shape of a parameter that has rows, and so may be a block. Its span, and the sizes of what each subscript
# gives, decide it. After each subscript but the last comes a *run* of its own bytes, and then perhaps a gap.

use Gears::Front::Pragmas;

use Gears::Analysis::Footprints::Conditions  qw(all_of any_of at_most);
use Gears::Analysis::Footprints::Paths       qw(goal);
use Gears::Analysis::Footprints::Polynomials qw(
    atoms_of difference operation plus product split_by sum terms_of
);
use Gears::Analysis::Footprints::Ranges qw(proof_of_goals);
use Gears::Front::Semantics::Rows       qw(row_types);

my $MOST_STEPS = 4;

# Gives nothing if a size is not known. What it says is right if its `goals` hold.
sub new ($class, $w, $symbol, $bytes) {
    my @sizes = map { $w->size_of($_) // return } row_types($symbol->{type});
    my %shape = (sizes => [map { $_->{polynomial} } @sizes], goals => [map { @{$_->{goals}} } @sizes]);
    return bless {%shape, bytes => $bytes}, $class;
}

sub _levels ($self) { return 0 .. $#{$self->{sizes}} - 1 }

sub _run ($self, $level) {
    my ($bytes, $size) = ($self->{bytes}, $self->{sizes}[$level]);
    return difference($bytes, product(operation('/', plus($bytes, -1), $size), $size));
}

sub extent ($self, $dimension) {
    my ($bytes, $size) = ($self->{bytes}, $self->{sizes}[$dimension] // return);
    return operation('/', plus(sum($bytes, $size), -1), $size) if !$dimension;
    my $count = plus(operation('/', plus($self->_run($dimension - 1), -1), $size), 1);
    return operation(max => operation(min => $count, $bytes), {});
}

sub _nearest ($number, $divisor) {
    use integer;
    return ($number <=> 0) * ((abs($number) + ($divisor - 1) / 2) / $divisor);
}

# Guesses the subscript by which an offset was made, and gives the likely ones, best first. Any is sound, since
# what it leaves is then tested.
sub _subscripts ($offset, $size) {
    my ($leading) = sort { @$b <=> @$a } terms_of($size);
    my ($divisor, @atoms) = @{$leading // [0]};
    return {} if $divisor < 1;
    my $subscript = {};
    for (1 .. $MOST_STEPS) {
        my $part = $offset;
        ($part) = split_by($part, $_) for @atoms;
        my $step = sum({}, {map { $_ => _nearest($part->{$_}, $divisor) } keys %$part});
        last if !%$step;
        ($subscript, $offset) = (sum($subscript, $step), difference($offset, product($step, $size)));
    }
    return $subscript if @atoms || !$offset->{''};
    my $other = plus($subscript, $offset->{''} <=> 0);
    return atoms_of($offset) ? ($subscript, $other) : $offset->{''} < 0 ? $other : $subscript;
}

sub _goals_within ($access, $offset, $size, $run) {
    return map { goal($access->{path}, $_) } $offset, difference($run, sum($offset, $size));
}

# That an access within the span touches no gap.
sub avoids_gaps ($self, $access) {
    my $offset = $access->{offset};
    my @conditions;
    for my $level ($self->_levels) {
        my ($size, $run) = ($self->{sizes}[$level], $self->_run($level));
        my @rests = map { difference($offset, product($_, $size)) } _subscripts($offset, $size);
        $offset = $rests[0];
        push @conditions,
            any_of(at_most($size, $run),
            map { proof_of_goals(_goals_within($access, $_, $access->{size}, $run)) } @rests);
    }
    return all_of(proof_of_goals(@{$self->{goals}}), @conditions);
}

# Its bytes, and then the accesses, as they would be if the gaps were closed.
sub packed ($self, @accesses) {
    my @strides = $self->{sizes}[-1];
    unshift @strides, product($self->extent($_), $strides[0]) for reverse keys @{$self->{sizes}};
    my $bytes = shift @strides;
    return $bytes, map { $_->{offset} ? _packed_access($self, $_, @strides) : $_ } @accesses;
}

sub _packed_access ($self, $access, @strides) {
    my ($rest, @subscripts) = $access->{offset};
    for my $size (@{$self->{sizes}}[$self->_levels]) {
        push @subscripts, (_subscripts($rest, $size))[0];
        $rest = difference($rest, product($subscripts[-1], $size));
    }
    my @goals = (@{$access->{goals}}, @{$self->{goals}});
    for my $level (reverse $self->_levels) {
        push @goals, _goals_within($access, $rest, $access->{size}, $strides[$level]);
        $rest = sum($rest, product($subscripts[$level], $strides[$level]));
    }
    return {%$access, offset => $rest, goals => \@goals};
}

1;
