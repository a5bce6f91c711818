package Gears::Backend::OpenCL::Types;

# Spells types in OpenCL C, and collects the struct definitions that they need. `$spaces` fills a type's
# slots with the names of address spaces. const and restrict are dropped: the host's compiler has checked
# the one, and the other is only a promise.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Device::Slots  qw(member_slots);
use Gears::Front::Semantics::Layout qw(alignment_of members_of);
use Gears::Front::Semantics::Types  qw(holds innermost is_array length_of);

our @EXPORT_OK = qw(safe_name member_name);

# Every name of the program gets a prefix, so none can be one that OpenCL reserves or defines.
sub safe_name ($prefix, $name) { return "${prefix}_" . $name =~ s/(\W)/sprintf '_x%x', ord $1/agre }

sub member_name ($member) {
    return defined $member->{name} ? safe_name('m', $member->{name}) : "anonymous_$member->{position}";
}

sub new ($class) { return bless {records => {}, order => [], definitions => [], floating => {}}, $class }

sub note_use ($self, $type) {
    $self->{floating}{$type->{name}} = 1 if $type->{kind} eq 'floating';
    return;
}

sub uses ($self, $name) { return $self->{floating}{$name} }

# Declares $inner, which is empty for a cast, as an object of $type that lies in the space $home.
sub declaration ($self, $type, $spaces, $inner, $home = 'private', $is_pointed_at = 0) {
    my $kind = $type->{kind};
    return $self->declaration($type->{of}, $spaces, $inner . '[' . (length_of($type) // '') . ']', $home)
        if $kind eq 'array';
    my @qualifiers = (($home eq 'private' ? () : $home), ($type->{is_volatile} ? 'volatile' : ()));
    if ($kind eq 'pointer') {
        my ($space, @rest) = @$spaces;
        $inner = '*' . join ' ', @qualifiers, grep { length } $inner;
        $inner = "($inner)" if is_array($type->{to});
        return $self->declaration($type->{to}, \@rest, $inner, $space, 1);
    }
    $self->note_use($type);
    my $base = $kind eq 'record' ? $self->_record($type, $spaces, !$is_pointed_at) : $type->{opencl};
    return join ' ', @qualifiers, $base, grep { length } $inner;
}

# The attribute that gives an object the alignment which the host gives it, if it needs one.
sub alignment_attribute ($self, $object) {
    my $alignment = $object->{least_alignment} // $object->{type}{alignment}
        // innermost($object->{type})->{alignment};
    return $alignment ? " __attribute__((aligned($alignment)))" : '';
}

# A record that is only pointed at is defined later, because it may contain the one being defined.
sub _record ($self, $type, $spaces, $needs_body) {
    my $body    = $type->{record};
    my $variant = $self->{records}{"$body @$spaces"} //= do {
        my $name =
            "$body->{keyword} " . safe_name('s' . (@{$self->{order}} + 1), $body->{tag} // 'unnamed');
        push @{$self->{order}}, {name => $name, type => $type, spaces => $spaces};
        $self->{order}[-1];
    };
    $self->_define($variant) if $needs_body;
    return $variant->{name};
}

sub _define ($self, $variant) {
    my ($name, $type) = @{$variant}{qw(name type)};
    my @members = members_of($type);
    return if !@members || $variant->{is_defined}++;
    my ($size, $alignment) = @{$type->{record}}{qw(size alignment)};
    my $is_natural = !grep { $_->{alignment} != _natural_alignment($_) } @members;
    my @lines      = map   { '    ' . $self->_member($variant, $_, $is_natural) . ';' } @members;
    $is_natural &&= grep { $_->{alignment} == $alignment } @members;
    push @{$self->{definitions}}, join "\n", "$name {", @lines,
        $is_natural             ? '};' : "} __attribute__((aligned($alignment)));",
        holds($type, 'pointer') ? ()   : 'GEARS_CHECK_SIZE(' . ($name =~ s/ /, /r) . ", $size);";
    return;
}

# The alignment that a device gives a member with no attribute. Typedefs, aligned or not, are not written.
sub _natural_alignment ($member) {
    return alignment_of({%{innermost($member->{type})}, alignment => 0}, $member->{token});
}

sub _member ($self, $variant, $member, $is_natural) {
    my $spaces = member_slots(@{$variant}{qw(type spaces)}, $member);
    my $text   = $self->declaration($member->{type}, $spaces, member_name($member));
    return $is_natural ? $text : "$text __attribute__((packed, aligned($member->{alignment})))";
}

sub definitions ($self) {
    for (my $next = 0; $next < @{$self->{order}}; $next++) { $self->_define($self->{order}[$next]) }
    return (join("\n", map { "$_->{name};" } @{$self->{order}}) || (), @{$self->{definitions}});
}

1;
