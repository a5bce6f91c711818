#!/usr/bin/env perl
# Usage: man-from-help.pl TOOL   Prints its manual page, made from its --help, so that the two always agree.
use v5.26;
use warnings;
use experimental 'signatures';

sub answer ($tool, $option) {
    open my $pipe, '-|', $tool, $option or die "cannot run $tool: $!\n";
    my $text = do { local $/ = undef; <$pipe> };
    close $pipe or die "$tool $option failed\n";
    return $text;
}

sub roff ($text) { return $text =~ s/\\/\\e/gr =~ s/-/\\-/gr =~ s/^(?=[.'])/\\&/gmr }

# An indented paragraph is a list of terms, each two spaces or more from its meaning.
sub paragraph ($text) {
    return ".PP\n" . roff($text) . "\n" if $text !~ /^ /m;
    my $entry = sub ($line) {
        return ".TP\n\\fB" . roff($1) . "\\fR\n" . roff($2 // '')
            if $line =~ /\A {1,4}(\S.*?)(?: {2,}(.*))?\z/;
        return ($line =~ /\A\S/ ? ".PP\n" : '') . roff($line =~ s/\A +//r);
    };
    return join '', map { $entry->($_) =~ s/\n?\z/\n/r } split /\n/, $text;
}

my ($tool) = @ARGV;
my ($name, $version) = split ' ', answer($tool, '--version');
my ($usage, $rest) = answer($tool, '--help') =~ /\AUsage: (.*\n(?: +\S.*\n)*)\n*((?s:.*))/
    or die "$tool --help has no usage\n";
my ($summary) = $rest =~ /\A(.*?)(?:[.,:]\s|\z)/s;
print qq{.TH \U$name\E 1 "" "Gears $version"\n.SH NAME\n}, roff("$name - \l$summary" =~ tr/\n/ /r), "\n",
    ".SH SYNOPSIS\n.nf\n", roff($usage =~ s/^ +//gmr), ".fi\n.SH DESCRIPTION\n",
    map({ paragraph($_) } split /\n{2,}|\n\z/, $rest),
    ".SH SEE ALSO\n.BR gears (7)\n";
