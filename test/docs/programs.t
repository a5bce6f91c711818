# Builds and runs every whole program in the manual: each block of C or C++ that has a main.
# A block that opens with /* NAME.SUFFIX */ is a file of that name, and a `text` block straight after is its output.
# A `diff` block changes the latest program, whose output must stay the same.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(built in_tree sanitizer_flags scratch);
use Command qw(read_file run_command write_file);
use Expect  qw(ran);
use Test::More;
use Text::ParseWords qw(shellwords);

chdir in_tree('') or die "cannot enter the project: $!\n";
my $starpu = run_command(
    ['sh', '-c', 'pkg-config --cflags --libs starpu-1.4 || pkg-config --cflags --libs starpu-1.3']);

# Gives nothing if what the program needs is not installed.
sub compiler_for ($code) {
    return ('gcc', '-fopenmp')                                            if $code =~ /#pragma omp/;
    return $starpu->{status} ? () : ('cc', shellwords($starpu->{stdout})) if $code =~ /<starpu\.h>/;
    my @gears_cc = (built('bin/gears-cc'), qw(-Wall -Werror -lm), sanitizer_flags());
    return -e built('lib/libgears-mpi.a') ? (@gears_cc, '--mpi') : () if $code =~ /gears_(?:rank|mpi)/;
    return @gears_cc                                                  if $code !~ /<clblast/;
    my $has_clblast = !run_command([qw(pkg-config --exists clblast)])->{status};
    return $has_clblast ? (@gears_cc, qw(-lclblast -lOpenCL)) : ();
}

# An output that starts with `gears: ` is the report of a program that fails.
sub try_program ($title, $folder, $name, $output) {
    my ($compiler, @flags) = compiler_for(read_file("$folder/$name"));
    return note "$title is skipped" if !$compiler;
    ran run_command([$compiler, $name, @flags, qw(-o program)], folder => $folder), "$title builds" or return;
    my %settings = (STARPU_HOME => $folder, STARPU_SILENT => 1, STARPU_NOPENCL => 0);
    my @expected =
          !defined $output       ? ()
        : $output =~ /\Agears: / ? (status => 1, stdout => '', stderr => $output)
        :                          (stdout => $output);
    return ran run_command(['./program'], folder => $folder, environment => \%settings), 'and runs',
        @expected;
}

sub name_for ($language, $code) {
    return $1            if $code =~ m{\A/\* (\w+\.\w+) \*/};
    return 'program.cpp' if $language eq 'cpp';
    return $code =~ /\b(?:__code|par goto)\b/ ? 'program.gear' : 'program.c';
}

sub patched ($code, $diff) {
    for my $hunk (split /^@@.*\n/m, $diff) {
        my ($old, $new) = map { $hunk =~ s/^\Q$_\E.*\n//mgr =~ s/^.//mgr } qw(+ -);
        $code =~ s/^\Q$old/$new/m or die "the program lacks these lines:\n$old\n";
    }
    return $code;
}

my $count = 0;
for my $page ('README.md', glob 'docs/*.md') {
    my ($text, $folder) = (read_file($page), scratch($page =~ tr{/}{-}r));
    mkdir $folder or die "$folder: $!\n";
    my @latest;
    while ($text =~ /^```(c|cpp|diff)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?/msg) {
        my ($language, $code, $output, $line) = ($1, $2, $3, 1 + substr($text, 0, $-[0]) =~ tr/\n//);
        ($code, $output) = (patched($latest[0], $code), $latest[1]) if $language eq 'diff';
        my $name = name_for($language, $code);
        write_file("$folder/$name", $code);
        next if $code !~ /^(?:__code|int) main\(/m;
        @latest = ($code, $output);
        try_program("$page:$line", $folder, $name, $output);
        $count++;
    }
}
cmp_ok $count, '>=', 12, 'the programs are found';

done_testing;
