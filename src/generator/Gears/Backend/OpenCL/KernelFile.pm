package Gears::Backend::OpenCL::KernelFile;

# Finds and reads a hand-written OpenCL file. The device's compiler will see no file system, so the files
# that it includes in quotes are put in place.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Files      qw(read_text);
use Gears::Front::Text       qw(c_string);

my $MOST_MEBIBYTES = 16;
my $MOST_INCLUDES  = 1000;
my $INCLUDE        = qr/\A[ \t]*\#[ \t]*include[ \t]*"([^"\n]+)"(.*)/s;

# $options->{search} lists the folders to look in after that of the file which names it.
# Each path that is read is added to $options->{embedded}.
sub text ($name, $token, $options) {
    my $reader = {token => $token, options => $options, bytes => 0, includes => 0, is_skipped => {}};
    my $path   = _find($reader, $name, $token->{file})
        // error_at($token,
        'cannot find the kernel file ' . c_string($name) . ' beside this file or on the include path');
    return $options->{kernel_texts}{$path} //= _expanded($reader, $path);
}

sub _find ($reader, $name, $naming_file) {
    return if $name =~ /[\0\n]/ || $naming_file =~ /\0/;
    my @folders = ($naming_file =~ s{[^/]*\z}{}r, map { s{/*\z}{/}r } @{$reader->{options}{search} // []});
    return (grep { -f } $name =~ m{\A/} ? $name : map { "$_$name" } @folders)[0];
}

sub _read ($reader, $path) {
    my $token = $reader->{token};
    error_at($token, "a kernel file and its includes may have at most $MOST_MEBIBYTES MiB")
        if ($reader->{bytes} += -s $path) > $MOST_MEBIBYTES << 20;
    my $text = eval { read_text($path) } // error_at($token, $@ =~ s/\n\z//r);
    error_at($token, "$path holds a zero byte, so it is not OpenCL source") if $text =~ /\0/;
    $reader->{options}{embedded}{$path} = 1;
    return $text =~ s/\A\xef\xbb\xbf//r =~ s/\r\n?/\n/gr;
}

sub _expanded ($reader, $path) {
    my $identity = join ' ', (stat $path)[0, 1];
    return '' if $reader->{is_skipped}{$identity};
    my $source  = _read($reader, $path);
    my $is_once = $source =~ s/^[ \t]*\#[ \t]*pragma[ \t]+once\b//m;
    $reader->{is_skipped}{$identity} = 1;
    my ($text, $number, $is_comment) = (_line(1, $path), 0, 0);
    for my $line (split /^/, $source) {
        $number++;
        my ($name, $rest) = $is_comment ? () : $line =~ $INCLUDE;
        my $found = defined $name ? _find($reader, $name, $path) : undef;
        $text .= defined $found ? _included($reader, $found) . _line($number, $path) . $rest : $line;
        $is_comment = _ends_in_comment($line, $is_comment);
    }
    $reader->{is_skipped}{$identity} = $is_once;
    return $text =~ s/(?<!\n)\z/\n/r;
}

sub _included ($reader, $path) {
    error_at($reader->{token}, "a kernel file may include at most $MOST_INCLUDES others")
        if ++$reader->{includes} > $MOST_INCLUDES;
    return _expanded($reader, $path);
}

# The folder is left out, so that the program is the same wherever it is built.
sub _line ($number, $path) { return "#line $number " . c_string($path =~ s{.*/}{}sr) . "\n" }

sub _ends_in_comment ($line, $is_comment) {
    while ($is_comment ? $line =~ m{(\*/)}gc : $line =~ m{(/\*)|//.*|"[^"]*"}gc) {
        $is_comment = !$is_comment if defined $1;
    }
    return $is_comment;
}

1;
