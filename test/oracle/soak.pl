#!/usr/bin/env perl
# Compares any number of random programs with their serial twins. `make soak-oracle` runs it.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Path qw(make_path);
use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../lib);
use Getopt::Long                       qw(GetOptions);
use List::Util                         qw(any min uniq);

use Build   qw(built scratch);
use Command qw(read_file write_file);
use Oracle::Batch;
use Oracle::Settings;
use Oracle::Shrink;
use Oracle::Source qw(with_programs);
use Oracle::Trial;

my $USAGE = <<"END";
Usage: soak.pl [OPTION...] [FILE]
Runs random programs with the gears-cc of \$GEARS_BUILD and as serial C. Exits with 1 if any differ.
  --programs N     how many (default 1000)
  --seed N         of the first batch; each later one has the next (default 1)
  --batch N        programs in one file (default 50)
  --kernels N      the most __gpu gears in one file; 0 needs no device (default 3)
  --without LIST   leave out these families, parted by commas: @{[Oracle::Batch::families()]}
  --keep FOLDER    for the programs that differ (default \$GEARS_BUILD/oracle)
  --shrink N       how many of those to shrink (default 3)
  --print          write the first batch, and run nothing
With FILE, shrinks that kept program under the settings of --seed.
END

my %options = (
    programs => 1000,
    seed     => 1,
    batch    => 50,
    kernels  => 3,
    without  => '',
    keep     => built('oracle'),
    shrink   => 3
);
GetOptions(\%options, qw(programs=i seed=i batch=i kernels=i without=s keep=s shrink=i print help))
    or die $USAGE;
exit !print $USAGE if $options{help};
die $USAGE         if @ARGV > 1 || $options{batch} < 1;
my %is_left_out = map  { $_ => 1 } split /,/, $options{without};
my @families    = grep { !delete $is_left_out{$_} } Oracle::Batch::families();
die $USAGE if %is_left_out;

local $ENV{POCL_CACHE_DIR} = $ENV{POCL_CACHE_DIR} // scratch('pocl');
STDOUT->autoflush(1);

my (%programs_with, $run_count, $fault_count);

# A race may not show in every run.
sub shrunk ($source, $build, $fault) {
    my $shows_fault = sub ($smaller) {
        my ($faults) = eval { Oracle::Trial::run($smaller, $build, ($fault->{environment} // ()) x 2) };
        return any { $_->{kind} eq $fault->{kind} } @{$faults // []};
    };
    return $shows_fault->($source) ? Oracle::Shrink::shrink($source, $shows_fault) : $source;
}

sub keep ($name, $source, $build, $fault) {
    make_path($options{keep});
    my $path = write_file("$options{keep}/$name.gear", $source);
    say "$path: $fault->{kind}: $fault->{detail}\n    ",
        Oracle::Settings::described($build, $fault->{environment} // {});
    say '    shrunk to ', write_file("$options{keep}/$name-small.gear", shrunk($source, $build, $fault))
        if $options{shrink}-- > 0;
    return;
}

sub run_batch ($seed, $count) {
    my ($source, $topics) =
        Oracle::Batch::generate(seed => $seed, programs => $count, families => \@families, %options{kernels});
    exit !print $source if $options{print};
    my $build = Oracle::Settings::build($seed);
    my ($faults, $serial) = Oracle::Trial::run($source, $build, Oracle::Settings::environments($seed));
    for my $program (keys %$serial) {
        my @causes =
            map { "serial run fails: $_->{kind}" } map { @$_ } values %{$serial->{$program}{failures}};
        $programs_with{$_}++
            for @{$topics->{$program}}, uniq(@causes), "built by: $build->{compiler} @{$build->{flags}}";
        $run_count++;
    }
    my %is_kept;
    for my $fault (
        grep { !$is_kept{$_->{program}}++ }
        sort { ($a->{kind} eq 'warning') <=> ($b->{kind} eq 'warning') } @$faults
        )
    {
        keep("seed$seed-$fault->{program}", with_programs($source, $fault->{program}), $build, $fault);
        $fault_count++;
    }
    return;
}

if (my ($path) = @ARGV) {
    my ($source, $build) = (read_file($path), Oracle::Settings::build($options{seed}));
    my ($faults) = Oracle::Trial::run($source, $build, Oracle::Settings::environments($options{seed}));
    keep($path =~ s{.*/|[.]gear\z}{}gr, $source, $build, $faults->[0]) if @$faults;
    exit(@$faults ? 1 : 0);
}

for (my $done = 0; $done < $options{programs}; $done += $options{batch}) {
    run_batch($options{seed} + $done / $options{batch}, min($options{batch}, $options{programs} - $done));
}
printf "%6d %s\n", $programs_with{$_}, $_ for sort keys %programs_with;
printf "%d of %d programs were built and run; %d had a fault.\n", $run_count // 0, $options{programs},
    $fault_count // 0;
exit($fault_count ? 1 : 0);
