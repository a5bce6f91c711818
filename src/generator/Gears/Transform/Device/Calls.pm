package Gears::Transform::Device::Calls;

# Lowers calls for a device: those of the file's functions, of the C library, of built-ins and of Gears.
# These are methods of Lowering, which describes the result.

use Gears::Front::Pragmas;

use List::Util qw(any reduce);

use Gears::Front::Semantics::Layout       qw(size_of);
use Gears::Front::Semantics::Library      qw(library_entry library_type);
use Gears::Front::Semantics::Problems     qw(refuse reject);
use Gears::Front::Semantics::Types        qw(basic common_type element_of is_floating is_integer is_pointer);
use Gears::Front::Tree                    qw(node);
use Gears::Transform::Device::Conversions qw(binary converted number sequenced stored temporary);

my ($INT, $SIZE, $VOID) = map { basic($_) } 'int', 'unsigned long', 'void';

# By the `meaning` that Builtins gives a call.
my %RULE = (
    hint        => \&_hint,
    overflow    => \&_overflow,
    nothing     => sub ($l, $call) { converted(number($call->{token}, $INT, 0), $VOID) },
    assert      => sub ($l, $call) { $l->assert_call($call) },
    is_constant => sub ($l, $call) { $l->value($call) },
);

sub call ($l, $call) {
    my $callee = $call->{callee};
    $callee = $callee->{chosen} // $callee->{operand} while $callee->{chosen} || $callee->{kind} eq 'address';
    my ($token, $name) = ($callee->{token}, $call->{name} // $callee->{token}{text});
    return $l->value($call)                     if defined $call->{value};
    return $l->place($call->{chosen})           if $call->{chosen};
    return $RULE{$call->{meaning}}->($l, $call) if $call->{meaning};
    refuse($token, 'call through a function pointer')
        if $callee->{kind} ne 'function' && $callee->{kind} ne 'undeclared';
    return $l->index_call({token => $token, operand => $call->{arguments}[0]})
        if $name eq 'gears_index' && @{$call->{arguments}};
    my @arguments = map { $l->value($_) } @{$call->{passed} // $call->{arguments}};
    my $entry     = $call->{entry} // _library_entry($l, $name);
    return _library_call($token, $entry, @arguments) if $entry;
    my $symbol = $l->symbol($callee->{symbol} // reject($token, "'$name' is not declared"), $token);

    # One that cannot be translated is refused only if the kernel turns out to run it.
    if ($symbol->{source}{function} && $symbol->{type}{ending} ne '...') {
        my $parameters = $l->parameters($symbol);
        reject($token, "'$name' is given the wrong number of arguments") if @arguments != @$parameters;
        @arguments = map { converted($arguments[$_], $parameters->[$_]{type}) } keys @arguments;
    }
    return node(call => $token, type => $call->{type}, symbol => $symbol, arguments => \@arguments);
}

# The program's own function of that name comes first.
sub _library_entry ($l, $name) {
    my $entry = library_entry($name) // return;
    return (any { defined $_->{body} && !$_->{tokens}[-1]{system} }
            $l->{program}->unit->items_declaring($name)) ? undef : $entry;
}

sub _library_call ($token, $entry, @arguments) {
    my @names = @{$entry->{parameters}};
    reject($token, "'$entry->{name}' is given the wrong number of arguments") if @arguments != @names;
    my @real_types = map { $arguments[$_]{type} } grep { $names[$_] eq 'real' } keys @names;
    my $real       = reduce { common_type($a, $b) } basic('float'),
        map { is_floating($_) ? $_ : basic('double') } @real_types;

    # A pointer keeps its own type here, which shows whether the bytes behind it hold pointers.
    for my $at (grep { $names[$_] ne 'void *' || !is_pointer($arguments[$_]{type}) } keys @names) {
        $arguments[$at] =
            converted($arguments[$at], $names[$at] eq 'real' ? $real : library_type($names[$at]));
    }
    return node(builtin => $token, type => $entry->{result}, entry => $entry, arguments => \@arguments);
}

sub _hint ($l, $call) {
    my ($first, @hints) = map { $l->value($_) } @{$call->{arguments}};
    return sequenced((grep { $_->{kind} ne 'number' } @hints), converted($first, $call->{type}));
}

# The forms such as __builtin_uaddl_overflow first convert their operands to the type of the result.
sub _overflow ($l, $call) {
    my ($token, $name) = ($call->{callee}{token}, $call->{name} =~ s/_[su]?(add|sub|mul)l*_/_${1}_/r);
    my ($one, $other, $result) = map { $l->value($_) } @{$call->{arguments}};
    my $type = $result->{type}{to};
    reject($token, "'$call->{name}' needs two integers and a pointer to one")
        if !$type || any { !is_integer($_) } $one->{type}, $other->{type}, $type;
    ($one, $other) = map { converted($_, $type) } $one, $other if $call->{name} ne $name;
    my @operands = map { ($_, number($token, $INT, $_->{type}{is_unsigned} ? 0 : 1)) } $one, $other;
    return {%{_library_call($token, library_entry($name), @operands, $result)}, template_type => $type};
}

sub index_call ($l, $node) {
    my $dimension = converted($l->value($node->{operand}), $INT);
    reject($node->{token}, 'the dimension of gears_index must be 0, 1 or 2')
        if $dimension->{kind} eq 'number' && ($dimension->{value} < 0 || $dimension->{value} > 2);
    return node(index => $node->{token}, type => $SIZE, operand => $dimension);
}

# $dimension is the node of one that is no constant.
sub count_call ($l, $node, $dimension = undef) {
    my ($token, $pointer) = ($node->{token}, $node->{counted} // $node->{operand});
    my $has_rows = (element_of($pointer->{type}) // {})->{of};
    my $amount   = _amount($l, $node, $has_rows);
    return $amount if !$has_rows && !$dimension;
    my ($kept, $wanted) = map { temporary($token, $SIZE) } 1, 2;
    my $along = sub ($d) { $has_rows || $d ? $l->extent_of($kept, $pointer->{type}, $d) : $kept };
    return sequenced(stored($kept, $amount), $along->($node->{dimension} // 0)) if !$dimension;
    my $extent = number($token, $SIZE, 1);

    for my $d (0 .. $node->{rank} - 1) {
        my $is_wanted = binary($token, '==', $wanted, number($token, $SIZE, $d));
        $extent = node(
            conditional => $token,
            type        => $SIZE,
            condition   => $is_wanted,
            then        => $along->($d),
            else        => $extent
        );
    }
    return sequenced(stored($kept, $amount), stored($wanted, converted($l->value($dimension), $SIZE)),
        $extent);
}

# Rows are counted in bytes, since a block ends within one.
sub _amount ($l, $node, $has_rows) {
    my $token = $node->{token};
    return node(count => $token, type => $SIZE, symbol => $l->symbol($node->{counted}, $token))
        if $node->{counted};
    my $pointer = $l->value($node->{operand});
    reject($token, 'gears_count needs a pointer to a data gear') if !is_pointer($pointer->{type});
    my $bytes = node(count_at => $token, type => $SIZE, operand => $pointer);
    return $has_rows
        ? $bytes
        : binary($token, '/', $bytes, number($token, $SIZE, size_of($pointer->{type}{to}, $token)));
}

1;
