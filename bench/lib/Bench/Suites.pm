package Bench::Suites;

# Every module in Suite/ gives benchmarks. This finds them, and puts them in order under their headings.
use v5.36;
use File::Basename qw(dirname);
use List::Util     qw(pairkeys uniq);
use Module::Load   qw(load);

# One that is not named here comes last, under its own name.
my @HEADINGS = (
    Tasks          => 'Tasks',
    Limits         => 'Scaling and limits',
    Growth         => 'Growth, from a cold start',
    Loops          => 'Loops',
    Porting        => 'C with par',
    Programs       => 'Whole programs',
    Standard       => 'Standard gears on the CPU',
    StandardDevice => 'Standard gears on the GPU',
    Pipeline       => 'The data path',
    Placement      => 'Placement',
    Safety         => 'What safety costs',
    Ranks          => 'MPI',
    Trace          => 'Tracing',
    Generator      => 'The generator',
);

sub _names () {
    opendir my $folder, dirname(__FILE__) . '/Suite' or die "cannot list the suites: $!\n";
    return uniq pairkeys(@HEADINGS), sort map { /\A(\w+)[.]pm\z/ } readdir $folder;
}

sub _benchmarks_of ($name, $options) {
    my %headings = @HEADINGS;
    load "Bench::Suite::$name";
    return
        map { +{%$_, heading => $headings{$name} // $name} }
        "Bench::Suite::$name"->can('benchmarks')->($options);
}

sub benchmarks ($options) {
    return map { _benchmarks_of($_, $options) } _names();
}

1;
