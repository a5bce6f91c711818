package Gears::Backend::OpenCL::LayoutChecks;

# Writes C assertions that the host's compiler lays out a GPU gear's types as the generator did. A flag such
# as -fshort-enums or -fpack-struct then stops the build instead of corrupting data.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Backend::C::Signature    qw(argument_type);
use Gears::Front::Semantics::Layout qw(is_complete members_of size_of);
use Gears::Front::Semantics::Types  qw(is_array is_record is_void);

our @EXPORT_OK = qw(host_checks);

sub host_checks ($gear, $signature, $char) {
    my $sign   = $char->{is_unsigned} ? '>' : '<';
    my @checks = _assertion(
        $gear,
        'long, char or a pointer',
        "sizeof(long) == 8 && sizeof(void *) == 8 && (char)-1 $sign 0"
    );
    return @checks, map { _parameter_check($gear, $signature, $_) } @{$signature->{parameters}};
}

sub _assertion ($gear, $what, $condition) {
    my $message = "GPU gear $gear->{name}: the layout of $what is not the same on the host and on a device";
    return qq{__extension__ _Static_assert($condition, "$message");};
}

sub _parameter_check ($gear, $signature, $parameter) {
    my ($type, $name) = ($parameter->{element} // $parameter->{type}, argument_type($signature, $parameter));
    my $object = $parameter->{element} ? "(**($name *)0)" : "(*($name *)0)";
    ($type, $object) = ($parameter->{type}{to}{of} // (return), "${object}[0]") if $parameter->{body_type};
    return if is_void($type) || !is_complete($type);
    return _assertion($gear, $parameter->{name}, join ' && ',
        _conditions($type, $object, $parameter->{token}, {}));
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
