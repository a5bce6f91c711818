package Gears::Analysis::Footprints::Loops;

# Loops, for Walk. The body is walked once, for an iteration whose number is an atom, the counter. A variable
# that takes the same step in every iteration is a polynomial in the counter; any other that changes is unknown.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any uniq);

use Gears::Analysis::Effects                 qw(effects_of);
use Gears::Analysis::Footprints::Paths       qw(extended);
use Gears::Analysis::Footprints::Polynomials qw(
    atoms_of constant difference level_of newest plus product substituted sum varying
);
use Gears::Analysis::Footprints::Ranges qw(fact);
use Gears::Analysis::Footprints::Values qw(unknown);
use Gears::Front::Semantics::Types      qw(is_bool);
use Gears::Front::Tree                  qw(children is_null nodes_in);

our @EXPORT_OK = qw(sure_nodes);

my $ALWAYS = {yes => {facts => [], suffices => []}};

sub for_loop ($w, $node) {
    local $w->{declared} = [];
    $w->statement($node->{start}) if $node->{start};
    _loop($w, $node, sub ($counter) { _iterations($w, $node, $counter) });
    return delete @{$w->{variables}}{@{$w->{declared}}};
}

sub do_loop ($w, $node) {
    my $once = sub {
        $w->statement($node->{body});
        $w->land($w->{continues});
        $w->value($node->{condition});
    };
    return _loop(
        $w, $node,
        sub ($counter) {
            $w->{path} = extended($w->{path}, $ALWAYS->{yes}, loop => {counter => $counter});
            $once->();
        }
    ) if !is_null($node->{condition});
    local @{$w}{qw(breaks continues)} = ([], []);
    return $w->enclosed(sub { $once->(); $w->land($w->{breaks}) });
}

