# What __gpu(host), __gpu(variant: ...) and __gpu(kernel: ...) tell the runtime, and how kernel files are
# found.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(sanitizer_flags scratch);
use Command   qw(read_file run_command write_file);
use Expect    qw(ran);
use Toolchain qw(compilers gears_cc strict_flags);

mkdir scratch($_) for 'source', 'my kernels';
chdir scratch('') or die "cannot enter the scratch folder: $!\n";

write_file('source/near.cl',
    qq{\xef\xbb\xbf"near??/" \\\n/*\n#include "far.cl"\n*/\n#include "far.cl" // why\nend});
write_file('my kernels/near.cl', 'hidden');
write_file('my kernels/far.cl',  qq{#pragma once\r\n#include "far.cl"\rfar\r\n});
write_file('source/a.gear',      <<'GEAR');
#include <stdio.h>
enum { SIDE = 8 };
#define STAMP(T)                                                                            \
    __gpu(variant: drive_##T) __code sum_##T(inout T *p, T n) { par goto near_##T(p, n); } \
    static __gpu(host) __code drive_##T(inout T *p, T n) { printf("%zu %d", gears_count(p) * sizeof *p, (int)n); } \
    __gpu(kernel: "near.cl", "near_" #T, SIDE, SIDE / 2) __code near_##T(inout T *p, T n) { printf("%d", (int)(*p += n)); }
__code sum_int(inout int *p, int n);
STAMP(int)
STAMP(float)
int main(void) {
    const gears_kernel *near = gears_gear_near_float.kernel;
    printf("%d %d %u %u\n", gears_gear_sum_int.kernel->host == &gears_gear_drive_int,
           gears_gear_drive_float.kernel->host == &gears_gear_drive_float, gears_gear_drive_int.traits,
           gears_gear_sum_int.traits);
    printf("%s %zu %zu %zu\n%s", near->entry, near->group[0], near->group[1], near->group[2], near->source);
}
GEAR

my $SOURCE = <<'TEXT';
#line 1 "near.cl"
"near??/" \
/*
#include "far.cl"
*/
#line 1 "far.cl"

#line 2 "far.cl"

far
#line 5 "near.cl"
 // why
end
TEXT

my @INPUT = ('-I', 'my kernels', 'source/a.gear');
my $RULE  = qr{\A\S+: source/a\.gear(?:.*\\\n)+ my\\ kernels/far\.cl \\\n source/near\.cl\n};
for my $cc (compilers()) {
    ran(
        gears_cc($cc, strict_flags(), sanitizer_flags(), qw(-MMD -MP -o a), @INPUT),
        "$cc builds them",
        stderr => ''
    );
    ran(run_command(['./a']), 'their descriptions', stdout => "1 1 8 2\nnear_float 8 4 1\n$SOURCE");
    like(read_file('a.d'), qr{$RULE.*^source/near\.cl:$}ms, '-MMD -MP list the kernel files');
}
my ($cc) = compilers();
like(gears_cc($cc, '-MM', @INPUT)->{stdout}, $RULE, 'so does -MM');
like(
    gears_cc($cc, '--emit-opencl', @INPUT)->{stdout},
    qr{\A/\* -+ gear near_int -+ \*/\n\Q$SOURCE},
    '--emit-opencl'
);
is(join(' ', gears_cc($cc, '--header', @INPUT)->{stdout} =~ /gears_start_(\w+)/g),
    'sum_int near_int sum_float near_float', '--header');

chdir '/';
done_testing;
