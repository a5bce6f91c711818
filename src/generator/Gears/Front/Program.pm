package Gears::Front::Program;

# A whole file: its gears, and the meaning of each name and tag at file scope. It decides what is parsed.
# The heads of items that use Gears are parsed in order; any other only when something asks about a name it
# declares. A body changes nothing outside its own item, so bodies may be parsed in any order, or not at all.
# Parsing leaves on an item: symbols, forms (what must be rewritten, innermost first), needs (the signatures
# and gears that those use) and, for a function, function. Plain C that cannot be parsed has an `error`.

use Gears::Front::Pragmas;

use List::Util qw(first);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Parser;
use Gears::Front::Parser::Statements qw(is_c_goto);
use autouse 'Gears::Front::Semantics::Packing' => qw(packing_by_token);
use Gears::Front::Semantics::Types qw(basic);
use Gears::Front::Unit;

my %IS_GEARS_WORD = map { $_ => 1 } qw(__code __gpu __exit gears_count gears_extent gears_fail gears_meta);

sub new ($class, $unit, $options = {}) {
    my $char = {%{basic($options->{unsigned_char} ? 'unsigned char' : 'signed char')}, name => 'char'};
    my $self = bless {unit => $unit, char => $char, gears => {}, gear_items => {}}, $class;
    for my $item ($unit->items) { push @{$self->{gear_items}{$_}}, $item for @{$item->{gears}} }
    return $self;
}

sub unit ($self) { return $self->{unit} }

sub parse_heads ($self) {
    my @items = grep { !$_->{is_header} } $self->{unit}->items;
    my %is_suspect =
        (%IS_GEARS_WORD, map { $_ => 1 } qw(new par goto gears_wait), keys %{$self->{gear_items}});
    $_->{uses_gears} = @{$_->{gears}} || $self->_uses_gears($_, \%is_suspect) for @items;
    $self->parse_head($_) for grep { $_->{uses_gears} && !$self->_can_wait($_) } @items;
    return;
}

# A gear's only declaration, with no gear among its parameters, tells nothing until the gear is asked for.
sub _can_wait ($self, $item) {
    return 0 if !$item->{body} || @{$item->{gears}} != 1 || @{$self->{gear_items}{$item->{gears}[0]}} != 1;
    return 1 == grep { $_->{text} eq '__code' } @{$item->{tokens}}[0 .. $item->{body}];
}

# Plain-looking C may assign one pointer to a gear to another, which must then be checked; or it may throw
# away the result of gears_wait.
sub parse_bodies ($self, @items) {
    my @plain = grep {
        !$_->{uses_gears} && ($_->{names_wait} || $self->{has_gear_pointers}) && !$_->{tokens}[0]{system}
    } @items;
    my @own = grep { $_->{uses_gears} } @items;

    # One step at a time for all the items is faster, as its code stays in the processor's cache.
    $self->parse_head($_) for @own;
    Gears::Front::Unit::unfold($_) for @own;
    $self->parse_body($_) for @own, @plain;
    return;
}

