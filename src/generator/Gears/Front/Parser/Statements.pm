package Gears::Front::Parser::Statements;

# Parses statements. A label or a `case` is a node of its own, in front of the statement that it marks.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Diagnostic       qw(error_at);
use Gears::Front::Semantics::Types qw(adjusted basic unqualified);

our @EXPORT_OK = qw(is_c_goto);

my $MOST_NESTING = 1000;

my %RULE = (
    '{'   => \&_block,
    ';'   => sub ($p) { $p->node(sequence => $p->{at}++, statements => []) },
    if    => \&_if,
    while =>
        sub ($p) { $p->node(for => $p->{at}++, condition => $p->parenthesised, body => _substatement($p)) },
    switch =>
        sub ($p) { $p->node(switch => $p->{at}++, condition => $p->parenthesised, body => _substatement($p)) }
    ,
    do     => \&_do,
    for    => \&_for,
    goto   => \&_goto,
    return => \&_return,
    else   => sub ($p) { error_at($p->token, "this 'else' has no 'if'") },
    (map { $_ => \&_jump } qw(break continue)),
    (map { $_ => \&_asm } qw(__asm__ __asm)),
);

# Words that start a statement only in some places.
my %IS_CONTEXTUAL = map { $_ => 1 } qw(par join asm);

sub function_body ($p, $function) {
    local @{$p}{qw(function is_static)} = ($function, 0);
    return $function->{body} = $p->in_scope(\&_block, $function->{scope});
}

# The expression that ends it, if any, gives its value, and is taken out of the block.
sub statement_expression ($p) {
    error_at($p->token, 'a statement expression must be inside a function') if !$p->{function};
    my ($first, $body) = ($p->position, _block($p, 1));
    my $final = $body->{statements}[-1];
    my $value = $final && $final->{kind} eq 'evaluate' ? pop(@{$body->{statements}})->{operand} : undef;
    return $p->node(
        statements => $first,
        body       => $body,
        operand    => $value,
        type       => $value ? unqualified(adjusted($value->{type})) : basic('void')
    );
}

