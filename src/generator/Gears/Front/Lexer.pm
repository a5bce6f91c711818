package Gears::Front::Lexer;

# Turns preprocessed C into tokens. A token is a hash:
#   kind        name, number, string, char, punct, directive (a whole #pragma line) or system
#   text        its spelling, with digraphs replaced
#   file, line  its place, by the line markers
#   system      true inside a system header
#   before      the white space and line markers in front of it, so the input can be written back
# A system header included between declarations is left as one token of kind `system`, because it is most
# of the input and little of it matters. Gears::Front::SystemIndex looks into it on demand.
# A function's body may be folded: it is left as its two braces, and the `{` has the text between them as
# `folded`. Plain C that no gear needs then gets no tokens, and a gear's are made where it is translated.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Front::Diagnostic qw(error_at);

my $MOST_TOKENS    = 4_000_000;
my $MOST_MEBIBYTES = 256;

my %DIGRAPH = ('<:' => '[',  ':>' => ']',  '<%' => '{', '%>' => '}');
my %NESTING = ('('  => 1,    '['  => 1,    '{'  => 1,   ')'  => -1, ']' => -1, '}' => -1);
my %ESCAPE  = (n    => "\n", t    => "\t", r    => "\r");

my $MARKER        = qr/\#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"((?:[^"\\\n]++|\\.)*+)")?([^\n]*)/;
my $MENTIONS_GEAR = qr/\b__code\s*(?:\(\s*\*|\w+\s*\()/;

my $COMMON_TOKEN = qr{\G (?! (?<=\)) \s*+ \{ ) \s*+(?:
      [A-Za-z_\$][\w\$]*+ (?![\\'"\x80-\xff])
    | [][(){};,?~] | -> | \+\+ | -- | && | \|\| | <<=? | >>=? | \.\.\. | \.(?!\d) | :(?!>)
    | (?: [-+*&|^!=>] | /(?![*/]) | <(?![:%]) | %(?![:>]) ) =?
    | \.?\d [\w.]*+ (?: (?: (?<=[eEpP])[-+] | '(?=\w) ) [\w.]*+ ){0,1000}+
    | "[^"\\\n]*+" )}xa;

my $LITERAL = qr/(?<!R)"(?:[^"\\\n]++|\\.){0,1000}+"|(?<!\w)'(?:[^'\\\n]++|\\.){1,9}+'/a;

# A brace; what may hide one; or what a folded block cannot hold: a directive, an include, or a rare token.
my $BLOCK_EVENT = qr{(?=[{}"'\#/%<])(?:([{}])|$LITERAL|^\# \d+ "[^\n]*"[ 34]*$|(["'\#]|/[*/]|<%|%>))}m;

# $start may give the file, line and system flag of text that does not open with a line marker, and
# `is_unfolded` if nothing in it is to be folded.
sub tokenize ($text, $start = {}) {
    my $lexer = {
        text       => \$text,
        tokens     => [],
        file       => $start->{file} // '<input>',
        line       => $start->{line} // 1,
        includes   => [$start->{system} ? 1 : 0],
        before     => '',
        depth      => 0,
        nested     => 0,
        folds_from => $start->{is_unfolded} || $start->{system} ? ~0 : 0,
    };
    _check_size($lexer) if length $text > $MOST_TOKENS;
    pos($text) = 0;
    while (pos($text) < length $text) {
        _common_tokens($lexer);
        _block($lexer) or _rare_token($lexer);
    }
    return $lexer->{tokens};
}

# A token takes some hundreds of bytes, so they are roughly counted before any is made.
sub _check_size ($lexer) {
    my ($text, $count) = ($lexer->{text}, 0);
    my $place = {file => $$text =~ /\A$MARKER/ && defined $2 ? unescaped("$2") : $lexer->{file}, line => 1};
    error_at($place, "the file has more than $MOST_MEBIBYTES MiB after preprocessing")
        if length $$text > $MOST_MEBIBYTES << 20;
    while ($$text =~ /\w++|\#[^\n]*+|"[^"\n]*+"|\S/ga) {
        error_at($place, "the file has more than $MOST_TOKENS tokens; put large tables in a .c file")
            if ++$count > $MOST_TOKENS;
    }
    return;
}

# The hot loop: one match for a whole run of tokens, and no call for a spelling that has been seen before.
sub _common_tokens ($lexer) {
    state %known;
    my ($text, $tokens, $line) = @{$lexer}{qw(text tokens line)};
    my ($first, $file) = (scalar @$tokens, _shared($lexer->{file}));
    for my $piece ($$text =~ /$COMMON_TOKEN/gco) {
        my $token = $known{$piece} //= _described($piece);
        push @$tokens,
            {
            kind   => $token->{kind},
            text   => $token->{text},
            before => $token->{before},
            file   => $file,
            line   => $line += $token->{lines}
            };
    }
    return if $first == @$tokens;
    $_->{system} = 1 for $lexer->{includes}[-1] ? @{$tokens}[$first .. $#$tokens] : ();
    $tokens->[$first]{before} = $lexer->{before} . $tokens->[$first]{before};
    @{$lexer}{qw(line before)} = ($line, '');
    return;
}

sub _described ($piece) {
    my ($before, $text) = $piece =~ /\A(\s*+)(.*)/sa;
    my $kind = $text =~ /\A(?:([A-Za-z_\$])|(")|\.?\d)/a ? $1 ? 'name' : $2 ? 'string' : 'number' : 'punct';
    return {
        kind   => _shared($kind),
        text   => _shared($text),
        before => _shared($before),
        lines  => $before =~ tr/\n//
    };
}

# Perl keeps one copy of a string that has been a hash's key, however often it is assigned, and hashes it
# once.
sub _shared ($string) { return (%{{$string => undef}})[0] }

# Reads a `{` that follows a `)`, and folds its block if it can.
# `folds_from` keeps any text from being searched twice.
sub _block ($lexer) {
    my $text = $lexer->{text};
    $$text =~ /\G(?<=\))(\s*+)\{/gca or return 0;
    _add_layout($lexer, "$1");
    my ($opener, $start) = (_add($lexer, 'punct', '{'), pos $$text);
    return 1 if $start < $lexer->{folds_from} || $opener->{system};
    if (!_skips_plain_block($text)) {
        ($lexer->{folds_from}, pos $$text) = (pos $$text, $start);
        return 1;
    }
    $opener->{folded} = substr $$text, $start, pos($$text) - $start - 1;
    _add_layout($lexer, $opener->{folded});
    if (my ($line, $file, $rest) = $opener->{folded} =~ /\A.*^\# (\d+) "([^\n]*)"(.*)/ms) {
        @{$lexer}{qw(file line)} = (unescaped($file), $line - 1 + $rest =~ tr/\n//);
    }
    return _add($lexer, 'punct', '}');
}

sub _skips_plain_block ($text) {
    my $depth = 1;
    while ($$text =~ /$BLOCK_EVENT/gco) {
        return 0 if defined $2;
        return 1 if defined $1 && !($depth += $NESTING{$1});
    }
    return 0;
}

# The tokens that follow the `{` of a folded block, its `}` included.
sub unfolded ($opener) {
    return @{tokenize("$opener->{folded}}", {%{$opener}{qw(file line)}, is_unfolded => 1})};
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
    if ($$text =~ /\G(<:|:>|<%|%>)/gc)                     { return _add($lexer, 'punct', $DIGRAPH{$1}) }
    my $stray = substr $$text, pos $$text, 1;
    $stray = sprintf '\\x%02x', ord $stray if $stray !~ /[[:graph:]]/a;
    return error_at($lexer, "stray '$stray' in the program");
}

# A loop, since one pattern would meet Perl's limit on repetition in a long string of escapes.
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

# `depth` counts the brackets that the first `nested` tokens leave open.
sub _is_between_declarations ($lexer) {
    my ($tokens, $previous) = ($lexer->{tokens}, $lexer->{tokens}[-1]);
    $lexer->{depth} += $NESTING{$tokens->[$lexer->{nested}++]{text}} // 0 while $lexer->{nested} < @$tokens;
    return 0 if $lexer->{depth};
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
