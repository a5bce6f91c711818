package Gears::Front::Host::Declaration;

# Whole declarations and function heads, at file scope and in blocks.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::Declarator;
use Gears::Front::Host::Expression;
use Gears::Front::Host::Flow;
use Gears::Front::Host::Specifiers;
use Gears::Front::Type;
use Gears::Front::Keywords;

sub top_level ($p) {
    return if $p->skips(';') || Gears::Front::Keywords::is_asm($p->text) || static_assertion($p);
    declaration($p);
    $p->{item}{is_strict} = $p->{involves_gear} && !$p->{item}{function};
    $p->refuse_section($p->{section});
    return;
}

sub static_assertion ($p) {
    my $ahead = $p->text eq '__extension__' ? 1 : 0;
    return 0 if $p->text($ahead) ne '_Static_assert';
    $p->{at} += $ahead + 1;
    $p->expect('(');
    Gears::Front::Host::Expression::expression($p);
    $p->expect(')');
    $p->expect(';');
    return 1;
}

sub declaration ($p) {
    my $specifiers = Gears::Front::Host::Specifiers::specifiers($p);
    $p->{item}{specifiers} = $specifiers if !$p->{function};
    return if $specifiers->{type}{kind} ne 'code' && $p->skips(';');
    do {
        my $declared = Gears::Front::Host::Declarator::declarator($p, $specifiers->{type});
        $p->expected('a name') if !$declared->{token};
        my $is_gear = Gears::Front::Type::kind($declared->{type}) eq 'gear' && !$specifiers->{words}{typedef};
        return if $is_gear ? _gear($p, $specifiers, $declared) : _ordinary($p, $specifiers, $declared);
    } while ($p->skips(','));
    $p->expect(';');
    error_at($p->{tokens}[0], 'declare gears and pointers to gears separately')
        if !$p->{function} && $p->{item}{declarations} && @{$p->{item}{names}};
    return;
}

# This rule and the next give true if a body ends the declaration.
sub _gear ($p, $specifiers, $declared) {
    my ($item, $token, $type) = ($p->{item}, @{$declared}{qw(token type)});
    Gears::Front::Host::Declarator::refuse_bare_gear($declared, 'a variable') if $type->{kind} ne 'gear';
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
    $item->{function} = {declaration => $declaration, scope => $type->{signature}{scope}};
    return 1;
}

sub _ordinary ($p, $specifiers, $declared) {
    my $form = $specifiers->{device_form};
    error_at($form->{token}, "__gpu($form->{kind}) belongs to a gear, not to a type or a pointer")
        if $form && $form->{kind} ne 'translated';
    my $symbol = $p->declare(_symbol($p, $specifiers, $declared));
    $p->meets_gear_pointer  if Gears::Front::Type::kind($declared->{type}) eq 'gear';
    $p->{involves_gear} = 1 if $p->{has_gear_pointers} && _holds_gear($declared->{type});
    return _function($p, $declared->{type})
        if $declared->{type}{kind} eq 'function' && $p->text !~ /^[,;=]?$/;
    $p->keep(locals => $symbol)           if $symbol->{is_automatic};
    $symbol->{assigned} = []              if $symbol->{is_automatic};
    _initialize($p, $symbol, $specifiers) if $p->skips('=');
    Gears::Front::Host::Flow::assign($p, $symbol, $symbol->{assigned} && $symbol->{assigned}[0])
        if $symbol->{is_automatic};
    return 0;
}

sub _holds_gear ($type) {
    $type = Gears::Front::Type::element($type) while Gears::Front::Type::element($type);
    return Gears::Front::Type::kind($type) eq 'gear';
}

sub _symbol ($p, $specifiers, $declared) {
    my ($words, $type, $name) = ($specifiers->{words}, $declared->{type}, $declared->{token}{text});
    my @attribute_words = map { $_->{text} } map { @$_ } map { @{$_->{attributes}} } $specifiers, $declared;
    $type = undef if grep { /^_*(?:vector_size|ext_vector_type|mode)_*$/ } @attribute_words;
    my $symbol = {name => $name, type => $type, kind => 'object'};
    if ($words->{typedef}) {
        $type->{definition}{name} //= $name if $type && $type->{definition};
        return {%$symbol, kind => 'typedef'};
    }
    return {%$symbol, kind => 'function'} if Gears::Front::Type::kind($type) eq 'function';
    $symbol->{is_automatic}    = $p->{function} && !$words->{static} && !$words->{extern};
    $symbol->{is_thread_local} = $words->{_Thread_local} || $words->{__thread};
    return $symbol;
}

sub _initialize ($p, $symbol, $specifiers) {
    if (!$p->{function} && !$p->{item}{uses_gears} && !$p->{involves_gear}) {
        $p->skip_group while $p->text !~ /^[,;]$/;
        return;
    }
    my $value = Gears::Front::Host::Expression::initializer($p);
    push @{$symbol->{assigned}}, $value if $symbol->{assigned};
    return if ($specifiers->{type}{text} // '') ne '__auto_type';
    delete $symbol->{node};
    $symbol->{type} = $value->{type} && Gears::Front::Type::adjusted($value->{type});
    return;
}

sub _function ($p, $type) {
    if ($p->text ne '{' && !$p->starts_type) { $p->expect(';') }
    $p->in_scope(sub { _old_style_parameters($p) }, $type->{scope});
    my $function = {scope => $type->{scope}};
    if (!$p->{function}) {
        $p->expect(';') if $p->{at} != ($p->{item}{body} // -1);
        $p->{item}{function} = $function;
        return 1;
    }
    $p->note($_) for qw(resists_inlining calls_unknown);
    push @{$p->{item}{nested_functions}}, $function;
    Gears::Front::Host::Statement::body_of($p, $function);
    return 1;
}

sub _old_style_parameters ($p) {
    while ($p->text ne '{') {
        $p->expected("'{'") if !$p->starts_type;
        my $base = Gears::Front::Host::Specifiers::specifiers($p)->{type};
        do {
            Gears::Front::Host::Declarator::declare_parameter($p,
                Gears::Front::Host::Declarator::declarator($p, $base));
        } while ($p->skips(','));
        $p->expect(';');
    }
    return;
}

1;
