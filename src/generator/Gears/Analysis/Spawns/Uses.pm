package Gears::Analysis::Spawns::Uses;

# What memory a node uses, for deciding whether it must wait for a spawn; and the same for a whole function.
# A use is a hash:
#   sources    see Sources
#   effects    bits (see Overlap) for each member of the object, or '' for all; and under "deep MEMBER", for what
#              is reached through the pointers there
#   extent     whole (a variable), exact, row (an array in an array), section, or open
#   object     the lvalue, or else the `pointer`, that gives an extent which is not open
#   base       the variable or pointer that its address is worked out from. It `is_offset` from there, and
#              `goes_past` the object that the base points to
#   is_indirect   the code has no expression for its address
#   call       that makes it
# A function's summary has, for each of its `parameters` by position and its `globals` by key, {effects, goes_past}.
# It `is_deep` if it may use other memory than those themselves, its locals and what it allocates.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first reduce);

use Gears::Analysis::Effects          qw(function_effects);
use Gears::Analysis::Origins          qw(base_of);
use Gears::Analysis::Origins::Slots   qw(is_for_sharing slots_of);
use Gears::Analysis::Spawns::Overlap  qw($READ $WRITE $SHARED_WRITE $SAME_WRITE all_bits deep_bits);
use Gears::Analysis::Spawns::Sources  qw(defined_callee outermost sources_in);
use Gears::Analysis::Touches::Library qw(touched_pointers);
use Gears::Front::Semantics::Types    qw(element_of innermost is_record is_void named_members);
use Gears::Front::Tree                qw(children is_null last_of pointer_of without_casts);

our @EXPORT_OK = qw(uses_in summary_of_uses);

my $LOCKS    = qr/(?:\A|_|try|rd|wr|timed)lock\z/;
my $UNLOCKS  = qr/unlock|unset_(?:nest_)?lock/;
my $SHARES   = qr/\A(?:__atomic|__sync|__c11_atomic|pthread|sem|mtx|cnd|omp)_(?!.*(?:init|destroy))/;
my $IS_PLACE = qr/\A(?:variable|member|element|dereference)\z/;

sub uses_in ($program, $item) {
    my $function = $item->{function};
    return $function->{spawn_uses} //= do {
        my $self = bless {program => $program, item => $item, sources => sources_in($program, $item)},
            __PACKAGE__;
        @{$self}{qw(nodes bits locked)} = ([], {}, []);
        _list($self, $function->{body}, $READ);
        _find_locks($self, function_effects($function)->{calls});
        $self;
    };
}

# The nodes that may use anything.
sub nodes ($self) { return @{$self->{nodes}} }

# $bits are what is done to the node, if it is an lvalue.
sub _list ($self, $node, $bits) {
    my $kind = $node->{kind};
    return if $kind eq 'measure' || $kind eq 'unevaluated';
    if ($kind =~ $IS_PLACE) {
        push @{$self->{nodes}}, $node if $self->{bits}{$node} = $node->{type}{of} ? 0 : $bits;
        my $outer = $kind eq 'member' ? $node->{operand} : pointer_of($node);
        _list($self, $_, $_ == $outer && !$_->{type}{to} ? 0 : $READ) for children($node);
        return;
    }
    push @{$self->{nodes}}, $node if $kind =~ /\A(?:call|start|transfer)\z/;
    my $target = $kind eq 'assign' || $kind eq 'step' ? $node->{left} // $node->{operand} : 0;
    _list($self, $_, $_ == $target ? _written($node) : $kind eq 'address' ? 0 : $READ) for children($node);
    return;
}

# Storing a constant, as in `found = 1`, gives the same result in any order.
sub _written ($write) {
    return $READ | $WRITE | $SAME_WRITE if $write->{operator} ne '=';
    return $WRITE | (without_casts($write->{right})->{kind} =~ /\A(?:number|constant)\z/ ? 0 : $SAME_WRITE);
}

# A lock is taken to be held up to the last unlock that comes, in the text, before the next lock.
sub _find_locks ($self, $calls) {
    my $locked = $self->{locked};
    for my $call (grep { defined $_->{name} } @$calls) {
        if    ($call->{name} =~ $UNLOCKS) { $locked->[-1]{end} = $call->{first} if @$locked }
        elsif ($call->{name} =~ $LOCKS && (!@$locked || $locked->[-1]{end})) {
            push @$locked, {call => $call};
        }
    }
    return;
}

