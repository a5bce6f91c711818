package Gears::Backend::C::Type;

# Writes a type as C, and as the gears_type that describes it to the runtime.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Types qw(canonical_name holds standard_name);
use Gears::Front::Text             qw(c_string one_line);

our @EXPORT_OK = qw(spell spell_unqualified mode_constant gear_parameters tags_of kind_of type_description);

my %OPERATOR_WORD = (
    '+'    => 'ADD',
    '*'    => 'MULTIPLY',
    '&'    => 'AND',
    '|'    => 'OR',
    '^'    => 'XOR',
    min    => 'MIN',
    max    => 'MAX',
    custom => 'CUSTOM'
);

my %KIND = (
    char  => '(char)-1 < 0 ? GEARS_KIND_SIGNED : GEARS_KIND_UNSIGNED',
    _Bool => 'GEARS_KIND_BOOL',
    (map { $_ => 'GEARS_KIND_SIGNED' } 'signed char', qw(short int long), 'long long'),
    (map { ("unsigned $_" => 'GEARS_KIND_UNSIGNED') } qw(char short int long), 'long long'),
    (map { $_ => 'GEARS_KIND_FLOATING' } qw(float double),                     'long double'),
);
my $KINDS = join ', ', (map { "$_: $KIND{$_}" } sort keys %KIND), 'default: GEARS_KIND_OTHER';

# Declares $inner, a name or nothing, with this type.
sub spell ($type, $inner = '') {
    my ($kind, $spelling) = @{$type}{qw(kind spelling)};
    my $qualifiers = $type->{qualifiers} ? "$type->{qualifiers} " : '';
    return ($qualifiers . _base($spelling) . " $inner") =~ s/ \z//r            if $spelling;
    return spell($type->{to}, "*$qualifiers$inner")                            if $kind eq 'pointer';
    return "void (*const $inner)(" . gear_parameters($type->{signature}) . ')' if $kind eq 'gear';
    $inner = "($inner)"                                                        if $inner =~ /\A\*/;
    return spell($type->{of}, $inner . '[' . one_line($type->{bound}) . ']')   if $kind eq 'array';
    my @parameters = ((map { spell($_->{type}) } @{$type->{parameters}}), $type->{ending} || ());
    return spell($type->{result}, $inner . '(' . join(', ', @parameters) . ')');
}

sub _base ($spelling) {
    return $spelling           if !ref $spelling;
    return one_line($spelling) if ref $spelling eq 'ARRAY';
    return '__typeof__(**(' . spell($spelling->{element_of}, '*') . ')0)';
}

# The comma operator drops the qualifiers that a typedef may hide.
sub spell_unqualified ($type, $inner) {
    my $bare = {%$type, qualifiers => undef};
    return spell($bare, $inner) if !$type->{hides_qualifiers} && $type->{kind} ne 'unknown';
    return '__typeof__(((void)0, *(' . spell($bare, '*') . ")0)) $inner";
}

sub mode_constant ($parameter) {
    return "GEARS_REDUCE_$OPERATOR_WORD{ $parameter->{operator} }" if $parameter->{mode} eq 'reduce';
    return 'GEARS_' . uc $parameter->{mode};
}

# A pointer to a gear is the address of its gears_gear, typed as a pointer to a pointer to a function.
# That is an address constant, cannot be called, and lets the C compiler compare signatures, since each
# mode adds a parameter that points to a struct named after it.
sub gear_parameters ($signature) {
    return join(', ', map { _gear_parameter($_) } @{$signature->{parameters}}) || 'void';
}

sub _gear_parameter ($parameter) {
    return spell($parameter->{type}) if $parameter->{mode} eq 'value';
    my $type =
        $parameter->{signature} ? {kind => 'gear', signature => $parameter->{signature}} : $parameter->{type};
    return (_mode_tag($parameter) . ' *', spell($type));
}

sub _mode_tag ($parameter) {
    my $mode = lc mode_constant($parameter) =~ s/^GEARS_//r;
    $mode .= "_$parameter->{combine}{name}" if $parameter->{combine};
    return 'struct gears_as_' . ($parameter->{is_passed} ? 'pass_' : '') . $mode;
}

# The tags that must be declared before a signature's types are spelt.
sub tags_of ($signature) {
    my @parameters = grep { $_->{mode} ne 'value' } @{$signature->{parameters}};
    return (map { $_->{spelling} } grep { $_->{kind} eq 'record' } @{$signature->{tags}}),
        (map { _mode_tag($_) } @parameters),
        map { tags_of($_->{signature}) } grep { $_->{signature} } @parameters;
}

# The gears_kind of an lvalue of this type. The C compiler is asked about any but the plainest.
sub kind_of ($type, $lvalue) {
    return $KIND{standard_name($type) // ''} // "__extension__ _Generic($lvalue, $KINDS)";
}

# The initializer of a gears_type, given the type and an lvalue of it.
sub type_description ($type, $lvalue) {
    my $name = canonical_name($type);
    my $has_pointers =
          $type->{kind} eq 'unknown' ? "__builtin_classify_type($lvalue) == 5"
        : holds($type, 'pointer')    ? 1
        :                              0;
    return join ', ', "{sizeof($lvalue)", "__alignof__(__typeof__($lvalue))", kind_of($type, $lvalue),
        (defined $name ? c_string($name) : '0'), "$has_pointers}";
}

1;
