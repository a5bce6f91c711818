package Gears::Analysis::Footprints;

# The footprints analysis: which bytes a region touches. A region is one launch of a gear, or one `for` or
# `while` statement. Each answer is a condition on the region's invariants (see Footprints::Conditions), which
# Backend::C::Loops::Footprints prints. Where the condition holds, the answer is yes.
#
# An access, in the region or in a function that it calls, is a hash:
#   node, nodes        what is read or written, and the subscripts and `*` that lead to it
#   calls              the calls that it is inside
#   is_read, is_write  with the `write` node of an assignment or a step
#   base               what it points into (see Footprints::Region), if that is known
#   offset, size       polynomials, in bytes, which are right if the `goals` hold. The offset may be undef
#   path               how it is reached (see Footprints::Paths)
#   is_lost            it stands for whatever is done with a pointer that could not be followed

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects qw(effects_of function_effects);
use Gears::Analysis::Footprints::Calls;
use Gears::Analysis::Footprints::Conditions  qw(ALWAYS NEVER all_of any_of at_most rewritten simplified);
use Gears::Analysis::Footprints::Paths       qw(goal);
use Gears::Analysis::Footprints::Polynomials qw(constant difference invariant plus product rebuilt sum);
use Gears::Analysis::Footprints::Ranges      qw(highest lowest proof_of_goals);
use Gears::Analysis::Footprints::Region      qw(MOST_ELEMENTS);
use Gears::Analysis::Footprints::Walk;
use Gears::Front::Semantics::Rows qw(row_types);
use Gears::Front::Tree            qw(nodes_in);

my $MOST_TOKENS = 20_000;

