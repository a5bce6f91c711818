package Gears::Transform::Lanes::Scope;

# The variables in sight at a point of a body, and how an expression there varies from one index to the next:
#   uniform   not at all. That covers memory at a uniform address, as no index writes what another touches
#   unit      by one
#   other     in any other way
# A variable is { name, variation, is_pointer }. A uniform one that only `for` headers change `is_counter`.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use List::Util qw(any);

use Gears::Transform::Lanes::Syntax qw(flat is_variable_at text_at);
use Gears::Front::Type;
use Gears::Front::Keywords;

my $IS_ASSIGNMENT = Gears::Front::Keywords::assignments();
my %IS_STEP       = map { $_ => 1 } qw(++ --);

# $symbol_of looks a name up at file scope.
sub new ($class, $symbol_of, @variables) {
    my %by_name = map { $_->{name} => $_ } @variables;
    return bless {symbol_of => $symbol_of, variables => \@variables, by_name => \%by_name}, $class;
}

# A later variable hides an earlier one of its name.
sub with ($self, @variables) { return ref($self)->new($self->{symbol_of}, $self->variables, @variables) }

sub variables ($self) { return @{$self->{variables}} }

sub variable ($self, $name) { return $self->{by_name}{$name} }

sub starts_type ($self, $node) {
    return 0 if !$node || $node->{kind} ne 'name' || $self->variable($node->{text});
    return
           Gears::Front::Keywords::roles()->{$node->{text}}
        || Gears::Front::Keywords::is_interchange_float($node->{text})
        || $self->_typedef($node->{text});
}

sub _typedef ($self, $name) {
    my $symbol = $self->{symbol_of}->($name);
    return $symbol && $symbol->{kind} eq 'typedef' ? $symbol->{type} : undef;
}

# These two take one word of a type. Only a helper's parameter, which is really a pointer, can be such an
# array.
sub names_array ($self, $word) { return Gears::Front::Type::kind($self->_typedef($word)) eq 'array' }

sub may_be_record ($self, $word) {
    return $word eq 'struct' || $word eq 'union' if Gears::Front::Keywords::roles()->{$word};
    return Gears::Front::Type::kind($self->_typedef($word)) !~ /\A(?:basic|enum|pointer)\z/;
}

# The variables that the nodes name.
sub mentioned ($self, @nodes) {
    my $by_name = $self->{by_name};
    my @named   = grep { $by_name->{$nodes[$_]{text}} && is_variable_at(\@nodes, $_) } keys @nodes;
    return (map { $by_name->{$nodes[$_]{text}} } @named),
        map { $self->mentioned(@{$_->{items}}) } grep { $_->{items} } @nodes;
}

sub has_effect (@nodes) {
    return any { $IS_ASSIGNMENT->{$_->{text}} || $IS_STEP{$_->{text}} || $_->{text} eq '{' } flat(@nodes);
}

# The names of the variables that the nodes may change. With `$skips_headers`, not in the header of a `for`.
sub changed ($self, $nodes, $skips_headers = 0) {
    my @names;
    for my $at (keys @$nodes) {
        my ($text, $items) = @{$nodes->[$at]}{qw(text items)};
        if ($items) {
            next if $skips_headers && text_at($nodes, $at - 1) eq 'for';
            push @names, $self->changed($items, $skips_headers);
        }
        elsif ($IS_ASSIGNMENT->{$text}) { push @names, $self->_target_before($nodes, $at, 1) }
        elsif ($IS_STEP{$text})         { push @names, $self->_target_of_step($nodes, $at) }
    }
    return @names;
}

