package Gears::Front::Files;

# Reads and writes whole files as bytes. A failure dies with the path and the cause.

use Gears::Front::Pragmas;

use Exporter 'import';

our @EXPORT_OK = qw(read_text write_text);

sub read_text ($path) {
    open my $input, '<:raw', $path or die "cannot read $path: $!\n";
    my $text = do { local $/ = undef; <$input> }
        // die "cannot read $path: $!\n";
    close $input;
    return $text;
}

sub write_text ($path, $text) {
    open my $output, '>:raw', $path or die "cannot write $path: $!\n";
    my $is_written = print {$output} $text;
    close $output and $is_written or die "cannot write $path: $!\n";
    return;
}

1;
