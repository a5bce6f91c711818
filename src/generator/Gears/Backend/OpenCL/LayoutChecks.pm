package Gears::Backend::OpenCL::LayoutChecks;

# C assertions that the host's compiler lays out a gear's types as the translator did. A flag such as
# -fshort-enums or -fpack-struct then stops the build instead of scrambling data.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util           qw(first);
use Gears::Front::Semantics::Types qw(is_array is_complete is_record is_void members_of size_of);

our @EXPORT_OK = qw(host_checks);

sub host_checks ($gear, $char) {
    my $sign   = $char->{is_unsigned} ? '>' : '<';
    my @checks = _assertion(
        $gear,
        'long, char or a pointer',
        "sizeof(long) == 8 && sizeof(void *) == 8 && (char)-1 $sign 0"
    );
    push @checks, _parameter_checks($gear, $_) for @{$gear->{parameters}};
    return @checks;
}

sub _assertion ($gear, $what, $condition) {
    my $message = "GPU gear $gear->{name}: the layout of $what is not the same on the host and on a device";
    return qq{__extension__ _Static_assert($condition, "$message");};
}

sub _parameter_checks ($gear, $parameter) {
    my $type = $parameter->{mode} ? $parameter->{type}{to} : $parameter->{type};
    return if is_void($type) || !is_complete($type);
    my $name      = 'gears_layout_' . length($gear->{name}) . "_$gear->{name}_$parameter->{name}";
    my $object    = $parameter->{mode} ? "(**($name *)0)" : "(*($name *)0)";
    my $condition = join ' && ', _conditions($type, $object, $parameter->{token}, {});
    return (_typedef($parameter, $name), _assertion($gear, $parameter->{name}, $condition));
}

# The parameter's own declaration names its type at file scope. Its first length need not be a constant.
sub _typedef ($parameter, $name) {
    my @tokens = grep { $_->{text} ne 'register' } @{$parameter->{declaration}};
    my @words  = map  { $_->{replacement} ? $_->{replacement}{text} : $_->{text} } @tokens;
    my $at     = first { $tokens[$_] == $parameter->{token} } keys @tokens;
    $words[$at++] = $name;
    splice @words, $at, $tokens[$at]{span} + 1, '[1]' if $at < @words && $words[$at] eq '[';
    return "__extension__ typedef @words;";
}

sub _conditions ($type, $object, $token, $seen) {
    my $size = "sizeof $object == " . size_of($type, $token);
    return ($size, _conditions($type->{of}, $object . '[0]', $token, $seen)) if is_array($type);
    return $size if !is_record($type) || $seen->{$type->{record}}++;
    return ($size, _member_conditions($type, 0, $object, $seen));
}

sub _member_conditions ($type, $base, $object, $seen) {
    my @conditions;
    for my $member (members_of($type)) {
        my ($name, $offset) = ($member->{name}, $base + $member->{offset});
        push @conditions,
            !defined $name
            ? _member_conditions($member->{type}, $offset, $object, $seen)
            : (
            "__builtin_offsetof(__typeof__($object), $name) == $offset",
            _conditions($member->{type}, "$object.$name", $member->{token}, $seen)
            );
    }
    return @conditions;
}

1;
