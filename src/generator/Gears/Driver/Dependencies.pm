package Gears::Driver::Dependencies;

# Names and completes the dependency file for make that -MD and the other -M flags ask for.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Front::Files qw(read_text write_text);

# The compiler would name the rule and its file after a temporary file, so both names are given.
sub flags_for ($target, @flags) {
    return @flags if !any { /^-MM?D$/ } @flags;
    push @flags, '-MF', $target =~ s{(?:\.[^./]*)?\z}{.d}r if !any { /^-MF/ } @flags;
    push @flags, '-MQ', $target                            if !any { /^-M[TQ]/ } @flags;
    return @flags;
}

# The file that these flags name for the rule, if any.
sub file_of (@flags) {
    my $path;
    while (defined(my $flag = shift @flags)) {
        if    ($flag =~ /\A-M[TQJ]\z/)                      { shift @flags }
        elsif ($flag eq '-MF')                              { $path = shift @flags }
        elsif ($flag =~ /\A(?:-MF(.+)|-Wp,-MM?D,([^,]+))/s) { $path = $1 // $2 }
    }
    return $path;
}

# Adds files that the preprocessor never saw to the rule in the file $rule.
sub add ($rule, $flags, @paths) {
    return if !@paths || !-f $rule;
    my @words = map { s/([ \t#])/\\$1/gr =~ s/\$/\$\$/gr } @paths;
    my $more  = join '', map { " \\\n $_" } @words;
    my $text  = read_text($rule) =~ s/(?<!\\)(?=\n)/$more/r;
    $text .= "$_:\n" for (any { /(?:\A|,)-MP(?:,|\z)/ } @$flags) ? @words : ();
    return write_text($rule, $text);
}

1;
