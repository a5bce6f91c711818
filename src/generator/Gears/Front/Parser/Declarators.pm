package Gears::Front::Parser::Declarators;

# Parses declarators, named or abstract, and the parameter lists of ordinary functions.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use autouse 'Gears::Front::Semantics::Constants' => qw(constant_value);
use Gears::Front::Semantics::Problems qw(refuse reject);
use Gears::Front::Semantics::Types    qw(adjusted is_gear is_integer lazily);
use Gears::Front::Tree                qw(children);

my $ROLE             = Gears::Front::Keywords::roles();
my $MOST_DERIVATIONS = 256;
my %ENDS_DECLARATOR  = map { $_ => 1 } '=', ';', ',', ')';

# Gives { name, token, type, attributes }. An abstract declarator has neither name nor token.
sub declarator ($p, $type) {
    my $token = $p->{tokens}[$p->{at}];
    return {name => $token->{text}, token => $p->advance, type => $type, attributes => []}
        if $ENDS_DECLARATOR{$p->{tokens}[$p->{at} + 1]{text}}
        && $token->{kind} eq 'name'
        && $type->{kind} ne 'code';
    my $declared = {attributes => [], _declarator($p, $type)};
    _refuse_bare_code($declared->{type}) if $declared->{type}{kind} eq 'code';
    return $declared                     if $ENDS_DECLARATOR{$p->text};
    while (Gears::Front::Keywords::is_asm($p->text) && $p->text(1) eq '(') {
        $declared->{asm} = $p->advance;
        $p->skip_group;
    }
    $declared->{attributes} = [$p->attributes];
    return $declared;
}

sub type_name ($p) {
    my $specifiers = $p->specifiers;
    my $declared   = $p->declarator($specifiers->{type});
    error_at($declared->{token}, "expected ')' before '$declared->{name}'") if $declared->{token};
    return $p->apply_attributes($declared, @{$specifiers->{attributes}})->{type};
}

sub _refuse_bare_code ($type) {
    return error_at($type->{token}, 'expected __code name(parameters), or __code (*name)(parameters)');
}

sub refuse_bare_gear ($p, $declared, $what) {
    return if !is_gear($declared->{type});
    my $token = $declared->{token} // $declared->{type}{signature}{token};
    return error_at($token, "$what holds a gear through a pointer, as in __code (*name)(parameters)");
}

