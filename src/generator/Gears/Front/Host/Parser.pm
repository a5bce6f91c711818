package Gears::Front::Host::Parser;

# The state that the grammar rules in Gears::Front::Host::Parser::* share: a place in one item's tokens, and the scopes.
# A symbol is a hash: name, kind (object, function, typedef or constant), type, and where it applies
# is_automatic, parameter (of the gear being parsed), or item (at file scope).

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use parent 'Gears::Front::Cursor';

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;

my $MOST_NESTING = 5000;
my $ROLE         = Gears::Front::Keywords::roles();

sub new ($class, $program, $item) {
    return $class->SUPER::new(
        $item->{tokens},
        program     => $program,
        item        => $item,
        scopes      => [],
        function    => undef,
        flow        => [],
        unevaluated => 0,
        stop        => -1,
        %{$program}{has_gear_pointers},
    );
}

# A declaration in plain C that could not be read is the real fault.
sub unknown_type ($self) {
    my $token = $self->token;
    my ($item) = $self->{program}->unit->items_declaring($token->{text});
    die $item->{problem} if $item && $item->{problem};
    return error_at($token, "unknown type name '$token->{text}'");
}

# $opener is the `[` of a section that no goto takes, if there is one.
sub refuse_section ($self, $opener) {
    error_at($opener, 'a section can only be an argument of a goto') if $opener;
    return;
}

# Records that the tokens from $first on are a form of Gears, for the emitter to rewrite.
sub add_form ($self, $kind, $first, %fields) {
    my $form = {kind => $kind, tokens => $self->since($first), token => $self->{tokens}[$first], %fields};
    push @{$self->{item}{forms}}, $form;
    return $form;
}

# Records a `gear`, or a signature's `names` or `layout`, as wanted in C before this item.
sub needs ($self, $what, $subject, $token) {
    push @{$self->{item}{needs}}, {what => $what, subject => $subject, token => $token};
    return;
}

# From here on any expression may hold a gear. What a body declares stays in that body.
sub meets_gear_pointer ($self) {
    $self->{has_gear_pointers} = 1;
    $self->{program}{has_gear_pointers} = 1 if !$self->{function};
    return;
}

# Applies a rule that may come back to itself with no bracket in between, which nothing else would bound.
sub nested ($self, $rule, @arguments) {
    error_at($self->token, "operators nest more than $MOST_NESTING deep") if ++$self->{depth} > $MOST_NESTING;
    my $result = $rule->($self, @arguments);
    $self->{depth}--;
    return $result;
}

sub in_scope ($self, $rule, $scope = {}) {
    push @{$self->{scopes}}, $scope;
    my $result = $rule->();
    pop @{$self->{scopes}};
    return $result;
}

sub declare ($self, $symbol) {
    return $self->{scopes}[-1]{$symbol->{name}} = $symbol if @{$self->{scopes}};
    $symbol->{item} = $self->{item};
    return $self->{item}{symbols}{$symbol->{name}} //= $symbol;
}

# A tag is looked up as "tag NAME", in the local scopes alone.
# While a signature is being read, `mentions` gathers where its names come from.
sub symbol ($self, $name) {
    for my $scope (reverse @{$self->{scopes}}) {
        my $local = $scope->{$name} or next;
        $self->{mentions}{has_local} = 1 if $self->{mentions};
        return $local;
    }
    return if $name =~ /\Atag /;
    my $symbol = $self->{program}->symbol($name, $self->{item}{position}) or return;
    push @{$self->{mentions}{items}}, $symbol->{item} if $self->{mentions};
    return $symbol;
}

sub is_typedef ($self, $name) {
    my $symbol = $self->symbol($name);
    return $symbol && $symbol->{kind} eq 'typedef';
}

sub starts_type ($self, $ahead = 0) {
    my $token = $self->{tokens}[$self->{at} + $ahead];
    return 0 if $token->{kind} ne 'name';
    my $text = $token->{text};
    return $self->starts_type($ahead + 1) if $text eq '__extension__';
    return 1                              if $ROLE->{$text} && $text ne '__code' && $text ne 'typeof';
    my $symbol = $self->symbol($text);
    return $symbol ? $symbol->{kind} eq 'typedef' : $ROLE->{$text}
        || Gears::Front::Keywords::is_interchange_float($text);
}

# The declaration of the gear whose own body this is.
sub own_gear ($self) { return $self->{function} && $self->{function}{declaration} }

# Notes a fact about the function being parsed; Gears::Analysis::CallGraph lists them.
sub note ($self, $fact) {
    $self->{function}{facts}{$fact} = 1 if $self->{function} && !$self->{unevaluated};
    return;
}

# Keeps something for Gears::Analysis::Check, which runs when the whole file is known.
sub keep ($self, $list, $entry) {
    push @{$self->{function}{$list}}, $entry if $self->{function} && !$self->{unevaluated};
    return;
}

1;
