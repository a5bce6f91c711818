package Gears::Analysis::Check::Uses;

# What an expression or a call does with a pointer, as far as its own text shows.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Host::Primary;
use Gears::Front::Type;

# Functions of the C library that surely use what their pointers point to.
my $USES_MEMORY = qr/\A(?:mem|str|f?puts\z|fgets\z|[fp]?read\z|[fp]?write\z|qsort\z|bzero\z|sn?printf\z|ato)/;

# The arguments that the runtime needs to be data gears.
my %HELD_ARGUMENTS = (
    (map { ("gears_${_}_at" => [0]) } qw(keep release)),
    (map { ("gears_${_}_at" => [1]) } qw(put update)),
    gears_own_at => [0, 1]
);

# The variable or other node that a pointer is worked out from, then is_shifted and is_cast if so.
sub root ($node) {
    my %way;
    while ($node->{kind} ne 'variable') {
        my $kind = $node->{kind};
        if ($kind eq 'cast') { ($node, $way{is_cast}) = ($node->{operand}, 1) }
        else {
            my $inner = $kind eq 'offset' ? $node->{pointer} : _pointer_to_part($node) or last;
            ($node, $way{is_shifted}) = ($inner, 1);
        }
    }
    return ($node, %way);
}

# For &p[i], and for an array inside an element: p.
sub _pointer_to_part ($node) {
    if    ($node->{kind} eq 'address')                         { $node = $node->{operand} }
    elsif (Gears::Front::Type::kind($node->{type}) ne 'array') { return }
    $node = $node->{base} if $node->{kind} eq 'member';
    return $node->{kind} eq 'element' ? $node->{pointer} : undef;
}

sub is_new ($node) {
    return $node->{kind} eq 'new' || ($node->{name} // '') =~ /\Agears_(?:new_at|map_file)\z/;
}

sub gives_up_data ($function) {
    return grep { $function->{references}{"gears_${_}_at"} } qw(release put update);
}

# Each is { pointer, writes } or { pointer, is_held_only }.
sub of_call ($call) {
    my ($name, $arguments) = ($call->{name} // '', $call->{arguments});
    return
        map { +{pointer => $_, is_held_only => 1} } grep { defined } @{$arguments}[@{$HELD_ARGUMENTS{$name}}]
        if $HELD_ARGUMENTS{$name};
    return if !$call->{is_library} || $name !~ $USES_MEMORY;
    my ($types, @uses) = $call->{function}{parameters};
    for my $at (grep { $_ < @$arguments } keys @$types) {
        my $element = Gears::Front::Type::element($types->[$at]) or next;
        push @uses,
            {pointer => $arguments->[$at], writes => !Gears::Front::Type::has_qualifier($element, 'const')};
    }
    return @uses;
}

# All the pointers that a goto surely hands on: its own, its handlers', and those bound to continuations.
sub data_arguments ($call) {
    return _data_among(map { @{$_->{arguments}} } $call,
        map { $call->{clauses}{$_} // () } qw(on_failure finally));
}

sub _data_among (@arguments) {
    return map {
              $_->{next}                                    ? _data_among(@{$_->{next}{arguments} // []})
            : ($_->{form} // '') =~ /\A(?:whole|section)\z/ ? $_
            : ()
    } @arguments;
}

# { first, end } of a section that is written with plain numbers.
sub constant_range ($argument) {
    my ($section, @inner) = @{$argument->{sections}};
    my ($first, $count) =
        map { @$_ == 1 ? Gears::Front::Host::Primary::decimal($_->[0]) : undef } @{$section}{qw(first count)};
    return if @inner || !defined $first || !defined $count;
    return {first => $first, end => $first + $count};
}

1;
