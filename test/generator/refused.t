# The files in refused/ hold programs, parted by lines of dashes. Each must be refused at the line with the
# comment `error: MESSAGE`, or with `C error` and perhaps a message where the C compiler finds the fault.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Basename qw(basename);
use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib ../../src/generator);
use Test::More;

use Build     qw(built scratch);
use Command   qw(read_file run_command write_file);
use Outcome   qw(outcome);
use Toolchain qw(compilers gears_cc);

my ($source, $object) = map { scratch($_) } qw(case.gear case.o);
my ($cc) = compilers();

sub check_build ($compiler, $expected, $name) {
    my $run = gears_cc($compiler, '-c', $source, '-o', $object);
    my ($first) = $run->{stderr} =~ /^(.*\berror: .*)/m;
    like($first // 'accepted', $expected, "$name with $compiler");
    return ok($run->{status} == 1 && !unlink($object), "$name fails and leaves no object");
}

# This is several times quicker than a build.
sub check_generator ($expected, $name) {
    my @preprocess = (split(' ', $cc), qw(-E -x c -DGEARS_GENERATOR -include), built('include/gears.h'));
    my $outcome    = outcome(run_command([@preprocess, $source])->{stdout}, warning => ['-w']);
    return like($outcome->{refusal} // $outcome->{accident} // 'accepted', $expected, $name);
}

for my $path (glob "'$FindBin::RealBin/refused/*.gear'") {
    my $offset = 0;
    for my $program (split m{^// -{10,}\n}m, read_file($path)) {
        my ($above, $is_from_c, $message) = $program =~ m{\A(.*?)/\* (C )?error(?:: ([^\n]*))? \*/}s
            or BAIL_OUT("no error is expected in\n$program");
        my ($line, $words) = (1 + $above =~ tr/\n//, quotemeta($message // ''));
        my @case =
            (qr/\A\Q$source\E:$line:(?:\d+:)? error: .*$words/, basename($path) . ':' . ($offset + $line));
        write_file($source, $program);
        if    ($is_from_c) { check_build($_, @case) for compilers() }
        elsif (!$offset)   { check_build($cc, @case) }
        else               { check_generator(@case) }
        $offset += 1 + $program =~ tr/\n//;
    }
}

done_testing;
