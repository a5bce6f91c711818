package Gears::Front::Host::Statement;

# Statements. A function is a hash that gathers, as its body is read: facts and references for
# Gears::Analysis::CallGraph; calls, locals, touches, library_calls and flow for Gears::Analysis::Check; and, for a gear,
# counted (parameters) and indexed (dimensions) for the stub.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::Call;
use Gears::Front::Host::Declaration;
use Gears::Front::Host::Expression;
use Gears::Front::Host::Flow;
use Gears::Front::Host::Specifiers;

my $MOST_NESTING = 1000;

my %RULE = (
    '{'        => \&block,
    ';'        => sub ($p) { $p->advance },
    'if'       => \&_if,
    'while'    => \&_while,
    'switch'   => \&_switch,
    'do'       => \&_do,
    'for'      => \&_for,
    'goto'     => \&_goto,
    'return'   => \&_return,
    'break'    => \&_jump,
    'continue' => \&_jump,
    '__asm__'  => \&_asm,
    '__asm'    => \&_asm,
    'else'     => sub ($p) { error_at($p->token, "this 'else' has no 'if'") },
);

sub function_body ($p) {
    $p->{at} = $p->{item}{body};
    body_of($p, $p->{item}{function});
    return;
}

sub body_of ($p, $function) {
    local @{$p}{qw(function flow)} = ($function, $function->{flow} = []);
    $function->{$_} = {} for qw(facts references counted indexed);
    $p->in_scope(sub { block($p) }, $function->{scope});
    return;
}

