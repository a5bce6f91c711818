package Random;

# Choices for property tests, which call srand first.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

our @EXPORT_OK = qw(any_of);

sub any_of (@choices) { return $choices[rand @choices] }

1;
