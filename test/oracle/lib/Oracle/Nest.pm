package Oracle::Nest;

# Random nests of loops, guards and locals around random subscripts, for the footprints analysis to get wrong.
#
# A term is {text, most}, where `most` bounds its magnitude. Counters and values are never negative, so loops
# end. Integers are all of 32 bits or all able to wrap at 64, so a subscript wraps at most once.
use v5.28;
use warnings;
use experimental 'signatures';

use Random qw(any_of);

my $MOST = 100;    # so that a miss stays within the sanitizer's redzone

sub integer_types () { return @{any_of([qw(int long size_t)], [qw(int long)], ['int'], [qw(int unsigned)])} }

# Takes types, naturals (terms), leave (a statement that leaves the nest), and access, a function from a
# subscript to a line.
sub new ($class, %members) {
    return bless {locals => [], depth => 0, name_count => \(my $count = 0), %members}, $class;
}

sub _inner ($self, %members) {
    my %copies = map { $_ => [@{$self->{$_}}] } qw(naturals locals);
    return bless {%$self, %copies, depth => $self->{depth} + 1, %members}, ref $self;
}

sub _constant ($value) { return {text => $value, most => $value} }

sub _combined ($one, $operator, $other) {
    my $most = $operator eq '*' ? $one->{most} * $other->{most} : $one->{most} + $other->{most};
    return $most > $MOST ? $one : {text => "($one->{text} $operator $other->{text})", most => $most};
}

sub _natural ($self) {
    my $one = any_of(@{$self->{naturals}});
    return any_of(
        ($one) x 6,
        _constant(int rand 5),
        _combined($one, '+', _constant(1 + int rand 2)),
        {%$one, text => "($one->{text} " . any_of('/ 2', '% 3', '& 3', '>> 1') . ')'}
    );
}

sub _term ($self, $depth = int rand 3) {
    return @{$self->{locals}} && rand() < 0.4 ? any_of(@{$self->{locals}}) : $self->_natural if !$depth;
    my ($one, $other) = map { $self->_term($_) } $depth - 1, int rand $depth;
    my $larger = $one->{most} > $other->{most} ? $one : $other;
    return any_of(
        map({ _combined($one, $_,  $other) } qw(+ + + - - -)),
        map({ _combined($one, '*', $_) } _constant(2), _constant(3), $self->_natural),
        {%$one, text => "(-$one->{text})"},
        {%$one, text => '(' . any_of('short', @{$self->{types}}) . ")$one->{text}"},
        {
            %$larger,
            text => "($one->{text} " . any_of('<', '>') . " $other->{text} ? $one->{text} : $other->{text})"
        },
    );
}

sub _condition ($self, $depth = int rand 1.5) {
    return
          '('
        . $self->_condition($depth - 1)
        . any_of(') && (', ') || (', ') && !(')
        . $self->_condition(0) . ')'
        if $depth;
    return
          $self->_term(int rand 2)->{text} . ' '
        . any_of(qw(< < <= > >= == !=)) . ' '
        . $self->_term(int rand 2)->{text};
}

sub _name ($self, $letter) { return $letter . ++${$self->{name_count}} }

sub _loop ($self) {
    my ($t, $type, $step) = ($self->_name('t'), any_of(@{$self->{types}}), any_of(1, 1, 1, 2, 3));
    my ($low, $high) = (rand() < 0.6 ? _constant(0) : $self->_natural, $self->_natural);
    my $inner = $self->_inner(exits => [qw(break continue)]);
    push @{$inner->{naturals}}, {text => $t, most => $high->{most}};
    my ($from, $to) = map { $_->{text} } $low, $high;
    my $header = any_of(
        ("$type $t = $from; $t < $to; $t += $step") x 3,
        "$type $t = $from; $to >= $t; $t++",
        "$type $t = 0; $t != $to; ++$t",
        "int $t = $to; $t >= (int)$from; $t -= $step",
        "$type $t = $to; $t-- > $from;",
    );
    return "for ($header) {", $inner->statements(1 + int rand 2), '}';
}

sub _branch ($self) {
    return 'if (' . $self->_condition . ') {', $self->_inner->statements(1),
        rand() < 0.3 ? ('} else {', $self->_inner->statements(1)) : (), '}';
}

sub _local ($self) {
    my ($name, $value, $other) = ($self->_name('u'), $self->_term, $self->_term);
    my @lines = any_of(@{$self->{types}}) . " $name = $value->{text};";
    if (rand() < 0.3) {
        push @lines, 'if (' . $self->_condition . ") $name = $other->{text};";
        $value = $other if $other->{most} > $value->{most};
    }
    push @{$self->{locals}}, {%$value, text => $name};
    return @lines;
}

sub _exit ($self) {
    return 'if (' . $self->_condition . ') ' . any_of($self->{leave}, @{$self->{exits} // []}) . ';';
}

sub _access ($self) { return $self->{access}->($self->_term->{text}) }

# The last is, or holds, an access.
sub statements ($self, $count) {
    my @nests = $self->{depth} < 3 ? (\&_loop, \&_branch) x (2 - int $self->{depth} / 2) : ();
    return
        map({ any_of(\&_access, \&_local, \&_local, \&_exit, @nests[0 .. $#nests / 2 - 1])->($self) }
        2 .. $count),
        any_of((\&_access) x (1 + 2 * $self->{depth}), @nests)->($self);
}

1;