# Gives the value of its last statement, which is that of a statement expression.
sub block ($p, $gives_value = 0) {
    my $closer = $p->{at} + ($p->token->{span} // 0);
    my $value;
    $p->expect('{');
    push @{$p->{scopes}}, {};
    local $p->{value_ends_at} = $gives_value ? $closer : -1;
    $value = _block_item($p) while $p->{at} < $closer;
    pop @{$p->{scopes}};
    $p->expect('}');
    return $value;
}

# In an ordinary function, only the statements that handle pointers to gears are checked strictly.
sub _block_item ($p) {
    my $first = $p->{at};
    local $p->{involves_gear} = 0;
    local $p->{section}       = undef;
    _labels($p);
    my ($text, $value) = $p->text;
    if    ($RULE{$text})         { $RULE{$text}->($p) }
    elsif ($text eq '}')         { return }
    elsif ($text eq '__label__') { $p->skip_group until $p->skips(';') }
    elsif ($text =~ /\A_/ && Gears::Front::Host::Declaration::static_assertion($p)) { return }
    elsif (_starts_declaration($p)) { Gears::Front::Host::Declaration::declaration($p) }
    else                            { $value = _statement($p) }
    $p->refuse_section($p->{section});

    if ($p->{involves_gear} && !$p->own_gear && $p->{at} != $p->{value_ends_at}) {
        $p->add_form('strict', $p->{at} - 1, previous => $p->{tokens}[$first - 1]);
    }
    return $value;
}

sub _starts_declaration ($p) {
    my $token = $p->token;
    return 0 if $RULE{$token->{text}};
    if ($token->{text} =~ /^(?:__attribute|\[$)/) {
        my $first = $p->{at};
        Gears::Front::Host::Specifiers::attributes($p);
        return 0 if !$p->starts_type;
        $p->{at} = $first;
        return 1;
    }
    return 1 if $p->starts_type;
    error_at($token, 'there is no delete: a data gear is freed by itself, or early by gears_release')
        if $token->{text} eq 'delete' && $p->text(1) ne '(' && !$p->symbol('delete');
    return 0 if $token->{kind} ne 'name'                                || $p->token(1)->{kind} ne 'name';
    return 0 if $token->{text} =~ /^(?:new|par|join|sizeof|asm|__\w+)$/ || $p->symbol($token->{text});
    return $p->unknown_type;
}

sub _labels ($p) {
    while ($p->{tokens}[$p->{at}]{text} eq 'case' || $p->{tokens}[$p->{at} + 1]{text} eq ':') {
        if ($p->skips('case')) {
            Gears::Front::Host::Expression::assignment($p);
            Gears::Front::Host::Expression::assignment($p) if $p->skips('...');
        }
        elsif ($p->token->{kind} eq 'name') { $p->advance }
        else                                { last }
        $p->expect(':');
        Gears::Front::Host::Flow::label($p);
        _label_attributes($p);
    }
    return;
}

# Those in front of anything but another label belong to what follows.
sub _label_attributes ($p) {
    my $first = $p->{at};
    Gears::Front::Host::Specifiers::attributes($p) or return;
    $p->{at} = $first if $p->text ne 'case' && $p->text(1) ne ':';
    return;
}

sub _substatement ($p, $flow) {
    local @{$p}{qw(flow nesting)} = ($flow, 1 + ($p->{nesting} // 0));
    error_at($p->token, "statements nest more than $MOST_NESTING deep") if $p->{nesting} > $MOST_NESTING;
    _labels($p);
    Gears::Front::Host::Specifiers::attributes($p);
    _statement($p);
    return;
}

sub _statement ($p) {
    my $text = $p->text;
    my $rule = $RULE{$text};
    error_at($p->token, "expected 'goto' after '$text'")
        if $text =~ /^(?:par|join)$/ && $p->{program}{gear_items}{$p->text(1)};
    $rule = \&_gear_goto if $text eq 'join' && $p->text(1) eq 'goto';
    $rule = \&_asm       if $text eq 'asm'  && !$p->symbol('asm');
    return _expression_statement($p) if !$rule;
    $rule->($p);
    return;
}

sub _expression_statement ($p) {
    my $value = Gears::Front::Host::Expression::expression($p);
    $p->expect(';');
    $value->{form}{is_named} = 0 if $value->{kind} eq 'task' && $p->{at} != $p->{value_ends_at};
    return $value;
}

sub _condition ($p) {
    $p->expect('(');
    Gears::Front::Host::Expression::expression($p);
    $p->expect(')');
    return;
}

# The conditions after the first may not be evaluated, so they are arms too.
sub _if ($p) {
    my @arms;
    while ($p->skips('if')) {
        Gears::Front::Host::Flow::into($p, @arms ? ($arms[@arms] = []) : $p->{flow}, \&_condition);
        _substatement($p, $arms[@arms] = []);
        return Gears::Front::Host::Flow::arms($p, @arms) if !$p->skips('else');
    }
    _substatement($p, $arms[@arms] = []);
    return Gears::Front::Host::Flow::arms($p, @arms);
}

sub _switch ($p) {
    $p->advance;
    _condition($p);
    _substatement($p, my $body = []);
    return Gears::Front::Host::Flow::arms($p, $body);
}

sub _while ($p) {
    $p->advance;
    Gears::Front::Host::Flow::into($p, my $body = [], \&_condition);
    _substatement($p, $body);
    return Gears::Front::Host::Flow::loop($p, $body);
}

sub _do ($p) {
    $p->advance;
    _substatement($p, my $body = []);
    $p->expect('while');
    my $is_once = $p->text(1) eq '0' && $p->text(2) eq ')';
    Gears::Front::Host::Flow::into($p, $body, \&_condition);
    Gears::Front::Host::Flow::loop($p, $body, $is_once);
    return $p->expect(';');
}

sub _for ($p) {
    $p->advance;
    $p->expect('(');
    push @{$p->{scopes}}, {};
    _starts_declaration($p) ? Gears::Front::Host::Declaration::declaration($p) : _optional_expression($p, ';');
    my ($body, $step) = ([], []);
    Gears::Front::Host::Flow::into($p, $body, sub ($p) { _optional_expression($p, ';') });
    Gears::Front::Host::Flow::into($p, $step, sub ($p) { _optional_expression($p, ')') });
    _substatement($p, $body);
    pop @{$p->{scopes}};
    return Gears::Front::Host::Flow::loop($p, [@$body, @$step]);
}

sub _optional_expression ($p, $ending) {
    Gears::Front::Host::Expression::expression($p) if $p->text ne $ending;
    return $p->expect($ending);
}

sub _jump ($p) {
    $p->advance;
    Gears::Front::Host::Flow::jump($p);
    return $p->expect(';');
}

sub _return ($p) {
    my $token = $p->advance;
    error_at($token, 'a gear returns nothing: pass results on through a goto or an out parameter')
        if $p->own_gear && $p->text ne ';';
    _optional_expression($p, ';');
    return Gears::Front::Host::Flow::jump($p);
}

sub is_c_goto ($tokens, $at) {
    my ($previous, $target, $next) = map { $_ >= 0 && $_ < @$tokens ? $tokens->[$_]{text} : '' } $at - 1,
        $at + 1, $at + 2;
    return 0 if $previous eq 'par' || $previous eq 'join' || $target eq '__exit';
    return $target eq '*'          || $next eq ';'        || $previous =~ /^_*(?:asm|volatile|inline)_*$/;
}

sub _goto ($p) {
    return _gear_goto($p) if !is_c_goto($p->{tokens}, $p->{at});
    $p->advance;
    if ($p->skips('*')) {
        $p->note('resists_inlining');
        Gears::Front::Host::Expression::expression($p);
    }
    else { _check_label($p, $p->expect_name) }
    Gears::Front::Host::Flow::jump($p);
    return $p->expect(';');
}

sub _check_label ($p, $token) {
    my ($name, $tokens) = ($token->{text}, $p->{tokens});
    return if !$p->{program}{gear_items}{$name};
    $p->{labels} //=
        {map { $tokens->[$_ - 1]{text} => 1 } grep { $tokens->[$_]{text} eq ':' } 1 .. $#$tokens};
    return if $p->{labels}{$name};
    return error_at($token, "'$name' is a gear, not a label; write goto $name(arguments)");
}

sub _gear_goto ($p) {
    my $first = $p->{at};
    my $verb  = $p->skips('join') ? 'join_goto' : 'goto';
    my $token = $p->expect('goto');
    error_at($token, "a goto to a gear must be in a gear's own body; an ordinary function can use par goto")
        if !$p->own_gear;
    my $call = Gears::Front::Host::Call::call($p, $verb, $p->{tokens}[$first]);
    $p->expect(';');
    $p->note('goes_on');
    $p->add_form('goto', $first, call => $call);
    return Gears::Front::Host::Flow::jump($p);
}

# Operands are the parenthesised expressions inside; the rest is strings, colons and labels.
sub _asm ($p) {
    $p->advance while $p->token->{kind} eq 'name';
    $p->expect('(');
    $p->note($_) for qw(calls_library has_private_memory resists_inlining);
    until ($p->skips(')')) { $p->text eq '(' ? _condition($p) : $p->skip_group }
    return $p->expect(';');
}

1;
