package Gears::Analysis::Lifetimes::Tasks;

# What a file's tasks may do to each class of objects, through pointers:
#   reads, writes   the keys of the members (see Slots), with `*` for any part
#   polls           the keys of those that they read until another writes them
#   is_indexed      they may go on from the element that they were given

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any min);

use Gears::Analysis::Effects          qw(effects_of function_effects);
use Gears::Analysis::Origins::Slots   qw(key_of);
use Gears::Analysis::Touches::Library qw(touched_pointers);
use Gears::Front::Semantics::Types    qw(element_of innermost is_record);
use Gears::Front::Tree                qw(without_casts);

our @EXPORT_OK = qw(is_of_library pointers_given);

sub new ($class, $graph) {
    my $self = bless {graph => $graph, of => {}, unseen => []}, $class;
    my @code = $graph->below([qw(calls goes starts)], $graph->started,
        grep { $graph->is_indirect($_) } $graph->functions);
    _note_function($self, $_) for grep { $_->{flow} } @code;
    for my $given (map { $graph->slots_in($_) } map { @{$_->{flow}{starts}} } $graph->functions) {
        next if $given->{call}{target}{gear} && $graph->target_of($given->{call});
        _note_unseen($self, $_, $given->{slot}{type}{to}) for @{$given->{targets}};
    }
    @{$self->{of}{$_}}{qw(reads writes is_indexed)} = ({'*' => 1}, {'*' => 1}, 1)
        for keys %{$graph->aliases->reachable(@{$self->{unseen}})};
    return $self;
}

sub touch ($self, $class) { return $self->{of}{$class->{id}} }

sub index_into ($self, $class) { return ($self->{of}{$class->{id}} // {})->{is_indexed} }

sub poll ($self, $class, $node) { return (($self->{of}{$class->{id}} // {})->{polls} // {})->{_part($node)} }

# Whether they may conflict with an access to an lvalue, or with no node to any part of the class.
sub conflict ($self, $class, $writes, $node = undef) {
    my ($uses, $key) = ($self->{of}{$class->{id}} // (return 0), _part($node));
    return grep { $_ && ($key eq '*' ? %$_ : $_->{'*'} || $_->{$key}) } $uses->{writes},
        $writes ? $uses->{reads} : ();
}

sub _part ($node) { return $node && !is_record($node->{type}) ? key_of($node) : '*' }

sub is_of_library ($call) {
    my $item = ($call->{callee}{symbol} // {})->{item};
    return defined $call->{name} && (!$item || $item->{tokens}[0]{system});
}

# What a call does with the pointers among its arguments from this position on, as Touches::Library gives it.
sub pointers_given ($call, $first = 0) {
    my %is_skipped =
        map { $_ => 1 } grep { $_ } @{$call->{arguments}}[0 .. min($first, scalar @{$call->{arguments}}) - 1];
    return grep { !$is_skipped{$_->{pointer}} } touched_pointers($call);
}

sub _note ($self, $class, $writes, $key = '*') {
    return $self->{of}{$class->{id}}{$writes ? 'writes' : 'reads'}{$key} = 1;
}

# Code that is not seen may do anything to what the class points to. $element may be undef.
sub _note_unseen ($self, $class, $element) {
    _note($self, $class, !$element || !innermost($element)->{is_const});
    $self->{of}{$class->{id}}{is_indexed} = 1 if !$element || !is_record($element);
    return push @{$self->{unseen}}, $self->{graph}->aliases->all_targets($class);
}

sub _note_function ($self, $item) {
    my ($graph, $flow) = ($self->{graph}, $item->{flow});
    my $aliases = $graph->aliases;
    for my $access (grep { !$graph->variable_of($_->{node}) } @{$flow->{accesses}}) {
        _note($self, $aliases->class_of_object($access->{node}), $access->{write}, _part($access->{node}));
    }
    $self->{of}{$aliases->target_of($_)->{id}}{is_indexed} = 1 for @{$flow->{shifts}};
    _note_unseen($self, $aliases->target_of($_), undef) for @{$flow->{escapes}};
    _note_call($self, $_->{node}) for @{$flow->{calls}};
    _note_polls($self, $_)
        for grep { $_->{condition} && !$_->{next} } @{function_effects($item->{function})->{loops}};
    return;
}

# A loop polls what its condition reads, if nothing in the loop can change that condition.
sub _note_polls ($self, $loop) {
    my ($aliases, $condition) = ($self->{graph}->aliases, effects_of($loop->{condition}));
    my @read =
        map { [$aliases->class_of_object($_), _part($_)] } map { $_->{node} } @{$condition->{accesses}};
    push @read, map { [$aliases->target_of($_->{pointer}), '*'] }
        map { pointers_given($_) } grep { ($_->{name} // '') =~ /atomic_load/ } @{$condition->{calls}};
    my $effects    = @read ? effects_of($loop) : return;
    my %is_changed = map { $_->{symbol} => 1 } @{$effects->{changed}};
    return if any { $is_changed{$_} } @{$condition->{named}};
    my @written = map { [$aliases->class_of_object($_), _part($_)] }
        map { $_->{write} ? $_->{node} : () } @{$effects->{accesses}};
    push @written,
        map { $_->{writes} ? [$aliases->target_of($_->{pointer}), '*'] : () }
        map { pointers_given($_) } @{$effects->{calls}};

    for my $read (@read) {
        return if any { $_->[0] == $read->[0] && ($_->[1] eq $read->[1] || $_->[1] eq '*') } @written;
    }
    $self->{of}{$_->[0]{id}}{polls}{$_->[1]} = 1 for @read;
    return;
}

sub _note_call ($self, $call) {
    my $graph         = $self->{graph};
    my $callee        = $graph->callee_of($call);
    my $is_of_library = !$callee && is_of_library($call);
    for my $given (pointers_given($call, $callee ? scalar @{$callee->{function}{parameters}} : 0)) {
        my $pointer = without_casts($given->{pointer});
        my $part    = $pointer->{type}{of} ? $pointer : $pointer->{kind} eq 'address' && $pointer->{operand};
        next if $part && $graph->variable_of($part);
        my $class = $graph->aliases->target_of($pointer);
        _note($self, $class, $given->{writes}, $part ? _part($part) : '*');
        $self->{of}{$class->{id}}{is_indexed} = 1
            if !$part && ($is_of_library || !is_record(element_of($given->{pointer}{type})));
        push @{$self->{unseen}}, $graph->aliases->all_targets($class) if !$is_of_library;
    }
    for my $struct ($callee ? () : grep { $_->{kind} ne 'type' && is_record($_->{type}) }
        @{$call->{arguments}})
    {
        push @{$self->{unseen}}, $graph->aliases->all_targets($graph->aliases->class_of_object($struct));
    }
    return;
}

1;
