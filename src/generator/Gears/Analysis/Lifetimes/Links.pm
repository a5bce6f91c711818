package Gears::Analysis::Lifetimes::Links;

# A data gear ends with the gear that made it, unless a *link* holds it: a pointer to it in memory that outlives
# that gear. This finds where such pointers are written, and adds to a function's `lifetimes`:
#   stores   {write, slots}: an assignment
#            The token of a call after par `stores_link` instead, as the call does that itself.
#   moves    {call}: a call of the C library that writes, moves or frees such memory
# An argument of a goto that carries one gets a lease (see Leases) with the flag LINK.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Lifetimes::Tasks qw(is_of_library);
use Gears::Analysis::Origins::Aliases;
use Gears::Analysis::Origins::Slots qw(key_of slots_of);
use Gears::Analysis::Origins        qw(makes_data_gear);
use Gears::Front::Tree              qw(last_of without_casts);

my $MOVES = qr/\A(?:(?:__builtin_)?(?:free|mem(?:cpy|move|set))|realloc|qsort)\z/;

sub find ($graph) {
    my $self = {graph => $graph, aliases => $graph->aliases};
    _find_made($self);
    return if !$self->{is_made};
    _find_escapes($self);
    _find_holds($self, $_) for $graph->functions;
    for my $item ($graph->functions) {
        _find_store($self, $item, $_) for grep { $_->{write} } @{$item->{flow}{accesses}};
        _find_move($self, $item, $_->{node}) for @{$item->{flow}{calls}};
        for my $start (@{$item->{flow}{starts}}) {
            _find_carried($self, $start, $_) for $graph->slots_in($start);
        }
    }
    return;
}

sub _is_main ($item) {
    return any { $_ eq 'main' } @{$item->{names}}, @{$item->{gears}};
}

# What a thread makes outside any gear is kept already. In a file with no main, any function may be a gear's.
sub _find_made ($self) {
    my $graph   = $self->{graph};
    my @entries = (any { _is_main($_) } $graph->functions) ? $graph->gears : $graph->functions;
    my @makers;
    for my $item (grep { $_->{flow} }
        $graph->below(['calls'], @entries, grep { $graph->is_indirect($_) } $graph->functions))
    {
        my @made = grep { makes_data_gear($_) } @{$item->{forms}}, map { $_->{node} } @{$item->{flow}{calls}};
        $self->{is_made}{$self->{aliases}->target_of($_)->{id}} = 1 for @made;
        push @makers, $item if @made;
    }
    my %is_entry = map { $_ => 1 } @entries;
    return $self->{makers} =
        [grep { $is_entry{$_} && ($_->{declarations} || !_is_static($_)) } $graph->above(['calls'], @makers)];
}

sub _is_static ($item) { return ($item->{specifiers} // {})->{words}{static} }

# What outlives a maker: globals, what it was given, and what it hands on without waiting.
sub _find_escapes ($self) {
    my ($graph, $aliases, @carried) = @{$self}{qw(graph aliases)};
    my @roots = $aliases->statics;
    for my $maker (@{$self->{makers}}) {
        push @roots, map { $aliases->all_targets($aliases->class_of_variable($_)) }
            grep { $_ && $_->{storage} } Gears::Analysis::Origins::Aliases::parameters_of($maker->{function});
        push @roots, $aliases->all_targets($aliases->class_of_result($maker));
    }
    my @starts = map { @{$_->{flow}{starts}} }
        grep { $_->{flow} } $graph->below(['calls'], grep { $_->{flow}{exit}{is_open} } @{$self->{makers}});
    push @starts, grep { !$_->{after} } map { @{$_->{flow}{starts}} } @{$self->{makers}};
    for my $given (map { $graph->slots_in($_) } @starts) {
        push @roots,   @{$given->{targets}};
        push @carried, @{$given->{targets}} if !$given->{argument}{parameter}{element};
    }
    $self->{outlives} = $aliases->reachable(@roots);
    push @carried, map { $aliases->all_targets($_) } values %{$self->{outlives}};
    return $self->{escapes} = {map { $_->{id} => 1 } grep { $self->{is_made}{$_->{id}} } @carried};
}

sub _text ($item, $node) {
    $node = without_casts($node);
    return join ' ', map { $_->{text} }
        grep { $_->{text} !~ /\A[()]\z/ } @{$item->{tokens}}[$node->{first} .. last_of($node)];
}

# What the program holds by its own calls needs no link.
sub _find_holds ($self, $item) {
    for my $call (map { $_->{node} } @{$item->{flow}{calls}}) {
        my ($verb) = ($call->{name} // '') =~ /\Agears_(keep|own)_at\z/ or next;
        my $held = $call->{arguments}[$verb eq 'own' ? 1 : 0] // next;
        $self->{is_held}{$item}{_text($item, $held)} = 1;
        $self->{own}{$self->{aliases}->target_of($held)->{id}} = 1 if $verb eq 'own';
    }
    return;
}

# A link back to an owner would keep both for ever.
sub _is_linked ($self, $class, $target) {
    return 0 if !$self->{outlives}{$class->{id}} || !$self->{escapes}{$target->{id}};
    return !$self->{own}{$class->{id}}
        || !($self->{reachable}{$target} //= $self->{aliases}->reachable($target))->{$class->{id}};
}

sub _find_store ($self, $item, $access) {
    my ($node, $write) = @{$access}{qw(node write)};
    my @slots =
        $write->{operator} eq '=' && !$node->{type}{is_atomic} ? slots_of($node->{type}, key_of($node)) : ()
        or return;
    my $variable = $self->{graph}->variable_of($node);
    return if $variable && $variable->{storage} eq 'local';
    my $class = $self->{aliases}->class_of_object($node);
    @slots = grep {
        any { _is_linked($self, $class, $_) }
            $self->{aliases}->targets_at($class, @{$_->{keys}})
    } @slots or return;
    return
        if $self->{is_held}{$item} && any { $self->{is_held}{$item}{_text($item, $_)} } $write, $node,
        $write->{right};
    my $spawn = $write->{right}{spawn};
    return $spawn->{token}{stores_link} = 1 if $spawn && $spawn->{is_task} && $node->{type}{to};
    return $self->{graph}->edit($item, stores => write => $write, slots => \@slots);
}

sub _find_move ($self, $item, $call) {
    return if ($call->{name} // '') !~ $MOVES || !is_of_library($call) || !@{$call->{arguments}};
    my $class = $self->{aliases}->target_of($call->{arguments}[0]);
    return if !any { _is_linked($self, $class, $_) } $self->{aliases}->all_targets($class);
    return $self->{graph}->edit($item, moves => call => $call);
}

sub _find_carried ($self, $start, $given) {
    return if $given->{argument}{parameter}{element};
    return if !any { $self->{escapes}{$_->{id}} } @{$given->{targets}};
    $_->{carries_links} = 1 for $given->{call}, $start->{node}{call};
    return push @{$given->{argument}{leases}}, {slot => $given->{slot}, flags => ['LINK']};
}

1;
