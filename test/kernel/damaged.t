# Whatever tokens it is given, the translator gives a kernel or a positioned message.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use Test::More;

use Translation qw(gears_of program_of preprocessed program_text translated);

my @warnings;
local $SIG{__WARN__} = sub ($warning) { push @warnings, $warning };
srand($ENV{GEARS_TEST_SEED} // 1);
my $ROUNDS = $ENV{GEARS_TEST_ROUNDS} // 25;

# Gives one or two of the program's tokens the text of others. The unit has paired the brackets, so they stay.
sub outcome_of_damage ($text) {
    my $unit   = Gears::Front::Unit->new(Gears::Front::Lexer::tokenize($text));
    my @tokens = grep { $_->{file} eq 'test.gear' && $_->{kind} ne 'system' && $_->{text} !~ /\A[][(){}]\z/ }
        map { @{Gears::Front::Unit::unfold($_)->{tokens}} } $unit->items;
    @{$tokens[rand @tokens]}{qw(kind text)} = @{$tokens[rand @tokens]}{qw(kind text)} for 0 .. rand 2;
    return eval {
        my $program = program_of($unit);
        Gears::Backend::OpenCL::translate($program, $_, {}) for gears_of($program);
        'accepted';
    } // $@;
}

for my $name (qw(arithmetic pointers types)) {
    my $text     = preprocessed(program_text("gpu_$name.gear"));
    my @outcomes = map { outcome_of_damage($text) } 1 .. $ROUNDS;
    is_deeply [grep { !/\Aaccepted\z|\A\S+:\d+: error: / } @outcomes], [], "damaged $name";
}

my %LONG = (
    sum         => '*p = ' . join(' + ', ('*p') x 2000) . ';',
    parentheses => '*p = ' . '(' x 500 . '*p' . ')' x 500 . ';',
    branches    => join(' else ', map { "if (*p == $_) *p = 0;" } 1 .. 300),
    cases       => 'switch (*p) { ' . join(' ', map { "case $_:" } 1 .. 300) . ' *p = 0; }',
);
like translated("__gpu __code g(inout int *p) { $LONG{$_} }")->{source}, qr/gears_each/, "very long: $_"
    for sort keys %LONG;

is_deeply \@warnings, [], 'Perl never warned';
done_testing;
