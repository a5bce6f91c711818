package Gears::Front::Host::Expression;

# Expressions. The tree keeps only what tells where a pointer comes from and what type it has, so
# arithmetic collapses to one shared node and precedence hardly matters. A node has a kind and maybe a type:
#   variable  symbol             gear     gear               address  operand          cast     operand
#   element   pointer (*p, p[i]) member   base (whole)       offset   pointer (p + i)  choice   branches
#   list      items              literal  items              new                       task     form
#   call      name, arguments    section  base, first, count null                      other
# An element may have is_written (the operator's token), is_located (only its address is worked out) and a
# constant index.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Analysis::Origins;
use Gears::Front::Host::Flow;
use Gears::Front::Host::Primary;
use Gears::Front::Signature;
use Gears::Front::Type;
use Gears::Front::Keywords;

my $OTHER = {kind => 'other'};

my %IS_ASSIGNMENT = %{Gears::Front::Keywords::assignments()};
my %IS_BINARY     = %{Gears::Front::Keywords::precedences()};
my %IS_ADDITIVE   = map { $_ => 1 } qw(+ - * / %);
my %IS_LOGICAL    = map { $_ => 1 } qw(&& ||);

my %PREFIX = (
    '('             => \&_parenthesis,
    '*'             => \&_dereference,
    '&'             => \&_address,
    '&&'            => \&_label_address,
    '__extension__' => sub ($p) { $p->advance; _unary($p) },
    (map { $_ => \&_increment } qw(++ --)),
    (map { $_ => \&_arithmetic } qw(+ - ! ~ __real__ __imag__ __real __imag)),
    (map { $_ => \&_size } qw(sizeof _Alignof __alignof__ __alignof)),
);

my %POSTFIX = ('[' => \&_subscript, '(' => \&_call, '.' => \&_member, '->' => \&_member);
@POSTFIX{qw(++ --)} = (sub ($p, $node) { _write($p, $node, $p->advance) }) x 2;

sub expression ($p) {
    my $node = assignment($p);
    $node = assignment($p) while $p->{tokens}[$p->{at}]{text} eq ',' && ++$p->{at};
    return $node;
}

# Reads one expression, and gives { node, tokens, token } for the emitter to quote.
sub operand ($p) {
    my $first = $p->{at};
    my $node  = assignment($p);
    return {node => $node, tokens => $p->since($first), token => $p->{tokens}[$first]};
}

sub assignment ($p) {
    my $node = _unary($p);
    my $text = $p->{tokens}[$p->{at}]{text};
    if ($IS_BINARY{$text}) {
        $node = _binary($p, $node);
        $text = $p->{tokens}[$p->{at}]{text};
    }
    return $p->nested(\&_conditional, $node) if $text eq '?';
    return $node                             if !$IS_ASSIGNMENT{$text};
    my $flow  = $p->{flow};
    my @store = @$flow && $flow->[-1] == _whole($node) ? pop @$flow : ();
    _write($p, $node, $p->advance, $text ne '=');
    my $value = $p->nested(\&assignment);
    push @$flow, @store;
    return $node if $text ne '=';

    if (my $symbol = $node->{symbol}) {
        push @{$symbol->{assigned}}, $value if $symbol->{assigned};
        Gears::Front::Host::Flow::assign($p, $symbol, $value);
    }
    return {kind => 'choice', branches => [$value], type => $node->{type}};
}

# A run of binary operators gives a pointer if it only adds numbers to one.
sub _binary ($p, $node) {
    my @pointers = $node->{type} && Gears::Front::Type::element($node->{type}) ? ($node) : ();
    my ($is_additive, $is_optional) = (1, 0);
    while ($IS_BINARY{$p->{tokens}[$p->{at}]{text}}) {
        my $operator = $p->{tokens}[$p->{at}++];
        $is_optional ||= $IS_LOGICAL{$operator->{text}};
        my $right = $is_optional ? Gears::Front::Host::Flow::perhaps($p, \&_unary) : _unary($p);
        $is_additive &&= $IS_ADDITIVE{$operator->{text}};
        if ($right->{type} && Gears::Front::Type::element($right->{type})) {
            push @pointers, $right;
            _match_gears($p, $node, $right, $operator) if $operator->{text} =~ /^[!=]=$/;
        }
        $node = $right;
    }
    return $OTHER if !$is_additive || @pointers != 1;
    return {kind => 'offset', pointer => $pointers[0], type => Gears::Front::Type::adjusted($pointers[0]{type})};
}

