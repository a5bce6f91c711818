package Gears::Driver::Arguments;

# Reads a cc command line, and sorts its flags by the step that needs them. The result is a hash:
#   mode     link, or the flag that stops earlier, such as -c or --header
#   output   the value of -o
#   skips_bounds   set by -fno-gears-bounds
#   words    in order, each { class, words } for a flag or { class => 'input', path, language } for a file

use Gears::Front::Pragmas;

use Text::ParseWords qw(shellwords);

use Gears::Front::Files qw(read_text);
use Gears::Front::Warnings;

my $MOST_RESPONSE_FILES = 1000;

my %TAKES_VALUE = map { $_ => 1 } qw(
    -o -x -I -D -U -A -L -l -T -u -z -e -B -MF -MT -MQ -MJ -include -imacros -isystem -iquote
    -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib --sysroot -Xlinker
    -Xpreprocessor -Xassembler -Xclang -mllvm -target --param -aux-info -dumpbase -dumpbase-ext -dumpdir
    -wrapper -specs
);

# An earlier stop wins over a later one, as with cc.
my @MODES = qw(--header --emit-c --emit-opencl -M -MM -E -fsyntax-only -S -c);

my @CLASSES = (
    [dependency => qr/^(?:-M|-Wp,-M)/],
    [preprocess => qr/^-(?:[IDUA]|i[a-z]|Wp,|Xpreprocessor|nostdinc|undef$|H$)/],
    [listing    => qr/^-(?:C|CC|P|d[MDNIU])$/],
    [link       => qr/^-(?:[lLTuz]|e$|Wl,|Xlinker|shared|static|rdynamic|(?:no-)?pie$|[sr]$|fuse-ld=)/],
    [link       => qr/^-(?:nostdlib|nostartfiles|nodefaultlibs|nolibc|-?rtlib=)/],
    ['c++'      => qr/^--?std(?:=\w+\+\+|lib=)/],
    [c          => qr/^--?std=/],
    [common     => qr/^/],
);

my %LANGUAGE_OF_SUFFIX = (
    gear => 'gear',
    (map { $_ => 'c' } qw(c i h)),
    (map { $_ => 'c++' } qw(cc cp cpp cxx c++ C CPP ii hpp hh)),
    (map { $_ => 'assembler' } qw(s S sx)),
);

sub parse (@arguments) {
    @arguments = _expand(@arguments);
    my ($command, $forced, %stops) = ({words => []}, 'none');
    while (defined(my $word = shift @arguments)) {
        my @words = $word;
        push @words, shift(@arguments) // die "missing the value of $word\n" if $TAKES_VALUE{$word};
        my $value = $words[1] // substr $word, length $word > 2 ? 2 : 0;
        if    ($word !~ /^-./s)                   { push @{$command->{words}}, _input($word, $forced) }
        elsif ($word =~ /^-o/)                    { $command->{output}       = $value }
        elsif ($word =~ /^-x/)                    { $forced                  = $value }
        elsif ($word =~ /^--(help|version|mpi)$/) { $command->{$1}           = 1 }
        elsif ($word =~ /^-f(no-)?gears-bounds$/) { $command->{skips_bounds} = $1 }
        elsif (grep { $_ eq $word } @MODES) {
            $stops{$word} = 1;
        }
        else { push @{$command->{words}}, _flag(@words) }
    }
    $command->{mode} = (grep { $stops{$_} } @MODES)[0] // 'link';
    return $command;
}

sub _expand (@arguments) {
    my ($count, @expanded) = (0);
    while (defined(my $word = shift @arguments)) {
        my ($path) = $word =~ /\A@(.+)/s;
        if (!defined $path || !-f $path) {
            push @expanded, $word;
            next;
        }
        die "$path: too many \@files; does one name itself?\n" if ++$count > $MOST_RESPONSE_FILES;
        my $text  = read_text($path);
        my @words = shellwords($text);
        die "$path: a quotation is not closed\n" if !@words && $text =~ /\S/;
        unshift @arguments, @words;
    }
    return @expanded;
}

sub _flag (@words) {
    return {class => 'warning', words => \@words} if Gears::Front::Warnings::is_own_flag($words[0]);
    my ($class) = grep { $words[0] =~ $_->[1] } @CLASSES;
    return {class => $class->[0], words => \@words};
}

# `forced` is what -x must say for this file, if anything.
sub _input ($path, $forced) {
    my ($suffix) = $path =~ /\.([^.\/]+)\z/;
    my $input = {class => 'input', path => $path, language => $LANGUAGE_OF_SUFFIX{$suffix // ''} // 'object'};
    return $input if $forced eq 'none' || ($forced eq 'c' && $input->{language} eq 'gear');
    return {
        %$input,
        forced   => $forced,
        language => $forced eq 'gear' ? 'gear' : $forced =~ /\+\+/ ? 'c++' : 'c'
    };
}

sub inputs ($command) {
    return grep { $_->{class} eq 'input' } @{$command->{words}};
}

# The flags of these classes, in the user's order.
sub flags ($command, @classes) {
    my %is_wanted = map { $_ => 1 } @classes;
    return map { @{$_->{words}} } grep { $is_wanted{$_->{class}} } @{$command->{words}};
}

1;
