package Gears::Front::Program;

# What is known of a whole file: its gears, and the meaning of each file-scope name.
# The heads of items that use Gears are parsed in order; any other only when something asks about a name it
# declares. A body changes nothing outside its own item, so bodies may be parsed in any order, or not at all.
# Parsing leaves on an item: symbols, definitions (of tags), forms (what must be rewritten, innermost
# first), needs (the signatures and gears that those use) and, for a function, function.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::Parser;
use Gears::Front::Host::Declaration;
use Gears::Front::Host::Statement;
use Gears::Front::Type;
use Gears::Front::Unit;

my %IS_GEARS_WORD = map { $_ => 1 } qw(__code __gpu __exit gears_count gears_fail gears_meta);
my %IS_SUSPECT    = (%IS_GEARS_WORD, new => 1, goto => 1);

sub new ($class, $unit) {
    my $self = bless {unit => $unit, gears => {}, gear_items => {}}, $class;
    for my $item ($unit->items) { push @{$self->{gear_items}{$_}}, $item for @{$item->{gears}} }
    return $self;
}

sub unit ($self) { return $self->{unit} }

sub parse_heads ($self) {
    my @items = grep { !$_->{is_header} } $self->{unit}->items;
    $_->{uses_gears} = @{$_->{gears}} || $self->_uses_gears($_) for @items;
    $self->_parse_head($_) for grep { $_->{uses_gears} && !$self->_can_wait($_) } @items;
    return;
}

# A gear's only declaration, with no gear among its parameters, tells nothing until the gear is asked for.
sub _can_wait ($self, $item) {
    return 0 if !$item->{body} || @{$item->{gears}} != 1 || @{$self->{gear_items}{$item->{gears}[0]}} != 1;
    return 1 == grep { $_->{text} eq '__code' } @{$item->{tokens}}[0 .. $item->{body}];
}

# Plain-looking C may assign one pointer to a gear to another, which must then be checked.
sub parse_bodies ($self, @items) {
    my @plain =
        $self->{has_gear_pointers} ? grep { !$_->{uses_gears} && !$_->{tokens}[0]{system} } @items : ();
    my @own = grep { $_->{uses_gears} } @items;
    $self->parse_body($_) for @own, @plain;
    return;
}

sub _uses_gears ($self, $item) {
    my $gears        = $self->{gear_items};
    my @folded_words = (Gears::Front::Unit::folded_body($item) // '') =~ /[\w\$\\\x80-\xff]+/ga;
    Gears::Front::Unit::unfold($item) if grep { $IS_SUSPECT{$_} || $gears->{$_} } @folded_words;
    my $tokens = $item->{tokens};
    for my $at (0 .. $#$tokens - 1) {
        my $text = $tokens->[$at]{text};
        return 1 if $IS_GEARS_WORD{$text} || $gears->{$text};
        return 1 if $text eq 'new'  && $tokens->[$at + 1]{kind} eq 'name';
        return 1 if $text eq 'goto' && !Gears::Front::Host::Statement::is_c_goto($tokens, $at);
    }
    return 0;
}

# Plain C that the parser cannot follow is left for the C compiler to judge.
sub _attempt ($item, $step) {
    return $step->() if $item->{uses_gears};
    eval { $step->(); 1 } or @{$item}{qw(is_unclear problem forms)} = (1, $@, []);
    return;
}

sub _parse_head ($self, $item) {
    return if $item->{symbols};
    @{$item}{qw(symbols definitions forms needs)} = ({}, {}, [], []);
    _attempt($item,
        sub { Gears::Front::Host::Declaration::top_level(Gears::Front::Host::Parser->new($self, $item)) });
    return;
}

sub parse_body ($self, $item) {
    $self->_parse_head($item);
    Gears::Front::Unit::unfold($item);
    return if !$item->{function} || $item->{is_body_parsed}++;
    _attempt($item,
        sub { Gears::Front::Host::Statement::function_body(Gears::Front::Host::Parser->new($self, $item)) });
    return;
}

# What an ordinary name means to the item at $position.
sub symbol ($self, $name, $position) {
    my $item = ($self->{first_items}{$name} //= [$self->{unit}->items_declaring($name)])->[0];
    return if !$item || $item->{position} > $position;
    $self->_parse_head($item);
    return $item->{symbols}{$name};
}

# The members of a struct or union type, if it has a body anywhere in the file.
sub members ($self, $type) {
    my $record = Gears::Front::Type::resolved($type);
    return                                if $record->{kind} ne 'record';
    return $record->{definition}{members} if $record->{definition};
    my $item = $self->{unit}->item_defining_tag($record->{tag}) or return;
    $self->_parse_head($item);
    return ($item->{definitions}{$record->{tag}} // {})->{members};
}

# Whether a value of this type is, or has somewhere inside it, one of this kind.
sub holds ($self, $type, $kind) {
    my $own = Gears::Front::Type::kind($type);
    return 1                                                       if $own eq $kind;
    return $self->holds(Gears::Front::Type::element($type), $kind) if $own eq 'array';
    my $members = $self->members($type) or return 0;
    my $known   = $self->{holds}{$kind} //= {};
    return $known->{$members} if exists $known->{$members};
    $known->{$members} = 0;
    return $known->{$members} = grep { $self->holds($_, $kind) } values %$members;
}

# The position of the item that completes a type: 0 if none is needed, undef if none does.
sub completed_at ($self, $type) {
    my $resolved = Gears::Front::Type::resolved($type);
    return 0 if $resolved->{definition} || !defined $resolved->{tag};
    my $item = $self->{unit}->item_defining_tag($resolved->{tag});
    return $item ? $item->{position} : undef;
}

# A gear is a hash: name, token, signature (of its first declaration), is_static, is_gpu, and definition,
# its declaration with a body. Each declaration has token, signature, attributes, device_form, gear and item.
sub gear ($self, $name) {
    my $items = $self->{gear_items}{$name} or return;
    $self->_parse_head($items->[0]);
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
    @{$gear}{qw(definition is_gpu)} = ($declaration, !!$declaration->{device_form});
    return;
}

1;
