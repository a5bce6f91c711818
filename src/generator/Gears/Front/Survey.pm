package Gears::Front::Survey;

# An index of how a whole file uses gears and the runtime, made without parsing any body, so that items can
# be translated apart. When in doubt it says yes.
#   may_iterate   the gears that are iterated, or that are used as a value and so might be
#   is_called     the runtime's functions that the file mentions, besides declaring them

use Gears::Front::Pragmas;

use Gears::Front::Unit;

sub of ($program) { return $program->{survey} //= _survey($program) }

# Another file may iterate a gear that is not static.
sub may_be_iterated ($program, $gear) {
    return !$gear->{is_static} || of($program)->{may_iterate}{$gear->{name}};
}

sub _survey ($program) {
    my ($gears, %survey) = ($program->{gear_items}, may_iterate => {}, is_called => {});
    for my $item (grep { defined $_->{body} || $_->{uses_gears} } $program->unit->items) {
        Gears::Front::Unit::unfold($item)
            if $item->{uses_gears} || (Gears::Front::Unit::folded_body($item) // '') =~ /gears_/;
        my ($tokens, $head) = ($item->{tokens}, @{$item->{gears}} ? $item->{body} // ~0 : 0);
        while (my ($at, $token) = each @$tokens) {
            my $name = $token->{text};
            if    (!$gears->{$name}) { $survey{is_called}{$name}   = 1 if index($name, 'gears_') == 0 }
            elsif ($at >= $head)     { $survey{may_iterate}{$name} = 1 if !_is_run_once($tokens, $at) }
        }
    }
    return \%survey;
}

# For `goto name(...)` with no iterate among its clauses.
sub _is_run_once ($tokens, $at) {
    return 0 if $tokens->[$at - 1]{text} ne 'goto' || !_is_applied($tokens, $at);
    while (_is_applied($tokens, $at += 2 + $tokens->[$at + 1]{span})) {
        return 0 if $tokens->[$at]{text} eq 'iterate';
    }
    return 1;
}

sub _is_applied ($tokens, $at) {
    return $at < $#$tokens && $tokens->[$at]{kind} eq 'name' && $tokens->[$at + 1]{text} eq '(';
}

1;