sub _loop ($w, $node, $iterate) {
    my @parts   = map      { $node->{$_} // () } qw(condition body next);
    my @changes = grep     { $w->{variables}{$_->{symbol}} } @{effects_of(@parts)->{changed}};
    my @symbols = uniq map { $_->{symbol} } @changes;
    my %before  = map      { $_ => $w->get($_) } @symbols;
    $w->spend(($node->{last} - $node->{first}) / 8);
    my $counter = varying(low => 0, is_swept => 1);
    newest($counter)->{facts} = [fact($counter)];
    _forget($w, @changes);
    _induce($w, $node, $counter, \%before, @changes);
    my ($head, $jumps) = ($w->saved, $w->{jumps});
    local @{$w}{qw(breaks continues)} = ([], []);
    $iterate->(newest($counter));
    $w->{jumps} -= @{$w->{breaks}};
    $w->resume($head);
    $w->{path} = extended($w->{path}, {}) if $w->{jumps} != $jumps;
    return _forget($w, @changes);
}

# A pointer that only takes steps keeps its base. Whatever else is given to one is lost.
sub _forget ($w, @changes) {
    my %is_assigned = map { $_->{symbol} => 1 } grep { $_->{write}{operator} eq '=' } @changes;
    for my $symbol (uniq map { $_->{symbol} } @changes) {
        my $value = $w->get($symbol);
        my $base  = $value && !$is_assigned{$symbol} && $value->{base};
        $w->lose($value) if !$base;
        $w->{variables}{$symbol} = [$symbol, $base ? {base => $base, goals => []} : unknown($symbol->{type})];
        $w->{is_forgotten}{$symbol} = 1 if $is_assigned{$symbol};
    }
    return;
}

# The parts of a node that running it to its end is sure to evaluate, as far as is plain.
sub sure_nodes ($node) {
    my ($kind, $operator) = ($node->{kind}, $node->{operator} // '');
    return sure_nodes($node->{left})      if $operator eq '&&'      || $operator eq '||';
    return sure_nodes($node->{condition}) if $kind eq 'conditional' || $kind eq 'if';
    return
        if $kind !~
        /\A(?:block|evaluate|declar\w+|assign|step|binary|unary|comma|cast|element|dereference|member)\z/;
    return $node, map { sure_nodes($_) } children($node);
}

sub _induce ($w, $node, $counter, $before, @changes) {
    my %count;
    $count{$_->{symbol}}++ for @changes;
    my $may_skip = any { $_->{kind} =~ /\A(?:continue|goto)\z/ } nodes_in($node->{body});
    my %is_sure  = map { $_ => 1 } map { sure_nodes($_) } map { $node->{$_} // () } qw(condition next),
        $may_skip ? () : 'body';
    my %induced;
    for my $change (grep { $count{$_->{symbol}} == 1 && $is_sure{$_->{write}} } @changes) {
        my $symbol = $change->{symbol};
        my $start  = $before->{$symbol};
        next if !$start || !$start->{polynomial} || is_bool($symbol->{type});
        my ($step, @goals) = _step($w, $change, $start, level_of($counter)) or next;
        $induced{$symbol} = [
            $symbol,
            {
                %{$start}{base},
                polynomial => sum($start->{polynomial}, product($step, $counter)),
                goals      => \@goals
            }
        ];
    }
    return @{$w->{variables}}{keys %induced} = values %induced;
}

# What a change adds, and its goals, if that is the same in every iteration.
sub _step ($w, $change, $start, $level) {
    my ($symbol, $write) = @{$change}{qw(symbol write)};
    return
        if any { $_->{kind} =~ /\A(?:assign|step|call|statements)\z/ }
        $write->{right} ? nodes_in($write->{right}) : ();
    local $w->{is_quiet} = 1;
    my ($state, $any) = ($w->saved, varying());
    $w->{variables}{$symbol} = [$symbol, {%{$start}{base}, polynomial => $any, goals => [], is_exact => 1}];
    $w->value($write);
    my $after = $w->get($symbol);
    $w->resume($state);
    return if !$after || !$after->{polynomial} || ($after->{base} // 0) != ($start->{base} // 0);
    my $step = difference($after->{polynomial}, $any);
    return if level_of($step, map { $_->{polynomial} } @{$after->{goals}}) >= $level;
    return $step, uniq map { @{$_->{goals}} } $start, $after;
}

sub _iterations ($w, $node, $counter) {
    my ($outside, $jumps, $loop) = ($w->{path}, $w->{jumps}, {counter => $counter});

    # The condition is tested once more than the body runs.
    $w->{path} = extended($outside, $ALWAYS->{yes}, loop => {counter => $counter});
    my $test = $node->{condition} ? $w->test($node->{condition}) : $ALWAYS;
    _prove_by_induction($test->{yes}, $counter, $outside->{facts});
    my $side = {%{$test->{yes}}, facts => [map { ($_, _on_entry($_, $counter)) } @{$test->{yes}{facts}}]};
    $w->{path} = extended($outside, $w->{jumps} == $jumps ? $side : {%{$side}{facts}}, loop => $loop);
    $w->statement($node->{body});
    $w->land($w->{continues});
    $w->value($node->{next}) if $node->{next};
    return $loop->{is_regular} = $w->{jumps} == $jumps;
}

sub _is_plain_in ($polynomial, $counter) {
    my @newer = grep { $_->{level} >= $counter->{level} } atoms_of($polynomial);
    return @newer == 1 && $newer[0] == $counter;
}

# What the condition shows held in the first iteration too, which tells of a loop that never runs.
sub _on_entry ($fact, $counter) {
    return if !_is_plain_in($fact->{polynomial}, $counter) || $fact->{is_speculative};
    return fact(substituted($fact->{polynomial}, $counter, constant(0)), $fact->{goals});
}

# That `i` has not wrapped in `i < n` follows from the first iteration, and from `i < n` in the one before.
# The facts of one comparison share their list of goals.
sub _prove_by_induction ($side, $counter, $outer_facts) {
    my @facts = uniq map { @{$_ // []} } @{$side}{qw(facts suffices)};
    my $next  = plus({$counter->{letter} => 1}, 1);
    for my $goals (uniq map { $_->{goals} } @facts) {
        my @held = map { fact($_->{polynomial}) }
            grep { $_->{goals} == $goals && _is_plain_in($_->{polynomial}, $counter) } @facts;
        my $steps = sub ($polynomial) {
            return {polynomial => substituted($polynomial, $counter, constant(0)), facts => $outer_facts},
                {polynomial => substituted($polynomial, $counter, $next), facts => [@$outer_facts, @held]};
        };
        @$goals = map { _is_plain_in($_->{polynomial}, $counter) ? $steps->($_->{polynomial}) : $_ } @$goals;
    }
    return;
}

1;
