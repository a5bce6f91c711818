package Gears::Analysis::Sharing::Values;

# What Walk knows of a value: how it may differ between indices, and what it may point into. It is a hash:
#   by        a set of the bits below
#   number    the value, if that is a constant
#   targets   by key, each {root, path, offset, is_array}. The path names members, as in `.a.b`, and the offset
#             counts elements, if it is a constant

use Gears::Front::Pragmas;

use Exporter 'import';

our @EXPORT_OK = qw(
    INDEX LOADED OPAQUE VARIES ROUND REDUCED PERIODIC COMPARED SAME_FOR_ALL SINGLES_OUT varying pointing_at targets_of joined key_of
    shifted with_member
);

sub INDEX : prototype()  { return 1 }  # it is worked out from the index
sub LOADED : prototype() { return 2 }  # or from an element that the index chose
sub OPAQUE : prototype() { return 4 }  # or from an atomic, a thread's own variable or a call that is not seen
sub VARIES : prototype() { return 7 }
sub ROUND : prototype()  { return 8 }  # it changes in an inner loop
sub REDUCED : prototype()  { return 16 }    # it comes from a `reduce` parameter
sub PERIODIC : prototype() { return 32 }    # it is a remainder by a constant
sub COMPARED : prototype() { return 64 }

# The guards round an access.
sub SAME_FOR_ALL : prototype() { return 1 }    # it may be that no launch with several indices gets there
sub SINGLES_OUT : prototype()  { return 2 }    # it may be that only one index does

sub varying ($by) {
    state @plain;
    return $plain[$by] //= {by => $by};
}

sub _of_targets ($by, @targets) {
    my %targets;
    for my $target (@targets) {
        my $key   = "$target->{root}{number}$target->{path}";
        my $known = $targets{$key};
        $targets{$key} = $known
            && ($known->{offset} // '') ne ($target->{offset} // '') ? {%$known, offset => undef} : $target;
    }
    return {by => $by, targets => \%targets};
}

sub pointing_at ($root, $by = 0) {
    return _of_targets($by, {root => $root, path => '', offset => 0, is_array => 1});
}

sub targets_of ($value) {
    my $targets = $value->{targets} // return;
    return @{$targets}{sort keys %$targets};
}

# A value that may be any of these.
sub joined (@values) {
    return $values[0] if @values == 1;
    my ($by, $number, @targets) = (0, $values[0] && $values[0]{number});
    for my $value (@values) {
        $by |= $value->{by};
        undef $number if defined $number && $number != ($value->{number} // $number + 1);
        push @targets, targets_of($value) if $value->{targets};
    }
    return _of_targets($by, @targets) if @targets;
    return defined $number ? {by => $by, number => $number} : varying($by);
}

sub key_of ($value) {
    return join ' ', $value->{by}, $value->{number} // '',
        map { "$_->{root}{number}$_->{path}+" . ($_->{offset} // '') } targets_of($value);
}

# A pointer to elements of this type, moved by $count of them.
sub shifted ($pointer, $count, $element, $sign = 1) {
    my ($by, $step) = ($pointer->{by} | $count->{by}, $count->{number});
    return varying($by)           if !$pointer->{targets};
    return {%$pointer, by => $by} if defined $step && !$step;
    my @targets = map {
        my $is_counted =
               defined $step
            && defined $_->{offset}
            && $_->{path} eq ''
            && !$element->{of}
            && ($element->{kind} // '') ne 'void';
        +{
            %$_,
            offset => $is_counted ? $_->{offset} + $sign * $step : undef,
            $_->{is_array} ? () : (path => '')
        }
    } targets_of($pointer);
    return _of_targets($by, @targets);
}

# The address of a member. The members of a union are not told apart.
sub with_member ($address, $node, $is_in_union) {
    return $address if !$address->{targets};
    my @targets = map {
        $is_in_union || $_->{is_in_union} || length $_->{path} > 200
            ? {%$_, is_in_union => 1}
            : {%$_, path => "$_->{path}.$node->{name}", is_array => !!$node->{type}{of}}
    } targets_of($address);
    return _of_targets($address->{by}, @targets);
}

1;
