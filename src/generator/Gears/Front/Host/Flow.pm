package Gears::Front::Host::Flow;

# Records what a function does with pointers, in order, for Gears::Analysis::Check::Flow. A flow is an array of events:
#   element, call   those nodes of Gears::Front::Host::Expression
#   start           call: a goto or par goto
#   count           pointer, token: gears_count
#   assign          symbol, value, is_step: to a pointer variable
#   arms            arms: flows, of which any or none may run
#   loop            body (a flow), is_once
#   jump, label

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Type;

my ($JUMP, $LABEL) = map { +{kind => $_} } qw(jump label);

sub jump ($p) { return push @{$p->{flow}}, $JUMP }

sub label ($p) { return push @{$p->{flow}}, $LABEL }

sub assign ($p, $symbol, $value, $is_step = 0) {
    return if Gears::Front::Type::kind($symbol->{type}) ne 'pointer';
    return push @{$p->{flow}}, {kind => 'assign', symbol => $symbol, value => $value, is_step => $is_step};
}

# Applies a rule of the grammar, whose events go to $flow.
sub into ($p, $flow, $rule) {
    local $p->{flow} = $flow;
    return $rule->($p);
}

sub arms ($p, @flows) {
    my @arms = grep { @$_ } @flows or return;
    return push @{$p->{flow}}, {kind => 'arms', arms => \@arms};
}

# Applies a rule to an operand that may not be evaluated.
sub perhaps ($p, $rule) {
    my $node = into($p, my $flow = [], $rule);
    arms($p, $flow);
    return $node;
}

sub loop ($p, $body, $is_once = 0) {
    return @$body && push @{$p->{flow}}, {kind => 'loop', body => $body, is_once => $is_once};
}

1;
