package Gears::Backend::Header::Portable;

# Respells types, signatures and copied declarations so that both C and C++ can read them. A name that is a
# keyword of C++ gets a trailing `_`, and a keyword that only C has becomes one that both know.

use Gears::Front::Pragmas;

use Gears::Front::Semantics::Signature qw(new_signature);
use Gears::Front::Text                 qw(replace);

my %IS_CXX_WORD = map { $_ => 1 } qw(
    alignas alignof and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast
    consteval constexpr constinit decltype delete dynamic_cast explicit export friend mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast requires
    static_assert static_cast template this thread_local throw try typeid typename using virtual xor xor_eq
);

my %SHARED_KEYWORD = (
    _Bool          => {word => 'bool',          header => '<stdbool.h>'},
    _Alignas       => {word => 'alignas',       header => '<stdalign.h>'},
    _Static_assert => {word => 'static_assert', header => '<assert.h>'},
    _Alignof       => {word => '__alignof__'},
    restrict       => {word => '__restrict'},
    typeof         => {word => '__typeof__'},
);

# The @included items come by an #include, so the names that they declare cannot change.
sub new ($class, @included) {
    my %is_included = map { $_ => 1 } map { (@{$_->{names}}, @{$_->{tags}}) } @included;
    return bless {is_included => \%is_included, headers => {}}, $class;
}

# The standard headers that the new spellings need.
sub headers ($self) { return keys %{$self->{headers}} }

sub signature ($self, $signature) {
    my @parameters = map { $self->_parameter($_) } @{$signature->{parameters}};
    my @tags       = map { $self->_type($_) } @{$signature->{tags}};
    return {%$signature, %{new_signature($signature->{token}, \@parameters)}, tags => \@tags};
}

# For an item that is copied, before its forms are rewritten.
sub edit_item ($self, $item) {
    $self->_edit_names($item->{tokens});
    $_->{signature} = $self->signature($_->{signature})
        for grep { $_->{kind} eq 'gear_type' } @{$item->{forms}};
    return;
}

sub _parameter ($self, $parameter) {
    my %copy = (%$parameter, memo => {});
    $copy{name} .= '_' if $IS_CXX_WORD{$copy{name} // ''};
    $copy{type}      &&= $self->_type($copy{type});
    $copy{signature} &&= $self->signature($copy{signature});
    return \%copy;
}

# It follows what Type::spell prints, which stops at a spelling.
sub _type ($self, $type) {
    my %copy = %$type;
    $copy{qualifiers} &&= $self->_spelling($copy{qualifiers});
    return {%copy, spelling => $self->_spelling($copy{spelling})} if $copy{spelling};
    $copy{$_}         &&= $self->_type($copy{$_}) for qw(to of result);
    $copy{bound}      &&= $self->_spelling($copy{bound});
    $copy{signature}  &&= $self->signature($copy{signature});
    $copy{parameters} &&= [map { $self->_parameter($_) } @{$copy{parameters}}];
    return \%copy;
}

sub _spelling ($self, $spelling) {
    return join ' ', map { $self->_word($_) } split ' ', $spelling if !ref $spelling;
    return {element_of => $self->_type($spelling->{element_of})} if ref $spelling eq 'HASH';
    $self->_edit_names($spelling);
    return $spelling;
}

sub _edit_names ($self, $tokens) {
    for my $token (grep { $_->{kind} eq 'name' } @$tokens) {
        my $word = $self->_word($token->{text});
        replace([$token], $word) if $word ne $token->{text};
    }
    return;
}

sub _word ($self, $word) {
    return "${word}_" if $IS_CXX_WORD{$word} && !$self->{is_included}{$word};
    my $shared = $SHARED_KEYWORD{$word} or return $word;
    $self->{headers}{$shared->{header}} = 1 if $shared->{header};
    return $shared->{word};
}

1;
