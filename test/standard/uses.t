# The standard gears as a .gear file, C and C++ use them, and what linking them brings.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin qw($Bin);
use lib "$Bin/../lib";
use Build    qw(build_program built);
use Command  qw(run_command);
use Examples qw(has_example);
use Expect   qw(faults_of ran);
use Test::More;

my @STRICT = qw(-Wall -Wextra -Werror);

sub output_of ($words, %environment) {
    my $run = run_command($words, environment => \%environment);
    return faults_of($run) ? "It $run->{outcome}: $run->{stderr}" : $run->{stdout};
}

my $uses = build_program(uses => @STRICT, "$Bin/uses.gear");
is output_of([$uses, 'sections', $_]), <<~'END', "sections on $_" for qw(cpu any gpu);
    9 -2 0 4 7 5 -8 1
    -2 0 9 4 7 -8 1 5
    1 7 9 0 -2 -2 1 5
    1 7 9 0 -2 -4 -3 2
    END
is output_of([$uses, 'unaligned', $_]), ".ant.bee.cat.dog.\n", "values at an odd address on $_"
    for qw(cpu gpu);
is output_of([$uses, 'unready', $_], GEARS_CHECK => 1), "1 3 6\nthere is no input\n",
    "pending and failed inputs on $_"
    for qw(cpu gpu);
is output_of([$uses, 'mistakes', $_]), <<~'END', "mistakes on $_" for qw(cpu gpu);
    there are 4 keys but 8 values
    a value must have 4 or 8 bytes, not 2
    5 bytes are not a whole number of 4-byte values
    the keys and the values overlap
    'from' has 3 elements but 'to' has 2
    'from' and 'to' overlap but are not the same
    'result' must have 1 element, not 2
    the operation must be one of GEARS_REDUCE_*, not 2
    floats have no bitwise operations
    END

my ($alone, $together) = map { output_of([$uses, 'rounding', 'cpu'], GEARS_WORKERS => $_) } 1, 6;
like $alone, qr/\A13\.2 13\.2 /, 'floats sum to the harmonic number';
is $together, $alone, 'and round alike on any number of workers';

my %languages = (c => ['-std=c11'], 'c++' => ['-std=c++11']);
delete $languages{'c++'} if !has_example('embed');    # for want of a C++ compiler
for my $language (sort keys %languages) {
    my $callers = build_program($language, @STRICT, '-pedantic', @{$languages{$language}},
        '-x', $language, "$Bin/callers.c");
    my ($results, $error) = output_of([$callers]) =~ /\A(.*\n)(.*\n)\z/s;
    is $results, "-7 4 0\n-1 2 4\n2.5 1 6\n2.5 3 7\n1 1 6 3000000006\n", "from $language";
    like $error, qr/\A1 .*callers\.c:\d+: .*gears_sort_by_key_f32.*4 keys but 3 values/,
        'an error names the call';
}

for ([1, 'integers or floats of 32 or 64 bits'], [2, 'the same element type']) {
    my ($mistake, $message) = @$_;
    my $run = run_command([built('bin/gears-cc'), "-DMISTAKE=$mistake", '-fsyntax-only', "$Bin/callers.c"]);
    ran $run, "elements must be $message", status => 1, stderr => qr/\Q$message/;
}

my @exported = output_of(['nm', '-g', '--defined-only', built('lib/libgears.a')]) =~ /^[0-9a-f]+ \w (\S+)/mg;
ok scalar(grep { $_ eq 'gears_gear_gears_sort_u32' } @exported), 'the library has the standard gears';
is_deeply [grep { !/\A(?:gears_|_)/ || /\Agears_gear_(?!gears_)/ } @exported], [],
    'and exports no internal name';
like output_of(['nm', built('examples/twice')]), qr/\A(?!.*cpu_form).*gears_par_goto/s,
    'a program that does not use them does not link them';

done_testing;
