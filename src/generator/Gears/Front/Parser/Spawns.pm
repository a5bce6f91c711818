package Gears::Front::Parser::Spawns;

# Parses `par f(args);` and `par x = f(args);`. The tree is that of the statement without `par`, in which a section
# is the pointer to its first element, and the forms give that statement's text. The call has a `spawn`:
#   token, statement, call
#   marker     the form of the word `par`
#   write      the assignment or fold, or else `declare`, that takes the result, if there is one
# An argument that is a section has `section`: {position, forms}, with one for each of its `[`, `:` and `]`.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use autouse 'Gears::Front::Parser::Blocks' => qw(block_pointer);
use Gears::Front::Semantics::Types qw(adjusted element_of);
use Gears::Front::Tree             qw(last_of);

# An undeclared function may be called `par`.
sub starts_spawn ($p) {
    my $next = $p->token(1);
    return 0 if $p->text ne 'par' || $next->{text} eq 'goto' || $next->{text} eq 'for' || $p->symbol('par');
    return 0 if $p->{program}{gear_items}{$next->{text}} && !$p->symbol($next->{text});
    return $p->text(2 + $next->{span}) ne ';' if $next->{text} eq '(';
    return $next->{kind} eq 'name' || $next->{text} eq '*';
}

# What a device runs has no spawns.
sub spawn ($p, $may_declare) {
    my ($first, $token) = ($p->position, $p->advance);
    my $is_erased = $p->{program}->unit->may_reach_device($p->{item});
    my $spawn     = {token => $token, marker => $p->form($is_erased ? 'erased' : 'spawn', $first)};
    local $p->{spawn_opener} = _last_opener($p) // _misused($token);
    my $statement = $may_declare && $p->starts_type ? _declaration($p, $spawn) : _expression($p, $spawn);
    my $call      = $spawn->{call};
    _misused($token)
        if $call->{kind} ne 'call'
        || $call->{token} != $p->{spawn_opener}
        || $call->{first} != $call->{callee}{first}
        || $spawn->{write} && $spawn->{write}{first} != $spawn->{write}{left}{first};
    $statement->{first} = $first;
    $statement = $p->node(sequence => $first, statements => [$statement]) if $statement->{kind} eq 'evaluate';
    return $statement if $is_erased;
    $spawn->{statement} = $statement;
    push @{$p->{function}{spawns}}, $call->{spawn} = $statement->{spawn} = $spawn;
    return $statement;
}

sub _misused ($token) {
    return error_at($token,
        "'par' goes before one call, as in par f(x); or par y = f(x); or before goto or for");
}

# The `(` whose group ends the statement.
sub _last_opener ($p) {
    my ($tokens, $at, $opener) = @{$p}{qw(tokens at)};
    for (; $tokens->[$at]{text} !~ /\A[;}]?\z/; $at += 1 + ($tokens->[$at]{span} // 0)) {
        $opener = $tokens->[$at]{text} eq '(' ? $tokens->[$at] : undef;
    }
    return $opener if $tokens->[$at]{text} eq ';' && $opener;
    return;
}

sub _declaration ($p, $spawn) {
    my $declaration = $p->declaration;
    my ($declare, @others) = @{$declaration->{statements} // []};
    _misused($spawn->{token}) if !$declare || !$declare->{operand} || @others;
    @{$spawn}{qw(declare call)} = ($declare, $declare->{operand});
    return $declaration;
}

sub _expression ($p, $spawn) {
    my ($first, $node) = ($p->position, $p->discarded($p->expression));
    $p->expect(';');
    my $is_assigned = $node->{kind} eq 'assign' && $node->{operator} =~ /\A[-+*&|^]?=\z/;
    @{$spawn}{qw(write call)} = $is_assigned ? ($node, $node->{right}) : (undef, $node);
    return $p->node(evaluate => $first, operand => $node);
}

# The count is evaluated for its effects alone.
sub section_argument ($p, $node, $position) {
    error_at($p->{section}, 'a section must be a whole argument') if $node->{kind} ne 'section';
    my ($base, $start, $count) = @{$node}{qw(operand left right)};
    error_at($p->{section}, 'a call takes a section of a pointer or an array, as in p[first:count]')
        if $base->{kind} eq 'section' || !element_of($base->{type});
    $p->{section} = undef;
    my @places = ($start->{first} - 1, $count->{first} - 1, last_of($count) + 1);
    my @texts  = (' + (', ') + 0 * (', ')');
    my @forms =
        map { $p->form(erased => $places[$_], tokens => [$p->{tokens}[$places[$_]]], text => $texts[$_]) }
        0 .. 2;
    my $offset =
        {%{$node}{qw(token first last)}, kind => 'comma', left => $count, right => $start, %{$start}{type}};
    my $pointer = {
        %{$node}{qw(token first last)},
        kind     => 'binary',
        operator => '+',
        left     => $base,
        right    => $offset,
        type     => adjusted($base->{type}),
        section  => {forms => \@forms, position => $position}
    };
    return $node->{cuts} ? block_pointer($p, $node, $pointer) : $pointer;
}

1;
