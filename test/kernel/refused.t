# What a device cannot do is refused at its line.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use Test::More;

use Command     qw(read_file);
use Translation qw(gears_of program_of translated unit_of);

local $SIG{__WARN__} = sub ($warning) { fail "Perl warned: $warning" };

my $text    = read_file("$FindBin::RealBin/refused.gear");
my @lines   = ('', split /\n/, $text);
my %unmet   = map { $lines[$_] =~ m{/\* error: (.*) \*/} ? ($_ => $1) : () } keys @lines;
my $program = program_of(unit_of($text));

for my $gear (gears_of($program)) {
    my $error = eval { Gears::Backend::OpenCL::translate($program, $gear, {}); 'it was accepted' } // $@;
    my ($line, $message) = $error =~ /\Atest\.gear:(\d+): error: (.*)/;
    my $expected = delete $unmet{$line // 0};
    ok($expected && index($message, $expected) >= 0, $gear->{gear}{name}) or diag $error;
}
is_deeply \%unmet, {}, 'every expected message was given';

is eval { translated(<<'PROGRAM') } // $@, <<'MESSAGE', 'the notes lead from the cause back to the gear';
int total;
static int inner(void) { return total; }
static int outer(void) { return inner(); }
__gpu __code far(out int *p) { *p = outer(); }
PROGRAM
test.gear:2: error: GPU gear 'far' cannot use 'total', a global or static variable that can change; make it const or a parameter
test.gear:3: note: 'inner' is called here
test.gear:4: note: 'outer' is called here
MESSAGE

done_testing;
