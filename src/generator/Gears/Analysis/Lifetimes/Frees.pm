package Gears::Analysis::Lifetimes::Frees;

# The calls that end memory, and the tasks that end what they were given.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all first);

use Gears::Analysis::Lifetimes::Tasks qw(is_of_library);
use Gears::Front::Tree                qw(is_null without_casts);

our @EXPORT_OK = qw(ended_by taking_over);

my $FREES    = qr/(?:__builtin_)?(?:free|realloc)|reallocarray|munmap|mremap/;
my $DESTROYS = qr/[fp]close|closedir|(?:pthread_\w+|sem|mtx|cnd)_destroy/;

# The pointer whose memory a call ends, if any.
sub ended_by ($call) {
    return $call->{arguments}[0] if ($call->{name} // '') eq 'gears_release_at';
    return ($call->{name} // '') =~ /\A(?:$FREES|$DESTROYS)\z/
        && is_of_library($call) ? $call->{arguments}[0] : undef;
}

# Of the functions that end these pointers, each [item, pointer], those for which it may be another's memory. A
# function that frees its parameter leaves the question to its callers.
sub taking_over ($graph, @pending) {
    my (@items, %is_followed);
    while (my $end = pop @pending) {
        my ($item, $symbol) = ($end->[0], without_casts($end->[1])->{symbol});
        next if $symbol && _is_own_allocation($symbol);
        my $parameters = $item->{function}{parameters};
        my $at =
            $symbol && !$item->{declarations}
            ? first { $parameters->[$_] == $symbol } keys @$parameters
            : undef;
        if    (!defined $at || $graph->is_indirect($item)) { push @items, $item }
        elsif (!$is_followed{$symbol}++) {
            push @pending, map { [$_->{caller}, $_->{call}{arguments}[$at]] }
                grep { $_->{call}{arguments}[$at] } $graph->calls_of($item);
        }
    }
    return @items;
}

sub _is_own_allocation ($symbol) {
    return
           ($symbol->{storage} // '') eq 'local'
        && !$symbol->{is_parameter}
        && all { is_null($_) || without_casts($_)->{kind} eq 'call' } @{$symbol->{assigned} // []};
}

1;
