package Gears::Analysis::Origins::Slots;

# Where a type holds pointers to objects. A *slot* is a pointer, or an array with pointers in it:
#   path    how to reach it from the whole, such as `.next`
#   type    its type
#   keys    the names under which Aliases files those pointers: the innermost member's, or `*`

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any uniq);

use Gears::Front::Semantics::Types qw(innermost is_union named_members);

our @EXPORT_OK = qw(slots_of key_of member_key is_for_sharing points_to_object);

sub points_to_object ($type) { return $type->{to} && !$type->{to}{result} && !$type->{to}{signature} }

sub slots_of ($type, $key = '*') {
    return points_to_object($type) ? {path => '', type => $type, keys => [$key]} : () if $type->{to};
    if ($type->{of}) {
        my @keys = uniq map { @{$_->{keys}} } slots_of($type->{of}, $key);
        return @keys ? {path => '', type => $type, keys => \@keys} : ();
    }
    my $named = !_is_of_threads($type) && named_members($type) or return;
    return @{$type->{record}{slots}} if $type->{record}{slots};
    $type->{record}{slots} = [];
    my @slots;
    for my $name (sort keys %$named) {
        push @slots,
            map { +{%$_, path => ".$name$_->{path}"} }
            slots_of($named->{$name}[-1]{type}, member_key($type, $named->{$name}));
    }
    return @{$type->{record}{slots} = \@slots};
}

# The members of a union share a key. $path is as named_members gives it.
sub member_key ($whole, $path) {
    my @enclosing = ($whole, map { $_->{type} } @{$path}[0 .. $#$path - 1]);
    return (any { is_union($_) } @enclosing) ? '*' : $path->[-1]{name} // '*';
}

# The key of an lvalue.
sub key_of ($node) {
    $node = $node->{left} while $node->{kind} eq 'element' && $node->{left}{type}{of};
    return $node->{kind} eq 'member'
        && $node->{path} ? member_key($node->{operand}{type}, $node->{path}) : '*';
}

sub _is_of_threads ($type) {
    return $type->{record} && ($type->{record}{name} // '') =~ /\A(?:pthread_\w+|sem|mtx|cnd)_t\z/;
}

# Whether the type is atomic, volatile or of the threads library, or holds one that is.
sub is_for_sharing ($type) {
    $type = innermost($type);
    return 1 if $type->{is_atomic} || $type->{is_volatile} || _is_of_threads($type);
    my $named = named_members($type) // return 0;
    return $type->{record}{is_for_sharing} //= do {
        $type->{record}{is_for_sharing} = 0;
        (any { is_for_sharing($_->[-1]{type}) } values %$named) ? 1 : 0;
    };
}

1;
