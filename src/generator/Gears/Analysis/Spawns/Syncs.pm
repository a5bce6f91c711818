package Gears::Analysis::Spawns::Syncs;

# Finds where a function must wait for its spawns. It follows which of them may be *outstanding*, as a hash from a
# spawn's number to 1, or to 2 if there may be several from there. The result is a list of syncs, each a hash:
#   node, outstanding
#   when     `before` a statement or an expression, but for the calls in it that come `early`; at the `end` of a block; once a `return` has its value;
#            if a `new` fails; or if an address is found `within` what was given
#   tests    for the last, each {spawn, given, use, part}, where the part is the `extent`, the `start` or
#            the `base` of both. One with a `loop` is made before that

use Gears::Front::Pragmas;

use List::Util qw(any max min);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Spawns::Conflicts;
use Gears::Analysis::Spawns::Uses  qw(uses_in);
use Gears::Front::Semantics::Types qw(is_void);
use Gears::Front::Tree             qw(children contains is_null last_of nodes_in);

# Past these the function waits, which keeps the generator's time and its output linear.
my ($MOST_SITES, $MOST_TESTS) = (64, 32);

my $LEAVES =
    qr/\A(?:_?exit|_Exit|quick_exit|close|\w*longjmp\w*|pthread_exit|thrd_exit|v?fork|exec[lv]\w*|v?errx?|fe(?:set|update|hold)\w+|gears_(?:wait|shutdown|exit))\z/;

