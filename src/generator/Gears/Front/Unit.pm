package Gears::Front::Unit;

# Splits a file's tokens into items, one for each top-level declaration or function, and finds items by name.
# An item is a hash: tokens, position, body (the index of a function's `{`), and the fields that Outline
# gives. A skipped system header is an item too, with is_header set. An item found inside one has the
# header's position, and `start`, an offset in its text.
# Every opening bracket gets a `span`, the distance to its partner. Directives join the next token's `before`.
# A function's body may stay folded (see Lexer) until `unfold`; an item found by name is already unfolded.
# A run of constants stays one token even then, unless a __gpu gear can reach it or it names something that
# is not a constant. The length of an array cannot be counted from an initializer that has such a token.

use Gears::Front::Pragmas;

use List::Util   qw(any);
use Scalar::Util qw(weaken);

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Lexer;
use Gears::Front::Outline;
use Gears::Front::SystemIndex;
use Gears::Front::Keywords;

# The C back end copies and inlines a function with fewer tokens than this, so it has to see them all.
my $SHORTEST_RUN_IN_FUNCTION = 5000;

my $MOST_NESTING = 1000;
my %CLOSER       = ('(' => ')', '[' => ']', '{' => '}');
my %IS_BRACKET   = map { $_ => 1 } %CLOSER;
my $ROLE         = Gears::Front::Keywords::roles();

sub new ($class, $all_tokens) {
    my $self   = bless {items => [], names => {}, tags => {}, directives => [], ending => ''}, $class;
    my $tokens = $self->_attach_directives($all_tokens);
    _pair_brackets($tokens);
    for (my $at = 0; $at < @$tokens;) { $at = $self->_next_item($tokens, $at) }
    my @headers;
    while (my ($position, $item) = each @{$self->{items}}) {
        $item->{position} = $position;
        if ($item->{is_header}) {
            push @headers, {%{$item->{tokens}[0]}, position => $position};
            next;
        }
        _unfold_blocks($item) if !_has_only_its_body_folded($item);
        $self->_outline($item);
        push @{$self->{names}{$_}}, $item for @{$item->{names}};
        push @{$self->{tags}{$_}},  $item for @{$item->{tags}};
    }
    $self->{system} = Gears::Front::SystemIndex->new(\@headers);
    unfold($_) for grep { !$_->{is_header} && !defined folded_body($_) } $self->items;
    return $self;
}

# The text of a function's body, while it is folded.
sub folded_body ($item) { return defined $item->{body} ? $item->{tokens}[$item->{body}]{folded} : undef }

# The lexer cannot tell a body from another block behind a `)`.
sub _has_only_its_body_folded ($item) {
    return defined folded_body($item) && 1 == grep { defined $_->{folded} } @{$item->{tokens}};
}

sub unfold ($item) {
    return $item if $item->{is_unfolded}++;
    my $outer_tokens = $item->{tokens};
    _unfold_blocks($item);
    _expand_runs($item, grep { $_->{is_run} && $item->{unit}->_needs_tokens($item, $_) } @{$item->{tokens}})
        if any { $_->{is_run} || $_->{precedes_run} } @$outer_tokens;
    return $item;
}

sub _unfold_blocks ($item) {
    my $tokens  = $item->{tokens};
    my @openers = grep { defined $tokens->[$_]{folded} } keys @$tokens or return;
    my @tokens  = @$tokens;
    splice @tokens, $_, 2, @{Gears::Front::Lexer::tokens_of_block($tokens[$_])} for reverse @openers;
    _set_tokens($item, \@tokens);
    delete $tokens->[$_]{folded} for @openers;
    return;
}

