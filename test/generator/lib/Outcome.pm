package Outcome;

# Runs the generator in this process, and judges the way that it ends.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Gears::Driver::Generator;

our @EXPORT_OK = qw(outcome);

my $PATIENCE = 60;

# Gives { text } or { refusal }, or { accident } for a Perl warning, a hang, or a message with no position.
sub outcome ($input, %options) {
    my @warnings;
    local $SIG{__WARN__} = sub ($warning) { push @warnings, $warning };
    local $SIG{ALRM}     = sub (@) { push @warnings, "it hung\n"; die "it hung\n" };
    alarm $PATIENCE;
    my $text  = eval { Gears::Driver::Generator::generate($input, {optimize => 1, avx2_clone => 1, %options}) };
    my $error = $@;
    alarm 0;
    my ($odd) = grep { !_is_diagnostic($_) } @warnings, defined $text ? () : $error;
    return defined $odd ? {accident => $odd} : defined $text ? {text => $text} : {refusal => $error};
}

sub _is_diagnostic ($message) {
    return $message =~ /\A(?:[^\n]*:\d+: (?:error|warning|note): [^\n]+\n)+\z/ && $message !~ /\.pm line \d/;
}

1;