sub _target_of_step ($self, $nodes, $at) {
    my $next = $nodes->[$at + 1];
    return $self->_target_before($nodes, $at, 0) if !$next || $next->{kind} ne 'name' && $next->{text} ne '(';
    my $end = $at + 2;
    $end += text_at($nodes, $end) eq '[' ? 1 : 2 while text_at($nodes, $end) =~ /\A(?:\[|\.|->)\z/;
    return $self->_target_before($nodes, $end, 0);
}

# Of the lvalue that ends before $end. A `*` in front belongs to it unless a postfix step binds first.
sub _target_before ($self, $nodes, $end, $takes_star) {
    my $at = $end - 1;
    $at -= text_at($nodes, $at) eq '[' ? 1 : 2
        while text_at($nodes, $at) eq '[' || text_at($nodes, $at - 1) eq '.';
    return if $at < 0 || text_at($nodes, $at - 1) eq '->' || $takes_star && text_at($nodes, $at - 1) eq '*';
    my ($text, $items) = @{$nodes->[$at]}{qw(text items)};
    return $self->_target_before($items, scalar @$items, 1) if $items;
    return $at < $end - 1 && ($self->variable($text) // {})->{is_pointer} ? () : $text;
}

sub variation ($self, @nodes) {
    return 'other'   if has_effect(@nodes);
    return 'uniform' if !any { $_->{variation} ne 'uniform' } $self->mentioned(@nodes);
    my @terms = ([]);
    for my $node (@nodes) {
        push @terms,        []    if $node->{text} =~ /\A[-+]\z/;
        push @{$terms[-1]}, $node if $node->{text} ne '+';
    }
    my @varying = grep {
        any { $_->{variation} ne 'uniform' }
            $self->mentioned(@$_)
    } @terms;
    return @varying == 1 ? $self->_variation_of_term(@{$varying[0]}) : 'other';
}

sub _variation_of_term ($self, @nodes) {
    shift @nodes while @nodes > 1 && $nodes[0]{text} eq '(' && $self->starts_type($nodes[0]{items}[0]);
    if (@nodes == 3 && $nodes[0]{text} eq '&' && $nodes[2]{text} eq '[') {
        return $self->_variation_of_element(@nodes[1, 2]);
    }
    return 'other' if @nodes > 1;
    return $nodes[0]{items}
        ? $self->variation(@{$nodes[0]{items}})
        : $self->variable($nodes[0]{text})->{variation};
}

sub _variation_of_element ($self, $base, $subscript) {
    my @varying = grep { $_ ne 'uniform' } $self->variation($base), $self->variation(@{$subscript->{items}});
    return @varying > 1 ? 'other' : $varying[0] // 'uniform';
}

sub _is_call ($nodes, $at) {
    return
           text_at($nodes, $at) eq '('
        && $at
        && $nodes->[$at - 1]{kind} eq 'name'
        && $nodes->[$at - 1]{text} !~ /\A(?:if|for|while|switch|else|sizeof)\z/;
}

# Whether a function is given a pointer, and so may read or write anywhere.
sub lends_memory ($self, @nodes) {
    for my $at (grep { $nodes[$_]{items} } keys @nodes) {
        my $items = $nodes[$at]{items};
        return 1 if $self->lends_memory(@$items);
        next     if !_is_call(\@nodes, $at);
        my @inside = flat(@$items);
        return 1 if any {
                   ($self->variable($inside[$_]{text}) // {})->{is_pointer}
                && (text_at(\@inside, $_ + 1) ne '[' || text_at(\@inside, $_ - 1) eq '&')
        } keys @inside;
    }
    return 0;
}

# Whether neighbouring indices touch the same or neighbouring elements.
sub is_contiguous ($self, @nodes) {
    return 0 if any { $_->{is_pointer} && $_->{variation} eq 'other' } $self->mentioned(@nodes);
    for my $at (grep { $nodes[$_]{items} } keys @nodes) {
        return 0 if !$self->is_contiguous(@{$nodes[$at]{items}});
        next     if $nodes[$at]{text} ne '[';
        my $variation = $self->_variation_of_element(@nodes[$at - 1, $at]);
        return 0 if $variation eq 'other' || $variation eq 'unit' && text_at(\@nodes, $at + 1) eq '[';
    }
    return 1;
}

1;
