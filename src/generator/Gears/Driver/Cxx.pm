package Gears::Driver::Cxx;

# Decides whether a link needs the C++ library, which the C compiler does not add by itself.

use Gears::Front::Pragmas;

use List::Util qw(any);

# Gives nothing unless an input has C++ in it.
sub library ($inputs, @cxx_flags) {
    return
        if !any { $_->{language} eq 'c++' || ($_->{language} eq 'object' && _holds_cxx($_->{path})) }
        @$inputs;
    return (any { /lib=libc\+\+$/ } @cxx_flags) ? '-lc++' : '-lstdc++';
}

# Looks for a mangled name, or for the C++ runtime's own, among an object's or archive's symbols.
sub _holds_cxx ($path) {
    return 0 if $path =~ /\.so(?:\.|\z)/;
    open my $file, '<:raw', $path or return 0;
    my ($text, $found) = ('', 0);
    while (!$found && read $file, $text, 1 << 20, length $text) {
        $found = $text =~ /\0(?:_Z[NKSTdn0-9]\w|__gxx_personality|__cxa_(?:guard|throw|pure))/;
        $text  = substr $text, -32;
    }
    close $file;
    return $found;
}

1;
