package Gears::Front::Host::Parameters;

# The parameter list of a gear, with its modes and continuations. Gears::Front::Signature describes the result.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use List::Util qw(max);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Signature;
use Gears::Front::Type;
use Gears::Front::Keywords;

my $ROLE                 = Gears::Front::Keywords::roles();
my $MOST_NESTING         = 64;
my $MOST_PARAMETERS      = 1000;
my $MOST_DATA_PARAMETERS = 64;
my %IS_MODE              = map { $_ => 1 } qw(in out inout commute reduce);
my %IS_OPERATOR          = map { $_ => 1 } qw(+ * & | ^ min max);

sub signature ($p) {
    my $token    = $p->expect('(');
    my $outer    = $p->{mentions};
    my $mentions = local $p->{mentions} =
        {items => [], tags => [], depth => $outer ? $outer->{depth} + 1 : 1};
    error_at($token, "parameter lists of gears nest more than $MOST_NESTING deep")
        if $mentions->{depth} > $MOST_NESTING;
    push @{$p->{scopes}}, my $scope = {};
    my $list = _parameters($p);
    pop @{$p->{scopes}};
    $p->expect(')');

    if ($outer) {
        push @{$outer->{$_}}, @{$mentions->{$_}} for qw(items tags);
        $outer->{has_local} ||= $mentions->{has_local};
    }

    my $signature = Gears::Front::Signature::new(
        $token, $list,
        scope    => $scope,
        id       => "$p->{item}{position}_" . ++$p->{item}{signature_count},
        is_local => $p->{function} && $mentions->{has_local},
        %{$mentions}{qw(items tags)}
    );
    error_at($token, "a gear has at most $MOST_DATA_PARAMETERS parameters with a mode")
        if @{$signature->{data}} > $MOST_DATA_PARAMETERS;
    error_at($token, "a gear has at most $MOST_PARAMETERS parameters, counting those of its continuations")
        if $signature->{size} > $MOST_PARAMETERS;
    _find_positions($p->{program}, $signature);
    return $signature;
}

