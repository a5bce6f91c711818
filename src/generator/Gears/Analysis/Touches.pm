package Gears::Analysis::Touches;

# Finds a function's touches: the accesses and calls that may meet a data gear which has been handed on.
# Code is *exposed* from a hand-on up to the next gears_wait. The runtime decides the rest, by address.
# A touch is {loops, token} and one of:
#   access           an access of Effects
#   call, pointers   a call of a function with no body to follow, and what it touches (see Touches::Library)
#   call, mention, callee   a function of the file, whose touching copy must be called (see Touches::Functions)
#                           For a `spawn`, that is only if anything is handed on
# `loops` are the enclosing loops that hand nothing on, outermost first.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects            qw(effects_of function_effects);
use Gears::Analysis::Origins            qw(base_of makes_data_gear origin_of stored_pointers);
use Gears::Analysis::Touches::Functions qw(followed_callee is_edited_in_place);
use Gears::Analysis::Touches::Library   qw(touched_pointers);
use Gears::Front::Semantics::Types      qw(element_of is_void);
use Gears::Front::Survey;
use Gears::Front::Tree qw(is_null nodes_in whole);

our @EXPORT_OK = qw(touches_of hands_on may_be_wrapped);

my %RULE = (
    access => \&_access,
    call   => \&_call,
    start  => sub ($self, $event) { _hand_on($self) if _starts_with_data($event->{start}) },
    arms   => \&_arms,
    loop   => \&_loop,
    jump   => sub ($,     $) { },
    label  => sub ($self, $) { _hand_on($self) if $self->{was_exposed} },
    assign => \&_assign,
    count  => sub ($, $) { },
);

# An ordinary function may be entered exposed. A gear never is, as its claims have waited.
sub touches_of ($program, $item) {
    my ($function, $effects) = ($item->{function}, function_effects($item->{function}));
    my $self = _new($program, $item);
    $self->{is_exposed}  = !$function->{declaration} && $function->{symbol}{name} ne 'main';
    $self->{was_exposed} = $self->{is_exposed} || _hands_on($self, $effects->{flow});
    return if !$self->{was_exposed};
    _follow($self, $effects->{flow});
    _wrapped_variables($self, $function->{body})
        if $effects->{references}{gears_wrap_at} || $item->{lifetimes} || $program->{is_claimed};
    return @{$self->{touches}};
}

# Whether evaluating the node may hand anything on.
sub hands_on ($program, $item, $node) { return _hands_on(_new($program, $item), effects_of($node)->{flow}) }

sub _new ($program, $item) {
    my $gear = $item->{function}{declaration};
    return {
        program    => $program,
        item       => $item,
        only_reads => $gear && !(any { $_->{mode} ne 'in' } @{$gear->{signature}{data}}),
        touches    => [],
        loops      => [],
        hand_ons   => 0,
    };
}

sub _follow ($self, $events) {
    $RULE{$_->{kind}}->($self, $_) for @$events;
    return;
}

sub _hand_on ($self) {
    $self->{hand_ons}++;
    return $self->{is_exposed} = 1;
}

