package Gears::Front::SystemIndex;

# Finds declarations in the raw text of system headers, and tokenizes only those that are asked for.

use Gears::Front::Pragmas;

use Gears::Front::Lexer;

my $ATTRIBUTE = qr/__attribute__\s*(\((?:[^()]++|(?-1))*+\))/;

# $headers are tokens of kind `system`.
sub new ($class, $headers) { return bless {headers => $headers}, $class }

# The declarations that may declare $word, as a name or a tag. Each is { tokens, header, start }.
sub candidates ($self, $word) {
    $self->{pieces_by_word} //= $self->_index;
    my $pieces = $self->{pieces_by_word}{$word} or return;
    $_->{tokens} //= _tokens($_) for @$pieces;
    return @$pieces;
}

# A declared name is followed by one of a few punctuators, which leaves out nearly every use of a type's name.
sub _index ($self) {
    my %pieces_by_word;
    for my $piece (map { _split($_) } @{$self->{headers}}) {
        my $head = substr $piece->{header}{text}, $piece->{start}, $piece->{head_end} - $piece->{start};
        $head =~ s/^\#.*//gm;
        my %words;
        @words{$head =~ /\b([A-Za-z_]\w*+)\s*+(?=[(\[;,=){}]|__attribute|__asm|asm\b)/ga} = ();
        push @{$pieces_by_word{$_}}, $piece for keys %words;
    }
    return \%pieces_by_word;
}

# Splits a header's text into one piece for each declaration. A function's head ends where its body opens.
sub _split ($header) {
    my $text = \$header->{text};
    my ($start, $depth, $body, @pieces) = (0, 0);
    pos($$text) = 0;
    while ($$text =~ /([{};])|\#[^\n]*|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'/g) {
        my $mark = $1 // next;
        my $end  = pos $$text;
        if ($mark eq '{') {
            $body = $end if !$depth++ && _opens_function(substr $$text, $start, $end - $start - 1);
            next;
        }
        $depth-- if $mark eq '}' && $depth;
        next     if $depth || ($mark eq '}' && !$body);
        push @pieces, {header => $header, start => $start, head_end => $body // $end, end => $end};
        ($start, $body) = ($end);
    }
    return @pieces;
}

sub _opens_function ($head) {
    $head             =~ s/^\#.*//gm;
    return 0 if $head !~ /\)\s*\z/ || $head =~ /=/;
    return $head      !~ /\b(?:struct|union|enum)\s*(?:$ATTRIBUTE\s*)+\z/o;
}

sub _tokens ($piece) {
    my ($header, $start) = @{$piece}{qw(header start)};
    my $text = substr $header->{text}, $start, $piece->{end} - $start;
    $text =~ s/^(\# \d+ ".*")[ \d]*$/$1/gm;
    my $tokens = Gears::Front::Lexer::tokenize($text, {_place($header, $start), system => 1});
    return [grep { $_->{kind} ne 'directive' } @$tokens];
}

sub _place ($header, $offset) {
    my $since = 1 + rindex $header->{text}, "\n# ", $offset;
    my %place = %{$header}{qw(file line)};
    Gears::Front::Lexer::move_past(\%place, substr $header->{text}, $since, $offset - $since);
    return %place;
}

1;
