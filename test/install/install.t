# Installs from a tarball, a package and a clone, under paths with spaces, and uses each with its source deleted.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Find qw(find);
use File::Path qw(make_path remove_tree);
use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(has_program in_tree scratch);
use Command qw(read_file run_command write_file);
use Test::More;

my $checkout = in_tree('');
my $scratch  = scratch('gears install');
make_path($scratch);
delete @ENV{qw(MAKEFLAGS MFLAGS MAKELEVEL BUILD GEARS_BUILD CFLAGS SANITIZE)};
my @make = ('make', '-s', '-j' . (0 + run_command(['nproc'])->{stdout}));

sub output_in ($folder, @words) {
    my $run = run_command(['env', @words], folder => $folder, timeout => 600);
    return $run->{stdout} if !$run->{status} && !$run->{accident};
    die "'@words' failed in $folder:\n$run->{stdout}$run->{stderr}\n";
}

sub files_in ($folder) {
    my @files;
    find({no_chdir => 1, wanted => sub { push @files, substr $_, length $folder if -l || !-d }}, $folder);
    return [sort @files];
}

sub new_project ($name) {
    output_in($scratch, 'cp', '-R', "$FindBin::Bin/project", $name);
    return "$scratch/$name";
}

sub builds_gpu_program ($prefix, $origin) {
    my $project = new_project("by hand $origin");
    output_in($project, "$prefix/bin/gears-cc", qw(-Iinclude -DSCALE=2 scale.gear -o scale));
    return is output_in($project, './scale'), "200\n", "a GPU program builds and runs from the $origin";
}

sub follows_header ($project, $program, @build) {
    is output_in($project, $program), "300\n", 'the program runs';
    my $earlier = time - 10;
    utime $earlier, $earlier, map { "$project$_" } files_in($project)->@*;
    write_file("$project/include/length.h", "#define LENGTH 50\n");
    output_in($project, @build);
    return is output_in($project, $program), "150\n", 'and follows a change to a header';
}

my $dist = scratch('dist');
output_in($checkout, @make, 'dist', "BUILD=$dist");
my ($tarball) = glob "$dist/gears-*.tar.gz";
my ($version) = $tarball =~ /gears-([\d.]+)\.tar/;
output_in($scratch, 'tar', '-xzf', $tarball);
my $source = "$scratch/gears-$version";
my $prefix = "$scratch/a prefix";

my @settings = ('CC=gcc', 'CFLAGS=-O0 -frecord-gcc-switches -flto', 'LDFLAGS=-Wl,-z,now');
output_in($source, @make, @settings, 'install', "PREFIX=$scratch/first prefix");
rename "$scratch/first prefix", $prefix or die "cannot move the installation: $!\n";
output_in($source, @make, @settings, 'install', 'PREFIX=/opt/gears', "DESTDIR=$scratch/it's staged");
is_deeply files_in("$scratch/it's staged/opt/gears"), files_in($prefix), 'DESTDIR stages the same files';
like read_file("$scratch/it's staged/opt/gears/lib/pkgconfig/gears.pc"), qr{^prefix=/opt/gears$}m,
    'and is not recorded';
write_file("$scratch/it's staged/opt/gears/bin/other", '');
output_in($source, @make, 'uninstall', 'PREFIX=/opt/gears', "DESTDIR=$scratch/it's staged");
is output_in("$scratch/it's staged/opt/gears", 'find'), ".\n./bin\n./bin/other\n",
    'uninstall removes them and their folders, and nothing else';

if (has_program('dpkg-deb')) {
    output_in($source, @make, @settings, 'deb');
    my ($package) = grep { /\.deb\z/ } files_in("$source/build")->@*;
    is output_in($source, qw(dpkg-deb -f), "build$package", 'Version'), "$version\n",
        'the package has a version';
    output_in($source, qw(dpkg-deb -x), "build$package", "$scratch/unpacked");
}
remove_tree($source);

builds_gpu_program($prefix,                 'tarball');
builds_gpu_program("$scratch/unpacked/usr", 'package') if has_program('dpkg-deb');

subtest 'the libraries and tools' => sub {
    my $dynamic = output_in($prefix, qw(readelf -d lib/libgears.so));
    like $dynamic, qr/soname: \[libgears\.so\.\d+\]/,           'the shared library is versioned';
    like $dynamic, qr/BIND_NOW/,                                'LDFLAGS counts';
    like read_file("$prefix/lib/libgears.so"), qr/GNU C.* -O0/, 'CC and CFLAGS count';
    unlike output_in($prefix, qw(nm -gj --defined-only lib/libgears.a)), qr/^(?!gears_)\w+$/m,
        '-flto bares no internal name';
    for my $tool (map { substr $_, 1 } files_in("$prefix/bin")->@*) {
        is output_in('/', "$prefix/bin/$tool", '--version'), "$tool $version\n", "$tool --version";
        like output_in('/', "$prefix/bin/$tool", '--help'), qr/\AUsage: $tool/, "$tool --help";
        like read_file("$prefix/share/man/man1/$tool.1"),   qr/\\-\\-help/,     "$tool has a manual page";
    }
};

subtest 'Make' => sub {
    my $project = new_project('with make');
    output_in($project, @make, '-I', "$prefix/include");
    is output_in($project, './caller'), "1 with $version\n", 'C++ starts a gear';
    follows_header($project, './scale', @make, '-I', "$prefix/include");

    symlink $prefix, "$scratch/first prefix" or die "cannot link to the installation: $!\n";
    my $flags = output_in('/', "PKG_CONFIG_PATH=$prefix/lib/pkgconfig", qw(pkg-config --cflags --libs gears));
    output_in($project, 'sh', '-c', "c++ -Ilibrary caller.cpp library/bump.o -o shared $flags");
    is output_in($project, "LD_LIBRARY_PATH=$prefix/lib", './shared'), "1 with $version\n",
        'and so with pkg-config';
};

subtest 'CMake' => sub {
    plan skip_all => 'there is no cmake' if !has_program('cmake');
    my $project = new_project('with cmake');
    output_in($project, qw(cmake -B out -DCMAKE_BUILD_TYPE=Debug), "-DCMAKE_PREFIX_PATH=$prefix");
    output_in($project, qw(cmake --build out -j));
    is output_in($project, 'out/caller'), "1 with $version\n", 'C++ starts a gear';
    follows_header($project, 'out/scale', qw(cmake --build out));
};

subtest 'a clone' => sub {
    plan skip_all => 'this is no git checkout' if !-e "$checkout/.git";
    output_in(
        $scratch,
        qw(git clone -q --depth 1),
        "file://$checkout" =~ s/([^\w\/.:-])/sprintf '%%%02X', ord $1/ger,
        'a clone'
    );
    output_in(
        "$scratch/a clone",
        @make,
        qw(install CFLAGS=-O0 THREAD_LIBRARY=),
        "PREFIX=$scratch/from a clone"
    );
    remove_tree("$scratch/a clone");
    builds_gpu_program("$scratch/from a clone", 'clone');
};

done_testing;