sub _starts_with_data ($call) {
    return 0 if $call->{verb} =~ /\A(?:join_)?goto\z/;
    return 1 if any { $_->{next} || $_->{parameter}{element} } @{$call->{arguments}};
    return any { _starts_with_data($_) } map { $call->{clauses}{$_} // () } qw(on_failure finally);
}

# A function of another file may start a task on what it is given.
sub _call_hands_on ($self, $call) {
    my $name = $call->{name};
    return 1 if ($call->{spawn} // {})->{is_task} && @{$call->{spawn}{claims}};
    return Gears::Analysis::CallGraph::is_starting_call($name) if ($name // '') =~ /\Agears_/;
    my $facts = Gears::Analysis::CallGraph::of_call($self->{program}, $name);
    return 1 if $facts->{starts} || $facts->{starts_by_call};
    return
           $facts->{calls_unknown}
        && $self->{item}{uses_gears}
        && any { _may_be_data($self, $_) } @{$call->{arguments}};
}

sub _hands_on ($self, $events) {
    return any {
              $_->{kind} eq 'start' ? _starts_with_data($_->{start})
            : $_->{kind} eq 'call'  ? _call_hands_on($self, $_)
            : $_->{kind} eq 'loop'  ? ($_->{hands_on} //= _hands_on($self, $_->{loop}))
            : $_->{kind} eq 'arms'
            && ($_->{hands_on} //= any { _hands_on($self, $_) } @{$_->{arms}})
    } @$events;
}

# A jump may pass over any gears_wait inside arms or a loop, so it counts only up to their end.
sub _arms ($self, $event) {
    my $before = $self->{is_exposed};
    for my $events (@{$event->{arms}}) {
        $self->{is_exposed} = $before;
        _follow($self, $events);
    }
    return $self->{is_exposed} = $before || _hands_on($self, [$event]);
}

sub _loop ($self, $event) {
    return _arms($self, {kind => 'arms', arms => [$event->{loop}]}) if $event->{is_once};
    my $hands_on = _hands_on($self, [$event]);
    _hand_on($self) if $hands_on;
    my $at_head = $self->{is_exposed};
    local $self->{loops} = $hands_on ? [] : [@{$self->{loops}}, $event->{node}];
    _follow($self, $event->{loop});
    return $self->{is_exposed} = $at_head;
}

# A variable that only ever holds the data gear that its declaration makes needs no test until the next hand-on.
sub _assign ($self, $event) {
    my ($symbol, $value) = @{$event}{qw(assign value)};
    return if !$value || $value != ($symbol->{initializer} // 0) || @{$symbol->{assigned}} > 1;
    return if $symbol->{is_addressed} || !makes_data_gear((base_of($value))[0]);
    return $self->{made_after}{$symbol} = $self->{hand_ons};
}

# See Lifetimes::Claims.
sub _is_claimed ($program, $symbol) {
    return $symbol->{is_claimed}
        || $symbol->{storage} eq 'static' && $program->{is_claimed} && $program->{is_claimed}->($symbol);
}

# A variable is handed on as a claim or by gears_wrap. A local's wrap is made by its function, or one that it calls.
sub may_be_wrapped ($program, $item, $symbol) {
    return 1                                                              if _is_claimed($program, $symbol);
    return Gears::Front::Survey::of($program)->{is_called}{gears_wrap_at} if $symbol->{storage} eq 'static';
    return $item->{reach}{wraps}
        && (_wrapped($item)->{$symbol} || any { $_->{item}{reach}{wraps} } @{$item->{uses}});
}

# The set of the roots that the function itself may wrap.
sub _wrapped ($item) {
    return $item->{wrapped} //= do {
        my @wraps =
            grep { ($_->{name} // '') eq 'gears_wrap_at' } @{function_effects($item->{function})->{calls}};
        my @pointers = map { $_->{arguments}[0] // () } @wraps;
        push @pointers, stored_pointers($item->{function}{body}) if any { !origin_of($_)->{roots} } @pointers;
        +{map { $_ => 1 } map { @{origin_of($_)->{roots} // []} } @pointers};
    };
}

sub _may_be_data ($self, $pointer) {
    return 0 if !element_of($pointer->{type}) || is_null($pointer) || $pointer->{kind} eq 'string';
    my $roots = origin_of($pointer)->{roots};
    return !$roots || any {
        $_->{storage} ? may_be_wrapped(@{$self}{qw(program item)}, $_) : ($_->{kind} // '') ne 'literal'
    } @$roots;
}

sub _may_wait ($self, $pointer, $writes) {
    return 0 if !_may_be_data($self, $pointer);
    my $symbol = (base_of($pointer))[0]{symbol};
    return 0 if $symbol && ($self->{made_after}{$symbol} // -1) == $self->{hand_ons};
    my $roots = origin_of($pointer)->{roots};
    return 1 if $writes || !$self->{only_reads} || !$roots;
    return any { !$_->{pointee_of} || !$_->{pointee_of}{parameter}{element} } @$roots;
}

sub _add ($self, $token, %touch) {
    return push @{$self->{touches}}, {%touch, token => $token, loops => $self->{loops}};
}

# A volatile or atomic object is made for sharing, and a signal handler may use it.
sub _access ($self, $access) {
    my $type = $access->{node}{type};
    return if !$self->{is_exposed} || is_void($type) || $type->{is_volatile} || $type->{is_atomic};
    return if !_may_wait($self, $access->{pointer}, $access->{write} || $access->{is_unsure});
    return _add($self, $access->{token}, access => $access);
}

# A variable that is claimed, or that the function wraps, may be touched by its name, with no pointer.
sub _wrapped_variables ($self, $body) {
    my ($is_wrapped, %is_no_use, %write, %used) = _wrapped($self->{item});
    for my $node (nodes_in($body)) {
        my $kind = $node->{kind};
        if ($kind eq 'address') { $is_no_use{whole($node->{operand})} = 1 }
        elsif ($kind eq 'measure') { $is_no_use{$_} = 1 for nodes_in($node) }
        elsif ($kind eq 'assign' || $kind eq 'step') {
            $write{whole($node->{left} // $node->{operand})} = $node;
        }
        $is_no_use{whole($node)} = 1  if $node->{type} && $node->{type}{of};
        $used{whole($node)} //= $node if $kind eq 'member';
        next                          if $kind ne 'variable' || $is_no_use{$node};
        next if !$is_wrapped->{$node->{symbol}} && !_is_claimed($self->{program}, $node->{symbol});
        _add($self, $node->{token}, access => {node => $used{$node} // $node, write => $write{$node}});
    }
    return;
}

sub _call ($self, $call) {
    my $name = $call->{name} // '';
    return $self->{is_exposed} = 0 if $name =~ /\Agears_(?:wait|shutdown)\z/;
    _touch_by_call($self, $call) if $self->{is_exposed} && $name !~ /\Agears_/ && !$call->{ends_claims};
    return _call_hands_on($self, $call) && _hand_on($self);
}

# A task sees nothing that its starter has handed on, so that is waited for first, unless it is claimed.
sub _touch_by_spawn ($self, $call, $spawn) {
    my %is_claimed = map { $_->{argument} => 1 } @{$spawn->{claims}};
    my @pointers   = map { +{%$_, factors => undef} }
        grep { !$is_claimed{$_->{pointer}} && _may_wait($self, @{$_}{qw(pointer writes)}) }
        touched_pointers($call);
    _add($self, $call->{token}, call => $call, pointers => \@pointers) if @pointers;
    my $callee =
        $spawn->{is_deep} && !%is_claimed && followed_callee(@{$self}{qw(program item)}, $call->{callee})
        or return;
    local $self->{loops} = [];
    return _add(
        $self, $call->{token},
        call    => $call,
        mention => $call->{callee},
        callee  => $callee,
        spawn   => $spawn
    );
}

sub _touch_by_call ($self, $call) {
    my $program = $self->{program};
    return _touch_by_spawn($self, $call, $call->{spawn}) if ($call->{spawn} // {})->{is_task};
    if (my $callee = followed_callee($program, $self->{item}, $call->{callee})) {
        return _follow_into($self, $call, $call->{callee}, $callee);
    }
    for my $argument (
        ($call->{name} // '') =~ /\A(?:qsort(?:_r)?|[bl]search|lfind)\z/ ? @{$call->{arguments}} : ())
    {
        _follow_into($self, $call, $argument, followed_callee($program, $self->{item}, $argument) // next);
    }
    my @pointers = grep { _may_wait($self, @{$_}{qw(pointer writes)}) } touched_pointers($call);
    return @pointers && _add($self, $call->{token}, call => $call, pointers => \@pointers);
}

sub _may_reach_data ($self, $call, $callee) {
    return 1 if any { _may_be_data($self, $_) } @{$call->{arguments}};
    require Gears::Analysis::Summaries;
    my $summary = Gears::Analysis::Summaries::function_summary($self->{program}, $callee);
    my @roots =
        ((map { values %$_ } @{$summary}{qw(reads writes)}), map { $_->{root} } values %{$summary->{folds}});
    return any { !ref || $_->{storage} && may_be_wrapped(@{$self}{qw(program item)}, $_) } @roots;
}

sub _follow_into ($self, $call, $mention, $callee) {
    return if !$callee->{reach}{uses_pointers} || is_edited_in_place($self->{program}, $callee);
    return if $mention == $call->{callee} && !_may_reach_data($self, $call, $callee);
    return _add($self, $call->{token}, call => $call, mention => $mention, callee => $callee);
}

1;
