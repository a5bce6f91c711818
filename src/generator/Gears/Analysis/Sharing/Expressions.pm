package Gears::Analysis::Sharing::Expressions;

# The values of expressions other than calls, and the accesses that they make. These are methods of Walk.
# A root is {kind, name, number}, and perhaps a `symbol`. Its kind is one of
#   cell        a local        parameter   a data gear        static   a global or a static local
#   behind      whatever a pointer points to that is the same for all indices. It may be `given_as`
#               a parameter of the gear's

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Sharing::Values qw(
    COMPARED INDEX LOADED OPAQUE PERIODIC REDUCED VARIES joined pointing_at shifted targets_of varying
    with_member
);
use Gears::Front::Semantics::Operators qw(is_comparison);
use Gears::Front::Semantics::Types     qw(element_of is_union);
use Gears::Front::Tree                 qw(children pointer_of);

my $DEEPEST_POINTER = 3;

my %RULE = (
    number      => sub ($,  $node) { +{by => 0, number => $node->{value}} },
    constant    => sub ($,  $node) { +{by => 0, number => $node->{symbol}{value}} },
    address     => sub ($w, $node) { _locate($w, $node->{operand}) },
    comma       => sub ($w, $node) { $w->value($node->{left}); $w->value($node->{right}) },
    index       => sub ($w, $) { $w->index_value },
    call        => 'call',
    variable    => \&_variable,
    binary      => \&_binary,
    unary       => \&_unary,
    cast        => \&_cast,
    conditional => \&_conditional,
    statements  => \&_statements,
    count       => \&_count,
    generic     => sub ($w, $node) { $node->{chosen}   ? $w->value($node->{chosen}) : _either($w, $node) },
    literal     => sub ($w, $node) { $node->{type}{of} ? _locate($w, $node)         : _either($w, $node) },
    (map { $_ => \&_either } qw(braces designated)),
    (map { $_ => \&_read } qw(element dereference member)),
    (map { $_ => \&_write } qw(assign step)),
    (
        map {
            $_ => sub ($, $) { varying(0) }
        } qw(string function measure offsetof unevaluated type function_name gear exit)
    ),
);

sub value ($w, $node) {
    my $rule = $RULE{$node->{kind}} // \&_other;
    return scalar $w->$rule($node);
}

sub index_value ($w) {
    $w->{uses_index} = 1;
    return varying(INDEX);
}

sub _either ($w, $node) {
    return joined(varying(0), map { $w->value($_) } children($node));
}

sub _other ($w, $node) {
    my @operands = $node->{operands} ? @{$node->{operands}} : children($node);
    $w->note(synchronises => 1) if $node->{kind} eq 'opaque';
    for my $operand (@operands) {
        my $symbol = $node->{kind} eq 'opaque' && $operand->{symbol};
        $w->lose($operand, $w->value($operand));
        $w->set($w->cell($symbol), varying(OPAQUE)) if $symbol && $symbol->{storage} eq 'local';
    }
    return varying(OPAQUE);
}

# The runtime looks an address up, so it must be given the data gear's own.
sub _count ($w, $node) {
    my $pointer = $node->{operand} ? $w->value($node->{operand}) : return varying(0);
    $w->lose($node, $pointer) if !any { $_->{root}{kind} eq 'cell' } targets_of($pointer);
    return varying($pointer->{by});
}

sub _statements ($w, $node) {
    $w->statement($node->{body});
    return $node->{operand} ? $w->value($node->{operand}) : varying(0);
}

# ---- Operators ----

sub _unary ($w, $node) {
    return ($w->test($node))[0] if $node->{operator} eq '!';
    my $value = $w->value($node->{operand});
    return {%$value, number => -$value->{number}} if $node->{operator} eq '-' && defined $value->{number};
    return varying($value->{by});
}

