package Gears::Front::Semantics::Types;

# C's types on an LP64 host. A type is a hash that is never changed, and its `kind` is one of
#   void, integer, floating   name, size, rank, and the `opencl` spelling or else a `refusal`. An enum is
#                             its underlying integer type, with the `enum` that all its uses share
#   pointer {to}   array {of, length, bound (tokens), is_variable}   function {result, parameters, ending}
#   record                    a struct or union, with the `record` that all its uses share (see Layout)
#   gear {signature}          a pointer to one is what an interface's field holds
#   unknown                   one that the generator does not model, such as a vector
# Any type may have a `problem` (see Problems), and an unknown one always does. Qualifiers set is_qualified,
# and is_const, is_volatile, is_restrict or is_atomic.
# An arithmetic type `is_extension` if standard C lacks it, and `is_inferred` if it is the typeof a result.
# To be written as C again, a type keeps its `qualifiers` as text, and its `spelling` unless a declarator
# derived it. That is a string, an array of tokens, or {element_of}, a typedef that it is the element of.
# A spelling that `hides_qualifiers` stands for a type that is qualified already.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

our @EXPORT_OK = qw(
    basic unknown pointer_to array_of lazily length_of spelt_as qualified unqualified with_const innermost
    element_of spellable_element adjusted callable signature_of is_integer is_floating is_arithmetic
    is_pointer is_scalar is_array is_record is_union is_aggregate is_void is_bool is_gear promoted common_type
    is_same_type named_members holds standard_name canonical_name describe
);

my %BASIC = map { $_->{name} => $_ } (
    {kind => 'void', name => 'void', size => 1, opencl => 'void'},

    # The size of OpenCL's bool is left to the device, and a kernel cannot take one.
    {kind => 'integer', name => '_Bool', size => 1, rank => 1, is_unsigned => 1, opencl => 'uchar'},
    _integer_pair('char',      1,  2, 'char'),
    _integer_pair('short',     2,  3, 'short'),
    _integer_pair('int',       4,  4, 'int'),
    _integer_pair('long',      8,  5, 'long'),
    _integer_pair('long long', 8,  6, 'long'),
    _integer_pair('__int128',  16, 7, undef),
    {kind => 'floating', name => 'float',       size => 4,  rank    => 11, opencl  => 'float'},
    {kind => 'floating', name => 'double',      size => 8,  rank    => 12, opencl  => 'double'},
    {kind => 'floating', name => 'long double', size => 16, rank    => 13, refusal => 'long double'},
    {kind => 'floating', name => '_Float16',    size => 2,  rank    => 10, refusal => '_Float16'},
    {kind => 'floating', name => '_Float128',   size => 16, rank    => 14, refusal => '_Float128'},
    {kind => 'floating', name => '_Complex',    rank => 15, refusal => 'complex numbers'},
);
$_->{is_extension} = 1 for grep { $_->{name} =~ /_(?!Bool)/ } values %BASIC;

sub _integer_pair ($name, $size, $rank, $opencl) {
    my %shared = (kind => 'integer', size => $size, rank => $rank, $opencl ? () : (refusal => $name));
    return (
        {%shared, name => $name eq 'char' ? 'signed char' : $name, opencl => $opencl},
        {%shared, name => "unsigned $name", opencl => $opencl && "u$opencl", is_unsigned => 1},
    );
}

sub basic ($name) { return $BASIC{$name} }

sub unknown ($problem) { return {kind => 'unknown', problem => $problem} }

sub pointer_to ($type) { return {kind => 'pointer', to => $type, size => 8} }

sub array_of ($type, $length) { return {kind => 'array', of => $type, length => $length} }

# The host seldom needs an array's length, so it may be left as this function, which works it out once.
# A length that depends on itself is undefined.
sub lazily ($work) {
    my %state;
    return sub () {
        return $state{length} if defined $state{length} || $state{is_running};
        local $state{is_running} = 1;
        return $state{length} = $work->();
    };
}

sub length_of ($array) { return ref $array->{length} ? $array->{length}->() : $array->{length} }

# The type under another spelling, such as a typedef's name.
sub spelt_as ($type, $spelling) {
    return {%$type, spelling => $spelling, qualifiers => undef, hides_qualifiers => $type->{is_qualified}};
}

