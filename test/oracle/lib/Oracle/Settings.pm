package Oracle::Settings;

# How each batch is built and run. Neighbouring seeds differ in each setting.
use v5.28;
use warnings;
use experimental 'signatures';

use Toolchain qw(compilers);

sub _of ($seed, @choices) { return $choices[$seed % @choices] }

sub build ($seed) {
    my @compilers = compilers();
    return {compiler => $compilers[$seed % 5 == 3 ? -1 : 0], flags => [_of($seed, qw(-O0 -O2))]};
}

sub environments ($seed) {
    return (
        {GEARS_WORKERS => 2},
        {GEARS_WORKERS => _of($seed, 1, 2, 4), GEARS_INLINE => 0, GEARS_DEVICE_COPY => 1},
        {
            GEARS_WORKERS     => _of($seed, 1, 3, 8, 1, 3, 4, 2),
            GEARS_DEVICE_COPY => 1,
            $seed % 3 ? () : (GEARS_SEED => $seed)
        },
    );
}

# As a shell would take them.
sub described ($build, $environment) {
    my $variables = join ' ', map { "$_=$environment->{$_}" } sort keys %$environment;
    return "CC=$build->{compiler} gears-cc @{$build->{flags}}" . ($variables ? ", run with $variables" : '');
}

1;
