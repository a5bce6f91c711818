package Build;

# The build under test, $GEARS_BUILD: its files, and programs that its gears-cc makes in a scratch folder.
use v5.28;
use warnings;
use experimental 'signatures';

use Cwd 'abs_path';
use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use File::Temp;
use Text::ParseWords 'shellwords';

use Command qw(run_command write_file);

our @EXPORT_OK = qw(build_program built has_program in_tree is_long sanitizer_flags scratch scratch_file);

my $TREE    = abs_path(dirname(__FILE__) . '/../..');
my $BUILD   = File::Spec->rel2abs($ENV{GEARS_BUILD} // "$TREE/build");
my $SCRATCH = File::Temp->newdir;

# Make sets these too. They keep the kernels of a test that is run by hand out of the user's cache.
## no critic (RequireLocalizedPunctuationVars)
$ENV{XDG_CACHE_HOME}     //= "$BUILD/cache";
$ENV{GEARS_KERNEL_CACHE} //= 0;
## use critic

sub in_tree      ($path)         { return "$TREE/$path" }
sub built        ($path)         { return "$BUILD/$path" }
sub scratch      ($name)         { return "$SCRATCH/$name" }
sub scratch_file ($name, $bytes) { return write_file(scratch($name), $bytes) }

# `make soak` asks for the long forms of the tests.
sub is_long () { return $ENV{GEARS_SOAK} }

sub has_program ($name) {
    return scalar grep { -x "$_/$name" } File::Spec->path;
}

# What a program needs to link with a sanitized library. As a condition, it says whether this is one.
sub sanitizer_flags () {
    my @flags = shellwords($ENV{GEARS_TEST_FLAGS} // '');
    return @flags;
}

# The arguments are sources and flags. Gives the program's path, or dies with the compiler's messages.
sub build_program ($name, @arguments) {
    my $run = run_command([built('bin/gears-cc'), sanitizer_flags(), @arguments, '-o', scratch($name)]);
    die "$name did not build\n$run->{stderr}\n" if $run->{status};
    return scratch($name);
}

1;
