package Gears::Analysis::Spawns::Pairs;

# When a call after `par` waits for an earlier one. Calls of two functions are compared as any use is. Calls of one function
# are taken to have different parts of an array, unless they get the same pointer and nothing else can part them.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any first);

use Gears::Analysis::Effects         qw(function_effects);
use Gears::Analysis::Spawns::Overlap qw(conflict effects_clash writes_same);
use Gears::Analysis::Spawns::Sources qw(defined_callee);
use Gears::Front::Semantics::Types   qw(element_of);
use Gears::Front::Tree               qw(children last_of nodes_in);

our @EXPORT_OK = qw(pair_conflict);

# Gives what Overlap's `conflict` does, or `start`, to compare the two addresses. Each of the pair is a spawn and one of its
# uses. $self has the `program`, the `item`, and where each local is `declared_at`.
sub pair_conflict ($self, $earlier, $later, $place) {
    my ($given, $use) = map { $_->[1] } $earlier, $later;
    my @calls = map { $_->[0]{call} } $earlier, $later;
    return
        if $given->{fold} && $given->{fold} eq ($use->{fold} // '')
        || $given->{is_claimed} && $use->{is_claimed};
    return conflict($given, $use, $place) if any { $_->{is_result} || $_->{is_claimed} } $given, $use;
    return conflict($given, $use, {%$place, is_sharing => 1})
        if $given->{is_ordered} && $use->{is_ordered}
        || _text($self, $calls[0]{callee}) ne _text($self, $calls[1]{callee});
    return if !effects_clash($given->{effects}, $use->{effects}, 1);
    my $is_equal =
          $given->{is_global} ? $use->{is_global} && $given->{sources}[0]{key} eq $use->{sources}[0]{key}
        : $given->{base} && $use->{base} ? _are_equal($self, $given->{argument}, $use->{argument})
        :                                  0;
    return $is_equal && _is_whole_array($use) ? 'sure' : ()
        if _position($calls[0], $given) != _position($calls[1], $use);
    return        if !writes_same($given, $use) && !_has_same_places($self, @calls);
    return 'sure' if $is_equal;
    return $given->{is_indirect} || $use->{is_indirect} || $calls[0] == $calls[1] ? () : 'start';
}

# Any other pointer may end one range and begin the next.
sub _is_whole_array ($use) {
    return !$use->{is_offset} && all { !$_->{is_shifted} && $_->{class} ne 'other' } @{$use->{sources}};
}

sub _position ($call, $use) {
    return (first { $call->{arguments}[$_] == ($use->{argument} // 0) } keys @{$call->{arguments}}) // -1;
}

sub _text ($self, $node) {
    return join ' ', map { $_->{text} } @{$self->{item}{tokens}}[$node->{first} .. last_of($node)];
}

# Whether two expressions are the same, and keep their value throughout the function.
sub _are_equal ($self, $one, $other) {
    return 0 if _text($self, $one) ne _text($self, $other);
    my @symbols = map {
        join ' ', map { $_->{symbol} // () } nodes_in($_)
    } $one, $other;
    return $symbols[0] eq $symbols[1]
        && ($one->{kind} eq 'address' && $one->{operand}{symbol}
        || all { _is_steady($self, $_) } nodes_in($one));
}

sub _is_steady ($self, $node) {
    my $kind = $node->{kind};
    return $kind =~ /\A(?:number|constant|binary|unary|cast|measure)\z/ if $kind ne 'variable';
    my $symbol  = $node->{symbol};
    my $effects = function_effects($self->{item}{function});
    $self->{is_changed} //= {map { $_->{symbol} => 1 } @{$effects->{changed}}};
    return 1 if $symbol->{type}{of};
    return 0 if $self->{is_changed}{$symbol} || $symbol->{is_addressed} && !$symbol->{type}{record};
    my $declared_at = $self->{declared_at}{$symbol} // return 1;
    return !any { $declared_at > $_->{first} && $declared_at < $_->{last} } @{$effects->{loops}};
}

# ---- Functions whose accesses are placed by their arguments alone ----

sub _has_same_places ($self, $one, $other) {
    my $callee  = defined_callee($self->{program}, $one) // return 0;
    my @numbers = grep { !element_of($one->{arguments}[$_]{type}) } keys @{$one->{arguments}};
    return (
        all { $other->{arguments}[$_] && _are_equal($self, $one->{arguments}[$_], $other->{arguments}[$_]) }
            @numbers)
        && !_looks_at_data($self->{program}, $callee, {});
}

# Whether a condition, a subscript or an offset, in a function or in those that it calls, may depend on memory.
sub _looks_at_data ($program, $item, $is_seen) {
    return 0 if $is_seen->{$item}++;
    my $function = $item->{function};
    return 1 if $function->{looks_at_data} //= _is_steered($function);
    return any { _looks_at_data($program, $_, $is_seen) }
        map { defined_callee($program, $_) } @{function_effects($function)->{calls}};
}

sub _is_steered ($function) {
    my (@nodes, %is_loaded) = nodes_in($function->{body});
    my $reads = sub ($value) {
        any {
                   $_->{kind} =~ /\A(?:call|element|dereference|member)\z/ && !$_->{type}{of}
                || $is_loaded{$_->{symbol} // ''}
        } _operands($value);
    };
    my @stores = map {
              $_->{kind} eq 'declare' && $_->{operand} ? [$_->{symbol}, $_->{operand}]
            : $_->{kind} eq 'assign' && $_->{left}{symbol} ? [$_->{left}{symbol}, $_->{right}]
            : ()
    } @nodes;
    1 while grep { !$is_loaded{$_->[0]} && $reads->($_->[1]) && ($is_loaded{$_->[0]} = 1) } @stores;
    return (any { $reads->($_) } map { _steering($_) } @nodes) ? 1 : 0;
}

# The nodes that give a value, short of those that only give an address.
sub _operands ($node) {
    my $operand = $node->{kind} eq 'address' && $node->{operand};
    return $node, map { _operands($_) } $operand ? children($operand) : children($node);
}

sub _steering ($node) {
    my $kind = $node->{kind};
    return $node->{condition} // () if $kind =~ /\A(?:if|for|do|switch|conditional)\z/;
    return children($node)          if $kind eq 'element' || $kind eq 'dereference';
    return $kind eq 'call'
        ? grep { !$_->{type}{rank} || $_->{type}{kind} eq 'integer' } @{$node->{arguments}}
        : ();
}

1;
