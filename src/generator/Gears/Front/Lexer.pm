package Gears::Front::Lexer;

# Turns preprocessed C into tokens. A token is a hash:
#   kind        name, number, string, char, punct, directive (a whole #pragma line) or system
#   text        its spelling, with digraphs replaced
#   file, line  its place, by the line markers
#   system      true inside a system header
#   before      the white space and line markers in front of it, so the input can be written back
# Three kinds of text are not cut into tokens until something needs them:
# - A system header included between declarations is one token of kind `system`. See SystemIndex.
# - A function's body is "folded": it is left as its two braces, and the `{` has the text between as `folded`.
# - A long run of constants in an initializer is one token with `is_run` set. Its kind is `number` for
#   elements and `string` for adjacent strings, and `names` lists the names that it uses. See ConstantLists.
#   The `{` of a folded block that turns out to hold one `precedes_run`.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);

my $MOST_TOKENS    = 4_000_000;
my $MOST_MEBIBYTES = 256;
my $TRIES          = 31;
my $SHORTEST_RUN   = 1024;        # bytes

my %DIGRAPH = ('<:' => '[',  ':>' => ']',  '<%' => '{', '%>' => '}');
my %NESTING = ('('  => 1,    '['  => 1,    '{'  => 1,   ')'  => -1, ']' => -1, '}' => -1);
my %ESCAPE  = (n    => "\n", t    => "\t", r    => "\r");

my %KIND_BY_START = (
    '"' => 'string',
    (map { $_ => 'number' } 0 .. 9), map { $_ => 'name' } 'a' .. 'z', 'A' .. 'Z', '_', '$'
);
my %INTERNED;

my %MAY_PRECEDE_RUN = map { $_ => 1 } '=', '{', ',';
my $NO_TOKEN        = {text => ''};

