package Gears::Front::Host::Declarator;

# Declarators, named or abstract, and the parameter lists of ordinary functions.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::Parameters;
use Gears::Front::Host::Specifiers;
use Gears::Front::Type;
use Gears::Front::Keywords;

my $ROLE             = Gears::Front::Keywords::roles();
my $MOST_DERIVATIONS = 256;
my %ENDS_DECLARATOR  = map { $_ => 1 } '=', ';', ',', ')';

# Gives { token (the name, if any), type, attributes }.
sub declarator ($p, $type) {
    return {token => $p->advance, type => $type, attributes => []}
        if $ENDS_DECLARATOR{$p->text(1)} && $p->token->{kind} eq 'name' && $type->{kind} ne 'code';
    my $declared = _declarator($p, $type);
    _refuse_bare_code($declared->{type});
    while (Gears::Front::Keywords::is_asm($p->text) && $p->text(1) eq '(') {
        $p->advance;
        $p->skip_group;
    }
    $declared->{attributes} = [Gears::Front::Host::Specifiers::attributes($p)];
    return $declared;
}

sub type_name ($p) {
    my $declared = declarator($p, Gears::Front::Host::Specifiers::specifiers($p)->{type});
    error_at($declared->{token}, "expected ')' before '$declared->{token}{text}'") if $declared->{token};
    return $declared->{type};
}

sub _refuse_bare_code ($type) {
    return if $type->{kind} ne 'code';
    return error_at($type->{token}, 'expected __code name(parameters), or __code (*name)(parameters)');
}

sub refuse_bare_gear ($declared, $what) {
    return if Gears::Front::Type::kind($declared->{type}) ne 'gear';
    my $token = $declared->{token} // Gears::Front::Type::signature($declared->{type})->{token};
    return error_at($token, "$what holds a gear through a pointer, as in __code (*name)(parameters)");
}

sub derive ($p, $kind, $target, %fields) {
    _refuse_bare_code($target);
    my $resolved = Gears::Front::Type::resolved($target);
    my $depth    = 1 + ($resolved->{depth} // 0);
    error_at($p->token, "a type is derived more than $MOST_DERIVATIONS times") if $depth > $MOST_DERIVATIONS;
    $p->meets_gear_pointer                                                     if $resolved->{kind} eq 'gear';
    return {kind => $kind, target => $target, depth => $depth, %fields};
}

sub pointers ($p, $type) {
    while ($p->skips('*')) {
        $type = derive($p, 'pointer', $type);
        my @qualifiers;
        while (1) {
            Gears::Front::Host::Specifiers::attributes($p);
            last if ($ROLE->{$p->text} // '') ne 'qualifier';
            push @qualifiers, $p->advance->{text};
        }
        $type->{qualifiers} = "@qualifiers" if @qualifiers;
    }
    return $type;
}

# What follows a parenthesised declarator applies first, so that is read before what is inside.
sub _declarator ($p, $type) {
    Gears::Front::Host::Specifiers::attributes($p);
    $type = pointers($p, $type);
    my $start = $p->{at};
    if (!_opens_declarator($p, $type)) {
        my $token = $p->token->{kind} eq 'name' ? $p->advance : undef;
        return {token => $token, type => _suffixes($p, $type, $start)};
    }
    $p->skip_group;
    $type = _suffixes($p, $type, $start);
    my $end = $p->{at};
    $p->{at} = $start + 1;
    my $declared = _declarator($p, $type);
    Gears::Front::Host::Specifiers::attributes($p);
    $p->expect(')');
    $p->{at} = $end;
    return $declared;
}

sub _opens_declarator ($p, $type) {
    return 0 if $p->text ne '(';
    my $ahead = 1;
    $ahead += 2 + $p->token($ahead + 1)->{span}
        while $p->text($ahead) =~ /^__attribute/ && $p->text($ahead + 1) eq '(';
    my $inside = $p->token($ahead);
    return $inside->{text} =~ /^[*([]$/ if $inside->{kind} ne 'name';
    return 0                            if $p->starts_type($ahead);
    return $type->{kind} ne 'code' || $p->text($ahead + 1) =~ /^[)[]$/;
}

sub _suffixes ($p, $type, $start) {
    my @suffixes;
    while ((my $text = $p->text) =~ /^[([]$/) {
        last if $text eq '[' && $p->text(1) eq '[';
        return _gear($p, $type, $start) if $type->{kind} eq 'code' && !@suffixes && $text eq '(';
        push @suffixes, $text eq '[' ? [array => bound($p)] : [function => _function($p)];
    }
    $type = derive($p, $_->[0], $type, %{$_->[1]}) for reverse @suffixes;
    return $type;
}

sub _gear ($p, $code, $start) {
    my $first     = $p->{at};
    my $signature = Gears::Front::Host::Parameters::signature($p);
    my $form      = $p->add_form(
        'gear_type', $first,
        signature => $signature,
        keyword   => $code->{token},
        start     => $p->{tokens}[$start]
    );
    return {kind => 'gear', signature => $signature, form => $form};
}

# Gives { bound (tokens), is_variable }.
sub bound ($p) {
    $p->expect('[');
    $p->advance while $p->text eq 'static' || ($ROLE->{$p->text} // '') eq 'qualifier';
    my $first = $p->{at};
    local $p->{variables} = 0;
    if    ($p->text eq '*' && $p->text(1) eq ']') { $p->{variables} = $p->advance }
    elsif ($p->text ne ']')                       { Gears::Front::Host::Expression::expression($p) }
    my $bound = {bound => $p->since($first), is_variable => $p->{variables}};
    $p->expect(']');
    return $bound;
}

# Gives { parameters (types), ending, scope (for the body, if one follows) }.
sub _function ($p) {
    my $function = {parameters => [], ending => '', scope => {}};
    $p->expect('(');
    $function->{ending} = $p->advance->{text} if $p->text eq 'void' && $p->text(1) eq ')';
    $p->in_scope(sub { _parameters($p, $function) }, $function->{scope}) if $p->text ne ')';
    $p->expect(')');
    return $function;
}

sub _parameters ($p, $function) {
    do {
        return $function->{ending} = '...' if $p->skips('...');
        error_at($p->token, "only a gear's parameter has a mode, and this is an ordinary function")
            if $p->text =~ /^(?:in|out|inout|commute|pass)$/ && !$p->starts_type && $p->starts_type(1);
        my $declared = declarator($p, Gears::Front::Host::Specifiers::specifiers($p)->{type});
        push @{$function->{parameters}}, declare_parameter($p, $declared);
    } while ($p->skips(',') || $p->skips(';'));
    return;
}

# Gives the parameter's adjusted type.
sub declare_parameter ($p, $declared) {
    my $type = $declared->{type};
    if ($type->{kind} eq 'gear') { $type->{form}{is_adjusted} = 1; $p->meets_gear_pointer }
    else                         { refuse_bare_gear($declared, 'a parameter') }
    $type = Gears::Front::Type::adjusted($type);
    my $token = $declared->{token} or return $type;
    $p->declare({name => $token->{text}, kind => 'object', type => $type, is_automatic => 1});
    return $type;
}

1;
