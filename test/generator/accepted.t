# Each program in accepted/ builds without a warning, and prints what its .out file holds.
# A comment `flags: ...` in its first line replaces the strict flags.
use v5.28;
use warnings;

use File::Basename qw(basename);
use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(sanitizer_flags scratch);
use Command   qw(read_file run_command);
use Expect    qw(ran);
use Toolchain qw(compilers gears_cc strict_flags);

for my $source (glob "'$FindBin::RealBin/accepted/*.gear'") {
    my ($own_flags) = read_file($source) =~ /\A.*flags: (.*?) \*/;
    for my $compiler (compilers()) {
        for my $variant ([qw(-O0 -std=gnu11)], [qw(-O2 -std=c11)]) {
            my $name = basename($source) . " with $compiler @$variant";
            my @flags =
                (@$variant, defined $own_flags ? split(' ', $own_flags) : strict_flags(), sanitizer_flags());
            my $build = gears_cc($compiler, @flags, $source, '-o', scratch('program'));
            ran($build, "$name builds", stderr => '') or next;
            my $run =
                run_command([scratch('program'), 'word'], environment => {GEARS_WORKERS => 2}, timeout => 30);
            ran($run, "$name runs", stdout => read_file($source =~ s/gear\z/out/r), stderr => '');
        }
    }
}

done_testing;