sub _find_positions ($program, $signature) {
    my @enums = grep { $_->{kind} eq 'enum' } @{$signature->{tags}};
    $signature->{names_from} = 1 + max 0, (map { $_->{position} } @{$signature->{items}}),
        map { $program->completed_at($_) // 0 } @enums;
    $signature->{layout_from} = max $signature->{names_from},
        map { 1 + ($program->completed_at($_->{type}) // 0) } @{$signature->{values}};
    return;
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
    my ($first, $spelling) = ($p->{at}, _plain_spelling($p));
    my $known     = $spelling && $p->{program}{plain_parameters}{$spelling};
    my $parameter = $known    && $known->{position} <= $p->{item}{position} ? _repeated($p, $known) : undef;
    if (!$parameter) {
        my %count = map { $_ => scalar @{$p->{mentions}{$_}} } qw(items tags);
        $parameter = _new_parameter($p);
        $p->{program}{plain_parameters}{$spelling} = {
            parameter => {%$parameter},
            position  => $p->{item}{position},
            length    => $p->{at} - $first,
            map { $_ => [@{$p->{mentions}{$_}}[$count{$_} .. $#{$p->{mentions}{$_}}]] } qw(items tags)
            }
            if $spelling && $parameter->{token} == $p->token(-1) && defined $parameter->{name};
    }
    _declare($p, $parameter) if defined $parameter->{name};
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

sub _repeated ($p, $known) {
    my $last  = ($p->{at} += $known->{length}) - 1;
    my $token = $p->{tokens}[$last];
    push @{$p->{mentions}{items}}, @{$known->{items}};
    push @{$p->{mentions}{tags}},  @{$known->{tags}};
    my $declaration = [@{$p->{tokens}}[$last - $#{$known->{parameter}{declaration}} .. $last]];
    return {%{$known->{parameter}}, token => $token, name => $token->{text}, declaration => $declaration};
}

sub _new_parameter ($p) {
    my $parameter = {token => $p->token, memo => {}, _mode($p)};
    my $first     = $p->{at};
    _refuse_late_mode($p->token(1)) if ($ROLE->{$p->text} // '') eq 'qualifier' && !$p->starts_type(1);
    if (!$p->starts_type) { $p->token->{kind} eq 'name' ? $p->unknown_type : $p->expected('a parameter') }
    my $declared =
        Gears::Front::Host::Declarator::declarator($p, Gears::Front::Host::Specifiers::specifiers($p)->{type});
    _refuse_late_mode($p->token(-1)) if $p->text eq '*' || $p->token->{kind} eq 'name';
    $parameter->{declaration} = $p->since($first);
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

sub _declare ($p, $parameter) {
    my $name = $parameter->{name};
    error_at($parameter->{token}, "two parameters are named '$name'") if $p->{scopes}[-1]{$name};
    $p->declare(_symbol($parameter));
    return;
}

sub _symbol ($parameter) {
    my $type = $parameter->{body_type} // $parameter->{type};
    return {
        name         => $parameter->{name},
        type         => $type,
        kind         => 'object',
        is_automatic => 1,
        parameter    => $parameter
    };
}

# Attributes in front of a mode are dropped, as are those of any parameter.
sub _mode ($p) {
    my $first = $p->{at};
    Gears::Front::Host::Specifiers::attributes($p);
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
    $p->expect('(');
    error_at($p->token, 'reduce takes one of + * & | ^ min max') if !$IS_OPERATOR{$p->text};
    $mode{operator} = $p->advance->{text};
    $p->expect(')');
    return %mode;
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
    my $target = Gears::Front::Type::element($type);
    error_at($token, "a parameter with the mode '$mode' must be a pointer to data")
        if !$target || Gears::Front::Type::kind($target) =~ /^(?:function|gear)$/;
    error_at($token, "a parameter with the mode '$mode' cannot point to const")
        if $mode ne 'in' && Gears::Front::Type::has_qualifier($target, 'const');
    my $element = $parameter->{element} = Gears::Front::Type::spellable_element($type);
    $parameter->{type} =
        Gears::Front::Type::pointer_to($mode eq 'in' ? Gears::Front::Type::with_const($element) : $element);
    $parameter->{is_restrict} = Gears::Front::Type::has_qualifier($type, 'restrict');
    _check_reducer($parameter) if $mode eq 'reduce';
    return;
}

sub _check_reducer ($parameter) {
    my $element = Gears::Front::Type::resolved($parameter->{element});
    my $class   = $element->{class} // $element->{kind};
    error_at($parameter->{token}, 'reduce needs elements of an integer or real floating type')
        if $class !~ /^(?:integer|floating|enum|unknown)$/;
    error_at($parameter->{token}, "reduce($parameter->{operator}) needs elements of an integer type")
        if $class eq 'floating' && $parameter->{operator} =~ /[&|^]/;
    return;
}

sub _set_value_type ($parameter, $declared) {
    my $type = $declared->{type};
    if (Gears::Front::Type::kind($type) eq 'gear') {
        $parameter->{mode}      = 'continuation';
        $parameter->{signature} = Gears::Front::Type::signature($type);
        $parameter->{type} =
            Gears::Front::Type::pointer_to({kind => 'named', text => 'gears_continuation', qualifiers => 'const'});
        return;
    }
    error_at($parameter->{token}, 'a parameter cannot be void') if Gears::Front::Type::is_void($type);
    @{$parameter}{qw(mode type)} = ('value', Gears::Front::Type::adjusted($type));
    return;
}

sub _is_variably_modified ($type) {
    for (; $type && $type->{kind} ne 'named'; $type = $type->{target}) {
        return 1 if $type->{is_variable};
    }
    return 0;
}

# The lengths in `double a[n][n]` mean something only inside the gear, which gets `body_type`.
# Its callers see a pointer to an array of unknown length, or to void where C has no such type.
sub _hide_variable_lengths ($parameter) {
    my $type = $parameter->{type};
    return if !_is_variably_modified($type);
    my $target = $type->{target};
    my $void   = Gears::Front::Type::basic('void');
    my $seen =
        $target->{is_variable}
        && !_is_variably_modified($target->{target})   ? {%$target, bound => [], is_variable => 0}
        : Gears::Front::Type::has_qualifier($target, 'const') ? Gears::Front::Type::with_const($void)
        :                                                $void;
    @{$parameter}{qw(body_type type)} = ($type, Gears::Front::Type::pointer_to($seen));
    return;
}

1;
