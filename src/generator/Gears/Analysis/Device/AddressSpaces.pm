package Gears::Analysis::Device::AddressSpaces;

# Infers address spaces by unification, since OpenCL C 1.2 has no pointer that can reach them all.
#
# Each slot (see Slots) of each symbol and expression holds a variable, in `slots`; an lvalue also has one
# for where it lies, its `home`. A function is inferred once. What its `signature` leaves open is copied
# for each call, into the call's `instance`, so that the function can be cloned for each combination.
# A variable that nothing ever binds belongs to a pointer that is always null, and counts as private.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Device::Slots     qw(member_slots slot_count);
use Gears::Analysis::Origins           qw(origin_of_object);
use Gears::Front::Semantics::Layout    qw(members_of);
use Gears::Front::Semantics::Operators qw(is_comparison);
use Gears::Front::Semantics::Problems  qw(refuse);
use Gears::Front::Semantics::Types     qw(holds is_array is_pointer);
use Gears::Front::Tree                 qw(children positions);

our @EXPORT_OK = qw(infer_function infer_table root_of);

my %MEANING = (global => 'a data gear', constant => 'a constant table', private => 'a local variable');

my %SPACE_OF_ORIGIN = (data => 'global', static => 'constant', local => 'private');

my %RULE = (
    variable    => \&_variable,
    declare     => \&_declare,
    return      => \&_return,
    member      => \&_member,
    list        => \&_list,
    cast        => \&_cast,
    binary      => \&_binary,
    call        => \&_call,
    builtin     => \&_builtin,
    element     => sub ($node, $) { _pointed_at($node, $node->{left}) },
    dereference => sub ($node, $) { _pointed_at($node, $node->{operand}) },
    assign      =>
        sub ($node, $) { _joined($node, $node->{left}, $node->{operator} eq '=' ? $node->{right} : ()) },
    conditional => sub ($node, $) { _joined($node, @{$node}{qw(then else)}) },
    comma       => sub ($node, $) { $node->{right}{slots} },
    count_at    => sub ($node, $) { _unify($node, $node->{operand}{slots}[0], {space => 'global'}); [] },
    (map { $_ => \&_pointing_at } qw(address decay)),
    (
        map {
            $_ => sub ($node, $) { $node->{operand} ? $node->{operand}{slots} : [] }
        } qw(step literal statements checked move)
    ),
);

sub _fresh ($type, $space = undef) {
    return [] if $type->{opencl};
    return [map { {space => $space} } 1 .. slot_count($type)];
}

sub root_of ($variable) {
    $variable = $variable->{same_as} while $variable->{same_as};
    return $variable;
}

sub _unify ($node, @variables) {
    my ($one, $other) = map { root_of($_) } @variables;
    ($one, $other) = ($other, $one) if $one->{space};
    return if $one == $other;
    if ($one->{space} && $one->{space} ne $other->{space}) {
        my $both = join ' and ', map { "$MEANING{$_} ($_)" } sort $one->{space}, $other->{space};
        refuse($node->{token}, "use one pointer into two address spaces: $both");
    }
    $one->{same_as} = $other;
    return;
}

sub _unify_all ($node, $ones, $others) {
    _unify($node, $ones->[$_], $others->[$_]) for keys @$ones;
    return $ones;
}

sub infer_function ($function) {
    $_->{slots} = _fresh($_->{type}, $_->{mode} && $SPACE_OF_ORIGIN{data}) for @{$function->{parameters}};
    $function->{result_slots} = _fresh($function->{type}{result});
    $function->{signature} =
        [(map { @{$_->{slots}} } @{$function->{parameters}}), @{$function->{result_slots}}];
    return _infer($function->{body}, $function);
}

sub infer_table ($symbol) {
    my $initializer = $symbol->{initializer} // return;
    _infer($initializer, undef);
    _unify_all($initializer, $initializer->{slots}, _symbol_slots($symbol));
    return;
}

sub _infer ($node, $function) {
    _infer($_, $function) for children($node);
    my $rule = $RULE{$node->{kind}};
    $node->{slots} = $rule ? $rule->($node, $function) : $node->{type} ? _fresh($node->{type}) : [];
    return;
}

sub _symbol_slots ($symbol) {
    return $symbol->{slots} //=
        _fresh($symbol->{type}, $symbol->{storage} eq 'static' ? 'constant' : undef);
}

sub _variable ($node, $) {
    $node->{home} = {space => $SPACE_OF_ORIGIN{origin_of_object($node)->{kind}}};
    return _symbol_slots($node->{symbol});
}

sub _declare ($node, $) {
    my $slots = _symbol_slots($node->{symbol});
    _unify_all($node, $slots, $node->{operand}{slots}) if $node->{operand};
    return [];
}

sub _return ($node, $function) {
    _unify_all($node, $function->{result_slots}, $node->{operand}{slots}) if $node->{operand};
    return [];
}

sub _joined ($node, $first, @others) {
    _unify_all($node, $first->{slots}, $_->{slots}) for @others;
    return $first->{slots};
}

sub _pointed_at ($node, $pointer) {
    ($node->{home}, my @slots) = @{$pointer->{slots}};
    return \@slots;
}

sub _pointing_at ($node, $) { return [$node->{operand}{home}, @{$node->{operand}{slots}}] }

sub _member ($node, $) {
    my $whole = $node->{operand};
    $node->{home} = $whole->{home};
    return member_slots($whole->{type}, $whole->{slots}, $node->{member});
}

sub _list ($node, $) {
    my ($type, $slots) = ($node->{type}, _fresh($node->{type}));
    return $slots if !@$slots;
    for my $position (positions($node)) {
        my $item = $node->{items}{$position};
        my $part = is_array($type) ? $slots : member_slots($type, $slots, (members_of($type))[$position]);
        _unify_all($item, $part, $item->{slots});
    }
    return $slots;
}

sub _refuse_disguise ($node) {
    return refuse($node->{token},
        'treat stored pointers as another type: their address spaces would be lost');
}

sub _cast ($node, $) {
    return []               if !is_pointer($node->{type});
    _refuse_disguise($node) if slot_count($node->{type}) != @{$node->{operand}{slots}};
    return $node->{operand}{slots};
}

# Pointers into different spaces may be compared: they are simply unequal.
sub _binary ($node, $) {
    my ($one, $other) = @{$node}{qw(left right)};
    return $one->{slots} if is_pointer($node->{type});
    return []            if !is_pointer($one->{type});
    my $has_null = grep { $_->{kind} eq 'null' } $one, $other;
    _joined($node, $one, $other) if $has_null || !is_comparison($node->{operator});
    return [];
}

sub _call ($node, $) {
    my %copy;
    my @instance =
        map { $copy{$_} //= {space => $_->{space}} } map { root_of($_) } @{$node->{symbol}{signature}};
    $node->{instance} = [@instance];
    _unify($node, shift @instance, $_) for map { @{$_->{slots}} } @{$node->{arguments}};
    return \@instance;
}

sub _builtin ($node, $) {
    my ($to, $from) = @{$node->{arguments}};
    if ($node->{entry}{name} =~ /\Amem(?:cpy|move)\z/ && holds($to->{type}{to}, 'pointer')) {
        my ($to_slots, $from_slots) = map { [@{$_->{slots}}[1 .. $#{$_->{slots}}]] } $to, $from;
        _refuse_disguise($node) if @$to_slots != @$from_slots;
        _unify_all($node, $to_slots, $from_slots);
    }
    return is_pointer($node->{type}) ? [$to->{slots}[0]] : [];
}

1;
