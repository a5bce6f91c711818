package Gears::Analysis::Footprints::Expressions;

# The values of expressions, for Walk, and the accesses that they make.

use Gears::Front::Pragmas;

use List::Util qw(any max min sum0);

use Gears::Analysis::Footprints::Paths       qw(both negated UNKNOWN_TEST);
use Gears::Analysis::Footprints::Polynomials qw(constant plus scaled);
use Gears::Analysis::Footprints::Values      qw(
    calculated compared converted exact exactly is_tracked number range_of ranged shifted truth_of truth_value unknown
);
use Gears::Front::Semantics::Constants qw(constant_value known_value known_initializer);
use Gears::Front::Semantics::Layout    qw(is_complete size_of);
use Gears::Front::Semantics::Operators qw(is_comparison operand_types);
use Gears::Front::Semantics::Problems  qw(problem_of);
use Gears::Front::Semantics::Types     qw(basic element_of is_union length_of);
use Gears::Front::Tree                 qw(children pointer_of whole);

my ($INT, $SIZE) = map { basic($_) } 'int', 'unsigned long';
my $LARGEST_TABLE = 256;
my %IS_LOGICAL    = map { $_ => 1 } qw(&& ||);

my %RULE = (
    variable    => \&_variable,
    binary      => \&_binary,
    unary       => \&_unary,
    assign      => \&_assign,
    step        => \&_assign,
    conditional => \&_conditional,
    address     => sub ($w, $node) { _locate($w, $node->{operand})->{pointer} },
    cast        => \&_cast,
    comma       => sub ($w, $node) { value($w, $node->{left}); value($w, $node->{right}) },
    call        => sub ($w, $node) { $w->call($node) },
    statements  => \&_statements,
    generic     => \&_generic,
    index       => sub ($w, $node) { $w->{region}->index_value($node->{dimension}) // _other($w, $node) },
    count       => sub ($w, $node) { $w->{region}->count_value($w, $node)          // _other($w, $node) },
    function    => sub ($w, $) { $w->{takes_function} = 1; undef },
    unevaluated => sub ($,  $) { undef },
    (map { $_ => \&_constant } qw(number constant measure offsetof)),
    (map { $_ => \&_read } qw(element dereference member)),
    (map { $_ => \&_leave } qw(fail transfer)),
);

sub value ($w, $node) {
    $w->spend(1);
    return scalar(($RULE{$node->{kind}} // \&_other)->($w, $node));
}

sub value_as ($w, $node, $type) { return _converted($w, value($w, $node), $node->{type}, $type) }

sub _converted ($w, $value, $from, $to) {
    return $value    if $to->{record} || $to->{to} && element_of($from);
    $w->lose($value) if $to->{kind} ne 'void';
    return converted($w->{path}, $value, $from, $to);
}

sub _cast ($w, $node) {
    value($w, $_) for @{$node->{within} // []};
    $w->measure($node->{type});
    return value_as($w, @{$node}{qw(operand type)});
}

sub _other ($w, $node) {
    $w->lose(map { value($w, $_) } $node->{operands} ? @{$node->{operands}} : children($node));
    $w->{may_synchronise} = 1 if $node->{kind} eq 'start';
    return unknown($node->{type} // return);
}

sub _leave ($w, $node) {
    _other($w, $node);
    $w->jump($w->{exits});
    return;
}

sub _constant_value ($node) {
    my $value = $node->{value};
    $value //= known_value($node);
    return $value;
}

# The operand of sizeof is evaluated only if it has rows of variable length, and no element is touched then.
sub _constant ($w, $node) {
    my $type  = is_tracked($node->{type}) ? $node->{type} : return;
    my $value = _constant_value($node);
    return defined $value ? number($value, $type) : unknown($type);
}

sub _statements ($w, $node) {
    local $w->{declared} = [];
    $w->statement($_) for children($node->{body});
    return $node->{operand} && value($w, $node->{operand});
}

sub _generic ($w, $node) {
    return value($w, $node->{chosen}) if $node->{chosen};
    for my $arm (@{$node->{arms}}) {
        $w->branch(UNKNOWN_TEST, sub { $w->lose(value($w, $arm)) }, sub { });
    }
    return;
}

# ---- Variables ----

sub _variable ($w, $node) {
    my ($symbol, $type) = @{$node}{qw(symbol type)};
    return $w->{variables}{$symbol}[1]   if $w->{variables}{$symbol};
    return _locate($w, $node)->{pointer} if $type->{of};
    my $value = is_tracked($type) && $type->{is_const} ? _constant_value($node) : undef;
    return defined $value ? number($value, $type) : $w->{region}->global_value($w, $symbol) // unknown($type);
}

# A struct that is known is one from outside the region: {outer (its symbol), path}.
sub _member_value ($w, $node) {
    my ($whole, $type) = (value($w, $node->{operand}), $node->{type});
    return if !_is_laid_out($node);
    return unknown($type)
        if !$whole
        || !$whole->{outer}
        || $type->{is_volatile}
        || $type->{is_atomic}
        || any { is_union($_->{type}) } $node->{operand}, @{$node->{path}};
    return $w->{region}->outer_value($whole->{outer}, $type, @{$whole->{path}}, $node->{name});
}

# ---- Memory ----

sub note_length ($w, $node) {
    local $w->{is_quiet} = 1;
    my $state = $w->saved;
    $w->{lengths}{$node} = value_as($w, $node, $SIZE);
    return $w->resume($state);
}

# In bytes, as a value.
sub size_of_type ($w, $type) {
    return exactly(constant($type->{size})) if $type->{size};
    if ($type->{of} && !$w->{region}->size_value($type)) {
        my ($length, $size) = ($w->{lengths}{$type->{length_node} // ''}, size_of_type($w, $type->{of}));
        problem_of(sub { $length = exactly(constant(length_of($type) // return)) }) if !$length;
        return $length && $size && calculated($w->{path}, '*', $length, $size, $SIZE);
    }
    my $size;
    problem_of(sub { $size = size_of($type, {}) }) if $type->{record} && !$type->{record}{problem};
    return $size ? exactly(constant($size)) : $w->{region}->size_value($type);
}

# Nothing is known of a bit-field, not even the type that it is promoted to.
sub _is_laid_out ($member) {
    my ($type, $is_complete) = $member->{operand}{type};
    return 0 if !$member->{path} || $type->{record}{problem};
    problem_of(sub { $is_complete = is_complete($type) });
    return $is_complete;
}

sub _moved ($w, $pointer, $count, $count_type, $element, $sign = 1) {
    my $size = $pointer && $element && size_of_type($w, $element);
    my $moved =
        shifted($w->{path}, $pointer, $count, $count_type, $size && scaled($size->{polynomial}, $sign));
    push @{$moved->{goals}}, @{$size->{goals}} if $moved && $size;
    return $moved;
}

# Gives {pointer, type, nodes}, where the nodes are the subscripts and `*` that lead to the object. A member
# whose place is not known `is_partial`, and stands for the struct around it.
sub _locate ($w, $node) {
    my ($kind, $type) = @{$node}{qw(kind type)};
    if ($kind eq 'member') {
        my $whole = _locate($w, $node->{operand});
        return {%$whole, is_partial => 1} if $whole->{is_partial} || !_is_laid_out($node);
        my $offset  = sum0 map { $_->{offset} } @{$node->{path}};
        my $pointer = $whole->{pointer};
        $pointer = {%$pointer, polynomial => plus($pointer->{polynomial}, $offset)}
            if $pointer && $pointer->{polynomial};
        return {%$whole, pointer => $pointer, type => $type};
    }
    my $left = pointer_of($node);
    if (!$left) {
        $w->lose(value($w, $node)) if $kind ne 'variable';
        return {
            pointer => $kind eq 'variable' ? $w->{region}->object($w, $node->{symbol}) : undef,
            type    => $type,
            nodes   => []
        };
    }
    my $outer   = $left->{type}{of} && $left->{kind} ne 'variable' ? _locate($w, $left) : {nodes => []};
    my $pointer = exists $outer->{pointer} ? _whole_pointer($outer)                     : value($w, $left);
    $pointer = undef if $pointer && !$pointer->{base};
    $pointer = _moved($w, $pointer, value($w, $node->{right}), $node->{right}{type}, $type)
        if $kind eq 'element';
    return {pointer => $pointer, type => $type, nodes => [@{$outer->{nodes}}, $node]};
}

sub _whole_pointer ($place) {
    my $pointer = $place->{pointer};
    return $pointer && $place->{is_partial} ? {base => $pointer->{base}, goals => []} : $pointer;
}

sub _access ($w, $node, $place, %how) {
    my $size    = $place->{pointer} && size_of_type($w, $place->{type});
    my $pointer = $size && {%{$place->{pointer}}, goals => [map { @{$_->{goals}} } $place->{pointer}, $size]};
    $w->{may_synchronise} = 1 if $node->{type}{is_atomic} || $node->{type}{is_volatile};
    return $w->record(
        $pointer || $place->{pointer},
        %how, %{$place}{qw(nodes is_partial)},
        node => $node,
        size => $size && $size->{polynomial}
    );
}

sub _read ($w, $node) {
    my $type = $node->{type};
    return _whole_pointer(_locate($w, $node)) if $type->{of};
    return _member_value($w, $node)           if !pointer_of(whole($node));
    my $place = _locate($w, $node);
    _access($w, $node, $place, is_read => 1);
    $w->lose($place->{pointer}) if $type->{kind} eq 'unknown' && $node->{kind} eq 'member';
    return $place->{is_partial} ? undef : _table_value($node)
        // $w->{region}->loaded_value($w, $node, $place->{pointer}) // unknown($type);
}

# An element of a small constant table lies between its least and its greatest.
sub _table_value ($node) {
    my ($type, $table) = ($node->{type}, $node);
    $table = $table->{left} while $table->{kind} eq 'element' && $table->{left}{type}{of};
    return if $table->{kind} ne 'variable' || !is_tracked($type) || !$type->{is_const};
    my $range = $table->{symbol}{range} //= [_range_of_table($table, $type)];
    return @$range ? ranged(@$range) : undef;
}

sub _range_of_table ($table, $type) {
    my @values;
    problem_of(
        sub {
            my @pending = known_initializer($table) // return;
            my @found;
            while (my $item = shift @pending) {
                return if @found + @pending > $LARGEST_TABLE;
                if ($item->{kind} eq 'list') { push @pending, children($item); next }
                push @found, is_tracked($item->{type}) ? constant_value($item) // return : return;
            }
            @values = (0, @found);
        }
    );
    my ($least, $most) = range_of($type);
    return @values && min(@values) >= $least && max(@values) <= $most ? (min(@values), max(@values)) : ();
}

sub _assign ($w, $node) {
    my ($target, $right, $operator) = ($node->{left} // $node->{operand}, @{$node}{qw(right operator)});
    my $symbol = $target->{kind} eq 'variable' && $target->{symbol};
    return _store($w, $node, $target) if !$symbol || !$w->follows($symbol);
    my $type = $symbol->{type};
    my ($old, $new);
    if ($operator eq '=') { $new = value_as($w, $right, $type) }
    else {
        my @right = $right ? (value($w, $right), $right->{type}) : (number(1, $INT), $INT);
        $old = $w->get($symbol) // unknown($type);
        my ($value, $from) =
            _operated($w, $right ? $operator =~ s/=\z//r : substr($operator, 1), $old, $type, @right);
        $new = _converted($w, $value, $from, $type);
    }
    $w->set($symbol, $new);
    return $node->{is_postfix} ? $old : $w->get($symbol);
}

sub _store ($w, $node, $target) {
    my $place  = _locate($w, $target);
    my $stored = $node->{right} && value($w, $node->{right});
    $w->lose($stored);
    my $whole = whole($target);
    $w->set($whole->{symbol}, undef) if $whole->{kind} eq 'variable';
    my %how = (is_write => 1, is_read => $node->{operator} ne '=', write => $node);
    _access($w, $target, $place, %how);
    return $place->{is_partial} ? undef : unknown($node->{type});
}

# ---- Operators ----

# Gives the value and its type.
sub _operated ($w, $operator, $x, $x_type, $y, $y_type) {
    my ($x_element, $y_element) = map { element_of($_) } $x_type, $y_type;
    return (scalar _moved($w, $y, $x, $x_type, $y_element), $y_type) if $y_element && !$x_element;
    return (scalar _moved($w, $x, $y, $y_type, $x_element, $operator eq '-' ? -1 : 1), $x_type)
        if $x_element && !$y_element;
    return (undef, $x_type) if !$x || !$y || !is_tracked($x_type) || !is_tracked($y_type);
    my ($path, $type, $other) = ($w->{path}, operand_types($operator, $x_type, $y_type));
    ($x, $y) = (converted($path, $x, $x_type, $type), converted($path, $y, $y_type, $other));
    return (calculated($path, $operator, $x, $y, $type), $type);
}

sub _binary ($w, $node) {
    my ($operator, $left, $right) = @{$node}{qw(operator left right)};
    return truth_value(test($w, $node)) if $IS_LOGICAL{$operator} || is_comparison($operator);
    my ($x, $y) = (value($w, $left), value($w, $right));
    $w->lose($x, $y)              if $node->{type}{kind} eq 'unknown';
    return unknown($node->{type}) if element_of($left->{type}) && element_of($right->{type});
    return (_operated($w, $operator, $x, $left->{type}, $y, $right->{type}))[0];
}

sub _unary ($w, $node) {
    my ($operator, $operand, $type) = @{$node}{qw(operator operand type)};
    return truth_value(test($w, $node)) if $operator eq '!';
    my $value = value($w, $operand);
    return if !$value || !is_tracked($type);
    $value = converted($w->{path}, $value, $operand->{type}, $type);
    return $operator eq '+'
        ? $value
        : calculated($w->{path}, '-', number($operator eq '~' ? -1 : 0, $type), $value, $type);
}

sub _conditional ($w, $node) {
    my ($condition, $then, $else, $type) = @{$node}{qw(condition then else type)};
    my $first  = $then ? undef                : value($w, $condition);
    my $test   = $then ? test($w, $condition) : truth_of($w->{path}, $first, $condition->{type});
    my $result = $w->result_symbol($type);
    my $is_wild;
    my $take = sub ($value, $from) {
        $is_wild ||= !$value && is_tracked($from);
        $w->set($result, _converted($w, $value, $from, $type));
    };
    $w->branch(
        $test,
        sub { $take->($then ? (value($w, $then), $then->{type}) : ($first, $condition->{type})) },
        sub { $take->(value($w, $else), $else->{type}) }
    );
    my $value = (delete $w->{variables}{$result} // [])->[1];
    return $is_wild ? undef : $value;
}

# ---- Tests (see Paths) ----

sub test ($w, $node) {
    my $operator = $node->{kind} =~ /\A(?:binary|unary)\z/ ? $node->{operator} : '';
    return negated(test($w, $node->{operand}))                   if $operator eq '!';
    return _comparison($w, $node)                                if is_comparison($operator);
    return truth_of($w->{path}, value($w, $node), $node->{type}) if !$IS_LOGICAL{$operator};
    my $sense = $operator eq '&&' ? sub ($test) { $test } : \&negated;
    my ($one, $other) = $sense->(test($w, $node->{left}));
    $w->branch($one, sub { $other = $sense->(test($w, $node->{right})) }, sub { });
    return $sense->(both($one, $other));
}

sub _comparison ($w, $node) {
    my ($operator, $left, $right) = @{$node}{qw(operator left right)};
    my ($x,        $y,    $path)  = (value($w, $left), value($w, $right), $w->{path});
    return UNKNOWN_TEST if !$x || !$y || !$x->{polynomial} || !$y->{polynomial};
    if ($x->{base} || $y->{base}) {
        return UNKNOWN_TEST if ($x->{base} // 0) != ($y->{base} // 0);
        return compared($path, $operator,
            (map { exact($path, {%{$_}{qw(polynomial goals)}}, $SIZE) } $x, $y), $SIZE);
    }
    return UNKNOWN_TEST if grep { !is_tracked($_->{type}) } $left, $right;
    my ($type) = operand_types($operator, $left->{type}, $right->{type});
    ($x, $y) = (converted($path, $x, $left->{type}, $type), converted($path, $y, $right->{type}, $type));
    return {%{compared($path, $operator, $x, $y, $type)}, is_simple => $operator =~ /[<>]/ ? 1 : 0};
}

1;
