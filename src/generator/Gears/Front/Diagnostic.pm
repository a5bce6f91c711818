package Gears::Front::Diagnostic;

# Every message of the generator goes through here, so each one names a place in the user's file.

use Gears::Front::Pragmas;

use Exporter 'import';

our @EXPORT_OK = qw(error_at place_of);

sub place_of ($token) { return "$token->{file}:$token->{line}" }

sub error_at ($token, $message) { die place_of($token) . ": error: $message\n" }

1;
