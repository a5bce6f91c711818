package Gears::Analysis::Check;

# The rules of the language that need a whole function, or the whole file, to be known.
# The types of arguments are left to the C compiler.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Analysis::Check::DeviceForm;
use Gears::Analysis::Check::Flow;
use Gears::Analysis::Check::Reducer;
use Gears::Analysis::Check::Unwritten;
use Gears::Front::Diagnostic qw(error_at place_of);
use Gears::Analysis::Origins;
use Gears::Analysis::CallGraph;
use Gears::Front::Signature;
use Gears::Front::Type;

sub check ($program, $warnings, @items) {
    @items = grep { $_->{uses_gears} } @items;
    Gears::Analysis::CallGraph::analyse($program, grep { $_->{function} } @items);
    for my $item (@items) {
        _check_declaration($program, $_) for @{$item->{declarations} // []};
        _check_needs($item);
        my $function = $item->{function} or next;
        _check_function($program, $item, $_) for $function, @{$item->{nested_functions} // []};
        Gears::Analysis::Check::Unwritten::check($item, $warnings);
        Gears::Analysis::Check::Reducer::check($program, $item, $warnings);
        Gears::Analysis::Check::Flow::check($program, $item, $warnings);
    }
    return;
}

sub _check_declaration ($program, $declaration) {
    my ($gear, $signature) = @{$declaration}{qw(gear signature)};
    my $difference =
        $signature != $gear->{signature}
        && Gears::Front::Signature::difference($signature, $gear->{signature});
    error_at($declaration->{token},
              "gear '$gear->{name}' disagrees with its declaration at "
            . place_of($gear->{token})
            . ": $difference")
        if $difference;
    Gears::Analysis::Check::DeviceForm::check($program, $declaration) if $declaration->{device_form};
    _check_main($gear)                                                if $gear->{name} eq 'main';
    return;
}

sub _check_main ($gear) {
    my $modes = join ' ', map { $_->{mode} } @{$gear->{signature}{parameters}};
    return if ($modes eq '' || $modes eq 'value value') && !$gear->{is_static};
    return error_at($gear->{token}, $Gears::Front::Signature::MAIN_RULE);
}

sub _check_needs ($item) {
    for my $need (@{$item->{needs}}) {
        my $subject = $need->{subject};
        error_at($need->{token}, "static gear '$subject->{name}' is never defined")
            if $need->{what} eq 'gear' && $subject->{is_static} && !$subject->{definition};
        error_at($need->{token},
            "'$need->{token}{text}' is used before the types of its parameters are declared")
            if $need->{what} eq 'names' && !$item->{function} && $subject->{names_from} > $item->{position};
    }
    return;
}

sub _check_function ($program, $item, $function) {
    for my $call (@{$function->{calls} // []}) {
        _check_call($program, $item, $call);
        _check_remote($program, $call) if $call->{clauses}{on};
    }
    _check_freeing($_) for grep { $_->{name} =~ /\A(?:free|realloc)\z/ } @{$function->{library_calls} // []};
    my $declaration = $function->{declaration} or return;
    my @data        = @{$declaration->{signature}{data}};
    _check_untouched($function, 'is only passed on',                         grep { $_->{is_passed} } @data);
    _check_untouched($function, 'is on the device; use gears_opencl_buffer', @data)
        if Gears::Analysis::Check::DeviceForm::is_host($declaration->{gear});
    _check_writes($function) if grep { $_->{mode} eq 'in' } @data;
    return;
}

sub _check_freeing ($call) {
    return if !grep { $_->{is_new} } map { Gears::Analysis::Origins::of($_) } $call->{arguments}[0] // ();
    return error_at($call->{token},
        "cannot $call->{name} what new made: a data gear is freed by itself, or early by gears_release");
}

sub _parameter_behind (@origins) {
    return map { $_->{parameter} // () } @origins;
}

sub _check_writes ($function) {
    for my $write (grep { $_->{is_written} } @{$function->{touches} // []}) {
        my ($parameter) = _parameter_behind(Gears::Analysis::Origins::of($write->{pointer}));
        error_at($write->{is_written}, "cannot write to '$parameter->{name}', which is an 'in' parameter")
            if $parameter && $parameter->{mode} eq 'in';
    }
    return;
}

sub _check_untouched ($function, $cause, @parameters) {
    my %is_barred = map  { $_ => 1 } @parameters or return;
    my @uses      = grep { !$_->{is_located} } @{$function->{touches} // []};
    for my $call (grep { $_->{name} !~ /^gears_/ } @{$function->{library_calls} // []}) {
        my @named = grep { defined } @{$call->{arguments}}[0 .. $#{$call->{function}{parameters}}];
        push @uses, map { +{token => $call->{token}, pointer => $_} } @named;
    }
    for my $use (@uses) {
        my ($barred) =
            grep { $is_barred{$_} } _parameter_behind(Gears::Analysis::Origins::of($use->{pointer}))
            or next;
        error_at($use->{token}, "cannot use the elements of '$barred->{name}', which $cause");
    }
    return;
}

sub _check_call ($program, $item, $call) {
    my $outlives_task = $call->{verb} !~ /^(?:goto|join_goto)$/ && $item->{reach}{waits};
    _check_argument($_, $outlives_task) for @{$call->{arguments}};
    my $gear = $call->{target}{gear} or return;
    my ($iterate, $on) = @{$call->{clauses}}{qw(iterate on)};
    my $definition = ($iterate || $on) && $gear->{definition} or return;
    $program->parse_body($definition->{item}) if $iterate;
    error_at($iterate->[0]{token}, "gear '$gear->{name}' has a goto or par goto, so it cannot be iterated")
        if $iterate && $definition->{item}{function}{facts}{goes_on};
    my $place = $on ? join('', map { $_->{text} } @{$on->[0]{tokens}}) =~ tr/()//dr : '';
    error_at($on->[0]{token}, "gear '$gear->{name}' cannot run on GEARS_GPU, since it is not declared __gpu")
        if $place eq 'GEARS_GPU' && !$gear->{is_gpu};
    return if !Gears::Analysis::Check::DeviceForm::is_host($gear);
    error_at($iterate->[0]{token}, "gear '$gear->{name}' is __gpu(host), so it cannot be iterated")
        if $iterate;
    error_at($on->[0]{token}, "gear '$gear->{name}' is __gpu(host), so it cannot run on $place")
        if $place =~ /^GEARS_(?:CPU|BLOCKING)$/;
    return;
}

sub _receiver ($argument) {
    return Gears::Front::Signature::describe($argument->{parameter}) . " of $argument->{target}{label}";
}

sub _check_remote ($program, $call) {
    my $place = $call->{clauses}{on}[0]{tokens};
    return if !grep { $_->{text} eq 'gears_rank' } @$place;
    return if grep  { $_->{text} eq '?' } @$place;
    for my $argument (grep { !$_->{next} } @{$call->{arguments}}) {
        my $parameter = $argument->{parameter};
        next if !$program->holds($parameter->{element} // $parameter->{type}, 'pointer');
        error_at($argument->{token},
            _receiver($argument) . " holds an untracked pointer, which means nothing on another rank");
    }
    return;
}

sub _bound_arguments ($next) {
    return $next->{branches} ? map { _bound_arguments($_) } @{$next->{branches}} : @{$next->{arguments}};
}

sub _check_argument ($argument, $outlives_task) {
    if ($argument->{next}) {
        _check_argument($_, $outlives_task) for _bound_arguments($argument->{next});
        return;
    }
    return if ($argument->{form} // '') =~ /^(?:take|peek)$/;
    my ($parameter, $node, $token) = @{$argument}{qw(parameter node token)};
    error_at($token, "a continuation cannot be given to " . _receiver($argument) . ", which is a value")
        if $node->{symbol} && $node->{symbol}{parameter} && $node->{symbol}{parameter}{signature};
    my $kind = Gears::Front::Type::kind($parameter->{type});
    my ($origin) = $kind eq 'pointer' || $kind eq 'record' ? Gears::Analysis::Origins::of($node) : ()
        or return;
    return _check_local($origin, $token, $outlives_task) if $origin->{kind} eq 'local';
    return _check_mode($origin->{parameter}, $argument)  if $parameter->{element};
    return                                               if $origin->{is_cast} || $kind ne 'pointer';
    return error_at($token,
        _receiver($argument)
            . " has no mode, so it would not keep this data gear alive or in order; give it a mode, or cast");
}

sub _check_local ($origin, $token, $outlives_task) {
    error_at($token, 'cannot pass on the address of a compound literal, which dies before the gear runs')
        if $origin->{is_literal};
    return if $outlives_task;
    return error_at($token,
        "cannot pass on the address of the local '$origin->{name}', which dies when this body ends");
}

sub _check_mode ($held, $argument) {
    return if !$held || $held->{mode} !~ /^(?:in|reduce)$/;
    my ($has, $wants) = map { Gears::Front::Signature::mode($_) } $held, $argument->{parameter};
    return if $has eq $wants;
    return error_at($argument->{token},
        "'$held->{name}' is held as '$has', so it cannot be handed on as '$wants' to "
            . _receiver($argument));
}

1;
