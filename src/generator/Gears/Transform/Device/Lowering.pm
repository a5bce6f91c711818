package Gears::Transform::Device::Lowering;

# Copies the functions and tables that a GPU gear uses into the simpler tree that OpenCL is written from.
# There every conversion is a `cast` or a `decay`, constants are folded to `number` or `null`, initializers
# are resolved to `list`, and a call of the C library is a `builtin` {entry, arguments}. What OpenCL C lacks
# is spelt out with objects whose storage is `temporary`. Code that can never run is left out.
# Each gear has its own copies of symbols, which keep the front end's as `source`.

use Gears::Front::Pragmas;

use parent
    qw(Gears::Transform::Device::Folds Gears::Transform::Device::Calls Gears::Transform::Device::Checks Gears::Transform::Device::Expressions Gears::Transform::Device::Rows);

use Gears::Front::Semantics::Constants    qw(definition_of integer_constant known_initializer);
use Gears::Front::Semantics::Initializers qw(item_type resolved);
use Gears::Front::Semantics::Layout       qw(size_of);
use Gears::Front::Semantics::Problems     qw(noting raise refuse reject);
use Gears::Front::Semantics::Types        qw(describe holds innermost is_array is_integer is_void promoted);
use Gears::Front::Tree                    qw(contains node nodes_in positions);
use Gears::Transform::Device::Conversions qw(converted number);

my %ACTION_OF = (
    asm             => 'use asm',
    'computed goto' => 'use a computed goto',
    'label address' => 'take the address of a label',
    goto            => 'goto another gear',
    join_goto       => "use 'join goto'",
    new             => "use 'new'",
    meta            => "use 'gears_meta'",
);

my %RULE = (
    declare  => \&_declare,
    if       => \&_if,
    switch   => \&_switch,
    case     => \&_case,
    return   => \&_return,
    evaluate => sub ($l, $node) { node(evaluate => $node->{token}, operand => $l->value($node->{operand})) },
    unevaluated => sub ($, $node) { _sequence($node->{token}) },
    (map { $_ => \&_loop } qw(for do)),
    (map { $_ => \&_compound } qw(block sequence declaration)),
    (
        map {
            $_ => sub ($, $node) { +{%$node} }
        } qw(label goto break continue)
    ),
);

sub new ($class, $program) {
    return bless {program => $program, symbols => {}, edits => {}, marks => {}}, $class;
}

sub refuse_node ($l, $node) {
    my $form = $node->{form} // ($node->{call} ? $node->{call}{verb} : $node->{kind});
    return refuse($node->{token},
        $form eq 'nested function' ? "use the $form '$node->{token}{text}'" : $ACTION_OF{$form}
            // 'use a code gear');
}

# ---- Symbols ----

# $token is the mention that leads to it.
sub symbol ($l, $source, $token) {
    return $l->{symbols}{$source} //= do {
        noting($token, "'$source->{name}' is used here", sub { $source = definition_of($source) })
            if $source->{program};
        $l->{definitions}{$source} //= {
            %{$source}{qw(kind name token storage is_defined least_alignment)},
            type   => $l->object_type($source->{type}),
            source => $source
        };
    };
}

# Gives a function its `parameters`, unless it is a gear, which has them already.
sub parameters ($l, $function) {
    return $function->{parameters} //= do {
        my @parameters = map { $l->symbol($_, $_->{token}) }
            grep { !is_void($_->{type}) } @{$function->{source}{function}{parameters}};
        my $unnamed = 0;
        $_->{name} //= 'unnamed' . $unnamed++ for @parameters;
        \@parameters;
    };
}

sub body ($l, $function) {
    local $l->{result}  = $function->{type}{result};
    local $l->{edits}   = $l->edits_of($function);
    local $l->{lengths} = {};
    my @prologue = $l->prologue($function);
    my $body     = $l->statement($function->{source}{function}{body});
    unshift @{$body->{statements}}, @prologue;
    return $body;
}

