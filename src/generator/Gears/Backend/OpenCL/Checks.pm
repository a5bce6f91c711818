package Gears::Backend::OpenCL::Checks;

# Writes what can fail (see Transform::Device::Checks) as OpenCL C, with kernels/checks.cl. A check is one
# comparison, and a branch out of the function. These are methods of the emitter, which lists its `checks` for
# Reports. A check that a launch may prove needless is compiled only under GEARS_CHECKS_ALL.

use Gears::Front::Pragmas;

use List::Util qw(max min sum0);

use Gears::Front::Semantics::Layout qw(member_path size_of);
use Gears::Front::Semantics::Types
    qw(is_aggregate is_array is_floating is_integer is_pointer is_void length_of);
use Gears::Front::Text qw(site);

my ($PROVABLE, $ALWAYS) = (1, 2);
my $NO_SOURCE = {number => 0};

# In words of 8 bytes. The first is GEARS_SLOT_WORDS less the head of a record; see kernels/arguments.h.
my ($MOST_DETAIL_WORDS, $MOST_TEXT_WORDS) = (254, 32);

my $ROW_MISS_WORDS = 4;

sub _condition ($strength, @terms) {
    return join ' && ', $strength == $PROVABLE ? 'GEARS_CHECKS_ALL' : (), @terms;
}

sub _may_leave ($self, $strength) {
    $self->{function}{leaves} = max($self->{function}{leaves} // 0, $strength);
    return $strength;
}

# Every clone of a function shares its numbers.
sub _number ($self, $key, %description) {
    return $self->{check_numbers}{$key} //= push @{$self->{checks}}, \%description;
}

# Declared at the top of the function: a jump out of an inner variable's scope would cost a cleanup, which
# clang does not always optimise away.
sub _temporary ($self, $declare) {
    my $declarations = $self->{function}{declarations};
    my $name         = 'gears_value_' . @$declarations;
    push @$declarations, $declare->($name) . ';';
    return $name;
}

sub _temporary_like ($self, $node) {
    return _temporary($self, sub ($name) { $self->declaration($node, $name) });
}

# ---- Sections ----

sub _bounds ($self, $source) {
    return $self->{function}{bounds}{$source} // do {
        my $value = _first_bounds($self, $source);
        push @{$self->{function}{declarations}}, "gears_bounds gears_bounds_$source->{number} = $value;";
        $self->{uses_checks} = 1;
        $self->{function}{bounds}{$source} = "gears_bounds_$source->{number}";
    };
}

sub _first_bounds ($self, $source) {
    my $symbol = $source->{parameter}
        // return $source->{entry} ? _bounds($self, $source->{entry}) : 'GEARS_UNBOUNDED';
    return "gears_bounds_of(gears_here, $symbol->{parameter}{slot})" if $symbol->{parameter};
    my $parameters = $self->{function}{symbol}{source}{function}{parameters};
    return '*gears_given_' . (grep { $parameters->[$_] == $symbol } keys @$parameters)[0];
}