sub of_gear ($class, $program, $item) { return $item->{footprints} //= $class->_new($program, $item, undef) }

# One row of a launch; see Footprints::Row.
sub of_row ($class, $program, $item) {
    require Gears::Analysis::Footprints::Row;
    return $class->_new($program, $item, undef, 1);
}

# Its invariants have the values that they have just before the statement. If it `takes_loads`, those
# include what its header is sure to read first, and the caller must declare each of its `loads`.
sub of_loop ($class, $program, $item, $loop, $takes_loads = 0) {
    return $loop->{footprints}[$takes_loads] //= $class->_new($program, $item, $loop, $takes_loads);
}

sub _new ($class, $program, $item, $loop, $takes_loads = 0) {
    Gears::Analysis::CallGraph::analyse($program, $item) if !$item->{reach};
    my ($tree, %changing) = $loop // $item->{function}{body};
    while ($tree->{last} - $tree->{first} < $MOST_TOKENS) {
        my $kind = $takes_loads
            && !$loop ? 'Gears::Analysis::Footprints::Row' : 'Gears::Analysis::Footprints::Region';
        my $region = $kind->new($program, $item, $loop, \%changing);
        my $w =
            Gears::Analysis::Footprints::Walk->new($program, region => $region, is_entered => {$item => 1});
        my $is_walked;
        $region->offer_loads if $takes_loads && $loop;
        last
            if !$w->run(sub { $is_walked = $loop ? _walk_loop($w, $item, $loop) : _walk_gear($w, $item) })
            || !$is_walked;
        my @changed = $region->changed_invariants($w)
            or return bless {region => $region, walk => $w, item => $item}, $class;
        @changing{@changed} = @changed;
    }
    return bless {item => $item}, $class;
}

sub _walk_gear ($w, $item) {
    return 0 if !Gears::Analysis::Footprints::Calls::is_followed($item);
    my $signature = $item->{function}{declaration}{signature};
    my @symbols   = map { $signature->{scope}{$_->{name} // ''} // () } @{$signature->{parameters}};
    $w->set($_, scalar $w->{region}->outer_value($_, $_->{type})) for @symbols;
    $w->measure($_->{type}) for @symbols;
    $w->statement($item->{function}{body});
    return 1;
}

# A nested function may change a variable unseen, and a jump may come to a label from outside.
sub _walk_loop ($w, $item, $loop) {
    my ($function, $effects, @nodes) = ($item->{function}, effects_of($loop), nodes_in($loop));
    my $facts = function_effects($function)->{facts};
    return 0 if $facts->{writes_unseen} || $facts->{touches_anything} && $facts->{calls_unknown};
    return 0 if grep { $_->{kind} eq 'label' } @nodes;
    return 0 if !Gears::Analysis::Footprints::Calls::is_structured($loop, $effects);
    my $inner = $w->{region}{is_inner} = {map { $_->{symbol} => 1 } grep { $_->{kind} eq 'declare' } @nodes};
    $w->set($_, scalar $w->{region}->outer_value($_, $_->{type}))
        for grep { !$inner->{$_} && $w->follows($_) && !_is_constant($_) } uniq @{$effects->{named}};
    $w->statement($loop);
    return 1;
}

sub _is_constant ($symbol) {
    return
           $symbol->{type}{is_const}
        && $symbol->{type}{rank}
        && ($symbol->{initializer} // {kind => ''})->{kind} eq 'number';
}

sub loads_in_memory ($self) { return @{$self->{region}{loads}} }

# The nodes that are read for invariants of the kind `load`, in the order of evaluation.
sub loads ($self) {
    return map { $_->{node} } @{$self->{region} && $self->{region}{loads} || []};
}

# Whether the region was followed at all. If not, it has no accesses and every answer is NEVER.
sub is_known ($self) { return !!$self->{walk} }

# Whether it was followed into every function of the file that it may call.
sub is_whole ($self) {
    my $w = $self->{walk} // return 0;
    return !@{$w->{skipped}} && !$w->{calls_pointer} && !$w->{takes_function};
}

# In the order of the text, without those that nothing reaches.
sub accesses ($self) {
    return @{$self->{accesses} //=
            [grep { !$_->{path}{is_dead} } @{$self->{walk} ? $self->{walk}{accesses} : []}]};
}

# Those into what this pointer points to as the region starts.
sub accesses_of ($self, $symbol) {
    my $of = $self->{accesses_of} //= do {
        my %of;
        push @{$of{$_->{base}}}, $_ for grep { $_->{base} } $self->accesses;
        \%of;
    };
    return $self->{region} ? @{$of->{$self->{region}->base($symbol)} // []} : ();
}

# Those that the subscript, `*`, `->` or memcpy with this token makes, one for each call that reaches it.
# There are none if any of them may have been missed.
sub accesses_at ($self, $token) {
    my $at = $self->{accesses_at} //= do {
        my (%at, %is_missed);
        my $is_skipped = $self->_skipped_functions;
        for my $access ($self->accesses) {
            my $call = $access->{calls}[-1];
            for my $node (@{$access->{nodes} // []}) {
                push @{$at{$node->{token}}}, $access;
                $is_missed{$node->{token}} = 1 if $call && $is_skipped->($call->{name});
            }
        }
        delete @at{keys %is_missed};
        \%at;
    };
    return @{$at->{$token} // []};
}

# Gives a test of whether the function with a name may also run where the walk did not go.
sub _skipped_functions ($self) {
    my $w = $self->{walk} // return;
    my (@pending, %is_skipped) = @{$w->{skipped}};
    push @pending, $self->{item} if $w->{calls_pointer} || $w->{takes_function};
    while (my $item = pop @pending) {
        push @pending, map { $_->{item} } @{$item->{uses} // []} if !$is_skipped{$item}++;
    }
    return sub ($name) { $is_skipped{Gears::Analysis::CallGraph::meaning($w->{program}, $name)->{item}} };
}

# ---- Bounds ----

# The lowest byte that an access touches and the one past the highest, as invariants counted from its base,
# and the condition under which they are right; or nothing.
sub span ($self, $access) {
    my ($offset, $facts)   = ($access->{offset} // return, $access->{path}{facts});
    my ($low,    $has_low) = lowest($offset, $facts)                        or return;
    my ($end,    $has_end) = highest(sum($offset, $access->{size}), $facts) or return;
    my $condition = all_of($self->_is_countable, proof_of_goals(@{$access->{goals}}), $has_low, $has_end);
    return $condition == NEVER ? () : ($low, $end, $condition);
}

# That a loop is sure to make this access to every byte of its span.
sub touches_all ($self, $access) {
    my ($low, $end, $condition) = $self->span($access) or return NEVER;
    require Gears::Analysis::Footprints::Coverage;
    my $as_write = {%$access, offset => difference($access->{offset}, $low), is_read => 0};
    return all_of(
        $condition,
        Gears::Analysis::Footprints::Coverage::coverage(
            Gears::Analysis::Footprints::Boxes::box_of(),
            [], difference($end, $low), $as_write
        )
    );
}

# That the accesses stay inside their parameters. In a loop, a base that is no parameter has the invariants
# `before` and `after` for its room. In a launch, the indices run from the invariants `first` to `end`.
sub in_bounds ($self, @accesses) {
    return all_of($self->_is_countable, map { $_->{in_bounds} //= $self->_in_bounds($_) } @accesses);
}

sub in_bounds_at ($self, $token) {
    my @accesses = $self->accesses_at($token);
    return @accesses ? $self->in_bounds(@accesses) : NEVER;
}

sub _in_bounds ($self, $access) {
    my ($offset, $path)  = ($access->{offset} // (return NEVER), $access->{path});
    my ($before, $after) = $self->{region}->room($self->{walk}, $access->{base}) or return NEVER;
    my @goals = map { goal($path, $_) } sum($offset, $before),
        difference($after, sum($offset, $access->{size}));
    my $in_span = proof_of_goals(@goals, @{$access->{goals}});
    my $symbol  = $access->{base}{symbol};
    return $in_span if $in_span == NEVER || !$access->{base}{parameter} || !row_types($symbol->{type});
    my $shape = $self->{region}->shape_of($self->{walk}, $symbol) // return NEVER;
    return all_of($in_span, $shape->avoids_gaps($access));
}

sub _is_countable ($self) {
    my $most = constant(MOST_ELEMENTS);
    return $self->{is_countable} //= all_of(
        map { at_most(invariant(end => dimension => $_, low => 0, high => ~0), $most) }
            grep {
                   $self->{region}
                && $self->{region}{dimensions}
                && $self->{region}{dimensions}[$_]{is_used}
            } 0 .. 2
    );
}

# ---- Launches. These take the launch to have at least one index, and at most MOST_ELEMENTS a dimension. ----

# A condition or a polynomial for the whole launch, whose indices start at 0.
sub for_launch ($self, $what) {
    my $change = sub ($atom) { $atom->{kind} eq 'first' ? {} : undef };
    return $what->{key} ? simplified(rewritten($what, $change)) : rebuilt($what, $change);
}

sub dimensions ($self) { return @{$self->{region}{dimensions}} }

# That no index writes an element of this parameter that another index touches through it.
sub has_own_elements ($self, $symbol) {
    return NEVER if !$self->is_known;
    require Gears::Analysis::Footprints::Ownership;
    return $self->{has_own_elements}{$symbol} //= $self->for_launch(
        Gears::Analysis::Footprints::Ownership::ownership(
            [map { $_->{atom} } $self->dimensions],
            $self->accesses_of($symbol)
        )
    );
}

sub _box ($self) {
    require Gears::Analysis::Footprints::Boxes;
    my @dimensions = $self->dimensions;
    return Gears::Analysis::Footprints::Boxes::box_of(map { $_->{atom}{letter} => $_->{last} } @dimensions),
        [map { $_->{atom} } @dimensions];
}

# That all of this parameter is written, and none of it read before that; or that the gear promises so.
sub writes_all ($self, $symbol) {
    return ALWAYS if any { _promises($_, $symbol) } @{function_effects($self->{item}{function})->{calls}};
    my $bytes = $self->is_known && $self->{region}->bytes_of($self->{walk}, $symbol) or return NEVER;
    require Gears::Analysis::Footprints::Coverage;
    my $shape    = row_types($symbol->{type}) && $self->{region}->shape_of($self->{walk}, $symbol);
    my @accesses = $self->accesses_of($symbol);
    my @layouts  = ([$bytes, @accesses], $shape ? [$shape->packed(@accesses)] : ());
    return $self->for_launch(
        any_of(map { Gears::Analysis::Footprints::Coverage::coverage($self->_box, @$_) } @layouts));
}

# Whether every index of any launch writes an element, and does not read it first, if these accesses are to it.
sub is_written_by_each_index ($self, @accesses) {
    my $first = $accesses[0] // return 0;
    return !$first->{is_read} if !$first->{path}{depth};
    my ($offset, $bytes) = ({}, $first->{size});
    for my $dimension ($self->dimensions) {
        $offset = sum($offset, product($bytes, $dimension->{value}{polynomial}));
        $bytes  = product($bytes, plus($dimension->{last}, 1));
    }
    require Gears::Analysis::Footprints::Coverage;
    my @moved = map { +{%$_, offset => $offset, goals => []} } @accesses;
    return Gears::Analysis::Footprints::Coverage::coverage($self->_box, $bytes, @moved) == ALWAYS;
}

sub _promises ($call, $symbol) {
    return ($call->{name} // '') eq 'gears_overwrites'
        && (($call->{arguments}[0] // {})->{symbol} // 0) == $symbol;
}

# That index i touches only element i of this parameter.
sub is_elementwise ($self, $symbol) {
    my $size = $self->is_known && $self->{walk}->size_of($symbol->{type}{to}) or return NEVER;
    my $own  = product($size->{polynomial}, ($self->dimensions)[0]{value}{polynomial});
    my @goals;
    for my $access ($self->accesses_of($symbol)) {
        my $within = difference($access->{offset} // (return NEVER), $own);
        push @goals, @{$access->{goals}}, map { goal($access->{path}, $_) } $within,
            difference($size->{polynomial}, sum($within, $access->{size}));
    }
    return $self->for_launch(proof_of_goals(@goals));
}

# See Footprints::Sweeps. These are of the parameters with modes.
sub sweeps ($self) {
    return $self->_sweeps(sweeps => sub ($base) { $base->{parameter} && $base->{parameter}{mode} ne 'reduce' }
    );
}

# The same of plain pointers that the gear is given, and of globals.
sub plain_sweeps ($self) {
    return $self->_sweeps(
        plain_sweeps => sub ($base) {
            my $symbol = $base->{symbol} // return 0;
            !$base->{parameter}
                && ($symbol->{item} ? !$symbol->{is_thread_local} : $symbol->{parameter}
                && !$base->{is_object});
        }
    );
}

# There are none if the indices may take turns, as under a lock.
sub _sweeps ($self, $key, $is_wanted) {
    return if !$self->is_known || $self->{walk}{may_synchronise};
    require Gears::Analysis::Footprints::Sweeps;
    my $sweeps = $self->{$key} //= [
        Gears::Analysis::Footprints::Sweeps::sweeps_of(
            $self->{walk}{program}, $self->{item},
            $self->_box,            grep { $_->{base} && $is_wanted->($_->{base}) } $self->accesses
        )
    ];
    return if !@$sweeps || !$sweeps->[0]{access}{is_write};
    return map { +{%$_, condition => $self->for_launch($_->{condition})} } @$sweeps;
}

1;
