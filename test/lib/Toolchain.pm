package Toolchain;

# The C compilers at hand, and gears-cc with each of them.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Build   qw(built has_program sanitizer_flags);
use Command qw(run_command);

our @EXPORT_OK = qw(compilers gears_cc gears_cc_path strict_flags);

sub gears_cc_path () { return built('bin/gears-cc') }

# A sanitized library links only with the compiler that built it.
sub compilers () {
    my @found = sanitizer_flags() ? () : grep { has_program($_) } qw(gcc clang);
    return @found ? @found : $ENV{CC} // 'cc';
}

sub strict_flags () { return qw(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Werror) }

sub gears_cc ($compiler, @arguments) {
    return run_command([gears_cc_path(), @arguments], environment => {CC => $compiler, LC_ALL => 'C'});
}

1;
