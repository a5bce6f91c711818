package Gears::Front::Semantics::Layout;

# The sizes of types, and where the members of a struct or union lie, by the rules that gcc and clang share.
# A record is {keyword, tag, token, members}, and perhaps {is_packed, least_alignment, problem}. A member is
# {name, type, token, position}, and perhaps {is_packed, least_alignment}. A record is laid out when its size
# is first needed. It then gains {size, alignment}, and each member gains {offset, alignment}.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max min);

use Gears::Front::Semantics::Problems qw(noting raise refuse reject);
use Gears::Front::Semantics::Types    qw(describe is_array is_record length_of named_members);

our @EXPORT_OK = qw(is_complete members_of size_of alignment_of member_path record_of);

sub is_complete ($type) {
    raise($type->{problem})                                     if $type->{problem};
    return defined length_of($type) && is_complete($type->{of}) if is_array($type);
    my $record = $type->{record} // return $type->{name} || $type->{to};
    return 1 if $record->{size};
    return 0 if !named_members($type) || $record->{is_open};
    local $record->{is_open} = 1;
    my $work = sub { _lay_out($record) };
    $record->{first_use} ? noting($record->{first_use}, describe($type) . ' is used here', $work) : $work->();
    return 1;
}

sub members_of ($type) { return is_complete($type) ? @{$type->{record}{members}} : () }

sub size_of ($type, $token) {
    return $type->{size}                                                    if $type->{size};
    reject($token, 'the size of ' . describe($type) . ' is not known here') if !is_complete($type);
    return length_of($type) * size_of($type->{of}, $token)                  if is_array($type);
    return is_record($type) ? $type->{record}{size} : refuse($token, "use $type->{refusal}");
}

sub alignment_of ($type, $token) {
    return $type->{alignment}                if $type->{alignment};
    return alignment_of($type->{of}, $token) if is_array($type);
    my $size = size_of($type, $token);
    return is_record($type) ? $type->{record}{alignment} : $size;
}

sub _round_up ($size, $alignment) { return $size + -$size % $alignment }

sub _lay_out ($record) {
    my ($members, $end) = ($record->{members}, 0);
    raise($record->{problem})                                   if $record->{problem};
    refuse($record->{token}, "use an empty $record->{keyword}") if !@$members;
    my $most_alignment = $record->{program} && $record->{program}->packing_at($record->{token});
    for my $member (@$members) {
        my ($type, $token) = @{$member}{qw(type token)};
        refuse($token, "use the flexible array member '$member->{name}'")
            if is_array($type) && !length_of($type);
        my $natural = alignment_of($type, $token);
        my $alignment =
            max($member->{is_packed} || $record->{is_packed} ? 1 : $natural, $member->{least_alignment} // 1);
        $member->{alignment} = min($alignment, $most_alignment // $alignment);
        $member->{offset}    = $record->{keyword} eq 'union' ? 0 : _round_up($end, $member->{alignment});
        $end                 = max($end, $member->{offset} + size_of($type, $token));
    }
    $record->{alignment} = max($record->{least_alignment} // 1, map { $_->{alignment} } @$members);
    return $record->{size} = _round_up($end, $record->{alignment});
}

# The members that lead to $name, laid out: any anonymous ones, then itself.
sub member_path ($token, $type, $name) {
    my $path = is_complete($type) && is_record($type) && $type->{record}{named}{$name};
    return $path ? @$path : reject($token, describe($type) . " has no member '$name'");
}

# A struct that the program does not declare. Each member is {name, type, token}.
sub record_of ($tag, $token, $members, %fields) {
    $members->[$_]{position} = $_ for keys @$members;
    my %named = map { $_->{name} => [$_] } @$members;
    my $record =
        {keyword => 'struct', tag => $tag, token => $token, members => $members, named => \%named, %fields};
    _lay_out($record);
    return {kind => 'record', record => $record};
}

1;
