package Gears::Analysis::Check::Reducer;

# Warns of a write to a reducer that cannot be its fold, so that the result would depend on the schedule.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Analysis::Survey;

my %FOLDS =
    ('+' => '+= -= ++ --', '*' => '*= /=', '&' => '&=', '|' => '|=', '^' => '^=', min => '', max => '');

sub check ($program, $item, $warnings) {
    my $function    = $item->{function};
    my $declaration = $function->{declaration} or return;
    for my $reducer (grep { $_->{mode} eq 'reduce' && defined $_->{name} } @{$declaration->{signature}{data}})
    {
        my ($symbol, $operator) = ($function->{scope}{$reducer->{name}}, $reducer->{operator});
        my @writes = grep { $_->{is_written} && ($_->{pointer}{symbol} // 0) == $symbol }
            @{$function->{touches} // []};
        my %is_fine = map { $_ => 1 } split ' ', $FOLDS{$operator};
        $is_fine{'='} = !_only_overwrites($symbol, @writes) || !_is_iterated($program, $declaration->{gear});
        $warnings->give(
            reducer => $_,
            "'$_->{text}' does not fold into '$reducer->{name}', which is reduce($operator)"
        ) for grep { !$is_fine{$_->{text}} } map { $_->{is_written} } @writes;
    }
    return;
}

# Setting a flag is a fold under the other operators, and an index may well have an element to itself.
sub _only_overwrites ($symbol, @writes) {
    return $symbol->{parameter}{operator} =~ /[+^]/
        && ($symbol->{mentions} // 0) == grep { $_->{is_written}{text} eq '=' && defined $_->{index} }
        @writes;
}

sub _is_iterated ($program, $gear) {
    return Gears::Analysis::Survey::of($program)->{may_iterate}{$gear->{name}};
}

1;
