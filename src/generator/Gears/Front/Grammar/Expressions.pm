package Gears::Front::Grammar::Expressions;

# The grammar of expressions. Values and Operators give each its type as it is read.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Grammar::Intrinsics  qw(intrinsic);
use Gears::Front::Semantics::Layout    qw(record_of);
use Gears::Front::Semantics::Library   qw(library_call);
use Gears::Front::Semantics::Literals  qw(character_literal number_literal string_literal);
use Gears::Front::Semantics::Operators qw(assignment binary conditional element step unary);
use Gears::Front::Semantics::Refusal   qw(refuse reject);
use Gears::Front::Tree                 qw(node);
use Gears::Front::Semantics::Types
    qw(alignment_of basic describe is_array is_pointer is_same_type is_union is_void members_of size_of unqualified);
use Gears::Front::Semantics::Values qw(address_of converted dereferenced member_of number value_of variable);
use Gears::Front::Keywords;

my $IS_ASSIGNMENT = Gears::Front::Keywords::assignments();
my $PRECEDENCE    = Gears::Front::Keywords::precedences();

my %PREFIX = (
    '&'           => sub ($parser, $token) { address_of($token, _cast($parser)) },
    '*'           => sub ($parser, $token) { dereferenced($token, _cast($parser)) },
    __extension__ => sub ($parser, $token) { _cast($parser) },
    '&&'          => sub ($parser, $token) { refuse($token, 'take the address of a label') },
    (
        map {
            $_ => sub ($parser, $token) { unary($token, $token->{text}, _cast($parser)) }
        } qw(+ - ~ !)
    ),
    (
        map {
            $_ => sub ($parser, $token) { step($token, _cast($parser), 0) }
        } qw(++ --)
    ),
    (
        map {
            $_ => sub ($parser, $token) { refuse($token, 'use complex numbers') }
        } qw(__real__ __imag__)
    ),
    (map { $_ => \&_measure } qw(sizeof _Alignof __alignof__ __alignof)),
);

my %POSTFIX = (
    '['  => \&_subscript,
    '('  => \&_call,
    '.'  => sub ($parser, $token, $node) { member_of($token, $node, $parser->expect_name->{text}) },
    '->' => sub ($parser, $token, $node) {
        member_of($token, dereferenced($token, $node), $parser->expect_name->{text});
    },
    (
        map {
            $_ => sub ($parser, $token, $node) { step($token, $node, 1) }
        } qw(++ --)
    ),
);

sub expression ($parser) {
    my $node = assignment_expression($parser);
    while (my $token = $parser->skips(',')) {
        my $next = value_of(assignment_expression($parser));
        $node = node(
            comma => $token,
            type  => unqualified($next->{type}),
            left  => value_of($node),
            right => $next
        );
    }
    return $node;
}

sub assignment_expression ($parser) {
    my $node = conditional_expression($parser);
    return $node if !$IS_ASSIGNMENT->{$parser->text};
    my $token = $parser->advance;
    return assignment($token, $token->{text}, $node, assignment_expression($parser));
}

sub conditional_expression ($parser) {
    my $condition = _binary($parser, 1);
    my $token     = $parser->skips('?') // return $condition;
    my $then      = $parser->at(':') ? undef : expression($parser);
    $parser->expect(':');
    return conditional($token, $condition, $then, conditional_expression($parser));
}

