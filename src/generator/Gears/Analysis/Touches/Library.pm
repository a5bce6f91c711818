package Gears::Analysis::Touches::Library;

# What a call touches when there is no body to follow. Each of its pointers is {pointer, writes} with:
#   factors    the arguments whose product is the number of bytes, for a C library function with a length
#   elements   how many of the objects that it points to it may touch
# With neither, it touches all from that pointer on.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Types qw(callable element_of innermost length_of);

our @EXPORT_OK = qw(touched_pointers);

# For each function: the positions of the pointers that a length bounds, and those of the length's factors.
my %LENGTH = (
    (
        map { $_ => [[0, 1], [2]] }
            qw(memcpy memmove mempcpy memcmp bcopy bcmp strncpy stpncpy strncmp strncasecmp)
    ),
    (map { $_ => [[0], [2]] } qw(memset memchr memrchr)),
    (map { $_ => [[0], [1]] } qw(bzero explicit_bzero snprintf vsnprintf fgets strnlen strndup strftime)),
    (map { $_ => [[0], [1]] } qw(getrandom getentropy madvise msync munmap)),
    (map { $_ => [[1], [2]] } qw(read write pread pwrite pread64 pwrite64 send recv sendto recvfrom)),
    (map { $_ => [[0], [1, 2]] } qw(fread fwrite fread_unlocked fwrite_unlocked qsort qsort_r)),
    bsearch => [[1], [2, 3]],
);

my $ATOMIC       = qr/\A__(?:atomic|sync|c11_atomic)_|\A__builtin_\w+_overflow\z/;
my $OPAQUE_STATE = qr/\A(?:_IO_FILE|__va_list\w*)\z/;

sub touched_pointers ($call) {
    my ($arguments, $name) = ($call->{arguments}, $call->{name} // '');
    my @positions = grep { _points_to_data($arguments->[$_]) } keys @$arguments;
    return
        map { +{pointer => $arguments->[$_], writes => scalar($_ || $name !~ /load/), elements => 1} }
        @positions
        if $name =~ $ATOMIC;
    return if $name =~ s/\A__builtin_// && $name !~ /\A(?:mem|str|bzero|\w*printf|f?puts)/;
    my ($bounded, $factors) = @{_is_of_library($call) && $LENGTH{$name} || [[], []]};
    my @factors    = map { $arguments->[$_] // return } @$factors;
    my %is_bounded = map { $_ => 1 } @$bounded;
    my $parameters = (callable($call->{callee}{type}) // {})->{parameters} // [];
    return map {
        +{
            pointer => $arguments->[$_],
            writes  => _writes($name, $parameters->[$_], $arguments->[$_], $_),
            $is_bounded{$_}          ? (factors => \@factors)
            : _is_of_platform($call) ? _within_object($arguments->[$_])
            :                          ()
        }
    } grep { $parameters->[$_] || $name !~ /printf/ || _is_text($arguments->[$_]) } @positions;
}

# The C library stays within a member, or a row, that it is given. A last member of length 1 may be longer.
sub _within_object ($argument) {
    my $type = $argument->{type};
    return (elements => 1)
        if $argument->{kind} eq 'address'
        && $argument->{operand}{kind} eq 'member'
        && ($type->{to}{size} // 0) != 1;
    my $length = $type->{of} && !$type->{is_variable} && eval { length_of($type) };
    return $length && $length > 1 ? (elements => $length) : ();
}

sub _is_of_platform ($call) {
    my $item = $call->{callee}{symbol} && $call->{callee}{symbol}{item};
    return $item && $item->{tokens}[0]{file} =~ m{/(?:std(?:io|lib)|strings?|time|math\w*|pthread)\d*\.h\z};
}

sub _is_of_library ($call) {
    my $item = $call->{callee}{symbol} && $call->{callee}{symbol}{item};
    return !$item || $item->{tokens}[0]{system};
}

sub _points_to_data ($argument) {
    my $element = $argument->{kind} ne 'type' && element_of($argument->{type}) or return 0;
    return
           !$element->{result}
        && !$element->{signature}
        && (($element->{record} // {})->{tag} // '') !~ $OPAQUE_STATE;
}

# printf follows no pointer but that of %s.
sub _is_text ($argument) { return element_of($argument->{type})->{kind} eq 'integer' }

# A built-in has no prototype here. It writes through its first argument, if at all.
sub _writes ($name, $parameter, $argument, $position) {
    return 0
        if !$parameter
        && ($name =~ /printf|puts/ && $name !~ /\Av?sn?printf/
        || $name =~ /\A(?:mem|str|v?sn?printf)/ && $position);
    return !innermost(element_of(($parameter // $argument)->{type}) // element_of($argument->{type}))
        ->{is_const};
}

1;
