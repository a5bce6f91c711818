package Gears::Front::Semantics::Layout;

# Where the members of a struct or union lie, by the rules that gcc and clang share.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util             qw(any max min);
use Gears::Front::Semantics::Refusal qw(refuse reject);
use Gears::Front::Semantics::Types   qw(alignment_of describe holds_pointer is_record members_of size_of);

our @EXPORT_OK = qw(new_record lay_out record_of member_path);

sub _round_up ($size, $alignment) { return $size + -$size % $alignment }

sub new_record ($keyword, $tag, $token) {
    return {kind => 'record', record => {keyword => $keyword, tag => $tag, token => $token}};
}

# Completes a record. A member is {name, type, token} and perhaps {is_packed, least_alignment}, and gains
# {position, offset, alignment}. $attributes may hold {is_packed, least_alignment, most_alignment}.
sub lay_out ($type, $members, $attributes = {}) {
    my $body = $type->{record};
    refuse($body->{token}, "use an empty $body->{keyword}") if !@$members;
    my ($end, $position) = (0, 0);
    for my $member (@$members) {
        $member->{position}  = $position++;
        $member->{alignment} = _member_alignment($member, $attributes);
        $member->{offset}    = $body->{keyword} eq 'union' ? 0 : _round_up($end, $member->{alignment});
        $end                 = max($end, $member->{offset} + size_of($member->{type}, $member->{token}));
    }
    $body->{members}       = $members;
    $body->{holds_pointer} = any { holds_pointer($_->{type}) } @$members;
    $body->{alignment}     = max($attributes->{least_alignment} // 1, map { $_->{alignment} } @$members);
    $body->{size}          = _round_up($end, $body->{alignment});
    return $type;
}

sub _member_alignment ($member, $attributes) {
    my $natural   = alignment_of($member->{type}, $member->{token});
    my $is_packed = $member->{is_packed} || $attributes->{is_packed};
    my $alignment = max($is_packed ? 1 : $natural, $member->{least_alignment} // 1);
    return min($alignment, $attributes->{most_alignment} // $alignment);
}

sub record_of ($tag, $token, @members) { return lay_out(new_record('struct', $tag, $token), \@members) }

# The members that lead to $name: any anonymous ones, then itself.
sub member_path ($token, $type, $name) {
    my @path = is_record($type) ? _search($type, $name) : ();
    return @path ? @path : reject($token, describe($type) . " has no member '$name'");
}

sub _search ($type, $name) {
    for my $member (members_of($type)) {
        return $member if ($member->{name} // '') eq $name;
        next           if defined $member->{name};
        my @rest = _search($member->{type}, $name);
        return ($member, @rest) if @rest;
    }
    return;
}

1;