sub qualified ($type, @words) {
    my %copy = (%$type, qualifiers => join ' ', @words, $type->{qualifiers} // ());
    if ($copy{of}) { $copy{of} = qualified($copy{of}, @words) }
    else {
        $copy{"is_\L$_"} = 1 for 'qualified', map { /const|volatile|restrict|Atomic/g } @words;
    }
    return \%copy;
}

sub unqualified ($type) {
    return $type if !$type->{is_qualified};
    return {%$type, qualifiers => undef, map { ("is_$_" => 0) } qw(qualified const volatile restrict atomic)};
}

sub with_const ($type) { return innermost($type)->{is_const} ? $type : qualified($type, 'const') }

sub innermost ($type) { return $type->{of} ? innermost($type->{of}) : $type }

# What a pointer points to or an array holds, or undef.
sub element_of ($type) { return $type->{to} // $type->{of} }

# The element behind a typedef is spelt through that typedef, since it may have no name of its own.
sub spellable_element ($type) {
    return $type->{spelling} ? spelt_as(element_of($type), {element_of => $type}) : element_of($type);
}

# The type that an expression of this type has as a value, or that a parameter declared with it has.
sub adjusted ($type) {
    return pointer_to(spellable_element($type)) if $type->{of};
    return $type->{result} || $type->{signature} ? pointer_to($type) : $type;
}

# The function type that a value of this type calls, or undef.
sub callable ($type) {
    $type = $type->{to} // $type;
    return $type->{result} ? $type : undef;
}

# The signature of a gear or of a pointer to one, or undef.
sub signature_of ($type) { return ($type->{to} // $type)->{signature} }

sub is_integer ($type) { return $type->{kind} eq 'integer' }

sub is_floating ($type) { return $type->{kind} eq 'floating' }

sub is_pointer ($type) { return $type->{kind} eq 'pointer' }

sub is_array ($type) { return $type->{kind} eq 'array' }

sub is_record ($type) { return $type->{kind} eq 'record' }

sub is_gear ($type) { return $type->{kind} eq 'gear' }

sub is_union ($type) { return is_record($type) && $type->{record}{keyword} eq 'union' }

sub is_void ($type) { return $type->{kind} eq 'void' }

sub is_bool ($type) { return $type->{kind} eq 'integer' && $type->{name} eq '_Bool' }

sub is_arithmetic ($type) { return defined $type->{rank} }

sub is_scalar ($type) { return is_arithmetic($type) || is_pointer($type) }

sub is_aggregate ($type) { return $type->{kind} eq 'array' || $type->{kind} eq 'record' }

sub promoted ($type) { return $type->{rank} < $BASIC{int}{rank} ? $BASIC{int} : $BASIC{$type->{name}} }

# The usual arithmetic conversions.
sub common_type ($one, $other) {
    state %known;
    return $known{$one->{name}}{$other->{name}} //= do {
        my ($low, $high) = sort { $a->{rank} <=> $b->{rank} } promoted($one), promoted($other);
        my $holds_both =
               is_floating($high)
            || $high->{is_unsigned}
            || !$low->{is_unsigned}
            || $high->{size} > $low->{size};
        $holds_both ? $high : $BASIC{"unsigned $high->{name}"};
    };
}

# Compatibility, as _Generic sees it. A type that is not modelled matches nothing.
sub is_same_type ($one, $other) {
    my $kind = $one->{kind};
    return 0 if $kind ne $other->{kind} || $kind eq 'unknown' || $kind eq 'gear';
    return 0 if !$one->{is_const} != !$other->{is_const} || !$one->{is_volatile} != !$other->{is_volatile};
    return is_same_type($one->{to}, $other->{to})         if $kind eq 'pointer';
    return is_same_type($one->{result}, $other->{result}) if $kind eq 'function';
    return $one->{record} == $other->{record}             if $kind eq 'record';
    return $one->{name} eq $other->{name}                 if $kind ne 'array';
    my @lengths = grep { defined } length_of($one), length_of($other);
    return (@lengths < 2 || $lengths[0] == $lengths[1]) && is_same_type($one->{of}, $other->{of});
}

# For a record with a body, a hash from each name to the members that lead to it: any anonymous ones, then
# itself. A body at file scope is parsed only here, when it is first needed.
sub named_members ($type) {
    my $record = $type->{record} // return;
    (delete $record->{load})->() if $record->{load};
    return $record->{named};
}

# Whether a value of this type is, or has somewhere inside it, one of this kind.
sub holds ($type, $kind) {
    return 1                         if $type->{kind} eq $kind;
    return holds($type->{of}, $kind) if $type->{of};
    my $named  = named_members($type) // return 0;
    my $record = $type->{record};
    return $record->{holds}{$kind} if defined $record->{holds}{$kind};
    $record->{holds}{$kind} = 0;
    return $record->{holds}{$kind} = (any { holds($_->[-1]{type}, $kind) } values %$named) ? 1 : 0;
}

# The name of void or of one of standard C's arithmetic types, or undef.
sub standard_name ($type) {
    return $type->{enum} || $type->{is_extension} || $type->{is_inferred} ? undef : $type->{name};
}

# The name under which every file knows this type, or undef if there is no sure one.
sub canonical_name ($type) {
    my $body = $type->{record} // $type->{enum};
    return defined $body->{tag} ? "$body->{keyword} $body->{tag}" : $body->{name} if $body;
    return standard_name($type)                                                   if !$type->{to};
    my $target = canonical_name($type->{to});
    return defined $target ? "$target *" =~ s/\* \*/**/r : undef;
}

# For messages.
sub describe ($type) {
    return "'$type->{name}'"                                          if $type->{name};
    return ($type->{kind} =~ /\A[au]/ ? 'an ' : 'a ') . $type->{kind} if !is_record($type);
    my ($keyword, $tag) = @{$type->{record}}{qw(keyword tag)};
    return defined $tag ? "'$keyword $tag'" : "a $keyword";
}

1;
