# Whole programs on a device: hand-written kernels, host gears, the memory limit, the kernel cache, fork and exit.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(build_program in_tree sanitizer_flags scratch scratch_file);
use Command   qw(read_file run_command write_file);
use Expect    qw(ran);
use Toolchain qw(compilers);

my $has_clblast = !run_command([(compilers())[0], qw(-E -include clblast_c.h -x c /dev/null)])->{status};
my @clblast     = $has_clblast ? qw(-DHAS_CLBLAST -lclblast -lOpenCL) : ();
my $program =
    build_program('cases', qw(-O1 -Wall -Wextra -Werror), in_tree('test/device/cases.gear'), @clblast);

# The drivers' own caches stay in one place while ours moves.
local $ENV{POCL_CACHE_DIR}     = $ENV{POCL_CACHE_DIR} // "$ENV{XDG_CACHE_HOME}/pocl";
local $ENV{GEARS_KERNEL_CACHE} = 0;

sub run_case ($name, %environment) { return run_command([$program, $name], environment => \%environment) }

sub prints ($name, $environment, @lines) {
    my $pattern = join '\n', map { ref ? ".*$_.*" : quotemeta } @lines;
    return ran run_case($name, %$environment), join(' ', $name, %$environment), stdout => qr/\A$pattern\n\z/;
}

for my $copies (0, 1) {
    my %path = (GEARS_DEVICE_COPY => $copies);
    prints(
        past_the_limit => {%path, GEARS_DEVICE_MEMORY => '64K'},
        '0 wrong', qr/bump.* 400000 bytes.*GEARS_DEVICE_MEMORY allows 65536/
    );
    prints(
        written => \%path,
        '0 45 1000', qr/too_wide.*65536 items/, qr/too_few.*takes 10 arguments.*gives 6/,
        qr/misnamed.*no kernel named missing/, '0 wrong'
    );
    prints(
        host_gears => \%path,
        '1 0 0 0', '0 wrong', '0 wrong', qr/not one of the gear's data/,
        qr/negate: it takes 4 arguments, not 3/,
        qr/misbehave.*needs 11258999068\d+ bytes/, qr/4000 bytes do not fit in 8/, qr/it gave up/,
        qr/clear: clEnqueueFillBuffer gave CL_INVALID_VALUE/,
        qr/copy: clEnqueueCopyBuffer gave CL_MEM_COPY_OVERLAP/,
        '0 wrong',
        qr/gears_opencl_queue is only for/
    );
    prints(cramped => {%path, GEARS_DEVICE_MEMORY => '64K'}, '0 wrong', qr/needs 65538 bytes/, '0 wrong');
    prints(renewed => \%path, ('0 wrong') x 3);
}
prints(signalled           => {},                       '7 kept, 1 noted', '0 wrong', '7 kept, 2 noted');
prints(signalled_meanwhile => {},                       '0 wrong', '2 kept');
prints(signalled_follower  => {},                       '2, 1 noted');
prints(round_trips         => {GEARS_DEVICE_COPY => 1}, '255');
prints(borrowed_and_copied => {},                       '1');

SKIP: {
    skip 'CLBlast is not installed', 1 if !$has_clblast;
    prints(library => {}, '4 11 2993');
}

SKIP: {
    skip 'a sanitizer cannot follow a fork with threads', 1 if sanitizer_flags();
    prints(
        forked => {},
        '0 wrong', '0 wrong', qr/cannot be used in a forked child/, 'the child gave 0', '0 wrong'
    );
}

SKIP: {
    skip 'a sanitizer cannot be linked statically', 1 if sanitizer_flags();
    my $source = scratch_file('static.c',
        "#include <gears.h>\n#include <stdio.h>\nint main(void) { return gears_device_name() || puts(gears_error()) < 0; }\n"
    );
    ran run_command([build_program('static', $source, '-static')]), 'a static program has no device',
        stdout => qr/statically linked.*without -static/;
}

ran run_case('exiting'), 'exit with kernels in flight', status => 7, stdout => "goodbye\n";
ran run_case('divided'), 'only a kernel may divide by zero', status => 8, stdout => "0\n";

for my $variable (qw(GEARS_DEVICE_MEMORY GEARS_DEVICE_COPY GEARS_KERNEL_CACHE)) {
    my $run = run_case('plain', $variable => 'lots');
    like $run->{stdout} . $run->{stderr}, qr/$variable is "lots"/, "nonsense in $variable";
}

# ---- The kernel cache ----

my $cache  = scratch('a/b');
my %CACHED = (GEARS_KERNEL_CACHE => 1, XDG_CACHE_HOME => $cache);

sub entries () { return glob "$cache/gears/*" }

sub runs_cached ($label, %more) {
    return ran run_case('plain', %CACHED, %more), $label, stdout => "0 wrong\n", stderr => '';
}

runs_cached('with the cache off', GEARS_KERNEL_CACHE => 0);
ok !-e "$cache/gears", '... nothing is written';

runs_cached('with an empty cache');
my ($entry) = entries();
my $inode = (stat $entry)[1];
runs_cached('with a full cache');
is_deeply [map { (stat)[1] } entries()], [$inode], '... the one file is used as it is';

my $sound  = read_file($entry);
my %DAMAGE = (
    'cut short'      => substr($sound, 0, -100),
    'with a bad bit' => $sound ^. ("\0" x (length($sound) - 2000)) . "\1",
    empty            => '',
);
for my $damage (sort keys %DAMAGE) {
    write_file($entry, $DAMAGE{$damage});
    runs_cached("with a file that is $damage");
    isnt read_file($entry), $DAMAGE{$damage}, '... it is replaced';
}

chmod oct 666, $entry;
runs_cached('with a file that others may write');
is((stat $entry)[2] & oct 77, 0, '... it is replaced');

runs_cached('where no folder can be made', XDG_CACHE_HOME => "$entry/below");
unlink $entry;
mkdir $entry;
runs_cached('where the file cannot be replaced');
is scalar(() = entries()), 1, '... no temporary file is left';
rmdir $entry;

ran run_command(['sh', '-c', '"$0" plain & "$0" plain & "$0" plain; wait', $program],
    environment => \%CACHED),
    'with three writers at once', stdout => "0 wrong\n" x 3;
is_deeply [entries()], [$entry], '... one file is left';

done_testing;
