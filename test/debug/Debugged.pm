package Debugged;

# Builds this folder's programs.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use FindBin;
use Build   qw(build_program);
use Command qw(read_file);

our @EXPORT_OK = qw(build line_of);

sub build ($name, @flags) {
    state $count = 0;
    return build_program($name . $count++, qw(-g -Wno-gears), @flags, "$FindBin::Bin/$name.gear");
}

# A pattern for the place of the line with this MARK comment.
sub line_of ($name, $mark) {
    my ($before) = read_file("$FindBin::Bin/$name.gear") =~ m{\A(.*?)/\* MARK $mark \*/}s or die "no mark $mark\n";
    my $line     = 1 + $before =~ tr/\n//;
    return qr/[^:\n]*$name\.gear:$line\b/;
}

1;
