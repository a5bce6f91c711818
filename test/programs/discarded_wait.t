#!/usr/bin/perl
# What becomes of a failure that gears_wait gives, by where the call stands and what is done with its value.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program scratch_file);
use Command qw(run_command);
use Expect  qw(ran);

my $program = build_program('waits', scratch_file('waits.gear', <<'END'));
#include <stdio.h>
#include <string.h>
#define IS(name) !strcmp(argv[1], name)
__code refuse(void) { gears_fail("refused"); }
__code say_why(void) { puts(gears_failure()); }
__code show(in long *number) { printf("%ld\n", *number); }
static void wait_in_function(void) { par goto refuse(); gears_wait(); puts("function went on"); }
__code discards(void) { par goto refuse(); gears_wait(); puts("went on"); }
__code calls(void) { wait_in_function(); puts("went on"); }
__code ignores(void) { par goto refuse(); (void)gears_wait(); puts("went on"); }
__code tests(void) { par goto refuse(); if (gears_wait()) puts(gears_error()); }
__code writes(out long *number) { par goto refuse(); gears_wait(); *number = 1; }
__code recurses(int depth) {
    if (!depth) gears_fail("refused");
    for (int i = 0; i < 2; i++) par goto recurses(depth - 1);
    gears_wait();
    puts("went on");
}
int main(int argc, char **argv) {
    long *number = new long;
    if (IS("in_gear")) par goto discards();
    if (IS("in_function")) par goto calls();
    if (IS("in_recursion")) par goto recurses(10);
    if (IS("handled")) par goto discards() on_failure(say_why());
    if (IS("poisons")) { par goto writes(number); par goto show(number); }
    if (IS("ignored")) par goto ignores();
    if (IS("tested")) par goto tests();
    if (IS("outside")) wait_in_function();
    if (IS("ignored_outside")) { par goto refuse(); (void)gears_wait(); }
    gears_wait();
    puts("end");
    return argc - 2;
}
END

my %fails = (status => 1, stdout => '', stderr => qr/failed: refused/);
my %CASES = (
    (map { $_ => \%fails } qw(in_gear in_function in_recursion poisons outside)),
    handled         => {stdout => qr/\A.*refused\nend\n\z/},
    tested          => {stdout => qr/\A.*refused\nend\n\z/},
    ignored         => {stdout => "went on\nend\n"},
    ignored_outside => {stdout => "end\n"},
);

for my $name (sort keys %CASES) {
    ran run_command([$program, $name], environment => {GEARS_WORKERS => $_}, timeout => 60),
        "$name on $_ workers", %{$CASES{$name}}
        for 1, 3;
}

done_testing;