my $MARKER        = qr/\#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"((?:[^"\\\n]++|\\.)*+)")?([^\n]*)/;
my $MENTIONS_GEAR = qr/\b__code\s*(?:\(\s*\*|\w+\s*\()/;

# A `{`, and an `=` before a string, are left out so that matching stops where a body or a run may start.
# The alternatives are tried in order, so the commonest numbers and operators also have early ones.
my $COMMON_TOKEN = qr{\G\s*+(?:
      [A-Za-z_\$][\w\$]*+ (?![\\'"\x80-\xff])
    | [][()\};,?~] | \d++ (?![\w.']) | [-+*] (?![-+>=]) | == | =(?!\s*+")
    | -> | \+\+ | -- | && | \|\| | <<=? | >>=? | \.\.\. | \.(?!\d) | :(?!>)
    | (?: [-+*&|^!>] | /(?![*/]) | <(?![:%]) | %(?![:>]) ) =?
    | \.?\d [\w.]*+ (?: (?: (?<=[eEpP])[-+] | '(?=\w) ) [\w.]*+ ){0,1000}+
    | "[^"\\\n]*+" )}xa;

my $LITERAL = qr/(?<!R)"(?:[^"\\\n]++|\\.){0,1000}+"|(?<!\w)'(?:[^'\\\n]++|\\.){1,9}+'/a;

# Matches a brace ($1), a literal or line marker to skip, or something that prevents folding ($2).
my $BLOCK_EVENT = qr{(?=[{}"'\#/%<])(?:([{}])|$LITERAL|^\# \d+ "[^\n]*"[ 34]*$|(["'\#]|/[*/]|<%|%>))}m;

# For text that does not open with a line marker, $start gives its file, line and system flag. It may also
# give `opener` (the first token, whose folded block the text is), `is_every_token` (fold nothing and make no
# run), and `count`, a reference to the number of tokens made so far from the same file.
sub tokenize ($text, $start = {}) {
    my $lexer = {
        text           => \$text,
        tokens         => [$start->{opener} // ()],
        file           => $start->{file} // '<input>',
        line           => $start->{line} // 1,
        includes       => [$start->{system} ? 1 : 0],
        before         => '',
        count          => $start->{count} // \(my $count = 0),
        open           => [],
        scanned        => 0,
        folds_from     => $start->{opener} || $start->{system} ? ~0 : 0,
        is_every_token => $start->{is_every_token},
    };
    if (length $text > $MOST_MEBIBYTES << 20) {
        $lexer->{file} = unescaped("$2") if $text =~ /\A$MARKER/ && defined $2;
        error_at($lexer, "the file has more than $MOST_MEBIBYTES MiB after preprocessing");
    }
    my $tokens = $lexer->{tokens};
    pos($text) = 0;
    while (pos($text) < length $text) {
        _run($lexer) if $MAY_PRECEDE_RUN{($tokens->[-1] // $NO_TOKEN)->{text}};
        _common_tokens($lexer);
        next if ($tokens->[-1] // $NO_TOKEN)->{text} eq ',' && _run($lexer);
        _opening_brace($lexer) or _rare_token($lexer);
    }
    ${$lexer->{count}} += @$tokens;
    return $tokens;
}

# The tokens of a folded block, with its braces.
sub tokens_of_block ($opener) {
    return tokenize("$opener->{folded}}", {%{$opener}{qw(file line count)}, opener => $opener});
}

# The tokens of a run of constants. Any layout at its end moves to the $next token.
sub tokens_of_run ($run, $next) {
    my $tokens = tokenize("$run->{text};", {%{$run}{qw(file line system count)}, is_every_token => 1});
    $next->{before} = pop(@$tokens)->{before} . $next->{before};
    $tokens->[0]{before} = $run->{before} . $tokens->[0]{before};
    return @$tokens;
}

# A token takes some hundreds of bytes, so those that _common_tokens would make are counted first.
sub _check_count ($lexer) {
    my ($text, $start) = ($lexer->{text}, pos ${$lexer->{text}});
    my $room = $MOST_TOKENS - ${$lexer->{count}} - @{$lexer->{tokens}};
    return if length($$text) - $start <= $room;
    $room-- while $room >= 0 && $$text =~ /$COMMON_TOKEN/gco;
    error_at($lexer, "the file has more than $MOST_TOKENS tokens; put large tables in a .c file")
        if $room < 0;
    pos($$text) = $start;
    return;
}

# Most time is spent here, so one match reads many tokens, and a spelling seen before costs no call.
sub _common_tokens ($lexer) {
    state %known;
    my ($text, $tokens, $line) = @{$lexer}{qw(text tokens line)};
    my ($first, $file) = (scalar @$tokens, $INTERNED{$lexer->{file}} //= _interned($lexer->{file}));
    _check_count($lexer) if ${$lexer->{count}} + length $$text > $MOST_TOKENS;
    for my $piece ($$text =~ /$COMMON_TOKEN/gco) {
        my $like = $known{$piece} //= _classified($piece);
        push @$tokens,
            {
            kind   => $like->[0],
            text   => $like->[1],
            before => $like->[2],
            file   => $file,
            line   => $line += $like->[3]
            };
    }
    return if $first == @$tokens;
    $_->{system} = 1 for $lexer->{includes}[-1] ? @{$tokens}[$first .. $#$tokens] : ();
    $tokens->[$first]{before} = $lexer->{before} . $tokens->[$first]{before};
    @{$lexer}{qw(line before)} = ($line, '');
    return;
}

# The kind, text and layout of a piece, and how many lines it moves on.
sub _classified ($piece) {
    my ($before, $text) = $piece =~ /\A(\s*+)(.*)/sa;
    my $kind = $KIND_BY_START{substr $text, 0, 1} // ($text =~ /\A\.\d/ ? 'number' : 'punct');
    return [
        $INTERNED{$kind} //= _interned($kind),
        _interned($text),
        $INTERNED{$before} //= _interned($before),
        $before =~ tr/\n//
    ];
}

# Perl keeps one copy of a string that has been a hash's key, however often it is assigned, and hashes it
# once.
sub _interned ($string) { return (%{{$string => undef}})[0] }

# A brace opens a list after `=`, after an array type in parentheses, or directly inside another list.
sub _opening_brace ($lexer) {
    ${$lexer->{text}} =~ /\G(\s*+)\{/gca or return 0;
    _add_layout($lexer, "$1");
    return _add($lexer, 'punct', '{') if $lexer->{is_every_token};
    my ($second_last, $last) = map { ($lexer->{tokens}[$_] // $NO_TOKEN)->{text} } -2, -1;
    my $is_list = $last eq '=' || ($last eq ')' && $second_last eq ']') || _is_before_element($lexer);
    my $opener  = _add($lexer, 'punct', '{');
    $opener->{is_list} = 1 if $is_list;
    $lexer->{tries}    = 0 if $last eq '=' || $last eq ')';
    _fold($lexer, $opener) if $last eq ')' && !$opener->{system};
    return 1;
}

sub _is_before_element ($lexer) {
    my $last = $lexer->{tokens}[-1] // return 0;
    return $last->{text} eq ',' ? (_open_brackets($lexer)->[-1] // {})->{is_list} : $last->{is_list};
}

# Brackets are followed only on demand, from the `scanned` tokens on, which keeps _common_tokens short.
sub _open_brackets ($lexer) {
    my ($tokens, $open) = @{$lexer}{qw(tokens open)};
    while ($lexer->{scanned} < @$tokens) {
        my $token = $tokens->[$lexer->{scanned}++];
        my $step  = $NESTING{$token->{text}} // next;
        $step > 0 ? push @$open, $token : pop @$open;
    }
    return $open;
}

# Reads a run of constants, if one starts here. After many failures in one initializer it tries only now and
# then, so that a table of other expressions loses little time.
sub _run ($lexer) {
    my ($text, $is_string) = ($lexer->{text}, $lexer->{tokens}[-1]{text} eq '=');
    return 0
        if $lexer->{is_every_token}
        || (!$is_string && ++$lexer->{tries} > $TRIES && $lexer->{tries} % $TRIES);
    return 0 if $is_string ? $$text !~ /\G\s*+"/ : !_is_before_element($lexer);

    # Most initializers end soon, and need not wait for the patterns to compile.
    return 0 if substr($$text, pos $$text, $SHORTEST_RUN) =~ /["}];\n/;
    require Gears::Front::ConstantLists;
    my ($length, @names) =
        $is_string
        ? Gears::Front::ConstantLists::strings($text)
        : Gears::Front::ConstantLists::elements($text);
    return 0 if $length < $SHORTEST_RUN;
    my ($layout, $spelling) = substr($$text, pos $$text, $length) =~ /\A(\s*+)(.*)/sa;
    pos($$text) += $length;
    $lexer->{tries} = 0;
    _add_layout($lexer, $layout);
    my $run = _add($lexer, $is_string ? 'string' : 'number', $spelling);
    @{$run}{qw(is_run names count)} = (1, \@names, $lexer->{count});
    $lexer->{tokens}[0]{precedes_run} = 1;
    $lexer->{line} = $run->{line};
    move_past($lexer, $spelling);
    return 1;
}

# `folds_from` keeps any text from being searched twice.
sub _fold ($lexer, $opener) {
    my ($text, $start) = ($lexer->{text}, pos ${$lexer->{text}});
    return if $start < $lexer->{folds_from};
    if (!_skips_plain_block($text)) {
        ($lexer->{folds_from}, pos $$text) = (pos $$text, $start);
        return;
    }
    @{$opener}{qw(folded count)} = (substr($$text, $start, pos($$text) - $start - 1), $lexer->{count});
    $lexer->{before} = $opener->{folded};
    move_past($lexer, $opener->{folded});
    return _add($lexer, 'punct', '}');
}

# Moves a { file, line } to the end of some text, which may have line markers in it.
sub move_past ($place, $text) {
    my ($line, $file, $rest) = $text =~ /\A.*^\# (\d+) "([^\n]*)"(.*)/ms;
    @{$place}{qw(file line)} = (unescaped($file), $line - 1) if defined $line;
    $place->{line} += ($rest // $text) =~ tr/\n//;
    return;
}

sub _skips_plain_block ($text) {
    my $depth = 1;
    while ($$text =~ /$BLOCK_EVENT/gco) {
        return 0 if defined $2;
        return 1 if defined $1 && !($depth += $NESTING{$1});
    }
    return 0;
}

sub _add_layout ($lexer, $layout) {
    $lexer->{before} .= $layout;
    $lexer->{line} += $layout =~ tr/\n//;
    return;
}

sub _rare_token ($lexer) {
    my $text = $lexer->{text};
    if ($$text =~ m{\G(\s+|/\*.*?\*/|//[^\n]*)}gcsa) { return _add_layout($lexer, "$1") }
    return if pos($$text) == length $$text;
    if ($$text =~ /\G($MARKER)/gco) { return _line_marker($lexer, "$1", "$2", $3, "$4") }
    if ($$text =~ /\G(\#[^\n]*)/gc) { return _add($lexer, 'directive', "$1") }
    if ($$text =~ /\G((?:u8|[uUL])?R"([^\s()\\]{0,16})\(.*?\)\2")/gcs) {
        return _add($lexer, 'string', "$1");
    }
    if ($$text =~ /\G((?:u8|[uUL])?(["']))/gc)             { return _quoted($lexer, "$1", "$2") }
    if ($$text =~ /\G((?:[\w\$\x80-\xff]++|\\[uU])++)/gca) { return _add($lexer, 'name', "$1") }
    if ($$text =~ /\G(<:|:>|<%|%>|=)/gc) { return _add($lexer, 'punct', $DIGRAPH{$1} // '=') }
    my $stray = substr $$text, pos $$text, 1;
    $stray = sprintf '\\x%02x', ord $stray if $stray !~ /[[:graph:]]/a;
    return error_at($lexer, "stray '$stray' in the program");
}

# This is a loop because one pattern would exceed Perl's limit on repetition in a long string of escapes.
sub _quoted ($lexer, $opening, $quote) {
    my $text  = $lexer->{text};
    my $start = pos($$text) - length $opening;
    while ($$text =~ /\G[^"'\\\n]*+(\\.|["'])/gc) {
        next if $1 ne $quote;
        return _add($lexer, $quote eq '"' ? 'string' : 'char', substr $$text, $start, pos($$text) - $start);
    }
    return error_at($lexer, "missing the closing $quote");
}

sub _add ($lexer, $kind, $text) {
    push @{$lexer->{tokens}},
        {kind => $kind, text => $text, system => $lexer->{includes}[-1], %{$lexer}{qw(file line before)}};
    $lexer->{before} = '';
    $lexer->{line} += $text =~ tr/\n//;
    return $lexer->{tokens}[-1];
}

# gcc also sets flag 3 on a system macro's expansion inside a user's line, so only entering a file counts.
sub _line_marker ($lexer, $marker, $line, $file, $flags) {
    my $includes = $lexer->{includes};
    $lexer->{file} = unescaped($file) if defined $file;
    $lexer->{line} = $line - 1;
    $lexer->{before} .= $marker;
    pop @$includes if $flags =~ /2/ && @$includes > 1;
    return         if $flags !~ /1/;
    push @$includes, $flags =~ /3/ ? 1 : 0;
    _skip_system_header($lexer) if $includes->[-1] && _is_between_declarations($lexer);
    return;
}

sub _is_between_declarations ($lexer) {
    my $previous = $lexer->{tokens}[-1];
    return 0 if @{_open_brackets($lexer)};
    return !$previous || $previous->{kind} =~ /^(?:system|directive)$/ || $previous->{text} =~ /^[;}]$/;
}

sub _skip_system_header ($lexer) {
    my $text = $lexer->{text};
    my ($start, $end, $depth) = (pos $$text, length $$text, 1);
    while ($$text =~ /^\# \d+ "[^\n]*" ([12])[ 34]*$/gcm) {
        $depth += $1 == 1 ? 1 : -1;
        next if $depth;
        $end = $-[0];
        last;
    }
    my $header = substr $$text, $start, $end - $start;
    if ($header =~ $MENTIONS_GEAR) {
        pos($$text) = $start;
        return;
    }
    pos($$text) = $end;
    return _add($lexer, 'system', $header);
}

# The text that a line marker's file name, or a plain string, spells with C escapes.
sub unescaped ($spelling) {
    return $spelling =~ s/\\(?:([0-7]{1,3})|(.))/defined $1 ? chr oct $1 : $ESCAPE{$2} \/\/ $2/ger;
}

1;
