package Gears::Backend::C::Folds;

# Makes the folds that a gear's indices share (see Analysis::Sharing) safe on the CPU.
# The runtime may swap a root's view for a private copy, so the gear names a global through a hidden parameter.
# Or it may set the root's bit in `gears_atomic`; then each fold goes into a local that starts at the identity,
# which is folded in atomically. In a loop that needs neither, that is a constant 0 and the edits come to nothing.

use Gears::Front::Pragmas;

use List::Util qw(uniq);

use Gears::Analysis::Reducers qw(inferred_reducers);
use Gears::Analysis::Sharing  qw(sharing_of);
use Gears::Backend::C::Folds::Loop;
use Gears::Front::Semantics::Types qw(is_bool is_floating);
use Gears::Front::Text             qw(wrap wrap_value wrap_value);
use Gears::Front::Tree             qw(last_of);

my %BUILT_IN = ('+' => 'add', '&' => 'and', '|' => 'or', '^' => 'xor');

sub edit ($file, $item) {
    my @reducers = @{$item->{inferred} = [inferred_reducers($file->{program}, $item)]} or return;
    my @globals  = grep { $_->{is_global} } @reducers;
    my @hidden =
        (['const unsigned long', 'gears_atomic'], map { ['void *const', "gears_data_$_->{view}"] } @globals);
    push @{$item->{hidden_parameters}}, map { +{declaration => "@$_", argument => $_->[1]} } @hidden;
    my %tokens =
        _edited_functions($file, $item, \@hidden, grep { !$_->{lacks_atomics} || $_->{is_global} } @reducers);
    for my $global (@globals) {
        for my $mention (@{$global->{mentions}}) {
            my $node = $mention->{node};
            wrap($tokens{$mention->{item}},
                $node->{first}, last_of($node), '(*(__typeof__(', ") *)gears_data_$global->{view})");
        }
    }
    my (%mask, @sites);
    for my $reducer (grep { !$_->{lacks_atomics} } @reducers) {
        for my $site (@{$reducer->{sites}}) {
            push @sites, $site if !$mask{$site->{write}};
            $mask{$site->{write}} |= 1 << $reducer->{view};
        }
    }
    _make_atomic($tokens{$_->{item}}, $_->{fold}, sprintf '(gears_atomic & %#xul)', $mask{$_->{write}})
        for @sites;
    return;
}

# Has the gear call copies of the functions that lead to these reducers. Gives the tokens to edit, by item.
sub _edited_functions ($file, $item, $hidden, @reducers) {
    my @functions = grep { $_->{item} != $item } uniq map { @{$_->{functions}} } @reducers
        or return $item => $item->{tokens};
    require Gears::Backend::C::Copies;
    my %copy = map { $_->{item} => Gears::Backend::C::Copies::copy_of($item, $_->{item}) } @functions;
    for my $copy   (values %copy) { Gears::Backend::C::Copies::add_parameter($copy, @$_) for @$hidden }
    for my $caller (sharing_of($file->{program}, $item)->{functions}{$item->{position}}, @functions) {
        Gears::Backend::C::Copies::redirect($copy{$caller->{item}} // $item, $_->{node}, $copy{$_->{item}})
            for grep { $copy{$_->{item}} } values %{$caller->{calls}};
    }
    return $item => $item->{tokens},
        map { $_ => $copy{$_}{tokens} } keys %copy;
}

sub _make_atomic ($tokens, $fold, $is_atomic) {
    my ($whole, $type)  = ($fold->{whole}, $fold->{target}{type}{name});
    my ($part,  $place) = map { "gears_${_}_$fold->{write}{first}" } qw(part place);
    my $identity = "($type)" . _identity($fold);

    # Outside any touch, which must wait for the element itself and not for the part.
    my $wrap = sub ($node, @ends) { wrap_value($tokens, $node->{first}, last_of($node), @ends) };
    $wrap->($_,              "($is_atomic ? $part : ($type)(",  '))') for @{$fold->{again}};
    $wrap->($fold->{target}, "(*($type *)($place = (void *)&(", "), $is_atomic ? (void *)&$part : $place))");
    my $start = "{ $type $part = $identity; void *$place = 0; ";
    my $end   = "if ($is_atomic && __builtin_memcmp(&$part, &($type){$identity}, sizeof $part)) "
        . _combination($fold, "($type *)$place", $part);
    return $wrap->($whole, $start, " $end }") if $whole->{kind} eq 'if';
    return wrap_value(
        $tokens, $whole->{first}, last_of($whole),
        "(__extension__ ($start",
        "; $end $part = 0; }))"
    );
}

sub _identity ($fold) {
    my ($operator, $type) = @{$fold}{qw(operator type)};
    return 1 if $operator eq '*';
    return {'+' => '-0.0f', min => '__builtin_inff()', max => '-__builtin_inff()'}->{$operator}
        if is_floating($type);
    return -1 if $operator eq '&' || $operator eq 'min' && $type->{is_unsigned};
    return 0  if $operator !~ /m/ || $type->{is_unsigned};
    my $highest = sprintf '%dl', ~0 >> (65 - 8 * $type->{size});
    return $operator eq 'min' ? $highest : "(-$highest - 1)";
}

# A statement that folds $part into *$place. Integers wrap, as they do between copies.
sub _combination ($fold, $place, $part) {
    my ($operator, $as, $type) = (@{$fold}{qw(operator type)}, $fold->{target}{type});
    return "__atomic_fetch_$BUILT_IN{$operator}($place, $part, 0);"
        if $BUILT_IN{$operator} && !is_floating($type) && !is_bool($type);
    my $value =
        $operator =~ /m/
        ? "($as->{name})gears_old "
        . ($operator eq 'min' ? '<=' : '>=')
        . " ($as->{name})$part ? gears_old : $part"
        : is_floating($type) ? "gears_old $operator $part"
        :                      "(gears_old + 0ul) $operator ($part + 0ul)";
    $value = "($value) != 0" if is_bool($type);
    return
          "{ $type->{name} gears_old, gears_new; __atomic_load($place, &gears_old, 0); "
        . "do gears_new = ($type->{name})($value); while (__builtin_memcmp(&gears_old, &gears_new, sizeof gears_old) "
        . "&& !__atomic_compare_exchange($place, &gears_old, &gears_new, 1, 0, 0)); }";
}

1;
