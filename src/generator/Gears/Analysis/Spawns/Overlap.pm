package Gears::Analysis::Spawns::Overlap;

# Whether a use (see Uses) may conflict with what a spawn was given, which is a use too.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any uniq);

use Gears::Front::Semantics::Types qw(element_of holds innermost named_members);

our @EXPORT_OK =
    qw($READ $WRITE $SHARED_WRITE $SAME_WRITE all_bits deep_bits conflict effects_clash writes_same);

# A shared write is atomic, volatile or under a lock. $SAME_WRITE goes with a write that has no subscript, and whose
# order matters.
our ($READ, $WRITE, $SHARED_WRITE, $SAME_WRITE) = (1, 2, 4, 8);    ## no critic (ProhibitPackageVars)

sub all_bits ($effects) {
    my $bits = 0;
    $bits |= $_ for values %$effects;
    return $bits;
}

# What is done to the memory behind a member, or behind any if that is ''.
sub deep_bits ($effects, $field) {
    return all_bits({map { $_ => $effects->{$_} } grep { _meet($_, "deep $field") } keys %$effects});
}

sub _meet ($one, $other) {
    my ($is_deep, $record, $name) = $one =~ /\A(deep )?(\S*) ?(.*)/s;
    my @other = $other =~ /\A(deep )?(\S*) ?(.*)/s;
    return !$is_deep == !$other[0] && ($record ne $other[1] || $name eq $other[2]);
}

sub _clash ($one, $other, $is_sharing) {
    my $writes = $WRITE | ($is_sharing ? 0 : $SHARED_WRITE);
    return $one & $writes && $other || $other & $writes && $one;
}

sub effects_clash ($one, $other, $is_sharing) {
    for my $field (keys %$one) {
        return 1
            if any { _clash($one->{$field}, $other->{$_}, $is_sharing) && _meet($field, $_) } keys %$other;
    }
    return 0;
}

# Whether two calls that are given the same object are sure to race on it.
sub writes_same ($one, $other) {
    for my $pair ([$one, $other], [$other, $one]) {
        my ($writer, $user) = map { $_->{effects} } @$pair;
        return 1
            if effects_clash({map { $_ => $WRITE } grep { $writer->{$_} & $SAME_WRITE } keys %$writer},
            {map { $_ => $READ } keys %$user}, 1);
    }
    return 0;
}

# Gives nothing if they cannot conflict; `sure`; or what to compare at run time, `extent` and `base`. $place says:
#   in_loop      the use is in a loop with the spawn
#   after_loop   the spawn is in a loop, and the use in another
#   is_sharing   the use is part of the same search, so shared writes do not count
#   is_passed_on the set of the keys of the sources that the function stores, or gives to a plain call
sub conflict ($given, $use, $place) {
    my $effects = {%{$use->{effects}}, %{$use->{behind} // {}}};
    my $clashes = effects_clash($given->{effects}, $effects, $place->{is_sharing});
    my @tests;
    for my $one (grep { $_->{class} ne 'null' } @{$given->{sources}}) {
        for my $other (grep { $_->{class} ne 'null' } @{$use->{sources}}) {
            return 'sure'
                if _reaches($given, $one,   $use,   $other, $place)
                || _reaches($use,   $other, $given, $one,   $place);
            next if !$clashes;
            push @tests,
                   $one->{key} eq $other->{key}
                || _is_anything($one,   $other)
                || _is_anything($other, $one)
                ? _same_source($given, $one, $use, $other, $place)
                : _other_source($given, $one, $use, $other, $place);
        }
    }
    return (any { $_ eq 'sure' } @tests) ? 'sure' : uniq sort @tests;
}

sub _is_anything ($source, $other) {
    my $symbol = $other->{class} eq 'variable' && $other->{symbol};
    return $source->{key} eq 'anything'
        && (!$symbol || $symbol->{is_addressed} || holds($symbol->{type}, 'array'));
}

# Whether the pointer is likely to be another in each turn of a loop.
sub _varies ($use, $source) {
    return $use->{is_offset} || $source->{is_shifted} || $source->{class} eq 'fresh' || !_is_sole($use);
}

sub _is_sole ($use) {
    return 1 == grep { $_->{class} ne 'null' } @{$use->{sources}};
}

# Whether a pointer was loaded from an object that a call goes on through.
sub _reaches ($call, $holder, $use, $loaded, $place) {
    return 0 if !$loaded->{root} || $loaded->{root}{key} ne $holder->{key};
    return 0 if $place->{in_loop} && _varies($call, $holder);
    return _clash(deep_bits($call->{effects}, $loaded->{hop}), all_bits($use->{effects}),
        $place->{is_sharing});
}

sub _same_source ($given, $one, $use, $other, $place) {
    my @extents = map { $_->{extent} } $given, $use;
    if ($given->{is_indirect} || $use->{is_indirect}) {
        my $is_copy = any { $_->{object} && $_->{is_indirect} && $_->{is_offset} } $given, $use;
        return $place->{in_loop} && ($is_copy || $one->{class} eq 'fresh') ? () : 'sure';
    }
    return 'sure' if any { $_ eq 'whole' } @extents;
    my $is_shifted = $one->{is_shifted} || $other->{is_shifted};
    my $is_fixed =
           _is_sole($given)
        && _is_sole($use)
        && ($one->{class} =~ /\A(?:variable|entry)\z/ || $one->{class} eq 'fresh' && !$place->{in_loop});
    return $is_shifted || $is_fixed ? 'sure' : 'base' if any { $_ eq 'open' } @extents;
    return 'sure'                                     if $is_fixed && $place->{after_loop};
    return 'sure' if $extents[0] eq 'row' && $extents[1] ne 'row' && !$place->{in_loop};
    return 'sure' if $is_fixed && !$is_shifted && $given->{pointer} && !any { $_->{is_offset} } $given, $use;
    return 'extent';
}

sub _other_source ($given, $one, $use, $other, $place) {
    return if !_may_alias($one, $other, $place) || !_may_alias($other, $one, $place);
    my @hidden = grep { $_->{is_indirect} } $given, $use;
    return if @hidden;
    return _types_differ($given, $use) ? () : 'extent' if !any { $_->{extent} eq 'open' } $given, $use;
    return 'base', $given->{is_offset} ? 'extent' : ();
}

# C's rule: only a character may be used where there is a number of another kind or size.
sub _types_differ ($given, $use) {
    my $used = $use->{object} && !$use->{call} && $use->{object}{type};
    return 0 if !$used || !$used->{rank} || ($used->{size} // 1) == 1;
    return !_has_number($given->{object} ? $given->{object}{type} : element_of($given->{pointer}{type}),
        $used);
}

sub _has_number ($type, $number) {
    $type = innermost($type);
    return any { _has_number($_->[-1]{type}, $number) } values %{named_members($type) // return 1}
        if $type->{record};
    return !$type->{to}
        && (!$type->{rank}
        || ($type->{size} // 1) == 1
        || $type->{size} == $number->{size} && $type->{kind} eq $number->{kind});
}

# What the function makes itself is reached by another way only once its address has been passed on.
sub _may_alias ($one, $other, $place) {
    return 1 if $one->{class} !~ /\A(?:variable|fresh)\z/;
    my $symbol = $one->{symbol};
    return $other->{class} !~ /\A(?:variable|fresh)\z/ && ($symbol->{is_addressed} || $symbol->{type}{of})
        if $symbol && $symbol->{storage} eq 'static';
    return $other->{class} =~ /\A(?:load|other)\z/ && $place->{is_passed_on}{$one->{key}};
}

1;
