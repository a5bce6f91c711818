package Gears::Front::Diagnostic;

# Every message of the generator goes through here, so each one names a place in the user's file.

use v5.26;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(error_at place_of);

sub place_of ($token) { return "$token->{file}:$token->{line}" }

sub error_at ($token, $message) { die place_of($token) . ": error: $message\n" }

1;
