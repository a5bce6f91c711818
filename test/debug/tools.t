# A user's own sanitizers and Valgrind, with the ordinary library.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(build_program has_program sanitizer_flags);
use Command qw(run_command);
use Expect  qw(ran);
use Test::More;

plan skip_all => 'these use the ordinary library' if sanitizer_flags();

my %environment = (GEARS_WORKERS => 3, GEARS_DEVICE => 'none', TSAN_OPTIONS => 'atexit_sleep_ms=0');

# Valgrind before 3.20 cannot read clang's DWARF 5.
sub build ($name, @flags) {
    return build_program($name, qw(-gdwarf-4 -Wno-gears -fno-gears-bounds),
        @flags, "$FindBin::Bin/users_bugs.gear");
}

sub shows ($tool, $command, %expected) {
    my $sound = run_command([@$command, 'sound'], environment => \%environment);
    ran $sound, "$tool reports nothing of ours", stdout => "1886576 3000 0\n", stderr => '';
    for my $bug (sort keys %expected) {
        like run_command([@$command, $bug], environment => \%environment)->{stderr}, $expected{$bug},
            "$tool: $bug";
    }
    return;
}

my $overflow = qr/heap-buffer-overflow .*users_bugs\.gear:\d+/;
shows
    AddressSanitizer => [build(address => '-fsanitize=address')],
    overrun          => $overflow,
    long_overrun     => $overflow,
    freed            => qr/heap-use-after-free .*users_bugs\.gear:\d+/;

my $race = qr/data race .*users_bugs\.gear:\d+/;
shows
    ThreadSanitizer => [build(thread => '-fsanitize=thread')],
    touch           => $race,
    siblings        => $race;

SKIP: {
    skip 'there is no valgrind', 3 if !has_program('valgrind');
    shows
        Valgrind => [qw(valgrind -q --leak-check=full), build('plain')],
        overrun  => qr/Invalid write.*\n.*users_bugs\.gear:\d+/,
        freed    => qr/Invalid read.*\n.*users_bugs\.gear:\d+/;
}

done_testing;
