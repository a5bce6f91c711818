# The generator's warnings: where they come, and the flags that they follow.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build     qw(scratch_file);
use Command   qw(read_file);
use Toolchain qw(compilers gears_cc);

my ($cc)   = compilers();
my $path   = "$FindBin::RealBin/warned.gear";
my $result = gears_cc($cc, '-fsyntax-only', $path);
is($result->{status}, 0, 'warnings do not stop a build');
my %warning = $result->{stderr} =~ /^\Q$path\E:(\d+): warning: (.*)/gm;
my $number  = 0;
for my $line (split /\n/, read_file($path)) {
    $number++;
    my ($message) = $line =~ m{/\* warning: (.*) \*/} or next;
    like(delete $warning{$number}, qr/\Q$message\E.* \[-Wgears-[\w-]+\]\z/, "line $number");
}
is_deeply(\%warning, {}, 'there are no others');

my $source = scratch_file('case.gear', '__code f(out int *p) {}');
for my $case (
    ['-Werror',                            qr/\A1 \S+:1: error: .*\[-Werror=gears-unwritten\]\n\z/],
    ['-Werror=gears',                      qr/\A1 \S+:1: error: /],
    ['-Werror -Wno-error=gears-unwritten', qr/\A0 \S+:1: warning: /],
    ['-w -Werror',                         qr/\A0 \z/],
    ['-Werror -Wno-gears-unwritten',       qr/\A0 \z/],
    ['-Wno-gears -Wgears-unwritten',       qr/\A0 \S+:1: warning: /],
    ['-Wno-gears-unread', qr/\A1 gears-cc: error: unknown warning -Wno-gears-unread; there are/],
    )
{
    my $run = gears_cc($cc, split(' ', $case->[0]), '-fsyntax-only', $source);
    like("$run->{status} $run->{stderr}", $case->[1], $case->[0]);
}

done_testing;