my %RULE = (
    block       => \&_block,
    sequence    => sub ($self, $node) { _statement($self, $_) for @{$node->{statements}} },
    declaration => \&_declaration,
    evaluate    => sub ($self, $node) { _expression($self, $node->{operand}) },
    if          => \&_if,
    for         => \&_for,
    do          => \&_do,
    switch      => \&_switch,
    case        => sub ($self, $) { _join($self, $self->{at_switch}) },
    label       => sub ($self, $node) {
        _join($self, $self->{entering}{$node->{label}});
        $self->{conflicts}->forget_fresh;
    },
    goto =>
        sub ($self, $node) { _jump($self, $node, $node->{label}, $self->{labels}{$node->{label}} // $node) },
    break    => sub ($self, $node) { _jump($self, $node, "break $self->{breaks}", $self->{breaks}) },
    continue => sub ($self, $node) {
        _jump($self, $node, 'continue ' . ($self->{loops}[-1] // ''), $self->{loops}[-1]);
    },
    return      => \&_return,
    transfer    => sub ($self, $node) { _sync($self, before => $node) },
    opaque      => sub ($self, $node) { _sync($self, before => $node) },
    unevaluated => sub ($,     $) { },
);

sub find ($program, $item, $warnings) {
    my $body  = $item->{function}{body};
    my @tasks = grep { $_->{is_task} } @{$item->{function}{spawns}} or return [];
    my $self  = {
        program   => $program,
        uses      => uses_in($program, $item),
        conflicts => Gears::Analysis::Spawns::Conflicts->new($program, $item, @tasks),
        labels    => {map { $_->{label} => $_ } grep { $_->{kind} eq 'label' } nodes_in($body)},
        tasks     => \@tasks,
        map { $_ => {} } qw(entering needed),
    };
    do {
        @{$self}{qw(has_grown outstanding syncs loops scopes breaks)} = (0, {}, [], [], [], '');
        @{$self}{qw(found has_company)}                               = ({}, {});
        _statement($self, $body);
        @{$self}{qw(has_grown entering needed)} = (1, {}, {%{$self->{needed}}, %{$self->{found}}})
            if %{$self->{found}};
    } while $self->{has_grown};
    $self->{conflicts}->warn_of_serial($warnings, $self->{has_company}) if $warnings;
    return $self->{syncs};
}

sub _has_task ($self, $node) {
    return
        any { $_->{statement}{first} >= $node->{first} && $_->{statement}{first} <= last_of($node) }
        @{$self->{tasks}};
}

sub _merged (@states) {
    my %merged;
    for my $state (grep { $_ } @states) {
        $merged{$_} = max($state->{$_}, $merged{$_} // 0) for keys %$state;
    }
    return \%merged;
}

sub _join ($self, @states) { return $self->{outstanding} = _merged($self->{outstanding}, @states) }

# Notes that control may go from here to a place that has been passed.
sub _enter ($self, $place) {
    my ($old, $now) = ($self->{entering}{$place} // {}, $self->{outstanding});
    return if !any { $now->{$_} > ($old->{$_} // 0) } keys %$now;
    return $self->{has_grown} = $self->{entering}{$place} = _merged($old, $now);
}

sub _sync ($self, $when, $node, %fields) {
    return if !%{$self->{outstanding}};
    push @{$self->{syncs}}, {when => $when, node => $node, outstanding => $self->{outstanding}, %fields};
    return $when eq 'within' || $when eq 'new' || ($self->{outstanding} = {});
}

# A sync that a use needs goes before its *anchor*, a statement or an expression that is sure to reach it. That takes
# another pass.
sub _anchored ($self, $node, $walk) {
    if ($self->{needed}{$node} && %{$self->{outstanding}}) {
        my @early = $node->{type} && !contains($node, qr/\A(?:literal|start)\z/) ? _early($self, $node) : ();
        _note_company($self, keys %{$self->{outstanding}}) if @early;
        _sync($self, before => $node, early => \@early);
    }
    local $self->{anchor} = $node;
    return $walk->($self, $node);
}

# C leaves the order of operands open, so in `a + f(x)` the call can come before the wait for a.
sub _early ($self, $node) {
    my ($kind, $operator) = ($node->{kind}, $node->{operator} // '');
    return $node
        if $kind eq 'call'
        && !is_void($node->{type})
        && !_is_of_library($node)
        && !any { _may_wait($self, $_) } nodes_in($node);
    return
           if $kind              !~ /\A(?:call|binary|unary|cast|assign)\z/
        || $operator             =~ /\A(?:&&|\|\|)\z/
        || ($node->{name} // '') =~ /\A__builtin/;
    return map { _early($self, $_) } children($node);
}

sub _is_of_library ($call) {
    my $symbol = $call->{callee}{symbol};
    return defined $call->{name}
        && (!$symbol || $call->{name} =~ /\Agears_/ || $symbol->{item} && $symbol->{item}{tokens}[0]{system});
}

sub _note_company ($self, @numbers) { return @{$self->{has_company}}{@numbers} = (1) x @numbers }

sub _may_wait ($self, $node) {
    return 1
        if $node->{kind} =~ /\A(?:statements|new|fail)\z/ || $node->{kind} eq 'call' && _leaves($self, $node);
    my ($is_sure, @tests) = $self->{conflicts}->at($node, undef, $self);
    return $is_sure || @tests;
}

# It goes further up to spare the spawns of a loop that $cause is not in, or since a spawn may want a lock.
sub _need ($self, $node, $cause = undef) {
    my $lock  = $self->{uses}->lock_at($node);
    my $at    = $cause && $cause->{statement}{first};
    my @loops = grep { $at && $at < $_->{first} && _is_anchor($_) && _has_task($self, $_) } @{$self->{loops}};
    my ($outer) = grep { $_ && !$self->{needed}{$_} } $loops[0], $lock && $self->{anchor_of}{$lock};
    $self->{found}{$_} = 1 for grep { !$self->{needed}{$_} } $outer // $self->{anchor};
    return $self->{outstanding} = {};
}

# ---- Statements ----

sub _statement ($self, $node) {
    return _anchored($self, $node, \&_spawn) if $node->{spawn} && $node->{spawn}{is_task};
    my $rule = $RULE{$node->{kind}} // return;
    return $rule->($self, $node);
}

sub _block ($self, $node) {
    local $self->{scopes} = [@{$self->{scopes}}, $node];
    _statement($self, $_) for @{$node->{statements}};
    return _sync($self, end => $node) if @{$self->{scopes}} == 1 || _ends_given($self, $node);
    return;
}

sub _ends_given ($self, $scope) {
    return $self->{conflicts}->ends_given($scope, $self->{outstanding}, $self->{loops}[-1]);
}

sub _declaration ($self, $node) {
    my @declared = grep { $_->{kind} eq 'declare' } @{$node->{statements}};
    my $is_plain = !@{$node->{within} // []}
        && !any { $_->{operand} && ($_->{operand}{kind} eq 'braces' || $_->{symbol}{type}{of}) } @declared;
    my $walk = sub ($, $) {
        _walk($self, $_) for @{$node->{within} // []};
        for my $each (grep { $_->{operand} && ($_->{symbol}{storage} // '') eq 'local' } @declared) {
            ($is_plain ? \&_expression : \&_walk)->($self, $each->{operand});
            $self->{conflicts}->note_assignment($each->{symbol}, $each->{operand});
        }
    };
    return
           $is_plain
        || $self->{is_hoisting}
        || $self->{is_starting} ? $walk->($self, $node) : _anchored($self, $node, $walk);
}

sub _arm ($self, $before, $node, $walk = \&_statement) {
    local $self->{is_hoisting} = 0;
    $self->{outstanding} = $before;
    $walk->($self, $node) if $node;
    return $self->{outstanding};
}

sub _if ($self, $node) {
    _expression($self, $node->{condition});
    my $before = $self->{outstanding};
    return $self->{outstanding} = _merged(map { _arm($self, $before, $node->{$_}) } qw(then else));
}

sub _switch ($self, $node) {
    _expression($self, $node->{condition});
    local @{$self}{qw(at_switch breaks)} = ($self->{outstanding}, $node);
    _arm($self, {}, $node->{body});
    return _join($self, $self->{at_switch}, delete $self->{entering}{"break $node"});
}

sub _for ($self, $node) {
    local $self->{scopes} = [@{$self->{scopes}}, $node];
    my $walk = sub ($, $) {
        if ($node->{start}) { local $self->{is_starting} = 1; _statement($self, $node->{start}) }
        _loop($self, $node, @{$node}{qw(condition body next)});
    };
    return _hoisting($self, $node, $walk);
}

sub _do ($self, $node) {
    return _hoisting($self, $node, sub ($, $) { _loop($self, $node, undef, @{$node}{qw(body condition)}) });
}

# What each turn of a loop would wait for is waited for before it, unless the loop spawns, can be jumped into,
# or follows a pragma.
sub _hoisting ($self, $node, $walk) {
    return $walk->($self, $node) if $self->{is_hoisting};
    local $self->{is_hoisting} = !_has_task($self, $node) && _is_anchor($node);
    return _anchored($self, $node, $walk);
}

sub _is_anchor ($loop) {
    return $loop->{is_anchor} //=
        $loop->{token}{before} !~ /pragma/ && !contains($loop, qr/\A(?:label|case)\z/);
}

sub _loop ($self, $node, $condition, $body, $next) {
    local @{$self}{qw(loops breaks)} = ([@{$self->{loops}}, $node], $node);
    $self->{conflicts}->enter_loop($node, $self->{outstanding}, _has_task($self, $node));
    _note_company($self, keys %{$self->{outstanding}});
    _join($self, $self->{entering}{$node});
    _sync($self, before => $condition) if $condition && $node->{start} && _ends_given($self, $node->{start});
    _expression($self, $condition)     if $condition;
    my $at_exit = $condition && $self->{outstanding};
    _statement($self, $body);
    _join($self, delete $self->{entering}{"continue $node"});
    if ($next) { local $self->{is_stepping} = 1; _expression($self, $next) }
    $at_exit = $self->{outstanding} if $node->{kind} eq 'do';
    _enter($self, $node)            if !$self->{is_hoisting} && ($node->{kind} ne 'do' || !is_null($next));
    return $self->{outstanding} = _merged($at_exit, delete $self->{entering}{"break $node"});
}

# $target is the label, or the statement that a break or continue belongs to.
sub _jump ($self, $node, $place, $target) {
    my $to = $target ? $target->{first} - ($node->{kind} eq 'break') : 0;
    _sync($self, before => $node)
        if any {
        ($to < $_->{first} || $to > $_->{last} || $node->{kind} eq 'goto' && $to < $node->{first})
            && _ends_given($self, $_)
        } @{$self->{scopes}};
    if ($node->{kind} eq 'goto') { _enter($self, $place) }
    else { $self->{entering}{$place} = _merged($self->{entering}{$place}, $self->{outstanding}) }
    return $self->{outstanding} = {};
}

sub _return ($self, $node) {
    my $value = $node->{operand};
    return _sync($self, before => $node) if !$value || !contains($value, qr/\Acall\z/);
    _expression($self, $value);
    return _sync($self, return => $node);
}

sub _spawn ($self, $node) {
    my ($spawn, $call) = ($node->{spawn}, $node->{spawn}{call});
    _walk($self, $_)
        for $spawn->{write} ? children($spawn->{write}{left}) : (), $call->{callee}, @{$call->{arguments}};
    _need($self, $call)
        if keys %{$self->{outstanding}} >= $MOST_SITES && !$self->{outstanding}{$spawn->{number}};
    _decide($self, $call, $spawn);
    $self->{conflicts}->note_spawn($spawn, $self->{loops});
    my $number = $spawn->{number};
    _note_company($self, $number, keys %{$self->{outstanding}})
        if %{$self->{outstanding}} || @{$spawn->{claims}};
    return $self->{outstanding} =
        {%{$self->{outstanding}}, $number => min(2, 1 + ($self->{outstanding}{$number} // 0))};
}

# ---- Expressions ----

sub _expression ($self, $node) {
    return $self->{is_hoisting} ? _walk($self, $node) : _anchored($self, $node, \&_walk);
}

sub _walk ($self, $node) {
    my $kind = $node->{kind};
    return                           if $kind eq 'measure' || $kind eq 'unevaluated';
    return _statements($self, $node) if $kind eq 'statements';
    my ($sure, @maybe) =
          $kind eq 'conditional' ? grep { $_ } @{$node}{qw(condition then else)}
        : $kind eq 'binary' && $node->{operator} =~ /\A(?:&&|\|\|)\z/ ? @{$node}{qw(left right)}
        :                                                               ();
    _walk($self, $_) for $sure // children($node);
    if (@maybe) {
        my $before = $self->{outstanding};
        _arm($self, $before, $_, \&_expression) for @maybe;
        $self->{outstanding} = $before;
    }
    $self->{anchor_of}{$node} = $self->{anchor} if $kind eq 'call';
    $self->{conflicts}->note_assignment($node->{left}{symbol}, $node->{right})
        if $kind eq 'assign' && $node->{left}{symbol};
    return                            if !%{$self->{outstanding}};
    return _sync($self, new => $node) if $kind eq 'new'                     && $node->{in_gear};
    return _need($self, $node)        if $kind eq 'fail' || $kind eq 'call' && _leaves($self, $node);
    _decide($self, $node);
    return ($kind eq 'start' || $kind eq 'call' && ($node->{name} // '') !~ /\A__builtin/)
        && _note_company($self, keys %{$self->{outstanding}});
}

sub _statements ($self, $node) {
    local $self->{scopes}      = [@{$self->{scopes}}, $node->{body}];
    local $self->{is_starting} = 0;
    my $before = $self->{outstanding};
    _arm(
        $self, $before, $node,
        sub ($, $) {
            _statement($self, $_) for @{$node->{body}{statements}};
            _expression($self, $node->{operand}) if $node->{operand};
        }
    );
    return $self->{outstanding} = $before;
}

sub _leaves ($self, $call) {
    my $name = $call->{name} // return 0;
    return $name =~ $LEAVES
        || Gears::Analysis::CallGraph::of_call($self->{program}, $name)->{sets_float_mode};
}

sub _decide ($self, $node, $spawn = undef) {
    return if !%{$self->{outstanding}};
    my ($cause, @tests) = $self->{conflicts}->at($node, $spawn, $self);
    return _need($self, $node, $cause)
        if $cause || @tests > $MOST_TESTS || @tests && $self->{uses}->lock_at($node);
    my @quiet = grep { _is_anchor($_) && !_has_task($self, $_) } @tests ? @{$self->{loops}} : ();
    $_->{loop} = $self->{conflicts}->steady_loop($_->{use}, @quiet) for grep { $_->{part} eq 'base' } @tests;
    return @tests && _sync($self, within => $node, tests => \@tests);
}

1;
