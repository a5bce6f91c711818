package Gears::Front::Grammar::Initializers;

# Initializers. Designators and left-out braces are resolved here: an aggregate gets a `list` whose items
# are keyed by element index or member position. A `path` is the {list, position} of each level down to
# the subobject that comes next.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use List::Util             qw(max);
use Gears::Front::Semantics::Layout  qw(member_path);
use Gears::Front::Semantics::Refusal qw(refuse reject);
use Gears::Front::Tree    qw(node nodes_in);
use Gears::Front::Semantics::Types
    qw(basic holds_pointer is_aggregate is_array is_integer is_record is_union members_of size_of);
use Gears::Front::Semantics::Values qw(converted known_value);

my $LONGEST_RANGE = 65_536;

sub initializer ($parser, $type) {
    my $value = $parser->at('{') ? _braced($parser, $type) : _fitted($parser, $parser->assignment, $type);
    return $value if !is_array($type) || defined $type->{length};
    return {%$value, type => {%$type, length => 1 + max(-1, keys %{$value->{items}})}};
}

sub _list ($token, $type) { return node(list => $token, type => $type, items => {}) }

sub _is_text_for ($value, $type) {
    return $value->{is_string} && is_array($type) && is_integer($type->{of});
}

sub _fitted ($parser, $value, $type) {
    if (_is_text_for($value, $type)) {
        my ($units, $list) = ($value->{symbol}{initializer}{items}, _list($value->{token}, $type));
        $list->{items}{$_} = converted($units->{$_}, $type->{of})
            for grep { _has_position($type, $_) } keys %$units;
        return $list;
    }

    # GNU C lets one constant's value initialise another.
    my $known =
        $parser->is_static && (!is_array($value->{type}) || is_array($type)) && known_value($value);
    return {%$known, items => {%{$known->{items}}}}
        if $known && $known->{kind} eq 'list' && is_aggregate($type);
    reject($value->{token}, 'an array needs braces around its initializer') if is_array($type);
    return converted($known || $value, $type);
}

sub _braced ($parser, $type) {
    my $token = $parser->expect('{');
    size_of(is_array($type) ? $type->{of} : $type, $token);
    return _braced_scalar($parser, $token, $type) if !is_aggregate($type);
    my $root = _list($token, $type);
    my $path = [{list => $root, position => 0}];
    until ($parser->at('}')) {
        $path = _item($parser, $root, $path);
        last if !$parser->skips(',');
    }
    $parser->expect('}');
    return $root;
}

sub _braced_scalar ($parser, $token, $type) {
    my $zero  = node(number => $token, type => basic('int'), value => 0);
    my $value = $parser->at('}') ? converted($zero, $type) : initializer($parser, $type);
    $parser->skips(',');
    $parser->expect('}');
    return $value;
}

# Reads one item with its designators, and gives the path of the next.
sub _item ($parser, $root, $path) {
    my @designations = _designations($parser, $root->{type});
    return _value($parser, $path) if !@designations;
    $parser->skips('=');
    my $start = $parser->position;
    for my $designation (@designations) {
        my ($first, @rest) = @$designation;
        $path = [{list => $root, position => $first}];
        _descend($path, $_) for @rest;
        my ($list, $position) = @{$path->[-1]}{qw(list position)};
        $parser->go_to($start);
        _value($parser, $path);
        _check_repeatable($list->{items}{$position}) if @designations > 1;
    }
    return $path;
}

# The host evaluates a range's value once, and a device would for each element.
sub _check_repeatable ($value) {
    for my $node ($value ? nodes_in($value) : ()) {
        my $lends_memory = grep { holds_pointer($_->{type}) } @{$node->{arguments} // []};
        refuse($node->{token}, 'give a range a value that may have side effects; put it in a variable first')
            if $lends_memory || $node->{kind} eq 'assign' || $node->{kind} eq 'step';
    }
    return;
}

# The positions, level by level, of each subobject designated. Only a range gives more than one.
sub _designations ($parser, $type) {
    my @heads;
    if ($parser->skips('.') || ($parser->token->{kind} eq 'name' && $parser->at(':', 1))) {
        my $name    = $parser->expect_name;
        my @members = member_path($name, $type, $name->{text});
        $parser->skips(':');
        ($type, @heads) = ($members[-1]{type}, [map { $_->{position} } @members]);
    }
    elsif ($parser->at('[')) {
        @heads = map { [$_] } _range($parser, $type);
        $type  = $type->{of};
    }
    my @tails = @heads ? _designations($parser, $type) : ();
    return @heads if !@tails;
    my @designations;
    for my $head (@heads) {
        push @designations, map { [@$head, @$_] } @tails;
    }
    return @designations;
}

sub _range ($parser, $type) {
    my $token = $parser->expect('[');
    my $low   = $parser->integer_constant->{value};
    my $high  = $parser->skips('...') ? $parser->integer_constant->{value} : $low;
    $parser->expect(']');
    reject($token, 'this designator is outside the array')
        if !is_array($type) || $low < 0 || $high < $low || !_has_position($type, $high);
    refuse($token, "initialise a range of more than $LONGEST_RANGE elements")
        if $high - $low >= $LONGEST_RANGE;
    return $low .. $high;
}

sub _has_position ($type, $position) {
    return $position < (is_array($type) ? $type->{length} // $position + 1 : @{$type->{record}{members}});
}

sub _type_at ($place) {
    my $type = $place->{list}{type};
    return is_array($type) ? $type->{of} : (members_of($type))[$place->{position}]{type};
}

sub _set ($place, $value) {
    my $list = $place->{list};
    $list->{items} = {} if is_union($list->{type});
    return $list->{items}{$place->{position}} = $value;
}

sub _descend ($path, $position) {
    my $place = $path->[-1];
    my $list  = $place->{list}{items}{$place->{position}};
    $list = _set($place, _list($place->{list}{token}, _type_at($place)))
        if !$list || $list->{kind} ne 'list';
    push @$path, {list => $list, position => $position};
    return;
}

sub _value ($parser, $path) {
    my $place = $path->[-1];

    # The host's compiler warns of the excess.
    if (!_has_position($place->{list}{type}, $place->{position})) {
        $parser->at('{') ? $parser->skip_group : $parser->assignment;
        return $path;
    }
    if ($parser->at('{')) {
        _set($place, _braced($parser, _type_at($place)));
        return _advanced($path);
    }
    my $value = $parser->assignment;
    if (@$path == 1 && $place->{position} == 0 && _is_text_for($value, $place->{list}{type})) {
        $place->{list}{items} = _fitted($parser, $value, $place->{list}{type})->{items};
        return $path;
    }
    _descend($path, 0) until _takes_whole($value, _type_at($path->[-1]));
    _set($path->[-1], _fitted($parser, $value, _type_at($path->[-1])));
    return _advanced($path);
}

sub _takes_whole ($value, $type) {
    return _is_text_for($value, $type) if is_array($type);
    return !is_record($type) || (is_record($value->{type}) && $value->{type}{record} == $type->{record});
}

sub _advanced ($path) {
    my $place = $path->[-1];
    my $type  = $place->{list}{type};
    $place->{position} = is_union($type) ? @{$type->{record}{members}} : $place->{position} + 1;
    return $path if @$path == 1 || _has_position($type, $place->{position});
    pop @$path;
    return _advanced($path);
}

1;
