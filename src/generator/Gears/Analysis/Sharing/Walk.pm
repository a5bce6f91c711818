package Gears::Analysis::Sharing::Walk;

# Runs a gear over abstract values (see Values), and lists what it does to memory that is not an index's own.
# A function is run once for each set of arguments, which gives an *instance*: {item, cells, events, result}.
# A cell holds all that a local has been given. An event, in the order of the text, is one of
#   {node, address, guard}   an access. A write has `write` and the `value` that it stores; it may also be
#                            `is_read`. One that a call or a lost pointer may make `is_unseen`
#   {call, instance, guard}
#   {synchronises}           something that may take or release a lock
# The guard is the strongest round it: 0, SAME_FOR_ALL or SINGLES_OUT.
# This module has the statements. Expressions has the rest.

use Gears::Front::Pragmas;

use parent qw(Gears::Analysis::Sharing::Expressions Gears::Analysis::Sharing::Calls);

use List::Util qw(max min);

use Gears::Analysis::Sharing::Values
    qw(COMPARED INDEX LOADED OPAQUE PERIODIC ROUND SAME_FOR_ALL SINGLES_OUT VARIES joined key_of pointing_at varying);
use Gears::Front::Tree qw(children);

my $MOST_PASSES = 12;

my %RULE = (
    (map { $_ => \&_sequence } qw(block sequence declaration)),
    (map { $_ => \&_loop } qw(for do)),
    (map { $_ => \&_leave_loop } qw(break continue)),
    evaluate => \&_evaluate,
    declare  => \&_declare,
    if       => \&_if,
    switch   => \&_switch,
    return   => \&_return,
    case     => sub ($,  $) { },
    label    => sub ($w, $) { $w->{instance}{has_label} = 1 },
    goto     => sub ($w, $) { $w->_widen(\$w->{instance}{jumps}, $w->control_since(0) | ROUND) },
);

# Gives the gear's instance. It `uses_index` if anything that it runs does.
sub of_gear ($class, $program, $item) {
    my $w       = bless {program => $program, roots => {}, root_count => 0, pass => 0}, $class;
    my @symbols = sort { $a->{parameter}{number} <=> $b->{parameter}{number} }
        grep { $_->{parameter} } @{$item->{function}{parameters}};
    my @arguments =
        map { $_->{parameter}{element} ? pointing_at($w->root(parameter => $_)) : varying(0) } @symbols;
    my $instance = $w->run({item => $item, is_gear => 1}, \@symbols, \@arguments);
    $instance->{uses_index} = $w->{uses_index};
    return $instance;
}

sub run ($w, $instance, $parameters, $arguments) {
    local @{$w}{qw(instance control guard left exits is_repeating is_unsettled pass)} =
        ($instance, [], 0, 0, \my $exits, 0, 0, $w->{pass});
    @{$instance}{qw(cells events jumps)} = ({}, [], 0);
    for my $at (keys @$parameters) {
        my $cell = $w->cell($parameters->[$at]);
        $cell->{value}     = $arguments->[$at] // varying(OPAQUE);
        $cell->{is_given}  = $instance->{is_gear} && !$parameters->[$at]{parameter}{element};
        $cell->{parameter} = $parameters->[$at]{parameter};
    }
    my $body = sub { $w->statement($instance->{item}{function}{body}) };
    $body->();
    if ($instance->{has_label}) {
        @{$instance->{events}} = ();
        $w->_until_settled($body);
    }
    return $instance;
}

sub statement ($w, $node) {
    my $rule = $RULE{$node->{kind}} // return $w->value($node);
    return $rule->($w, $node);
}

sub note ($w, %event) { return push @{$w->{instance}{events}}, {%event, guard => max(@{$w}{qw(guard left)})} }

# ---- Locals ----

sub cell ($w, $symbol) {
    return $w->{instance}{cells}{$symbol} //= {
        kind     => 'cell',
        number   => ++$w->{root_count},
        name     => $symbol->{name},
        instance => "$w->{instance}",
        depth    => scalar @{$w->{control}}
    };
}