sub _uses_gears ($self, $item, $is_suspect) {
    Gears::Front::Unit::unfold($item)
        if grep { $is_suspect->{$_} }
        (Gears::Front::Unit::folded_body($item) // '') =~ /[\w\$\\\x80-\xff]+/ga;
    my $tokens = $item->{tokens};
    for my $at (grep { $is_suspect->{$tokens->[$_]{text}} } 0 .. $#$tokens - 1) {
        my $text = $tokens->[$at]{text};
        return 1 if $IS_GEARS_WORD{$text} || $self->{gear_items}{$text};
        return 1 if $text eq 'new'  && $tokens->[$at + 1]{kind} eq 'name';
        return 1 if $text eq 'goto' && !is_c_goto($tokens, $at);
        return 1 if $text eq 'par'  && $item->{body} && _may_start_statement($self, $tokens, $at);
        $item->{names_wait} = 1 if $text eq 'gears_wait' && $item->{body};
    }
    return 0;
}

sub _may_start_statement ($self, $tokens, $at) {
    my ($previous, $next) = @{$tokens}[$at - 1, $at + 1];
    return
           $previous->{text} =~ /\A(?:[;{}):]|else|do)\z/
        && ($next->{kind} eq 'name' || $next->{text} =~ /\A[*(]\z/)
        && !$self->{unit}->items_declaring('par');
}

# Plain C that the parser cannot follow is left for the C compiler to judge.
sub _parse ($self, $item, $at, $rule, @arguments) {
    return Gears::Front::Parser->new($self, $item, $at)->$rule(@arguments) if $item->{uses_gears};
    eval { Gears::Front::Parser->new($self, $item, $at)->$rule(@arguments); 1 }
        or @{$item}{qw(error forms)} = ($@, []);
    return;
}

sub parse_head ($self, $item) {
    return if $item->{symbols};
    @{$item}{qw(symbols forms needs)} = ({}, [], []);
    return $self->_parse($item, 0, 'top_level');
}

sub parse_body ($self, $item) {
    return if $item->{is_body_parsed};
    $self->parse_head($item);
    Gears::Front::Unit::unfold($item);
    return if !$item->{function} || $item->{is_body_parsed}++;
    return $self->_parse($item, $item->{body}, function_body => $item->{function});
}

# What an ordinary name means to the item at $position. A later declaration may give an array its length.
sub symbol ($self, $name, $position) {
    my $symbol;
    for my $item (@{$self->{items_declaring}{$name} //= [$self->{unit}->items_declaring($name)]}) {
        last if $item->{position} > $position;
        $self->parse_head($item);
        $symbol = $item->{symbols}{$name} // last;
        last if !$symbol->{type}{of} || $symbol->{type}{length};
    }
    return $symbol;
}

# Of all the declarations of an object or a function, the symbol of the one that defines it, with its
# initializer or its body parsed. If the file has none, it gives the symbol that it was given.
sub definition ($self, $symbol) {
    my $name = $symbol->{name};
    return $self->{definitions}{$name} if $self->{definitions}{$name};
    my @items = $self->{unit}->items_declaring($name);
    defined $_->{body} ? $self->parse_body($_) : $self->parse_head($_) for @items;
    die $_ for map { $_->{error} // () } @items;
    my @defined    = grep { $_ && $_->{is_defined} } map { $_->{symbols}{$name} } reverse @items;
    my $definition = (first { $_->{initializer} || $_->{initializer_at} } @defined) // $defined[0]
        // return $symbol;
    $self->initializer($definition) if $definition->{initializer_at};
    return $self->{definitions}{$name} = $definition;
}

# Parses the initializer that the head of a plain C declaration has passed over.
sub initializer ($self, $symbol) {
    my $parser = Gears::Front::Parser->new($self, $symbol->{item}, $symbol->{initializer_at});
    $parser->{is_static} = 1;
    return $symbol->{initializer} //= $parser->initializer;
}

# The record or enum that a tag names at file scope. Its `load` parses the definition.
sub tagged ($self, $keyword, $tag) {
    my $load = sub { $self->parse_head($self->{unit}->item_defining_tag($tag) // return) };
    return $self->{tagged}{"$keyword $tag"} //=
        {keyword => $keyword, tag => $tag, program => $self, load => $load};
}

# The position of the item that completes a type: 0 if none is needed, undef if none does.
sub completed_at ($self, $type) {
    my $body = $type->{record} // $type->{enum} // return 0;
    return 0 if $body->{is_local} || !defined $body->{tag};
    my $item = $self->{unit}->item_defining_tag($body->{tag});
    return $item ? $item->{position} : undef;
}

# The limit that #pragma pack sets where this `struct` or `union` stands, if any.
sub packing_at ($self, $token) { return ($self->{packing} //= packing_by_token($self->{unit}))->{$token} }

# A gear is a hash: name, token, signature (of its first declaration), is_static, is_gpu, and definition,
# its declaration with a body. Each declaration has token, signature, attributes, device_form, gear and item.
sub gear ($self, $name) {
    my $items = $self->{gear_items}{$name} or return;
    $self->parse_head($items->[0]) if !$items->[0]{symbols};
    return $self->{gears}{$name};
}

# The declarations with a body, in order, once the bodies are parsed.
sub gear_definitions ($self) {
    return map { $_->{function} ? @{$_->{declarations} // []} : () } $self->{unit}->items;
}

sub declare_gear ($self, $declaration, $words) {
    my ($token, $signature) = @{$declaration}{qw(token signature)};
    my $name = $token->{text};
    my $gear = $self->gear($name);
    if ($gear) {
        error_at($token, "gear '$name' is static here, but was not before")
            if $words->{static} && !$gear->{is_static};
    }
    else {
        $gear = $self->{gears}{$name} =
            {name => $name, token => $token, signature => $signature, is_static => $words->{static}};
        $signature->{id} = $name;
    }
    $signature->{is_declared_gear} = 1;
    push @{$gear->{declarations}}, $declaration;
    $declaration->{gear} = $gear;
    return                                            if !defined $declaration->{item}{body};
    error_at($token, "gear '$name' is defined twice") if $gear->{definition};
    my $stays_on_host = grep { $_->{combine} } @{$signature->{data}};
    @{$gear}{qw(definition is_gpu)} = ($declaration, $declaration->{device_form} && !$stays_on_host);
    return;
}

1;
