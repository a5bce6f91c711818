package Gears::Front::Grammar::Declarations;

# Declarations, at file scope and in blocks. They define symbols, and those of locals are statements too.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Grammar::Attributes  qw(attributes);
use Gears::Front::Grammar::Declarators ();
use Gears::Front::Semantics::Refusal     qw(refuse reject);
use Gears::Front::Tree        qw(node);
use Gears::Front::Semantics::Types
    qw(alignment_of innermost is_array is_complete is_void qualified size_of unqualified);
use Gears::Front::Semantics::Values qw(value_of);
use Gears::Front::Keywords;

sub declaration ($parser) {
    return if $parser->skips_static_assertion;
    my $specifiers = $parser->specifiers;
    my @statements;
    until ($parser->at(';')) {
        my $declared = _declared($parser, $specifiers);
        return _function_definition($parser, $declared)
            if $declared->{type}{kind} eq 'function' && ($parser->at('{') || $parser->at_type);
        push @statements, _define($parser, $specifiers->{storage}, $declared);
        last if !$parser->skips(',');
    }
    $parser->expect(';');
    return @statements;
}

sub _declared ($parser, $specifiers) {
    my $declared = $parser->declarator($specifiers->{type});
    $parser->expected('a name') if !defined $declared->{name};
    my $attributes = attributes($parser, {%{$specifiers->{attributes}}});
    if (Gears::Front::Keywords::is_asm($parser->text)) {
        refuse($parser->token, 'use asm') if !$parser->at_file_scope;
        $parser->skip_group for 1, 2;
        attributes($parser, $attributes);
    }
    return {%$attributes, %$declared};
}

sub _define ($parser, $storage, $declared) {
    return _typedef($parser, $declared) if $storage eq 'typedef';
    my $is_function = $declared->{type}{kind} eq 'function';
    my $symbol      = {%$declared, kind => $is_function ? 'function' : 'object', storage => 'static'};
    if ($parser->at_file_scope) {
        $symbol = _redeclared($parser, $symbol);
    }
    elsif ($is_function || $storage eq 'extern') {
        $parser->define(name => $symbol->{name}, $parser->file->find_name($symbol->{token}) // $symbol);
        return;
    }
    else {
        $parser->define(name => $symbol->{name}, $symbol);
        return _local($parser, $symbol) if $storage ne 'static';
    }
    _static($parser, $symbol, $storage) if !$is_function;
    return;
}

# Earlier uses already point at the first symbol, so a later declaration only adds to it.
sub _redeclared ($parser, $symbol) {
    my $first = $parser->scope->{"name $symbol->{name}"}
        // return $parser->define(name => $symbol->{name}, $symbol);
    reject($symbol->{token}, "'$symbol->{name}' is declared as two different things")
        if $first->{kind} ne $symbol->{kind};
    $first->{type} = $symbol->{type} if is_array($symbol->{type}) && defined $symbol->{type}{length};
    $first->{least_alignment} //= $symbol->{least_alignment};
    return $first;
}

sub _typedef ($parser, $declared) {
    my ($type, $token, $alignment) = @{$declared}{qw(type token least_alignment)};
    if ($alignment) {
        refuse($token, 'use a typedef that lowers an alignment; a packed struct can do that')
            if $alignment < alignment_of($type, $token);
        $type = {%$type, alignment => $alignment};
    }
    $parser->define(name => $declared->{name}, node(typedef => $token, type => $type));
    return;
}

sub _function_definition ($parser, $declared) {
    refuse($declared->{token}, "use the nested function '$declared->{name}'") if !$parser->at_file_scope;
    Gears::Front::Grammar::Declarators::old_style_parameters($parser, $declared->{type});
    my $symbol = _redeclared($parser, {%$declared, kind => 'function'});
    @{$symbol}{qw(type token)} = @{$declared}{qw(type token)};
    $symbol->{parameters} = $declared->{type}{parameters};
    $_->{name} //= 'unnamed' . $symbol->{unnamed_count}++ for @{$symbol->{parameters}};
    my $first = $parser->position;
    $parser->skip_group;
    $symbol->{body_tokens} = $parser->since($first);
    return;
}

sub _static ($parser, $symbol, $storage) {
    $symbol->{is_defined} = 1 if $storage ne 'extern' || $parser->at('=');
    return                    if !$parser->skips('=');
    _infer_type($parser, $symbol);
    _set_initializer($symbol, $parser->static_initializer($symbol->{type}));
    return;
}

sub _local ($parser, $symbol) {
    $symbol->{storage} = 'local';
    if ($parser->skips('=')) {
        _infer_type($parser, $symbol);
        _set_initializer($symbol, $parser->initializer($symbol->{type}));
    }
    my ($type, $token) = @{$symbol}{qw(type token)};
    reject($token, "'$symbol->{name}' cannot be void") if is_void(innermost($type));
    refuse($token, 'use an array of no elements')      if !size_of($type, $token);
    return node(declare => $token, symbol => $symbol, operand => $symbol->{initializer});
}

# For __auto_type the initializer is read twice, first for its type and without the new name in scope.
sub _infer_type ($parser, $symbol) {
    return if $symbol->{type}{kind} ne 'inferred';
    my ($start, %qualifiers) = ($parser->position, %{$symbol->{type}}{qw(is_const is_volatile)});
    delete local $parser->scope->{"name $symbol->{name}"};
    $symbol->{type} = qualified(unqualified(value_of($parser->assignment)->{type}), %qualifiers);
    $parser->go_to($start);
    return;
}

sub _set_initializer ($symbol, $initializer) {
    $symbol->{initializer} = $initializer;
    $symbol->{type} = $initializer->{type} if is_array($symbol->{type}) && !is_complete($symbol->{type});
    return;
}

1;
