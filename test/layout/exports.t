# The libraries export the names in exports.txt, and no other. Released names stay for ever.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(built sanitizer_flags);
use Command qw(read_file run_command);
use Test::More;

plan skip_all => 'a sanitizer adds names of its own' if sanitizer_flags();

# A name may have lists, as in a shell: gears_{a,b}.
sub names_in ($file) {
    return map { glob } split ' ', read_file("$FindBin::Bin/$file");
}

my @core    = names_in('exports.txt');
my %exports = (
    'libgears.a'      => \@core,
    'libgears.so'     => \@core,
    'libgears-tsan.a' => \@core,
    'libgears-mpi.a'  => [@core, names_in('exports-mpi.txt')],
);
for my $library (sort keys %exports) {
    my $path = built("lib/$library");
    next if !-e $path && $library =~ /-/;
    my $listing = run_command(['nm', $library =~ /\.so/ ? '-D' : '-g', '--defined-only', $path])->{stdout};
    is_deeply [sort $listing =~ /^\w+ \w (\S+)$/mg], [sort $exports{$library}->@*], $library;
}

done_testing;
