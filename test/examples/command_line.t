use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Examples qw(example_path prints fails);
use Test::More;

my @examples = grep { -x example_path($_) }
    map { m{.*/examples/(\w+)} } glob qq{"$FindBin::Bin/../../examples/{*.gear,*/*.gear}"};
cmp_ok scalar @examples, '>=', 9, 'the examples that need no library are built';

for my $name (@examples) {
    prints "$name --help", qr/\AUsage: $name .*--on PLACE.*--workers N/s;
    fails "$name --nonsense", "$name: there is no option --nonsense\nTry '$name --help'.\n", status => 2;
}

my %mistakes = (
    'twice -x'                            => 'there is no option -x',
    'twice --length'                      => '--length needs a value',
    'twice --length -1'                   => qr/--length needs a whole number from 0 to \d+, not '-1'/,
    'twice --length 10k'                  => qr/--length needs a whole number .* not '10k'/,
    'twice --length 99999999999999999999' => qr/--length needs a whole number/,
    'twice --workers 0'                   => qr/--workers needs a whole number from 1 to/,
    'twice --on moon'                     => "--on needs cpu, gpu or any, not 'moon'",
    'twice extra'                         => "unexpected argument 'extra'",
    'wordcount --on gpu'                  => 'this example has no GPU gears',
);
for my $command (sort keys %mistakes) {
    my $message = $mistakes{$command};
    fails $command, ref $message ? $message : qr/\Q$message/, status => 2;
}

prints 'twice --length 1 --on cpu --workers 3', qr/^device: .*, 3 workers$/m,
    environment => {GEARS_WORKERS => 5};
prints 'twice --length 1 --on any', qr/^doubled 1 /, environment => {GEARS_DEVICE => 'none'};
fails 'twice --on gpu', qr/^twice: --on gpu: .*GEARS_DEVICE/, environment => {GEARS_DEVICE => 'none'};
fails 'twice --length 1', "twice: cannot write the output: No space left on device\n", to => '/dev/full';

done_testing;