# The call that took the lock which is held at a node, if any.
sub lock_at ($self, $node) {
    my $at     = $node->{first};
    my $locked = first { $at > last_of($_->{call}) && $at <= ($_->{end} // 0) } @{$self->{locked}};
    return $locked && $locked->{call};
}

sub at ($self, $node) {
    my $kind = $node->{kind};
    my @uses =
          $kind eq 'call'                         ? _of_call($self, $node)
        : $kind eq 'start' || $kind eq 'transfer' ? _of_start($self, $node)
        : $self->{bits}{$node}                    ? _of_access($self, $node)
        :                                           return;
    push @uses, map { _indirect($self, $_) } @uses;
    return @uses if !$self->lock_at($node);
    return map { +{%$_, effects => _shared($_->{effects})} } @uses;
}

sub _shared ($effects) {
    return {map { $_ => $effects->{$_} & $WRITE ? $READ | $SHARED_WRITE : $effects->{$_} } keys %$effects};
}

# ---- Objects and pointers ----

sub _of_access ($self, $node) {
    my ($use, $type) = ($self->of_object($node, {'' => $self->{bits}{$node}}), $node->{type});
    $use->{effects} = _shared($use->{effects}) if $type->{is_atomic} || $type->{is_volatile};
    return $use;
}

sub of_object ($self, $node, $effects) {
    my ($outer, $field, $is_subscripted) = outermost($node);
    my $pointer = pointer_of($outer);
    my ($base, %way) = $pointer ? base_of($pointer) : $outer;
    my $goes_past = $way{is_shifted} || $outer->{kind} eq 'element' && !is_null($outer->{right});
    my %within;
    $within{/\Adeep / ? "deep $field" : $field} |= $effects->{$_} for $field ? keys %$effects : ();
    return {
        sources => [$self->{sources}->of_object($node)],
        effects => $field                      ? \%within : $effects,
        extent  => $node->{kind} eq 'variable' ? 'whole'  : $node->{type}{of}
            && $node->{kind} ne 'member' ? 'row' : 'exact',
        object     => $node,
        base       => $base,
        is_pointed => !!$pointer,
        is_offset  => $goes_past || $is_subscripted,
        goes_past  => $goes_past,
    };
}

# A struct that ends in an array may be longer than its type.
sub _has_sure_size ($type) {
    return 0 if is_void($type) || $type->{kind} eq 'unknown';
    return
           $type->{length}
        && $type->{bound}
        && (@{$type->{bound}} != 1 || $type->{bound}[0]{text} !~ /\A[01]\z/)
        if $type->{of};
    return 1 if !is_record($type);
    my $final = named_members($type) && $type->{record}{members}[-1] or return 0;
    return !$final->{type}{of} || _has_sure_size($final->{type});
}

# $is_single says that only the object which it points to is used.
sub _of_pointer ($self, $pointer, $effects, $is_single) {
    my $node   = without_casts($pointer);
    my $object = $node->{type}{of} ? $node : $node->{kind} eq 'address' && $node->{operand};
    return $self->of_object($object, $effects)
        if $object
        && ($object->{kind} eq 'variable'
        || ($is_single || $object->{type}{of}) && _has_sure_size($object->{type}));
    $is_single &&= $node->{type}{to} && _has_sure_size($node->{type}{to});
    my ($base, %way) = base_of($pointer);
    my $extent = $node->{section} ? 'section' : $is_single ? 'exact' : 'open';
    return {
        sources   => [$self->{sources}->of_pointer($base)],
        effects   => $effects,
        extent    => $extent,
        pointer   => element_of($node->{type}) ? $node : $pointer,
        base      => $base,
        is_offset => $way{is_shifted},
        goes_past => $way{is_shifted} || $extent ne 'exact',
    };
}

# A struct is copied, so only what it points to is used.
sub _of_value ($self, $node, $effects, $is_single) {
    return if $node->{kind} eq 'type' || without_casts($node)->{kind} eq 'string' || is_null($node);
    return _of_pointer($self, $node, $effects, $is_single) if element_of($node->{type});
    my %deep = map { $_ => $effects->{$_} } grep { /\Adeep / } keys %$effects;
    return %deep && slots_of($node->{type}) ? {%{$self->of_object($node, \%deep)}, is_indirect => 1} : ();
}

# The function's own pointers that it has stored where a use goes on through them.
sub _indirect ($self, $use) {
    return if !deep_bits($use->{effects}, '');
    my (@pending, @uses, %is_seen) = map { [$_, undef] } @{$use->{sources}};
    while (my ($holder, $bits) = @{pop(@pending) // []}) {
        my $root = $holder->{root} // $holder;
        next if $is_seen{$root->{key}}++;
        for my $source ($self->{sources}->contents($root)) {
            next
                if $holder->{root}
                && $holder->{hop}
                && $source->{stored_at}
                && $holder->{hop} ne $source->{stored_at};
            next if $holder->{root} && $source->{stored_under} eq $holder->{key} =~ s/ in .*//sr;
            my $reached = $bits // deep_bits($use->{effects}, $holder->{root} ? '' : $source->{stored_at})
                or next;
            push @pending, [$source, $reached] if !$source->{root};
            push @uses,
                {
                sources     => [$source],
                effects     => {'' => $reached & ~$SAME_WRITE},
                extent      => 'open',
                is_indirect => 1,
                goes_past   => 1,
                %{$use}{qw(call argument)}
                };
        }
    }
    return @uses;
}

# ---- Calls ----

# The item of the file's gear that a goto names, if no other gear takes part.
sub _sole_gear ($program, $call) {
    return
        if (any { $_->{next} } @{$call->{arguments}}) || any { $call->{clauses}{$_} } qw(on_failure finally);
    my $item = (($call->{target}{gear} // return)->{definition} // return)->{item};
    $program->parse_body($item);
    return $item;
}

sub _of_start ($self, $node) {
    my $gear = _sole_gear($self->{program}, $node->{call})
        // return
        map { _of_value($self, $_, {'' => $READ | $WRITE, 'deep ' => $READ | $WRITE}, 0) }
        @{$node->{operands}};
    my ($summary, $parameters, @uses) =
        (summary_of_uses($self->{program}, $gear), $gear->{function}{parameters});
    my %given = map { $parameters->[$_]{parameter}{number} => $summary->{parameters}[$_] }
        grep { $parameters->[$_]{parameter} } keys @$parameters;
    for my $argument (@{$node->{call}{arguments}}) {
        my ($number, $mode) = @{$argument->{parameter}}{qw(number mode)};
        my %effects = %{($given{$number} // {effects => {}})->{effects}};
        $effects{''} |= $mode eq 'in' ? $READ : $READ | $WRITE if $mode ne 'value';
        push @uses, _of_value($self, $argument->{node}, \%effects, 0);
    }
    return @uses, _of_globals($summary);
}

sub _of_call ($self, $call) {
    my $callee = defined_callee($self->{program}, $call);
    my @uses   = $callee ? _of_known($self, $call, $callee) : _of_unknown($self, $call);
    $_->{call} = $call for @uses;
    return @uses;
}

sub _of_known ($self, $call, $callee) {
    my ($summary, @uses) = summary_of_uses($self->{program}, $callee);
    while (my ($at, $argument) = each @{$call->{arguments}}) {
        my $given = $summary->{parameters}[$at] // {effects => {'' => $READ | $WRITE}, goes_past => 1};
        push @uses,
            map { +{%$_, argument => $argument} }
            _of_value($self, $argument, {%{$given->{effects}}}, !$given->{goes_past});
    }
    return @uses, _of_globals($summary);
}

sub _of_globals ($summary) {
    return map {
        +{
            sources     => [$_->{source}],
            effects     => {%{$_->{effects}}},
            extent      => 'whole',
            is_indirect => 1,
            is_global   => 1
        }
    } @{$summary->{globals}}{sort keys %{$summary->{globals}}};
}

# The C library follows no pointer that it finds in memory. An element that is a struct is taken to be meant alone.
sub _of_unknown ($self, $call) {
    my $name       = $call->{name} // '';
    my $declared   = $call->{callee}{symbol}                 && $call->{callee}{symbol}{item};
    my $is_library = $name =~ /\A(?:__|gears_)/ || $declared && $declared->{tokens}[0]{system};
    my @given      = (
        touched_pointers($call),
        map      { +{pointer => $_, writes => 1} }
            grep { !$is_library && is_record($_->{type}) } @{$call->{arguments}}
    );
    my @uses;
    for my $each (@given) {
        my ($node, $factors) = @{$each}{qw(pointer factors)};
        my $type    = element_of(without_casts($node)->{type}) // element_of($node->{type}) // $node->{type};
        my $bits    = $READ | ($each->{writes} || $name =~ /\Agears_/ ? $WRITE : 0);
        my $effects = {'' => $bits, !$is_library && slots_of($type) ? ('deep ' => $READ | $WRITE) : ()};
        my $is_single =
              $factors
            ? @$factors == 1 && $factors->[0]{kind} eq 'measure' && !$factors->[0]{of}{of}
            : ($each->{elements} // 0) == 1 || is_record($type) && without_casts($node)->{kind} eq 'address';
        $effects = _shared($effects) if $name =~ $SHARES || !$is_library && is_for_sharing($type);
        push @uses, map { +{%$_, argument => $node} } _of_value($self, $node, $effects, $is_single);
    }
    return @uses, map { _of_stream($self, $name, $_) } @{$call->{arguments}};
}

# The order of output is left open, but not that of input, nor the end of a stream.
sub _of_stream ($self, $name, $node) {
    return if (((element_of($node->{type}) // return)->{record} // return)->{tag} // '') ne '_IO_FILE';
    my $bits = $name =~ /printf|put[sc]|write|flush/ ? $READ : $READ | $WRITE | $SAME_WRITE;
    return {%{_of_pointer($self, $node, {'' => $bits}, 1)}, argument => $node};
}

# ---- Summaries. Functions may call each other in a circle, so theirs grow together until none changes. ----

sub summary_of_uses ($program, $item) {
    return $item->{function}{use_summary} if $item->{function}{use_summary};
    my @items = _gather($program, $item);
    for (my $has_grown = 1; $has_grown;) {
        $has_grown = grep { _sum_up(uses_in($program, $_)) } @items;
    }
    return $item->{function}{use_summary};
}

# The functions that have no summary yet, callees first.
sub _gather ($program, $item) {
    my $function = $item->{function};
    return if $function->{use_summary};
    $function->{use_summary} =
        {parameters => [map { +{effects => {}} } @{$function->{parameters}}], globals => {}};
    return (map { _gather($program, $_) } _used_by($program, $function)), $item;
}

sub _used_by ($program, $function) {
    my $effects = function_effects($function);
    return (map { defined_callee($program, $_) } @{$effects->{calls}}),
        map { _sole_gear($program, $_) } @{$effects->{starts}};
}

# Gives whether the summary has grown.
sub _sum_up ($self) {
    my ($function, $summary) = ($self->{item}{function}, $self->{item}{function}{use_summary});
    my %given =
        map { $function->{parameters}[$_] => $summary->{parameters}[$_] } keys @{$function->{parameters}};
    my $before = _size($summary);
    $summary->{is_deep} ||=
        any { $_->{function}{use_summary}{is_deep} } _used_by($self->{program}, $function);
    for my $use (map { $self->at($_) } $self->nodes) {
        my $bits = all_bits($use->{effects}) or next;
        for my $source (@{$use->{sources}}) {
            $summary->{is_deep} = 1 if $source->{class} =~ /\A(?:load|other)\z/;
            _note($_, {map { $_ => $bits & ~$SAME_WRITE } '', 'deep '}, 1)
                for $source->{key} eq 'anything' ? values %given : ();
            my $entry = _entry($summary, \%given, $source) // next;
            if ($source->{root}) { _note($entry, {"deep $source->{hop}" => $bits & ~$SAME_WRITE}, 0) }
            else {
                my $kept = $use->{is_offset} || $source->{is_shifted} ? ~$SAME_WRITE : ~0;
                _note(
                    $entry,
                    {map { $_ => $use->{effects}{$_} & $kept } keys %{$use->{effects}}},
                    $use->{goes_past} || $source->{is_shifted}
                );
            }
        }
    }
    return _size($summary) != $before;
}

sub _entry ($summary, $given, $source) {
    my $root   = $source->{root} // $source;
    my $symbol = $root->{symbol} // return;
    return $given->{$symbol} if $root->{class} eq 'entry' || is_record($symbol->{type}) && $given->{$symbol};
    return                   if $symbol->{storage} ne 'static' || $symbol->{is_thread_local};
    return
        if $symbol->{item}  && $symbol->{item}{tokens}[0]{system}
        || !$source->{root} && innermost($symbol->{type})->{is_const};
    return $summary->{globals}{$root->{key}} //= {source => {%$root, is_shifted => 0}, effects => {}};
}

sub _note ($entry, $effects, $goes_past) {
    $entry->{effects}{$_} |= $effects->{$_} for keys %$effects;
    return $entry->{goes_past} ||= $goes_past ? 1 : 0;
}

sub _size ($summary) {
    my @entries = (@{$summary->{parameters}}, values %{$summary->{globals}});
    return reduce { $a + $b } $summary->{is_deep} ? 1 : 0,
        map { ($_->{goes_past} // 0, values %{$_->{effects}}) } @entries;
}

1;
