package Bench::Suite::Generator;

# The generator's time for a large file, and how it grows: against a file of a quarter the size.
# Also the time and memory of gears-cc on a large table, against gcc's.
use v5.36;
use File::Basename qw(dirname);
use Bench::Process;
use Bench::Targets qw(cost_at_most row under);

my $FOLDER = dirname(__FILE__) . '/../../../generator';

# A line costs this much more, at most, among four times as many. Quadratic would be 4.
my $LINEAR = 1.5;

my @SHAPES = (
    [gears     => 'in 1,000 gears'],
    [plain_c   => 'of plain C'],
    [one_body  => 'in one gear'],
    [gpu_gears => 'in 1,000 GPU gears'],
);

sub _entry ($options, $role, $shape, $lines) {
    return {
        role    => $role,
        command => [$^X, "$FOLDER/time.pl", $options->{build}, $shape, $lines],
        $role eq 'gears' ? (contestant => 'gears') : (contestant => 'baseline', setting => "$lines lines"),
    };
}

sub _benchmark ($options, $shape, $title) {
    my $lines = $options->{smoke} ? 200 : 10_000;
    return {
        name    => 'generator-' . $shape =~ tr/_/-/r,
        entries => [_entry($options, peer => $shape, $lines / 4), _entry($options, gears => $shape, $lines)],
        rows    => [
            row("generate $lines lines $title", seconds      => under(seconds => 1)),
            row('  a line',                     line_seconds => cost_at_most($LINEAR)),
        ],
    };
}

# GNU time gives the peak memory of the largest process. The object must be large enough to hold the table.
sub _compilation ($count, $source, @compiler) {
    my $read = sub ($result) {
        my ($kibibytes) = $result->{errors} =~ /^peak=(\d+)$/m or die "time printed no peak\n";
        (-s "$source.o" // 0) > 4 * $count                     or die "the object does not hold the table\n";
        unlink "$source.o";
        return {seconds => $result->{wall}, peak_bytes => 1024 * $kibibytes};
    };
    return (command => [qw(time -f peak=%M), @compiler, '-c', $source, '-o', "$source.o"], read => $read);
}

sub _table ($options) {
    my $count   = $options->{smoke} ? 2000 : 500_000;
    my %source  = map { $_ => "$options->{scratch}/table.$_" } qw(c gear);
    my $prepare = sub {
        Bench::Process::make_input($source{$_}, $options->{timeout}, $^X, "$FOLDER/table.pl", $_, $count)
            for keys %source;
    };
    my %gcc   = _compilation($count, $source{c},    'gcc');
    my %gears = _compilation($count, $source{gear}, "$options->{build}/bin/gears-cc");
    return {
        name    => 'generator-table',
        prepare => $prepare,
        entries => [
            {contestant => 'gcc',   role => 'peer',  %gcc},
            {contestant => 'gears', role => 'gears', environment => {CC => 'gcc'}, %gears},
        ],
        rows => [
            row("compile a table of $count constants", seconds    => cost_at_most(2)),
            row('  peak memory',                       peak_bytes => cost_at_most(2)),
        ],
    };
}

sub benchmarks ($options) {
    return (map { _benchmark($options, @$_) } @SHAPES), _table($options);
}

1;
