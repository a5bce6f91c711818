package Gears::Analysis::Folds;

# Recognises a fold: a write that combines its target with an operand, so that the order of such writes does
# not matter. Its value is unused, its operand does not read its target, and an integer takes no floating
# operand. A fold is a hash:
#   operator   + * & | ^ min max
#   write      the assignment or step
#   target     what that writes
#   again      the other mentions of the target, where the fold is written out
#   whole      the node that spans it: the write, or the `if` round it
#   type       the type whose identity and order it has. That is the target's, but for the sign of a comparison

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any);

use Gears::Front::Semantics::Types qw(basic common_type is_bool is_floating is_same_type unqualified);
use Gears::Front::Tree             qw(children is_null nodes_in pointer_of);

our @EXPORT_OK = qw(fold_of is_same_expression);

my %OPERATOR = ('++' => '+',   '--' => '+', '-' => '+', map { $_ => $_ } qw(+ * & | ^));
my %OPPOSITE = (min  => 'max', max  => 'min');
my %IS_PLAIN = map { $_ => 1 }
    qw(variable constant number member element dereference address binary unary conditional cast call function),
    qw(undeclared index count measure);

# The fold that an assignment or a step is, or undef.
sub fold_of ($write) { return ($write->{fold} //= _fold($write) || 0) || undef }

sub _fold ($write) {
    my $target = $write->{left} // $write->{operand};
    my $type   = $target->{type};
    return if !$write->{is_discarded} || !$type->{rank} || $type->{is_atomic};
    return if $target->{path} && $target->{path}[-1]{is_bit_field};
    my $parts =
        $write->{operator} eq '='
        ? _written_out($target, $write->{right}) // _under_if($target, $write)
        : {
        operator  => $OPERATOR{$write->{operator} =~ s/=\z//r},
        operands  => [$write->{right} // ()],
        subtracts => scalar $write->{operator} =~ /-/
        };
    return if !$parts || !$parts->{operator} || $parts->{subtracts} && is_bool($type);
    my @operands = @{$parts->{operands}};
    return
        if any { is_same_expression($_, $target) } map { nodes_in($_) } @operands, @{$parts->{tests} // []};
    return if any { is_floating($_->{type}) && !is_floating($type) } @operands;
    return {
        write    => $write,
        target   => $target,
        operator => $parts->{operator},
        again    => $parts->{again}                           // [],
        whole    => $parts->{whole}                           // $write,
        type     => _ordered_as($type, $parts->{compared_as}) // return
    };
}

# The comparison must see all of the target. In an unsigned one, a negative number is large.
sub _ordered_as ($type, $compared) {
    return $type if !$compared;
    return       if $type->{is_extension} || !$compared->{size} || $compared->{size} < $type->{size};
    return $type if is_floating($compared);
    return       if is_floating($type);
    return $type if !$compared->{is_unsigned} == !$type->{is_unsigned};
    return $type if $type->{is_unsigned} && $compared->{size} > $type->{size};
    my $name = (qw(char short int long))[length(sprintf '%b', $type->{size}) - 1];
    return basic($compared->{is_unsigned} ? "unsigned $name" : $name eq 'char' ? 'signed char' : $name);
}

sub _without_conversion ($value, $type) {
    $value = $value->{operand}
        while $value->{kind} eq 'cast' && is_same_type(unqualified($value->{type}), unqualified($type));
    return $value;
}

# `x = x + a - b`, `x = fmin(x, e)`, `x = e < x ? e : x` and the like.
sub _written_out ($target, $value) {
    my $parts = _combination(_without_conversion($value, $target->{type})) // return;
    my ($left, $right) = @{$parts->{sides}};
    my $subtracts = $parts->{subtracts};
    for my $order ([$left, $right], $subtracts ? () : [$right, $left]) {
        my ($own, $other) = @$order;
        return {%$parts, operands => [$other->[0]], again => $own} if is_same_expression($own->[0], $target);
        my $inner = @$own == 1 && _written_out($target, $own->[0]) or next;
        next if $inner->{operator} ne $parts->{operator};
        return {
            %$inner,
            operands => [@{$inner->{operands}}, $other->[0]],
            $subtracts ? (subtracts => 1) : ()
        };
    }
    return;
}

# If a value is one operation on two others: {operator, sides, subtracts, compared_as}. A side is a list of the
# nodes that spell it.
sub _combination ($value) {
    my $kind = $value->{kind};
    return _called($value)                             if $kind eq 'call';
    return _choice(@{$value}{qw(condition then else)}) if $kind eq 'conditional';
    return _with_locals($value)                        if $kind eq 'statements';
    return                                             if $kind ne 'binary';
    return {
        operator  => $OPERATOR{$value->{operator}} // (return),
        subtracts => $value->{operator} eq '-',
        sides     => [[$value->{left}], [$value->{right}]]
    };
}

# What choosing the left side when it holds would give: min or max. Then the type that it compares in, and the
# sides without the casts that only say so.
sub _comparison ($test) {
    return if $test->{kind} ne 'binary' || $test->{operator} !~ /\A[<>]=?\z/;
    my @types = map { $_->{type}{rank} ? $_->{type} : return } children($test);
    my $type  = common_type(@types);
    return $test->{operator} =~ /</ ? 'min' : 'max', $type,
        map { _without_exact_cast($_, $type) } children($test);
}

sub _without_exact_cast ($value, $type) {
    my $inner = _without_conversion($value, $type);
    return
           $inner->{type}{rank}
        && ($inner->{type}{size} // ~0) <= ($type->{size} // 0)
        && (is_floating($type) || !is_floating($inner->{type})) ? $inner : $value;
}

sub _choice ($test, $then, $else) {
    my ($operator, $type, $left, $right) = _comparison($test) or return;
    return if !$then;
    ($then, $else) = map {
        my $arm = $_;
        (any { is_same_expression($arm, $_) } $left, $right) ? $arm : _without_exact_cast($arm, $arm->{type})
    } $then, $else;
    ($operator, $then, $else) = ($OPPOSITE{$operator}, $else, $then) if !is_same_expression($left, $then);
    return if !is_same_expression($left, $then) || !is_same_expression($right, $else);
    return {operator => $operator, compared_as => $type, sides => [[$left, $then], [$right, $else]]};
}

# A combination of two variables, as one of the values that they were given.
sub _bound ($parts, $variables, $values) {
    return if !$parts || @$variables != 2 || @$values != 2;
    my %value = map { $variables->[$_] => $values->[$_] } 0, 1;
    my @sides = map { [delete $value{$_->[0]{symbol} // ''} // return] } @{$parts->{sides}};
    return if any { !$_->{type}{rank} } @$variables;
    return {%$parts, sides => \@sides};
}

# The MAX of a macro that evaluates each argument once.
sub _with_locals ($node) {
    my @declared =
        map { $_->{kind} eq 'declaration' ? @{$_->{statements}} : return } @{$node->{body}{statements}};
    return _bound(
        scalar _combination($node->{operand} // return),
        [map { $_->{symbol} } @declared],
        [map { $_->{operand} // () } @declared]
    );
}

sub _called ($call) {
    my ($arguments, $symbol) = ($call->{arguments}, $call->{callee}{symbol});
    return if @$arguments != 2 || !defined $call->{name};
    if (my ($operator) = $call->{name} =~ /\A(?:__builtin_)?f(min|max)[fl]?\z/) {
        return if !$call->{type}{rank};
        return {operator => $operator, compared_as => $call->{type}, sides => [map { [$_] } @$arguments]};
    }
    my $program  = $symbol && $symbol->{program}                      or return;
    my $function = eval { $program->definition($symbol)->{function} } or return;
    return if !$function->{body} || $function->{is_being_read};
    local $function->{is_being_read} = 1;
    my $parts =
        _bound(scalar _returned(@{$function->{body}{statements}}), $function->{parameters}, $arguments);
    return $parts && {compared_as => $call->{type}, %$parts};
}

sub _only_statement ($node) {
    $node = $node->{statements}[0] while $node->{kind} eq 'block' && @{$node->{statements}} == 1;
    return $node;
}

# `return a < b ? a : b;`, or the same with `if`.
sub _returned (@statements) {
    my $first = shift @statements // return;
    return _combination($first->{operand} // return) if $first->{kind} eq 'return';
    return                                           if $first->{kind} ne 'if';
    my @values = map { $_->{kind} eq 'return' && $_->{operand} || return }
        map { _only_statement($_) } $first->{then}, $first->{else} // $statements[0] // return;
    return _choice($first->{condition}, @values);
}

sub _conjuncts ($test) {
    return $test->{kind} eq 'binary' && $test->{operator} eq '&&'
        ? map { _conjuncts($_) } children($test)
        : $test;
}

# `if (e < x) x = e;`, perhaps with other tests joined by &&.
sub _under_if ($target, $write) {
    my $if    = $write->{sole_branch_of} // return;
    my @tests = _conjuncts($if->{condition});
    my $value = _without_conversion($write->{right}, $target->{type});
    while (my ($at, $test) = each @tests) {
        my ($operator, $type, $operand, $again) = _comparison($test) or next;
        ($operator, $operand, $again) = ($OPPOSITE{$operator}, $again, $operand)
            if !is_same_expression($again, $target);
        next if !is_same_expression($again,                                         $target);
        next if !is_same_expression(_without_conversion($operand, $target->{type}), $value);
        next if any { !is_same_expression($_, $_) } @tests[$at + 1 .. $#tests];
        return {
            operator    => $operator,
            compared_as => $type,
            operands    => [$write->{right}],
            tests       => [grep { $_ != $test } @tests],
            again       => [$again],
            whole       => $if
        };
    }
    return;
}

# The p of `*p` or `p[0]`.
sub _first_of ($node) { return ($node->{kind} ne 'element' || is_null($node->{right})) && pointer_of($node) }

# Whether two expressions are written alike, and neither assigns anything.
sub is_same_expression ($one, $other) {
    my $kind = $one->{kind};
    if ($kind ne $other->{kind}) {
        return is_same_expression(map { _first_of($_) || return 0 } $one, $other);
    }
    return 0 if !$IS_PLAIN{$kind};
    return 0
        if any { ($one->{$_} // '') ne ($other->{$_} // '') } qw(symbol name operator counted dimension),
        $kind eq 'number' ? 'value' : ();
    return 0 if $kind eq 'cast'    && !is_same_type($one->{type}, $other->{type});
    return 0 if $kind eq 'measure' && !is_same_type($one->{of},   $other->{of});
    my ($ones, $others) = map { [children($_)] } $one, $other;
    return @$ones == @$others && all { is_same_expression($ones->[$_], $others->[$_]) } keys @$ones;
}

1;
