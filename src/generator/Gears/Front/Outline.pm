package Gears::Front::Outline;

# Finds the names that a top-level declaration declares, without parsing it or knowing which names are types.
# So a declaration that no gear needs is never parsed.

use Gears::Front::Pragmas;

use Gears::Front::Keywords;

my $ROLE        = Gears::Front::Keywords::roles();
my %IS_ONE_WORD = map { $_ => 1 } qw(storage qualifier basic code name);

# Gives { names, tags, gears }: ordinary identifiers, tags that get a body, and code gears. Those of the names
# that are enum constants or typedefs are also in the set `constants_and_types`.
# The declaration's own tokens are those before $end, which is where a function's body opens.
sub outline ($tokens, $end) {
    my $outline = {names => [], tags => [], gears => []};
    _tags_and_constants($outline, $tokens, $end);
    my ($at, $words) = _skip_specifiers($tokens, $end);
    while ($at < $end) {
        my $name    = _declared_name($tokens, $at, $end) // last;
        my $is_gear = $words->{__code} && !$words->{typedef} && _is_not_pointer($tokens, $at, $name);
        push @{$outline->{$is_gear ? 'gears' : 'names'}}, $tokens->[$name]{text};
        $outline->{constants_and_types}{$tokens->[$name]{text}} = 1 if $words->{typedef};
        last                                                        if $end < @$tokens;
        $at = _after_comma($tokens, $at, $end);
    }
    return $outline;
}

sub _is_not_pointer ($tokens, $at, $name) {
    return !grep { $_->{text} eq '*' } @{$tokens}[$at .. $name];
}

sub _text ($tokens, $at) { return $at < @$tokens ? $tokens->[$at]{text} : '' }

sub _after ($tokens, $at) { return $at + 1 + ($at < @$tokens && $tokens->[$at]{span} || 0) }

sub _after_comma ($tokens, $at, $end) {
    $at += 1 + ($tokens->[$at]{span} // 0) while $at < $end && $tokens->[$at]{text} ne ',';
    return $at + 1;
}

sub _after_attributes ($tokens, $at) {
    $at = _after($tokens, $at + 1) while ($ROLE->{_text($tokens, $at)} // '') eq 'attribute';
    return $at;
}

# From struct, union or enum at $at: the tag, if any, and the index where a body would open.
sub tag_head ($tokens, $at) {
    $at = _after_attributes($tokens, $at + 1);
    my $tag = $at < @$tokens && $tokens->[$at]{kind} eq 'name' ? $tokens->[$at++]{text} : undef;
    if (_text($tokens, $at) eq ':') {
        my $body = $at + 1;
        $body++ while $body < @$tokens && $tokens->[$body]{kind} eq 'name';
        $at = $body if _text($tokens, $body) eq '{';
    }
    return ($tag, $at);
}

sub _tags_and_constants ($outline, $tokens, $end) {
    for my $at (grep { ($ROLE->{$tokens->[$_]{text}} // '') eq 'tag' } 0 .. $end - 1) {
        my ($tag, $body) = tag_head($tokens, $at);
        next if $body >= $end || $tokens->[$body]{text} ne '{';
        push @{$outline->{tags}}, $tag if defined $tag;
        next if $tokens->[$at]{text} ne 'enum';
        my $closing = $body + $tokens->[$body]{span};
        for (my $next = $body + 1; $next < $closing; $next = _after_comma($tokens, $next, $closing)) {
            push @{$outline->{names}}, $tokens->[$next]{text};
            $outline->{constants_and_types}{$tokens->[$next]{text}} = 1;
        }
    }
    return;
}

sub _skip_specifiers ($tokens, $end) {
    my ($at, $has_type, %words) = (0, 0);
    return ($end, {})
        if $tokens->[0]{text} eq '_Static_assert' || Gears::Front::Keywords::is_asm($tokens->[0]{text});
    while ($at < $end) {
        my $text = $tokens->[$at]{text};
        my $role = $ROLE->{$text} // ($text eq '[' ? 'brackets' : 'name');
        $role = 'typeof' if $text eq '_Atomic' && _text($tokens, $at + 1) eq '(';
        $role = 'basic'
            if ord $text == ord '_'
            && Gears::Front::Keywords::is_interchange_float($text)
            && _text($tokens, $at + 1) ne ';';
        last if $role eq 'name' && ($has_type || !_is_type_name($tokens, $at, $end));
        $words{$text} = 1;
        $has_type ||= $role =~ /^(?:basic|tag|typeof|code|name)$/;
        $at = $IS_ONE_WORD{$role} ? $at + 1 : _after_specifier($tokens, $at, $role);
    }
    return ($at, \%words);
}

sub _after_specifier ($tokens, $at, $role) {
    return _after($tokens, $at + 1) if $role eq 'typeof' || $role eq 'attribute';
    return _after($tokens, $at + 1) if $role eq 'gpu' && _text($tokens, $at + 1) eq '(';
    return _after($tokens, $at)     if $role ne 'tag';
    my (undef, $body) = tag_head($tokens, $at);
    return _text($tokens, $body) eq '{' ? _after($tokens, $body) : $body;
}

# The first name is the type, unless the declaration leaves out `int`, as in `static count;` or `main() {`.
sub _is_type_name ($tokens, $at, $end) {
    return 0 if $tokens->[$at]{kind} ne 'name';
    my $next = _text($tokens, $at + 1);
    return $next !~ /^[;,=[]$/ if $next ne '(';
    return _text($tokens, $at + 2) eq '*' || _text($tokens, _after($tokens, $at + 1)) =~ /^[(=[]$/;
}

sub _declared_name ($tokens, $at, $end) {
    while (($at = _after_attributes($tokens, $at)) < $end) {
        my $token = $tokens->[$at];
        return $at if $token->{kind} eq 'name' && !$ROLE->{$token->{text}};
        return     if $token->{kind} ne 'name' && $token->{text} !~ /^[*(]$/;
        $at++;
    }
    return;
}

1;
