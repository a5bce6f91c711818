package Gears::Analysis::Check::Unwritten;

# Warns of an `out` parameter that a gear cannot write: each mention of it only reads or counts it.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Analysis::Check::Uses;

sub check ($item, $warnings) {
    my $function    = $item->{function};
    my $declaration = $function->{declaration} or return;
    my @outputs     = grep { $_->{mode} eq 'out' && defined $_->{name} } @{$declaration->{signature}{data}}
        or return;
    return if grep { $function->{facts}{$_} } qw(fails writes_unseen resists_inlining);
    my $reads = _reads($function);
    for my $name (map { $_->{name} } @outputs) {
        my $symbol = $function->{scope}{$name};
        my $read   = $reads->{$symbol} // 0;
        next if ($symbol->{mentions} // 0) > $read;
        $warnings->give(
            unwritten => $symbol->{parameter}{token},
            "gear '$declaration->{gear}{name}' "
                . (
                $read ? "only reads its 'out' parameter '$name'" : "never writes its 'out' parameter '$name'"
                )
        );
    }
    return;
}

# How often each variable is mentioned only to be read through.
sub _reads ($function) {
    my @pointers = (
        (
            map  { $_->{pointer} }
            grep { !$_->{is_located} && !$_->{is_written} } @{$function->{touches} // []}
        ),
        (
            map      { $_->{pointer} }
                grep { !$_->{writes} && !$_->{is_held_only} }
                map  { Gears::Analysis::Check::Uses::of_call($_) }
                grep { $_->{name} !~ /chr|str\z|pbrk|strto/ } @{$function->{library_calls} // []}
        ),
        (
            map      { $_->{node} } grep { $_->{parameter}{mode} eq 'in' }
                map  { Gears::Analysis::Check::Uses::data_arguments($_) }
                grep { $_->{verb} ne 'handler' } @{$function->{calls} // []}
        ),
    );
    my %reads;
    $reads{$_}++ for map { (Gears::Analysis::Check::Uses::root($_))[0]{symbol} // () } @pointers;
    return \%reads;
}

1;
