package Gears::Analysis::Footprints::Region;

# What a walk sees of the world outside its region: the indices, and the invariants (see Polynomials).
# A `base` is what a pointer points into: {symbol, parameter (if it has a mode), is_object}. It stands for what
# the variable points to as the region starts or, if it `is_object`, for the variable itself.
# Such a variable `is_named` if it can be spelt in front of the region.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any);

use Gears::Analysis::Footprints::Polynomials qw(difference invariant level_of newest plus product varying);
use Gears::Analysis::Footprints::Ranges      qw(fact);
use Gears::Analysis::Footprints::Values      qw(exactly is_tracked range_of);
use Gears::Analysis::Lifetimes;
use Gears::Front::Survey;
use Gears::Front::Semantics::Rows      qw(has_variable_size row_types);
use Gears::Front::Semantics::Types     qw(element_of innermost is_union is_void);
use Gears::Front::Tree                 qw(nodes_in pointer_of whole);
use Gears::Analysis::Footprints::Loops qw(sure_nodes);
use Gears::Analysis::Effects           qw(effects_of);

our @EXPORT_OK = qw(MOST_ELEMENTS);

my $IS_PURE = qr/\A(?:variable|number|constant|measure|index|member|element|dereference|binary|unary|cast)\z/;

# No memory is larger, and a launch with more indices is not proved.
sub MOST_ELEMENTS : prototype() { return 1 << 56 }

# $loop is a `for` of the item, or undef for a launch of its gear. %$changing are variables of the outside
# that the region may change.
sub new ($class, $program, $item, $loop, $changing) {
    my $self = bless {program => $program, item => $item, loop => $loop, changing => $changing}, $class;
    $self->{dimensions} = [map { _dimension($_) } 0 .. 2] if !$loop;
    return $self;
}

sub _dimension ($number) {
    my $first = invariant(first => dimension => $number, low => 0, high => MOST_ELEMENTS - 1);
    my $last  = plus(invariant(end => dimension => $number, low => 1, high => MOST_ELEMENTS), -1);
    my $index = varying(low => 0, high => MOST_ELEMENTS - 1, is_swept => 1, dimension => $number);
    newest($index)->{facts} = [fact(difference($index, $first)), fact(difference($last, $index))];
    return {value => exactly($index), atom => newest($index), last => $last};
}

sub _once ($self, $key, $kind, %fields) {
    return $self->{invariants}{"$kind $key"} //= invariant($kind, %fields);
}

sub index_value ($self, $number) {
    return if !defined $number;
    return exactly($self->_once($number, index => dimension => $number, low => 0, high => ~0))
        if $self->{loop};
    $self->{dimensions}[$number]{is_used} = 1;
    return $self->{dimensions}[$number]{value};
}

