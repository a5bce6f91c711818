package Gears::Analysis::Check::Flow;

# Follows a function's flow (see Effects), and warns of a use of a data gear that has been put in a queue or
# released. Where it cannot tell what happens it forgets what it knows, so as to raise no false alarm.
#
# An object is what some pointers point into: { claims, is_own (only its maker's hold keeps it) }.
# A binding is a pointer's value: { object, is_shifted }.
# A claim is one put or release: verb, token, and epoch (a wait ends a put).
# A claim that is not made on every path has `certain_in`, the one arm in which it counts until the next jump.

use Gears::Front::Pragmas;

use Gears::Analysis::CallGraph;
use Gears::Analysis::Check::Uses qw(data_arguments uses_by_call);
use Gears::Analysis::Origins     qw(base_of makes_data_gear);

# Older claims are forgotten, and deeper loops passed over, which keeps the time linear.
my $MOST_CLAIMS = 16;
my $MOST_LOOPS  = 8;

my %RULE = (
    access => \&_access,
    call   => \&_call,
    start  => \&_start,
    count  => sub ($self, $event) { _use($self, $event->{count}, $event->{token}, {is_held_only => 1}) },
    assign => \&_assign,
    arms   => \&_arms,
    loop   => \&_loop,
    jump   => sub ($self, $event) { $self->{jumps}++; $self->{arm}{is_left} = 1 },
    label  => \&_label,
);

sub check ($program, $warnings, $item, $effects) {
    return if $item->{reach}{resists_inlining} || $item->{reach}{cleans_up};
    my $self = {program => $program, warnings => $warnings, bindings => {}, arm => _arm(), epoch => 0};
    @{$self}{qw(jumps calls keeps loops)} = (0) x 4;
    $self->{tasks_keep} = $effects->{references}{gears_release_at}
        && Gears::Analysis::CallGraph::tasks_may_keep($program, $item);
    return _follow($self, $effects->{flow});
}

sub _arm () { return {claims => [], assigned => []} }

sub _follow ($self, $events) {
    for my $event (@$events) {
        $RULE{$event->{kind}}->($self, $event) if !$self->{arm}{is_left} || $event->{kind} eq 'label';
    }
    return;
}

sub _label ($self, $event) {
    $self->{bindings} = {};
    $self->{arm}{is_left} = 0;
    return;
}

sub _arms ($self, $event) {
    my ($outer, @surviving) = $self->{arm};
    for my $events (@{$event->{arms}}) {
        my $arm = local $self->{arm} = _arm();
        _follow($self, $events);
        delete @{$self->{bindings}}{@{$arm->{assigned}}};
        my @claims = grep { !$_->{is_over}++ } @{$arm->{claims}};

        # Any call might be one that never returns.
        push @surviving, grep { $_->{jumps} == $self->{jumps} && $_->{calls} == $self->{calls} } @claims;
    }
    splice @surviving, 0, -$MOST_CLAIMS if @surviving > $MOST_CLAIMS;
    @{$_}{qw(is_over certain_in jumps)} = (0, $outer, $self->{jumps}) for @surviving;
    push @{$outer->{claims}}, @surviving;
    return;
}