sub table ($l, $symbol) {
    local $l->{is_static} = 1;
    return $symbol->{initializer} //=
        $l->initializer($symbol->{source}{initializer} // (return), $symbol->{type});
}

sub initializer ($l, $node, $type) {
    return _initial_value($l, resolved($node, $type, \&integer_constant), $type);
}

sub _initial_value ($l, $node, $type) {

    # GNU C lets one constant's value initialise another.
    $node = known_initializer($node) // $node
        if $l->{is_static} && !$type->{rank} && (!is_array($node->{type}) || is_array($type));
    if ($node->{kind} eq 'list') {
        reject($node->{token}, 'cannot convert a list to ' . describe($type))
            if $type->{kind} ne $node->{type}{kind};
        my %items = map { $_ => _initial_value($l, $node->{items}{$_}, item_type($node->{type}, $_)) }
            positions($node);
        return node(list => $node->{token}, type => $type, items => \%items);
    }
    reject($node->{token}, 'an array needs braces around its initializer') if is_array($type);
    my $value = converted($l->value($node), $type);
    _check_repeatable($value) if $node->{is_repeated};
    return $value;
}

# The host evaluates a range's value once, and a device would for each element.
sub _check_repeatable ($value) {
    for my $node (nodes_in($value)) {
        my $passes_pointer = grep { holds($_->{type}, 'pointer') } @{$node->{arguments} // []};
        refuse($node->{token}, 'give a range a value that may have side effects; put it in a variable first')
            if $passes_pointer || $node->{kind} eq 'assign' || $node->{kind} eq 'step';
    }
    return;
}

# ---- Statements ----

sub statement ($l, $node) { return ($RULE{$node->{kind}} // \&refuse_node)->($l, $node) }

sub _sequence ($token, @statements) { return node(sequence => $token, statements => \@statements) }

sub _compound ($l, $node) {
    my $kind = $node->{kind} eq 'block' ? 'block' : 'sequence';
    return node($kind, $node->{token}, statements => [map { $l->statement($_) } @{$node->{statements}}]);
}

sub _declare ($l, $node) {
    my $token = $node->{token};
    my @kept =
        map { node(evaluate => $token, operand => $_) } $l->kept_lengths($node->{symbol}{type}, $token);
    return @kept, _local($l, $node);
}

# Only a local that is not static is a statement on a device.
sub _local ($l, $node) {
    my ($source, $token) = @{$node}{qw(symbol token)};
    raise($source->{type}{problem})   if $source->{type}{problem};
    refuse($source->{asm}, 'use asm') if $source->{asm};
    return                            if ($source->{storage} // '') ne 'local';
    my $symbol = $l->symbol($source, $token);
    my $type   = $symbol->{type};
    reject($token, "'$symbol->{name}' cannot be void")                if is_void(innermost($type));
    $symbol->{initializer} = $l->initializer($node->{operand}, $type) if $node->{operand};
    refuse($token, 'use an array of no elements')                     if !size_of($type, $token);
    return node(declare => $token, symbol => $symbol, operand => $symbol->{initializer});
}

# `if (DEBUG) printf(...);` asks nothing of a device, unless a jump can land in it.
sub _if ($l, $node) {
    my $if = node(if => $node->{token}, condition => $l->condition($node->{condition}));
    $if = $l->marked($node, $if) if $l->{marks}{$node};
    $if->{$_} = $l->statement($node->{$_}) for grep { $node->{$_} } qw(then else);
    my $dead = $if->{condition}{kind} ne 'number' ? return $if : $if->{condition}{value} ? 'else' : 'then';
    $if->{$dead} = _sequence($node->{token})
        if $if->{$dead} && !contains($if->{$dead}, qr/\A(?:label|case)\z/);
    return $if;
}

sub _loop ($l, $node) {
    my $loop = node(@{$node}{qw(kind token)}, unroll => scalar _unroll_count($node->{token}));
    $loop->{start}     = $l->statement($node->{start})     if $node->{start};
    $loop->{condition} = $l->condition($node->{condition}) if $node->{condition};
    $loop->{next}      = $l->value($node->{next})          if $node->{next};
    $loop->{body}      = $l->statement($node->{body});
    return $loop;
}

# The count of a #pragma unroll, which is empty for "completely". Other pragmas are for the host's compiler.
sub _unroll_count ($token) {
    my ($count) =
        $token->{before} =~ /^\s*#\s*pragma\s+(?:GCC\s+|clang\s+loop\s+)?unroll(?:_count)?[\h(]*(\d*)[\h)]*$/m
        or return;
    return $count eq '' || $count > 0 ? $count : 1;
}

sub _switch ($l, $node) {
    my $value = $l->value($node->{condition});
    reject($node->{token}, 'a switch needs an integer') if !is_integer($value->{type});
    local $l->{switch_type} = promoted($value->{type});
    return node(
        switch    => $node->{token},
        condition => converted($value, $l->{switch_type}),
        body      => $l->statement($node->{body})
    );
}

sub _case ($l, $node) {
    my $token = $node->{token};
    my $type  = $l->{switch_type} // reject($token, "'$token->{text}' is outside any switch");
    refuse($token, "use $type->{refusal}") if $type->{refusal};
    return node(
        case   => $token,
        values =>
            [map { converted(number($token, $_->{type}, integer_constant($_)), $type) } @{$node->{values}}]
    );
}

sub _return ($l, $node) {
    my ($token, $result) = ($node->{token}, $l->{result});
    my $value = $node->{operand} && converted($l->value($node->{operand}), $result);
    reject($token, 'this return needs a value') if !$value && !is_void($result);
    return node(return => $token, operand => $value) if !$value || !is_void($result);
    return _sequence($token, node(evaluate => $token, operand => $value), node(return => $token));
}

1;
