package Gears::Analysis::Origins;

# The origins analysis: which parameter, `new` or variable a pointer comes from, as far as one function shows.
# An origin is a hash:
#   kind        data (a data gear), local (a local variable or a compound literal), static, or other
#   roots       every object that the pointer may point into, or undef if it may point anywhere
#   name        of the variable, if it has one
#   parameter   the parameter with a mode that it points into, if any
#   is_new      `new` made it
#   is_literal  it is a compound literal
#   is_cast     the user has cast it
# A root is the symbol of a variable, the node that makes a data gear or a compound literal, or
# {pointee_of}, which stands for whatever a parameter points to on entry.
#
# Errors are reported on the strength of `kind`, so a variable has one only if all that is ever assigned to
# it agrees. A `?:` has the kind of either arm that is local, or else of either that is a data gear.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first uniq);

use Gears::Front::Tree qw(children is_null nodes_in pointer_of whole without_casts);

our @EXPORT_OK = qw(origin_of origin_of_object base_of makes_data_gear stored_pointers);

my $MOST_ROOTS = 8;    # which keeps the time linear
my $ANYWHERE   = {kind => 'other'};
my $NOWHERE    = {kind => 'other', roots => []};

my %RULE = (
    variable    => \&_variable,
    address     => sub ($node) { origin_of_object($node->{operand}) },
    new         => sub ($node) { +{kind => 'data', is_new => 1, roots => [$node]} },
    call        => \&_call,
    assign      => sub ($node) { _either($node->{right}) },
    conditional =>
        sub ($node) { $node->{origin} //= _either($node->{then} // $node->{condition}, $node->{else}) },
    statements => sub ($node) { _either($node->{operand} // ()) },
    (map { $_ => \&_aggregate } qw(braces literal designated)),
);

sub origin_of ($node) {
    return $node->{symbol}{origin} // _variable($node) if $node->{kind} eq 'variable' && !$node->{type}{of};
    return $NOWHERE                                    if is_null($node);
    my ($base, %way) = base_of($node);
    return $ANYWHERE if $way{is_converted};
    my $rule   = $base->{type}{of} ? \&origin_of_object : $RULE{$base->{kind}} // return $ANYWHERE;
    my $origin = $rule->($base);
    return $way{is_cast} ? {%$origin, is_cast => 1} : $origin;
}

# The origin of the address of an lvalue.
sub origin_of_object ($node) {
    $node = whole($node);
    return origin_of($_) for pointer_of($node) // ();
    return {kind => 'static', roots => []} if $node->{kind} eq 'string';
    return {kind => 'local', roots => [$node], is_literal => 1} if $node->{kind} eq 'literal';
    my $symbol = $node->{kind} eq 'variable' ? $node->{symbol} : return $ANYWHERE;
    return {
        kind  => $symbol->{storage} eq 'static' ? 'static' : 'local',
        name  => $symbol->{name},
        roots => [$symbol]
    };
}

# The variable or other node that a pointer is worked out from by arithmetic and casts. Then the pairs
# is_shifted, is_cast and is_converted (by way of something that is not a pointer), where they hold.
sub base_of ($node) {
    my %way;
    until ((my $kind = $node->{kind}) eq 'variable') {
        if ($kind eq 'cast') {
            $way{is_cast} = 1 if !_gives_data_gear(without_casts($node));
            for (; $node->{kind} eq 'cast'; $node = $node->{operand}) {
                $way{is_converted} = 1 if !$node->{type}{to};
            }
        }
        elsif ($kind eq 'comma')                              { $node = $node->{right} }
        elsif ($kind eq 'step' || $kind eq 'section')         { $node = $node->{operand} }
        elsif ($kind eq 'assign' && $node->{operator} ne '=') { $node = $node->{left} }
        else  { ($node, $way{is_shifted}) = (_shifted_pointer($node) // last, 1) }
    }
    return ($node, %way);
}

# The p of p + i, of &p[i], and of an array inside p[i].
sub _shifted_pointer ($node) {
    return $node->{type}{to} && first { $_->{type}{to} || $_->{type}{of} } children($node)
        if $node->{kind} eq 'binary';
    return pointer_of(whole($node->{operand})) if $node->{kind} eq 'address';
    return $node->{type}{of} && pointer_of(whole($node));
}

sub _gives_data_gear ($node) {
    return $node->{kind} eq 'call' && ($node->{name} // '') =~ /\Agears_(?:wrap_at|new_at|map_file)\z/;
}

# Whether the node gives a data gear with memory of its own.
sub makes_data_gear ($node) {
    return $node->{kind} eq 'new' || _gives_data_gear($node) && $node->{name} ne 'gears_wrap_at';
}

# The pointers that a function's body puts in a variable or in memory, or casts, and so may meet again under
# another origin.
sub stored_pointers ($body) {
    return grep { $_->{type} && ($_->{type}{to} || $_->{type}{of}) && $_->{kind} ne 'new' } map {
              $_->{kind} eq 'braces'                          ? @{$_->{items}}
            : $_->{kind} eq 'assign'                          ? $_->{right}
            : $_->{kind} =~ /\A(?:declare|designated|cast)\z/ ? $_->{operand} // ()
            : ()
    } nodes_in($body);
}

sub _roots (@origins) {
    my @roots = uniq map { @{$_->{roots} // return} } @origins;
    return @roots > $MOST_ROOTS ? () : \@roots;
}

sub _either (@nodes) {
    my @origins = map { origin_of($_) } @nodes;
    my $chief   = (first { $_->{kind} eq 'local' } @origins) // (first { $_->{kind} eq 'data' } @origins)
        // $ANYWHERE;
    return {%$chief, is_new => 0, roots => scalar _roots(@origins)};
}

# Of a struct passed by value, only the addresses of locals that its braces hold are of interest.
sub _aggregate ($node) {
    my @items = $node->{items} ? @{$node->{items}} : $node->{operand};
    my $local = first { $_->{kind} eq 'local' }
        map { $_->{kind} eq 'designated' ? _aggregate($_) : origin_of($_) } @items;
    return $local ? {%$local, roots => undef} : $ANYWHERE;
}

sub _call ($node) {
    return {kind => 'data', roots => [$node]} if makes_data_gear($node);
    return $ANYWHERE                          if !_gives_data_gear($node);
    my $wrapped = _either($node->{arguments}[0] // ());
    return $wrapped->{kind} eq 'local' ? $wrapped : {kind => 'data', roots => $wrapped->{roots}};
}

# A variable that is reached again while its own origin is being worked out may point anywhere.
sub _variable ($node) {
    my $symbol = $node->{symbol};
    return $symbol->{origin} if $symbol->{origin};
    $symbol->{origin} = $ANYWHERE;
    my @on_entry =
        $symbol->{is_parameter}
        ? {kind => 'other', roots => [$symbol->{pointee} //= {pointee_of => $symbol}]}
        : ();
    my $parameter = $symbol->{parameter};
    return $symbol->{origin} =
        {%{$on_entry[0]}, kind => 'data', name => $symbol->{name}, parameter => $parameter}
        if $parameter && $parameter->{element};
    return $ANYWHERE if !$symbol->{type}{to} || $symbol->{storage} eq 'static' || $symbol->{is_addressed};
    my @values = grep { !is_null($_) && !_is_step($_, $symbol) } @{$symbol->{assigned} // []};
    return $symbol->{origin} = _agreed($symbol, @on_entry, map { origin_of($_) } @values);
}

sub _is_step ($value, $symbol) {
    return $value->{kind} eq 'binary' && (((_shifted_pointer($value) || return 0)->{symbol} // 0) == $symbol);
}

sub _agreed ($symbol, @origins) {
    my $origin = {name => $symbol->{name}, %{$origins[0] // $NOWHERE}, roots => scalar _roots(@origins)};
    return {kind => 'other', %{$origin}{roots}} if any { $_->{kind} ne $origin->{kind} } @origins;
    delete $origin->{parameter} if any { ($_->{parameter} // 0) != ($origin->{parameter} // 0) } @origins;
    $origin->{is_new}  = @origins && !any { !$_->{is_new} } @origins;
    $origin->{is_cast} = any              { $_->{is_cast} } @origins;
    return $origin;
}

1;