sub _expand_runs ($item, @runs) {
    return if !@runs;
    my ($tokens, %is_wanted) = ($item->{tokens}, map { $_ => 1 } @runs);
    my @tokens = map {
        $tokens->[$_]{is_run} && $is_wanted{$tokens->[$_]}
            ? Gears::Front::Lexer::tokens_of_run($tokens->[$_], $tokens->[$_ + 1] // {before => ''})
            : $tokens->[$_]
    } keys @$tokens;
    return _set_tokens($item, \@tokens);
}

sub _set_tokens ($item, $tokens) {
    _pair_brackets($tokens);
    $item->{body}   = $#$tokens - $item->{tokens}[$item->{body}]{span} if defined $item->{body};
    $item->{tokens} = $tokens;
    return;
}

sub _needs_tokens ($self, $item, $run) {
    my $is_local     = defined $item->{body};
    my $least_tokens = 2 * ($run->{text} =~ tr/,//) + ($run->{text} =~ tr/"//) / 2;
    return 1 if $is_local && $least_tokens < $SHORTEST_RUN_IN_FUNCTION;
    my $on_device = $self->{device_items} //= $self->_device_items;
    return 1 if defined $item->{start} ? %$on_device : $on_device->{$item};
    my @names        = @{$run->{names}} or return 0;
    my %may_be_local = map { $_ => 1 } $is_local ? _declarable_names($item->{tokens}) : ();
    return any { $may_be_local{$_} || !$self->_is_constant_or_type($_) } @names;
}

# A name that is being declared is followed by one of a few tokens.
sub _declarable_names ($tokens) {
    return map { $tokens->[$_ - 1]{text} }
        grep { $tokens->[$_]{text} =~ /\A(?:[=,;()[}]\z|__attribute|_*asm)/ } 1 .. $#$tokens;
}

sub _is_constant_or_type ($self, $name) {
    return
        any { $_->{constants_and_types}{$name} } @{$self->{names}{$name} // [$self->items_declaring($name)]};
}

# The set of the file's own items that a __gpu gear may reach, judged by names alone.
sub _device_items ($self) {
    my @pending = grep {
        any { $_->{text} eq '__gpu' }
            @{$_->{tokens}}
    } $self->items;
    my (%is_reached, %is_seen);
    while (my $item = pop @pending) {
        next if $is_reached{$item}++;
        my $text = join ' ',
            map { $_->{is_run} ? @{$_->{names}} : $_->{folded} // $_->{text} } @{$item->{tokens}};
        while ($text =~ /([A-Za-z_\$\\\x80-\xff][\w\$\\\x80-\xff]*+)/ga) {
            push @pending, map { @{$self->{$_}{$1} // []} } qw(names tags) if !$is_seen{$1}++;
        }
    }
    return \%is_reached;
}

sub may_reach_device ($self, $item) {
    my $on_device = $self->{device_items} //= $self->_device_items;
    return $on_device->{$self->{items}[$item->{position}]};
}

sub items ($self) { return @{$self->{items}} }

# The directives after the last token.
sub ending ($self) { return $self->{ending} }

sub has_directive ($self, $pattern) {
    return scalar grep { $_->{text} =~ $pattern } @{$self->{directives}};
}

# Whether pragmas set how some functions are compiled, or how some structs are laid out.
sub changes_target ($self) {
    return $self->{changes_target} //= $self->has_directive(qr/GCC\s+(?:target|optimize)|clang\s+attribute/);
}

sub packs ($self) { return $self->{packs} //= $self->has_directive(qr/pragma\s+pack\b/) }

sub items_declaring ($self, $name) { return $self->_find(names => $name) }

sub item_defining_tag ($self, $tag) { return ($self->_find(tags => $tag))[0] }

sub _find ($self, $space, $word) {
    $self->{found}{$space}{$word} //= do {
        my @system = grep { _declares($_, $space, $word) }
            map { $_->{item} //= $self->_system_item($_) } $self->{system}->candidates($word);
        [
            map { unfold($_) } sort { $a->{position} <=> $b->{position} } @system,
            @{$self->{$space}{$word} // []}
        ];
    };
    return @{$self->{found}{$space}{$word}};
}

sub _declares ($item, $space, $word) {
    $item->{has}{$space} //= {map { $_ => 1 } @{$item->{$space}}};
    return $item->{has}{$space}{$word};
}

sub _system_item ($self, $piece) {
    my $tokens = $piece->{tokens};
    _pair_brackets($tokens);
    my (undef, $body) = _item_end($tokens, 0);
    return $self->_outline(
        {tokens => $tokens, body => $body, position => $piece->{header}{position}, %{$piece}{start}});
}

sub _outline ($self, $item) {
    my $outline = Gears::Front::Outline::outline($item->{tokens}, $item->{body} // scalar @{$item->{tokens}});
    @{$item}{keys %$outline} = values %$outline;
    weaken($item->{unit} = $self);
    return $item;
}

sub _attach_directives ($self, $tokens) {
    $self->{directives} = [grep { $_->{kind} eq 'directive' } @$tokens];
    return $tokens if !@{$self->{directives}};
    my @kept;
    for my $token (@$tokens) {
        if ($token->{kind} eq 'directive') {
            $self->{ending} .= $token->{before} . $token->{text};
            next;
        }
        ($token->{before}, $self->{ending}) = ($self->{ending} . $token->{before}, '') if $self->{ending};
        push @kept, $token;
    }
    return \@kept;
}

sub _pair_brackets ($tokens) {
    my @open;
    for my $at (grep { $IS_BRACKET{$tokens->[$_]{text}} } 0 .. $#$tokens) {
        my $text = $tokens->[$at]{text};
        if ($CLOSER{$text}) {
            error_at($tokens->[$at], "brackets nest more than $MOST_NESTING deep")
                if push(@open, $at) > $MOST_NESTING;
            next;
        }
        my $start = pop @open // error_at($tokens->[$at], "this '$text' closes nothing");
        _mismatch(@{$tokens}[$start, $at]) if $CLOSER{$tokens->[$start]{text}} ne $text;
        $tokens->[$start]{span} = $at - $start;
    }
    error_at($tokens->[$open[-1]], "this '$tokens->[ $open[-1] ]{text}' is never closed") if @open;
    return;
}

sub _mismatch ($opener, $closer) {
    error_at($closer, "this '$closer->{text}' closes nothing") if $opener->{text} eq '{';
    return error_at($opener, "this '$opener->{text}' is never closed");
}

sub _next_item ($self, $tokens, $start) {
    if ($tokens->[$start]{kind} eq 'system') {
        push @{$self->{items}}, {tokens => [$tokens->[$start]], is_header => 1, gears => []};
        return $start + 1;
    }
    my ($end, $body) = _item_end($tokens, $start);
    my $item = {tokens => [@{$tokens}[$start .. $end]], body => defined $body ? $body - $start : undef};
    $self->_join_old_style_head($item) if defined $body && $body == $start;
    push @{$self->{items}}, $item;
    return $end + 1;
}

# The index of an item's last token and, for a function, of the `{` of its body.
sub _item_end ($tokens, $at) {
    my ($is_initialized, $tag_body) = (0, -1);
    for (; $at < @$tokens; $at += 1 + ($tokens->[$at]{span} // 0)) {
        my $text = $tokens->[$at]{text};
        return $at                               if $text eq ';';
        return $at - 1                           if $tokens->[$at]{kind} eq 'system';
        return ($at + $tokens->[$at]{span}, $at) if $text eq '{' && !$is_initialized && $at != $tag_body;
        $is_initialized = 1 if $text eq '=';
        (undef, $tag_body) = Gears::Front::Outline::tag_head($tokens, $at) if ($ROLE->{$text} // '') eq 'tag';
    }
    return $#$tokens;
}

# `int f(a, b) int a; int b; { ... }` has been cut at each `;`, which shows when a body comes with no head.
sub _join_old_style_head ($self, $item) {
    my $items = $self->{items};
    for (my $head = $#$items; $head >= 0; $head--) {
        last if $items->[$head]{is_header} || defined $items->[$head]{body};
        next if !_is_old_style_head($items->[$head]{tokens});
        my @tokens = map { @{$_->{tokens}} } splice @$items, $head;
        $item->{body} = @tokens;
        unshift @{$item->{tokens}}, @tokens;
        return;
    }
    return error_at($item->{tokens}[0], "this '{' follows no function or gear; is there a ';' too many?");
}

sub _is_old_style_head ($tokens) {
    for my $at (grep { $tokens->[$_]{text} eq ')' } 1 .. $#$tokens - 1) {
        my ($previous, $next) = @{$tokens}[$at - 1, $at + 1];
        next     if $next->{kind} ne 'name' || Gears::Front::Keywords::is_asm($next->{text});
        next     if ($ROLE->{$next->{text}} // '') eq 'attribute';
        return 1 if $previous->{kind} eq 'name' || $previous->{text} eq '(';
    }
    return 0;
}

1;
