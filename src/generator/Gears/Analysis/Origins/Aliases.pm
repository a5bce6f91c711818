package Gears::Analysis::Origins::Aliases;

# Origins across a whole file: where a pointer *may* come from, through members, arrays, calls and gotos.
# It is Steensgaard's analysis, so its time is about linear. Objects that one pointer may point to form a
# *class*, and the pointers that a class holds under one key (see Slots) point into one class.
#
# After `analyse`, a class has an `id`, the classes that it points `to` by key, and these facts:
#   locals     the local variables in it whose address is used
#   is_static, is_made (a data gear), is_other (any other object)
#   clearings  {function, node} for each write that may set a pointer to it to null
#   is_whole   a pointer to it is made from a whole array, not from &array[i]

use Gears::Front::Pragmas;

use Gears::Analysis::CallGraph;
use Gears::Analysis::Origins              qw(base_of makes_data_gear);
use Gears::Analysis::Origins::Slots       qw(key_of member_key points_to_object slots_of);
use Gears::Front::Semantics::Constants    qw(integer_constant);
use Gears::Front::Semantics::Initializers qw(resolved);
use Gears::Front::Semantics::Problems     qw(problem_of);
use Gears::Front::Semantics::Types        qw(element_of innermost is_void);
use Gears::Front::Tree                    qw(children is_null nodes_in whole without_casts);

my $MOST_TOKENS_OF_A_GLOBAL = 200;

my %FLOW = (
    assign      => \&_assign,
    declare     => \&_declare,
    call        => \&_call,
    element     => \&_object,
    dereference => \&_object,
    return      => sub ($self, $node) {
        my $result = $self->{function}{symbol} && $self->{function}{symbol}{type}{result};
        _store($self, _cell($self, "result $self->{function}"), $result, $node->{operand})
            if $result && $node->{operand};
    },
    (
        map {
            $_ => sub ($self, $node) { _start($self, $node->{call}) }
        } qw(start transfer)
    ),
);

