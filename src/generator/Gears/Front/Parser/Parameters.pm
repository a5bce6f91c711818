package Gears::Front::Parser::Parameters;

# Parses a gear's parameter list, with its modes and continuations, to a signature (see Semantics::Signature).

use Gears::Front::Pragmas;

use List::Util qw(max);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use Gears::Front::Semantics::Signature qw(new_signature);
use Gears::Front::Semantics::Types     qw(
    adjusted basic element_of innermost is_floating is_gear is_void pointer_to spellable_element spelt_as
    with_const
);

my $ROLE                 = Gears::Front::Keywords::roles();
my $MOST_NESTING         = 64;
my $MOST_PARAMETERS      = 1000;
my $MOST_DATA_PARAMETERS = 64;
my %IS_MODE              = map { $_ => 1 } qw(in out inout commute reduce);
my %IS_OPERATOR          = map { $_ => 1 } qw(+ * & | ^ min max);

sub signature ($p) {
    my $token = $p->expect('(');
    local $p->{list_depth} = 1 + ($p->{list_depth} // 0);
    error_at($token, "parameter lists of gears nest more than $MOST_NESTING deep")
        if $p->{list_depth} > $MOST_NESTING;
    local $p->{within} = [];
    my $list = $p->in_scope(\&_parameters, my $scope = {});
    $p->expect(')');
    my $all = {symbols => [], tags => []};
    _add_mentions($all,           $_->{mentions}) for @$list;
    _add_mentions($p->{mentions}, $all) if $p->{mentions};
    my ($symbols, $tags, $has_local) = @{$all}{qw(symbols tags has_local)};
    my $id        = "$p->{item}{position}_" . ++$p->{item}{signature_count};
    my $signature = new_signature(
        $token, $list,
        scope    => $scope,
        id       => $id,
        is_local => $p->{function} && $has_local,
        tags     => $tags
    );
    error_at($token, "a gear has at most $MOST_DATA_PARAMETERS parameters with a mode")
        if @{$signature->{data}} > $MOST_DATA_PARAMETERS;
    error_at($token, "a gear has at most $MOST_PARAMETERS parameters, counting those of its continuations")
        if $signature->{size} > $MOST_PARAMETERS;
    my $program = $p->{program};
    $signature->{names_from} = 1 + max 0, (map { $_->{item}{position} } @$symbols),
        map { $program->completed_at($_) // 0 } grep { $_->{enum} } @$tags;
    $signature->{layout_from} = max $signature->{names_from},
        map { 1 + ($program->completed_at($_->{type}) // 0) } @{$signature->{values}};
    return $signature;
}

sub _add_mentions ($to, $from) {
    push @{$to->{symbols}}, @{$from->{symbols}};
    push @{$to->{tags}},    @{$from->{tags}};
    return $to->{has_local} ||= $from->{has_local};
}

sub _parameters ($p) {
    my @parameters;
    $p->advance if $p->text eq 'void' && $p->text(1) eq ')';
    return []   if $p->text eq ')';
    do {
        return \@parameters if $p->skips('...');
        push @parameters, _parameter($p);
    } while ($p->skips(','));
    return \@parameters;
}

# Gears mostly take the same few types, so a plain one, such as `in const float *`, is read only once.
sub _parameter ($p) {
    my ($first, $spelling) = ($p->position, _plain_spelling($p));
    my $known = $spelling && $p->{program}{plain_parameters}{$spelling};
    my $parameter;
    if ($known && $known->{position} <= $p->{item}{position}) {
        my $token = $p->{tokens}[($p->{at} += $known->{length}) - 1];
        $parameter = {%{$known->{parameter}}, token => $token, name => $token->{text}};
    }
    else {
        $parameter = _new_parameter($p);
        $p->{program}{plain_parameters}{$spelling} =
            {parameter => {%$parameter}, position => $p->{item}{position}, length => $p->{at} - $first}
            if $spelling
            && $parameter->{token} == $p->token(-1)
            && defined $parameter->{name}
            && !$parameter->{type}{problem};
    }
    my ($name, $token) = @{$parameter}{qw(name token)};
    return $parameter                                    if !defined $name;
    error_at($token, "two parameters are named '$name'") if $p->{scopes}[-1]{$name};
    my $type = $parameter->{body_type} // $parameter->{type};
    $p->declare($p->parameter_symbol($name, $token, $type))->{parameter} = $parameter;
    return $parameter;
}

# The words and stars in front of a parameter's name, if that is all there is to it and they surely hold a
# type.
sub _plain_spelling ($p) {
    return '' if $p->{function};
    my ($tokens, $at, $spelling) = ($p->{tokens}, $p->{at}, '');
    $spelling .= "$tokens->[$at++]{text} "
        while $tokens->[$at + 1]{kind} eq 'name' || $tokens->[$at + 1]{text} eq '*';
    my ($last, $name, $next) = @{$tokens}[$at - 1 .. $at + 1];
    return '' if $next->{text} ne ',' && $next->{text} ne ')';
    return '' if $name->{kind} ne 'name' || $ROLE->{$name->{text}} || $name->{text} =~ /\A_/;
    return $IS_MODE{$last->{text}} || ($ROLE->{$last->{text}} // 'basic') ne 'basic' ? '' : $spelling;
}

sub _new_parameter ($p) {
    local $p->{mentions} = {symbols => [], tags => []};
    my $parameter = {token => $p->token, memo => {}, mentions => $p->{mentions}, _mode($p)};
    _refuse_late_mode($p->token(1)) if ($ROLE->{$p->text} // '') eq 'qualifier' && !$p->starts_type(1);
    if (!$p->starts_type) { $p->token->{kind} eq 'name' ? $p->unknown_type : $p->expected('a parameter') }
    my $specifiers = $p->specifiers;
    my $declared   = $p->declarator($specifiers->{type});
    $declared->{type} = $p->attributed($declared->{type}, map { @{$_->{attributes}} } $specifiers, $declared);
    _refuse_late_mode($p->token(-1)) if $p->text eq '*' || $p->token->{kind} eq 'name';
    @{$parameter}{qw(token name)} = ($declared->{token}, $declared->{token}{text}) if $declared->{token};
    $parameter->{mode}
        ? _set_data_type($parameter, $declared->{type})
        : _set_value_type($parameter, $declared);
    _hide_variable_lengths($parameter);
    return $parameter;
}

sub _refuse_late_mode ($token) {
    error_at($token, "the mode '$token->{text}' must come first, as in '$token->{text} int *p'")
        if $IS_MODE{$token->{text}};
    return;
}

# A parameter's attributes are not written in the generated C, whether they stand before or after its mode.
sub _mode ($p) {
    my $first = $p->{at};
    $p->attributes;
    $p->{at} = $first if !$IS_MODE{$p->text} && $p->text ne 'pass';
    my %mode = (is_passed => 0);
    if ($p->text eq 'pass' && (!$p->is_typedef('pass') || $IS_MODE{$p->text(1)} && _is_type_after($p, 1))) {
        $mode{is_passed} = 1;
        $p->advance;
        error_at($p->token, "'pass' goes before a mode, as in 'pass inout'") if !$IS_MODE{$p->text};
    }
    return %mode if !$IS_MODE{$p->text} || $p->is_typedef($p->text) && !_is_type_after($p, 0);
    $mode{mode} = $p->advance->{text};
    return %mode if $mode{mode} ne 'reduce';
    my $closer = $p->{at} + ($p->token->{span} // 0);
    $p->expect('(');
    return %mode, _custom_reducer($p, $closer) if $p->token->{kind} eq 'name' && $p->text(1) eq ',';
    error_at($p->token, 'reduce takes one of + * & | ^ min max, or a function and its identity')
        if !$IS_OPERATOR{$p->text};
    $mode{operator} = $p->advance->{text};
    $p->expect(')');
    return %mode;
}

# The identity is an initializer, which is left to the C compiler.
sub _custom_reducer ($p, $closer) {
    my $token   = $p->advance;
    my $combine = $p->{program}->symbol($token->{text}, $p->{item}{position});
    my @given =
        map { $_->{type} } @{$combine && $combine->{type}{result} ? $combine->{type}{parameters} : []};
    error_at($token,
        "reduce needs a function 'void $token->{text}(T *into, const T *from)', declared above it")
        if @given != 2 || grep { !element_of($_) } @given;
    $p->advance;
    $p->expected('an identity') if $p->{at} >= $closer;
    my @identity = @{$p->{tokens}}[$p->{at} .. $closer - 1];
    $p->{at} = $closer + 1;
    return operator => 'custom', combine => $combine, identity => \@identity;
}

# A typedef may be called `in`. It is the mode only if another type follows, which C could not read.
sub _is_type_after ($p, $ahead) {
    $ahead++;
    return $p->token($ahead + 1 + $p->token($ahead)->{span})->{kind} eq 'name' if $p->text($ahead) eq '(';
    $ahead++ while ($ROLE->{$p->text($ahead)} // '') eq 'qualifier';
    my $role = $ROLE->{$p->text($ahead)};
    return $role !~ /^(?:attribute|storage)$/ if $role;
    return 0                                  if $p->token($ahead)->{kind} ne 'name';
    return $p->text($ahead + 1) eq '*' || $p->token($ahead + 1)->{kind} eq 'name';
}

sub _set_data_type ($parameter, $type) {
    my ($token, $mode) = @{$parameter}{qw(token mode)};
    my $target = element_of($type);
    error_at($token, "a parameter with the mode '$mode' must be a pointer to data")
        if !$target || $target->{kind} =~ /^(?:function|gear)$/;
    error_at($token, "a parameter with the mode '$mode' cannot point to const")
        if $mode ne 'in' && innermost($target)->{is_const};
    my $element = $parameter->{element} = spellable_element($type);
    $parameter->{type} = {%{pointer_to($mode eq 'in' ? with_const($element) : $element)}, %{$type}{problem}};
    $parameter->{is_restrict} = $type->{is_restrict};
    $element                  = innermost($element);
    return if $mode ne 'reduce' || $parameter->{combine} || $element->{kind} eq 'unknown';
    error_at($token,
        'reduce needs elements of an integer or real floating type, or else reduce(combine, identity)')
        if !$element->{rank} || $element->{is_extension};
    error_at($token, "reduce($parameter->{operator}) needs elements of an integer type")
        if is_floating($element) && $parameter->{operator} =~ /[&|^]/;
    return;
}

sub _set_value_type ($parameter, $declared) {
    my $type = $declared->{type};
    error_at($parameter->{token}, 'a parameter cannot be void')      if is_void($type);
    return @{$parameter}{qw(mode type)} = ('value', adjusted($type)) if !is_gear($type);
    my $opaque =
        {kind => 'record', record => {keyword => 'struct', is_local => 1}, spelling => 'gears_continuation'};
    return @{$parameter}{qw(mode signature type)} =
        ('continuation', $type->{signature}, pointer_to(with_const($opaque)));
}

sub _is_variably_modified ($type) {
    for (; $type && !$type->{spelling}; $type = element_of($type) // $type->{result}) {
        return 1 if $type->{is_variable};
    }
    return 0;
}

# The lengths in `double a[n][n]` mean something only inside the gear, which gets `body_type`.
# Its callers see a pointer to an array of unknown length, or to void where C has no such type.
sub _hide_variable_lengths ($parameter) {
    my $type = $parameter->{type};
    return if !_is_variably_modified($type);
    my ($target, $void) = ($type->{to}, spelt_as(basic('void'), 'void'));
    my $seen =
        $target->{is_variable}
        && !_is_variably_modified($target->{of}) ? {%$target, bound => [], is_variable => 0, length => undef}
        : innermost($target)->{is_const}         ? with_const($void)
        :                                          $void;
    @{$parameter}{qw(body_type type)} = ($type, pointer_to($seen));
    return;
}

1;
