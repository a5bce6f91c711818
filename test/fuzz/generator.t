# Damaged programs end in C or in a message with a position: never a Perl warning, a crash or a hang.
# GEARS_FUZZ_SECONDS asks for a long run over the project's tests and examples, which also has the C compiler
# read some of what is generated. GEARS_FUZZ_SEED varies it. A case that fails is kept in the build folder.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Basename qw(basename);
use File::Path     qw(make_path);
use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../generator/lib ../../src/generator);
use List::Util                         qw(shuffle);
use POSIX                              ();
use Test::More;

use Build   qw(built in_tree scratch_file);
use Command qw(run_command write_file);
use Excerpt;
use Mutation;
use Outcome   qw(outcome);
use Toolchain qw(compilers gears_cc);

my $ROOT    = in_tree('.');
my $SECONDS = $ENV{GEARS_FUZZ_SECONDS};
my $SEED    = $ENV{GEARS_FUZZ_SEED} // 1;
my $ROUNDS  = $SECONDS ? 60 : 30;
my $LARGEST = 9000;                         # bytes; a larger program finds no more, and takes longer
my @TRIALS  = (('plain') x 9, 'header', $SECONDS ? qw(compile share) : ());
my ($CC)    = compilers();

# Gives { headers, excerpt, own }: the headers that a program starts with, whole and cut down, and the rest.
sub preprocessed ($source) {
    my $text = gears_cc($CC, '-E', "-I$ROOT", "-I$ROOT/examples", $source)->{stdout};
    my ($headers, $own) = $text =~ /\A(.*^\# \d+ "[^\n]*\.gear" 2\n)(.+)\z/ms or return {};
    return {headers => $headers, excerpt => Excerpt::of($headers, $own), own => $own};
}

# A fault that the generator leaves to the C compiler must be reported on a line of the user's too.
sub compiler_accident ($text) {
    my $path   = scratch_file('generated.i', $text);
    my $run    = run_command([split(' ', $CC), qw(-w -fsyntax-only), $path], environment => {LC_ALL => 'C'});
    my @errors = $run->{stderr} =~ /^(.*\berror: .*)/gm;
    return @errors && !grep({ !/\A<gears stub>/ } @errors) ? $errors[0] : undef;
}

sub accident ($input, $trial) {
    my $outcome = outcome($input, emit => $trial eq 'header' ? 'header' : 'c');
    my $text    = $outcome->{text} // return $outcome->{accident};
    return compiler_accident($text) if $trial eq 'compile';
    return if $trial ne 'share' || (outcome($input, processes => 3)->{text} // '') eq $text;
    return 'three processes give other C';
}

sub keep ($input, $name, $accident) {
    my $folder = built('fuzz');
    make_path($folder);
    diag(write_file("$folder/$name.i", $input) . ": $accident");
    return;
}

# Each batch has a process of its own, since the generator never frees a program.
sub survives ($name, $seed, $program) {
    my $child = fork // die "fork: $!\n";
    return waitpid($child, 0) && !$? if $child;
    srand $seed;
    my $failures = 0;
    for my $round (1 .. $ROUNDS) {
        my $trial = $TRIALS[$round % @TRIALS];
        my $input =
            $program->{$trial eq 'compile' ? 'headers' : 'excerpt'} . Mutation::mutated($program->{own});
        my $accident = accident($input, $trial) // next;
        keep($input, "$name-$seed-$round", $accident);
        $failures++;
    }
    return POSIX::_exit($failures ? 1 : 0);
}

srand $SEED;
my @patterns = map { "test/generator/$_.gear" } qw(accepted/* mixed/* warned);
push @patterns, qw(examples/*.gear test/*/*.gear) if $SECONDS;
my @sources = grep { -s $_ < $LARGEST } map { glob "'$ROOT/$_'" } @patterns;
my ($end, $batches, %programs) = (time + ($SECONDS // 0), 0);
do {
    for my $source (shuffle @sources) {
        my $program = $programs{$source} //= preprocessed($source);
        next if !%$program && $SECONDS;    # it needs flags of its own
        my $name = basename($source, '.gear');
        ok(%$program && survives($name, $SEED * 1_000_000 + $batches++, $program), "damaged copies of $name");
        last if $SECONDS && time >= $end;
    }
} while (time < $end);
diag($batches * $ROUNDS . " programs from seed $SEED") if $SECONDS;

done_testing;
