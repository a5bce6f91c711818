package Gears::Front::Parser::Expressions;

# Parses the operators of expressions, and gives each node its type. Names parses the operands.
# The most common nodes are built in place, for speed.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use autouse 'Gears::Front::Parser::Blocks' => qw(block_fields);
use Gears::Front::Parser::Names;
use Gears::Front::Semantics::Operators qw(binary_type conditional_type mistyped unary_type);
use Gears::Front::Semantics::Problems  qw(unsupported);
use Gears::Front::Semantics::Signature qw(difference);
use Gears::Front::Semantics::Types     qw(
    adjusted basic callable describe element_of innermost is_void named_members pointer_to qualified
    signature_of unknown unqualified
);
use Gears::Front::Tree qw(whole);

my $INT        = basic('int');
my %IS_SPECIAL = map { $_ => 1 } Gears::Front::Parser::Names::special_words();
my %LEVEL      = %{Gears::Front::Keywords::precedences()};
my ($COMMA, $ASSIGNMENT, $CONDITIONAL) = @LEVEL{',', '=', '?'};

my %PREFIX = (
    '('             => \&_parenthesis,
    '*'             => \&_dereference,
    '&'             => \&_address,
    '&&'            => \&_label_address,
    '__extension__' => sub ($p) { _widened($p, $p->{at}++, _unary($p)) },
    (map { $_ => \&_prefix_step } qw(++ --)),
    (map { $_ => \&_arithmetic } qw(+ - ! ~ __real__ __imag__ __real __imag)),
    (map { $_ => \&_measure } qw(sizeof _Alignof __alignof__ __alignof)),
);
my %POSTFIX = ('[' => \&_subscript, '(' => \&_call, '.' => \&_member, '->' => \&_member);
@POSTFIX{qw(++ --)} = (sub ($p, $node) { _step($p, $node->{first}, $p->advance, $node, 1) }) x 2;

