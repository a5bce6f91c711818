# gears.h is strict C11 and C++11, and the program in its manual does what the manual says.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(has_program in_tree sanitizer_flags scratch scratch_file);
use Command   qw(read_file run_command);
use Expect    qw(ran);
use Toolchain qw(compilers gears_cc strict_flags);

my @strict = (strict_flags(), sanitizer_flags(), qw(-pedantic-errors -Wundef));
my ($object, $program) = map { scratch($_) } qw(api.o api);

sub runs ($name, $compiler, $output, @arguments) {
    unlink $object, $program;
    my $compiled = gears_cc($compiler, @strict, '-c', @arguments, '-o', $object);
    ran($compiled, "$name compiles with $compiler", stderr => '') or return;
    gears_cc($compiler, sanitizer_flags(), $object, '-o', $program);
    return ran(run_command([$program]), 'and runs', stdout => $output, stderr => '');
}

my ($example, $printed) = read_file(in_tree('docs/api.md')) =~ /^```c\n(.*?)^```.*?prints `(.*?)`/ms;
my $manual = scratch_file('manual.c', $example);

for my $compiler (compilers()) {
    my $macros = "$FindBin::RealBin/api/every_macro.c";
    runs('C11',        $compiler, '',           qw(-std=c11 -Wstrict-prototypes), $macros);
    runs('the manual', $compiler, "$printed\n", '-std=c11',                       $manual);
SKIP: {
        skip 'no C++ compiler', 2 if !has_program('g++');
        runs('C++11', $compiler, '', qw(-std=c++11 -x c++), $macros);
    }
}

done_testing;
