package Gears::Transform::Lanes::Syntax;

# Just enough of C's syntax to take a gear's body apart. A node is a token; an opening bracket also has the
# nodes inside it, as `items`. A statement is { kind, nodes }: a `for` also has `header` and `body`, and an
# `if` has `condition`, `body` and perhaps `has_else`.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util qw(any);
our @EXPORT_OK = qw(attempt give_up nodes_of flat has_any is_variable_at split_at spelt statements text_at);

my $GIVEN_UP = \'the body keeps its plain loop';
my %CLOSER   = ('(' => ')', '[' => ']', '{' => '}');

sub give_up () { die $GIVEN_UP }    ## no critic (RequireCarping)

# Gives the result of the function, or nothing if it gives up.
sub attempt ($function) {
    my $result;
    return $result if eval { $result = $function->(); 1 };
    die $@         if !ref $@ || $@ != $GIVEN_UP;            ## no critic (RequireCarping)
    return;
}

# From tokens whose forms are rewritten. Of those forms only counts and indices are understood.
sub nodes_of ($tokens) {
    my @open = ([]);
    for (my $at = 0; $at < @$tokens; $at++) {
        my $node = {%{$tokens->[$at]}{qw(kind text file line)}};
        if ($tokens->[$at]{is_edited}) {
            my $replacement = $tokens->[$at]{replacement} // give_up();
            ($node->{text}) = $replacement->{text} =~ /\A\((gears_(?:index|count)_\w+)\)\z/ or give_up();
            $at += $replacement->{count} - 1;
        }
        if   ($node->{text} =~ /\A[])}]\z/) { pop @open }
        else                                { push @{$open[-1]}, $node }
        push @open, $node->{items} = [] if $CLOSER{$node->{text}};
    }
    return @{$open[0]};
}

sub flat (@nodes) {
    return map { $_->{items} ? ($_, flat(@{$_->{items}})) : $_ } @nodes;
}

sub has_any ($pattern, @nodes) {
    state %compiled;
    my $whole = $compiled{$pattern} //= qr/\A(?:$pattern)\z/;
    return any { $_->{text} =~ $whole } flat(@nodes);
}

# Whether it is a name, and not that of a member or a tag.
sub is_variable_at ($nodes, $at) {
    return $nodes->[$at]{kind} eq 'name' && text_at($nodes, $at - 1) !~ /\A(?:\.|->|struct|union|enum)\z/;
}

sub spelt (@nodes) {
    return join ' ',
        map { $_->{items} ? $_->{text} . spelt(@{$_->{items}}) . $CLOSER{$_->{text}} : $_->{text} } @nodes;
}

sub text_at ($nodes, $at) { return $at >= 0 && $at < @$nodes ? $nodes->[$at]{text} : '' }

sub split_at ($separator, @nodes) {
    my @parts = ([]);
    $_->{text} eq $separator ? push @parts, [] : push @{$parts[-1]}, $_ for @nodes;
    return @parts;
}

# Those of a block, or else the statement itself.
sub statements ($statement) {
    return $statement if $statement->{kind} ne '{';
    my ($nodes, $at, @statements) = ($statement->{nodes}[0]{items}, 0);
    push @statements, _statement($nodes, \$at) while $at < @$nodes;
    return @statements;
}

sub _statement ($nodes, $at) {
    my $first     = $$at++;
    my $kind      = text_at($nodes, $first);
    my %statement = (kind => $kind);
    give_up() if $kind eq '' || text_at($nodes, $$at) eq ':' || $kind eq 'case';
    if ($kind =~ /\A(?:for|if|while|switch)\z/) {
        $statement{$kind eq 'for' ? 'header' : 'condition'} = $nodes->[$$at++]{items};
        $statement{body} = _statement($nodes, $at);
        $statement{has_else} = ++$$at && _statement($nodes, $at)
            if $kind eq 'if' && text_at($nodes, $$at) eq 'else';
    }
    elsif ($kind eq 'do') {
        _statement($nodes, $at);
        $$at += 3;    # while (...) ;
    }
    elsif ($kind ne '{') {
        $$at++ while $$at <= @$nodes && text_at($nodes, $$at - 1) ne ';';
    }
    give_up() if $$at > @$nodes;
    return {%statement, nodes => [@{$nodes}[$first .. $$at - 1]]};
}

1;
