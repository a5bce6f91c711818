package Gears::Analysis::Check::Uses;

# What a call of the C library, of the runtime or of a gear surely does with the pointers that it is given.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Types qw(element_of innermost);

our @EXPORT_OK = qw(library_parameters uses_by_call data_arguments);

# Functions of the C library that surely use what their pointers point to.
my $USES_MEMORY = qr/\A(?:mem|str|f?puts\z|fgets\z|[fp]?read\z|[fp]?write\z|qsort\z|bzero\z|sn?printf\z|ato)/;

# The arguments that the runtime needs to be data gears.
my %HELD_ARGUMENTS = (
    (map { ("gears_${_}_at" => [0]) } qw(keep release)),
    (map { ("gears_${_}_at" => [1]) } qw(put update)),
    gears_own_at => [0, 1]
);

# The parameters of the callee if a system header declares it, or else undef.
sub library_parameters ($call) {
    my $callee = $call->{callee};
    my $item   = $callee->{kind} eq 'function' && $callee->{symbol}{item};
    return $item && $item->{tokens}[0]{system} ? $callee->{type}{parameters} : undef;
}

# Each is { pointer, writes } or { pointer, is_held_only }.
sub uses_by_call ($call) {
    my ($name, $arguments, @uses) = ($call->{name} // '', $call->{arguments});
    return
        map { +{pointer => $_, is_held_only => 1} }
        grep { defined } map { $arguments->[$_] } @{$HELD_ARGUMENTS{$name}}
        if $HELD_ARGUMENTS{$name};
    my $parameters = $name =~ $USES_MEMORY && library_parameters($call) or return;
    for my $at (grep { $_ < @$arguments } keys @$parameters) {
        my $element = element_of($parameters->[$at]{type}) or next;
        push @uses, {pointer => $arguments->[$at], writes => !innermost($element)->{is_const}};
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

1;
