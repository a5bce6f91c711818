# Programs of several files and languages, and the header that --header writes for them.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(has_program sanitizer_flags scratch);
use Command   qw(read_file run_command write_file);
use Expect    qw(ran);
use Toolchain qw(compilers gears_cc strict_flags);

my $mixed = "$FindBin::RealBin/mixed";
my ($header, $library, $object, $program) = map { scratch($_) } qw(library.h library.o caller.o program);

sub builds ($name, $compiler, @arguments) {
    unlink $arguments[-1];
    my $result = gears_cc($compiler, strict_flags(), sanitizer_flags(), @arguments);
    return ran($result, "$name with $compiler", stderr => '');
}

for my $compiler (compilers()) {
    builds('the header', $compiler, '--header', "$mixed/library.gear", '-o', $header);
    unlike(
        read_file($header),
        qr/hidden|Private|unused_shape|stdio|gears_of_library/,
        'it holds only what is needed'
    );

    builds('two .gear files', $compiler, "$mixed/caller.gear", "$mixed/library.gear", '-o', $program);
    ran(run_command([$program]), 'one goes to a gear of the other', stdout => "0\ndone\n");

    builds('an object', $compiler, '-c', "$mixed/library.gear", '-o', $library);
    builds(
        'a C caller', $compiler, '-std=c11', '-I', scratch(''), "$mixed/caller.c",
        $library,     '-o',      $program
    );
    ran(run_command([$program]), 'C starts gears', stdout => "31\n");

SKIP: {
        skip 'no C++ compiler', 3 if !has_program('g++');
        builds('a C++ object', $compiler, qw(-c -std=c++17 -x c++ -I),
            scratch(''), "$mixed/caller.c", '-o', $object);
        builds('linking it', $compiler, $object, $library, '-o', $program);
        ran(run_command([$program]), 'C++ starts gears', stdout => "31\n");
    }
}

write_file(scratch('class.h'),    "struct class { int size; };\n");
write_file(scratch('class.gear'), qq{#include "class.h"\n__code teach(in struct class *class) {}\n});
like(
    gears_cc((compilers())[0], '--header', scratch('class.gear'))->{stdout},
    qr/\(const struct class \*class_,/,
    'a name from an included header is not changed'
);

done_testing;
