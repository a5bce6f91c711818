package Excerpt;

# Cuts the headers of a preprocessed program down to the declarations that it needs, which makes a case
# several times quicker to run.

use v5.28;
use warnings;
use experimental 'signatures';

use Gears::Front::Text qw(c_string);
use Gears::Front::Lexer;
use Gears::Front::Unit;

sub of ($headers, $program) {
    my $unit    = Gears::Front::Unit->new(Gears::Front::Lexer::tokenize($headers));
    my @pending = $program =~ /\w+/g;
    my (%is_seen, %wanted);
    while (defined(my $word = pop @pending)) {
        next if $is_seen{$word}++;
        for my $item ($unit->items_declaring($word), $unit->item_defining_tag($word) // ()) {
            $wanted{$item} = $item;
            push @pending, map { $_->{text} } @{$item->{tokens}};
        }
    }
    my @items = sort { $a->{position} <=> $b->{position} || $a->{start} <=> $b->{start} } values %wanted;
    return join '', map { _text($_->{tokens}) } @items;
}

sub _text ($tokens) {
    my $first = $tokens->[0];
    my $flags = $first->{system} ? '1 3' : '1';
    return
          "# $first->{line} "
        . c_string($first->{file})
        . " $flags\n"
        . join(' ', map { $_->{text} } @$tokens)
        . qq{\n# 1 "case.gear" 2\n};
}

1;
