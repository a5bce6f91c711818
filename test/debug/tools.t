use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib $FindBin::Bin, "$FindBin::Bin/../lib";
use Build    qw(sanitizer_flags);
use Command  qw(run_command);
use Debugged qw(build);
use Test::More;

plan skip_all => 'these use the ordinary library' if sanitizer_flags();

my %environment = (GEARS_WORKERS => 3, GEARS_DEVICE => 'none', TSAN_OPTIONS => 'atexit_sleep_ms=0');

sub shows ($tool, $command, %expected) {
    my $sound = run_command([@$command, 'sound'], environment => \%environment);
    is_deeply [@$sound{qw(status stdout stderr)}], [0, "1886576 3000 0\n", ''], "$tool reports nothing of ours";
    for my $bug (sort keys %expected) {
        like run_command([@$command, $bug], environment => \%environment)->{stderr}, $expected{$bug}, "$tool: $bug";
    }
    return;
}

my $overflow = qr/heap-buffer-overflow .*users_bugs\.gear:\d+/;
shows AddressSanitizer => [build('users_bugs', '-fsanitize=address')],
    overrun      => $overflow,
    long_overrun => $overflow,
    freed        => qr/heap-use-after-free .*users_bugs\.gear:\d+/;

my $race = qr/data race .*users_bugs\.gear:\d+/;
shows ThreadSanitizer => [build('users_bugs', '-fsanitize=thread')], touch => $race, siblings => $race;

SKIP: {
    skip 'there is no valgrind', 3 if run_command([qw(valgrind --version)])->{status};
    shows Valgrind => [qw(valgrind -q --leak-check=full), build('users_bugs')],
        overrun => qr/Invalid write.*\n.*users_bugs\.gear:\d+/,
        freed   => qr/Invalid read.*\n.*users_bugs\.gear:\d+/;
}

done_testing;
