package Gears::Analysis::Check::Parameters;

# The rules and warnings on what a gear's body does with its data parameters.

use Gears::Front::Pragmas;

use List::Util qw(reduce);

use Gears::Analysis::Check::DeviceForm;
use Gears::Analysis::Check::Uses qw(data_arguments library_parameters uses_by_call);
use Gears::Analysis::Origins     qw(base_of origin_of);
use Gears::Front::Diagnostic     qw(error_at);
use Gears::Front::Survey;
use Gears::Front::Tree qw(decimal);

my %FOLDS =
    ('+' => '+= -= ++ --', '*' => '*= /=', '&' => '&=', '|' => '|=', '^' => '^=', min => '', max => '');

sub check ($program, $warnings, $function, $effects) {
    my $gear = $function->{declaration}{gear};
    my @data = grep { defined $_->{name} } @{$function->{declaration}{signature}{data}};
    _check_untouched($effects, 'is only passed on',                         grep { $_->{is_passed} } @data);
    _check_untouched($effects, 'is on the device; use gears_opencl_buffer', @data)
        if Gears::Analysis::Check::DeviceForm::is_host($gear);
    _check_writes($effects) if grep { $_->{mode} eq 'in' } @data;
    my @symbols = map { $function->{scope}{$_->{name}} } @data;
    _check_output($warnings, $gear, $effects, $_) for grep { $_->{parameter}{mode} eq 'out' } @symbols;
    _check_reducer($program, $warnings, $gear, $effects, $_)
        for grep { $_->{parameter}{mode} eq 'reduce' } @symbols;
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

# Warns of a write that cannot be the reducer's fold, so that the result would depend on the schedule.
# A plain `=` is let through unless an iterated gear only ever overwrites fixed elements of a sum: setting a
# flag is a fold under the other operators, and an index may well have an element to itself.
sub _check_reducer ($program, $warnings, $gear, $effects, $symbol) {
    my $operator = $symbol->{parameter}{operator};
    my @writes   = grep { $_->{write} && ($_->{pointer}{symbol} // 0) == $symbol } @{$effects->{accesses}};
    my $overwrites =
        grep { $_->{write}{operator} eq '=' && (!$_->{index} || defined decimal($_->{index})) } @writes;
    my %is_fine = map { $_ => 1 } split ' ', $FOLDS{$operator};
    $is_fine{'='} =
           $operator !~ /[+^]/
        || _mentions($effects, $symbol) != $overwrites
        || !Gears::Front::Survey::of($program)->{may_iterate}{$gear->{name}};
    $warnings->give(
        reducer => $_,
        "'$_->{text}' does not fold into '$symbol->{name}', which is reduce($operator)"
    ) for grep { !$is_fine{$_->{text}} } map { $_->{write}{token} } @writes;
    return;
}

1;
