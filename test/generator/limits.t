# Extreme input is translated, or is refused at a stated limit. Either way it ends, and without a Perl
# warning.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator ../../bench/generator);
use Test::More;

use Outcome qw(outcome);
use Shapes;

sub gear ($body) { return "__code f(int n) { $body }" }

sub chain ($count, $link) {
    return join '', map { $link->("t$_", 't' . ($_ - 1)) } 1 .. $count;
}

my %REFUSED = (
    'every byte'    => [join('', map { chr } reverse 0 .. 255),             'stray'],
    'many tokens'   => ['1,' x 2_000_001,                                   'more than 4000000 tokens'],
    'deep brackets' => [gear('n = ' . '(' x 5000 . 'n' . ')' x 5000 . ';'), 'brackets nest more than 1000'],
    'deep statements'     => [gear('while (n) ' x 1001 . ';'),       'statements nest more than 1000'],
    'deep operators'      => [gear('n = ' . '!' x 6000 . 'n;'),      'operators nest more than 5000'],
    'deep assignments'    => [gear('n = ' x 6000 . 'n;'),            'operators nest more than 5000'],
    'deep pointers'       => ['__code f(int ' . '*' x 300 . 'p) {}', 'derived more than 256'],
    'pointers by typedef' => [
        'typedef int t0;' . chain(300, sub ($new, $old) { "typedef $old *$new;" }) . '__code f(t300 p) {}',
        'derived more than 256'
    ],
    'deep continuations' =>
        ['__code f(' . '__code k(' x 64 . ')' x 64 . ') {}', 'lists of gears nest more than 64'],
    'many parameters'        => ['__code f(' . 'int, ' x 1000 . 'int) {}', 'at most 1000 parameters'],
    'doubling continuations' => [
        'typedef __code t0(int n);' . chain(40, sub ($new, $old) { "typedef __code $new($old a, $old b);" }),
        'at most 1000 parameters'
    ],
);
for my $name (sort keys %REFUSED) {
    my ($input, $message) = @{$REFUSED{$name}};
    my $outcome = outcome($input);
    like($outcome->{refusal} // $outcome->{accident}, qr/:\d+: error: .*\Q$message/, $name);
}

my %ACCEPTED = (
    'nothing'            => '',
    'brackets'           => gear('n = ' . '(' x 990 . 'n' . ')' x 990 . ';'),
    'statements'         => gear('while (n) ' x 1000 . 'par goto f(n);'),
    'a long else-if'     => gear('if (n) n = 1; else ' x 1100 . 'return;'),
    'a long string'      => '__code f(char *s) { goto f("' . '\n' x 100_000 . '"); }',
    'a long number'      => gear('n = 0' . '0' x 100_000 . ';'),
    'a struct in itself' => 'struct s { struct s; struct s a; }; __code f(struct s s) { s.a.a = s; }',
);
is(join('', keys %{outcome($ACCEPTED{$_})}), 'text', $_) for sort keys %ACCEPTED;

# A body is passed over as text until it is wanted, whatever it holds that looks like its end.
my $plain = <<'C';
struct __attribute__((packed)) s { char c; } one = (struct s){'}'};
static int odd(int n) { return "}\"}"[n] + '}' + '\'' + L'{'; }
static int old(n) int n; { if (n) { n++; } return n; }
static int rare(int n) { if (n) <% n = sizeof R"(}")"; } /* } */ return n; }
static int marked(int n) {
# 90 "other.gear"
    return n;
}
C
like(
    outcome($plain . gear('n = odd(n) + old(n);'))->{text},
    qr/\Q@{[(split m{\n}, $plain)[1]]}/,
    'plain C is kept'
);
is(
    outcome($plain . gear("\ngoto g();"))->{refusal},
    "other.gear:93: error: unknown gear 'g'\n",
    'and its lines counted'
);

# The benchmark times these at full size.
for my $shape (Shapes::names()) {
    my $input = Shapes::program($shape, 40);
    my ($alone, $shared) = map { outcome($input, processes => $_)->{text} } 1, 3;
    ok($alone && $alone eq ($shared // ''), "$shape: three processes give the C that one does");
}

my $faulty =
    Shapes::program(gears => 40) . "__code late(out int *p) {}\n__code last(void) { goto nowhere(); }\n";
is(
    outcome($faulty, processes => 3)->{refusal},
    "<input>:42: error: unknown gear 'nowhere'\n",
    'an error in the last share'
);
like(
    outcome($faulty =~ s/nowhere/last/r, processes => 3, warning => ['-Werror'])->{refusal},
    qr/\A<input>:41: error: gear 'late' never writes/,
    'a warning in the last share'
);

done_testing;
