package Gears::Backend::Outlining::Types;

# Spells the types of a function's locals for a gear at file scope, and finds the declarations of the function
# that the gear must repeat. A type that only the function can name is repeated inside the gear.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Backend::C::Type           qw(spell);
use Gears::Front::Semantics::Problems qw(problem_of);
use Gears::Front::Semantics::Types    qw(innermost length_of);
use Gears::Front::Text                qw(placed);
use Gears::Front::Tree                qw(last_of);

sub new ($class, $nest) {
    my $self = bless {tokens => $nest->{item}{tokens}, declarations => $nest->{declarations}, lengths => []},
        $class;
    $self->{is_local}{$_->{name} // ''} = 1 for @{$nest->{item}{function}{parameters}};
    for my $declaration (@{$nest->{declarations}}) {
        $self->{is_local}{$_->{symbol}{name}} = 1 for @{$declaration->{statements}};
        $self->{is_local}{$_} = 1 for _type_names($self, $declaration);
    }
    return $self;
}

sub _tokens ($self, $node) { return [@{$self->{tokens}}[$node->{first} .. last_of($node)]] }

sub _definition ($declaration) {
    my $spelling = $declaration->{specifiers}{type}{spelling};
    return
           ref $spelling eq 'ARRAY'
        && $spelling->[-1]{text} ne ')'
        && (any { $_->{text} eq '{' } @$spelling) ? $spelling : undef;
}

# The tags and enum constants that a declaration defines.
sub _type_names ($self, $declaration) {
    my $tokens = _definition($declaration) // return;
    my $is_in_enum;
    return map {
        my ($previous, $token) = @{$tokens}[$_ - 1, $_];
        $is_in_enum = $previous->{text} eq 'enum' || $is_in_enum && $previous->{text} ne '}';
        $token->{kind} eq 'name'
            && ($previous->{text} =~ /\A(?:struct|union|enum)\z/
            || $is_in_enum && $previous->{text} =~ /\A[{,]\z/)
            ? $token->{text}
            : ()
    } 1 .. $#$tokens;
}

# A declaration that gives no storage of its own, or none that can change.
sub _can_be_repeated ($declaration) {
    my $words = $declaration->{specifiers}{words};
    return $words->{typedef} || $words->{extern} || !any {
        my $symbol = $_->{symbol};
        $symbol->{kind} eq 'object' && !($words->{static} && innermost($symbol->{type})->{is_const})
    } @{$declaration->{statements}};
}

# The declarations that these words need, in order, with those that they need in turn. Of two of one name, the
# later is the one in scope.
sub needed ($self, @words) {
    my (%is_wanted, @needed) = map { $_ => 1 } @words;
    for my $declaration (reverse @{$self->{declarations}}) {
        my $is_whole = _can_be_repeated($declaration);
        my @names    = (_type_names($self, $declaration), "gears_type_$declaration->{first}");
        push @names, map { $_->{symbol}{name} } @{$declaration->{statements}} if $is_whole;
        my $is_needed = any { $is_wanted{$_} } @names;
        delete @is_wanted{map { $_->{symbol}{name} } @{$declaration->{statements}}};
        next if !$is_needed;
        my $tokens = $is_whole ? _tokens($self, $declaration) : _definition($declaration);
        $is_wanted{$_->{text}} = 1 for @$tokens;
        delete @is_wanted{@names};
        unshift @needed,
            {
            node => $is_whole && $declaration,
            text => $is_whole
            ? placed($tokens)
            : 'typedef ' . placed($tokens) . " gears_type_$declaration->{first} __attribute__((unused));"
            };
    }
    return @needed;
}

# Declares $inner with a type; $lvalue is of that type in the function. Gives the text, and whether it needs
# a repeated declaration. Lengths that vary are listed in `lengths`, each {name, value}.
sub declaration ($self, $type, $inner, $lvalue) {
    my $qualifiers = join '', map { $type->{"is_$_"} ? "$_ " : () } qw(const volatile);
    if ($type->{spelling} || !$type->{to} && !$type->{of}) {
        my $spelt =
            $type->{spelling} || $type->{result} || $type->{signature} ? spell($type, 'gears_inner') : '{';
        return ($spelt =~ s/gears_inner/$inner/r, 0)
            if $spelt !~ /\{/ && !any { $self->{is_local}{$_} } $spelt =~ /[A-Za-z_]\w*/g;
        return ("$qualifiers$type->{name} $inner", 0)
            if $type->{name} && $type->{name} ne '_Complex' && !$type->{is_atomic};
        return _named($self, $type, $qualifiers, $inner) // $spelt =~ s/gears_inner/$inner/r, _is_local($type)
            if !$type->{to} && !$type->{of};
    }
    return $self->declaration($type->{to},
        '*' . ($type->{is_restrict} ? '__restrict ' : '') . "$qualifiers$inner", "(*$lvalue)")
        if $type->{to};
    my $length;
    problem_of(sub { $length = length_of($type) });
    if (!defined $length) {
        $length = 'gears_length_' . @{$self->{lengths}};
        push @{$self->{lengths}},
            {name => $length, value => "sizeof $lvalue / (sizeof *$lvalue + !sizeof *$lvalue)"};
    }
    return $self->declaration($type->{of}, ($inner =~ /\A\*/ ? "($inner)" : $inner) . "[$length]",
        "(*$lvalue)");
}

sub _is_local ($type) { return !$type->{record} || $type->{record}{is_local} ? 1 : 0 }

sub _named ($self, $type, $qualifiers, $inner) {
    my $record = $type->{record} // return;
    return "$qualifiers$record->{keyword} $record->{tag} $inner" if defined $record->{tag};
    return "$qualifiers$record->{name} $inner"                   if defined $record->{name};
    my ($defining) = grep { ($_->{specifiers}{type}{record} // 0) == $record } @{$self->{declarations}};
    return $defining && "${qualifiers}gears_type_$defining->{first} $inner";
}

1;
