package Gears::Analysis::Bounds;

# Which accesses are checked, and against which section (see Bounds::Sources). It gives a list of functions:
# first the one asked about; then, for an iterated or __gpu gear, each that it gives a data gear to, at any
# depth. Each is a hash:
#   item
#   given    the positions of its parameters that some call gives a data gear
#   checks   {token, pointer, source, is_write}, with the `node` and `index` of the access (see Effects), or
#            with the `call` of an atomic built-in. It `is_direct` if the pointer is sure to be the start of
#            its section, with no cast, and `may_meet_gaps` if that may be a block
#   ranges   the same for each pointer of a memcpy, memmove or memset, with the `call` and its `length` node
#   calls    {call, callee, sources}, with a source or undef for each position that the callee is `given`
#   moves    {holder, value, source}: once `value` is evaluated, the holder takes that source's section, or none
#   holders  the sources that are not parameters, and `entries`, those that are
#   source_of   by symbol, the source of each variable that has one

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Analysis::Bounds::Sources;
use Gears::Analysis::Effects       qw(function_effects);
use Gears::Front::Semantics::Rows  qw(row_types);
use Gears::Front::Semantics::Types qw(is_void);
use Gears::Front::Tree             qw(nodes_in);

our @EXPORT_OK = qw(all_checks checked_functions is_indexed uses_index);

my $ATOMIC = qr/\A__(?:c11_atomic|atomic|sync)_(?!.*(?:lock_free|fence|synchronize))/;

# Whether it is a gear that asks for its index. CallGraph has analysed it.
sub uses_index ($item) {
    return $item->{function}{declaration}
        && ($item->{reach}{asks_index} || any { $_->{kind} eq 'index' } @{$item->{forms}});
}

# The same, or it is a __gpu gear.
sub is_indexed ($item) {
    my $declaration = $item->{function}{declaration} // return 0;
    return $declaration->{gear}{is_gpu} || uses_index($item);
}

sub all_checks (@functions) {
    return map { (@{$_->{checks}}, @{$_->{ranges}}) } @functions;
}

sub checked_functions ($program, $item) {
    return @{$item->{checked_functions} //= [_functions($program, $item)]};
}

# A function is looked at again when a call tells something new about its parameters.
sub _functions ($program, $item) {
    my @pending = my @functions = {item => $item, arguments => {}};
    my %of_item;
    while (my $function = shift @pending) {
        $function->{is_pending} = 0;
        $function->{sources} =
            Gears::Analysis::Bounds::Sources->new($program, @{$function}{qw(item arguments)});
        for my $call ($function != $functions[0] || is_indexed($item) ? _calls($function) : ()) {
            my $callee = $function->{sources}->callee($call) // next;
            $callee = $of_item{$callee} //= $functions[@functions] = {item => $callee, arguments => {}};
            push @pending, $callee
                if _learns($callee, $function->{sources}, $call) && !$callee->{is_pending}++;
        }
    }
    $_->{given} = _given($_) for @functions;
    @functions = ($functions[0], grep { @{$_->{given}} } @functions);
    _list($_, \%of_item) for @functions;
    _note_gaps(@functions)
        if any { $_->{parameter} && row_types($_->{type}) } map { $_->{parameter} } @{$functions[0]{entries}};
    return @functions;
}

# The gear has a parameter with rows, which any source but its other parameters may stand for.
sub _note_gaps (@functions) {
    for my $check (all_checks(@functions)) {
        my $symbol = $check->{source}{parameter};
        $check->{may_meet_gaps} = !$symbol || !$symbol->{parameter} || row_types($symbol->{type});
    }
    $_->{may_meet_gaps} = 1 for @functions;
    return;
}

sub _calls ($function) { return @{function_effects($function->{item}{function})->{calls}} }

# A call that gives no data gear goes to the function as it is, and so tells nothing.
sub _learns ($callee, $sources, $call) {
    my @facts = map { $sources->facts($_) } @{$call->{arguments}};
    return 0 if !any { $_->{is_traced} } @facts;
    my $has_learnt;
    while (my ($position, $facts) = each @facts) {
        $has_learnt = 1
            for grep { $facts->{$_} && !$callee->{arguments}{$position}{$_}++ } qw(is_traced is_shifted);
    }
    return $has_learnt;
}

sub _given ($function) {
    my ($arguments, $parameters) = ($function->{arguments}, $function->{item}{function}{parameters});
    return [
        grep { $arguments->{$_} && $arguments->{$_}{is_traced} && $parameters->[$_]{type}{to} }
            keys @$parameters
    ];
}

# A check may not leave a nested function or an OpenMP region, or change the form of a statement under a pragma.
sub _is_left_alone ($item) {
    my $tokens = $item->{tokens};
    return 1 if any { $_->{before} =~ /\#\s*pragma\s+(?:omp|acc)\b/ } @{$tokens}[$item->{body} .. $#$tokens];
    return $item->{reach}{touches_anything} && any { ($_->{form} // '') eq 'nested function' }
        nodes_in($item->{function}{body});
}

sub _list ($function, $of_item) {
    my $sources = delete $function->{sources};
    return @{$function}{qw(checks ranges calls moves holders entries)} = map { [] } 1 .. 6
        if _is_left_alone($function->{item});
    my @accesses =
        grep { !is_void($_->{node}{type}) } @{function_effects($function->{item}{function})->{accesses}};
    my @atomics = grep { ($_->{name} // '') =~ $ATOMIC && @{$_->{arguments}} } _calls($function);
    $function->{checks} = [
        map { _check($sources, $_) } (
            map { +{%{$_}{qw(token pointer node index write is_unsure)}, is_write => !!$_->{write}} }
                @accesses
        ),
        map {
            +{
                token    => $_->{token},
                pointer  => $_->{arguments}[0],
                call     => $_,
                is_write => $_->{name} !~ /load/
            }
        } @atomics
    ];
    $function->{ranges} = [map { _check($sources, $_) } map { _ranges($_) } _calls($function)];
    $function->{calls}  = [map { _call($sources, $of_item, $_) } %$of_item ? _calls($function) : ()];
    @{$function}{qw(holders moves)}     = $sources->holders_and_moves;
    @{$function}{qw(entries source_of)} = $sources->entries_and_variables;
    return;
}

sub _ranges ($call) {
    my ($operation) = ($call->{name} // return) =~ /\A(?:__builtin_)?mem(cpy|move|set)\z/ or return;
    my ($to, $from, $length) = @{$call->{arguments}};
    my %range = (token => $call->{token}, call => $call, length => $length // return);
    return ($operation eq 'set' ? () : {%range, pointer => $from, is_write => 0}),
        {%range, pointer => $to, is_write => 1};
}

sub _check ($sources, $check) {
    $check->{source}    = $sources->source($check->{pointer}) // return;
    $check->{is_direct} = !$sources->facts($check->{pointer})->{is_shifted};
    return $check;
}

sub _call ($sources, $of_item, $call) {
    my $callee  = $of_item->{$sources->callee($call) // return} // return;
    my @sources = map { scalar $sources->source($call->{arguments}[$_]) } @{$callee->{given}};
    return (any { $_ } @sources) ? {call => $call, callee => $callee, sources => \@sources} : ();
}

1;