sub _binary ($parser, $lowest) {
    my $node = _cast($parser);
    while ((my $level = $PRECEDENCE->{$parser->text} // 0) >= $lowest) {
        my $token = $parser->advance;
        $node = binary($token, $token->{text}, $node, _binary($parser, $level + 1));
    }
    return $node;
}

sub _parenthesized_type ($parser) {
    $parser->expect('(');
    my $type = $parser->type_name;
    $parser->expect(')');
    return $type;
}

sub _cast ($parser) {
    my $token = $parser->token;
    return $PREFIX{$token->{text}}->($parser, $parser->advance) if $PREFIX{$token->{text}};
    return _postfix($parser, _primary($parser)) if $token->{text} ne '(' || !$parser->at_type(1);
    my $type = _parenthesized_type($parser);
    return _postfix($parser, _compound_literal($parser, $token, $type)) if $parser->at('{');
    my $operand = _cast($parser);
    $operand = number($token, basic('int'), 0) if $operand->{kind} eq 'function' && is_void($type);
    return is_union($type) ? _union_cast(value_of($operand), $type) : converted($operand, $type);
}

# GNU C makes a union of a value that has the type of one of its members.
sub _union_cast ($value, $type) {
    my ($member) =
        grep { is_same_type(unqualified($_->{type}), unqualified($value->{type})) } members_of($type)
        or return converted($value, $type);
    my $list = node(list => $value->{token}, type => $type, items => {$member->{position} => $value});
    return node(literal => $value->{token}, type => $type, operand => $list);
}

sub _compound_literal ($parser, $token, $type) {
    my $value = $parser->initializer($type);
    $type = $value->{type} if is_array($type);
    if ($parser->is_static) {
        my %fields = (name => 'literal', type => $type, storage => 'static', is_literal => 1);
        return variable($token, node(object => $token, %fields, initializer => $value));
    }
    return node(literal => $token, type => $type, operand => $value) if !is_array($type);

    # Only inside a struct can an array be assigned to the temporary that gives it an address.
    my $holder = record_of('literal', $token, {name => 'elements', type => $type, token => $token});
    my $list   = node(list => $token, type => $holder, items => {0 => $value});
    return member_of($token, node(literal => $token, type => $holder, operand => $list), 'elements');
}

sub _measure ($parser, $token) {
    my ($start, $type, $declared) = ($parser->position);
    $type = _parenthesized_type($parser) if $parser->at('(') && $parser->at_type(1);
    if (!$type || $parser->at('{')) {
        $parser->go_to($start);
        my $operand = _cast($parser);
        $type = $operand->{type};
        $declared =
              $operand->{member}
            ? $operand->{member}{alignment}
            : ($operand->{symbol} // {})->{least_alignment};
    }
    my $value = $token->{text} eq 'sizeof' ? size_of($type, $token) : $declared
        // alignment_of($type, $token);
    return number($token, basic('unsigned long'), $value);
}

sub _postfix ($parser, $node) {
    while (my $rule = $POSTFIX{$parser->text}) {
        $node = $rule->($parser, $parser->advance, $node);
    }
    return $node;
}

sub _subscript ($parser, $token, $base) {
    my $index = expression($parser);
    $parser->expect(']');
    return element($token, $base, $index);
}

sub _call ($parser, $parenthesis, $callee) {
    $callee = $callee->{operand} if $callee->{kind} eq 'address';
    my ($token, $symbol) = @{$callee}{qw(token symbol)};
    if ($callee->{kind} ne 'function') {
        my $type = value_of($callee)->{type};
        refuse($token, 'call through a function pointer')
            if is_pointer($type) && $type->{to}{kind} eq 'function';
        reject($parenthesis, describe($type) . ' cannot be called');
    }
    my @arguments = $parser->arguments;
    return library_call($token, $symbol->{entry}, @arguments) if $symbol->{entry};

    # One that cannot be translated is refused only if the kernel turns out to run it.
    my $type = $symbol->{type};
    if ($symbol->{body_tokens} && !$type->{is_variadic}) {
        my @parameters = @{$type->{parameters}};
        reject($token, "'$symbol->{name}' is given the wrong number of arguments")
            if @arguments != @parameters;
        @arguments = map { converted($arguments[$_], $parameters[$_]{type}) } keys @arguments;
    }
    return node(
        call      => $token,
        type      => unqualified($type->{result}),
        symbol    => $symbol,
        arguments => \@arguments
    );
}

# From after the opening parenthesis to after the closing one.
sub arguments ($parser) {
    my @arguments = $parser->at(')') ? () : value_of(assignment_expression($parser));
    push @arguments, value_of(assignment_expression($parser)) while $parser->skips(',');
    $parser->expect(')');
    return @arguments;
}

sub _primary ($parser) {
    my $kind = $parser->token->{kind};
    return number_literal($parser->advance)                         if $kind eq 'number';
    return character_literal($parser->advance, $parser->file->char) if $kind eq 'char';
    return _name($parser, $parser->advance)                         if $kind eq 'name';
    return _strings($parser)                                        if $kind eq 'string';
    my $token = $parser->skips('(') // $parser->expected('an expression');
    my $node  = $parser->at('{') ? _statement_expression($parser, $token) : expression($parser);
    $parser->expect(')');
    return $node;
}

sub _strings ($parser) {
    my @tokens;
    push @tokens, $parser->advance while $parser->token->{kind} eq 'string';
    return string_literal(\@tokens, $parser->file->char);
}

sub _statement_expression ($parser, $token) {
    reject($token, 'a statement expression must be inside a function') if !$parser->function;
    my $body = $parser->block;
    my $node = node(statements => $token, type => basic('void'), body => $body);
    my ($holder, $final) = (undef, $body->{statements}[-1] // return $node);
    ($holder, $final) = ($final, $final->{body}) while $final->{kind} eq 'label';
    return $node if $final->{kind} ne 'evaluate';
    if ($holder) { $holder->{body} = node(sequence => $token, statements => []) }
    else         { pop @{$body->{statements}} }
    return {%$node, type => unqualified($final->{operand}{type}), operand => $final->{operand}};
}

sub _name ($parser, $token) {
    my $name = $token->{text};
    refuse($token, "use '$name goto'") if ($name eq 'par' || $name eq 'join') && $parser->at('goto');
    refuse($token, "use 'new'")        if $name eq 'new' && $parser->token->{kind} eq 'name';
    if (my $rule = intrinsic($name)) { return $rule->($parser, $token) }
    my $symbol = $parser->find_name($token) // _undeclared($token);
    return variable($token, $symbol)                  if $symbol->{kind} eq 'object';
    return number($token, @{$symbol}{qw(type value)}) if $symbol->{kind} eq 'constant';
    reject($token, "'$name' is a type, not a value")  if $symbol->{kind} eq 'typedef';
    return node(function => $token, type => $symbol->{type}, symbol => $symbol);
}

sub _undeclared ($token) {
    refuse($token, "use '$token->{text}'") if $token->{text} =~ /\A__(?:builtin|atomic|sync|c11)_/;
    return reject($token, "'$token->{text}' is not declared");
}

1;