# The parts of an expression that may give it its value.
my %VALUE_PARTS = (
    comma       => sub ($node) { $node->{right} },
    binary      => sub ($node) { $LEVEL{$node->{operator}} <= $LEVEL{'&&'} ? $node->{right} : () },
    conditional => sub ($node) { ($node->{then} // (), $node->{else}) },
    statements  => sub ($node) { $node->{operand} // () },
    cast        => sub ($node) { is_void($node->{type}) ? () : $node->{operand} },
    generic     => sub ($node) { @{$node->{arms}} },
    call        => sub ($node) {
        map { $node->{arguments}[$_] // () } ($node->{name} // '') eq '__builtin_choose_expr' ? (1, 2) : ();
    },
);

# Reads the operators of level $lowest and above, by precedence climbing. $left is the first operand.
sub expression ($p, $lowest = $COMMA, $left = _unary($p)) {
    while ((my $level = $LEVEL{$p->{tokens}[$p->{at}]{text}} // 0) >= $lowest) {
        if ($level <= $CONDITIONAL) {
            $left =
                  $level == $ASSIGNMENT ? _assign($p, $left)
                : $level == $COMMA      ? _comma($p, $left)
                :                         $p->nested(\&_conditional, $left);
            next;
        }
        my $token = $p->{tokens}[$p->{at}++];
        my $right = _unary($p);
        $right = expression($p, $level + 1, $right) if ($LEVEL{$p->{tokens}[$p->{at}]{text}} // 0) > $level;
        _match_gears($p, $left, $right, $token) if $level == $LEVEL{'=='} && $right->{type}{to};
        $left = {
            kind     => 'binary',
            token    => $token,
            first    => $left->{first},
            last     => $p->{at} - 1,
            type     => binary_type($token, $token->{text}, $left, $right),
            operator => $token->{text},
            left     => $left,
            right    => $right
        };
    }
    return $left;
}

sub assignment ($p) { return expression($p, $ASSIGNMENT) }

sub _comma ($p, $left) {
    my ($token, $right) = ($p->advance, assignment($p));
    my @fields =
        (left => $p->discarded($left), right => $right, type => unqualified(adjusted($right->{type})));
    return $p->node(comma => $left->{first}, token => $token, @fields);
}

# Reads one expression, and gives {node, tokens, token} for the back end to quote.
sub operand ($p) {
    my $node   = expression($p, $ASSIGNMENT);
    my $tokens = [@{$p->{tokens}}[$node->{first} .. $p->{at} - 1]];
    return {node => $node, tokens => $tokens, token => $tokens->[0]};
}

sub parenthesised ($p) {
    $p->expect('(');
    my $node = expression($p);
    $p->expect(')');
    return $node;
}

# Marks an expression whose value is thrown away, and the parts of it that would give that value.
# A gears_wait among them must not lose a failure, so its name becomes a form.
sub discarded ($p, $node) {
    $node->{is_discarded} = 1;
    my $parts = $VALUE_PARTS{$node->{kind}} // return $node;
    $p->discarded($_) for $parts->($node);
    if ($node->{kind} eq 'call' && ($node->{name} // '') eq 'gears_wait') {
        my $token = $node->{callee}{token};
        push @{$p->{item}{forms}}, {kind => 'wait', token => $token, tokens => [$token]};
    }
    return $node;
}

sub _assign ($p, $node) {
    my $token = $p->{tokens}[$p->{at}++];
    _check_target($token, $node) if $node->{symbol};
    my $value = $p->nested(\&expression, $ASSIGNMENT);
    push @{$node->{symbol}{assigned}}, $value if $node->{symbol} && $token->{text} eq '=';
    return {
        kind     => 'assign',
        token    => $token,
        first    => $node->{first},
        last     => $p->{at} - 1,
        type     => $node->{type}{is_qualified} ? unqualified($node->{type}) : $node->{type},
        operator => $token->{text},
        left     => $node,
        right    => $value
    };
}

sub _check_target ($token, $node) {
    my $parameter = $node->{symbol}{parameter};
    return if !$parameter || $parameter->{mode} eq 'value';
    my $what = $parameter->{element} ? 'a parameter with a mode' : 'a continuation';
    return error_at($token, "cannot assign to '$parameter->{name}', $what");
}

sub _conditional ($p, $condition) {
    my ($token, $then) = ($p->advance, $p->text eq ':' ? undef : expression($p));
    $p->expect(':');
    my $else = assignment($p);
    _match_gears($p, $then // $condition, $else, $token);
    my @fields = (
        condition => $condition,
        then      => $then,
        else      => $else,
        type      => conditional_type($then // $condition, $else)
    );
    return $p->node(conditional => $condition->{first}, token => $token, @fields);
}

# gcc cannot be told to refuse a mismatch of pointers in a comparison or a ?:, so the generator asserts it.
sub _match_gears ($p, $left, $right, $token) {
    my @signatures = map { signature_of($_->{type}) // return } $left, $right;
    my $difference = difference(reverse @signatures);
    error_at($token, "the gear after '$token->{text}' does not match the other: $difference") if $difference;
    return if grep { $_->{is_local} } @signatures;
    $p->needs(names => $_, $token) for @signatures;
    return push @{$p->{item}{matches}},
        {token => $token, signatures => \@signatures, problem => 'these two gears do not match'};
}

# Most operands are locals and small numbers, which are read here with no further call.
sub _unary ($p) {
    my $token = $p->{tokens}[$p->{at}];
    my ($text, $node) = $token->{text};
    if ($token->{kind} eq 'number' && $text !~ tr/0-9//c && length $text < 10 && $text eq 0 + $text) {
        $node =
            {kind => $token->{kind}, token => $token, first => $p->{at}++, type => $INT, value => 0 + $text};
    }
    elsif ($PREFIX{$text}) { return $p->nested($PREFIX{$text}) }
    elsif (!$IS_SPECIAL{$text} && !$p->{mentions} && !$p->{has_gear_pointers}) {
        my $symbol;
        $symbol = $_->{$text} and last for reverse @{$p->{scopes}};
        $node   = {
            kind   => 'variable',
            token  => $token,
            first  => $p->{at}++,
            type   => $symbol->{type},
            symbol => $symbol
            }
            if $symbol && $symbol->{kind} eq 'object';
    }
    $node //= $p->primary;
    return $POSTFIX{$p->{tokens}[$p->{at}]{text}} ? _postfixes($p, $node) : $node;
}

# The target of a goto: a postfix expression that ends at $stop, where the arguments open.
sub callee ($p, $stop) {
    local $p->{stop} = $stop;
    return _unary($p);
}

sub _postfixes ($p, $node) {
    while ($p->{at} != $p->{stop}) {
        my $rule = $POSTFIX{$p->{tokens}[$p->{at}]{text}} or last;
        $node = $rule->($p, $node);
        $p->note_gear($node) if $p->{has_gear_pointers};
    }
    return $node;
}

# A statement that handles a gear, a pointer to one or an array of them is checked strictly.
sub note_gear ($p, $node) { return $p->{involves_gear} ||= signature_of($node->{type}) }

# Parentheses and the like have no node, but count in the range of what they hold.
sub _widened ($p, $first, $node) {
    @{$node}{qw(first last)} = ($first, $p->{at} - 1);
    return $node;
}

sub _arithmetic ($p) {
    my ($first, $token, $operand) = ($p->position, $p->advance, _unary($p));
    my $operator = $token->{text};
    my $type =
        length $operator > 1
        ? unknown(unsupported($token, 'use complex numbers'))
        : unary_type($token, $operator, $operand);
    return $p->node(unary => $first, operator => $operator, operand => $operand, type => $type);
}

sub _prefix_step ($p) { return _step($p, $p->position, $p->advance, _unary($p), 0) }

sub _step ($p, $first, $token, $operand, $is_postfix) {
    _check_target($token, $operand) if $operand->{symbol};
    my @fields =
        (token => $token, operator => $token->{text}, operand => $operand, is_postfix => $is_postfix);
    return $p->node(step => $first, @fields, type => unqualified($operand->{type}));
}

sub _label_address ($p) {
    my $first = $p->{at}++;
    $p->expect_name;
    return $p->node(opaque => $first, form => 'label address', type => pointer_to(basic('void')));
}

sub _parenthesised_type ($p) {
    $p->{at}++;
    my @type = $p->with_inner_expressions('type_name');
    $p->expect(')');
    return @type;
}

sub _measure ($p) {
    my ($first, $operator) = ($p->position, $p->advance->{text});
    local $p->{is_unevaluated} = 1;
    my $is_type = $p->text eq '(' && $p->starts_type(1) && $p->text(1 + $p->token->{span}) ne '{';
    my $operand = $is_type ? undef                           : _unary($p);
    my @fields  = $is_type ? (of => _parenthesised_type($p)) : (of => $operand->{type}, operand => $operand);
    return $p->node(measure => $first, operator => $operator, type => basic('unsigned long'), @fields);
}

# As with a function, * and & change nothing about a gear.
sub _without_operator ($p, $first, $operand) {
    $p->form(erased => $first, tokens => [$p->{tokens}[$first]]);
    return _widened($p, $first, $operand);
}

sub _pointed_at ($token, $type) {
    return element_of($type) // mistyped($token, describe($type) . ' is not a pointer', $type);
}

sub _dereference ($p) {
    my ($first, $token, $pointer) = ($p->position, $p->advance, _unary($p));
    return _widened($p, $first, $pointer)          if callable($pointer->{type});
    return _without_operator($p, $first, $pointer) if signature_of($pointer->{type});
    return $p->node(
        dereference => $first,
        operand     => $pointer,
        type        => _pointed_at($token, $pointer->{type})
    );
}

sub _address ($p) {
    my ($first, $operand) = ($p->{at}++, _unary($p));
    return _without_operator($p, $first, $operand) if $operand->{kind} eq 'gear';
    $_->{is_addressed} = 1 for whole($operand)->{symbol} // ();
    return $p->node(address => $first, operand => $operand, type => pointer_to($operand->{type}));
}

sub _parenthesis ($p) {
    return _cast($p) if $p->starts_type(1);
    my ($first, $node) = ($p->{at}++, $p->text eq '{' ? $p->statement_expression : expression($p));
    $p->expect(')');
    return _postfixes($p, _widened($p, $first, $node));
}

sub _cast ($p) {
    my $first = $p->{at};
    my ($type, @within) = _parenthesised_type($p);
    return $p->node(cast => $first, operand => _unary($p), type => $type, @within) if $p->text ne '{';
    my $braces = $p->initializer;
    my @fields =
        (operand => $braces, type => $p->completed($type, sub { $braces }), is_static => $p->{is_static});
    return _postfixes($p, $p->node(literal => $first, @fields, @within));
}

# The pointer of an element is always on the left.
sub _subscript ($p, $base) {
    my ($token, $first) = ($p->{tokens}[$p->{at}++], $base->{first});
    error_at($token, 'a section is written p[first:count]') if $p->{tokens}[$p->{at}]{text} eq ':';
    my $index = expression($p);
    if ($p->{tokens}[$p->{at}]{text} ne ']') {
        return $p->text eq ':' ? _section($p, $token, $base, $index) : $p->expect(']');
    }
    $p->refuse_section($token) if $base->{kind} eq 'section';
    my $type = $base->{type}{to} // $base->{type}{of};
    ($base, $index, $type) = ($index, $base, element_of($index->{type}))
        if !$type && element_of($index->{type});
    $type //= mistyped($token, "an operand of '[]' has the wrong type", $base->{type});
    return {
        kind  => 'element',
        token => $token,
        first => $first,
        last  => $p->{at}++,
        type  => $type,
        left  => $base,
        right => $index
    };
}

# The parser remembers a section until a call takes it as an argument; one left over is an error.
sub _section ($p, $opener, $base, $start) {
    $p->advance;
    error_at($opener, 'a section is written p[first:count]') if $p->text eq ']';
    error_at($opener, 'a block is written a[first:rows, first:columns]')
        if $start->{kind} eq 'comma' && $start->{first} == $start->{left}{first};
    $p->refuse_section($p->{section})
        if ($p->{section} // 0) != ($base->{kind} eq 'section' ? $base->{token} : 0);
    $p->{section} = undef;
    my $count = assignment($p);
    $p->refuse_section($p->{section}) if $p->{section};
    my @block = $p->text eq ',' ? block_fields($p, $opener, $base) : ();
    $p->expect(']');
    $p->{section} = $opener;
    return $p->node(
        section => $base->{first},
        token   => $opener,
        operand => $base,
        left    => $start,
        right   => $count,
        type    => $base->{type},
        @block
    );
}

# $opener is the `[` of a section that no goto takes, if there is one.
sub refuse_section ($p, $opener) {
    return $opener
        && error_at($opener, 'a section can only be an argument of a goto, or of a call after par');
}

sub _member ($p, $base) {
    my ($token, $first) = ($p->advance, $base->{first});
    $base = $p->node(
        dereference => $first,
        token       => $token,
        operand     => $base,
        type        => _pointed_at($token, $base->{type})
    ) if $token->{text} eq '->';
    my $name = $p->expect_name->{text};
    my ($path, $type) = $p->member_of($token, $base->{type}, $name);
    return $p->node(
        member  => $first,
        token   => $token,
        operand => $base,
        name    => $name,
        path    => $path,
        type    => $type
    );
}

# The members that lead to a name, and the type that it has in an object of this type.
sub member_of ($p, $token, $whole, $name) {
    my $path = (named_members($whole) // {})->{$name}
        // return (undef, mistyped($token, describe($whole) . " has no member '$name'", $whole));
    my $type = $path->[-1]{type};
    my @words =
        $whole->{is_qualified}
        ? grep { $whole->{"is_$_"} && !innermost($type)->{"is_$_"} } qw(const volatile)
        : ();
    return ($path, @words ? qualified($type, @words) : $type);
}

sub _call ($p, $callee) {
    my ($token, $symbol, @arguments) = ($p->advance, $callee->{symbol});
    _refuse_gear_call($callee, $token);
    while ($p->text ne ')') {
        my $first = $p->{at};
        push @arguments,
            $p->starts_type
            ? $p->node(type => $first, type => $p->with_inner_expressions('type_name'))
            : assignment($p);
        $arguments[-1] = $p->section_argument($arguments[-1], $#arguments)
            if $p->{section} && $token == ($p->{spawn_opener} // 0);
        last if !$p->skips(',');
    }
    $p->expect(')');
    my $function = callable($callee->{type});
    $p->{involves_gear} = 1
        if $p->{has_gear_pointers} && $function && grep { signature_of($_->{type}) }
        @{$function->{parameters}};
    my $name =
          $callee->{kind} eq 'function'   ? $symbol->{name}
        : $callee->{kind} eq 'undeclared' ? $callee->{name}
        :                                   undef;
    my $type =
        $function
        ? unqualified($function->{result})
        : mistyped($token, describe($callee->{type}) . ' cannot be called', $callee->{type});
    my $call = $p->node(
        call      => $callee->{first},
        token     => $token,
        callee    => $callee,
        name      => $name,
        arguments => \@arguments,
        type      => $type
    );
    if (defined $name && (!$symbol || $name =~ /\A__/)) {
        require Gears::Front::Semantics::Builtins;
        Gears::Front::Semantics::Builtins::complete($call);
    }
    return $call;
}

sub _refuse_gear_call ($callee, $token) {
    my $parameter = $callee->{symbol} && $callee->{symbol}{parameter};
    return if !signature_of($callee->{type}) && !($parameter && $parameter->{signature});
    my $named = $callee->{gear} // $callee->{symbol};
    my $what  = $named ? "'$named->{name}'" : 'this';
    return error_at($token, "$what is a gear, so it cannot be called; use goto or par goto");
}

1;