# Which child gives a node its value.
my %VALUE = (
    cast        => sub ($node) { $node->{operand} },
    step        => sub ($node) { $node->{operand} },
    section     => sub ($node) { $node->{operand} },
    statements  => sub ($node) { $node->{operand} // () },
    comma       => sub ($node) { $node->{right} },
    assign      => sub ($node) { $node->{operator} eq '=' ? $node->{right} : $node->{left} },
    conditional => sub ($node) { ($node->{then} // $node->{condition}, $node->{else}) },
    generic     => sub ($node) { $node->{chosen} // @{$node->{arms}} },
    binary      => sub ($node) {
        grep { element_of($_->{type}) } children($node);
    },
);

# $is_indirect has the items that are used as values, and so may be reached through a pointer.
sub analyse ($class, $program, $items, $is_indirect) {
    my $self = bless {program => $program, cells => {}, facts => []}, $class;
    for my $item (@$items) {
        $self->{function} = $item->{function};
        _enter($self, $item, $is_indirect->{$item});
        ($FLOW{$_->{kind}} // next)->($self, $_) for nodes_in($item->{function}{body});
    }
    for my $fact (@{$self->{facts}}) {
        my ($cell, $name, $member) = @$fact;
        if   ($member) { _find($cell)->{$name}{$member} = $member }
        else           { _find($cell)->{$name}          = 1 }
    }
    return $self;
}

# ---- Questions, after the analysis ----

sub class_of_object ($self, $node) { return _find(_object($self, $node)) }

sub class_of_variable ($self, $symbol) { return _find(_variable($self, $symbol)) }

# What a pointer or an array points into.
sub target_of ($self, $node) { return _find(_pointee($self, $node)) }

sub targets_at ($self, $class, @keys) {
    return map { _find(_field($self, $class, $_)) } @keys;
}

sub all_targets ($self, $class) { return $self->targets_at($class, sort keys %{$class->{to}}) }

# The class of the slots of an argument of a goto.
sub class_of_argument ($self, $argument) { return _find(_cell($self, "argument $argument")) }

sub class_of_result ($self, $item) { return _find(_cell($self, "result $item->{function}")) }

sub statics ($self) {
    return map { _find($self->{cells}{$_}) } sort grep { /\Astatic / } keys %{$self->{cells}};
}

# The classes, and all that can be reached from them, by id.
sub reachable ($self, @pending) {
    my %found;
    while (my $class = pop @pending) {
        next if $found{$class->{id}};
        $found{$class->{id}} = $class;
        push @pending, $self->all_targets($class);
    }
    return \%found;
}

# ---- Classes ----

sub _new ($self, @facts) {
    my $cell = {id => ++$self->{count}, to => {}};
    push @{$self->{facts}}, map { [$cell, $_] } @facts;
    return $cell;
}

sub _cell ($self, $name) { return $self->{cells}{$name} //= _new($self) }

sub _find ($cell) {
    while (my $parent = $cell->{parent}) {
        $cell = $cell->{parent} = $parent->{parent} // $parent;
    }
    return $cell;
}

sub _field ($self, $cell, $key) { return _find($cell)->{to}{$key} //= _new($self) }

sub _unite (@pending) {
    while (my ($one, $other) = map { _find($_) } splice @pending, 0, 2) {
        next if $one == $other;
        ($one, $other) = ($other, $one) if keys %{$one->{to}} < keys %{$other->{to}};
        $other->{parent} = $one;
        push @pending, $one->{to}{$_} //= $other->{to}{$_}, $other->{to}{$_} for keys %{$other->{to}};
    }
    return;
}

sub _joined ($self, @cells) {
    _unite($cells[0], $_) for @cells[1 .. $#cells];
    return $cells[0] // _new($self, 'is_other');
}

sub _note ($self, $cell, @fact) {
    push @{$self->{facts}}, [$cell, @fact];
    return $cell;
}

# ---- Expressions ----

sub _variable ($self, $symbol) {
    return _cell($self, $symbol) if $symbol->{storage} eq 'local';
    my $name = 'static ' . ($symbol->{item} ? $symbol->{name} : "$symbol");
    return $self->{cells}{$name} if $self->{cells}{$name};
    my $cell = $self->{cells}{$name} = _new($self, 'is_static');
    _initialize_global($self, $cell, $symbol) if $symbol->{item} && slots_of($symbol->{type});
    return $cell;
}

sub _initialize_global ($self, $cell, $symbol) {
    my $item  = Gears::Analysis::CallGraph::meaning($self->{program}, $symbol->{name})->{item} // return;
    my $value = @{$item->{tokens}} < $MOST_TOKENS_OF_A_GLOBAL
        && eval { $self->{program}->definition($symbol)->{initializer} };
    local $self->{is_initial} = 1;
    return _fill($self, $cell, $symbol->{type}, $value) if $value;
    return map { _note($self, _field($self, $cell, $_), 'is_other') } _keys($symbol->{type});
}

# The class of an lvalue, or of the temporary that holds a struct.
sub _object ($self, $node) {
    my $kind = $node->{kind};
    return _variable($self, $node->{symbol}) if $kind eq 'variable';
    return _object($self, $node->{operand})  if $kind eq 'member';
    return $node->{object_class} //= _find_object($self, $node, $kind);
}

sub _find_object ($self, $node, $kind) {
    return _pointee($self, $node->{operand}) if $kind eq 'dereference';
    return ($node->{left}{type}{to} ? \&_pointee : \&_object)->($self, $node->{left}) if $kind eq 'element';
    return _result($self, $node)                                                      if $kind eq 'call';
    return _joined($self, map { _object($self, $_) } $VALUE{$kind}->($node))          if $VALUE{$kind};
    my $cell = _new($self, 'is_other');
    _fill($self, $cell, $node->{type}, $node->{operand}) if $kind eq 'literal';
    return $cell;
}

sub _pointee ($self, $node) { return $node->{target_class} //= _find_pointee($self, $node, $node->{kind}) }

sub _find_pointee ($self, $node, $kind) {
    return _new($self, 'is_made')                                             if makes_data_gear($node);
    return _new($self)                                                        if is_null($node);
    return _address($self, $node->{operand})                                  if $kind eq 'address';
    return _joined($self, map { _pointee($self, $_) } $VALUE{$kind}->($node)) if $VALUE{$kind};
    return _address($self, $node)                                             if $node->{type}{of};
    return _new($self, 'is_other')                                            if !$node->{type}{to};
    return _field($self, _object($self, $node), key_of($node));
}

# Through the address of a member that is a pointer, it is reached with no name.
sub _address ($self, $node) {
    my ($cell, $key, $whole) = (_object($self, $node), key_of($node), whole($node));
    _unite(map { _field($self, $cell, $_) } $key, '*') if $key ne '*' && innermost($node->{type})->{to};
    $whole = whole($whole->{left}) while $whole->{kind} eq 'element' && $whole->{left}{type}{of};
    my $symbol = $whole->{kind} eq 'variable' && $whole->{symbol};
    return $symbol && $symbol->{storage} eq 'local' ? _note($self, $cell, locals => $symbol) : $cell;
}

# ---- Flows ----

sub _keys ($type, $key = '*') {
    return map { @{$_->{keys}} } slots_of($type, $key);
}

sub _copy ($self, $to, $from, @keys) {
    return _unite(map { (_field($self, $to, $_), _field($self, $from, $_)) } @keys);
}

sub _store ($self, $cell, $type, $value, $key = '*') {
    return _copy($self, $cell, _object($self, $value), _keys($type)) if $type->{record};
    return                                                           if !points_to_object($type);
    my $target = _field($self, $cell, $key);
    _note($self, $target, 'is_whole')
        if without_casts($value)->{kind} ne 'address' && (base_of($value))[0]{type}{of};
    _clear($self, $value, $cell, $key) if is_null($value) && !$self->{is_initial};
    return _unite($target, _pointee($self, $value));
}

# If the braces cannot be resolved, any pointer in them may go to any slot.
sub _fill ($self, $cell, $type, $value) {
    my @keys = _keys($type) or return;
    my $list;
    return _fill_resolved($self, $cell, $type, $list, '*')
        if !problem_of(sub { $list = resolved($value, $type, \&integer_constant) });
    my (@pending, @targets) = $value;
    while (my $node = pop @pending) {
        if    ($node->{kind} =~ /\A(?:braces|designated)\z/) { push @pending, children($node) }
        elsif (element_of($node->{type}))                    { push @targets, _pointee($self, $node) }
        else { _copy($self, $cell, _object($self, $node), _keys($node->{type})) }
    }
    return _joined($self, @targets, map { _field($self, $cell, $_) } @keys);
}

sub _fill_resolved ($self, $cell, $type, $value, $key) {
    return _store($self, $cell, $type, $value, $key) if $value->{kind} ne 'list';
    for my $position (keys %{$value->{items}}) {
        my $member = $type->{record} && $type->{record}{members}[$position];
        my ($inner, $inner_key) =
            $member ? ($member->{type}, member_key($type, [$member])) : ($type->{of}, $key);
        _fill_resolved($self, $cell, $inner, $value->{items}{$position}, $inner_key) if slots_of($inner);
    }
    return;
}

sub _declare ($self, $node) {
    my ($symbol, $value) = @{$node}{qw(symbol operand)};
    return if !$symbol->{storage} || !slots_of($symbol->{type});
    my $cell = _variable($self, $symbol);
    _fill($self, $cell, $symbol->{type}, $value) if $value;
    my $cleanup = defined $symbol->{cleanup} && _defined($self, $symbol->{cleanup}) or return;
    return _unite($cell, _field($self, _variable($self, $cleanup->{parameters}[0] // return), '*'));
}

sub _assign ($self, $node) {
    my ($target, $value) = @{$node}{qw(left right)};
    return if $node->{operator} ne '=' || !slots_of($target->{type});
    my ($cell, $key) = (_object($self, $target), key_of($target));
    _clear($self, $node, $cell, grep { !_find(_object($self, $value))->{to}{$_} } _keys($target->{type}))
        if $value->{kind} eq 'literal' && $target->{type}{record};
    return _store($self, $cell, $target->{type}, $value, $key);
}

sub _clear ($self, $node, $cell, @keys) {
    return
        map { _note($self, _field($self, $cell, $_), clearings => {node => $node, %{$self}{function}}) }
        @keys;
}

# ---- Calls. Those through pointers meet their callees by the number of arguments. ----

sub _defined ($self, $name) {
    my $item = Gears::Analysis::CallGraph::meaning($self->{program}, $name)->{item} // return;
    return $item->{error} ? undef : $item->{function};
}

# A gear's parameters by position, with undef for one that has no name.
sub parameters_of ($function) {
    my $declaration = $function->{declaration} // return @{$function->{parameters}};
    return
        map { defined $_->{name} ? $function->{scope}{$_->{name}} : undef }
        @{$declaration->{signature}{parameters}};
}

sub _enter ($self, $item, $is_indirect) {
    my $function   = $item->{function};
    my @parameters = parameters_of($function);
    my $kind       = $function->{declaration} ? 'gear' : 'function ' . @parameters;
    while (my ($at, $symbol) = each @parameters) {
        my @keys = $symbol && $symbol->{storage} ? _keys($symbol->{type}) : () or next;
        my $cell = _variable($self, $symbol);
        _copy($self, $cell, _cell($self, "$kind $at"), @keys) if $is_indirect;
    }
    return if !$is_indirect || $function->{declaration};
    my @results = map { _cell($self, "result $_") } $function, $kind;
    return _copy($self, @results, _keys($function->{symbol}{type}{result}));
}

sub _call ($self, $call) {
    my $arguments = $call->{arguments};
    my $callee    = defined $call->{name} && _defined($self, $call->{name});
    while (my ($at, $argument) = each @$arguments) {
        next if $argument->{kind} eq 'type';
        my $parameter = $callee && $callee->{parameters}[$at];
        if ($parameter && $parameter->{storage}) {
            _store($self, _variable($self, $parameter), $parameter->{type}, $argument);
        }
        elsif (!defined $call->{name}) {
            my $type = $argument->{type}{of} ? {to => $argument->{type}{of}} : $argument->{type};
            _store($self, _cell($self, 'function ' . @$arguments . " $at"), $type, $argument);
        }
        elsif (element_of($argument->{type})) { _pointee($self, $argument) }
        elsif ($argument->{type}{record})     { _object($self, $argument) }
    }
    _clear($self, $call, _pointee($self, $arguments->[0]), _keys(element_of($arguments->[0]{type}) // {}))
        if ($call->{name} // '') =~ /\A(?:__builtin_)?(?:memset|bzero)\z/ && @$arguments;
    _copy_bytes($self, @$arguments) if ($call->{name} // '') =~ /\A(?:__builtin_)?mem(?:p?cpy|move)\z/;
    _unite(_field($self, _cell($self, 'static queues'), '*'), _pointee($self, $arguments->[1]))
        if ($call->{name} // '') =~ /\Agears_(?:put|update)_at\z/ && @$arguments > 1;
    return slots_of($call->{type}) && _object($self, $call);
}

sub _copy_bytes ($self, @arguments) {
    my @pointers = grep { $_ && element_of($_->{type}) } @arguments[0, 1];
    my @keys     = map  { _keys(element_of(without_casts($_)->{type}) // element_of($_->{type})) } @pointers;
    return @pointers == 2 && _copy($self, (map { _pointee($self, $_) } @pointers), @keys);
}

# A function with no body here may give back a pointer that it was given, as strchr and realloc do.
sub _result ($self, $call) {
    my $name = $call->{name} // return _cell($self, 'result function ' . @{$call->{arguments}});
    if (my $callee = _defined($self, $name)) { return _cell($self, "result $callee") }
    my ($cell, $given, $wanted) = (_new($self), $call->{arguments}[0], $call->{type}{to});
    my @targets = map { _note($self, _field($self, $cell, $_), 'is_other') } _keys($call->{type});
    my $element = $wanted && $given && $name !~ /dup\z/ && element_of($given->{type});
    _unite(@targets, _pointee($self, $given))
        if $element && @targets && (is_void($wanted) || $wanted->{kind} eq $element->{kind});
    return $cell;
}

sub _start ($self, $call) {
    _start($self, $_) for map { $call->{clauses}{$_} // () } qw(on_failure finally);
    return map                { _start($self, $_) } @{$call->{branches}} if $call->{branches};
    my $definition = ($call->{target}{gear} // {})->{definition};
    my @parameters = $definition ? parameters_of($definition->{item}{function}) : ();
    for my $argument (@{$call->{arguments}}) {
        if ($argument->{next}) { _start($self, $argument->{next}); next }
        my ($type, $at) = ($argument->{parameter}{type}, $argument->{parameter}{number} - 1);
        my @keys = _keys($type) or next;
        my $cell = _cell($self, "argument $argument");
        if (($argument->{form} // '') =~ /\A(?:take|peek)\z/) {
            _copy($self, $cell, _cell($self, 'static queues'), '*');
        }
        else { _store($self, $cell, $type, $argument->{node}) }
        next if $call->{target}{gear} && !$parameters[$at];
        _copy($self, $cell, $parameters[$at] ? _variable($self, $parameters[$at]) : _cell($self, "gear $at"),
            @keys);
    }
    return;
}

1;
