package Gears::Analysis::Direct::Gifts;

# What a goto or par goto in a direct form gives its gear. A gift is a hash:
#   argument, root   the argument, and the object that it points into (see Origins)
#   mode             as it is handed on, with its operator; or `read` or `write`, for a plain pointer to a local
#   whole            what the pointer's variable stands for: {parameter}, {made} by `new`, or {local}
#   section          the section that is cut from it; or
#   is_object        it is the address of an element or a member, or an array that is one
#   is_part          it is not all of its root
# A gift that `is_opaque` has nothing else. It stands for pointers that cannot be followed.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Analysis::Effects           qw(function_effects);
use Gears::Analysis::Origins           qw(origin_of);
use Gears::Front::Semantics::Signature qw(mode_text);
use Gears::Front::Semantics::Types     qw(element_of holds innermost);
use Gears::Front::Tree                 qw(is_null nodes_in whole);

our @EXPORT_OK = qw(gifts_of is_held_reducer is_local);

sub is_local ($root) { return ($root->{storage} // '') eq 'local' }

sub _parameter ($root) { return $root->{pointee_of} && $root->{pointee_of}{parameter} }

sub is_held_reducer ($root) { return (_parameter($root) || {mode => ''})->{mode} eq 'reduce' }

# Gives a list of them, or undef if one cannot be told.
sub gifts_of ($item, $call) {
    my @gifts;
    for my $argument (@{$call->{arguments}}) {
        my $gifts = $argument->{parameter}{element} ? _data($item, $argument) : _value($argument);
        push @gifts, map { +{%$_, argument => $argument} } @{$gifts // return};
    }
    return \@gifts;
}

sub _data ($item, $argument) {
    my ($node, $parameter) = @{$argument}{qw(node parameter)};
    my @sections = @{$argument->{sections} // []};
    return if $argument->{form} !~ /\A(?:whole|section)\z/ || @sections > 1;
    my $gift = _variable($item, $node) // (@sections ? undef : _object($item, $node)) // return;
    @{$gift}{qw(section is_part)} = ($sections[0], 1) if @sections;
    return if $parameter->{mode} eq 'reduce' && !_is_small($gift, $parameter);
    return [+{%$gift, mode => mode_text($parameter)}];
}

# A shared spawn has room for a small copy only. The runtime has seen to that of the first gear.
sub _is_small ($gift, $parameter) {
    return 1 if is_held_reducer($gift->{root});
    my $made = $gift->{whole}{made};
    return
           $parameter->{element}{rank}
        && !$gift->{section}
        && ($made && !$made->{count} && $made->{element}{rank} || $gift->{is_object} && $gift->{is_number});
}

sub _variable ($item, $node) {
    my $symbol = $node->{kind} eq 'variable' ? $node->{symbol} : return;
    my ($root) = @{origin_of($node)->{roots} // return};
    return {root => $root, whole => {parameter => $symbol->{parameter}}}
        if $symbol->{parameter} && $symbol->{parameter}{element};
    return                                                if !is_local($symbol);
    return {root => $symbol, whole => {local => $symbol}} if $symbol->{type}{of};
    my $value = $symbol->{initializer};
    return if !$value || $value->{kind} ne 'new' || $symbol->{is_addressed};
    return if any { $_->{symbol} == $symbol } @{function_effects($item->{function})->{changed}};
    return {root => $value, whole => {made => $value, symbol => $symbol}};
}

# `&p[0]` has been a way to write all of p, so it is left to the runtime.
sub _object ($item, $node) {
    my $object = $node->{kind} eq 'address' ? $node->{operand} : $node->{type}{of}
        && $node->{kind} eq 'member' ? $node : return;
    my %gift  = (is_object => 1, is_number => $object->{type}{rank});
    my $outer = whole($object);
    return {
        %gift,
        root    => $outer->{symbol},
        whole   => {local => $outer->{symbol}},
        is_part => $outer != $object
        }
        if $outer->{kind} eq 'variable'
        && is_local($outer->{symbol})
        && !($outer->{symbol}{parameter} // {})->{element};
    my $pointer =
          $outer->{kind} eq 'element'     ? $outer->{left}
        : $outer->{kind} eq 'dereference' ? $outer->{operand}
        :                                   return;
    my $found = _variable($item, $pointer) // return;
    return
           if $outer == $object
        && !$found->{whole}{local}
        && ($outer->{kind} ne 'element' || is_null($outer->{right}));
    return {%gift, %$found, is_part => 1};
}

# A pointer to the heap orders nothing, and nothing in a direct form frees it.
sub _value ($argument) {
    my ($node, $type) = ($argument->{node}, $argument->{parameter}{type});
    return [] if !holds($type, 'pointer') || is_null($node);
    return (any { $_->{kind} eq 'address' || $_->{type} && $_->{type}{of} && $_->{kind} ne 'string' }
            nodes_in($node)) ? undef : [{is_opaque => 1}]
        if !$type->{to};
    my $roots = origin_of($node)->{roots} // return [{is_opaque => 1}];
    return if any { $_->{kind} && $_->{kind} ne 'object' || (_parameter($_) || {})->{element} } @$roots;
    my $mode   = innermost($type->{to})->{is_const} ? 'read'           : 'write';
    my @hidden = holds($type->{to}, 'pointer')      ? {is_opaque => 1} : ();
    return [@hidden, map { +{root => $_, mode => $mode} } grep { is_local($_) } @$roots];
}

1;
