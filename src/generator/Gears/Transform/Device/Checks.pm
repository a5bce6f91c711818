package Gears::Transform::Device::Checks;

# Lowers what can fail on a device. These are methods of Lowering, and add to its tree:
#   an element's `check`   its subscript is compared with the count of the check's section
#   checked {operand, check, is_loose}   a pointer, to the whole of what the check accesses. It `is_loose` if
#                          that lies in a packed struct
#   a builtin's `ranges`   the checks of a memcpy, memmove or memset
#   move {operand, move}   a pointer, whose section a holder takes
#   a call's `sources`, and a function's `given`
#   fail {failure, arguments}   gears_fail or assert. The failure is {site, parts}, with a part for the format
#                          and for each value: the C of a string literal, or undef for the next argument
# Checks, moves and sources are those of Gears::Analysis::Bounds.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Bounds qw(all_checks checked_functions);
use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions qw(NEVER);
use Gears::Front::Semantics::Constants      qw(constant_value);
use Gears::Front::Semantics::Layout         qw(alignment_of);
use Gears::Front::Semantics::Problems       qw(refuse);
use Gears::Front::Semantics::Types          qw(basic describe is_integer is_scalar promoted);
use Gears::Front::Text                      qw(c_string site);
use Gears::Front::Tree                      qw(node whole);
use Gears::Transform::Device::Conversions   qw(address_of converted dereferenced);

# Leaves room in a record for the strings.
my $MOST_ARGUMENTS = 100;

# A check `is_provable` if the gear's footprints answer for it at each launch.
sub add_checks ($l, $gear) {
    my $footprints = Gears::Analysis::Footprints->of_gear($l->{program}, $gear);
    for my $function (checked_functions($l->{program}, $gear)) {
        my @checks = map { +{%$_, is_provable => _is_provable($footprints, $_)} } all_checks($function);
        $l->{checked}{$function->{item}{function}} = {%$function, checks => \@checks};
    }
    return;
}

sub _is_provable ($footprints, $check) {
    my @accesses = grep { !$check->{length} || !$_->{is_write} == !$check->{is_write} }
        $footprints->accesses_at($check->{token});
    return @accesses && $footprints->for_launch($footprints->in_bounds(@accesses)) != NEVER ? 1 : 0;
}

# Gives, by the front end's node, the functions that change what it is lowered to.
sub edits_of ($l, $function) {
    my $checked = $l->{checked}{$function->{source}{function}} // return {};
    $function->{given} = $checked->{given};
    my %edits;
    for my $check (grep { $_->{node} } @{$checked->{checks}}) {
        push @{$edits{whole($check->{node})}}, sub ($lowered) { _checked($lowered, $check) };
    }
    for my $check (grep { $_->{length} } @{$checked->{checks}}) {
        push @{$edits{$check->{call}}},
            sub ($lowered) { +{%$lowered, ranges => [@{$lowered->{ranges} // []}, $check]} };
    }
    for my $call (@{$checked->{calls}}) {
        push @{$edits{$call->{call}}}, sub ($lowered) { +{%$lowered, sources => $call->{sources}} };
    }
    for my $move (@{$checked->{moves}}) {
        push @{$edits{$move->{value}}}, sub ($lowered) { _around($lowered, move => (move => $move)) };
    }
    return \%edits;
}

sub _around ($pointer, $kind, %fields) {
    return node($kind, $pointer->{token}, type => $pointer->{type}, operand => $pointer, %fields);
}

# A struct that is laid over bytes may reach past their end, if the member that is used does not.
sub _is_by_index ($check) {
    my $pointer = $check->{pointer};
    return
           $check->{index}
        && !$check->{may_meet_gaps}
        && $check->{is_direct}
        && $pointer->{kind} eq 'variable'
        && ($check->{node}{kind} ne 'member' || $pointer->{symbol}{parameter});
}

sub _checked ($object, $check) {
    return {%$object, check => $check} if _is_by_index($check);
    my $token   = $object->{token};
    my $pointer = $object->{kind} eq 'dereference' ? $object->{operand} : address_of($token, $object);
    return dereferenced($token,
        _around($pointer, checked => (check => $check, is_loose => _is_loose($object))));
}

sub _is_loose ($object) {
    my @members;
    for (
        my $node = $object;
        $node->{kind} =~ /\A(?:element|decay|member)\z/;
        $node = $node->{left} // $node->{operand}
        )
    {
        push @members, $node->{member} // ();
    }
    return any { $_->{alignment} < alignment_of($object->{type}, $object->{token}) } @members;
}

# ---- gears_fail and assert ----

sub fail_call ($l, $node) { return _fail($l, $node->{token}, site($node->{token}), @{$node->{operands}}) }

# The C library's macro gives the text of the condition, the file and the line.
sub assert_call ($l, $call) {
    my ($condition, $file, $line) = @{$call->{arguments}};
    my $site = $file->{kind} eq 'string' && constant_value($line);
    my $fail =
        _fail($l, $call->{token}, $site ? _literal($file) . ", $site" : site($call->{token}), $condition);
    unshift @{$fail->{failure}{parts}}, c_string("assertion '%s' does not hold");
    return $fail;
}

sub _literal ($node) {
    return join ' ', map { $_->{text} } @{$node->{tokens}};
}

sub _fail ($l, $token, $site, @values) {
    my @parts     = map { $_->{kind} eq 'string' ? _literal($_) : undef } @values;
    my @arguments = map { _argument($l->value($_)) } grep { $_->{kind} ne 'string' } @values;
    refuse($token, "give 'gears_fail' more than $MOST_ARGUMENTS values") if @arguments > $MOST_ARGUMENTS;
    my $failure = {site => $site, parts => \@parts};
    return node(fail => $token, type => basic('void'), failure => $failure, arguments => \@arguments);
}

# A float is not promoted here, since a device need not have double.
sub _argument ($value) {
    my $type = $value->{type};
    refuse($value->{token}, "give 'gears_fail' " . describe($type)) if !is_scalar($type);
    return is_integer($type) ? converted($value, promoted($type)) : $value;
}

1;