# In an ordinary function, only the statements that handle pointers to gears are checked strictly.
sub _block ($p, $gives_value = 0) {
    my ($first, $tokens, @statements) = @{$p}{qw(at tokens)};
    my $closer   = $first + ($tokens->[$first]{span} // 0);
    my $value_at = $gives_value ? $closer : -1;
    $p->expect('{');
    push @{$p->{scopes}}, {};
    local @{$p}{qw(involves_gear section)} = ();
    while ((my $start = $p->{at}) < $closer) {
        push @statements, _labels($p)
            if $tokens->[$start + 1]{text} eq ':' || $tokens->[$start]{text} eq 'case';
        push @statements, _block_item($p, $value_at);
        $p->refuse_section($p->{section}) if $p->{section};
        next                              if !$p->{involves_gear};
        $p->{involves_gear} = 0;
        next if $p->own_gear || $p->{at} == $value_at;
        $p->form(strict => $p->{at} - 1, previous => $tokens->[$start - 1]);
    }
    pop @{$p->{scopes}};
    $p->expect('}');
    return $p->node(block => $first, statements => \@statements);
}

sub _block_item ($p, $value_at) {
    my $text = $p->{tokens}[$p->{at}]{text};
    return $RULE{$text}->($p) if $RULE{$text};
    return                    if $text eq '}';
    return _local_labels($p)  if $text eq '__label__';
    return $p->spawn(1)       if $text eq 'par' && $p->starts_spawn;
    return ord $text == ord '_' && $p->static_assertion
        || (_starts_declaration($p) ? $p->declaration : _statement($p, $value_at));
}

# A leading digit keeps the new name apart from every label of the program.
sub _local_labels ($p) {
    $p->advance;
    do {
        my $name = $p->expect_name->{text};
        $p->{scopes}[-1]{"label $name"} = ++$p->{local_labels} . "_$name";
    } while ($p->skips(','));
    $p->expect(';');
    return;
}

sub _label_name ($p, $token) { return $p->find_local("label $token->{text}") // $token->{text} }

sub _starts_declaration ($p) {
    my $token = $p->{tokens}[$p->{at}];
    my $text  = $token->{text};
    if ($text eq '[' || index($text, '__attribute') == 0) {
        my $first = $p->{at};
        $p->attributes;
        return 0 if !$p->starts_type;
        $p->{at} = $first;
        return 1;
    }
    return 0 if $token->{kind} ne 'name' || $text eq 'par' && $p->text(1) eq 'goto';
    $_->{$text} and return $_->{$text}{kind} eq 'typedef' for reverse @{$p->{scopes}};
    return 1 if $p->starts_type;
    error_at($token, 'there is no delete: a data gear is freed by itself, or early by gears_release')
        if $text eq 'delete' && $p->text(1) ne '(' && !$p->symbol('delete');
    return 0 if $RULE{$text}                                   || $p->token(1)->{kind} ne 'name';
    return 0 if $text =~ /^(?:new|par|join|sizeof|asm|__\w+)$/ || $p->symbol($text);
    return $p->unknown_type;
}

sub _labels ($p) {
    my @labels;
    while ($p->text eq 'case' || $p->text(1) eq ':' && $p->token->{kind} eq 'name') {
        my ($first, $token) = ($p->position, $p->advance);
        my @values = $token->{text} eq 'case' ? ($p->assignment, $p->skips('...') ? $p->assignment : ()) : ();
        $p->expect(':');
        push @labels, @values || $token->{text} eq 'default'
            ? $p->node(case  => $first, values => \@values)
            : $p->node(label => $first, label  => _label_name($p, $token));

        # Attributes in front of anything but another label belong to what follows.
        $first = $p->{at};
        $p->{at} = $first if $p->attributes && $p->text ne 'case' && $p->text(1) ne ':';
    }
    return @labels;
}

sub _substatement ($p) {
    local $p->{nesting} = 1 + ($p->{nesting} // 0);
    error_at($p->token, "statements nest more than $MOST_NESTING deep") if $p->{nesting} > $MOST_NESTING;
    return _block($p) if $p->{tokens}[$p->{at}]{text} eq '{';
    my ($first, $token, $next) = ($p->{at}, @{$p->{tokens}}[$p->{at}, $p->{at} + 1]);
    return _statement($p, -1) if $next->{text} ne ':' && $token->{text} !~ /\A(?:[_[]|case\z)/;
    my @labels = _labels($p);
    $p->attributes;
    my $statement = _statement($p, -1);
    return @labels ? $p->node(sequence => $first, statements => [@labels, $statement]) : $statement;
}

# An expression statement that ends at $value_at gives the value of a statement expression.
sub _statement ($p, $value_at) {
    my $first = $p->{at};
    my $text  = $p->{tokens}[$first]{text};
    return $RULE{$text}->($p) if $RULE{$text};
    if ($IS_CONTEXTUAL{$text}) {
        return _parallel_for($p) if $text eq 'par' && $p->text(1) eq 'for';
        return $p->spawn(0)      if $p->starts_spawn;
        error_at($p->token, "expected 'goto' after '$text'")
            if $text ne 'asm' && $p->{program}{gear_items}{$p->text(1)};
        return _transfer($p) if $text eq 'join' && $p->text(1) eq 'goto';
        return _asm($p)      if $text eq 'asm'  && !$p->symbol('asm');
    }
    my $operand = $p->expression;
    $p->{tokens}[$p->{at}]{text} eq ';' ? $p->{at}++ : $p->expect(';');
    $p->discarded($operand) if $p->{at} != $value_at;
    return {
        kind    => 'evaluate',
        token   => $p->{tokens}[$first],
        first   => $first,
        last    => $p->{at} - 1,
        operand => $operand
    };
}

# A chain of `else if` is read in a loop, so that it does not count as nesting.
sub _if ($p) {
    my ($else, @chain);
    while (!$else) {
        push @chain, $p->node(if => $p->{at}++, condition => $p->parenthesised, then => _substatement($p));
        last                      if !$p->skips('else');
        $else = _substatement($p) if $p->text ne 'if';
    }
    _note_sole_branch($chain[-1]) if !$else;
    for my $if (reverse @chain) {
        @{$if}{qw(else last)} = ($else, $p->{at} - 1);
        $else = $if;
    }
    return $else;
}

# An assignment that is all that an `if` does is the `sole_branch_of` it, and may spell a minimum.
sub _note_sole_branch ($if) {
    my $branch = $if->{then};
    $branch = $branch->{statements}[0] while $branch->{kind} eq 'block' && @{$branch->{statements}} == 1;
    $branch->{operand}{sole_branch_of} = $if if $branch->{kind} eq 'evaluate';
    return;
}

sub _do ($p) {
    my ($first, $body) = ($p->{at}++, _substatement($p));
    $p->expect('while');
    my $condition = $p->parenthesised;
    $p->expect(';');
    return $p->node(do => $first, body => $body, condition => $condition);
}

# It is a `for` that `is_parallel`, with the form of its `marker`, and perhaps the node of a `place`.
sub _parallel_for ($p) {
    my $marker = $p->form(erased => $p->{at}++);
    $p->{function}{has_parallel_loops} = 1;
    return _for($p, is_parallel => 1, marker => $marker);
}

sub _place ($p) {
    return
           if $p->text ne 'on'
        || $p->text(1) ne '('
        || $p->symbol('on') && $p->text(2 + $p->token(1)->{span}) !~ /\A[{\w]/;
    my ($first, $place) = ($p->{at}++, $p->parenthesised);
    $p->form(erased => $first);
    return $place;
}

sub _for ($p, %loop) {
    my $first = $p->{at}++;
    $p->expect('(');
    push @{$p->{scopes}}, {};
    if (_starts_declaration($p)) { $loop{start} = $p->declaration }
    else {
        my ($at, $start) = ($p->position, _optional_expression($p, ';'));
        $loop{start} = $p->node(evaluate => $at, operand => $p->discarded($start)) if $start;
    }
    $loop{condition} = _optional_expression($p, ';');
    $loop{next}      = _optional_expression($p, ')');
    $p->discarded($loop{next}) if $loop{next};
    $loop{place} = _place($p) if $loop{is_parallel};
    $loop{body}  = _substatement($p);
    pop @{$p->{scopes}};
    return $p->node(for => $first, %loop);
}

sub _optional_expression ($p, $ending) {
    my $node = $p->{tokens}[$p->{at}]{text} eq $ending ? undef : $p->expression;
    $p->expect($ending);
    return $node;
}

sub _jump ($p) {
    my ($first, $token) = ($p->position, $p->advance);
    $p->expect(';');
    return $p->node($token->{text}, $first);
}

sub _return ($p) {
    my ($first, $token) = ($p->position, $p->advance);
    error_at($token, 'a gear returns nothing: pass results on through a goto or an out parameter')
        if $p->own_gear && $p->text ne ';';
    return $p->node(return => $first, operand => _optional_expression($p, ';'));
}

# Whether the `goto` at this index is C's own.
sub is_c_goto ($tokens, $at) {
    my ($previous, $target, $next) = map { $_ >= 0 && $_ < @$tokens ? $tokens->[$_]{text} : '' } $at - 1,
        $at + 1, $at + 2;
    return 0 if $previous eq 'par' || $previous eq 'join' || $target eq '__exit';
    return $target eq '*'          || $next eq ';'        || $previous =~ /^_*(?:asm|volatile|inline)_*$/;
}

sub _goto ($p) {
    return _transfer($p) if !is_c_goto($p->{tokens}, $p->{at});
    my $first = $p->{at}++;
    return $p->node(
        opaque   => $first,
        form     => 'computed goto',
        operands => [_optional_expression($p, ';') // ()]
    ) if $p->skips('*');
    my $token = $p->expect_name;
    _check_label($p, $token) if $p->{program}{gear_items}{$token->{text}};
    $p->expect(';');
    return $p->node(goto => $first, label => _label_name($p, $token));
}

sub _check_label ($p, $token) {
    my ($name, $tokens) = ($token->{text}, $p->{tokens});
    $p->{labels} //=
        {map { $tokens->[$_ - 1]{text} => 1 } grep { $tokens->[$_]{text} eq ':' } 1 .. $#$tokens};
    return $p->{labels}{$name}
        || error_at($token, "'$name' is a gear, not a label; write goto $name(arguments)");
}

sub _transfer ($p) {
    my ($first, $verb) = ($p->position, $p->skips('join') ? 'join_goto' : 'goto');
    my $token = $p->expect('goto');
    error_at($token, "a goto to a gear must be in a gear's own body; an ordinary function can use par goto")
        if !$p->own_gear;
    my @fields = $p->gear_call($verb, $p->{tokens}[$first]);
    $p->expect(';');
    return $p->form(transfer => $first, @fields);
}

# The operands are the parenthesised expressions inside; the rest is strings, colons and labels.
sub _asm ($p) {
    my ($first, $has_instructions, @operands) = $p->{at};
    $p->advance while $p->token->{kind} eq 'name';
    $p->expect('(');
    $has_instructions |= $p->advance->{text} =~ /[^"\s]/ while $p->token->{kind} eq 'string';
    until ($p->skips(')')) { $p->text eq '(' ? push @operands, $p->parenthesised : $p->skip_group }
    $p->expect(';');
    return $p->node(
        opaque           => $first,
        form             => 'asm',
        operands         => \@operands,
        has_instructions => $has_instructions
    );
}

1;
