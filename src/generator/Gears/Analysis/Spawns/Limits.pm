package Gears::Analysis::Spawns::Limits;

# Why a call after `par` cannot be a task with the same meaning.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first);

use Gears::Analysis::Effects        qw(function_effects);
use Gears::Analysis::Origins        qw(origin_of);
use Gears::Analysis::Origins::Slots qw(slots_of);
use Gears::Analysis::Spawns::Uses   qw(summary_of_uses);
use Gears::Front::Semantics::Types  qw(callable element_of is_record is_union is_void standard_name);
use Gears::Front::Tree              qw(nodes_in pointer_of whole);

our @EXPORT_OK = qw(obstacle_to);

my %CALLEE_FACT = (
    asks_index      => 'calls gears_index',
    sets_float_mode => 'may set the floating-point mode',
    starts_by_call  => 'starts tasks through the C API',
);

# The end of a sentence, or undef.
sub obstacle_to ($program, $item, $spawn) {
    my $function = $item->{function};
    my $survey   = $function->{spawn_limits} //= _survey($item);
    my $first    = $spawn->{statement}{first};
    return $survey->{obstacle} if $survey->{obstacle};
    return 'it is inside a statement expression'
        if any { $first > $_->{first} && $first < $_->{last} } @{$survey->{expressions}};
    return _of_callee($program, $spawn) // _of_arguments($survey, $spawn->{call})
        // _of_result($program, $survey, $spawn);
}