# A loop is taken to run at least twice.
sub _loop ($self, $loop) {
    local $self->{loops} = $self->{loops} + 1;
    return _forget_changes($self, $loop) if $self->{loops} > $MOST_LOOPS;
    my ($arm, $first) = ($self->{arm}, scalar @{$self->{arm}{claims}});
    _forget_changes($self, $loop);
    _follow($self, $loop->{loop});
    my @claims = grep { !$_->{is_over} } @{$arm->{claims}}[$first .. $#{$arm->{claims}}];
    if    ($arm->{is_left})                                        { $_->{is_over} = 1 for @claims }
    elsif (@claims && !$self->{is_repeating} && !$loop->{is_once}) { _repeat($self, $loop, @claims) }
    $arm->{is_left} = 0;
    return _forget_changes($self, $loop);
}

# A condition in the body may hold in the first round alone, or in the last.
sub _repeat ($self, $loop, @claims) {
    local $self->{is_repeating} = 1;
    local $self->{jumps}        = $self->{jumps};
    my @uncertain = grep { $_->{certain_in} } @claims;
    my @certain   = grep { !$_->{certain_in} } @claims;
    $_->{is_over} = 1 for @uncertain;
    @{$_}{qw(certain_in jumps)} = ($self->{arm}, $self->{jumps}) for @certain;
    _follow($self, $loop->{loop});
    $_->{is_over} = 0 for @uncertain;
    delete $_->{certain_in} for @certain;
    return;
}

sub _forget_changes ($self, $loop) {
    my $changes = _changes($self, $loop);
    delete @{$self->{bindings}}{keys %{$changes->{assigned}}};
    _wait($self)     if $changes->{waits};
    $self->{keeps}++ if $changes->{keeps};
    return;
}

sub _changes ($self, $event) {
    return $event->{changes} if $event->{changes};
    my %changes = (assigned => {});
    my @pending = @{$event->{loop}};
    while (my $inner = pop @pending) {
        my $kind = $inner->{kind};
        if ($kind eq 'assign') { $changes{assigned}{$inner->{assign}} = 1 }
        elsif ($kind eq 'call') { $changes{$_} = 1 for _effects($self, $inner) }
        elsif ($kind eq 'arms') {
            push @pending, map { @$_ } @{$inner->{arms}};
        }
        elsif ($kind eq 'loop') { push @pending, @{$inner->{loop}} }
    }
    return $event->{changes} = \%changes;
}

sub _effects ($self, $call) {
    my $facts = Gears::Analysis::CallGraph::of_call($self->{program}, $call->{name});
    return qw(waits keeps) if $facts->{calls_unknown};
    return grep { $facts->{$_} } qw(waits keeps);
}

# A task that has been waited for may have taken a hold of its own.
sub _wait ($self) {
    $self->{epoch}++;
    $self->{keeps}++ if $self->{tasks_keep};
    return;
}

sub _assign ($self, $event) {
    my $binding = $event->{value} && _binding($self, $event->{value});
    $self->{bindings}{$event->{assign}} = $binding && {%$binding, $event->{is_step} ? (is_shifted => 1) : ()};
    push @{$self->{arm}{assigned}}, $event->{assign};
    return;
}

sub _binding ($self, $node) {
    my ($root, %way) = base_of($node);
    return {object => {is_own => 1, keeps => $self->{keeps}}, %way}
        if makes_data_gear($root);
    my $symbol = $root->{symbol};
    return if !$symbol || ($symbol->{storage} // '') ne 'local' || $symbol->{is_addressed};
    return if $symbol->{type}{kind} ne 'pointer';
    return if $symbol->{parameter} && $symbol->{parameter}{mode} eq 'reduce';
    return {%{$self->{bindings}{$symbol} //= {object => {}}}, %way, name => $symbol->{name}};
}

sub _claim ($self, $pointer, %claim) {
    my $binding = _binding($self, $pointer) or return;
    return if $binding->{is_shifted};
    $self->{has_made}{$claim{verb}} = 1;
    my $claim  = {%claim, %{$self}{qw(epoch jumps calls)}};
    my $claims = $binding->{object}{claims} //= [];
    shift @$claims if push(@$claims, $claim) > $MOST_CLAIMS;
    push @{$self->{arm}{claims}}, $claim;
    return;
}

sub _start ($self, $event) {
    _use($self, $_->{node}, $_->{token}, {is_held_only => 1})
        for $self->{has_made} ? data_arguments($event->{start}) : ();
    return;
}

sub _access ($self, $access) {
    return if $access->{is_unsure} || !$self->{has_made};
    return _use($self, $access->{pointer}, $access->{token}, {writes => $access->{write}});
}

sub _call ($self, $call) {
    my ($name, $token) = ($call->{name} // '', $call->{token});
    _use($self, $_->{pointer}, $token, $_) for uses_by_call($call);
    $self->{calls}++                               if $name !~ /\Agears_\w+_at\z/;
    _release($self, $call->{arguments}[0], $token) if $name eq 'gears_release_at' && @{$call->{arguments}};

    # The task that takes it from the queue may only read it, so only a later write is sure to conflict.
    _claim($self, $call->{arguments}[1], verb => 'handed on', token => $token)
        if $name =~ /\Agears_(?:put|update)_at\z/ && @{$call->{arguments}} > 1;
    $_ eq 'waits' ? _wait($self) : $self->{keeps}++ for _effects($self, $call);
    return;
}

sub _release ($self, $pointer, $token) {
    my $object = (_binding($self, $pointer) // return)->{object};
    return if !$object->{is_own} || $object->{keeps} != $self->{keeps};
    return _claim($self, $pointer, verb => 'released', token => $token);
}

# $use is { writes }, or { is_held_only } if it needs the data gear but not its elements.
sub _use ($self, $pointer, $token, $use) {
    return if !$self->{has_made} || $use->{is_held_only} && !$self->{has_made}{released};
    my $binding = _binding($self, $pointer) or return;
    for my $claim (reverse @{$binding->{object}{claims} // []}) {
        next if !_is_in_force($self, $claim) || $claim->{verb} ne 'released' && !$use->{writes};
        my $action = $use->{is_held_only} ? 'used' : $use->{writes} ? 'written' : 'read';
        return $self->{warnings}->give($claim->{verb} =~ tr/ /-/r,
            $token, "'$binding->{name}' is $action after it was $claim->{verb} at line $claim->{token}{line}")
            if !$self->{is_reported}{$claim->{token}}++;
        return;
    }
    return;
}

sub _is_in_force ($self, $claim) {
    return 0 if $claim->{is_over} || ($claim->{verb} ne 'released' && $claim->{epoch} != $self->{epoch});
    return !$claim->{certain_in}
        || ($claim->{certain_in} == $self->{arm} && $claim->{jumps} == $self->{jumps});
}

1;
