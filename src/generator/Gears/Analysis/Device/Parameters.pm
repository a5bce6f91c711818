package Gears::Analysis::Device::Parameters;

# Makes a function symbol of a gear, and refuses the parameters that cannot travel to a device.
# A data parameter gains `mode` and `data_position`. `values` is the struct of the others, if there are any.

use v5.26;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Gears::Front::Semantics::Layout  qw(lay_out new_record);
use Gears::Front::Semantics::Refusal qw(refuse reject);
use Gears::Front::Tree    qw(node);
use Gears::Front::Semantics::Types   qw(basic holds_pointer is_pointer pointer_to qualified size_of);
use Gears::Front::Unit;

our @EXPORT_OK = qw(gear_function);

# NVIDIA's limit. Each data parameter takes three 8-byte arguments, and so do the extents.
my $MOST_ARGUMENT_BYTES = 4096;

sub gear_function ($file, $definition) {
    my ($token, @parameters) = $definition->{token};
    push @parameters, _parameter($file, $_, @parameters) for @{$definition->{signature}{parameters}};
    my @data = grep { $_->{mode} } @parameters;
    $data[$_]{data_position} = $_ for keys @data;
    my ($values) = _values($token, grep { !$_->{mode} } @parameters);
    refuse($token, "take more than $MOST_ARGUMENT_BYTES bytes of arguments; put large values in a data gear")
        if ($values ? size_of($values, $token) : 0) + 24 * (@data + 1) > $MOST_ARGUMENT_BYTES;
    return node(
        function    => $token,
        name        => $definition->{gear}{name},
        type        => {kind => 'function', result => basic('void'), parameters => \@parameters},
        parameters  => \@parameters,
        data        => \@data,
        values      => $values,
        body_tokens => [Gears::Front::Unit::body_tokens($definition->{item})],
        needs_call  => 1,
    );
}

sub _parameter ($file, $parameter, @earlier) {
    my ($name, $token, $mode) = @{$parameter}{qw(name token mode)};
    refuse($token, "take the continuation '$name'")                             if $mode eq 'continuation';
    refuse($token, "take '$name' with 'pass': it has no goto to hand it on by") if $parameter->{is_passed};
    refuse($token, "take '$name': its rows have a variable length; use an enum, a macro or a flat pointer")
        if $parameter->{body_type};
    my $parsed = $file->parser($parameter->{declaration})->parameter(@earlier);
    reject($token, "cannot read the declaration of '$name'") if ($parsed->{name} // '') ne $name;
    my $symbol = {%$parsed, declaration => $parameter->{declaration}};
    my $type   = $symbol->{type};

    if ($mode eq 'value') {
        refuse($token, "take the function pointer '$name'")
            if is_pointer($type) && $type->{to}{kind} eq 'function';
        refuse($token, "take the untracked pointer '$name'; give it a mode, such as 'in'")
            if is_pointer($type);
        refuse($token, "take '$name': its type contains a pointer") if holds_pointer($type);
        return $symbol;
    }
    reject($token, "'$name' has a mode, so it must be a pointer")  if !is_pointer($type);
    refuse($token, "take '$name': its elements contain a pointer") if holds_pointer($type->{to});
    $type = pointer_to(qualified($type->{to}, is_const => 1))      if $mode eq 'in';
    return {%$symbol, type => $type, mode => $mode};
}

# Aligning the struct to 8 bytes pads it as the runtime does.
sub _values ($token, @parameters) {
    return if !@parameters;
    my @members = map { +{%{$_}{qw(name type token)}} } @parameters;
    return lay_out(new_record('struct', 'values', $token), \@members, {least_alignment => 8});
}

1;
