package Gears::Front::Grammar::Parser;

# A position in some tokens, and the scopes open there. The grammar's modules reach each other through it.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use parent 'Gears::Front::Cursor';

use Gears::Front::Grammar::Declarations ();
use Gears::Front::Grammar::Declarators  ();
use Gears::Front::Grammar::Expressions  ();
use Gears::Front::Grammar::Initializers ();
use Gears::Front::Semantics::Refusal    qw(reject);
use Gears::Front::Grammar::Specifiers   ();
use Gears::Front::Grammar::Statements   ();
use Gears::Front::Semantics::Types      qw(is_integer);
use Gears::Front::Semantics::Values     qw(is_number value_of);

sub new ($class, $file, $tokens) { return $class->SUPER::new($tokens, file => $file, scopes => []) }

# ---- Tokens ----

sub at       ($self, $text, $ahead = 0) { return $self->{tokens}[$self->{at} + $ahead]{text} eq $text }
sub pragmas  ($self)                    { return $self->token->{before} =~ /^\s*#\s*pragma\s+(.*)/gm }
sub position ($self)                    { return $self->{at} }
sub go_to    ($self, $position)         { $self->{at} = $position; return }
sub fail     ($self, $token, $message)  { return reject($token, $message) }

# ---- Scopes. Each maps 'name x', 'tag x' and 'label x' to what they mean. ----

sub file          ($self) { return $self->{file} }
sub function      ($self) { return $self->{function} }
sub at_file_scope ($self) { return !@{$self->{scopes}} }
sub scope         ($self) { return $self->{scopes}[-1] // $self->{file}->scope }

sub in_scope ($self, $parse) {
    local $self->{scopes} = [@{$self->{scopes}}, {}];
    return $parse->();
}

sub define ($self, $space, $name, $meaning) { return $self->scope->{"$space $name"} = $meaning }

sub find_local ($self, $space, $name) {
    my $key = "$space $name";
    for my $scope (reverse @{$self->{scopes}}) { return $scope->{$key} // next }
    return;
}

sub find_name ($self, $token) {
    return $self->find_local(name => $token->{text}) // $self->{file}->find_name($token);
}

# ---- The grammar ----

sub at_type     ($self, $ahead = 0) { return Gears::Front::Grammar::Specifiers::at_type($self, $ahead) }
sub specifiers  ($self)             { return Gears::Front::Grammar::Specifiers::specifiers($self) }
sub declarator  ($self, $type)      { return Gears::Front::Grammar::Declarators::declarator($self, $type) }
sub type_name   ($self)             { return Gears::Front::Grammar::Declarators::type_name($self) }
sub declaration ($self)             { return Gears::Front::Grammar::Declarations::declaration($self) }
sub initializer ($self, $type)      { return Gears::Front::Grammar::Initializers::initializer($self, $type) }
sub expression  ($self)             { return Gears::Front::Grammar::Expressions::expression($self) }
sub assignment  ($self) { return Gears::Front::Grammar::Expressions::assignment_expression($self) }
sub arguments   ($self) { return Gears::Front::Grammar::Expressions::arguments($self) }
sub block       ($self) { return Gears::Front::Grammar::Statements::block($self) }

# The host's compiler checks it.
sub skips_static_assertion ($self) {
    my $ahead = $self->at('__extension__') ? 1 : 0;
    return 0 if !$self->at('_Static_assert', $ahead);
    $self->skip_group for 0 .. $ahead + 1;
    return 1;
}

# The parenthesized arguments of the built-in that $token names.
sub builtin_arguments ($self, $token, $least) {
    $self->expect('(');
    my @arguments = $self->arguments;
    reject($token, "'$token->{text}' is given too few arguments") if @arguments < $least;
    return @arguments;
}

sub integer_constant ($self) {
    my $node = value_of(Gears::Front::Grammar::Expressions::conditional_expression($self));
    return $node if is_number($node) && is_integer($node->{type});
    return reject($node->{token}, 'expected an integer constant');
}

# Whether an initializer for static storage is being read.
sub is_static ($self) { return $self->{is_static} }

sub static_initializer ($self, $type) {
    local $self->{is_static} = 1;
    return $self->initializer($type);
}

sub _scope_of (@parameters) {
    return {map { ("name $_->{name}" => $_) } @parameters};
}

sub parameter ($self, @earlier) {
    local $self->{scopes} = [_scope_of(@earlier)];
    return Gears::Front::Grammar::Declarators::parameter($self);
}

sub function_body ($self, $function) {
    local $self->{function} = $function;
    local $self->{scopes}   = [_scope_of(@{$function->{parameters}})];
    return $self->block;
}

1;
