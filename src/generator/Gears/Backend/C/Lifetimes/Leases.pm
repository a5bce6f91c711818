package Gears::Backend::C::Lifetimes::Leases;

# Describes the leases that Gears::Analysis::Lifetimes has left on the arguments of a goto.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Backend::C::Signature qw(value_member values_type);
use Gears::Front::Text           qw(fragment);
use Gears::Front::Tree           qw(last_of);

our @EXPORT_OK = qw(leases);

# The initializer of its list of gears_lease.
sub leases ($signature, $arguments, $anchor) {
    my @leases;
    for my $argument (@$arguments) {
        push @leases, map { _lease($signature, $argument, $_, $anchor) } @{$argument->{leases} // []};
    }
    return '{' . join(', ', @leases, '{0, 0, 0, 0}') . '}';
}

sub _lease ($signature, $argument, $lease, $anchor) {
    my $flags = join ' | ', map { "GEARS_LEASE_$_" } @{$lease->{flags}};
    my $slot  = $lease->{slot} // return "{0, 0, 0, $flags}";
    my ($values, $member) = (values_type($signature), value_member($argument->{parameter}) . $slot->{path});
    my $slots = "(($values *)0)->$member";
    my $span  = $slot->{type}{of} ? "sizeof $slots" : 'sizeof(void *)';
    my $bytes =
          $lease->{extent}   ? _size($argument, $lease->{extent}, $anchor)
        : $lease->{is_sized} ? "sizeof *$slots"
        :                      0;
    return "{__builtin_offsetof($values, $member), $span, $bytes, $flags}";
}

sub _size ($argument, $node, $anchor) {
    my $skipped = $argument->{node}{first};
    my $text =
        fragment([@{$argument->{tokens}}[$node->{first} - $skipped .. last_of($node) - $skipped]], $anchor);
    return $node->{type}{of} ? "sizeof $text" : "sizeof *$text";
}

1;
