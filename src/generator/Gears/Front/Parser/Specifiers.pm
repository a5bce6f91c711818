package Gears::Front::Parser::Specifiers;

# Parses the part of a declaration before its declarators: storage classes, qualifiers and the base type.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use Gears::Front::Semantics::Problems qw(invalid noted unsupported);
use Gears::Front::Semantics::Types    qw(basic qualified spelt_as unknown unqualified);

my $ROLE = Gears::Front::Keywords::roles();

my %RULE = (
    storage   => sub ($p, $found) { $found->{words}{$p->advance->{text}} = 1 },
    basic     => sub ($p, $found) { push @{$found->{basic}},      $p->advance },
    attribute => sub ($p, $found) { push @{$found->{attributes}}, $p->attributes },
    tag       => sub ($p, $found) { $found->{type} = $p->tagged_type },
    typeof    => sub ($p, $found) { $found->{type} = _typeof($p) },
    code      => sub ($p, $found) { $found->{type} = {kind => 'code', token => $p->advance} },
    gpu       => \&_device_form,
    qualifier => \&_qualifier,
    name      => \&_typedef_name,
);

# The arithmetic types beyond standard C's, by a word that marks them.
my %EXTENSION = (
    (map { $_ => '_Complex' } qw(_Complex __complex __complex__)),
    (map { $_ => '__int128' } qw(__int128 __int128_t)),
    (map { $_ => '_Float16' } qw(_Float16 __fp16)),
    (map { $_ => '_Float128' } qw(_Float128 __float128)),
    (map { $_ => 'double' } qw(_Float32x _Float64)),
    __uint128_t => 'unsigned __int128',
    _Float32    => 'float',
    _Float64x   => 'long double',
);

sub starts_type ($p, $ahead = 0) {
    my $token = $p->{tokens}[$p->{at} + $ahead];
    return 0 if $token->{kind} ne 'name';
    my $text = $token->{text};
    return $p->starts_type($ahead + 1) if $text eq '__extension__';
    return 1                           if $ROLE->{$text} && $text ne '__code' && $text ne 'typeof';
    my $symbol = $p->symbol($text);
    return $symbol ? $symbol->{kind} eq 'typedef' : $ROLE->{$text}
        || Gears::Front::Keywords::is_interchange_float($text);
}

# A declaration in plain C that could not be read is the real fault.
sub unknown_type ($p) {
    my $token = $p->token;
    my ($item) = $p->{program}->unit->items_declaring($token->{text});
    die $item->{error} if $item && $item->{error};
    return error_at($token, "unknown type name '$token->{text}'");
}

