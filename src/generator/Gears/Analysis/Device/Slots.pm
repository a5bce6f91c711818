package Gears::Analysis::Device::Slots;

# Numbers the pointers in a type, so that each can be given an address space. Each has a "slot". A pointer's
# own slot comes first, then those of what it points at. A record has one for each pointer member of itself
# and of every record that it leads to, which keeps the number finite for lists and trees.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(uniq);

use Gears::Front::Semantics::Layout qw(members_of);
use Gears::Front::Semantics::Types  qw(holds innermost is_pointer is_record);

our @EXPORT_OK = qw(slot_count member_slots);

sub slot_count ($type) { return scalar(my @names = _names($type, '')) }

# Of the slots of a record, those of one member.
sub member_slots ($type, $slots, $member) {
    return [] if !@$slots;
    my %slot;
    @slot{_names($type, '')} = @$slots;
    return [@slot{_names($member->{type}, _prefix($type, $member))}];
}

# The members of a union are the same bytes, so they share.
sub _prefix ($type, $member) {
    return "$type->{record}" . ($type->{record}{keyword} eq 'union' ? '' : ".$member->{position}");
}

sub _names ($type, $prefix) {
    my ($base, @names) = _peeled($type, $prefix);
    return @names if !is_record($base) || !holds($base, 'pointer');
    return @names, @{$base->{record}{slot_names} //= [uniq _member_names($base, {})]};
}

# The type under all pointers and arrays, then a name for each of those pointers.
sub _peeled ($type, $prefix) {
    my @names;
    for ($type = innermost($type); is_pointer($type); $type = innermost($type->{to})) {
        push @names, $prefix .= '*';
    }
    return ($type, @names);
}

sub _member_names ($type, $seen) {
    return if !is_record($type) || $seen->{$type->{record}}++;
    my @names;
    for my $member (members_of($type)) {
        my ($base, @own) = _peeled($member->{type}, _prefix($type, $member));
        push @names, @own, _member_names($base, $seen);
    }
    return @names;
}

1;