sub _survey ($item) {
    my ($function, $tokens) = @{$item}{qw(function tokens)};
    my @nodes  = nodes_in($function->{body});
    my @locals = (@{$function->{parameters}}, map { $_->{kind} eq 'declare' ? $_->{symbol} : () } @nodes);
    return {obstacle => 'its function has a nested function'}
        if any { ($_->{form} // '') eq 'nested function' } @nodes;
    return {obstacle => 'its function uses OpenMP'}
        if any { $_->{before} =~ /\#\s*pragma\s+(?:omp|acc)\b/ } @$tokens;
    return {
        expressions => [grep { $_->{kind} eq 'statements' } @nodes],
        is_local    => {map { $_->{name} => $_->{kind} } grep { defined $_->{name} } @locals},
    };
}

sub _of_callee ($program, $spawn) {
    my ($call, $callee) = @{$spawn}{qw(call callee)};
    my ($name, $type)   = ($call->{name} // '', callable($call->{callee}{type}));
    return 'the function has no declaration' if !$type;
    return "'$name' belongs to its caller's thread"
        if $name =~ /\A(?:gears_|__builtin_|fe[gs]et|pthread_|alloca\z)|[sl]\w*jmp|fork/;
    my ($given, $taken) = map { scalar @$_ } $call->{arguments}, $type->{parameters};
    return 'its arguments do not fit' if $given < $taken || $given > $taken && $type->{ending} eq 'void';
    return                            if !$callee;
    return "'$name' calls gears_wait" if _waits_for_all($callee, {});
    my $fact = first { $callee->{reach}{$_} } sort keys %CALLEE_FACT;
    return "'$name' $CALLEE_FACT{$fact}" if $fact;
    return                               if !$callee->{reach}{starts};
    my $summary    = summary_of_uses($program, $callee);
    my %is_claimed = map { $_->{argument} => 1 } @{$spawn->{claims}};
    my $has_others = $summary->{is_deep}
        || any { !$is_claimed{$_} && $_->{kind} ne 'string' && (element_of($_->{type}) || slots_of($_->{type})) }
        @{$call->{arguments}};
    return "'$name' may start a task on a data gear that the call does not claim"
        if $has_others && _hands_on_given($callee, {});
    return;
}

# An outlined `par for` comes with a gears_wait of its own. That, and one that a function with spawns discards, are meant
# for the function's own tasks.
sub _waits_for_all ($item, $is_seen) {
    return 0 if $is_seen->{$item}++ || !$item->{reach}{waits};
    my $effects = $item->{function} && !$item->{error} && function_effects($item->{function}) or return 1;
    my $names   = $effects->{references};
    my $own =
        $item->{function}{spawns}
        ? grep { $_->{kind} eq 'wait' } @{$item->{forms}}
        : grep { $_->{clauses}{gears_waited} } @{$effects->{starts}};
    return 1 if $names->{gears_shutdown} || ($names->{gears_wait} // 0) > $own;
    return any { _waits_for_all($_->{item}, $is_seen) } @{$item->{uses}};
}

sub _hands_on_given ($item, $is_seen) {
    return 0 if $is_seen->{$item}++ || !$item->{reach}{starts};
    my @arguments =
        $item->{function} ? map { @{$_->{arguments}} } @{function_effects($item->{function})->{starts}} : ();
    return (any { $_->{next} || $_->{parameter}{element} && !_is_own(origin_of($_->{node})) } @arguments)
        || any { _hands_on_given($_->{item}, $is_seen) } @{$item->{uses}};
}

sub _is_own ($origin) { return $origin->{is_new} || $origin->{kind} eq 'local' }

sub _of_arguments ($survey, $call) {
    my $type = callable($call->{callee}{type});
    return 'the type of the function is local to its caller'
        if !($call->{callee}{kind} eq 'function' && $call->{callee}{symbol}{item})
        && !_is_global($survey, $type);
    while (my ($at, $argument) = each @{$call->{arguments}}) {
        my $wanted = ($type->{parameters}[$at] // $argument)->{type};
        my $obstacle =
              (any { _is_literal_object($_) } nodes_in($argument)) ? 'has a compound literal'
            : $argument->{kind} eq 'type' || _is_list($wanted)     ? 'cannot be copied'
            : is_union($wanted) && !is_union($argument->{type})    ? 'cannot be copied'
            : !$type->{parameters}[$at]
            && !element_of($wanted)
            && !_is_global($survey, $wanted) ? 'has a type that is local to the function'
            : next;
        keys @{$call->{arguments}};
        return 'argument ' . ($at + 1) . " $obstacle";
    }
    return;
}

sub _is_list ($type) {
    return $type->{kind} eq 'unknown' && (!$type->{spelling} || $type->{spelling} =~ /va_list/);
}

sub _is_literal_object ($node) {
    return $node->{kind} eq 'literal' && $node->{type}{of}
        || $node->{kind} eq 'address' && whole($node->{operand})->{kind} eq 'literal';
}

sub _of_result ($program, $survey, $spawn) {
    my $symbol = $spawn->{declare} && $spawn->{declare}{symbol};
    my $target = $symbol || ($spawn->{write} // return)->{left};
    my $type   = $target->{type};
    return 'the type of its result is local to the function' if !_is_global($survey, $type);
    return 'it gives no value'                               if is_void($spawn->{call}{type}) || $type->{of};
    return 'only a plain number of up to 8 bytes can be folded into, and an integer only by integers'
        if !$symbol && $spawn->{write}{operator} ne '=' && !_can_fold($type, $spawn->{call}{type});
    if ($symbol) {
        my $specifiers = $spawn->{statement}{specifiers};
        return "'$symbol->{name}' cannot be set after its declaration"
            if %{$specifiers->{words}}
            || ($specifiers->{type}{spelling} // '') eq '__auto_type'
            || defined $symbol->{cleanup}
            || $type->{is_const}
            && ($type->{hides_qualifiers} || !$specifiers->{qualifiers} || $type->{to} && !$type->{spelling});
        return;
    }
    return 'its result has no address of its own' if $type->{is_const} || !_has_address($program, $target);
    return;
}

sub _can_fold ($type, $value) {
    return 0
        if !$type->{rank}
        || !$value->{rank}
        || ($type->{size} // 16) > 8
        || $type->{is_qualified}
        || $type->{rank} == 1;
    return $type->{kind} eq 'floating' || $value->{kind} eq 'integer';
}

sub _has_address ($program, $node) {
    return 1 if $node->{kind} eq 'variable' || $node->{kind} eq 'dereference';
    my $outer = pointer_of($node) // ($node->{kind} eq 'member' ? $node->{operand} : return 0);
    return $outer->{type}{to} || $outer->{type}{of} && _has_address($program, $outer)
        if $node->{kind} eq 'element';
    my $record = $node->{path} ? $outer->{type}{record} : return 0;
    return 0 if any { $_->{is_bit_field} || $_->{is_packed} } $record, @{$node->{path}};
    return !($program->unit->packs && $program->packing_at($record->{token}))
        && _has_address($program, $outer);
}

# Whether the type can be spelt at file scope.
sub _is_global ($survey, $type) {
    return 1 if standard_name($type) || $type->{enum};
    return 0 if $type->{record} && $type->{record}{is_local} || $type->{is_variable} || $type->{signature};
    my $spelling = $type->{spelling};
    return ($survey->{is_local}{$spelling} // '') ne 'typedef' if $spelling && !ref $spelling;
    return !any { $_->{text} eq '{' || !is_record($type) && $survey->{is_local}{$_->{text}} } @$spelling
        if ref $spelling eq 'ARRAY' && !_is_tagged($type);
    return 1 if is_record($type) || $type->{rank} && !$type->{is_extension};
    my @parts =
        (element_of($type) // $type->{result} // return 0, map { $_->{type} } @{$type->{parameters} // []});
    return !any { !_is_global($survey, $_) } @parts;
}

sub _is_tagged ($type) { return is_record($type) && defined $type->{record}{tag} }

1;
