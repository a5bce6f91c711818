package Gears::Transform::Lanes::Helpers;

# Brings the loop of a helper function into the body that calls it. The helper's parameters and statements go
# in front of the calling statement, under names of their own, and its result takes the place of the call.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use List::Util qw(any first);

use Gears::Transform::Lanes::Syntax qw(has_any is_variable_at nodes_of split_at statements text_at);

sub new ($class, $program, $position) {
    return bless {program => $program, position => $position, count => 0}, $class;
}

# Gives the statements that replace this one, or nothing. The call must be one that is sure to happen, once.
sub inline ($self, $scope, $statement) {
    my @nodes = @{$statement->{nodes}};
    return
        if $statement->{body} || has_any('\{|do|return|&&|\|\||\?|sizeof|_*(?:typeof|[aA]lignof)_*', @nodes);
    my ($list, $at, $helper) = $self->_find_call($scope, \@nodes, 0) or return;
    return if any { $helper->{function}{references}{$_->{text}} } _assigned(@nodes);
    my ($before, $result) = $self->_expand($scope, $helper, @{$list}[$at, $at + 1]) or return;
    return statements(
        {kind => '{', nodes => [{items => [@$before, _replaced(\@nodes, $list->[$at], $result)]}]});
}

# If the statement declares one of these, it hides what the helper's result means by that name.
sub _assigned (@nodes) {
    return @nodes[grep { text_at(\@nodes, $_ + 1) eq '=' } keys @nodes];
}

# A comma orders what is around it, unless it only parts arguments.
sub _find_call ($self, $scope, $nodes, $are_arguments) {
    return if !$are_arguments && any { $_->{text} eq ',' } @$nodes;
    for my $at (keys @$nodes) {
        my $node = $nodes->[$at];
        my $helper =
            text_at($nodes, $at + 1) eq '(' && is_variable_at($nodes, $at) && $self->_helper($node->{text});
        return ($nodes, $at, $helper) if $helper && !$scope->variable($node->{text});
        my $follows_name = $at && $nodes->[$at - 1]{kind} eq 'name' && $node->{text} eq '(';
        my @found        = $node->{items} ? $self->_find_call($scope, $node->{items}, $follows_name) : ();
        return @found if @found;
    }
    return;
}

sub _helper ($self, $name) {
    my $item = first { defined $_->{body} && $_->{function} } $self->{program}->unit->items_declaring($name);
    return if !$item || $item->{position} >= $self->{position};
    my %has = map { $_->{text} => 1 } @{$item->{tokens}};
    return if !$has{for} || any { /\A(?:__attribute_*|__func__|__\w*FUNCTION__|\.\.\.)\z/ } keys %has;
    return $item;
}

sub _replaced ($nodes, $name, $result) {
    my $at = first { $nodes->[$_] == $name } keys @$nodes;
    return @{$nodes}[0 .. $at - 1], $result, @{$nodes}[$at + 2 .. $#$nodes] if defined $at;
    return map { $_->{items} ? {%$_, items => [_replaced($_->{items}, $name, $result)]} : $_ } @$nodes;
}

sub _renamed ($names, $prefix, @nodes) {
    my @renamed = map { +{%$_} } @nodes;
    for my $at (keys @renamed) {
        my $node = $renamed[$at];
        $node->{items} &&= [_renamed($names, $prefix, @{$node->{items}})];
        $node->{text} = $prefix . $node->{text} if $names->{$node->{text}} && is_variable_at(\@nodes, $at);
    }
    return @renamed;
}

# Gives the nodes that go first, and the one for the result.
sub _expand ($self, $scope, $helper, $name, $arguments) {
    my $function = $helper->{function};
    my %is_own = map { $_ => 1 } keys %{$function->{scope}}, map { $_->{name} } @{$function->{locals} // []};
    return if any { $function->{references}{$_} } keys %is_own;
    my @nodes = _renamed(\%is_own, 'gears_' . ++$self->{count} . '_', nodes_of($helper->{tokens}));
    my ($body, $parameters, undef, @type) = reverse @nodes;
    return if $scope->mentioned(@nodes) || any { $_->{items} } @type;
    my $made =
        sub ($text, @items) { +{%$name, kind => 'punct', text => $text, @items ? (items => \@items) : ()} };

    my @declared = @{$arguments->{items}} ? split_at(',', @{$parameters->{items}}) : ();
    my @given    = split_at(',', @{$arguments->{items}});
    return if @declared && @declared != @given;
    my @before = map { (@{$declared[$_]}, $made->('='), @{$given[$_]}, $made->(';')) } keys @declared;

    my @statements = map { $_->{nodes} } statements({kind => '{', nodes => [$body]});
    my (undef, @value) = $statements[-1][0]{text} eq 'return' ? @{pop @statements} : ();
    pop @value;
    return if has_any('return', map { @$_ } @statements);
    my @cast   = grep { $_->{text} !~ /\A_*(?:static|extern|inline)_*\z/ } reverse @type;
    my $result = $made->(
        '(',
        $made->('(', @cast),
        $made->('(', @value ? @value : {%$name, kind => 'number', text => 0})
    );
    return ([@before, map { @$_ } @statements], $result);
}

1;
