package Cases;

# Builds many small programs into one binary, since building takes far longer than running.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Build qw(build_program scratch_file);

our @EXPORT_OK = qw(build_cases);

# Each body becomes a gear whose lines count from 1 in case.gear. The program's argument names the one to run.
sub build_cases ($prelude, %bodies) {
    my @names  = sort keys %bodies;
    my $source = join "\n", '#include <stdlib.h>', '#include <string.h>', $prelude,
        (map { qq{__code case_$_(void) {\n#line 1 "case.gear"\n$bodies{$_}\n}} } @names),
        '__code main(int argc, char **argv) {',
        (map { qq{if (!strcmp(argv[argc - 1], "$_")) goto case_$_();} } @names), 'abort(); }', '';
    return build_program('cases', scratch_file('cases.gear', $source));
}

1;
