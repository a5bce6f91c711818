package Bench::Options;

# The driver's command line.
use v5.36;
use Getopt::Long qw(GetOptionsFromArray);
use Bench::Machine;

my $USAGE = <<'END';
Usage: bench/run.pl [OPTION...]
Runs Gears beside its peers, checks every result, and prints a table.
  --rows REGEX         only the benchmarks whose name matches
  --contestants REGEX  only the contestants whose whole name matches
  --workers N          threads on every side (default: the CPUs that this process may use)
  --repeats N          runs of each contender (default 5)
  --patience SECONDS   stop repeating a contender once it has had this long in a benchmark (default 3)
  --timeout SECONDS    for one run (default 30)
  --smoke              tiny sizes and one run each: checks that everything works, and judges nothing
  --any-device         run the GPU benchmarks on any OpenCL device if there is no GPU
  --other              the rows on safety also run the programs that `make BENCH_OTHER=CHECKOUT` built
  --build FOLDER       where bench/ and examples/ hold the programs (default build)
  --output FOLDER      for results.md, medians.tsv and efficiency.svg (default BUILD/bench)
  --list               print each benchmark's commands, and run nothing
  --verbose            print every run
  --help               print this, and name the benchmarks and contestants
END

sub usage () { return $USAGE }

sub parse (@arguments) {
    my %options = (rows => '.', contestants => '.*', patience => 3, timeout => 30, build => 'build');
    my @valued  = qw(rows=s contestants=s workers=i repeats=i patience=f timeout=f build=s output=s);
    my $understood =
        GetOptionsFromArray(\@arguments, \%options, @valued, qw(smoke any-device other list verbose help));
    die $USAGE if !$understood || @arguments;
    $options{workers} //= Bench::Machine::cpu_count();
    $options{repeats} //= $options{smoke} ? 1 : 5;
    $options{output}  //= "$options{build}/bench";
    $options{$_} > 0 or die "--$_ must be more than 0\n" for qw(workers repeats timeout);

    for my $name (qw(rows contestants)) {
        $options{$name} = eval { qr/$options{$name}/ } // die "--$name is not a regular expression\n";
    }
    return \%options;
}

1;
