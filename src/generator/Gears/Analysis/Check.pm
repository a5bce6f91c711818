package Gears::Analysis::Check;

# Checks the rules of the language that need a whole function, or the whole file, to be known.
# The types of arguments are left to the C compiler.

use Gears::Front::Pragmas;

use Gears::Analysis::Arguments qw(classify_arguments);
use Gears::Analysis::CallGraph;
use Gears::Analysis::Check::DeviceForm;
use Gears::Analysis::Check::Parameters;
use autouse 'Gears::Analysis::Check::Sections' => qw(check_nested_sections);
use Gears::Analysis::Check::Uses       qw(data_arguments library_parameters);
use Gears::Analysis::Effects           qw(function_effects);
use Gears::Analysis::Origins           qw(origin_of);
use Gears::Front::Diagnostic           qw(error_at place_of);
use Gears::Front::Semantics::Signature qw(describe_parameter difference main_rule mode_text);
use Gears::Front::Semantics::Types     qw(holds);
use Gears::Front::Survey;
use Gears::Front::Tree qw(contains nodes_in);

sub check ($program, $warnings, @items) {
    @items = grep { $_->{uses_gears} } @items;
    Gears::Analysis::CallGraph::analyse($program, grep { $_->{function} } @items);
    for my $item (@items) {
        _check_declaration($program, $_) for @{$item->{declarations} // []};
        _check_needs($item);
        my $function = $item->{function} or next;
        my $effects  = function_effects($function);
        classify_arguments($program, $warnings, $item,
            map { _claimed(@{$_->{arguments}}) } @{$effects->{starts}});
        for my $call (@{$effects->{starts}}) {
            _check_call($program, $item, $call);
            _check_indices($program, $warnings, $call);
            check_nested_sections($warnings, $_)
                for grep { @{$_->{sections} // []} > 1 } data_arguments($call);
            _check_remote($call) if $call->{clauses}{on};
        }
        if ($function->{spawns}) {
            require Gears::Analysis::Spawns;
            Gears::Analysis::Spawns::analyse($program, $item, $warnings);
        }
        _check_freeing($_) for grep { ($_->{name} // '') =~ /\A(?:free|realloc)\z/ } @{$effects->{calls}};
        Gears::Analysis::Check::Parameters::check($program, $warnings, $function, $effects)
            if $function->{declaration};
        next
            if !grep { $effects->{references}{"gears_${_}_at"} } qw(release put update);
        require Gears::Analysis::Check::Flow;
        Gears::Analysis::Check::Flow::check($program, $warnings, $item, $effects);
    }
    return;
}

sub _check_declaration ($program, $declaration) {
    my ($gear, $signature) = @{$declaration}{qw(gear signature)};
    my $difference = $signature != $gear->{signature}
        && difference($signature, $gear->{signature});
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
    return error_at($gear->{token}, main_rule());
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

sub _check_freeing ($call) {
    return if !library_parameters($call) || !origin_of($call->{arguments}[0] // return)->{is_new};
    return error_at($call->{token},
        "cannot $call->{name} what new made: a data gear is freed by itself, or early by gears_release");
}

sub _check_call ($program, $item, $call) {
    my $start = $call->{verb} !~ /^(?:goto|join_goto)$/ && {%{$item->{reach}}{qw(waits wraps)}};
    _check_argument($_, $start) for @{$call->{arguments}};
    my $gear = $call->{target}{gear} or return;
    my ($iterate, $on) = @{$call->{clauses}}{qw(iterate on)};
    my $definition = ($iterate || $on) && $gear->{definition} or return;
    Gears::Analysis::CallGraph::analyse($program, $definition->{item})
        if $iterate && !$definition->{item}{reach};
    error_at($iterate->[0]{token},
        "gear '$gear->{name}' has a goto, or a par goto and no gears_index, so it cannot be iterated")
        if $iterate && !Gears::Analysis::CallGraph::can_iterate($definition->{item});
    if ($iterate) {
        require Gears::Analysis::Check::Conflicts;
        Gears::Analysis::Check::Conflicts::check($program, $gear, $iterate);
    }
    my $place = $on && $on->[0]{node}{kind} eq 'constant' ? $on->[0]{node}{symbol}{name} : '';
    my $cause =
        $definition->{device_form} ? 'a device has no reduce(combine, identity)' : 'it is not declared __gpu';
    error_at($on->[0]{token}, "gear '$gear->{name}' cannot run on GEARS_GPU, since $cause")
        if $place eq 'GEARS_GPU' && !$gear->{is_gpu};
    return if !Gears::Analysis::Check::DeviceForm::is_host($gear);
    error_at($iterate->[0]{token}, "gear '$gear->{name}' is __gpu(host), so it cannot be iterated")
        if $iterate;
    error_at($on->[0]{token}, "gear '$gear->{name}' is __gpu(host), so it cannot run on $place")
        if $place =~ /^GEARS_(?:CPU|BLOCKING)$/;
    return;
}

sub _check_indices ($program, $warnings, $call) {
    return if !Gears::Front::Survey::of($program)->{is_called}{gears_index};
    my $definition = ($call->{target}{gear} // return)->{definition} // return;
    require Gears::Analysis::Check::Sharing;
    return Gears::Analysis::Check::Sharing::check_start($program, $warnings, $call, $definition);
}

sub _receiver ($argument) {
    return describe_parameter($argument->{parameter}) . " of $argument->{target}{label}";
}

sub _check_remote ($call) {
    my $place = $call->{clauses}{on}[0]{node};
    return
        if contains($place, qr/conditional/) || !grep { ($_->{name} // '') eq 'gears_rank' } nodes_in($place);
    for my $argument (grep { !$_->{next} } @{$call->{arguments}}) {
        my $parameter = $argument->{parameter};
        next if !holds($parameter->{element} // $parameter->{type}, 'pointer');
        error_at($argument->{token},
            _receiver($argument) . " holds an untracked pointer, which means nothing on another rank");
    }
    return;
}

sub _bound_arguments ($next) {
    return $next->{branches} ? map { _bound_arguments($_) } @{$next->{branches}} : @{$next->{arguments}};
}

sub _claimed (@arguments) {
    return map {
              $_->{next}                                    ? _claimed(_bound_arguments($_->{next}))
            : ($_->{form} // '') =~ /\A(?:whole|section)\z/ ? $_
            : ()
    } @arguments;
}

# $start is false for a goto.
sub _check_argument ($argument, $start) {
    if ($argument->{next}) {
        _check_argument($_, $start) for _bound_arguments($argument->{next});
        return;
    }
    return if ($argument->{form} // '') =~ /^(?:take|peek)$/;
    my ($parameter, $node, $token) = @{$argument}{qw(parameter node token)};
    error_at($token, "a continuation cannot be given to " . _receiver($argument) . ", which is a value")
        if $node->{symbol} && $node->{symbol}{parameter} && $node->{symbol}{parameter}{signature};
    my $kind   = $parameter->{type}{kind};
    my $origin = $kind eq 'pointer' || $kind eq 'record' ? origin_of($node) : return;
    return if $origin->{kind} ne 'local' && $origin->{kind} ne 'data';
    my $outlives_task = $start && ($start->{waits} || !$parameter->{element} || $argument->{is_any_memory});
    error_at($token,
        "this pointer to the local '$origin->{name}' has no length; write a section, as in p[0:count]")
        if $origin->{kind} eq 'local'
        && !$origin->{is_literal}
        && $start
        && !$start->{wraps}
        && $parameter->{element}
        && !$argument->{is_any_memory};
    return _check_local($origin, $token, $outlives_task)                        if $origin->{kind} eq 'local';
    return $origin->{parameter} && _check_mode($origin->{parameter}, $argument) if $parameter->{element};
    return if $origin->{is_cast} || $kind ne 'pointer';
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
    return if $held->{mode} ne 'in' && $held->{mode} ne 'reduce';
    my ($has, $wants) = map { mode_text($_) } $held, $argument->{parameter};
    return if $has eq $wants;
    return error_at($argument->{token},
        "'$held->{name}' is held as '$has', so it cannot be handed on as '$wants' to "
            . _receiver($argument));
}

1;
