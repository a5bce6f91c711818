# Subscripts are checked on the CPU: what is a miss, its message, and what is none.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(build_program scratch_file);
use Command qw(read_file run_command);
use Expect  qw(ran);

my @STRICT = qw(-Wall -Wextra -Wshadow -Werror -Wno-gears-iterate);

sub run_with ($program, %environment) { return run_command([$program], environment => \%environment) }

my $source = "$FindBin::RealBin/misses.gear";
my @lines  = split /\n/, read_file($source);
my $misses = join '', map { $lines[$_ - 1] =~ m{// (.*)} ? "$source:$_: $1\n" : () } 1 .. @lines;
for my $level (qw(-O0 -O2)) {
    my $program = build_program("misses$level", $level, @STRICT, $source);
    ran run_with($program, GEARS_WORKERS => $_), "each miss is named, at $level on $_ workers",
        stdout => $misses
        for 1,
        4;
}

my $sound = build_program('sound', '-O2', @STRICT, "$FindBin::RealBin/sound.gear");
ran run_with($sound, GEARS_WORKERS => $_), "nothing else is a miss, on $_ workers",
    stderr => '' for 1,
    4;

my $outside = scratch_file('outside.gear', <<'END');
#include <stdio.h>
int main(int argc, char **argv) {
    char *name = new char[3];
    (void)argv;
    return printf("%d\n", name[argc + 2]) < 0;
}
END
ran run_with(build_program('outside', $outside)), 'outside a task, the process ends',
    status => 1,
    stdout => '',
    stderr => "gears: $outside:5: main reads element 3 of 'name', which has 3\n";

my $beyond = scratch_file('beyond.gear', <<'END');
static __code set(out int *a) { a[1] = 7; }
int main(void) {
    int *a = new int[2];
    par goto set(a[0:1]);
    return gears_wait() ? 1 : a[1];
}
END
ran run_with(build_program('unchecked', '-fno-gears-bounds', $beyond)), 'the checks can be turned off',
    status => 7;
ran run_with(build_program('checked', qw(-fno-gears-bounds -fgears-bounds), $beyond)), 'and on again',
    status => 1;

done_testing;
