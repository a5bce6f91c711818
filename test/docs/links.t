# Every link in the manual leads to a file, and to a heading if it names one. The README lists every page.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(in_tree);
use Command qw(read_file);
use Test::More;

chdir in_tree('') or die "cannot enter the project: $!\n";

sub prose_of ($page) { return read_file($page) =~ s/^```.*?^```$//msgr }

sub has_heading ($page, $anchor) {
    return grep { $anchor eq lc s/[^\w -]//gr =~ tr/ /-/r } prose_of($page) =~ /^#+ (.*)/mg;
}

my @pages = glob 'docs/*.md';
for my $page ('README.md', @pages) {
    my @broken = grep {
        my ($file, $anchor) = split /#/;
        my $path = length $file ? dirname($page) . "/$file" : $page;
        !-e $path || (defined $anchor && !has_heading($path, $anchor));
    } grep { !/\Ahttps?:/ } prose_of($page) =~ s/`[^`\n]*`/code/gr =~ /\]\(([^)]+)\)/g;
    is "@broken", '', "the links of $page";
}
is join(' ', grep { index(read_file('README.md'), "($_)") < 0 } @pages), '', 'the README lists every page';

done_testing;
