package Gears::Front::Pragmas;

# The dialect of Perl that the generator is written in: Perl 5.26 with strictures, warnings and signatures.
# Deep recursion draws no warning, since trees are walked recursively and the parser limits their depth.

use v5.26;
use feature ();
use warnings;

sub import {
    $_->import for qw(strict warnings);
    feature->import(qw(:5.26 signatures));
    warnings->unimport(qw(recursion experimental::signatures));
    return;
}

1;
