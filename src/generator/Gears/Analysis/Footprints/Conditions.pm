package Gears::Analysis::Footprints::Conditions;

# Conditions on a region's invariants. Each is enough to prove something, and may fail though that thing is
# true. So there is no negation, and a test that cannot be worked out may count as false. A condition is
#   {polynomial}     which holds if that is not negative
#   {all}, {any}     lists of conditions; ALWAYS and NEVER are the empty ones
# and has a `key`, which is the same for equal ones.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Footprints::Polynomials qw(difference interval key_of level_of rebuilt reduced scaled);

our @EXPORT_OK = qw(ALWAYS NEVER not_negative at_most all_of any_of simplified rewritten);

my ($ALWAYS, $NEVER) = ({all => [], key => 'all'}, {any => [], key => 'any'});
my %LONGEST_KEY = (any => 3000, all => 30_000);

# A test such as `count >= 1 << 32` or `count >= n << 31` comes from a type's range, and would fail in almost every launch.
my $HOPELESS = -(1 << 30);

sub ALWAYS : prototype() { return $ALWAYS }
sub NEVER : prototype()  { return $NEVER }

sub not_negative ($polynomial) {
    my ($low, $high) = interval($polynomial);
    return $ALWAYS if $low >= 0;
    return $NEVER  if $high < 0 || level_of($polynomial);
    $polynomial = reduced($polynomial);
    my %rest     = %$polynomial;
    my $constant = delete $rest{''} // 0;
    return $NEVER if grep { $_ < $HOPELESS } $constant, values %rest;
    my $shape = key_of(\%rest);
    return {
        polynomial => $polynomial,
        constant   => $constant,
        shape      => $shape,
        opposite   => key_of(scaled(\%rest, -1)),
        key        => "$constant+$shape"
    };
}

sub at_most ($one, $other) { return not_negative(difference($other, $one)) }

sub _parts ($kind, $condition) { return @{$condition->{$kind} // [$condition]} }

# Of tests that differ only in their constants, `all` needs the strongest and `any` the weakest.
sub _joined ($kind, @conditions) {
    my ($sign, @parts, %at) = $kind eq 'all' ? 1 : -1;
    for my $part (map { _parts($kind, $_) } @conditions) {
        my $slot = \$parts[$at{$part->{shape} // $part->{key}} //= @parts];
        $$slot = $part if !$$slot || $part->{shape} && $sign * ($part->{constant} <=> $$slot->{constant}) < 0;
    }
    return $ALWAYS
        if $kind eq 'any' && grep { _leave_no_gap($_, $parts[$at{$_->{opposite} // ''} // @parts]) } @parts;
    return $parts[0] // ($kind eq 'all' ? $ALWAYS : $NEVER) if @parts < 2;
    my $key = "$kind(" . join(',', map { $_->{key} } @parts) . ')';
    return length $key > $LONGEST_KEY{$kind} ? $NEVER : {$kind => \@parts, key => $key};
}

sub _leave_no_gap ($one, $opposite) { return $opposite && $one->{constant} + $opposite->{constant} >= -1 }

sub all_of (@conditions) {
    return $NEVER if grep { $_ == $NEVER } @conditions;
    @conditions = grep { $_ != $ALWAYS } @conditions;
    return $conditions[0] // $ALWAYS if @conditions < 2;
    return _joined(all => @conditions);
}

# What every alternative asks for is tested once.
sub any_of (@conditions) {
    return $ALWAYS if grep { $_ == $ALWAYS } @conditions;
    @conditions = map { _parts(any => $_) } @conditions;
    return $conditions[0] // $NEVER if @conditions < 2;
    my %count;
    $count{$_->{key}}++ for map { _parts(all => $_) } @conditions;
    my @common = grep { $count{$_->{key}} == @conditions } _parts(all => $conditions[0])
        or return _joined(any => @conditions);
    my @rests = map {
        all_of(grep { $count{$_->{key}} < @conditions } _parts(all => $_))
    } @conditions;
    return all_of(@common, any_of(@rests));
}

# A shorter form, which takes longer to find. %$known has the tests that are made anyway, by shape.
sub simplified ($condition, $known = {}) {
    return any_of(map { simplified($_, $known) } @{$condition->{any}}) if $condition->{any};
    if (my $shape = $condition->{shape}) {
        my ($same, $opposite) = @{$known}{$shape, $condition->{opposite}};
        return $ALWAYS if $same && $same->{constant} <= $condition->{constant};
        return $opposite && $opposite->{constant} + $condition->{constant} < 0 ? $NEVER : $condition;
    }
    my @tests = map { simplified($_, $known) } grep { $_->{shape} } @{$condition->{all}};
    my %known = (%$known, map { $_->{shape} => $_ } grep { $_->{shape} } @tests);
    my (@groups, %groups);
    for my $part (map { _parts(all => simplified($_, \%known)) } grep { $_->{any} } @{$condition->{all}}) {
        my @choices = _parts(any => $part) or return $NEVER;
        my $final   = pop @choices;
        push @groups, $groups{$final->{key}} = [$final] if !$groups{$final->{key}};
        push @{$groups{$final->{key}}}, any_of(@choices);
    }
    return all_of(@tests, map { any_of(all_of(@{$_}[1 .. $#$_]), $_->[0]) } @groups);
}

# With atoms replaced, as by Polynomials::rebuilt.
sub rewritten ($condition, $change) {
    return all_of(map { rewritten($_, $change) } @{$condition->{all}}) if $condition->{all};
    return any_of(map { rewritten($_, $change) } @{$condition->{any}}) if $condition->{any};
    my $polynomial = rebuilt($condition->{polynomial}, $change);
    return $polynomial == $condition->{polynomial} ? $condition : not_negative($polynomial);
}

1;