sub _conditional ($p, $condition) {
    my $token = $p->advance;
    my @arms  = ([], []);
    my $then  = $p->text eq ':' ? $condition : Gears::Front::Host::Flow::into($p, $arms[0], \&expression);
    $p->expect(':');
    my $else = Gears::Front::Host::Flow::into($p, $arms[1], \&assignment);
    Gears::Front::Host::Flow::arms($p, @arms);
    _match_gears($p, $then, $else, $token);
    my ($typed) = grep { $_->{type} && $_->{kind} ne 'null' } $then, $else;
    return $OTHER if !$typed || Gears::Front::Type::kind($typed->{type}) =~ /\A(?:basic|enum)\z/;
    return {kind => 'choice', branches => [$then, $else], type => Gears::Front::Type::adjusted($typed->{type})};
}

# gcc cannot be told to refuse a mismatch of pointers in a comparison or a ?:, so the generator asserts it.
sub _match_gears ($p, $left, $right, $token) {
    my @signatures = map { Gears::Front::Type::gear_pointer_signature($_->{type}) // return } $left, $right;
    my $difference = Gears::Front::Signature::difference(reverse @signatures);
    error_at($token, "the gear after '$token->{text}' does not match the other: $difference") if $difference;
    return if grep { $_->{is_local} } @signatures;
    $p->needs(names => $_, $token) for @signatures;
    push @{$p->{item}{matches}},
        {token => $token, signatures => \@signatures, problem => 'these two gears do not match'};
    return;
}

sub _write ($p, $node, $token, $is_step = 1) {
    my $parameter = $node->{symbol} && $node->{symbol}{parameter};
    if ($parameter && $parameter->{mode} ne 'value') {
        my $what = $parameter->{element} ? 'a parameter with a mode' : 'a continuation';
        error_at($token, "cannot assign to '$parameter->{name}', $what");
    }
    if ($node->{symbol}) {
        Gears::Front::Host::Flow::assign($p, $node->{symbol}, $node, 1) if $is_step;
        return $node;
    }
    my $whole = _whole($node);
    if    ($whole->{kind} eq 'element') { $whole->{is_written} = $token }
    elsif (!$whole->{symbol})           { $p->note('writes_unseen') }
    return $node;
}

sub _unary ($p) {
    my $rule = $PREFIX{$p->{tokens}[$p->{at}]{text}};
    return $p->nested($rule) if $rule;
    my $node = Gears::Front::Host::Primary::primary($p);
    return $POSTFIX{$p->{tokens}[$p->{at}]{text}} ? _postfixes($p, $node) : $node;
}

# The callee of a goto: a postfix expression that ends at $stop, where the arguments open.
sub callee ($p, $stop) {
    local $p->{stop} = $stop;
    return _unary($p);
}

sub _postfixes ($p, $node) {
    while ($p->{at} != $p->{stop}) {
        my $rule = $POSTFIX{$p->{tokens}[$p->{at}]{text}} or last;
        $node = $rule->($p, $node);
        $p->{involves_gear} = 1 if $p->{has_gear_pointers} && Gears::Front::Type::signature($node->{type});
    }
    return $node;
}

sub _arithmetic ($p) {
    $p->advance;
    _unary($p);
    return $OTHER;
}

sub _increment ($p) {
    my $token = $p->advance;
    return _write($p, _unary($p), $token);
}

sub _label_address ($p) {
    $p->advance;
    $p->expect_name;
    $p->note('resists_inlining');
    return $OTHER;
}

sub _size ($p) {
    $p->advance;
    local @{$p}{qw(unevaluated flow variables)} = (1, [], 0);
    if ($p->text eq '(' && $p->starts_type(1) && $p->text(1 + $p->token->{span}) ne '{') {
        $p->advance;
        Gears::Front::Host::Declarator::type_name($p);
        $p->expect(')');
    }
    else { _unary($p) }
    return $OTHER;
}

sub _element ($p, $pointer, $token, $index = 0) {
    my $node = {kind => 'element', pointer => $pointer, token => $token, index => $index};
    $node->{type}       = Gears::Front::Type::element($pointer->{type});
    $node->{is_located} = 1 if Gears::Front::Type::kind($node->{type}) eq 'array';
    $p->keep(touches => $node);
    push @{$p->{flow}}, $node;
    return $node;
}

# As with a function, * and & change nothing about a gear.
sub _drop_operator ($p, $token) {
    return $p->add_form('word', $p->{at}, tokens => [$token], token => $token, text => ' ');
}

sub _dereference ($p) {
    my $token   = $p->advance;
    my $pointer = _unary($p);
    return $pointer                       if Gears::Front::Type::callable($pointer->{type});
    return _element($p, $pointer, $token) if !Gears::Front::Type::gear_pointer_signature($pointer->{type});
    _drop_operator($p, $token);
    return $pointer;
}

sub _address ($p) {
    my $token   = $p->advance;
    my $operand = _unary($p);
    if ($operand->{kind} eq 'gear') {
        _drop_operator($p, $token);
        return $operand;
    }
    my $whole = _only_locate($operand);
    if (my $symbol = $whole->{symbol}) {
        delete $symbol->{assigned} if $whole == $operand;
        $symbol->{is_addressed} = 1;
        $p->note('has_private_memory') if $symbol->{is_automatic};
    }
    $p->note('has_private_memory') if $whole->{kind} eq 'literal';
    $p->note('writes_unseen')      if $whole->{kind} eq 'other';
    return {kind => 'address', operand => $operand, type => Gears::Front::Type::pointer_to($operand->{type})};
}

# The object that $node is a member of, at any depth.
sub _whole ($node) { return $node->{kind} eq 'member' ? $node->{base} : $node }

# Marks the object that $node is part of as only having its address worked out, and gives that object.
sub _only_locate ($node) {
    $node = _whole($node);
    $node->{is_located} = 1 if $node->{kind} eq 'element';
    return $node;
}

sub _parenthesis ($p) {
    return _cast($p) if $p->starts_type(1);
    $p->advance;
    my $node = $p->text eq '{' ? _statement_expression($p) : expression($p);
    $p->expect(')');
    return _postfixes($p, $node);
}

sub _statement_expression ($p) {
    error_at($p->token, 'a statement expression must be inside a function') if !$p->{function};
    my $value = Gears::Front::Host::Statement::block($p, 1) // return $OTHER;
    return {kind => 'choice', branches => [$value], type => $value->{type}};
}

sub _cast ($p) {
    $p->advance;
    my $type = Gears::Front::Host::Declarator::type_name($p);
    $p->expect(')');
    if ($p->text eq '{') {
        $p->note('has_private_memory') if $p->{program}->holds($type, 'array');
        return _postfixes($p, {%{initializer($p)}, kind => 'literal', type => $type});
    }
    my $operand = _unary($p);
    return {%$operand, type => $type}
        if $operand->{kind} eq 'null' || Gears::Analysis::Origins::gives_data_gear($operand);
    return {kind => 'cast', operand => $operand, type => $type};
}

sub _subscript ($p, $base) {
    my $token = $p->advance;
    error_at($token, 'a section is written p[first:count]') if $p->text eq ':';
    my $start = $p->{at};
    my $index = expression($p);
    return _section($p, $base, $start) if $p->text eq ':';
    $p->expect(']');
    $p->refuse_section($token) if $base->{kind} eq 'section';
    if (!Gears::Front::Type::element($base->{type})) {
        return _element($p, $index, $token, undef) if Gears::Front::Type::element($index->{type});
        _only_locate($base);    # it may be a vector
    }
    my $constant = $p->{at} == $start + 2 ? Gears::Front::Host::Primary::decimal($p->{tokens}[$start]) : undef;
    return _element($p, $base, $token, $constant);
}

# The parser remembers a section until a call takes it as an argument; one left over is an error.
sub _section ($p, $base, $start) {
    my $opener  = $p->{tokens}[$start - 1];
    my $section = {kind => 'section', base => $base, opener => $opener, first => $p->since($start)};
    $p->advance;
    error_at($opener, 'a section is written p[first:count]') if $p->text eq ']';
    $p->refuse_section($p->{section}) if ($p->{section} // 0) != ($base->{opener} // 0);
    $p->{section}     = undef;
    $section->{count} = operand($p)->{tokens};
    $p->refuse_section($p->{section});
    $p->expect(']');
    $p->{section} = $opener;
    return {%$section, type => $base->{type}};
}

sub _member ($p, $base) {
    my $token = $p->advance;
    $base = _element($p, $base, $token) if $token->{text} eq '->';
    my $name = $p->expect_name->{text};
    my $type = ($p->{program}->members($base->{type}) // {})->{$name};
    _only_locate($base) if Gears::Front::Type::kind($type) =~ /\A(?:array|unknown)\z/;
    return {kind => 'member', base => _whole($base), type => $type};
}

sub _call ($p, $callee) {
    my $token = $p->advance;
    _refuse_gear_call($callee, $token);
    my $symbol   = $callee->{symbol};
    my $name     = $symbol && $symbol->{kind} eq 'function' ? $symbol->{name} : $callee->{undeclared};
    my $function = Gears::Front::Type::callable($callee->{type});
    my @arguments;
    while ($p->text ne ')') {
        push @arguments, $p->starts_type ? _type_argument($p) : assignment($p);
        last if !$p->skips(',');
    }
    $p->expect(')');
    $p->note('calls_unknown') if !defined $name;
    my $call =
        {kind => 'call', name => $name, arguments => \@arguments, token => $token, function => $function};
    $call->{type}       = $function                                                  && $function->{target};
    $call->{type}       = $arguments[1]{type} if ($name // '') eq '__builtin_va_arg' && @arguments == 2;
    $p->{involves_gear} = 1
        if $p->{has_gear_pointers} && $function && grep { Gears::Front::Type::signature($_) }
        @{$function->{parameters}};
    $call->{is_library} = $function && defined $name && $symbol->{item} && $symbol->{item}{tokens}[0]{system};
    $p->keep(library_calls => $call) if $call->{is_library};
    push @{$p->{flow}}, $call;
    return $call;
}

sub _type_argument ($p) { return {kind => 'other', type => Gears::Front::Host::Declarator::type_name($p)} }

sub _refuse_gear_call ($callee, $token) {
    my $parameter = $callee->{symbol} && $callee->{symbol}{parameter};
    return
        if !Gears::Front::Type::gear_pointer_signature($callee->{type}) && !($parameter && $parameter->{signature});
    my $named = $callee->{gear} // $callee->{symbol};
    my $what  = $named ? "'$named->{name}'" : 'this';
    return error_at($token, "$what is a gear, so it cannot be called; use goto or par goto");
}

sub initializer ($p) {
    return assignment($p) if !$p->skips('{');
    my @items;
    while ($p->text ne '}') {
        _designators($p);
        my $item = initializer($p);
        push @items, $item if $item->{type} || $item->{items};
        last if !$p->skips(',');
    }
    $p->expect('}');
    return {kind => 'list', items => \@items};
}

sub _designators ($p) {
    return $p->{at} += 2 if $p->text(1) eq ':' && $p->token->{kind} eq 'name';
    my $first = $p->{at};
    while ($p->text eq '.' || $p->text eq '[') {
        if   ($p->skips('.')) { $p->expect_name }
        else                  { $p->skip_group }
    }
    return $p->{at} > $first && $p->skips('=');
}

1;