# Gives { type, words (storage classes), attributes, device_form }.
sub specifiers ($p) {
    my $found = {words => {}, attributes => []};

    # The most common case is one word, such as `int`, that has been seen before.
    my ($word, $next) = @{$p->{tokens}}[$p->{at}, $p->{at} + 1];
    if ($ROLE->{$word->{text}} && !$ROLE->{$next->{text}} && $next->{text} !~ /\A[_[]/) {
        $found->{type} = $p->{program}{basic_types}{$word->{text}};
        return ++$p->{at} && $found if $found->{type};
    }
    while (my $role = _role($p, $found)) { $RULE{$role}->($p, $found) }
    $found->{type} //= _basic_type($p, @{$found->{basic} // []});
    $found->{type} = $p->with_qualifiers($found->{type}, @{$found->{qualifiers}}) if $found->{qualifiers};
    error_at($found->{device_form}{token}, '__gpu belongs in front of __code')
        if $found->{device_form} && $found->{type}{kind} ne 'code';
    return $found;
}

sub with_qualifiers ($p, $type, @tokens) {
    $type = qualified($type, map { $_->{text} } @tokens);
    $type->{problem} //= unsupported($_, "use $_->{text}")
        for grep { $_->{text} =~ /\A(?:_Atomic|__seg_)/ } @tokens;
    return $type;
}

sub _role ($p, $found) {
    my $token = $p->{tokens}[$p->{at}];
    my $text  = $token->{text};
    return $text eq '[' && $p->text(1) eq '[' ? 'attribute' : undef if $token->{kind} ne 'name';
    my $has_type = $found->{type} || $found->{basic};
    if (my $role = $ROLE->{$text}) {
        error_at($token, '__code takes the place of a type: a gear returns nothing')
            if $role eq 'code' && $has_type && !$token->{system};
        return       if $role eq 'code' && $has_type;
        return $role if $text ne 'typeof' || (!$has_type && $p->starts_type);
    }
    my $is_float = ord $text == ord '_' && Gears::Front::Keywords::is_interchange_float($text);
    return $is_float && $p->text(1) ne ';' ? 'basic' : undef if $has_type;
    return 'name'  if $p->is_typedef($text);
    return 'basic' if $is_float;
    my $next = $p->token(1);
    return if $next->{text} ne '*' && ($next->{kind} ne 'name' || $next->{text} =~ /^__attribute/);
    return $p->unknown_type;
}

sub _device_form ($p, $found) {
    error_at($p->token, '__gpu is given twice') if $found->{device_form};
    return $found->{device_form} = $p->device_form;
}

sub _qualifier ($p, $found) {
    return push @{$found->{qualifiers}}, $p->advance if $p->text ne '_Atomic' || $p->text(1) ne '(';
    my ($token, $type) = ($p->token, _typeof($p));
    return $found->{type} = spelt_as($p->with_qualifiers($type, $token), $type->{spelling});
}

sub _typedef_name ($p, $found) {
    my $token = $p->advance;
    my $type  = $found->{type} = spelt_as($p->symbol($token->{text})->{type}, $token->{text});
    return $type->{problem} &&= noted($type->{problem}, $token, "'$token->{text}' is used here");
}

sub _typeof ($p) {
    my ($first, $word) = ($p->position, $p->advance);
    $p->expect('(');
    local $p->{is_unevaluated} = 1;
    my $operand = $p->starts_type ? undef : $p->expression;
    push @{$p->{within}}, $p->node(unevaluated => $first, operand => $operand) if $operand;
    my $type = $operand ? $operand->{type} : $p->type_name;
    $p->expect(')');
    $type = unknown(unsupported($word, 'use _BitInt')) if $word->{text} eq '_BitInt';
    $type = spelt_as($word->{text} =~ /unqual/ ? unqualified($type) : $type, $p->since($first));

    # Bit-fields promote in ways that are not modelled, so the C compiler is left to name the result.
    $type->{is_inferred} = 1 if $operand && $operand->{kind} =~ /\A(?:unary|binary|conditional|generic)\z/;
    return $type;
}

sub _basic_type ($p, @tokens) {
    my $spelling = join(' ', map { $_->{text} } @tokens) || 'int';
    return $p->{program}{basic_types}{$spelling} // do {
        my $type = {%{_arithmetic_type($p, @tokens)}, spelling => $spelling};
        $type->{problem} ? $type : ($p->{program}{basic_types}{$spelling} = $type);
    };
}

sub _arithmetic_type ($p, @tokens) {
    my %count;
    $count{$_->{text} =~ s/\A__signed_*\z/signed/r}++ for @tokens;
    my $sign = $count{unsigned} ? 'unsigned ' : '';
    my @rare = grep { $_->{text} =~ /\A_(?!Bool|_signed)/ } @tokens;
    return _extended_type($sign, (grep({ $_->{text} =~ /complex/i } @rare), @rare)[0]) if @rare;
    my ($whole) = grep { $count{$_} } qw(void float _Bool);
    return basic($whole)                                  if $whole;
    return basic($count{long} ? 'long double' : 'double') if $count{double};
    return $sign || $count{signed} ? basic(($sign || 'signed ') . 'char') : $p->{program}{char}
        if $count{char};
    return basic($sign . ($count{short} ? 'short' : join(' ', ('long') x ($count{long} // 0)) || 'int'))
        // unknown(invalid($tokens[0], "too many 'long's"));
}

sub _extended_type ($sign, $token) {
    my $word = $token->{text};
    return unknown(invalid($token, '__auto_type needs a plain name and an initializer'))
        if $word eq '__auto_type';
    return unknown(unsupported($token, 'use variadic arguments')) if $word =~ /va_list/;
    my $type = basic($EXTENSION{$word} // '_Float128');
    $type = basic("$sign$word") if $word eq '__int128';
    return {
        %$type,
        is_extension => 1,
        $EXTENSION{$word} ? () : (problem => unsupported($token, "use $word"))
    };
}

1;
