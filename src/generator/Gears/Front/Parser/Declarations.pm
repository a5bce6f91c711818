package Gears::Front::Parser::Declarations;

# Parses whole declarations, function heads and initializers, at file scope and in blocks.
# A function is {scope, parameters, body}, with its `symbol` or, for a gear, its `declaration` (see Program).

use Gears::Front::Pragmas;

use List::Util qw(max);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use autouse 'Gears::Front::Semantics::Constants'    => qw(integer_constant);
use autouse 'Gears::Front::Semantics::Initializers' => qw(resolved);
use autouse 'Gears::Front::Semantics::Layout'       => qw(alignment_of);
use Gears::Front::Semantics::Problems qw(problem_of refuse);
use Gears::Front::Semantics::Types    qw(adjusted basic element_of is_array lazily qualified unqualified);

sub top_level ($p) {
    return if $p->skips(';') || Gears::Front::Keywords::is_asm($p->text) || $p->static_assertion;
    $p->declaration;
    $p->{item}{is_strict} = $p->{involves_gear} && !$p->{item}{function};
    return $p->refuse_section($p->{section});
}

# The host's compiler checks it.
sub static_assertion ($p) {
    my $ahead = $p->text eq '__extension__' ? 1 : 0;
    return 0 if $p->text($ahead) ne '_Static_assert';
    my $first = $p->{at};
    $p->{at} += $ahead + 1;
    my $operand = $p->parenthesised;
    $p->expect(';');
    return $p->node(unevaluated => $first, operand => $operand);
}

sub declaration ($p) {
    my ($first, @statements) = $p->{at};
    local $p->{within} = [];
    my $specifiers = $p->specifiers;
    $p->{item}{specifiers} = $specifiers if !$p->{function};
    if ($specifiers->{type}{kind} eq 'code' || $p->text ne ';') {
        do {
            my ($start, $declared) = ($p->position, $p->declarator($specifiers->{type}));
            $p->expected('a name') if !$declared->{token};
            my $type = $declared->{type};
            if ($type->{signature} && !$specifiers->{words}{typedef}) {
                return if _gear($p, $specifiers, $declared);
            }
            else {
                my $symbol = _symbol($p, $specifiers, $declared);
                return _function($p, $first, $symbol, $type)
                    if $type->{result} && !$type->{spelling} && $p->text !~ /^[,;=]?$/;
                _initialize($p, $symbol, $specifiers) if $p->skips('=');
                push @statements,
                    $p->node(
                    declare => $start,
                    token   => $symbol->{token},
                    symbol  => $symbol,
                    operand => $symbol->{initializer}
                    );
            }
        } while ($p->skips(','));
    }
    $p->expect(';');
    error_at($p->{tokens}[0], 'declare gears and pointers to gears separately')
        if !$p->{function} && $p->{item}{declarations} && @{$p->{item}{names}};
    return $p->node(
        declaration => $first,
        specifiers  => $specifiers,
        statements  => \@statements,
        within      => $p->{within}
    );
}

# Gives true if a body ends the declaration.
sub _gear ($p, $specifiers, $declared) {
    my ($item, $token, $type) = ($p->{item}, @{$declared}{qw(token type)});
    $p->refuse_bare_gear($declared, 'a variable') if $type->{spelling};
    error_at($token, "gear '$token->{text}' must be declared at file scope; is a '}' missing?")
        if $p->{function} || !@{$item->{gears}};
    error_at($token, "a gear takes a fixed number of arguments, so it has no '...'")
        if $type->{form}{tokens}[-2]{text} eq '...';
    my $declaration = {
        token     => $token,
        signature => $type->{signature},
        item      => $item,
        %{$specifiers}{device_form},
        attributes => [map { @{$_->{attributes}} } $specifiers, $declared],
    };
    $p->{program}->declare_gear($declaration, $specifiers->{words});
    push @{$item->{declarations}}, $declaration;
    return 0            if !defined $item->{body};
    $p->expected("'{'") if $p->{at} != $item->{body};
    my $scope = $type->{signature}{scope};
    return $item->{function} = {declaration => $declaration, scope => $scope, parameters => [values %$scope]};
}

sub _symbol ($p, $specifiers, $symbol) {
    my ($words, $form) = @{$specifiers}{qw(words device_form)};
    error_at($form->{token}, "__gpu($form->{kind}) belongs to a gear, not to a type or a pointer")
        if $form && $form->{kind} ne 'translated';
    my $held = $symbol->{type};
    $p->meets_gear_pointer if $held->{signature};
    $held = element_of($held) while $p->{has_gear_pointers} && element_of($held);
    $p->{involves_gear} = 1 if $held->{signature};
    $p->apply_attributes($symbol, @{$symbol->{attributes}})
        if unshift @{$symbol->{attributes}}, @{$specifiers->{attributes}};
    return $p->declare(_typedef($symbol)) if $words->{typedef};
    $symbol->{kind}       = $symbol->{type}{result} ? 'function' : 'object';
    $symbol->{is_defined} = $symbol->{kind} eq 'object' && !$words->{extern};
    $symbol->{storage}    = $p->{function} && $symbol->{is_defined} && !$words->{static} ? 'local' : 'static';
    $symbol->{program}         = $p->{program} if !$symbol->{is_defined};
    $symbol->{is_thread_local} = 1             if $words->{_Thread_local} || $words->{__thread};
    return $p->declare($symbol);
}

