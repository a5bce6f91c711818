package Gears::Front::Grammar::Specifiers;

# The words that open a declaration: storage class, qualifiers and the base type.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use Gears::Front::Grammar::Attributes qw(at_attribute attributes);
use Gears::Front::Grammar::Intrinsics qw(intrinsic);
use Gears::Front::Semantics::Refusal    qw(refuse reject);
use Gears::Front::Grammar::Tags       qw(enum_specifier record_specifier);
use Gears::Front::Semantics::Types      qw(basic qualified unqualified);
use Gears::Front::Type;
use Gears::Front::Keywords;

our @EXPORT_OK = qw(qualifiers);

my $ROLE = Gears::Front::Keywords::roles();

my %FLAG_OF_QUALIFIER = (
    (map { $_ => 'is_const' } qw(const __const __const__)),
    (map { $_ => 'is_volatile' } qw(volatile __volatile __volatile__)),
);
my %IS_KEPT_STORAGE = map { $_ => 1 } qw(typedef extern static);
my %REFUSED         = (
    (map { $_ => 'use a code gear' } qw(__code __gpu)),
    map { $_ => "use $_" }
        qw(_Atomic _BitInt __seg_fs __seg_gs __float80 __ibm128 __bf16 _Decimal32 _Decimal64 _Decimal128)
);

# Type names that one compiler has built in and another gets from a typedef.
my %BUILT_IN = (
    __int128_t  => '__int128',
    __uint128_t => 'unsigned __int128',
    _Float16    => '_Float16',
    __fp16      => '_Float16',
    _Float32    => 'float',
    _Float32x   => 'double',
    _Float64    => 'double',
    _Float64x   => 'long double',
    _Float128   => '_Float128',
    __float128  => '_Float128',
    map { ("__builtin_${_}va_list" => 'va_list') } '', qw(ms_ sysv_),
);

# Each reads one specifier of its role into $found.
my %RULE = (
    storage   => \&_storage,
    qualifier => sub ($parser, $found) { _qualifier($parser, $found->{qualifiers}) },
    attribute => sub ($parser, $found) { attributes($parser, $found->{attributes}) },
    basic     => sub ($parser, $found) { push @{$found->{words}}, $parser->advance->{text} },
    typeof    => sub ($parser, $found) { $found->{type} = _typeof($parser) },
    tag       => sub ($parser, $found) {
        $found->{type} = $parser->at('enum') ? enum_specifier($parser) : record_specifier($parser);
    },
);

sub at_type ($parser, $ahead) {
    my $token = $parser->token($ahead);
    my $text  = $token->{text};
    return at_attribute($parser, $ahead) if $token->{kind} ne 'name';
    return at_type($parser, $ahead + 1)  if $text eq '__extension__';
    return $ROLE->{$text} || _named_type($parser, $token);
}

sub _named_type ($parser, $token) {
    return basic($BUILT_IN{$token->{text}}) if $BUILT_IN{$token->{text}};
    return                                  if intrinsic($token->{text});
    my $symbol = $parser->find_name($token);
    return $symbol && $symbol->{kind} eq 'typedef' ? $symbol->{type} : undef;
}

# Gives {type, storage, attributes}.
sub specifiers ($parser) {
    my $first = $parser->token;
    my %found = (storage => '', attributes => {}, qualifiers => {});
    1 while _specifier($parser, \%found);
    my $type = $found{words} ? _basic_type($parser, $first, @{$found{words}}) : $found{type};
    reject($first, "'$first->{text}' is not a type") if !$type && $parser->token == $first;
    return {%found{qw(storage attributes)}, type => qualified($type // basic('int'), %{$found{qualifiers}})};
}

sub _specifier ($parser, $found) {
    my $token = $parser->token;
    my $text  = $token->{text};
    refuse($token, $REFUSED{$text}) if $REFUSED{$text};
    my $role = $text eq '[' && at_attribute($parser) ? 'attribute' : $ROLE->{$text};
    return $RULE{$role}->($parser, $found) if $role;
    return 0                               if $found->{type} || $found->{words} || $token->{kind} ne 'name';
    $found->{type} = _named_type($parser, $token) // return 0;
    return $parser->advance;
}

sub _storage ($parser, $found) {
    my $word = $parser->advance->{text};
    $found->{storage} = $word if $IS_KEPT_STORAGE{$word};
    return $word;
}

sub _qualifier ($parser, $flags) {
    my $token = $parser->advance;
    refuse($token, $REFUSED{$token->{text}}) if $REFUSED{$token->{text}};
    $flags->{$_} = 1 for $FLAG_OF_QUALIFIER{$token->{text}} // ();
    return $token;
}

# Reads any qualifiers and attributes after a `*`.
sub qualifiers ($parser) {
    my %flags;
    _qualifier($parser, \%flags) while attributes($parser) && ($ROLE->{$parser->text} // '') eq 'qualifier';
    return %flags;
}

sub _basic_type ($parser, $token, @words) {
    my $name = Gears::Front::Type::basic_name(@words) // return _extended_type($token, @words);
    return $name eq 'char' ? $parser->file->char : basic($name) // reject($token, "too many 'long's");
}

sub _extended_type ($token, @words) {
    my %has = map { $_ => 1 } @words;
    return {kind => 'inferred'}                                     if $has{__auto_type};
    return basic('_Complex')                                        if grep { /complex/i } @words;
    return basic($has{unsigned} ? 'unsigned __int128' : '__int128') if $has{__int128};
    return basic($BUILT_IN{$words[0]} // reject($token, "'@words' is not a type"));
}

sub _typeof ($parser) {
    my $word = $parser->advance->{text};
    $parser->expect('(');
    my $type = $parser->at_type ? $parser->type_name : $parser->expression->{type};
    $parser->expect(')');
    return $word =~ /unqual/ ? unqualified($type) : $type;
}

1;