sub _operated ($operator, $type, $left, $right, $right_type) {
    if (my $element = element_of($type)) {
        ($left, $right) = ($right, $left) if element_of($right_type);
        return shifted($left, $right, $element, $operator eq '-' ? -1 : 1);
    }
    my ($x, $y, $by) = ($left->{number}, $right->{number}, $left->{by} | $right->{by});
    return {by => $by, number => $operator eq '+' ? $x + $y : $operator eq '-' ? $x - $y : $x * $y}
        if defined $x && defined $y && $operator =~ /\A[-+*]\z/;
    return varying(
        $by | ($operator =~ /\A[%&]\z/ && defined $y && $by & INDEX && !($by & COMPARED) ? PERIODIC : 0));
}

sub _binary ($w, $node) {
    my ($operator, $left, $right) = @{$node}{qw(operator left right)};
    return ($w->test($node))[0] if $operator eq '&&' || $operator eq '||' || is_comparison($operator);
    return _operated($operator, $node->{type}, $w->value($left), $w->value($right), $right->{type});
}

# An offset counts elements of one size.
sub _changes_size ($cast) {
    my @types = map { element_of($_->{type}) // return 0 } $cast, $cast->{operand};
    return 0 if any { $_->{kind} eq 'void' } @types;
    return ($types[0]{record} // $types[0]{size} // $types[0]) !=
        ($types[1]{record} // $types[1]{size} // $types[1]);
}

sub _cast ($w, $node) {
    my ($value, $type) = ($w->value($node->{operand}), $node->{type});
    return shifted($value, varying(0), {}) if $value->{targets}                    && _changes_size($node);
    return $value                          if !$value->{targets} || !$type->{rank} && $type->{kind} ne 'void';
    $w->lose($node, $value)                if $type->{rank};
    return varying($value->{by});
}

sub _conditional ($w, $node) {
    my ($test, @guards) = $w->test($node->{condition});
    my @values = map {
        my $arm = $node->{$_};
        $arm ? $w->under($test->{by}, $guards[$_ eq 'else'], sub { $w->value($arm) }) : $test
    } qw(then else);
    return joined(@values, varying($test->{by}));
}

# ---- Memory ----

sub root ($w, $kind, $symbol, $key = $symbol, %fields) {
    return $w->{roots}{$key} //=
        {kind => $kind, name => $symbol->{name}, symbol => $symbol, number => ++$w->{root_count}, %fields};
}

# Each declaration of a global has a symbol of its own.
sub _static ($w, $node) {
    my $symbol = $node->{symbol};
    return varying(OPAQUE) if $symbol->{is_thread_local};
    my $is_global = $symbol->{item} || !$symbol->{is_defined};
    my $root      = $w->root(static => $symbol, $is_global ? "global $symbol->{name}" : $symbol);
    $w->{instance}{mentions}{$node} = {root => $root, node => $node};
    return pointing_at($root);
}

# Gives the address of an lvalue. Any other value is put in a cell.
sub _locate ($w, $node) {
    my $kind = $node->{kind};
    return $node->{symbol}{storage} eq 'local' ? pointing_at($w->cell($node->{symbol})) : _static($w, $node)
        if $kind eq 'variable';
    return with_member(
        _locate($w, $node->{operand}),
        $node,
        any { is_union($_->{type}) } $node->{operand},
        @{$node->{path} // []}[0 .. $#{$node->{path} // []} - 1]
    ) if $kind eq 'member';
    return _locate($w, $node->{operand}) if $kind eq 'unary' && $node->{operator} =~ /real|imag/;
    my $pointer = pointer_of($node);
    if (!$pointer) {
        my $cell = $w->cell($node);
        $w->set($cell, $kind eq 'literal' ? _either($w, $node) : $w->value($node));
        return pointing_at($cell);
    }
    my $address = $pointer->{type}{kind} eq 'unknown' ? _locate($w, $pointer) : $w->value($pointer);
    return $kind eq 'element' ? shifted($address, $w->value($node->{right}), $node->{type}) : $address;
}

sub _variable ($w, $node) {
    my ($symbol, $type) = @{$node}{qw(symbol type)};
    return _read($w, $node) if $symbol->{storage} ne 'local' || $type->{of};
    my $cell = $w->cell($symbol);
    return $cell->{is_given} && !$type->{rank} ? _read($w, $node) : $w->get($cell);
}

sub _read ($w, $node) {
    my $address = _locate($w, $node);
    return $address if $node->{type}{of} || $node->{type}{result};
    _access($w, $node, $address, is_read => 1);
    return $w->loaded($address, $node->{type});
}

sub _access ($w, $node, $address, %how) {
    return $w->note(synchronises => 1) if $node->{type}{is_atomic} || $w->{is_under_pragma};
    return
        if !($address->{by} & REDUCED) && !any { $_->{root}{kind} ne 'cell' }
        values %{$address->{targets} // {}};
    return $w->note(node => $node, address => $address, %how);
}

# What an object of this type holds. No index may change what another reads, so memory is as its address.
sub loaded ($w, $address, $type) {
    my $by = $address->{by} | ($address->{by} & INDEX ? LOADED : 0) |
        ($type->{is_atomic} || $type->{is_volatile} ? OPAQUE : 0);
    my @targets = targets_of($address) or return varying($by | ($by & VARIES ? 0 : OPAQUE));
    my @values  = varying($by);
    for my $target (@targets) {
        my $root = $target->{root};
        push @values, $w->get($root)   if $root->{kind} eq 'cell';
        push @values, varying(REDUCED) if _is_reducer($root) && ($address->{by} & VARIES) != INDEX;
        push @values, _behind($w, $target)
            if $type->{to} && !($by & VARIES) && ($root->{kind} ne 'cell' || $root->{is_given});
    }
    my $value = joined(@values);
    return $type->{rank} ? varying($value->{by}) : $value;
}

sub _is_reducer ($root) {
    return $root->{kind} eq 'parameter' && $root->{symbol}{parameter}{mode} eq 'reduce';
}

sub _behind ($w, $target) {
    my ($root, $path) = @{$target}{qw(root path)};
    my $depth = 1 + ($root->{pointers} // 0);
    return varying(OPAQUE) if $depth > $DEEPEST_POINTER;
    my $name = {name => $root->{name}
            . ($root->{kind} eq 'parameter' || $root->{pointers} ? $path =~ s/\A\./->/r : $path)};
    return pointing_at(
        $w->root(
            behind => $name,
            "behind $root->{number}$path+" . ($target->{offset} // ''),
            pointers => $depth,
            given_as => $root->{is_given} && $path eq '' && $root->{parameter}
        )
    );
}

# Anything may be done through a pointer that is no longer followed.
sub lose ($w, $node, $pointer, %how) {
    my @targets = targets_of($pointer) or return;
    $w->set($_, varying(OPAQUE)) for grep { $_->{kind} eq 'cell' } map { $_->{root} } @targets;
    return $w->note(node => $node, address => $pointer, is_unseen => 1, %how);
}

sub _write ($w, $node) {
    my ($target, $right, $operator) = ($node->{left} // $node->{operand}, @{$node}{qw(right operator)});
    my ($type, $symbol) = ($target->{type}, $target->{kind} eq 'variable' && $target->{symbol});
    my $cell    = $symbol && $symbol->{storage} eq 'local' && $w->cell($symbol);
    my $address = $cell || _locate($w, $target);
    my $value   = $right ? $w->value($right) : {by => 0, number => 1};
    if ($operator ne '=') {
        my $old = $cell ? _variable($w, $target) : $w->loaded($address, $type);
        $value = _operated($right ? $operator =~ s/=\z//r : substr($operator, 1), $type, $old, $value, {});
    }
    if ($cell) {
        $w->set($cell, $value);
        return $operator eq '=' ? $value : $w->get($cell);
    }
    _access($w, $target, $address, write => $node, value => $value, is_read => $operator ne '=');
    $w->store($node, $address, $value);
    return $value;
}

sub store ($w, $node, $address, $value) {
    my @roots = map { $_->{root} } targets_of($address);
    $w->set($_, joined($value, varying($address->{by}))) for grep { $_->{kind} eq 'cell' } @roots;
    $w->lose($node, $value) if !@roots || any { $_->{kind} ne 'cell' } @roots;
    return;
}

1;
