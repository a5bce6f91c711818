package Gears::Backend::C::Signature;

# The C that stands for a signature: a typedef for each parameter, through which the C compiler checks
# arguments, and the struct of its values.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Text qw(c_string on_line);
use Gears::Backend::C::Type;
use Gears::Front::Signature;
use Gears::Front::Type;

sub argument_type ($signature, $parameter) {
    return "gears_argument_$parameter->{number}_of_$signature->{id}";
}

sub values_type ($signature) { return "struct gears_values_$signature->{id}" }

sub parameter_name ($parameter) { return $parameter->{name} // "gears_unnamed_$parameter->{number}" }

sub member ($parameter) { return "gears_$parameter->{number}" }

# These three give pieces, as Gears::Backend::C::File describes them, but none that %$written shows to be given
# already.
sub names ($signature, $written) {
    my $key = "names $signature->{id}";
    return if $written->{$key}++;
    my @parameters = @{$signature->{parameters}};
    return [$key, join '', map { _typedef($signature, $_) } @parameters],
        map { names($_->{signature}, $written) } grep { $_->{signature} } @parameters;
}

sub layout ($signature, $written) {
    my ($key, @names) = ("layout $signature->{id}", names($signature, $written));
    return @names if !@{$signature->{values}} || $written->{$key}++;
    my @members = map { argument_type($signature, $_) . ' ' . member($_) . ';' } @{$signature->{values}};
    return @names, [$key, on_line($signature->{token}, values_type($signature) . " { @members };")];
}

sub tags ($signature, $written) {
    return if $written->{"tags $signature->{id}"}++;
    return map { [$_, on_line($signature->{token}, "$_;")] }
        grep { !$written->{$_}++ } Gears::Backend::C::Type::tags($signature);
}

sub _typedef ($signature, $parameter) {
    my $name = argument_type($signature, $parameter);
    my $type = $parameter->{memo}{unqualified} //=
        Gears::Backend::C::Type::spell(Gears::Front::Type::unqualified($parameter->{type}), 'gears_declared');
    return on_line($parameter->{token},
        '__extension__ typedef ' . $type =~ s/gears_declared/$name/r . ' __attribute__((unused));');
}

sub assertion ($condition, $message) {
    return "__extension__ _Static_assert($condition, " . c_string($message) . ');';
}

# Assertions that $given starts with parameters of the types that $wanted has. Their modes are known to agree.
sub agreement ($given, $wanted, $problem) {
    return if $given == $wanted;
    my @assertions;
    for my $needs (@{$wanted->{parameters}}) {
        my $has = $given->{parameters}[$needs->{number} - 1];
        if ($has->{signature}) {
            push @assertions, agreement($has->{signature}, $needs->{signature}, $problem);
            next;
        }
        my $types   = argument_type($given, $has) . ', ' . argument_type($wanted, $needs);
        my $message = "$problem: " . Gears::Front::Signature::describe($has) . ' has another type';
        push @assertions, assertion("__builtin_types_compatible_p($types)", $message =~ tr/'//dr);
    }
    return @assertions;
}

1;
