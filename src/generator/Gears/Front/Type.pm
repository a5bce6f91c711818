package Gears::Front::Type;

# As much of C's types as the generator needs; the C compiler does the real checking. A type is a hash:
#   basic     name, class (integer, floating, void or other)
#   named     a typedef or typeof: target, if known
#   record    tag, and `definition` ({ members, name }) unless the tag is to be looked up at file scope
#   enum      tag, or `definition`
#   pointer   target
#   array     target, bound (tokens)
#   function  target, parameters (types), ending ('', 'void' or '...')
#   gear      signature; a pointer to one is what an interface field holds
# The first four are spelt by `text` or by `tokens`. Any may have `qualifiers`, a string.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

my $UNKNOWN = {kind => 'unknown'};

my %BASIC;

sub basic (@words) { return {%{$BASIC{"@words"} //= _basic(@words)}} }

# The one name of the type that these keywords spell, or undef if it is no standard arithmetic type or void.
sub basic_name (@words) { return ($BASIC{"@words"} //= _basic(@words))->{name} }

sub _basic (@words) {
    my %count;
    $count{s/^__(signed|complex)_*$/$1/r}++ for @words;
    my $text = @words ? "@words" : 'int';
    return {kind => 'named', text => $text} if $count{__auto_type} || $text =~ /va_list/;
    my $name = _basic_name(\%count);
    my $class =
          !defined $name          ? 'other'
        : $name eq 'void'         ? 'void'
        : $name =~ /float|double/ ? 'floating'
        :                           'integer';
    return {kind => 'basic', text => $text, name => $name, class => $class};
}

sub _basic_name ($count) {
    return if grep { !/^(?:void|char|short|int|long|float|double|signed|unsigned|_Bool)$/ } keys %$count;
    my ($whole) = grep { $count->{$_} } qw(void float _Bool);
    return $whole if $whole;
    return $count->{long} ? 'long double' : 'double' if $count->{double};
    my $sign = $count->{unsigned} ? 'unsigned ' : '';
    return $count->{signed} ? 'signed char' : "${sign}char" if $count->{char};
    return $sign . ($count->{short} ? 'short' : $count->{long} ? join ' ', ('long') x $count->{long} : 'int');
}

# A typedef's use, or a typeof. Of others behind it only the qualifiers stay, so that a long chain of them
# costs no time.
sub named ($target, %spelling) {
    my %qualifiers;
    while ($target && $target->{kind} eq 'named' && $target->{target}) {
        $qualifiers{$_} = 1 for split ' ', $target->{qualifiers} // '';
        $target         = $target->{target};
    }
    $target = {kind => 'named', target => $target, qualifiers => join ' ', sort keys %qualifiers}
        if %qualifiers;
    return {kind => 'named', target => $target, %spelling};
}

sub pointer_to ($target) { return {kind => 'pointer', target => $target} }

# The type behind any typedefs. Its kind is `unknown` if that cannot be told.
sub resolved ($type) {
    $type = $type->{target} while $type && $type->{kind} eq 'named';
    return $type // $UNKNOWN;
}

sub kind ($type) {
    return !$type ? 'unknown' : $type->{kind} eq 'named' ? resolved($type)->{kind} : $type->{kind};
}

sub is_void ($type) { return (resolved($type)->{class} // '') eq 'void' }

# What a pointer points to, or an array holds.
sub element ($type) {
    $type = $type->{target} while $type && $type->{kind} eq 'named';
    return $type && ($type->{kind} eq 'pointer' || $type->{kind} eq 'array') ? $type->{target} : undef;
}

# The signature of a gear, or of a pointer to one.
sub signature ($type) {
    my $resolved = resolved($type);
    return $resolved->{kind} eq 'pointer'
        || $resolved->{kind} eq 'array' ? resolved($resolved->{target})->{signature} : $resolved->{signature};
}

sub gear_pointer_signature ($type) { return kind($type) eq 'array' ? undef : signature($type) }

# The function type that a value of this type calls.
sub callable ($type) {
    my $resolved = kind($type) eq 'pointer' ? resolved(element($type)) : resolved($type);
    return $resolved->{kind} eq 'function' ? $resolved : undef;
}

# With no pattern, any qualifier counts.
sub has_qualifier ($type, $pattern = '.') {
    for (; $type; $type = $type->{target}) {
        return 1 if $type->{qualifiers}      && $type->{qualifiers} =~ $pattern;
        return 0 if $type->{kind} ne 'named' && $type->{kind} ne 'array';
    }
    return 0;
}

sub with_const ($type) {
    return {%$type, target => with_const($type->{target})} if $type->{kind} eq 'array';
    return $type                                           if has_qualifier($type, 'const');
    return {%$type, qualifiers => join ' ', 'const', $type->{qualifiers} // ()};
}

# The type that a parameter declared this way has.
sub adjusted ($type) {
    my $kind = kind($type);
    return pointer_to(spellable_element($type)) if $kind eq 'array';
    return pointer_to($type)                    if $kind eq 'function' || $kind eq 'gear';
    return $type;
}

# As `element`, but one behind a typedef is spelt through it, since it may have no name of its own.
sub spellable_element ($type) {
    return $type->{target} if $type->{kind} ne 'named';
    return {kind => 'named', element_of => $type, target => element($type)};
}

sub unqualified ($type) {
    my $bare = {%$type, qualifiers => undef};
    return $bare if !has_qualifier($bare) && kind($bare) ne 'unknown';
    my $resolved = resolved($bare);
    return {kind => 'named', value_of => $bare, target => {%$resolved, qualifiers => undef}};
}

# The name under which every file knows this type, or undef if there is no sure one.
sub canonical_name ($type) {
    my $resolved = resolved($type);
    my $kind     = $resolved->{kind};
    return $resolved->{name} if $kind eq 'basic';
    if ($kind eq 'record' || $kind eq 'enum') {
        return defined $resolved->{tag}
            ? "$resolved->{keyword} $resolved->{tag}"
            : $resolved->{definition}{name};
    }
    my $target = $kind eq 'pointer' ? canonical_name($resolved->{target}) : undef;
    return defined $target ? "$target *" =~ s/\* \*/**/r : undef;
}

1;