# A pointer, array or function type. $role is the field that holds the type that it is derived from.
sub derive ($p, $role, $base, @fields) {
    _refuse_bare_code($base) if $base->{kind} eq 'code';
    my $depth = 1 + ($base->{depth} // 0);
    error_at($p->token, "a type is derived more than $MOST_DERIVATIONS times") if $depth > $MOST_DERIVATIONS;
    $p->meets_gear_pointer                                                     if $base->{signature};
    return {$role => $base, depth => $depth, problem => $base->{problem}, @fields};
}

sub pointers ($p, $type) {
    while ($p->{tokens}[$p->{at}]{text} eq '*') {
        $p->{at}++;
        $type = $p->derive(to => $type, kind => 'pointer', size => 8);
        my @qualifiers;
        while ($ROLE->{$p->text} || $p->text eq '[') {
            $type = $p->attributed($type);
            last if ($ROLE->{$p->text} // '') ne 'qualifier';
            push @qualifiers, $p->advance;
        }
        $type = $p->with_qualifiers($type, @qualifiers) if @qualifiers;
    }
    return $type;
}

# What follows a parenthesised declarator applies first, so that is read before what is inside.
sub _declarator ($p, $type) {
    $type = $p->pointers($p->text eq '*' ? $type : $p->attributed($type));
    my $start = $p->{at};
    if ($p->{tokens}[$start]{text} ne '(' || !_opens_declarator($p, $type)) {
        my $token = $p->token->{kind} eq 'name' ? $p->advance : undef;
        return (token => $token, name => $token && $token->{text}, type => _suffixes($p, $type, $start));
    }
    $p->skip_group;
    $type = _suffixes($p, $type, $start);
    local $p->{at} = $start + 1;
    my %declared = _declarator($p, $type);
    $declared{type} = $p->attributed($declared{type});
    $p->expect(')');
    return %declared;
}

sub _opens_declarator ($p, $type) {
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
        push @suffixes, $text eq '[' ? [of => $p->array_suffix] : [result => _function_suffix($p)];
    }
    $type = $p->derive(shift @$_, $type, @$_) for reverse @suffixes;
    return $type;
}

sub _gear ($p, $code, $start) {
    my ($first, $signature) = ($p->position, $p->signature);
    my $form = $p->form(
        gear_type => $first,
        signature => $signature,
        keyword   => $code->{token},
        start     => $p->{tokens}[$start]
    );
    return {kind => 'gear', signature => $signature, form => $form};
}

# Gives the fields of an array type.
sub array_suffix ($p) {
    my $token = $p->expect('[');
    $p->advance while $p->text eq 'static' || ($ROLE->{$p->text} // '') eq 'qualifier';
    my $first   = $p->{at};
    my $is_star = $p->text eq '*' && $p->text(1) eq ']' && $p->advance;
    my $node    = $p->text eq ']' ? undef : $p->expression;
    my @fields  = (
        kind        => 'array',
        bound       => $p->since($first),
        is_variable => $is_star || $node && _is_variable($node)
    );
    $p->expect(']');
    return @fields if !$node;
    push @{$p->{within}}, $node;
    return (@fields, length_node => $node, length => lazily(sub { _length($token, $node) }));
}

sub _is_variable ($node) {
    my $kind = $node->{kind};
    return $kind =~ /\A(?:variable|function|index|count)\z/
        || $kind ne 'measure' && any { _is_variable($_) } children($node);
}

sub _length ($token, $node) {
    my $length = constant_value($node) // refuse($token, 'use a variable-length array');
    return $length if is_integer($node->{type}) && $length >= 0;
    return reject($token, 'the length of an array must be a whole number that is not negative');
}

# The parameters are symbols. `scope` has them by name, for the body if one follows.
sub _function_suffix ($p) {
    my %function = (kind => 'function', parameters => [], ending => '', scope => {});
    $p->expect('(');
    local $p->{within} = [];
    $function{ending} = $p->advance->{text} if $p->text eq 'void' && $p->text(1) eq ')';
    $p->in_scope(sub ($p) { _parameters($p, \%function) }, $function{scope}) if $p->text ne ')';
    $p->expect(')');
    return %function;
}

sub _parameters ($p, $function) {
    do {
        return $function->{ending} = '...' if $p->skips('...');
        error_at($p->token, "only a gear's parameter has a mode, and this is an ordinary function")
            if $p->text =~ /^(?:in|out|inout|commute|pass)$/ && !$p->starts_type && $p->starts_type(1);
        push @{$function->{parameters}}, $p->ordinary_parameter($p->specifiers);
    } while ($p->skips(',') || $p->skips(';'));
    return;
}

# An old-style definition names each parameter twice, and the second time gives its type.
sub ordinary_parameter ($p, $specifiers) {
    my $declared = $p->declarator($specifiers->{type});
    my ($name, $type) = (
        $declared->{name},
        $p->attributed($declared->{type}, map { @{$_->{attributes}} } $specifiers, $declared)
    );
    if (is_gear($type) && !$type->{spelling}) { $type->{form}{is_adjusted} = $p->meets_gear_pointer }
    else                                      { $p->refuse_bare_gear($declared, 'a parameter') }
    my $symbol = defined $name ? $p->{scopes}[-1]{$name} //= {} : {};
    %$symbol = %{$p->parameter_symbol($name, $declared->{token} // $p->token(-1), adjusted($type))};
    return $symbol;
}

sub parameter_symbol ($p, $name, $token, $type) {
    return {
        kind         => 'object',
        storage      => 'local',
        is_parameter => 1,
        name         => $name,
        token        => $token,
        type         => $type
    };
}

1;