sub control_since ($w, $depth) {
    my $by = $w->{instance}{jumps};
    $by |= $_ for @{$w->{control}}[$depth .. $#{$w->{control}}];
    return $by & (VARIES | ROUND);
}

sub get ($w, $cell) {
    $cell->{read_in} = $w->{pass};
    return $cell->{value} // varying(0);
}

# A local also depends on the conditions that it is set under, other than those round its declaration.
sub set ($w, $cell, $value) {
    my $control = $w->control_since($cell->{instance} eq $w->{instance} ? $cell->{depth} : 0);
    $value = {%$value, by => $value->{by} | $control} if $control;
    my $old = $cell->{value};
    my $new = $cell->{value} = $old ? joined($old, $value) : $value;
    $w->{is_unsettled} = 1
        if ($cell->{read_in} // -1) >= $w->{pass} && (!$old || $old != $new && key_of($old) ne key_of($new));
    return $value;
}

sub _declare ($w, $node) {
    my ($symbol, $operand) = @{$node}{qw(symbol operand)};
    return if ($symbol->{storage} // '') ne 'local';
    my $cell = $w->cell($symbol);
    $w->note(synchronises => 1) if defined $symbol->{cleanup};
    return $operand && $w->set($cell, $w->value($operand));
}

# ---- Statements ----

sub _sequence ($w, $node) {
    $w->statement($_) for children($node);
    return;
}

# OpenMP's `atomic` and `critical` are their own locks, and want the statement as it is written.
sub _evaluate ($w, $node) {
    my $token = $w->{instance}{item}{tokens}[$node->{first}];
    local $w->{is_under_pragma} = $token->{before} =~ /pragma\s+omp\b/ || $w->{is_under_pragma};
    return $w->value($node->{operand});
}

sub _widen ($w, $bits, $by) {
    $w->{is_unsettled} = 1 if $by & ~($$bits // 0);
    return $$bits |= $by;
}

# Only the outermost loop repeats, so that the time stays linear.
sub _until_settled ($w, $work) {
    return $work->() if $w->{is_repeating};
    local $w->{is_repeating} = 1;
    my ($events, $left) = ($w->{instance}{events}, $w->{left});
    my $count = @$events;
    for my $pass (1 .. $MOST_PASSES) {
        splice @$events, $count;
        @{$w}{qw(left is_unsettled pass)} = ($left, 0, ++$w->{passes});
        if ($pass == $MOST_PASSES) {
            $_->{value} = joined($_->{value} // (), varying(OPAQUE)) for values %{$w->{instance}{cells}};
        }
        $work->();
        last if !$w->{is_unsettled};
    }
    return;
}

# Runs $work where a test has come out so.
sub under ($w, $by, $guard, $work) {
    local $w->{guard} = max($w->{guard}, $guard);
    push @{$w->{control}}, $by;
    my $result = $work->();
    pop @{$w->{control}};
    return $result;
}

sub _loop ($w, $node) {
    $w->statement($node->{start}) if $node->{start};
    my $exits = \($w->{instance}{exits}{$node} //= ROUND);
    local @{$w}{qw(exits loop_depth)} = ($exits, scalar @{$w->{control}});
    my $round = sub {
        my ($value, $guard) = $node->{condition} ? $w->test($node->{condition}) : (varying(0), 0);
        $w->_widen($exits, $value->{by} & VARIES);
        $w->under(
            $$exits,
            $guard == SINGLES_OUT && $node->{kind} eq 'for' ? $guard : 0,
            sub { $w->statement($node->{body}); $node->{next} && $w->value($node->{next}) }
        );
    };
    return $w->_until_settled(sub { $w->under($$exits, 0, $round) });
}

sub _leave_loop ($w, $) { return $w->_widen($w->{exits}, $w->control_since($w->{loop_depth} // 0) & VARIES) }

sub _return ($w, $node) {
    my ($instance, $value) = ($w->{instance}, $w->value($node->{operand} // return));
    return $instance->{result} =
        joined($instance->{result} // (), {%$value, by => $value->{by} | $w->control_since(0)});
}

sub _switch ($w, $node) {
    my $value = $w->value($node->{condition});
    return $w->under($value->{by}, _guard($value, 1), sub { $w->statement($node->{body}) });
}

sub _ends_in_jump ($node) {
    $node = $node->{statements}[-1] // return 0 while $node->{statements};
    return ($node->{kind} eq 'evaluate' ? $node->{operand} : $node)->{kind} =~
        /\A(?:return|goto|break|continue|fail)\z/;
}

# What follows `if (i) return;` is as if in an `else`.
sub _if ($w, $node) {
    my $depth = @{$w->{control}};
    local $w->{guard} = $w->{guard};
    for (; $node && $node->{kind} eq 'if'; $node = $node->{else}) {
        my ($value, $if_true, $if_false) = $w->test($node->{condition});
        push @{$w->{control}}, $value->{by};
        $w->under(0, $if_true, sub { $w->statement($node->{then}) });
        $w->{left} = SINGLES_OUT
            if $if_false == SINGLES_OUT && _ends_in_jump($node->{then})
            || $if_true == SINGLES_OUT && $node->{else} && _ends_in_jump($node->{else});
        $w->{guard} = max($w->{guard}, $if_false);
    }
    $w->statement($node) if $node;
    return splice @{$w->{control}}, $depth;
}

# ---- Guards ----

# $is_narrow says that few indices may pass, if the test depends on nothing but the index.
sub _guard ($value, $is_narrow) {
    my $by = $value->{by};
    return SINGLES_OUT  if $by & OPAQUE;
    return SAME_FOR_ALL if !($by & VARIES);
    return $is_narrow && !($by & (LOADED | PERIODIC)) ? SINGLES_OUT : 0;
}

# Gives the value of a condition, and the guard that it is when it holds and when it does not.
sub test ($w, $node) {
    my $operator = $node->{kind} =~ /\A(?:binary|unary)\z/ ? $node->{operator} : '';
    return $w->test($node->{arguments}[0])
        if ($node->{name} // '') eq '__builtin_expect' && $node->{arguments};
    if ($operator eq '!') {
        my ($value, @guards) = $w->test($node->{operand});
        return varying($value->{by} | COMPARED), reverse @guards;
    }
    return _logical($w, $node, $operator eq '||') if $operator eq '&&' || $operator eq '||';
    return _comparison($w, $node)                 if $operator =~ /\A(?:[<>]=?|[=!]=)\z/;
    my $value = $w->value($node);
    return $value, _guard($value, $value->{by} & COMPARED), _guard($value, 1);
}

sub _logical ($w, $node, $is_or) {
    my ($left,  @one)   = $w->test($node->{left});
    my ($right, @other) = @{$w->under($left->{by}, $one[$is_or ? 1 : 0], sub { [$w->test($node->{right})] })};
    my @guards =
        $is_or
        ? (min($one[0], $other[0]), max($one[1], $other[1]))
        : (max($one[0], $other[0]), min($one[1], $other[1]));
    return varying($left->{by} | $right->{by} | COMPARED), @guards;
}

# `i < 1` and `i > n - 2` may single one index out, unlike `i < n` and `i > 0`.
sub _comparison ($w, $node) {
    my ($left, $right)     = map { $w->value($_) } children($node);
    my ($value, $operator) = (varying($left->{by} | $right->{by} | COMPARED), $node->{operator});
    my $is_of_truth = ($left->{by} | $right->{by}) & COMPARED;
    my @are_narrow  = (1, $is_of_truth);
    if ($operator =~ /[<>]/) {
        ($left, $right, $operator) = ($right, $left, $operator =~ tr/<>/></r) if !($left->{by} & INDEX);
        my $bound = $right->{number};
        @are_narrow = defined $bound ? ($bound <= 2, $bound > 2) : ($right->{by} & INDEX, 1);
    }
    @are_narrow = reverse @are_narrow if $operator =~ /[>!]/;
    return $value, map { _guard($value, $_) } @are_narrow;
}

1;