# For gears_index in a function that the gear calls.
sub asked_index ($self, $number) {
    return $self->index_value($number) if !$self->{loop} && defined $number && $number >= 0 && $number < 3;
    $_->{is_used} = 1 for @{$self->{dimensions} // []};
    return;
}

sub base ($self, $symbol) {
    my $parameter = $symbol->{parameter} && $symbol->{parameter}{element} && $symbol->{parameter};
    return $self->{bases}{$symbol} //= {symbol => $symbol, parameter => $parameter};
}

# The value that a variable from outside has as the region starts, or that a member of it has.
sub outer_value ($self, $symbol, $type, @path) {
    return {outer => $symbol, path => \@path} if $type->{record};
    if ($type->{to}) {
        $self->_note_size($symbol) if !@path;
        my $base = @path
            ? $self->{bases}{"$symbol @path"} //= {symbol => $symbol, path => \@path}
            : $self->base($symbol);
        return {base => $base, polynomial => {}, goals => []};
    }
    my ($low, $high) = is_tracked($type) ? range_of($type) : return;
    return exactly(
        $self->_once("$symbol @path", value => symbol => $symbol, path => \@path, low => $low, high => $high)
    );
}

sub _can_name ($self, $w, $symbol) {
    return !@{$w->{calls}} && !$self->{is_inner}{$symbol} if $self->{loop};
    return $symbol->{item} && $symbol->{item}{position} < $self->{item}{position};
}

# Whether a task may be given the address of a local, and so be writing it.
sub _may_lend_locals ($self) {
    my $item = $self->{item};
    return $item->{may_lend_locals} //= $item->{reach}{starts}
        && (Gears::Front::Survey::of($self->{program})->{is_called}{gears_wrap_at}
        || Gears::Analysis::Lifetimes::is_needed($item));
}

# A global, or a local whose address is taken. It is an invariant unless the walk shows that it may change.
sub global_value ($self, $w, $symbol) {
    my $type = $symbol->{type};
    return if !$self->_can_name($w, $symbol) || $self->{changing}{$symbol};
    return if $symbol->{storage} eq 'local' && $self->_may_lend_locals;
    return if $type->{is_volatile} || $type->{is_atomic} || $symbol->{is_thread_local};
    $self->{globals}{$symbol} = $symbol;
    return $self->outer_value($symbol, $type);
}

sub object ($self, $w, $symbol) {
    my $base = $self->{objects}{$symbol} //= {symbol => $symbol, is_object => 1};
    $base->{is_named} ||= $self->_can_name($w, $symbol);
    return {base => $base, polynomial => $self->_can_name($w, $symbol) ? {} : undef, goals => []};
}

# Lets the integers that a loop's start and first test are sure to read be invariants, if they can be read
# again before the loop.
sub offer_loads ($self) {
    my $loop    = $self->{loop};
    my $effects = effects_of($loop);
    my %moves   = map { $_->{symbol} => 1 } @{$effects->{changed}},
        grep { $_->{kind} eq 'declare' } nodes_in($loop);
    for my $part (grep { $loop->{$_} } qw(start condition)) {
        for my $node (grep { pointer_of(whole($_)) } sure_nodes($loop->{$part})) {
            $self->{offered}{$node} = $part
                if !any { $_->{kind} !~ $IS_PURE || $moves{$_->{symbol} // ''} } nodes_in($node);
        }
    }
    return;
}

sub loaded_value ($self, $w, $node, $pointer) {
    my ($part, $type) = ($self->{offered}{$node} // return, $node->{type});
    return if $self->{changing}{$node} || $w->{is_quiet} || $w->{may_synchronise} || !is_tracked($type);
    return if !$pointer || !$pointer->{polynomial} || level_of($pointer->{polynomial});
    return if any { $_->{is_write} } @{$w->{accesses}};
    push @{$self->{loads}}, {node => $node, is_repeated => $part eq 'condition'};
    my ($low, $high) = range_of($type);
    return exactly(invariant(load => node => $node, low => $low, high => $high));
}

# The globals and the loads that it has taken for invariants, and that the walk may have changed. A data gear
# holds no variable.
sub changed_invariants ($self, $w) {
    my @writes  = grep { $_->{is_write} } @{$w->{accesses}};
    my @objects = grep { !($_->{base} && $_->{base}{parameter}) } @writes;
    my @globals = grep {
        my $symbol = $_;
        !innermost($symbol->{type})->{is_const}
            && ($w->{may_synchronise} || any { _may_change($_, $symbol->{type}, $symbol) } @objects)
    } values %{$self->{globals}};
    my @loads = grep {
        my $type = $_->{node}{type};
        $_->{is_repeated} && ($w->{may_synchronise} || any { _may_change($_, $type, undef) } @writes)
    } @{$self->{loads} // []};
    return @globals, map { $_->{node} } @loads;
}

# By C's rules on the types through which an object may be written.
sub _may_change ($write, $held, $symbol) {
    return $write->{base}{symbol} == $symbol if $symbol && $write->{base} && $write->{base}{is_object};
    my $stored = $write->{write} && $write->{node}{type};
    return 1
        if !$stored
        || $held->{record}
        || $stored->{kind} !~ /\A(?:integer|floating|pointer)\z/
        || (any { ($_->{size} // 1) == 1 } $stored, $held)
        || any { $_->{kind} eq 'member' && is_union($_->{operand}{type}) } nodes_in($write->{node});
    return $stored->{kind} eq $held->{kind} && $stored->{size} == $held->{size};
}

# ---- Sizes ----

sub _identity ($type) { return $type->{record} // $type }

# Where the generator does not know an element's size, the C compiler does.
sub _note_size ($self, $symbol) {
    my $element = $symbol->{type}{to};
    return
        if !$self->_is_complete($element) || $element->{size} || $element->{result} || $element->{signature};
    return $self->{sized_by}{_identity($element)} //= [$symbol, 1] if !$element->{of};
    for (my $depth = 1; $self->{loop} && has_variable_size($element); $element = $element->{of}) {
        $self->{sized_by}{$element} //= [$symbol, $depth];
        $depth++;
    }
    return;
}

sub _is_complete ($self, $type) {
    return ($self->{program}->completed_at($type) // ~0) < $self->{item}{position};
}

sub size_value ($self, $type) {
    my ($symbol, $depth) = @{$self->{sized_by}{_identity($type)} // return};
    return exactly(
        $self->_once(
            "$symbol $depth", size => symbol => $symbol,
            depth => $depth,
            low   => 0,
            high  => MOST_ELEMENTS
        )
    );
}

# As in the stub, this counts bytes if the elements are void or of variable length.
sub _count ($self, $symbol) {
    return $self->_once($symbol, count => symbol => $symbol, low => 0, high => MOST_ELEMENTS);
}

# The bytes of a parameter with a mode, or undef. Those of a block include its gaps.
sub bytes_of ($self, $w, $symbol) {
    my $parameter = $symbol->{parameter};
    return $self->_count($symbol) if $parameter->{body_type} || is_void($parameter->{element});
    return $self->_once($symbol, bytes => symbol => $symbol, low => 0, high => MOST_ELEMENTS)
        if row_types($symbol->{type});
    my $size = $self->_is_complete($parameter->{element}) && $w->size_of($symbol->{type}{to}) or return;
    return product($self->_count($symbol), $size->{polynomial});
}

# For a parameter with rows; see Region::Shape.
sub shape_of ($self, $w, $symbol) {
    require Gears::Analysis::Footprints::Region::Shape;
    return $self->{shapes}{$symbol} //=
        Gears::Analysis::Footprints::Region::Shape->new($w, $symbol, $self->bytes_of($w, $symbol));
}

sub _extent ($self, $w, $symbol, $dimension) {
    my $shape = row_types($symbol->{type}) && $self->shape_of($w, $symbol) or return;
    return exactly($shape->extent($dimension) // (return), @{$shape->{goals}});
}

# The bytes that may be touched before and after the pointer that a base stands for.
sub room ($self, $w, $base) {
    return ({}, $self->bytes_of($w, $base->{symbol}) // return) if $base->{parameter};
    return if !$self->{loop} || $base->{is_object} || $base->{path};
    return map {
        $self->_once(
            $base, $_,
            symbol => $base->{symbol},
            low    => -2 * MOST_ELEMENTS,
            high   => 2 * MOST_ELEMENTS
        )
    } qw(before after);
}

# The count of any other pointer is a call, which is made early only if the loop's first test would make it.
sub count_value ($self, $w, $node) {
    my ($symbol, $dimension) = ($node->{counted}, $node->{dimension} // 0);
    return
        if $dimension eq '' || !$symbol && ($dimension || (element_of($node->{operand}{type}) // {})->{of});
    return $dimension || $symbol->{parameter}{body_type}
        ? $self->_extent($w, $symbol, $dimension)
        : exactly($self->_count($symbol))
        if $symbol;
    my ($test, $operand) = ($self->{loop} && $self->{loop}{condition}, $node->{operand});
    return if !$test || !$test->{right} || $test->{right} != $node || $test->{operator} =~ /[&|]/;
    my $pointer = $operand->{kind} eq 'variable' && $w->value($operand) or return;
    return
           if !$pointer->{polynomial}
        || %{$pointer->{polynomial}}
        || $pointer->{base}{symbol} != $operand->{symbol};
    return exactly(
        $self->_once(
            $node, length => symbol => $operand->{symbol},
            token => $node->{token},
            low   => 0,
            high  => MOST_ELEMENTS
        )
    );
}

1;
