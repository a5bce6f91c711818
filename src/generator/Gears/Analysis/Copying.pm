package Gears::Analysis::Copying;

# Whether a gear may call a copy of a function, with more parameters, and get the same result.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first);

use Gears::Front::Semantics::Types qw(innermost);
use Gears::Front::Tree             qw(nodes_in);

our @EXPORT_OK = qw(can_be_copied has_state);

# CallGraph has analysed the item.
sub can_be_copied ($item) {
    return
        $item->{can_be_copied} //=
           $item->{function}
        && !$item->{error}
        && $item->{reach}
        && !(any { $item->{reach}{$_} } qw(starts waits))
        && !(any { $_->{kind} !~ /\A(?:count|new|erased)\z/ } @{$item->{forms}})
        && _has_plain_head($item)
        && !has_state($item);
}

# Not variadic, weak or in the old style, and with no struct defined in it.
sub _has_plain_head ($item) {
    my ($symbol, @head) = ($item->{function}{symbol}, @{$item->{tokens}}[0 .. $item->{body} - 1]);
    my $at = first { $head[$_] == $symbol->{token} } keys @head;
    return
           $head[$at + 1]
        && $head[$at + 1]{text} eq '('
        && $symbol->{type}{ending} ne '...'
        && !any { $_->{text} =~ /\A(?:[{;]|_*(?:weak|naked|constructor|destructor|target_clones|asm)_*)\z/ }
        @head;
}

# A copy would have static variables of its own, and repeat any label in an asm statement.
sub has_state ($item) {
    return any { _is_state($_) } nodes_in($item->{function}{body});
}

sub _is_state ($node) {
    return $node->{has_instructions} if $node->{kind} ne 'declare';
    my $symbol = $node->{symbol};
    return
           ($symbol->{storage} // '') eq 'static'
        && $symbol->{is_defined}
        && !innermost($symbol->{type})->{is_const};
}

1;
