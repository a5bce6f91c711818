package Gears::Analysis::Origins;

# Tells where a pointer comes from, where one function's text shows it. An origin is a hash:
#   kind       `local` (a local variable or compound literal) or `data` (a data gear)
#   name       of the variable, if it has one
#   parameter  the parameter with a mode that it points into, if any
#   is_new     `new` made it
#   is_literal it is a compound literal
#   is_cast    the user has cast it
# A pointer variable has an origin only if all that is ever assigned to it agrees, so no answer is a guess.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Type;

my %RULE = (
    variable => \&_variable,
    address  => sub ($node) { _storage($node->{operand}) },
    offset   => sub ($node) { of($node->{pointer}) },
    section  => sub ($node) { of($node->{base}) },
    new      => sub ($node) { +{kind => 'data', is_new => 1} },
    choice   => sub ($node) {
        @{$node->{origins} //= [map { +{%$_, is_new => 0} } _first(map { of($_) } @{$node->{branches}})]};
    },
    cast    => \&_cast,
    call    => \&_call,
    list    => \&_aggregate,
    literal => \&_aggregate,
);

sub of ($node) {
    return _storage($node) if Gears::Front::Type::kind($node->{type}) eq 'array';
    my $rule = $RULE{$node->{kind}} or return;
    return $rule->($node);
}

# The origin of the address of an lvalue.
sub _storage ($node) {
    $node = $node->{base}                     if $node->{kind} eq 'member';
    return of($node->{pointer})               if $node->{kind} eq 'element';
    return {kind => 'local', is_literal => 1} if $node->{kind} eq 'literal';
    return                                    if !$node->{symbol} || !$node->{symbol}{is_automatic};
    return {kind => 'local', name => $node->{symbol}{name}};
}

sub _first (@origins) {
    return ((grep { $_->{kind} eq 'local' } @origins), @origins)[0] // ();
}

sub _variable ($node) {
    my $symbol    = $node->{symbol};
    my $parameter = $symbol->{parameter};
    return {kind => 'data', name => $symbol->{name}, parameter => $parameter}
        if $parameter && $parameter->{element};
    if (!$symbol->{origins}) {
        $symbol->{origins} = [];
        $symbol->{origins} = [_assigned_origin($symbol)];
    }
    return @{$symbol->{origins}};
}

# A struct's members may change unseen, so only a pointer variable is followed.
sub _assigned_origin ($symbol) {
    return if !$symbol->{assigned} || Gears::Front::Type::kind($symbol->{type}) ne 'pointer';
    my @values  = grep { $_->{kind} ne 'null' && !_is_step($_, $symbol) } @{$symbol->{assigned}};
    my @origins = map  { of($_) } @values;
    return if !@origins || @origins != @values || grep { $_->{kind} ne $origins[0]{kind} } @origins;
    my $origin = {name => $symbol->{name}, %{$origins[0]}};
    delete $origin->{parameter} if grep { ($_->{parameter} // 0) != ($origin->{parameter} // 0) } @origins;
    $origin->{is_new}  = !grep { !$_->{is_new} } @origins;
    $origin->{is_cast} = grep  { $_->{is_cast} } @origins;
    return $origin;
}

sub _is_step ($value, $symbol) {
    return $value->{kind} eq 'offset' && ($value->{pointer}{symbol} // 0) == $symbol;
}

sub _cast ($node) {
    return if Gears::Front::Type::kind($node->{type}) ne 'pointer';
    return map { +{%$_, is_cast => 1} } of($node->{operand});
}

# Whether it is a call of the runtime that gives a data gear.
sub gives_data_gear ($node) {
    return scalar(($node->{name} // '') =~ /\Agears_(?:wrap_at|new_at|map_file)\z/);
}

sub _call ($node) {
    return if !gives_data_gear($node);
    my @wrapped = $node->{name} eq 'gears_wrap_at' && @{$node->{arguments}} ? of($node->{arguments}[0]) : ();
    return _first({kind => 'data'}, @wrapped);
}

sub _aggregate ($node) {
    return _first(grep { $_->{kind} eq 'local' } map { of($_) } @{$node->{items}});
}

1;