sub _typedef ($symbol) {
    my ($type, $token, $alignment) = @{$symbol}{qw(type token least_alignment)};

    # The first typedef in the declaration that defines a struct or an enum gives it a name.
    my $body = ref $type->{spelling} eq 'ARRAY' && ($type->{record} // $type->{enum});
    $body->{name} //= $symbol->{name} if $body && ($body->{token} // 0) == $type->{spelling}[0];
    my $check = sub {
        refuse($token, 'use a typedef that lowers an alignment; a packed struct can do that')
            if $alignment < alignment_of($type, $token);
    };
    $type = {%$type, alignment => $alignment, problem => scalar problem_of($check)} if $alignment;
    return {%$symbol, kind => 'typedef', type => $type};
}

# The initializer of a plain C object at file scope is left to Program::definition, as few are ever needed.
sub _initialize ($p, $symbol, $specifiers) {
    $symbol->{is_defined} = 1;
    if (!$p->{function} && !$p->{item}{uses_gears} && !$p->{involves_gear}) {
        $symbol->{initializer_at} = $p->{at};
        $p->skip_group while $p->text !~ /^[,;]$/;
    }
    else {
        local $p->{is_static} = ($symbol->{storage} // '') ne 'local';
        push @{$symbol->{assigned}}, $symbol->{initializer} = $p->initializer;
    }
    my ($type, $value) = @{$symbol}{qw(type initializer)};
    if ($value && ($type->{spelling} // '') eq '__auto_type') {
        $symbol->{type} = unqualified(adjusted($value->{type}));
        $symbol->{type} = qualified($symbol->{type}, $type->{qualifiers}) if $type->{qualifiers};
    }
    return if !$symbol->{type}{of};
    my $program = $p->{program};
    return $symbol->{type} =
        $p->completed($symbol->{type}, sub { $symbol->{initializer} // $program->initializer($symbol) });
}

# An array with no length takes it from the initializer, which the function gives.
sub completed ($p, $type, $initializer) {
    return $type if !is_array($type) || $type->{length};
    my $work =
        sub { 1 + max(-1, keys %{resolved($initializer->(), $type, \&integer_constant)->{items} // {}}) };
    return {%$type, length => lazily($work)};
}

sub initializer ($p) {
    my ($first, @items) = $p->{at};
    return $p->assignment if $p->{tokens}[$first]{text} ne '{';
    $p->advance;
    while ($p->text ne '}') {
        my ($start, $path, $item) = ($p->position, _designators($p), $p->initializer);
        push @items, @$path ? $p->node(designated => $start, path => $path, operand => $item) : $item;
        last if !$p->skips(',');
    }
    $p->expect('}');
    return $p->node(braces => $first, items => \@items, type => basic('void'));
}

# Each is {token} for a member, or {token, range} with the nodes of one or two indices.
sub _designators ($p) {
    my @path;
    return [{token => ($p->advance, $p->advance)[0]}] if $p->text(1) eq ':' && $p->token->{kind} eq 'name';
    while (my $token = $p->skips('.') // $p->skips('[')) {
        if ($token->{text} eq '.') { push @path, {token => $p->expect_name}; next }
        push @path, {token => $token, range => [$p->assignment, $p->skips('...') ? $p->assignment : ()]};
        $p->expect(']');
    }
    $p->skips('=') if @path;
    return \@path;
}

# A nested function gives an opaque node.
sub _function ($p, $first, $symbol, $type) {
    $p->expect(';') if $p->text ne '{' && !$p->starts_type;
    $p->in_scope(\&_old_style_parameters, $type->{scope});
    my $function = {symbol => $symbol, %{$type}{qw(scope parameters)}};
    return $p->node(
        opaque   => $first,
        token    => $symbol->{token},
        form     => 'nested function',
        operands => [$p->function_body($function)]
    ) if $p->{function};
    $p->expect(';') if $p->{at} != ($p->{item}{body} // -1);
    @{$symbol}{qw(function is_defined)} = ($function, 1);
    return $p->{item}{function} = $function;
}

sub _old_style_parameters ($p) {
    while ($p->text ne '{') {
        $p->expected("'{'") if !$p->starts_type;
        my $specifiers = $p->specifiers;
        do { $p->ordinary_parameter($specifiers) } while ($p->skips(','));
        $p->expect(';');
    }
    return;
}

1;
