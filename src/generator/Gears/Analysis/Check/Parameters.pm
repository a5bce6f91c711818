package Gears::Analysis::Check::Parameters;

# The rules and warnings on what a gear's body does with its data parameters.

use Gears::Front::Pragmas;

use Gears::Analysis::Check::DeviceForm;
use Gears::Analysis::Check::Uses qw(data_arguments library_parameters uses_by_call);
use Gears::Analysis::Origins     qw(base_of origin_of);
use Gears::Front::Diagnostic     qw(error_at);

sub check ($program, $warnings, $function, $effects) {
    my $gear = $function->{declaration}{gear};
    my @data = grep { defined $_->{name} } @{$function->{declaration}{signature}{data}};
    _check_untouched($effects, 'is only passed on',                         grep { $_->{is_passed} } @data);
    _check_untouched($effects, 'is on the device; use gears_opencl_buffer', @data)
        if Gears::Analysis::Check::DeviceForm::is_host($gear);
    _check_writes($effects) if grep { $_->{mode} eq 'in' } @data;
    my @symbols = map { $function->{scope}{$_->{name}} } @data;
    _check_output($warnings, $gear, $effects, $_) for grep { $_->{parameter}{mode} eq 'out' } @symbols;
    return if !grep { $_->{mode} eq 'reduce' && !$_->{combine} && !$_->{is_passed} } @data;
    require Gears::Analysis::Check::Sharing;
    Gears::Analysis::Check::Sharing::warn_of_reducers($program, $warnings, $function->{declaration});
    return;
}

sub _check_writes ($effects) {
    for my $write (grep { $_->{write} } @{$effects->{accesses}}) {
        my $parameter = origin_of($write->{pointer})->{parameter} // next;
        error_at($write->{write}{token}, "cannot write to '$parameter->{name}', which is an 'in' parameter")
            if $parameter->{mode} eq 'in';
    }
    return;
}

sub _check_untouched ($effects, $cause, @parameters) {
    my %is_barred = map  { $_ => 1 } @parameters or return;
    my @uses      = grep { !$_->{is_unsure} } @{$effects->{accesses}};
    for my $call (grep { library_parameters($_) && $_->{name} !~ /^gears_/ } @{$effects->{calls}}) {
        push @uses, map { +{token => $call->{token}, pointer => $call->{arguments}[$_] // ()} }
            grep { $call->{arguments}[$_] } keys @{library_parameters($call)};
    }
    for my $use (@uses) {
        my $parameter = origin_of($use->{pointer})->{parameter} // next;
        error_at($use->{token}, "cannot use the elements of '$parameter->{name}', which $cause")
            if $is_barred{$parameter};
    }
    return;
}

sub _mentions ($effects, $symbol) {
    return scalar grep { $_ == $symbol } @{$effects->{named}};
}

# Warns of an `out` that the gear cannot write, since each mention of it only reads or counts it.
sub _check_output ($warnings, $gear, $effects, $symbol) {
    return if grep { $effects->{facts}{$_} } qw(fails writes_unseen touches_anything);
    my @searches = grep { ($_->{name} // '') !~ /chr|str\z|pbrk|strto/ } @{$effects->{calls}};
    my @pointers = (
        (map { $_->{pointer} } grep { !$_->{is_unsure} && !$_->{write} } @{$effects->{accesses}}),
        (
            map { $_->{pointer} }
            grep { !$_->{writes} && !$_->{is_held_only} } map { uses_by_call($_) } @searches
        ),
        (
            map      { $_->{node} }
                grep { $_->{parameter}{mode} eq 'in' }
                map  { data_arguments($_) } grep { $_->{verb} ne 'handler' } @{$effects->{starts}}
        ),
    );
    my $reads = grep { ((base_of($_))[0]{symbol} // 0) == $symbol } @pointers;
    return if _mentions($effects, $symbol) > $reads;
    my $does = $reads ? 'only reads' : 'never writes';
    return $warnings->give(
        unwritten => $symbol->{token},
        "gear '$gear->{name}' $does its 'out' parameter '$symbol->{name}'"
    );
}

1;
