package Gears::Driver::Runtime;

# The flags that bring in the headers and the library of Gears, with or without MPI.

use Gears::Front::Pragmas;

use Gears::Front::Files qw(read_text);

# Gives { gear_flags (for .gear files alone), compile_flags, link_flags }. $root holds include and lib.
sub flags ($root, $has_mpi, @user_flags) {
    my %flags = (
        gear_flags    => ['-DGEARS_GENERATOR', '-include', "$root/include/gears.h"],
        compile_flags => ["-I$root/include"],
        link_flags    => [_library($root, @user_flags)],
    );
    return \%flags if !$has_mpi;
    my ($compile, $link) = _mpi_flags("$root/lib/gears-mpi.flags");
    push @{$flags{gear_flags}}, '-include', "$root/include/gears_mpi.h";
    push @{$flags{compile_flags}}, @$compile;

    # Ranks compare their build ids, and a program that never asks for its rank must still join the others.
    $flags{link_flags} = ['-Wl,--build-id', '-Wl,-u,gears_rank_count', "$root/lib/libgears-mpi.a", @$link];
    return \%flags;
}

sub version ($root) {
    my $header = "$root/include/gears.h";
    return (read_text($header) =~ /^#define GEARS_VERSION "(.*)"/m)[0]
        // die "$header has no GEARS_VERSION\n";
}

# ThreadSanitizer needs the library that tells it how tasks are ordered.
sub _library ($root, @flags) {
    my ($latest) = grep { /\A-f(?:no-)?sanitize=(?:.*,)?(?:thread|all)(?:,|\z)/ } reverse @flags;
    my $special = "$root/lib/libgears-tsan.a";
    return $latest && $latest !~ /\A-fno-/ && -f $special ? $special : "$root/lib/libgears.a";
}

# The file has a line of flags for compiling, and one for linking.
sub _mpi_flags ($path) {
    die "--mpi: this Gears was built without MPI; install Open MPI (libopenmpi-dev) and run make again\n"
        if !-f $path;
    my @lines = split /\n/, read_text($path);
    return map { [split ' ', $_ // ''] } @lines[0, 1];
}

1;
