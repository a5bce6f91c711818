package Parsed;

# Parses small programs for the tests of the tree and of its analyses.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Gears::Front::Lexer;
use Gears::Front::Program;
use Gears::Front::Unit;

our @EXPORT_OK = qw(parsed root_name);

# Gives the program, and the item of its last function.
sub parsed ($text) {
    my $program = Gears::Front::Program->new(Gears::Front::Unit->new(Gears::Front::Lexer::tokenize($text)));
    $program->parse_heads;
    my $item = (grep { defined $_->{body} } $program->unit->items)[-1];
    $program->parse_body($item);
    die $item->{error} if $item->{error};
    return ($program, $item);
}

# A variable's name, `*p` for what a parameter points to, or the kind of the node that makes the object.
sub root_name ($root) {
    return $root if !ref $root;
    return
          $root->{pointee_of} ? "*$root->{pointee_of}{name}"
        : $root->{storage}    ? $root->{name}
        :                       $root->{kind};
}

1;
