package Gears::Front::Text;

# Writes tokens back as C, with line markers that keep every piece on the user's line.
# A rewrite never changes a token's text. It leaves `replacement` ({ text, count }) on the first token of
# a range, `prefix` and `suffix` around one, or what a `wrap` `opens` and `closes` at the ends of a range.
# An edited token may have a `layout`, of the same length, in place of what is `before` it.

use Gears::Front::Pragmas;

use Exporter 'import';

our @EXPORT_OK = qw(
    add_prefix add_suffix c_string fragment keep_wraps marker on_line one_line placed quietly render replace site strictly
    stub_marker unedited wrap wrap_value
);

my $LAST_COLUMN = 160;
my %SPELT_FILE;

sub c_string ($text) {
    $text =~ s/([\\"?])/\\$1/g;
    $text =~ s/\n/\\n/g;
    $text =~ s/([^ -~])/sprintf '\\%03o', ord $1/ge if $text =~ tr/ -~//c;
    return qq{"$text"};
}

# A line marker that puts the text after it on the token's line.
sub marker ($token) {
    return "\n# $token->{line} " . ($SPELT_FILE{$token->{file}} //= c_string($token->{file})) . "\n";
}

# A line marker for generated text that belongs to no line of the user's.
sub stub_marker () { return qq{\n# 1 "<gears stub>"\n} }

# The two members of a gears_site.
sub site ($token) { return ($SPELT_FILE{$token->{file}} //= c_string($token->{file})) . ", $token->{line}" }

# Whole lines of generated C, all counted as the token's line.
sub on_line ($token, @lines) {
    my $marker = marker($token);
    return join $marker, '', @lines;
}

sub render ($tokens, $first = 0) {
    my ($text, $skipped) = ('', $first);
    for my $token (@$tokens) {
        next if $skipped && $skipped--;
        $text .=
            $token->{is_edited}
            ? ($token->{layout} // $token->{before}) . _edited($token, \$skipped)
            : $token->{before} . $token->{text};
    }
    return $text;
}

# The tokens from $first on, on their own lines, without the layout in front of them.
sub placed ($tokens, $first = 0) {
    return marker($tokens->[$first]) . substr render($tokens, $first), length $tokens->[$first]{before};
}

# Marks text as a system header's, so that a copy of the user's code repeats no warning.
sub quietly ($text) { return $text =~ s/^(\# \d+ ".*")$/$1 3/gmr }

# Sets $$skipped to the number of further tokens that the text stands for.
sub _edited ($token, $skipped) {
    my $replacement = $token->{replacement} // {text => $token->{text}, count => 1, last => $token};
    $$skipped = $replacement->{count} - 1;
    my $text = ref $replacement->{text} ? $replacement->{text}->() : $replacement->{text};
    return join '', $token->{prefix} // '', reverse(_ends($token->{opens}, $replacement->{count})), $text,
        _ends($replacement->{last}{closes}, $replacement->{count}), $token->{suffix} // '';
}

# The ends of wraps, innermost first. One that lies within a replaced range is part of the replacement.
sub _ends ($ends, $least) {
    return
        map { $_->{text} } sort { $a->{count} <=> $b->{count} } grep { $_->{count} >= $least } @{$ends // []};
}

# The tokens without their layout, for a type that is spelt again somewhere else.
sub one_line ($tokens) {
    my @copies = map { +{%$_, before => $_->{before} eq '' ? '' : ' '} } @$tokens;

    # The type may end an expression that is wrapped, as in `new __typeof__(x)`.
    $_->{closes} &&= [grep { $_->{count} <= @copies } @{$_->{closes}}] for $copies[-1] // ();
    return render(\@copies) =~ s/\A //r;
}

# A user's expression in parentheses, to be quoted in C that is on the line of $anchor.
# gcc marks the expansion of a system macro so as to spare it warnings, and that mark is kept.
sub fragment ($tokens, $anchor) {
    my $first = $tokens->[0];
    return "($first->{text})"
        if @$tokens == 1
        && !$first->{is_edited}
        && length $first->{before} < 2
        && $first->{line} == $anchor->{line}
        && $first->{file} eq $anchor->{file}
        && $first->{kind} ne 'string';
    my $text   = substr render($tokens), length $first->{before};
    my ($mark) = $first->{before} =~ /^\# \d+ ".*"( 3(?: 4)?)\s*\z/m;
    return "($text)"
        if !$mark && $text !~ /\n/ && $first->{line} == $anchor->{line} && $first->{file} eq $anchor->{file};
    my $marker = marker($first);
    substr $marker, -1, 0, $mark if $mark;
    return marker($first) . '(' . ($mark ? $marker : '') . $text . marker($first) . ')' . marker($anchor);
}

# The text may be a function, which is called once all is edited. It may quote any tokens but the first.
sub replace ($tokens, $text) {
    my $whole = ref $text ? sub () { _in_place_of($tokens, $text->()) } : _in_place_of($tokens, $text);
    $tokens->[0]{replacement} = {text => $whole, count => scalar @$tokens, last => $tokens->[-1]};
    $tokens->[0]{is_edited}   = 1;
    return;
}

sub _in_place_of ($tokens, $text) {
    my $layout = join '', map { $_->{before} } @{$tokens}[1 .. $#$tokens];
    return $text if $text !~ /\n/ && $layout !~ /\n/;
    return $text . _include_markers($layout) . marker($tokens->[-1]);
}

# Puts text round the tokens from $first to $last. Wraps nest by their ranges, in whatever order they are made;
# of two round one range, the later is outside. They must be made before a form quotes those tokens.
sub wrap ($tokens, $first, $last, $opening, $closing) {
    my $count = $last - $first + 1;
    $opening .= _back_to_column($tokens, $first, 0);
    $closing .= _back_to_column($tokens, $last,  length $tokens->[$last]{text})
        if $last < $#$tokens && $tokens->[$last + 1]{before} !~ /\n/;
    push @{$tokens->[$first]{opens}}, {text => $opening, count => $count};
    push @{$tokens->[$last]{closes}}, {text => $closing, count => $count};
    $_->{is_edited} = 1 for @{$tokens}[$first, $last];
    return;
}

# Text after which the compiler's messages point at the user's columns again. $column counts from the token.
sub _back_to_column ($tokens, $at, $column) {
    return '' if $tokens->[$at]{system};
    my $marker = marker($tokens->[$at]);
    for (; $at >= 0 && $column < $LAST_COLUMN; $at--) {
        my ($before, $line_end) = ($tokens->[$at]{before}, rindex $tokens->[$at]{before}, "\n");
        $column += length($before) - $line_end - 1;
        return $before =~ /" 3[ 4]*\n *\z/ ? '' : $marker . ' ' x $column if $line_end >= 0 || !$at;
        $column += length $tokens->[$at - 1]{text};
    }
    return '';
}

# As wrap, for text that gives no lvalue. It lies outside the plain wraps of the same range, which may need one.
sub wrap_value ($tokens, $first, $last, $opening, $closing) {
    wrap($tokens, $first, $last, $opening, $closing);
    $_->{count} += 0.5 for $tokens->[$first]{opens}[-1], $tokens->[$last]{closes}[-1];
    return;
}

# Makes the wraps so far part of the text, so that every copy of it has them.
sub keep_wraps ($tokens) {
    for my $token (grep { $_->{is_edited} } @$tokens) {
        $token->{kept}{$_} = [@{$token->{$_} // []}] for qw(opens closes);
    }
    return;
}

# Copies of the tokens as the user wrote them, but for the wraps that were kept.
sub unedited ($tokens) {
    my @copies = map { +{%$_} } @$tokens;
    delete @{$_}{qw(is_edited replacement layout prefix suffix opens closes)}
        for grep { $_->{is_edited} } @copies;
    for my $copy (grep { $_->{kept} } @copies) {
        @{$copy}{qw(is_edited opens closes)} = (1, map { [@$_] } @{$copy->{kept}}{qw(opens closes)});
    }
    return \@copies;
}

# A range that enters or leaves an included file must still do so.
sub _include_markers ($layout) {
    my @open;
    while ($layout =~ /^(\# \d+ ".*" ([12])[ 34]*)$/gm) {
        if   ($2 == 2 && @open && $open[-1]{enters}) { pop @open }
        else                                         { push @open, {text => "$1", enters => $2 == 1} }
    }
    return join '', map { "\n$_->{text}" } @open;
}

sub add_prefix ($token, $text) {
    @{$token}{qw(is_edited prefix)} = (1, $text . ($token->{prefix} // ''));
    return;
}

sub add_suffix ($token, $text) {
    @{$token}{qw(is_edited suffix)} = (1, ($token->{suffix} // '') . $text);
    return;
}

# The pragmas that open and close a stretch in which a mismatch of types is an error.
sub strictly ($options, @more) { return @{$options->{pragmas}{"@more"} //= [_pragmas($options, @more)]} }

sub _pragmas ($options, @more) {
    my @warnings = (qw(int-conversion incompatible-pointer-types), @more);
    push @warnings, qw(discarded-qualifiers discarded-array-qualifiers) if !$options->{clang};
    my $opening = join '', "\n#pragma GCC diagnostic push",
        map { qq{\n#pragma GCC diagnostic error "-W$_"} } @warnings;
    return ($opening, "\n#pragma GCC diagnostic pop");
}

1;
