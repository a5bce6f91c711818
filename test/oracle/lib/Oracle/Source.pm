package Oracle::Source;

# A file of random programs, as text. Blank lines part its definitions. One that holds a name such as `task_7`
# defines the first, and can be dropped when nothing uses it. Each program has one line in `main`.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

our @EXPORT_OK = qw(indented names_reached programs_in programs_using pruned with_programs);

my $NAME = qr/\b[a-z]+_\d+\b/;

sub indented (@lines) {
    my ($depth, $text) = (0, '');
    for my $line (map { split /\n/ } @lines) {
        $line =~ s/\A\s+//;
        $text .= '    ' x ($depth - ($line =~ /\A\}/ ? 1 : 0)) . "$line\n";
        $depth += ($line =~ tr/{//) - ($line =~ tr/}//);
    }
    return $text;
}

sub _definitions ($source) { return split /(?<=\n\n)/, $source }

sub _name_of ($definition) { return $definition =~ /\Aint main\b/ ? undef : ($definition =~ /($NAME)/)[0] }

# Gives a function from some names to the set of those and all that they use.
sub names_reached ($source) {
    my %uses = map { (_name_of($_) // '') => [/($NAME)/g] } _definitions($source);
    return sub (@names) {
        my %is_reached;
        while (my $name = pop @names) {
            push @names, @{$uses{$name} // []} if !$is_reached{$name}++;
        }
        return \%is_reached;
    };
}

sub programs_in ($source) { return $source =~ /^ +if \(begin\((\d+)\)\)/mg }

sub pruned ($source) {
    my $is_reached = names_reached($source)->(map { "program_$_" } programs_in($source));
    return join '', grep { my $name = _name_of($_); !$name || $is_reached->{$name} } _definitions($source);
}

sub with_programs ($source, @numbers) {
    my %is_wanted = map { $_ => 1 } @numbers;
    return pruned($source =~ s/^( +if \(begin\((\d+)\)\).*\n)/$is_wanted{$2} ? $1 : ''/mger);
}

# The programs that reach the definition on this line.
sub programs_using ($source, $line) {
    my ($definition) = grep { $line > 0 && ($line -= tr/\n//) <= 0 } _definitions($source);
    my $name         = _name_of($definition // '') // return;
    my $reached      = names_reached($source);
    return grep { $reached->("program_$_")->{$name} } programs_in($source);
}

1;
