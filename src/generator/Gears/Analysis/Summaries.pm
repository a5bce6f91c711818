package Gears::Analysis::Summaries;

# Sums up the effects of a statement or a function (see Effects), with those of all that it calls in the
# file, by the objects that they fall on (see Origins for these roots). A summary is a hash:
#   reads, writes   each maps a root to itself. `anything` stands for memory that cannot be told
#   folds           maps a root to {root, operators}, for the writes that only fold into it, such as `x += e`
#   starts          the names of the gears that it starts or goes to, and `anything` for a pointer to one
# A function's summary leaves out its own locals.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects       qw(effects_of function_effects);
use Gears::Analysis::Folds         qw(fold_of);
use Gears::Analysis::Origins       qw(origin_of);
use Gears::Front::Semantics::Types qw(callable element_of innermost);
use Gears::Front::Tree             qw(whole);

our @EXPORT_OK = qw(summary_of function_summary);

my $ANYTHING = 'anything';

sub summary_of ($program, @nodes) {
    my $effects = effects_of(@nodes);
    function_summary($program, $_) for map { _callee($program, $_) // () } @{$effects->{calls}};
    return _summed($program, $effects);
}

# Functions may call each other in a circle, so their summaries grow together until none changes.
sub function_summary ($program, $item) {
    my (@items, %size);
    _gather($program, $item, \@items);
    for (my $has_grown = @items; $has_grown;) {
        $has_grown = 0;
        for my $each (@items) {
            my $summary = $each->{summary} =
                _without_locals(_summed($program, function_effects($each->{function})));
            my $size = join ' ', map { scalar keys %$_ } @{$summary}{qw(reads writes starts)};
            $size .= ' ' . map { keys %{$_->{operators}} } values %{$summary->{folds}};
            $has_grown = $size{$each} = $size if $size ne ($size{$each} // '');
        }
    }
    return $item->{summary};
}

sub _empty () {
    return {map { $_ => {} } qw(reads writes folds starts)};
}

# Lists the functions that have no summary yet, callees first.
sub _gather ($program, $item, $items) {
    return if $item->{summary};
    $item->{summary} = _empty();
    _gather($program, $_, $items)
        for map { _callee($program, $_) // () } @{function_effects($item->{function})->{calls}};
    return push @$items, $item;
}

sub _callee ($program, $call) {
    my $item = defined $call->{name} && Gears::Analysis::CallGraph::meaning($program, $call->{name})->{item}
        or return;
    $program->parse_body($item);
    return $item->{function} && !$item->{error} ? $item : undef;
}

sub _without_locals ($summary) {
    for my $set (@{$summary}{qw(reads writes folds)}) {
        for my $key (grep { $_ ne $ANYTHING } keys %$set) {
            my $root = $set->{$key}{root} // $set->{$key};
            delete $set->{$key} if !$root->{pointee_of} && ($root->{storage} // '') ne 'static';
        }
    }
    return $summary;
}

# $how is reads, writes, or the operator of a fold.
sub _add ($summary, $how, @roots) {
    for my $root (@roots) {
        if    ($summary->{$how}) { $summary->{$how}{$root} = $root }
        elsif (!ref $root)       { $summary->{$_}{$root}   = $root for qw(reads writes) }
        else                     { ($summary->{folds}{$root} //= {root => $root})->{operators}{$how} = 1 }
    }
    return;
}

sub _roots ($pointer) { return @{$pointer && origin_of($pointer)->{roots} || [$ANYTHING]} }

sub _summed ($program, $effects) {
    my ($summary, %is_no_read) = _empty();
    $is_no_read{$_}++ for @{$effects->{addressed}};
    my @variables = map { +{%$_, roots => [$_->{symbol}]} } @{$effects->{changed}};
    my @elements  = map { +{%$_, roots => [_roots($_->{pointer})]} } @{$effects->{accesses}};

    # A plain assignment does not read its target, and a fold's read of it is part of the fold.
    for my $use (grep { $_->{write} } @variables, @elements) {
        my $write    = $use->{write};
        my $fold     = fold_of($write);
        my $operator = $fold && $fold->{operator};
        _add($summary, $operator // 'writes', @{$use->{roots}});
        _add($summary, reads => @{$use->{roots}}) if !$operator && $write->{operator} ne '=';
        $is_no_read{$use->{symbol} // whole($_)->{token}}++
            for $use->{symbol} ? $write : (), $fold ? @{$fold->{again}} : ();
    }
    _add($summary, reads => @{$_->{roots}}) for grep { !$_->{write} && !$is_no_read{$_->{token}} } @elements;
    _add($summary, reads => grep { !$_->{type}{of} && --$is_no_read{$_} < 0 } @{$effects->{named}});
    _add_call($program, $summary, $_) for @{$effects->{calls}};
    _add_start($summary, $_) for @{$effects->{starts}};
    _add($summary, $_, $ANYTHING)
        for (grep { $effects->{facts}{$_} } qw(touches_anything writes_unseen)) ? qw(reads writes) : ();
    return $summary;
}

sub _add_start ($summary, $call) {
    my $target = $call->{target};
    return $target->{is_exit}
        || ($summary->{starts}{$target->{gear} ? $target->{gear}{name} : $ANYTHING} = 1);
}

sub _add_call ($program, $summary, $call) {
    my $item = _callee($program, $call) // return _add_outside_call($program, $summary, $call);
    my ($parameters, $inner) = ($item->{function}{parameters}, $item->{summary});
    my %argument = map { $parameters->[$_] => $call->{arguments}[$_] } keys @$parameters;
    my $outside =
        sub ($root) { ref $root && $root->{pointee_of} ? _roots($argument{$root->{pointee_of}}) : $root };
    for my $how (qw(reads writes)) {
        _add($summary, $how, map { $outside->($_) } values %{$inner->{$how}});
    }
    for my $fold (values %{$inner->{folds}}) {
        _add($summary, $_, $outside->($fold->{root})) for keys %{$fold->{operators}};
    }
    return @{$summary->{starts}}{keys %{$inner->{starts}}} = values %{$inner->{starts}};
}

# The runtime touches no elements. The C library touches what its pointers point to, and writes unless they
# are to const. Any other function may touch anything.
sub _add_outside_call ($program, $summary, $call) {
    my $name = $call->{name} // '';
    return if $name =~ /\Agears_/;
    my $meaning = $name && Gears::Analysis::CallGraph::meaning($program, $name);
    return map { _add($summary, $_, $ANYTHING) } qw(reads writes)
        if !$meaning || $meaning->{item} || ($meaning->{fact} // '') eq 'calls_unknown';
    my $parameters = (callable($call->{callee}{type}) // {})->{parameters} // [];
    while (my ($at, $argument) = each @{$call->{arguments}}) {
        next if !element_of($argument->{type});
        my $element = element_of(($parameters->[$at] // $argument)->{type}) // next;
        _add($summary, $_, _roots($argument)) for 'reads', innermost($element)->{is_const} ? () : 'writes';
    }
    return;
}

1;
