package Gears::Analysis::Sharing::Calls;

# The values of calls, and what they do. These are methods of Walk.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Check::Uses     qw(uses_by_call);
use Gears::Analysis::Sharing::Values qw(INDEX LOADED OPAQUE ROUND joined key_of shifted targets_of varying);
use Gears::Front::Semantics::Types   qw(callable element_of innermost);

# These keep the time linear: past the first a function is given no constants, and past the second it is not run.
my ($MOST_EXACT_RUNS, $MOST_RUNS) = (8, 48);

my $SYNCHRONISES =
    qr/\A_*(?:atomic_|sync_|c11_atomic|pthread_|mtx_|cnd_|sem_|omp_|f(?:un)?lock|syscall\z|call_once\z)/;
my $IS_PURE = qr/\A(?:__builtin_(?!alloca|rdtsc|ia32_rd)|(?:str|mem)\w*(?:cmp|len|spn)\z|ato[fil]+\z)/;

sub call ($w, $node) {
    my $name = $node->{name} // '';
    return $w->index_value            if $name eq 'gears_index';
    return $w->value($node->{chosen}) if $node->{chosen};
    $w->value($node->{callee})        if !$name;
    my @arguments = map { $w->value($_) } @{$node->{arguments}};
    return $arguments[0] if $name =~ /\A__builtin_(?:assume_aligned|expect)\z/ && @arguments;
    return varying(0)    if $name eq '__builtin_prefetch';
    my $meaning =
        $name ? Gears::Analysis::CallGraph::meaning($w->{program}, $name) : {fact => 'calls_unknown'};
    my $item = $meaning->{item} // return _outside($w, $node, $meaning->{fact} // '', @arguments);
    my ($instance, $stands_in) = _instance($w, $item, @arguments);
    $w->note(call => $node, instance => $instance)          if $instance;
    return _outside($w, $node, 'calls_unknown', @arguments) if !$instance || $stands_in;
    $w->set($_, $w->get($_)) for _cells(@arguments);
    return $instance->{is_open} ? joined(varying(OPAQUE), @arguments) : $instance->{result} // varying(0);
}

sub _cells (@values) {
    return grep { $_->{kind} eq 'cell' } map { $_->{root} } map { targets_of($_) } @values;
}

sub _inexact ($value) {
    return $value->{targets} ? shifted($value, varying(ROUND), {}) : varying($value->{by} | ROUND);
}

# Gives the instance, and whether it only stands in for one that was not run.
sub _instance ($w, $item, @arguments) {
    $w->{program}->parse_body($item);
    return if !$item->{function} || $item->{error};
    my $runs = $w->{runs}{$item->{position}} //= {};
    @arguments = map { _inexact($_) } @arguments if keys %$runs >= $MOST_EXACT_RUNS || $w->{is_open}{$item};
    my $key = join ';', map { key_of($_) } @arguments, map { $w->get($_) } _cells(@arguments);
    return $runs->{$key}              if $runs->{$key};
    return ($w->{last_run}{$item}, 1) if keys %$runs >= $MOST_RUNS;
    my $instance = $w->{last_run}{$item} = $runs->{$key} = {item => $item};
    local ($w->{is_open}{$item}, $instance->{is_open}) = (1, 1);
    return $w->run($instance, $item->{function}{parameters}, \@arguments);
}

# A function of another file that is called for its effect may take a lock.
sub _outside ($w, $node, $fact, @arguments) {
    my ($name, $nodes) = ($node->{name} // '', $node->{arguments});
    my $synchronises =
        $name =~ $SYNCHRONISES || $fact eq 'calls_unknown' && ($node->{is_discarded} || $name =~ /lock/);
    my $is_pure =
        !$synchronises && $fact ne 'calls_unknown' && (!$fact || $name =~ $IS_PURE) && $name !~ /alloca|_rd/;
    my $by = $is_pure ? 0 : OPAQUE;
    $by |= ($_->{targets} ? $w->loaded($_, {rank => 1}) : $_)->{by} for @arguments;
    $by |= LOADED if $by & INDEX && any { $_->{targets} } @arguments;
    my %is_written = map { $_->{pointer} => $_->{writes} } $node->{callee} ? uses_by_call($node) : ();
    my $parameters = (callable($node->{callee}{type}) // {})->{parameters} // [];

    while (my ($at, $pointer) = each @arguments) {
        next if !$pointer->{targets};
        my $element  = element_of(($parameters->[$at] // $nodes->[$at])->{type});
        my $is_const = $element && innermost($element)->{is_const};
        if ($is_written{$nodes->[$at]}) {
            my @sources = map { $_ != $pointer && $_->{targets} ? $w->loaded($_, {}) : () } @arguments;
            my $value   = joined(varying($by), @sources);
            $w->note(
                node      => $nodes->[$at],
                address   => $pointer,
                write     => $node,
                value     => $value,
                is_unseen => 1
            );
            $w->store($node, $pointer, $value);
            next;
        }
        $w->set($_, varying($by)) for $is_const ? () : _cells($pointer);
        $w->note(node => $nodes->[$at], address => $pointer, is_unseen => 1, is_read => 1);
    }
    $w->note(synchronises => 1) if $synchronises;
    return varying($by | ($node->{type}{to} ? OPAQUE : 0));
}

1;
