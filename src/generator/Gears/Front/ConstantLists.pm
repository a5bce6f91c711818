package Gears::Front::ConstantLists;

# Recognises a run of constants in an initializer straight from the text, so that a large table can be one
# token. Only well-formed elements match, so a syntax error is still left for the parser to report.
# Every repetition and the nesting are bounded, which keeps the time linear and the backtracking stack small.

use Gears::Front::Pragmas;
use re 'eval';

use Gears::Front::Keywords;

my $DEPTH = 3;

# White space, and line markers that neither enter nor leave a file.
my $GAP = q{\s*+(?:(?!\#)|(?:\#\ \d++\ "[^"\n]*+"[ 34]*+\n\s*+){1,9}+)};

my $WORD      = q{[A-Za-z_]\w*+};
my $NUMBER    = q{\.?\d[\w.]*+(?:(?<=[eEpP])[-+][\w.]*+|)};
my $STRING    = q{"[^"\\\\\n]*+(?:"|(?:\\\\.[^"\\\\\n]*+){1,30000}+")};
my $CHARACTER = q{'(?:[^'\\\\\n]|\\\\.\w*+)'};
my $NULL      = q{\(\(void\ ?\*\)0\)};
my $OPERATOR  = q{(?:<<|>>|&&|\|\||[<>=!]=|[-+*/%&|^<>?:])};
my $END       = '[,)\]}]';

# The names met by the current match, other than those of members.
my %met;
my $NAME = "($WORD)" . q{(?!["'])(?{ $met{$^N} = 1 })};

my $PREFIX  = "(?:[-+~!&]|\\($GAP(?:$NAME$GAP){1,4}+(?:\\*$GAP){0,3}+\\))";
my $LITERAL = "$NUMBER|(?:(?:u8|[uUL]|)$STRING$GAP){1,1000}+|[uUL]?$CHARACTER";

sub _expression ($depth) {
    my $group   = $depth ? "|(?:$NAME$GAP|)\\($GAP" . _expression($depth - 1) . '\)' : '';
    my $operand = "(?>(?:$PREFIX$GAP){0,8}(?:$LITERAL$group|$NAME(?:$GAP\\(\\)|)))$GAP";
    return "(?:$operand(?:$OPERATOR$GAP(?!$END)|(?=$END))){1,100}+(?=$END)";
}

# Up to 1,000 elements, each with its comma. The first alternative is a shortcut for the commonest ones.
sub _elements ($depth) {
    my $end    = '(?:,|(?=\}))';
    my $simple = "(?!\\{)(?:\\.$WORD\\s*+=$GAP|)-?+(?:$NUMBER|$STRING|$CHARACTER|$NAME|$NULL)$GAP";
    my $list   = $depth ? '\{' . _elements($depth - 1) . "$GAP\\}$GAP|" : '';
    return "(?:$GAP(?:$simple$end|(?:(?!\\.\\D|\\[)|(?&designators))(?:$list(?&value))$end)){0,1000}+";
}

my $ELEMENTS = do {
    my ($elements, $value) = (_elements($DEPTH), _expression($DEPTH));
    my $designators = "(?:(?:\\.$WORD|\\[$GAP(?&value)\\])$GAP){1,8}+=$GAP";
    qr/\G$elements(?(DEFINE)(?<value>$value)(?<designators>$designators))/a;
};
my $STRINGS = qr/\G(?:$GAP$STRING){0,1000}+/a;

my $IS_BUILT_IN_CONSTANT = qr/\A(?:sizeof|__builtin_(?:inf|nan|huge_val)[fl]?)\z/;

# Each of these two gives the length of the run at pos($$text), without its last comma. Then come the names
# in it whose meaning depends on the program.
sub elements ($text) { return _run($text, $ELEMENTS) }

sub strings ($text) { return _run($text, $STRINGS) }

sub _run ($text, $pattern) {
    my $start = my $end = pos $$text;
    %met = ();
    $end = pos $$text while $$text =~ /$pattern/gc && pos($$text) > $end;
    pos($$text) = $start;
    $end-- if $end > $start && substr($$text, $end - 1, 1) eq ',';
    my $roles = Gears::Front::Keywords::roles();
    return $end - $start,
        grep { ($roles->{$_} // '') !~ /\A(?:basic|qualifier)\z/ && $_ !~ $IS_BUILT_IN_CONSTANT } keys %met;
}

1;
