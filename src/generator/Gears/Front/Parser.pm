package Gears::Front::Parser;

# Parses one top-level item of C with Gears into the typed tree (see Tree). The grammar's rules call each
# other recursively, so they are all methods of this class, grouped in the modules that it inherits from.
# This module has their shared state: the place `at` in the item's tokens, and the open scopes.
#
# It accepts all of GNU C, and leaves the checking of types to the C compiler. Its own errors are those of
# syntax and those in the use of Gears.

use Gears::Front::Pragmas;

use parent qw(
    Gears::Front::Parser::Attributes Gears::Front::Parser::Calls Gears::Front::Parser::Continuations
    Gears::Front::Parser::Declarations Gears::Front::Parser::Declarators Gears::Front::Parser::DeviceForms
    Gears::Front::Parser::Expressions Gears::Front::Parser::Names Gears::Front::Parser::Parameters
    Gears::Front::Parser::Spawns Gears::Front::Parser::Specifiers Gears::Front::Parser::Statements
    Gears::Front::Parser::Tags
);

use Gears::Front::Diagnostic qw(error_at);

my $LOOKAHEAD    = 4;
my $MOST_NESTING = 5000;

sub new ($class, $program, $item, $at = 0) {
    my $tokens = $item->{tokens};
    my $end    = {kind => 'end', text => '', before => '', %{$tokens->[-1]}{qw(file line system)}};
    return bless {
        tokens  => [@$tokens, ($end) x $LOOKAHEAD],
        at      => $at,
        stop    => -1,
        program => $program,
        item    => $item,
        scopes  => [],
        within  => [],
        %{$program}{has_gear_pointers},
    }, $class;
}

# ---- Tokens ----

sub token ($p, $ahead = 0) { return $p->{tokens}[$p->{at} + $ahead] }

sub text ($p, $ahead = 0) { return $p->{tokens}[$p->{at} + $ahead]{text} }

sub position ($p) { return $p->{at} }

sub advance ($p) { return $p->{tokens}[$p->{at}++] }

# Gives the token if it has this text, and moves past it.
sub skips ($p, $text) { return $p->{tokens}[$p->{at}]{text} eq $text ? $p->{tokens}[$p->{at}++] : undef }

sub expect ($p, $text) {
    return $p->{tokens}[$p->{at}++] if $p->{tokens}[$p->{at}]{text} eq $text;
    return $p->expected("'$text'", $p->token($p->{at} ? -1 : 0));
}

sub expect_name ($p) { return $p->token->{kind} eq 'name' ? $p->advance : $p->expected('a name') }

sub expected ($p, $what, $place = $p->token) {
    my $found = substr $p->text, 0, 40;
    return error_at($place, "expected $what " . (length $found ? "before '$found'" : 'here'));
}

# Moves past one token, or a whole bracketed group.
sub skip_group ($p) {
    $p->expected('more') if $p->token->{kind} eq 'end';
    return $p->{at} += 1 + ($p->token->{span} // 0);
}

# The tokens from $first up to the last one read.
sub since ($p, $first) { return [@{$p->{tokens}}[$first .. $p->{at} - 1]] }

# ---- Nodes ----

# A node that covers the tokens from $first up to the last one read.
sub node ($p, $kind, $first, @fields) {
    return {kind => $kind, token => $p->{tokens}[$first], first => $first, last => $p->{at} - 1, @fields};
}

# A form is a node that is not C. The item lists them, innermost first, for the back end to rewrite.
sub form ($p, $kind, $first, @fields) {
    push @{$p->{item}{forms}},
        my $form = $p->node($kind, $first, tokens => [@{$p->{tokens}}[$first .. $p->{at} - 1]], @fields);
    return $form;
}

# Applies a rule that reads a type. Gives its result, and then the field for the expressions within that type.
sub with_inner_expressions ($p, $rule) {
    local $p->{within} = [];
    return (scalar $p->$rule, @{$p->{within}} ? (within => $p->{within}) : ());
}

# Applies a rule that may come back to itself with no bracket in between, which nothing else would bound.
sub nested ($p, $rule, @arguments) {
    error_at($p->token, "operators nest more than $MOST_NESTING deep") if ++$p->{depth} > $MOST_NESTING;
    my $result = $rule->($p, @arguments);
    $p->{depth}--;
    return $result;
}

# Records a `gear`, or a signature's `names` or `layout`, as wanted in C before this item.
sub needs ($p, $what, $subject, $token) {
    return push @{$p->{item}{needs}}, {what => $what, subject => $subject, token => $token};
}

# ---- Scopes. Each maps a name, "tag NAME" and "label NAME" to what they mean. ----

sub in_scope ($p, $rule, $scope) {
    push @{$p->{scopes}}, $scope;
    my $result = $rule->($p);
    pop @{$p->{scopes}};
    return $result;
}

sub declare ($p, $symbol) {
    return $p->{scopes}[-1]{$symbol->{name}} = $symbol if @{$p->{scopes}};
    @{$symbol}{qw(item program)} = @{$p}{qw(item program)};
    return $p->{item}{symbols}{$symbol->{name}} //= $symbol;
}

# While a gear's parameter is being read, `mentions` gathers where its names come from.
sub find_local ($p, $key) {
    for my $scope (reverse @{$p->{scopes}}) {
        my $local = $scope->{$key} or next;
        $p->{mentions}{has_local} = 1 if $p->{mentions};
        return $local;
    }
    return;
}

# The item keeps the `globals` that it has looked up.
sub symbol ($p, $name) {
    if (my $local = $p->find_local($name)) { return $local }
    my $item   = $p->{item};
    my $symbol = $item->{globals}{$name} //= $p->{program}->symbol($name, $item->{position});
    push @{$p->{mentions}{symbols}}, $symbol if $symbol && $p->{mentions};
    return $symbol;
}

sub is_typedef ($p, $name) {
    my $symbol = $p->symbol($name);
    return $symbol && $symbol->{kind} eq 'typedef';
}

# The declaration of the gear whose own body this is.
sub own_gear ($p) { return $p->{function} && $p->{function}{declaration} }

# From here on any expression may hold a gear. What a body declares stays in that body.
sub meets_gear_pointer ($p) {
    $p->{program}{has_gear_pointers} = 1 if !$p->{function};
    return $p->{has_gear_pointers} = 1;
}

1;
