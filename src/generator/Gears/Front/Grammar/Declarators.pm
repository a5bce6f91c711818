package Gears::Front::Grammar::Declarators;

# The part of a declaration that derives pointers, arrays and functions from the base type.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Grammar::Attributes qw(at_attribute attributes);
use Gears::Front::Semantics::Refusal    qw(refuse reject);
use Gears::Front::Grammar::Specifiers qw(qualifiers);
use Gears::Front::Tree       qw(node);
use Gears::Front::Semantics::Types      qw(array_of basic is_array is_integer is_void pointer_to qualified);
use Gears::Front::Semantics::Values     qw(is_number value_of);

# Gives {name, token, type}. An abstract declarator has no name.
sub declarator ($parser, $type, $is_parameter = 0) {
    attributes($parser);
    reject($parser->token, '__auto_type needs a plain name and an initializer')
        if $type->{kind} eq 'inferred' && !($parser->token->{kind} eq 'name' && $parser->at('=', 1));
    $type = qualified(pointer_to($type), qualifiers($parser)) while $parser->skips('*');
    return _nested($parser, $type, $is_parameter) if _at_nested($parser);
    my $token = $parser->token;
    my $name  = $token->{kind} eq 'name' && !at_attribute($parser) ? $parser->advance->{text} : undef;
    return {name => $name, token => $token, type => _suffixes($parser, $type, $is_parameter)};
}

sub _at_nested ($parser) { return $parser->at('(') && !$parser->at(')', 1) && !$parser->at_type(1) }

# What follows the parentheses binds first, so it is read before what they hold.
sub _nested ($parser, $type, $is_parameter) {
    my $inside = $parser->position + 1;
    $parser->skip_group;
    $type = _suffixes($parser, $type, 0);
    my $end = $parser->position;
    $parser->go_to($inside);
    my $declared = declarator($parser, $type, $is_parameter);
    $parser->expect(')');
    $parser->go_to($end);
    return $declared;
}

sub _suffixes ($parser, $type, $is_parameter) {
    return $parser->in_scope(sub { _function($parser, $type) }) if $parser->skips('(');
    return $type                                                if !$parser->at('[') || at_attribute($parser);

    # A parameter's first length means nothing, so it may be variable.
    my $length = $is_parameter ? do { $parser->skip_group; undef } : _length($parser);
    return array_of(_suffixes($parser, $type, 0), $length);
}

sub _length ($parser) {
    my $token  = $parser->expect('[');
    my $length = $parser->at(']') ? undef : value_of($parser->assignment);
    $parser->expect(']');
    return                                        if !$length;
    refuse($token, 'use a variable-length array') if !is_number($length);
    reject($token, 'the length of an array must be a whole number that is not negative')
        if !is_integer($length->{type}) || $length->{value} < 0;
    return $length->{value};
}

sub _function ($parser, $result) {
    my $type = {kind => 'function', result => $result, parameters => []};
    until ($parser->at(')')) {
        last if $type->{is_variadic} = $parser->skips('...');
        my $parameter = _at_bare_name($parser) ? _parameter_of($parser, basic('int')) : parameter($parser);
        push @{$type->{parameters}}, $parameter if !is_void($parameter->{type});
        $parser->define(name => $parameter->{name}, $parameter) if defined $parameter->{name};
        last                                                    if !$parser->skips(',');
    }
    $parser->expect(')');
    return $type;
}

sub _at_bare_name ($parser) { return $parser->text(1) =~ /\A[,)]\z/ && !$parser->at_type }

# In an old-style definition, the declarations between the list of names and the body give their types.
sub old_style_parameters ($parser, $function) {
    my %named = map { ($_->{name} // '') => $_ } @{$function->{parameters}};
    until ($parser->at('{')) {
        my $base = $parser->specifiers->{type};
        do {
            my $declared = _parameter_of($parser, $base);
            my $listed   = $named{$declared->{name} // ''}
                // reject($declared->{token}, 'expected a parameter');
            $listed->{type} = $declared->{type};
        } while $parser->skips(',');
        $parser->expect(';');
    }
    return;
}

sub parameter ($parser) { return _parameter_of($parser, $parser->specifiers->{type}) }

sub _parameter_of ($parser, $base) {
    my $declared = declarator($parser, $base, 1);
    attributes($parser);
    my $type = $declared->{type};
    $type =
        is_array($type) ? pointer_to($type->{of}) : $type->{kind} eq 'function' ? pointer_to($type) : $type;
    return node(object => $declared->{token}, name => $declared->{name}, type => $type, storage => 'local');
}

sub type_name ($parser) {
    my $declared = declarator($parser, $parser->specifiers->{type});
    reject($declared->{token}, "expected ')' before '$declared->{name}'") if defined $declared->{name};
    return $declared->{type};
}

1;
