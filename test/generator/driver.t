# gears-cc behaves as cc does, and cleans up after itself.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(../lib ../../src/generator);
use Test::More;

use Build   qw(has_program in_tree sanitizer_flags scratch);
use Command qw(read_file run_command write_file);
use Expect  qw(ran);
use Gears::Driver::Runtime;
use Toolchain qw(compilers gears_cc gears_cc_path);

my ($cc) = compilers();
mkdir scratch($_) for qw(work tmp);
chdir scratch('work') or die "cannot enter the scratch folder: $!\n";
local $ENV{TMPDIR} = scratch('tmp');

sub leftovers () { return join ' ', glob "'$ENV{TMPDIR}/gears-cc*'" }

write_file('word.h', qq{#define WORD "hello"\n});
write_file('a.gear', <<'GEAR');
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include "word.h"
__code main(void) { printf("%s %d %s\n", strchrnul(WORD, 'e'), NUMBER, __FILE__); }
GEAR

my ($version) = read_file(in_tree('src/include/gears.h')) =~ /GEARS_VERSION "(.*)"/;
is(gears_cc($cc, '--version')->{stdout}, "gears-cc $version\n", '--version');
like(gears_cc($cc, '--help')->{stdout}, qr/^Usage: gears-cc/, '--help');

write_file('drops.gear', "void set(int *p);\n__code f(in int *p) { set(p); }\n");
write_file('warns.gear', "__code f(void) { int unused = 1 / 0; }\n");
for my $compiler (compilers()) {
    like(gears_cc($compiler, qw(-w -c drops.gear))->{stderr},
        qr/^drops\.gear:2:.*error/m, "-w does not let $compiler drop the const of an in");
    my $quiet = gears_cc($compiler, qw(-w -Wall -Werror -c warns.gear));
    ran($quiet, 'but it silences warnings', stderr => '');
}

for my $case (
    [[],                              'no input files'],
    [['absent.gear'],                 'absent.gear: No such file'],
    [[qw(a.gear -o)],                 'missing the value of -o'],
    [[qw(a.gear -o ./a.gear)],        'both an input and the output'],
    [[qw(-c a.gear a.gear -o a.o)],   '-o with -c takes one source file'],
    [[qw(--header word.h)],           '--header takes one .gear file'],
    [[qw(--header a.gear -o no/a.h)], 'cannot write no/a.h'],
    )
{
    my $result = gears_cc($cc, @{$case->[0]});
    ran($result, $case->[1], status => 1, stderr => qr/^gears-cc: error: .*\Q$case->[1]/);
}
like(gears_cc('no-such-compiler', 'a.gear')->{stderr}, qr/cannot run no-such-compiler/, 'a wrong CC');

for my $compiler (compilers()) {
    my $odd = qq{odd "name"; \$(x)\\?.gear};
    write_file($odd,    read_file('a.gear') =~ s/__FILE__/"odd"/r);
    write_file('flags', qq{-Werror '-DUNUSED=a b'\n-o "my program"});
    is(gears_cc("$compiler -DNUMBER=4", sanitizer_flags(), '@flags', $odd)->{stderr},
        '', "$compiler: odd names, \@file, words in CC");
    ran(run_command(['./my program']), 'the program runs', stdout => "ello 4 odd\n");

    gears_cc($compiler, qw(-c -D NUMBER=1 -MMD -MP a.gear));
    ok(unlink('a.o'), '-c names its object');
    like(read_file('a.d'), qr/\Aa\.o: a\.gear.*\bword\.h\b.*^word\.h:/ms, '-MMD -MP');
    gears_cc($compiler, qw(-c -DNUMBER=1 -MD -MF deps -MT goal a.gear -o b.o));
    like(read_file('deps'), qr/\Agoal: a\.gear/, '-MF -MT');
    like(gears_cc($compiler, qw(-E -DNUMBER=77 a.gear))->{stdout},      qr/__code main.*77/, '-E');
    like(gears_cc($compiler, qw(-S -DNUMBER=1 a.gear -o -))->{stdout},  qr/gears_gear_main/, '-S');
    like(gears_cc($compiler, qw(--emit-c -DNUMBER=1 a.gear))->{stdout}, qr/gears_stub_main/, '--emit-c');
    like(gears_cc($compiler, qw(-fsyntax-only a.gear))->{stderr},
        qr/^a\.gear:5:.*NUMBER/m, 'messages point at the line');

    write_file('lax.gear',
        "int *lax(const int *p) { return p; }\n__code f(void) {}\nint *too(const int *p) { return p; }\n");
    is(gears_cc($compiler, qw(-c lax.gear))->{status}, 0, 'plain C only draws its usual warnings');
}

write_file('gpu.text', '__gpu __code f(out int *p) { p[gears_index(0)] = 12345; }');
like(
    gears_cc($cc, qw(--emit-opencl -x gear gpu.text))->{stdout},
    qr/12345.*gears_each|gears_each.*12345/s,
    '--emit-opencl and -x gear'
);
is(gears_cc(gears_cc_path(), qw(-c -DNUMBER=1 a.gear))->{status}, 0,  'CC may name gears-cc itself');
is(leftovers(),                                                   '', 'no temporary file is left');

# This compiler starts its output, and then has gears-cc interrupted.
write_file('interrupting', <<"SCRIPT");
#!/bin/sh
case "\$*" in *cpp-output*) echo half >cut.o; kill -TERM \$PPID; exec sleep 20;; esac
exec $cc "\$@"
SCRIPT
chmod oct 755, 'interrupting';
ran(gears_cc('./interrupting', qw(-c -DNUMBER=1 a.gear -o cut.o)), 'a signal is passed on', signal => 15);
ok(!-e 'cut.o' && !leftovers(), 'and leaves nothing behind');

# The library's choice depends on which files there are, so this is a tree with only some of them.
mkdir $_ for qw(tree tree/lib);
my $sanitized = write_file('tree/lib/libgears-tsan.a', '');
my @libraries =
    map { Gears::Driver::Runtime::flags('tree', 0, @$_)->{link_flags}[0] } ['-fsanitize=undefined,thread'],
    [qw(-fsanitize=thread -fno-sanitize=all)];
is("@libraries", "$sanitized tree/lib/libgears.a", 'ThreadSanitizer gets its own library');
ok(!eval { Gears::Driver::Runtime::flags('tree', 1) } && $@ =~ /built without MPI/,
    '--mpi says when there is no MPI');

write_file('Makefile', <<"MAKE");
all: one.o two.o
%.o: %.gear
\t"\$(GEARS_CC)" -MMD -MP -c \$< && echo \$@
-include one.d two.d
MAKE
write_file($_->[0], $_->[1]) for ['one.gear', qq{#include "one.h"\n}], ['two.gear', ''], ['one.h', ''];

sub remade () {
    my $run = run_command([qw(make -s -j2), 'GEARS_CC=' . gears_cc_path()],
        environment => {CC => $cc, MAKEFLAGS => ''});
    return join ' ', sort split ' ', $run->{stdout} . $run->{stderr};
}
is(remade(), 'one.o two.o', 'make -j builds');
utime 1e9, 1e9, glob 'one.gear one.o';
is(remade(), 'one.o', 'and then only what a changed header reaches');

write_file('debug.gear', <<'GEAR');
__code main(void) { int *cells = new int[3]; cells[2] = 7; goto stop(cells, 42); }
__code stop(inout int *cells, int answer) { goto each(cells, answer) iterate(3); }
__gpu __code each(inout int *cells, int step) {
    cells[gears_index(0)] += step;
}
GEAR
gears_cc($cc, sanitizer_flags(), qw(-g -O2 debug.gear -o optimised));
my $symbols = run_command([qw(nm optimised)])->{stdout};
like($symbols, qr/ t gears_\w+_$_\b/, "a profiler finds $_ in its code's name, even when optimised")
    for qw(stop each);

SKIP: {
    skip 'no gdb, or a sanitizer is in its way', 2 if !has_program('gdb') || sanitizer_flags();
    gears_cc($cc, qw(-g debug.gear -o debug));
    my @commands = ('break debug.gear:2', 'break debug.gear:4', 'run', 'print cells[2]', 'continue');
    my $session  = run_command([qw(gdb -nx -batch), (map { ('-ex', $_) } @commands), './debug'],
        environment => {GEARS_DEVICE => 'none'});
    skip 'gdb may not trace here', 2 if $session->{stderr} =~ /ptrace/;
    like(
        $session->{stdout},
        qr/stop \(cells=\w+, answer=42\) at debug\.gear:2\n.*\n\$1 = 7\n/,
        'gdb stops in the gear, and shows its parameters'
    );
    like(
        $session->{stdout},
        qr/each \(cells=\w+, step=42, gears_index_0=\d\b.*\) at debug\.gear:4/,
        'and in an index of a loop'
    );
}

chdir '/';
done_testing;
