package Gears::Backend::C::Bounds::Checks;

# Writes one check round an access: an unsigned comparison, and a cold call of the runtime.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Front::Text qw(c_string marker site wrap);
use Gears::Front::Tree qw(last_of whole);

our @EXPORT_OK = qw(add_check bounds_name);

sub bounds_name ($source) { return "gears_bounds_$source->{number}" }

# $function has the `file`, the `tokens`, `who` for the message, the C of its `index`, and whether it `returns`
# after a miss. The check may have what Proofs and Records set.
sub add_check ($function, $check) {
    my ($node, $pointer) = @{$check}{qw(node pointer)};
    my $name = 'gears_at_' . ++$function->{checks};
    my $self = {%$function, check => $check, bounds => bounds_name($check->{source}), name => $name};
    return _range($self) if $check->{length};

    # gcc folds the constant of `a[i + 1]` into the address only if it sees the subscript as written.
    my $is_plain = $pointer->{kind} eq 'variable'
        && !($check->{proved} && $check->{index} && $check->{index}{kind} eq 'binary');
    return _by_index($self)
        if $node && $check->{is_direct} && $is_plain && !$check->{may_meet_gaps} && !_may_be_partial($check);
    return _wrap($self, $pointer, '', _by_address($self)) if !$check->{index};
    return _in_packed($self, whole($node))                if _is_packed($function->{file}{program}, $pointer);
    return _wrap($self, whole($node), '&', _by_address($self), '*');
}

# A struct that is laid over bytes may reach past their end, if the member that is used does not.
sub _may_be_partial ($check) {
    my $symbol = $check->{source}{parameter} // return 0;
    return $check->{node}{kind} eq 'member' && $symbol->{parameter} && $check->{pointer}{symbol} != $symbol;
}

sub _wrap ($self, $node, $before, $test, $after = '') {
    my $name = $self->{name};
    return wrap(
        $self->{tokens}, $node->{first}, last_of($node),
        "(${after}__extension__ ({ __auto_type $name = $before(",
        "); $test $name; }))"
    );
}

sub _by_index ($self) {
    my ($check, $bounds, $name) = @{$self}{qw(check bounds name)};
    my $symbol = $check->{pointer}{symbol};
    my $size   = "sizeof *$symbol->{name}";
    my $count  = "$bounds.bytes / " . ($symbol->{type}{to}{size} ? $size : "($size + !$size)");
    my $at     = $check->{index}      ? "(size_t)$name"  : 0;
    my $place  = $symbol->{parameter} ? "$at, $count, 1" : "$at * $size, $bounds.bytes, $bounds.element_size";
    my $object = "$symbol->{name}\[$at]" . _members($check->{node});
    return _wrap($self, $check->{index}, '+', _test($self, "$at >= $count", $place, $object))
        if $check->{index};
    return _wrap($self, $check->{pointer}, '', _test($self, "$bounds.bytes < $size", $place, $object));
}

sub _by_address ($self) {
    my ($object, $bounds) = ("$self->{name}\[0]" . _members($self->{check}{node}), $self->{bounds});
    my $offset = "(size_t)&$object - $bounds.start";
    my $limit  = "($bounds.bytes < sizeof $object ? 0 : $bounds.bytes - sizeof $object + 1)";
    return _test(
        $self,
        "$offset >= $limit" . _or_in_gap($self, $offset, "sizeof $object"),
        "$offset, $bounds.bytes, $bounds.element_size", $object
    );
}

sub _or_in_gap ($self, $offset, $size) {
    return $self->{check}{may_meet_gaps} ? " || gears_meets_gap(&$self->{bounds}.rows, $offset, $size)" : '';
}

# The order of a call's arguments is unspecified, so whichever comes second makes the test.
sub _range ($self) {
    my ($check, $bounds, $name, $tokens) = @{$self}{qw(check bounds name tokens)};
    my ($offset, $length, $left) = map { "${name}_$_" } qw(offset length left);
    my $is_outside = "!--$left && $length && ($offset > $bounds.bytes || $length > $bounds.bytes - $offset"
        . _or_in_gap($self, $offset, $length) . ')';
    my $test = _test($self, $is_outside, "$offset, $bounds.bytes, $bounds.element_size", undef);
    my ($call, $count) = @{$check}{qw(call length)};
    _wrap($self, $check->{pointer}, '', "{ $offset = (size_t)$name - $bounds.start; { $test } }");
    wrap(
        $tokens, $count->{first}, last_of($count),
        "(__extension__ ({ $length = (",
        "); { $test } $length; }))"
    );
    return wrap($tokens, $call->{first}, last_of($call),
        "(__extension__ ({ size_t $offset = 0, $length = 0; int $left = 2; ",
        '; }))');
}

# Short of a bit-field, which has no address.
sub _members ($node) {
    my $members = '';
    for (; $node && $node->{kind} eq 'member'; $node = $node->{operand}) {
        $members = $node->{path} && !$node->{path}[-1]{is_bit_field} ? ".$node->{name}$members" : '';
    }
    return $members;
}

sub _test ($self, $is_outside, $place, $object) {
    my ($check, $access) = ($self->{check}, "$self->{name}_access");
    my @description = (
        '{' . site($check->{token}) . '}',
        c_string($self->{who}),
        $check->{is_write}         ? 1                            : 0,
        defined $check->{constant} ? c_string($check->{constant}) : 0
    );

    # A copy, so that the bounds can stay in registers.
    my $sizes =
        '__extension__ (const size_t[]){' . join(', ', map { "$self->{bounds}.rows.sizes[$_]" } 0 .. 2) . '}';
    my $arguments = "&$access, $self->{bounds}.name, $place, " . ($check->{may_meet_gaps} ? $sizes : 0);
    my $miss =
        $self->{returns}
        ? "{ gears_miss_in(gears_in, $arguments); return; }"
        : "{ gears_miss($arguments, $self->{index}); }";
    my $unless = $check->{proved} ? "!($check->{proved}) && " : '';
    return join ' ', "static const gears_access $access = {" . join(', ', @description) . '};',
        "if (${unless}__builtin_expect($is_outside, 0)) $miss",
        $check->{is_recorded}
        ? "if (gears_checking == 3) gears_record(&$access, (size_t)&$object, sizeof $object, $self->{index});"
        : ();
}

# ---- Arrays in packed structs ----

sub _is_packed ($program, $node) {
    while ($node && ($node->{type}{of} || $node->{type}{record})) {
        my $record = $node->{type}{record};
        return 1 if any { $_->{is_packed} } $record // (), @{$node->{path} // []};
        return 1 if $record && $record->{token} && $program->packing_at($record->{token});
        $node = $node->{operand} // $node->{left};
    }
    return 0;
}

# The address must not claim an alignment that it lacks.
sub _in_packed ($self, $node) {
    my ($name, $here) = ($self->{name}, marker($node->{token}));
    my $quiet =
        qq{\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Waddress-of-packed-member"$here};
    my $loose = "typedef __typeof__(*$name) __attribute__((aligned(1))) ${name}_type;";
    return wrap(
        $self->{tokens}, $node->{first}, last_of($node),
        "(*__extension__ ({ $quiet __auto_type $name = &(",
        ");\n#pragma GCC diagnostic pop$here $loose " . _by_address($self) . " (${name}_type *)$name; }))"
    );
}

1;
