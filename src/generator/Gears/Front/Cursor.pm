package Gears::Front::Cursor;

# A place among some tokens, `at`. It is the base of both parsers, whose grammars stay apart: Gears::Front::Host::Parser
# lets all of GNU C through and follows only pointers, while Gears::Front::Grammar::Parser must know every type and
# value, and refuses what it does not.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Front::Diagnostic qw(error_at);

my $LOOKAHEAD = 4;

sub new ($class, $tokens, %fields) {
    my $end = {kind => 'end', text => '', before => '', %{$tokens->[-1]}{qw(file line system)}};
    return bless {tokens => [@$tokens, ($end) x $LOOKAHEAD], at => 0, %fields}, $class;
}

sub token ($self, $ahead = 0) { return $self->{tokens}[$self->{at} + $ahead] }

sub text ($self, $ahead = 0) { return $self->{tokens}[$self->{at} + $ahead]{text} }

sub advance ($self) { return $self->{tokens}[$self->{at}++] }

# Gives the token if it has this text, and moves past it.
sub skips ($self, $text) {
    return $self->{tokens}[$self->{at}]{text} eq $text ? $self->{tokens}[$self->{at}++] : undef;
}

sub expect ($self, $text) {
    return $self->{tokens}[$self->{at}++] if $self->{tokens}[$self->{at}]{text} eq $text;
    return $self->expected("'$text'", $self->token($self->{at} ? -1 : 0));
}

sub expect_name ($self) { return $self->token->{kind} eq 'name' ? $self->advance : $self->expected('a name') }

sub expected ($self, $what, $place = $self->token) {
    my $found = substr $self->text, 0, 40;
    return $self->fail($place, "expected $what " . (length $found ? "before '$found'" : 'here'));
}

sub fail ($self, $token, $message) { return error_at($token, $message) }

# Moves past one token, or a whole bracketed group.
sub skip_group ($self) {
    $self->expected('more') if $self->token->{kind} eq 'end';
    $self->{at} += 1 + ($self->token->{span} // 0);
    return;
}

# The tokens from $first up to the last one read.
sub since ($self, $first) { return [@{$self->{tokens}}[$first .. $self->{at} - 1]] }

1;
