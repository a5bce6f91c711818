package Gears::Front::Semantics::Refusal;

# How the translator gives up: at the cause, with a note for each step by which the gear reaches it.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Carp qw(croak);
use Exporter 'import';
use Gears::Front::Diagnostic qw(error_at place_of);

our @EXPORT_OK = qw(refuse reject noting reporting);

# For good C that a device cannot run. $action completes "GPU gear 'name' cannot ...".
sub refuse ($token, $action) { croak {token => $token, action => $action, notes => []} }

# For text that is not C.
sub reject ($token, $message) { croak {token => $token, message => $message, notes => []} }

sub noting ($token, $note, $work) {
    return if eval { $work->(); 1 };
    my $error = $@;
    push @{$error->{notes}}, {token => $token, text => $note} if ref $error eq 'HASH';
    die $error;    ## no critic (RequireCarping)
}

sub reporting ($gear, $work) {
    my $result;
    return $result if eval { $result = $work->(); 1 };
    my $error = $@;
    die $error if ref $error ne 'HASH';    ## no critic (RequireCarping)

    # A line of a system header tells the user nothing, so the nearest line of the program stands in.
    my ($token, @notes) = ($error->{token}, @{$error->{notes}});
    $token = shift(@notes)->{token} while $token->{system} && @notes;
    my $message = $error->{message} // "GPU gear '$gear->{name}' cannot $error->{action}";
    my @lines   = map { place_of($_->{token}) . ": note: $_->{text}" } @notes;
    return error_at($token, join "\n", $message, @lines);
}

1;
