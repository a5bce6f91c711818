package Gears::Front::Grammar::File;

# The file scope. A top-level declaration is parsed only when a kernel first names something in it.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Semantics::Layout  qw(new_record);
use Gears::Front::Semantics::Library qw(library_function);
use Gears::Front::Grammar::Packing qw(packing_by_token);
use Gears::Front::Grammar::Parser  ();
use Gears::Front::Semantics::Refusal qw(noting);
use Gears::Front::Semantics::Types   qw(plain_char);

sub new ($class, $unit, $options) {
    my $char = plain_char($options->{unsigned_char});
    return bless {unit => $unit, char => $char, scope => {}, parsed => {}, searched => {}}, $class;
}

sub char   ($self)          { return $self->{char} }
sub scope  ($self)          { return $self->{scope} }
sub parser ($self, $tokens) { return Gears::Front::Grammar::Parser->new($self, $tokens) }

# The limit that #pragma pack sets where this `struct` or `union` stands, if any.
sub packing_at ($self, $token) {
    return ($self->{packing} //= packing_by_token($self->{unit}))->{$token};
}

sub find_name ($self, $token) {
    my $name = $token->{text};
    return $self->{searched}{$name} if $self->{searched}{$name};
    my $library = library_function($token);
    for my $declaration ($self->{unit}->declarations($name)) {
        next if $library && $declaration->[-1]{system};
        $self->_parse($declaration, $token, "'$name'");

        # A repeated typedef adds nothing, and may need a type that is still being read.
        last if ($self->{scope}{"name $name"} // {kind => ''})->{kind} eq 'typedef';
    }
    my $symbol = $self->{scope}{"name $name"};
    $symbol = $library
        if $library && (!$symbol || ($symbol->{kind} eq 'function' && !$symbol->{body_tokens}));
    return $self->{searched}{$name} = $symbol;
}

sub find_tag ($self, $keyword, $token) {
    my ($tag, $scope) = ($token->{text}, $self->{scope});
    return $scope->{"tag $tag"} if $scope->{"tag $tag"};
    my $definition = $self->{unit}->tag_definition($tag);
    my $load       = sub { $self->_parse($definition, $token, "'$keyword $tag'") if $definition };
    if ($keyword eq 'enum') {
        $load->();
        return $scope->{"tag $tag"};
    }
    my $type = new_record($keyword, $tag, $token);
    $type->{record}{load} = $load;
    return $scope->{"tag $tag"} = $type;
}

sub knows_tag ($self, $tag) { return $self->{scope}{"tag $tag"} || $self->{unit}->tag_definition($tag) }

sub _parse ($self, $declaration, $token, $what) {
    return if $self->{parsed}{$declaration->[0]}++;
    return noting($token, "$what is used here", sub { $self->parser($declaration)->declaration });
}

1;
