package Gears::Front::Semantics::Packing;

# Works out which `#pragma pack` is in force at each struct and union of the program's own files.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Unit;

our @EXPORT_OK = qw(packing_by_token);

my $PRAGMA = qr/#\s*pragma\s+pack\s*\(([^)\n]*)\)/;

# The greatest alignment of a member, for each `struct` or `union` token that is under a limit.
sub packing_by_token ($unit) {
    return {} if !$unit->has_directive($PRAGMA);
    my ($state, %packing) = {stack => []};
    for my $token (map { @{Gears::Front::Unit::unfold($_)->{tokens}} } $unit->items) {
        _obey($state, /(\w+)/g) for $token->{before} =~ /$PRAGMA/g;
        $packing{$token} = $state->{limit} if $token->{text} eq 'struct' || $token->{text} eq 'union';
    }
    return \%packing;
}

sub _obey ($state, @words) {
    my $stack   = $state->{stack};
    my $action  = @words && $words[0] =~ /\A\D/ ? shift @words : 'set';
    my ($label) = grep { /\A\D/ } @words;
    my ($limit) = grep { /\A\d+\z/ } @words;
    push @$stack, {label => $label // '', limit => $state->{limit}} if $action eq 'push';
    if ($action eq 'pop') {
        pop @$stack while defined $label && @$stack > 1 && $stack->[-1]{label} ne $label;
        $state->{limit} = pop(@$stack)->{limit} if @$stack;
    }
    $state->{limit} = $limit || undef if $action eq 'set' || defined $limit;
    return;
}

1;
