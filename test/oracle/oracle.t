# Random programs give their serial twins' results, and fail where those do. soak.pl runs more of them.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib);
use Test::More;

use Build   qw(built sanitizer_flags);
use Command qw(run_command);
use Oracle::Batch;
use Oracle::Settings;
use Oracle::Shrink;
use Oracle::Trial;

plan skip_all => 'the twins bring their own sanitizer' if sanitizer_flags();

my $PROGRAMS = 14;
my $KERNELS  = run_command([built('bin/gears-info')])->{status} ? 0 : 2;

for my $seed (1 .. 3) {
    my ($source) = Oracle::Batch::generate(seed => $seed, programs => $PROGRAMS, kernels => $KERNELS);
    my ($faults, $twins) =
        Oracle::Trial::run($source, Oracle::Settings::build($seed), Oracle::Settings::environments($seed));
    is scalar(keys %$twins), $PROGRAMS, "seed $seed: all were run";
    ok scalar(grep { %{$_->{failures}} } values %$twins), 'some are meant to fail';
    is_deeply [map { "program $_->{program}: $_->{kind}: $_->{detail}" } @$faults], [], 'none differs'
        or diag "To shrink one: test/oracle/soak.pl --seed $seed --programs $PROGRAMS --kernels $KERNELS";
}

# Without the checks the first misses its section in silence. The second is not the same as its twin.
my $FAULTY = <<'END';
static __code fill_1(out T *p) { p[gears_index(0)] = 1; }

static __code program_1(void) {
    T *a1 = new T[8];
    NOTE(1);
    if (a1) {
        NOTE(2);
        par goto fill_1(a1[0:4]) iterate(5);
    }
}

static __code program_2(void) {
#ifdef ORACLE_SERIAL_H
    NOTE(1);
#endif
}

int main(void) {
    if (begin(1)) { par goto program_1(); end(); }
    if (begin(2)) { par goto program_2(); end(); }
}
END

subtest 'the tester can fail' => sub {
    my ($empty)  = Oracle::Batch::generate(seed => 1, programs => 0);
    my $source   = $empty =~ s/^int main.*/$FAULTY/msr;
    my $build    = {%{Oracle::Settings::build(1)}, flags => ['-fno-gears-bounds']};
    my ($faults) = Oracle::Trial::run($source, $build, {});
    is_deeply [map { $_->{kind} } @$faults], ['missed failure', 'wrong result'], 'both faults are found';
    my $line = 1 + ($source =~ s/static __code fill_1.*//sr =~ tr/\n//);
    is $faults->[0]{detail}, "miss (4 of 4) on line $line at index 4,0,0", 'the twin knows the miss';
    my $small = Oracle::Shrink::shrink($source, sub ($smaller) { $smaller =~ /iterate\(5\)/ });
    is $small, $source =~ s/^ +NOTE\(\d\);\n//mgr, 'shrinking leaves only what the fault needs';
};

done_testing;
