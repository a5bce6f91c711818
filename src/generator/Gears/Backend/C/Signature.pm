package Gears::Backend::C::Signature;

# Writes the C types for a gear's parameters: a typedef for each, through which the C compiler checks
# arguments, and a struct of those that are passed by value.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Backend::C::Type            qw(spell_unqualified tags_of);
use Gears::Front::Semantics::Signature qw(describe_parameter);
use Gears::Front::Text                 qw(c_string on_line);

our @EXPORT_OK = qw(
    argument_type values_type parameter_name value_member name_pieces layout_pieces tag_pieces assertion
    agreement
);

sub argument_type ($signature, $parameter) {
    return "gears_argument_$parameter->{number}_of_$signature->{id}";
}

sub values_type ($signature) { return "struct gears_values_$signature->{id}" }

sub parameter_name ($parameter) { return $parameter->{name} // "gears_unnamed_$parameter->{number}" }

sub value_member ($parameter) { return "gears_$parameter->{number}" }

# These three give pieces of C (see File), leaving out those that %$written shows to be given already.
sub name_pieces ($signature, $written) {
    my $key = "names $signature->{id}";
    return if $written->{$key}++;
    my @parameters = @{$signature->{parameters}};
    return [$key, join '', map { _typedef($signature, $_) } @parameters],
        map { name_pieces($_->{signature}, $written) } grep { $_->{signature} } @parameters;
}

sub layout_pieces ($signature, $written) {
    my ($key, @names) = ("layout $signature->{id}", name_pieces($signature, $written));
    return @names if !@{$signature->{values}} || $written->{$key}++;
    my @members =
        map { argument_type($signature, $_) . ' ' . value_member($_) . ';' } @{$signature->{values}};
    return @names, [$key, on_line($signature->{token}, values_type($signature) . " { @members };")];
}

sub tag_pieces ($signature, $written) {
    return if $written->{"tags $signature->{id}"}++;
    return map { [$_, on_line($signature->{token}, "$_;")] }
        grep { !$written->{$_}++ } tags_of($signature);
}

sub _typedef ($signature, $parameter) {
    my $name = argument_type($signature, $parameter);
    my $type = $parameter->{memo}{unqualified} //=
        spell_unqualified($parameter->{type}, 'gears_declared');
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
        my $message = "$problem: " . describe_parameter($has) . ' has another type';
        push @assertions, assertion("__builtin_types_compatible_p($types)", $message =~ tr/'//dr);
    }
    return @assertions;
}

1;
