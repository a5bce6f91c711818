package Gears::Front::Semantics::Types;

# C's types on an LP64 host. A type is a hash that is never changed, and its `kind` is one of
#   void, integer, floating    with name, size, rank and the OpenCL spelling, or else a `refusal`
#   pointer {to}, array {of, length}, function {result, parameters, is_variadic}
#   record {record}            a struct or union; qualified copies share the one `record`
# An enum is its underlying integer type.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use Gears::Front::Semantics::Refusal qw(refuse reject);

our @EXPORT_OK = qw(
    basic plain_char pointer_to array_of qualified unqualified innermost
    is_integer is_floating is_arithmetic is_pointer is_scalar is_array is_record is_union is_aggregate is_void
    is_bool promoted common_type is_same_type is_complete members_of size_of alignment_of holds_pointer
    describe
);

my %BASIC = map { $_->{name} => $_ } (
    {kind => 'void', name => 'void', size => 1, opencl => 'void'},

    # The size of OpenCL's bool is left to the device, and a kernel cannot take one.
    {kind => 'integer', name => '_Bool', size => 1, rank => 0, is_unsigned => 1, opencl => 'uchar'},
    _integer_pair('char',      1,  1, 'char'),
    _integer_pair('short',     2,  2, 'short'),
    _integer_pair('int',       4,  3, 'int'),
    _integer_pair('long',      8,  4, 'long'),
    _integer_pair('long long', 8,  5, 'long'),
    _integer_pair('__int128',  16, 6, undef),
    {kind => 'floating', name => 'float',       size => 4,  rank    => 11, opencl  => 'float'},
    {kind => 'floating', name => 'double',      size => 8,  rank    => 12, opencl  => 'double'},
    {kind => 'floating', name => 'long double', size => 16, rank    => 13, refusal => 'long double'},
    {kind => 'floating', name => '_Float16',    size => 2,  rank    => 10, refusal => '_Float16'},
    {kind => 'floating', name => '_Float128',   size => 16, rank    => 14, refusal => '_Float128'},
    {kind => 'floating', name => '_Complex',    rank => 15, refusal => 'complex numbers'},
    {kind => 'integer',  name => 'va_list',     rank => 7,  refusal => 'variadic arguments'},
);

sub _integer_pair ($name, $size, $rank, $opencl) {
    my %shared = (kind => 'integer', size => $size, rank => $rank, $opencl ? () : (refusal => $name));
    return (
        {%shared, name => $name eq 'char' ? 'signed char' : $name, opencl => $opencl},
        {%shared, name => "unsigned $name", opencl => $opencl && "u$opencl", is_unsigned => 1},
    );
}

sub basic ($name) { return $BASIC{$name} }

sub plain_char ($is_unsigned) {
    return {%{basic($is_unsigned ? 'unsigned char' : 'signed char')}, name => 'char'};
}

sub pointer_to ($type)          { return {kind => 'pointer', to => $type, size   => 8} }
sub array_of   ($type, $length) { return {kind => 'array',   of => $type, length => $length} }

sub qualified ($type, %qualifiers) {
    return $type if !%qualifiers;
    return {%$type, of => qualified($type->{of}, %qualifiers)} if is_array($type);
    return {%$type, %qualifiers};
}

sub unqualified ($type) {
    return $type if !$type->{is_const} && !$type->{is_volatile};
    return {%$type, is_const => 0, is_volatile => 0};
}

sub innermost ($type) { return $type->{kind} eq 'array' ? innermost($type->{of}) : $type }

sub is_integer    ($type) { return $type->{kind} eq 'integer' }
sub is_floating   ($type) { return $type->{kind} eq 'floating' }
sub is_pointer    ($type) { return $type->{kind} eq 'pointer' }
sub is_array      ($type) { return $type->{kind} eq 'array' }
sub is_record     ($type) { return $type->{kind} eq 'record' }
sub is_union      ($type) { return is_record($type) && $type->{record}{keyword} eq 'union' }
sub is_void       ($type) { return $type->{kind} eq 'void' }
sub is_bool       ($type) { return $type->{kind} eq 'integer' && $type->{rank} == 0 }
sub is_arithmetic ($type) { return defined $type->{rank} }
sub is_scalar     ($type) { return is_arithmetic($type)     || is_pointer($type) }
sub is_aggregate  ($type) { return $type->{kind} eq 'array' || $type->{kind} eq 'record' }

sub promoted ($type) { return $type->{rank} < $BASIC{int}{rank} ? $BASIC{int} : $BASIC{$type->{name}} }

# The usual arithmetic conversions.
sub common_type ($one, $other) {
    return promoted($one) if $one == $other;
    my ($low, $high) = sort { $a->{rank} <=> $b->{rank} } promoted($one), promoted($other);
    return $high if is_floating($high) || $high->{refusal} || $high->{is_unsigned} || !$low->{is_unsigned};
    return $high->{size} > $low->{size} ? $high : $BASIC{"unsigned $high->{name}"};
}

# Compatibility, as _Generic sees it.
sub is_same_type ($one, $other) {
    my $kind = $one->{kind};
    return 0 if $kind ne $other->{kind} || grep { !$one->{$_} != !$other->{$_} } qw(is_const is_volatile);
    return is_same_type($one->{to}, $other->{to})         if $kind eq 'pointer';
    return is_same_type($one->{result}, $other->{result}) if $kind eq 'function';
    return $one->{record} == $other->{record}             if $kind eq 'record';
    return $one->{name} eq $other->{name}                 if $kind ne 'array';
    my @lengths = grep { defined } $one->{length}, $other->{length};
    return (@lengths < 2 || $lengths[0] == $lengths[1]) && is_same_type($one->{of}, $other->{of});
}

# The body of a file-scope record is parsed only here, when something first depends on it.
sub is_complete ($type) {
    my $kind = $type->{kind};
    return defined $type->{length} && is_complete($type->{of}) if $kind eq 'array';
    return $kind ne 'function'                                 if $kind ne 'record';
    my $load = delete $type->{record}{load};
    $load->() if $load;
    return defined $type->{record}{size};
}

sub members_of ($type) { return is_complete($type) ? @{$type->{record}{members}} : () }

sub size_of ($type, $token) {
    return $type->{size}                                                    if $type->{size};
    reject($token, 'the size of ' . describe($type) . ' is not known here') if !is_complete($type);
    return $type->{length} * size_of($type->{of}, $token)                   if is_array($type);
    return $type->{record}{size}                                            if is_record($type);
    return refuse($token, "use $type->{refusal}");
}

sub alignment_of ($type, $token) {
    return $type->{alignment}                if $type->{alignment};
    return alignment_of($type->{of}, $token) if is_array($type);
    my $size = size_of($type, $token);
    return is_record($type) ? $type->{record}{alignment} : $size;
}

sub holds_pointer ($type) {
    my $element = innermost($type);
    return is_pointer($element) if !is_record($element);
    return is_complete($element) && $element->{record}{holds_pointer};
}

sub describe ($type) {
    return 'a pointer'       if is_pointer($type);
    return 'an array'        if is_array($type);
    return 'a function'      if $type->{kind} eq 'function';
    return "'$type->{name}'" if !is_record($type);
    my ($keyword, $tag) = @{$type->{record}}{qw(keyword tag)};
    return defined $tag ? "'$keyword $tag'" : "a $keyword";
}

1;
