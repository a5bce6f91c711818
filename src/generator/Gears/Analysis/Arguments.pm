package Gears::Analysis::Arguments;

# Which bytes an argument with a mode stands for, where it is not simply a data gear. It leaves on the argument:
#   object            an lvalue whose bytes are claimed: the operand of &, or an array
#   base              the pointer that the object is reached through, if that may be evaluated again
#   variable          the variable that has the object, or the array that is cut, if its size is known
#   is_whole_first    it stands for all of a data gear that starts at its address, if there is one
#   is_any_memory     only its address can tell whether it is in a data gear

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any first);

use Gears::Analysis::Effects qw(function_effects);
use Gears::Analysis::Origins qw(makes_data_gear origin_of);
use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Survey;
use Gears::Front::Tree qw(children contains is_null last_of pointer_of whole without_casts);

our @EXPORT_OK = qw(classify_arguments spelling_of);

my $HAS_EFFECTS = qr/\A(?!(?:number|constant|variable|binary|unary|cast|member|element|dereference)\z)/;

# Takes the arguments with a mode of all the item's gotos.
sub classify_arguments ($program, $warnings, $item, @arguments) {
    my $self = {program => $program, item => $item};
    _classify($self, $_) for @arguments;
    my %has_parts = map { $_->{base}{symbol} // '' => 1 }
        grep { $_->{base} && $_->{object}{kind} eq 'element' && !$_->{is_whole_first} } @arguments;
    for my $argument (grep { $_->{is_whole_first} && $_->{base} && $_->{base}{symbol} } @arguments) {
        my ($base, $name) = ($argument->{base}, $argument->{base}{symbol}{name});
        $warnings->give(
            whole => $argument->{token},
            spelling_of($argument, without_casts($argument->{node}))
                . " passes all of the data gear; write $name\[0:1] for one element, or $name for all"
        ) if $has_parts{$base->{symbol}} && origin_of($base)->{kind} eq 'data';
    }
    return;
}

# The user's own text of a node within an argument.
sub spelling_of ($argument, $node) {
    my $text = join '',
        map { ($_->{before} eq '' ? '' : ' ') . $_->{text} }
        @{$argument->{item_tokens}}[$node->{first} .. last_of($node)];
    return $text =~ s/\A //r;
}

sub _classify ($self, $argument) {
    my $node = without_casts($argument->{node});
    return if $argument->{form} eq 'whole' && $node->{kind} =~ /\A(?:variable|new)\z/ && !$node->{type}{of};
    $argument->{item_tokens} = $self->{item}{tokens};
    if ($argument->{form} eq 'section') {
        return if _starts_data_gear($self, $node);
        $argument->{variable} = $node
            if $node->{type}{of} && whole($node)->{kind} eq 'variable' && _has_size($node);
        return $argument->{is_any_memory} = 1;
    }
    return _refuse_interior($self, $argument, $node) if $node->{kind} eq 'binary';
    my $object = $node->{kind} eq 'address' ? $node->{operand} : $node->{type}{of} && $node;
    return
        if !$object || !_has_size($object) || $node != $argument->{node} && contains($object, $HAS_EFFECTS);
    my $outer   = _outermost($object);
    my $pointer = pointer_of($outer);
    @{$argument}{qw(object is_whole_first)} = ($object, _is_start($object, $node));
    $argument->{variable} = $outer   if $outer->{kind} eq 'variable' && _has_size($outer);
    $argument->{base}     = $pointer if $pointer                     && !contains($pointer, $HAS_EFFECTS);
    my $symbol = $argument->{base} && without_casts($pointer)->{symbol};
    return $argument->{is_any_memory} = 1 if !$symbol || !_starts_data_gear($self, without_casts($pointer));
    return $argument->{own_slot}      = $symbol->{parameter} && $symbol->{parameter}{slot};
}

# The object that an lvalue is a member or an element of, at any depth.
sub _outermost ($node) {
    $node = whole($node);
    $node = whole(pointer_of($node)) while pointer_of($node) && pointer_of($node)->{type}{of};
    return $node;
}

sub _has_size ($object) {
    my ($type, $symbol) = ($object->{type}, $object->{kind} eq 'variable' && $object->{symbol});
    return $type->{kind} ne 'void' && !$type->{result} if !$type->{of};
    return 1 if $type->{length_node} || defined $type->{length} || $object->{kind} eq 'string';
    return $symbol && ($symbol->{storage} eq 'local' || $symbol->{initializer} || $symbol->{initializer_at});
}

# A variable may be wrapped, and `&p[0]` is a way to write p.
sub _is_start ($object, $node) {
    return 1 if $object->{kind} eq 'variable';
    return 0 if $object == $node;
    my $found = $object;
    while (my $pointer = pointer_of($found)) {
        return 0 if $found->{right} && !is_null($found->{right});
        return 1 if !$pointer->{type}{of} || $pointer->{kind} eq 'variable';
        $found = $pointer;
    }
    return 0;
}

sub _gives_data_gear ($node) {
    $node = without_casts($node);
    return makes_data_gear($node) || ($node->{name} // '') eq 'gears_wrap_at';
}

# Whether a pointer is sure to be a data gear, and not to point into one.
sub _starts_data_gear ($self, $node) {
    my $symbol = $node->{kind} eq 'variable' ? $node->{symbol} : return _gives_data_gear($node);
    return 0 if $symbol->{storage} ne 'local' || $symbol->{is_addressed} || !$symbol->{type}{to};
    return 0 if $symbol->{is_parameter} && !($symbol->{parameter} // {})->{element};
    $self->{is_moved} //= {
        map  { $_->{symbol} => 1 }
        grep { $_->{write}{operator} ne '=' } @{function_effects($self->{item}{function})->{changed}}
    };
    return !$self->{is_moved}{$symbol} && all { is_null($_) || _gives_data_gear($_) }
        @{$symbol->{assigned} // []};
}

# A wrap may start anywhere.
sub _refuse_interior ($self, $argument, $node) {
    return if !$node->{type}{to} || Gears::Front::Survey::of($self->{program})->{is_called}{gears_wrap_at};
    return if any { is_null($_) } children($node);
    my $pointer = first { $_->{type}{to} || $_->{type}{of} } children($node);
    my $offset  = first { $_ != $pointer } children($node);
    my ($all, $name, $at) = map { spelling_of($argument, $_) } $node, $pointer, $offset;
    $name = "($name)"
        if $pointer->{kind} =~ /\A(?:binary|cast|address|dereference)\z/ && $name !~ /\A\(.*\)\z/;
    $at = "-($at)" if $node->{operator} eq '-';
    return error_at($argument->{token},
        "'$all' has no length; write $name\[$at:count] for a section, or &$name\[$at] for one element");
}

1;
