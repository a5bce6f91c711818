package Gears::Transform::Device::Parameters;

# Makes the device's function for a gear, and refuses the parameters that cannot travel to a device.
# A data parameter gains `mode` and `data_position`, and perhaps `has_rows`. `values` is the struct of the others, if there are any.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Layout   qw(record_of size_of);
use Gears::Front::Semantics::Problems qw(raise refuse);
use Gears::Front::Semantics::Rows     qw(row_types);
use Gears::Front::Semantics::Types    qw(basic callable holds is_pointer);
use Gears::Front::Tree                qw(node);

our @EXPORT_OK = qw(gear_function);

# NVIDIA's limit. Each data parameter takes three 8-byte arguments, and so do the extents.
my $MOST_ARGUMENT_BYTES = 4096;

sub gear_function ($lowering, $definition) {
    my ($token, $signature) = @{$definition}{qw(token signature)};
    my @parameters = map  { _parameter($lowering, $signature, $_) } @{$signature->{parameters}};
    my @data       = grep { $_->{mode} } @parameters;
    my @members    = map  { +{%{$_}{qw(name type token)}} } grep { !$_->{mode} } @parameters;

    # Aligning the struct to 8 bytes pads it as the runtime does.
    my $values = @members ? record_of('values', $token, \@members, least_alignment => 8) : undef;
    refuse($token, "take more than $MOST_ARGUMENT_BYTES bytes of arguments; put large values in a data gear")
        if ($values ? size_of($values, $token) : 0) + 24 * (@data + 1) > $MOST_ARGUMENT_BYTES;
    return node(
        function   => $token,
        name       => $definition->{gear}{name},
        type       => {kind     => 'function', result => basic('void')},
        source     => {function => $definition->{item}{function}},
        parameters => \@parameters,
        data       => \@data,
        values     => $values,
        needs_call => 1,
    );
}

sub _parameter ($lowering, $signature, $parameter) {
    my ($name, $token, $mode, $type) = @{$parameter}{qw(name token mode type)};
    refuse($token, "take the continuation '$name'")                             if $mode eq 'continuation';
    refuse($token, "take '$name' with 'pass': it has no goto to hand it on by") if $parameter->{is_passed};
    raise($type->{problem}) if $type->{problem};
    my $symbol = $lowering->symbol($signature->{scope}{$name}, $token);
    if ($mode eq 'value') {
        refuse($token, "take the function pointer '$name'") if callable($type);
        refuse($token, "take the untracked pointer '$name'; give it a mode, such as 'in'")
            if is_pointer($type);
        refuse($token, "take '$name': its type contains a pointer") if holds($type, 'pointer');
        return $symbol;
    }
    refuse($token, "take '$name': its elements contain a pointer") if holds($symbol->{type}{to}, 'pointer');
    $symbol->{has_rows} = 1 if row_types($symbol->{source}{type});
    @{$symbol}{qw(mode data_position)} = ($mode, $parameter->{slot});
    return $symbol;
}

1;