sub bounds_parameters ($self, $function) {
    $self->{uses_checks} = 1 if @{$function->{given} // []};
    return map { "const gears_bounds *gears_given_$_" } @{$function->{given} // []};
}

# Sections go by address, since another argument may be what sets one.
sub bounds_arguments ($self, $call) {
    return map { '&' . _bounds($self, $call->{sources}[$_] // $NO_SOURCE) }
        keys @{$call->{symbol}{given} // []};
}

sub move ($self, $node) {
    my ($holder, $source) = @{$node->{move}}{qw(holder source)};
    my $move = _bounds($self, $holder) . ' = ' . ($source ? _bounds($self, $source) : 'GEARS_UNBOUNDED');
    my ($value, $name) = ($self->argument($node->{operand}), _temporary_like($self, $node));
    return "($name = $value, $move, $name)";
}

# ---- Subscripts ----

sub _test ($self, $check, $is_outside, $place, $counts_bytes) {
    my $strength = _may_leave($self, $check->{is_provable} ? $PROVABLE : $ALWAYS);
    my $number   = _number(
        $self, $check,
        site         => site($check->{token}),
        is_subscript => 1,
        is_write     => $check->{is_write},
        is_provable  => $check->{is_provable},
        counts_bytes => $counts_bytes,
        words        => $check->{may_meet_gaps} ? $ROW_MISS_WORDS : 1
    );
    my $code = "GEARS_CODE($number, " . _bounds($self, $check->{source}) . '.position)';
    return 'GEARS_LEAVE_IF(' . _condition($strength, $is_outside) . ", $code, $place)";
}

sub _is_outside ($self, $check, $place, $size) {
    my $bounds = _bounds($self, $check->{source});
    my $test   = "$place >= gears_limit($bounds, $size)";
    return $check->{may_meet_gaps} ? "($test || gears_meets_gap(gears_here, $bounds, $place, $size))" : $test;
}

sub subscript ($self, $element) {
    my ($check, $index) = ($element->{check}, $self->expression($element->{right}));
    return $index if $self->space($element->{home}) ne 'global';
    my ($parameter, $size) = ($check->{pointer}{symbol}{parameter}, size_of(@{$element}{qw(type token)}));
    my $name = _temporary($self, sub ($name) { "ulong $name" });
    my ($count, $place) =
        $parameter
        ? ("gears_here->data[$parameter->{slot}].count", $name)
        : (_bounds($self, $check->{source}) . ".bytes / $size", "$name * $size");
    return "$name = ($index), " . _test($self, $check, "$name >= $count", $place, !$parameter) . ", $name";
}

# The offset and size of what is accessed, within the object that the pointer points to.
sub _extent ($access) {
    my $offset = 0;
    for (my $node = $access; $node->{kind} eq 'member'; $node = $node->{operand}) {
        $offset +=
            sum0(map { $_->{offset} } member_path($node->{token}, $node->{operand}{type}, $node->{name}));
    }
    return ($offset, size_of(@{$access}{qw(type token)}));
}

sub checked ($self, $node) {
    my ($check, $pointer) = ($node->{check}, $self->argument($node->{operand}));
    return "($pointer)" if $self->space($node->{slots}[0]) ne 'global';
    my ($bounds, $offset, $size) = (_bounds($self, $check->{source}), _extent($check->{node}));
    my $name  = $node->{is_loose} ? _loose_pointer($self, $node) : _temporary_like($self, $node);
    my $place = "(uintptr_t)$name" . ($offset ? " + $offset" : '') . " - $bounds.start";
    return
          "($name = $pointer, "
        . _test($self, $check, _is_outside($self, $check, $place, $size), $place, 1)
        . ", $name)";
}

sub _loose_pointer ($self, $node) {
    my $declare = sub ($name) {
        my $type = $self->{types}->declaration($node->{type}{to}, [], "${name}_type");
        return "typedef $type __attribute__((aligned(1))); global ${name}_type *$name";
    };
    return _temporary($self, $declare);
}

# The call of a memcpy, memmove or memset, by its function's name.
sub call_with_ranges ($self, $node, $function) {
    my $arguments = $node->{arguments};
    my @names     = map { _temporary_like($self, $_) } @$arguments;
    my @steps     = map { "$names[$_] = " . $self->argument($arguments->[$_]) } keys @names;
    for my $check (@{$node->{ranges}}) {
        my $at = $check->{is_write} ? 0 : 1;
        next if $self->space($arguments->[$at]{slots}[0]) ne 'global';
        my $bounds = _bounds($self, $check->{source});
        my $place  = "(uintptr_t)$names[$at] - $bounds.start";
        push @steps,
            _test($self, $check, "$names[2] && " . _is_outside($self, $check, $place, $names[2]), $place, 1);
    }
    return '(' . join(', ', @steps, "$function(" . join(', ', @names) . ')') . ')';
}

# ---- gears_fail and assert ----

sub _is_text ($type) { return is_pointer($type) && is_integer($type->{to}) && $type->{to}{size} == 1 }

# Each is {type, is_text, at, words}.
sub _details ($node) {
    my @details =
        map { +{type => $_->{type}, is_text => _is_text($_->{type}), words => 1} } @{$node->{arguments}};
    my @texts = grep { $_->{is_text} } @details;
    $_->{words} = min($MOST_TEXT_WORDS, int(($MOST_DETAIL_WORDS - @details + @texts) / @texts)) for @texts;
    my $at = 0;
    ($_->{at}, $at) = ($at, $at + $_->{words}) for @details;
    return @details;
}

sub _store ($self, $argument, $detail, $name) {
    my ($type, $to) = ($detail->{type}, "gears_details[$detail->{at}]");
    return "$to = " . ($type->{size} == 4 ? 'as_uint' : 'as_ulong') . "($name);" if is_floating($type);
    return "$to = (ulong)$name;"                                                 if !$detail->{is_text};
    my $array = $argument->{kind} eq 'decay' && $argument->{operand}{type};
    my $most  = min(8 * $detail->{words} - 1, $array && is_array($array) ? length_of($array) // () : ());
    $most = "gears_text_length_in(gears_here, (global uchar *)$name, $most)"
        if $self->space($argument->{slots}[0]) eq 'global';
    return "GEARS_RECORD_TEXT(&$to, $name, $most)";
}

sub fail ($self, $node) {
    my ($arguments, @details) = ($node->{arguments}, _details($node));
    my %description =
        (%{$node->{failure}}, details => \@details, words => sum0(map { $_->{words} } @details));
    my $code = 'GEARS_CODE(' . _number($self, $node->{failure}, %description) . ', 0)';
    _may_leave($self, $ALWAYS);
    $self->{uses_checks} = 1;
    return "GEARS_LEAVE_IF(1, $code, 0)" if !@details;
    my @names  = map { _temporary_like($self, $_) } @$arguments;
    my @values = map { "$names[$_] = " . $self->argument($arguments->[$_]) . ';' } keys @names;
    my @stores = map { _store($self, $arguments->[$_], $details[$_], $names[$_]) } keys @names;
    return "({ @values { global ulong *gears_details = gears_record(gears_here, $code); "
        . "if (gears_details) { @stores } } GEARS_LEAVE_IF(1, GEARS_RECORDED, 0); })";
}

# ---- Leaving ----

# $strength is what the function that is called `leaves` by.
sub call_that_leaves ($self, $node, $call, $strength) {
    my $test = 'GEARS_FOLLOW_IF(' . _condition(_may_leave($self, $strength), 'gears_here->failure') . ')';
    return "($call, $test)" if is_void($node->{type});
    my $name = _temporary_like($self, $node);
    return "($name = $call, $test, $name)";
}

# The last lines of the function that is being written, whose result has this type and these slots.
sub leaving_lines ($self, $result) {
    return                 if !$self->{function}{leaves};
    return 'gears_leave:;' if is_void($result->{type});
    my $zero = is_aggregate($result->{type}) ? '{0}' : '0';
    return 'gears_leave:;', 'return (' . $self->declaration($result) . ")$zero;";
}

# The statement that runs one index, by a call of the function of that name.
sub index_statement ($self, $name, $call) {
    my $strength = $self->{leaves}{$name} or return "$call;";
    return "GEARS_RUN_INDEX($call, " . _condition($strength, 'here.failure') . ')';
}

1;
