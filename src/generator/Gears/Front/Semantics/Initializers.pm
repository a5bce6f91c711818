package Gears::Front::Semantics::Initializers;

# Resolves the designators and left-out braces of an initializer. An aggregate gets a `list` node, whose
# `items` are keyed by element index or member position. They are lists or unconverted expressions.
# A `path` holds the {list, position} of each level down to the subobject that comes next.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Layout   qw(member_path members_of size_of);
use Gears::Front::Semantics::Literals qw(string_list);
use Gears::Front::Semantics::Problems qw(raise refuse reject);
use Gears::Front::Semantics::Types    qw(basic is_aggregate is_array is_integer is_record is_union length_of);
use Gears::Front::Tree                qw(node);

our @EXPORT_OK = qw(resolved item_type);

my $LONGEST_RANGE = 65_536;

# $evaluate gives the value of an index in a designator.
sub resolved ($node, $type, $evaluate) {
    length_of($type) if is_array($type);    # it may resolve this very node
    return $node->{resolved} // (
          $node->{kind} eq 'braces' || is_array($type)
        ? $node->{resolved} = _fitted($node, $type, $evaluate)
        : $node
    );
}

sub item_type ($type, $position) { return $type->{of} // (members_of($type))[$position]{type} }

sub _list ($token, $type) { return node(list => $token, type => $type, items => {}) }

sub _is_text_for ($node, $type) {
    return $node->{kind} eq 'string' && is_array($type) && is_integer($type->{of});
}

sub _fitted ($node, $type, $evaluate) {
    return _braced($node, $type, $evaluate) if $node->{kind} eq 'braces';
    return $node                            if !_is_text_for($node, $type);
    my $units = string_list($node)->{items};
    return {
        %{_list($node->{token}, $type)},
        items => {%{$units}{grep { _has_position($type, $_) } keys %$units}}
    };
}

sub _braced ($braces, $type, $evaluate) {
    my ($token, @items) = ($braces->{token}, @{$braces->{items}});
    size_of($type->{of} // $type, $token);
    if (!is_aggregate($type)) {
        return @items
            ? _fitted($items[0], $type, $evaluate)
            : node(number => $token, type => basic('int'), value => 0);
    }
    my $root = _list($token, $type);
    my $path = [{list => $root, position => 0}];
    for my $item (@items) {
        if ($item->{kind} ne 'designated') { _place($path, $item, $evaluate); next }
        my @designations = _designations($type, $evaluate, @{$item->{path}});
        $item->{operand}{is_repeated} = 1 if @designations > 1;
        for my $designation (@designations) {
            my ($first, @rest) = @$designation;
            @$path = {list => $root, position => $first};
            _descend($path, $_) for @rest;
            _place($path, $item->{operand}, $evaluate);
        }
    }
    return $root;
}

# The positions, level by level, of each subobject designated. Only a range gives more than one.
sub _designations ($type, $evaluate, $designator = undef, @rest) {
    my $token   = ($designator // return [])->{token};
    my @members = $designator->{range} ? () : member_path($token, $type, $token->{text});
    my @heads   = @members             ? [map { $_->{position} } @members] : map { [$_] }
        _range($type, $token, map { $evaluate->($_) } @{$designator->{range}});
    my @tails = _designations(@members ? $members[-1]{type} : $type->{of}, $evaluate, @rest);
    my @designations;
    for my $head (@heads) {
        push @designations, map { [@$head, @$_] } @tails;
    }
    return @designations;
}

sub _range ($type, $token, $low, $high = $low) {
    reject($token, 'this designator is outside the array')
        if !is_array($type) || $low < 0 || $high < $low || !_has_position($type, $high);
    refuse($token, "initialise a range of more than $LONGEST_RANGE elements")
        if $high - $low >= $LONGEST_RANGE;
    return $low .. $high;
}

sub _has_position ($type, $position) {
    return $position < (is_array($type) ? length_of($type) // $position + 1 : @{$type->{record}{members}});
}

sub _type_at ($place) { return item_type($place->{list}{type}, $place->{position}) }

sub _set ($place, $value) {
    my $list = $place->{list};
    $list->{items} = {} if is_union($list->{type});
    return $list->{items}{$place->{position}} = $value;
}

sub _descend ($path, $position) {
    my $place = $path->[-1];
    my $list  = $place->{list}{items}{$place->{position}};
    $list = _set($place, _list($place->{list}{token}, _type_at($place))) if !$list || $list->{kind} ne 'list';
    return push @$path, {list => $list, position => $position};
}

# Puts an item where the path points, and moves the path on. The host's compiler warns of any excess.
sub _place ($path, $item, $evaluate) {
    my ($list, $position) = @{$path->[-1]}{qw(list position)};
    raise($item->{type}{problem}) if $item->{type}{problem};
    return                        if !_has_position($list->{type}, $position);
    return $list->{items} = _fitted($item, $list->{type}, $evaluate)->{items}
        if @$path == 1 && $position == 0 && _is_text_for($item, $list->{type});
    _descend($path, 0) until _takes_whole($item, _type_at($path->[-1]));
    _set($path->[-1], _fitted($item, _type_at($path->[-1]), $evaluate));
    return _advance($path);
}

sub _takes_whole ($item, $type) {
    return 1                          if $item->{kind} eq 'braces';
    return _is_text_for($item, $type) if is_array($type);
    return !is_record($type) || (is_record($item->{type}) && $item->{type}{record} == $type->{record});
}

sub _advance ($path) {
    my $place = $path->[-1];
    my $type  = $place->{list}{type};
    $place->{position} = is_union($type) ? @{$type->{record}{members}} : $place->{position} + 1;
    return if @$path == 1 || _has_position($type, $place->{position});
    pop @$path;
    return _advance($path);
}

1;
