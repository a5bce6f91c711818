package Gears::Analysis::Lifetimes::Flow;

# A function's graph of control flow, as far as tasks go. A *point* is a stretch of code up to the next call or
# branch, and lists its `next` and `previous` points. gears_wait cuts the graph. A point is
#   is_open      if a task that the function or its callees started may be unfinished there
#   is_entered   if no gears_wait need have come since the function was entered
#
# A flow has its `exit` point, and these lists. Each entry has the `point` that it is in, and a call or a write
# ends that point.
#   accesses   {node, write, in_loop}: each read or write of an lvalue
#   calls      {node, after (a point), in_loop}
#   starts     {node, after}: each par goto or goto
#   locals     {symbol, declare, declaration, scope}; a parameter has no declaration
#   jumps      {node, scope, to}: each statement that jumps; `to` is the position that it goes to, if known
#   entries    {from, to}: the positions between which a goto or a switch jumps
# A scope is {node, outer, exits}, where `exits` are the points from which it is left.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Origins::Aliases;
use Gears::Analysis::Origins::Slots qw(points_to_object);
use Gears::Front::Tree              qw(children is_null pointer_of whole);

our @EXPORT_OK = qw(flow_of spread);

my %RULE = (
    block       => \&_block,
    statements  => sub ($f, $node) { _block($f, $node->{body}, $node->{operand} // ()) },
    declaration => \&_declaration,
    address     => sub ($f, $node) { _locate($f, $node->{operand}) },
    call        => \&_call,
    binary      => \&_binary,
    if          => \&_if,
    conditional => \&_if,
    generic     => sub ($f, $node) { _arms($f, $node->{chosen} // @{$node->{arms}}) },
    for         => \&_for,
    do          => \&_do,
    switch      => \&_switch,
    case        => \&_case,
    label       => \&_label,
    goto        => \&_goto,
    opaque      => \&_opaque,
    cast        => \&_cast,
    new         => sub ($f, $node) { _visit($f, children($node)); _leave_scopes($f) if $node->{in_gear} },
    (map { $_ => \&_read } qw(variable element dereference member)),
    (map { $_ => \&_write } qw(assign step)),
    (map { $_ => \&_start } qw(start transfer)),
    (map { $_ => \&_return } qw(return fail)),
    (map { $_ => \&_break } qw(break continue)),
    (
        map {
            $_ => sub ($, $) { }
        } qw(number string constant measure unevaluated)
    ),
);

# $callee_of gives the item that a call surely goes to. With $may_start, one through a pointer may start a task.
sub flow_of ($item, $callee_of, $may_start) {
    return $item->{flow} if $item->{flow};
    $item->{flow} = {exit => {is_entered => 1, is_open => $item->{reach}{starts}}};    # for a recursion
    my $f = {item => $item, callee_of => $callee_of, may_start => $may_start, labels => {}};
    $f->{$_} = [] for qw(accesses calls starts locals jumps entries points escapes shifts);
    my $entry = $f->{point} = _point($f);
    $f->{exit} = _point($f);
    _block($f, $item->{function}{body});
    _link($f->{point}, $f->{exit});
    _resolve_gotos($f);
    $_->{is_entered} = 1 for spread(sub ($point) { @{$point->{next}} }, $entry);
    $_->{is_open} = 1 for spread(sub ($point) { @{$point->{next}} }, grep { $_->{is_open} } @{$f->{points}});
    return $item->{flow} = $f;
}

# The nodes, and all that $next leads to from them.
sub spread ($next, @pending) {
    my (@found, %is_found);
    while (my $node = pop @pending) {
        next if $is_found{$node}++;
        push @found,   $node;
        push @pending, $next->($node);
    }
    return @found;
}

sub _point ($f, @previous) {
    push @{$f->{points}}, my $point = {next => [], previous => []};
    _link($_, $point) for @previous;
    return $point;
}

sub _link ($from, $to) {
    push @{$from->{next}}, $to;
    return push @{$to->{previous}}, $from;
}

sub _advance ($f, @others) { return $f->{point} = _point($f, $f->{point}, @others) }

sub _add ($f, $list, %fields) {
    push @{$f->{$list}}, my $event = {point => $f->{point}, in_loop => $f->{in_loop}, %fields};
    return $event;
}

sub _visit ($f, @nodes) {
    for my $node (@nodes) {
        if (my $rule = $RULE{$node->{kind}}) { $rule->($f, $node) }
        else                                 { _visit($f, children($node)) }
    }
    return;
}

# ---- Memory ----

sub _locate ($f, $node) {
    my $whole = whole($node);
    return if $whole->{kind} eq 'variable';
    my $pointer = pointer_of($whole) // return _visit($f, $whole);
    _note_shift($f, $pointer) if $whole->{right} && !is_null($whole->{right});
    $pointer->{type}{to} ? _visit($f, $pointer) : _locate($f, $pointer);
    return _visit($f, $whole->{right} // ());
}

# A local scalar whose address is never taken is of no interest.
sub _is_private ($node) {
    my $symbol = $node->{symbol} // return 0;
    return $symbol->{storage} eq 'local' && !$symbol->{is_addressed} && !$symbol->{type}{record};
}

sub _read ($f, $node) {
    return if _is_private($node);
    _locate($f, $node);
    return $node->{type}{of} || $node->{type}{kind} eq 'void' || _add($f, accesses => node => $node);
}

sub _write ($f, $node) {
    my $target = $node->{left} // $node->{operand};
    _locate($f, $target);
    _visit($f, $node->{right} // ());
    _note_shift($f, $target) if $node->{operator} ne '=';
    return                   if _is_private($target);
    _add($f, accesses => node => $target, write => $node);
    return _advance($f);
}

# `shifts` are the pointers that arithmetic is done on, and `escapes` those that become integers or meet asm.
sub _note_shift ($f, @nodes) {
    return push @{$f->{shifts}}, grep { points_to_object($_->{type}) } @nodes;
}

sub _cast ($f, $node) {
    push @{$f->{escapes}}, $node->{operand}
        if $node->{type}{rank} && points_to_object($node->{operand}{type});
    return _visit($f, children($node));
}

sub _block ($f, $node, @value) {
    my $is_body = !$f->{scope};
    local $f->{scope} = {node => $node, outer => $f->{scope}, exits => []};
    _add($f, locals => symbol => $_, scope => $f->{scope})
        for grep { $_ && $_->{storage} }
        $is_body ? Gears::Analysis::Origins::Aliases::parameters_of($f->{item}{function}) : ();
    _visit($f, @{$node->{statements}}, @value);
    return push @{$f->{scope}{exits}}, $f->{point};
}

sub _declaration ($f, $node) {
    _visit($f, @{$node->{within} // []});
    for my $declare (grep { ($_->{symbol}{storage} // '') eq 'local' } @{$node->{statements}}) {
        _visit($f, $declare->{operand} // ());
        _add(
            $f, locals => symbol => $declare->{symbol},
            declare     => $declare,
            declaration => $node,
            %{$f}{scope}
        );
    }
    return;
}

# ---- Calls ----

sub _call ($f, $node) {
    _visit($f, $node->{callee}, @{$node->{arguments}});
    my $event  = _add($f, calls => node => $node);
    my $callee = $f->{callee_of}->($node);
    my $exit =
          $callee ? flow_of($callee, @{$f}{qw(callee_of may_start)})->{exit}
        : ($node->{name} // '') =~ /\Agears_(?:wait|shutdown)\z/ ? {}
        :   {is_entered => 1, is_open => !defined $node->{name} && $f->{may_start}};
    $event->{after} = $f->{point} = _point($f, $exit->{is_entered} ? $f->{point} : ());
    return $f->{point}{is_open} = $exit->{is_open};
}

sub _start ($f, $node) {
    _visit($f, children($node));
    my $event = _add($f, starts => node => $node);
    return _jump($f, $node, $f->{exit}) if $node->{kind} eq 'transfer';
    return ($event->{after} = _advance($f))->{is_open} = 1;
}

# ---- Control ----

sub _binary ($f, $node) {
    _note_shift($f, children($node)) if $node->{type}{to};
    _visit($f, $node->{left});
    return $node->{operator} =~ /\A(?:&&|\|\|)\z/
        ? _arms($f, $node->{right}, undef)
        : _visit($f, $node->{right});
}

sub _arms ($f, @arms) {
    my ($before, @ends) = $f->{point};
    for my $arm (@arms) {
        $f->{point} = _point($f, $before);
        _visit($f, $arm // ());
        push @ends, $f->{point};
    }
    return $f->{point} = _point($f, @ends);
}

sub _if ($f, $node) {
    _visit($f, $node->{condition});
    return _arms($f, @{$node}{qw(then else)});
}

sub _target ($f, $position) { return {point => _point($f), scope => $f->{scope}, position => $position} }

sub _for ($f, $node) {
    local $f->{scope} = {node => $node, outer => $f->{scope}, exits => []};
    _visit($f, $node->{start} // ());
    local @{$f}{qw(break continue in_loop)} =
        ((map { _target($f, $node->{last}) } 1 .. 2), $node);
    my $head = _advance($f);
    _visit($f, $node->{condition} // ());
    _link($f->{point}, $f->{break}{point}) if $node->{condition};
    _advance($f);
    _visit($f, $node->{body});
    _advance($f, $f->{continue}{point});
    _visit($f, $node->{next} // ());
    _link($f->{point}, $head);
    return push @{$f->{scope}{exits}}, $f->{point} = $f->{break}{point};
}

sub _do ($f, $node) {
    my $is_once = is_null($node->{condition});
    local @{$f}{qw(break continue in_loop)} =
        ((map { _target($f, $node->{last}) } 1 .. 2), $is_once ? $f->{in_loop} : $node);
    my $head = _advance($f);
    _visit($f, $node->{body});
    _advance($f, $f->{continue}{point});
    _visit($f, $node->{condition});
    _link($f->{point}, $head) if !$is_once;
    return _advance($f, $f->{break}{point});
}

sub _switch ($f, $node) {
    _visit($f, $node->{condition});
    local @{$f}{qw(break switch)} =
        (_target($f, $node->{last}), {point => $f->{point}, position => $node->{first}});
    _advance($f);
    _visit($f, $node->{body});
    return _advance($f, $f->{break}{point}, $f->{switch}{point});
}

sub _case ($f, $node) {
    my $switch = $f->{switch} // return;
    _add($f, entries => from => $switch->{position}, to => $node->{first});
    return _advance($f, $switch->{point});
}

sub _label ($f, $node) {
    return $f->{labels}{$node->{label}} = {point => _advance($f), position => $node->{first}};
}

sub _leave_scopes ($f, $kept = undef) {
    for (my $scope = $f->{scope}; $scope && $scope != ($kept // 0); $scope = $scope->{outer}) {
        push @{$scope->{exits}}, $f->{point};
    }
    return;
}

sub _jump ($f, $node, $point, $target = {}) {
    _add($f, jumps => node => $node, to => $target->{position}, %{$f}{scope});
    _leave_scopes($f, $target->{scope});
    _link($f->{point}, $point) if $point;
    return $f->{point} = _point($f);
}

sub _return ($f, $node) {
    _visit($f, children($node));
    return _jump($f, $node, $f->{exit});
}

sub _break ($f, $node) {
    my $target = $f->{$node->{kind}} // return;
    return _jump($f, $node, $target->{point}, $target);
}

sub _goto ($f, $node) { return _jump($f, $node, undef) }

# A computed goto may go to any label.
sub _opaque ($f, $node) {
    return if $node->{form} eq 'nested function';
    _visit($f, children($node));
    push @{$f->{escapes}}, grep { points_to_object($_->{type}) } children($node);
    return $node->{form} eq 'computed goto' && _link($f->{point}, $f->{anywhere} //= _point($f));
}

sub _resolve_gotos ($f) {
    for my $jump (grep { $_->{node}{kind} eq 'goto' } @{$f->{jumps}}) {
        my $label = $f->{labels}{$jump->{node}{label}} // next;
        _link($jump->{point}, $label->{point});
        _add($f, entries => from => $jump->{node}{first}, to => $jump->{to} = $label->{position});
    }
    for my $label ($f->{anywhere} ? values %{$f->{labels}} : ()) {
        _link($f->{anywhere}, $label->{point});
        _add($f, entries => from => 0, to => $label->{position});
    }
    return;
}

1;
