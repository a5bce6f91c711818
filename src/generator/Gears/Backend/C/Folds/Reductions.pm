package Gears::Backend::C::Folds::Reductions;

# Writes the gears_reduction that tells the runtime how the elements of a reducer fold.

use Gears::Front::Pragmas;

use Gears::Backend::C::Type        qw(kind_of mode_constant spell);
use Gears::Front::Semantics::Types qw(canonical_name element_of is_array is_same_type spellable_element);
use Gears::Front::Text             qw(c_string one_line strictly);

# The lines that define $name. Each member is {operator, type, offset, count}, the last two being C.
sub of_members ($name, $element_size, @members) {
    my @described = map {
        sprintf '{%s, %s, sizeof(%s), %s, %s}', @{$_}{qw(offset count)}, _spelt($_->{type}),
            kind_of($_->{type}, '*(' . _spelt($_->{type}) . ' *)0'),
            mode_constant({mode => 'reduce', operator => $_->{operator}})
    } @members;
    return "static const gears_fold_member ${name}_members[] = {" . join(', ', @described) . '};',
        "static const gears_reduction $name = {.element_size = $element_size, "
        . ".members = ${name}_members, .member_count = ${\ scalar @members}};";
}

sub _spelt ($type) { return $type->{name} // spell($type) }

# The same for a `reduce` parameter that has rows or a function of its own.
sub of_parameter ($name, $parameter, $options) {
    my $type     = $parameter->{element};
    my $combined = $parameter->{combine} && element_of($parameter->{combine}{type}{parameters}[0]{type});
    $type = spellable_element($type) while is_array($type) && !($combined && is_same_type($type, $combined));
    return _custom($name, $parameter, $type, $options) if $combined;
    return of_members(
        $name,
        'sizeof(' . _spelt($type) . ')',
        {operator => $parameter->{operator}, type => $type, offset => 0, count => 1}
    );
}

# The identity is an automatic variable, so that a const object may initialise it.
sub _custom ($name, $parameter, $type, $options) {
    my ($element, $combine) = ("${name}_element", $parameter->{combine}{name});
    my ($strict,  $lenient) = strictly($options);
    my $known_as = c_string(join ' for ', $combine, canonical_name($type) // ());
    return '__extension__ typedef ' . spell($type, $element) . ';', $strict,
          "static void ${name}_identity(void *gears_to) { $element gears_identity = "
        . one_line($parameter->{identity})
        . '; __builtin_memcpy(gears_to, &gears_identity, sizeof gears_identity); }',
        "static void ${name}_combine(void *gears_into, const void *gears_from, size_t gears_count) {",
        "    $element *gears_to = gears_into; const $element *gears_next = gears_from;",
        "    for (; gears_count; gears_count--) $combine(gears_to++, gears_next++);", '}', $lenient,
        "static const gears_reduction $name = {.element_size = sizeof($element), "
        . ".alignment = __alignof__($element), .name = $known_as, "
        . ".identity = ${name}_identity, .combine = ${name}_combine};";
}

1;
