package Bench::Suite::Programs;

# The examples against the programs that people use for the same job.
use v5.36;
use File::Compare  qw(compare);
use List::Util     qw(min);
use Bench::Entries qw(example_entry openmp_entries starpu_entries);
use Bench::Process;
use Bench::Targets qw(for_reference row speed_at_least);

# The text's path, and a `prepare` that writes it.
sub text ($options, $mebibytes) {
    my $path  = "$options->{scratch}/$mebibytes.txt";
    my @maker = ("$options->{build}/bench/make-text", "mebibytes=$mebibytes");
    return $path, sub { Bench::Process::make_input($path, $options->{timeout}, @maker) };
}

# Every run must give the counts that the first gave, which is wc's unless it was left out.
sub _count_reader () {
    my $expected;
    return sub ($result) {
        my ($counts) = join(' ', split ' ', $result->{output}) =~ /^(\d+ \d+ \d+) /
            or die "it printed no counts\n";
        $expected //= $counts;
        $counts eq $expected or die "it counted $counts, not $expected\n";
        return {seconds => $result->{wall}};
    };
}

sub _wordcount ($options) {
    my $mebibytes = $options->{smoke} ? 2 : 512;
    my ($text, $prepare) = text($options, $mebibytes);
    my $read  = _count_reader();
    my @peers = map {
        +{
            contestant  => 'wc',
            role        => 'peer',
            setting     => $_,
            environment => {LC_ALL => $_},
            command     => ['wc', $text],
            read        => $read
        }
    } qw(C C.UTF-8);
    return {
        name    => 'wordcount',
        prepare => $prepare,
        entries => [@peers, example_entry($options, wordcount => [$text], read => $read)],
        rows    => [row("wordcount $mebibytes MiB", seconds => speed_at_least(30))],
    };
}

# Unpacking takes longer than packing, so a later output need only equal the one that was unpacked.
sub gzip_output ($options, $name, $text) {
    my ($packed, $verified, $unpacked) = map { "$options->{scratch}/$name.$_" } qw(gz verified.gz txt);
    my $unpacker = Bench::Process::is_installed('pigz') ? 'pigz' : 'gzip';
    my $read     = sub ($result) {
        if (compare($packed, $verified) != 0) {
            my %job = (command => [$unpacker, '-dc', $packed], output_path => $unpacked);
            my $is_right =
                Bench::Process::succeeds(%job, $options->%{timeout}) && compare($unpacked, $text) == 0;
            $is_right or die "its output does not unpack to its input\n";
        }
        rename $packed, $verified or die "cannot rename $packed: $!\n";
        unlink $unpacked;
        return {seconds => $result->{wall}, output_bytes => -s $verified};
    };
    return (output_path => $packed, read => $read);
}

sub _compress ($options) {
    my $mebibytes = $options->{smoke} ? 2 : min(512, 8 * $options->{workers});
    my ($text, $prepare) = text($options, $mebibytes);
    my @pigz = ('pigz', '-6', '-p', $options->{workers}, '-c', $text);
    return {
        name    => 'compress',
        prepare => $prepare,
        entries => [
            {contestant => 'pigz', role => 'peer', command => \@pigz, gzip_output($options, pigz => $text)},
            example_entry($options, compress => ['-6', $text], gzip_output($options, gears => $text)),
        ],
        rows => [
            row("compress -6, $mebibytes MiB", seconds      => speed_at_least(0.95)),
            row('  output size',               output_bytes => for_reference()),
        ],
    };
}

# The example checks its own residual, and times the factorisation alone.
sub read_cholesky ($result) {
    my ($seconds) = $result->{output} =~ /^seconds: ([\d.]+)$/m or die "it printed no time\n";
    return {seconds => $seconds};
}

sub _cholesky ($options, $tile) {
    my $order     = $options->{smoke} ? 512 : 4096;
    my @arguments = ("order=$order", "tile=$tile");
    return {
        name    => "cholesky-$tile",
        entries => [
            openmp_entries($options, cholesky => \@arguments, 'priorities'),
            starpu_entries($options, cholesky => \@arguments),
            example_entry(
                $options,
                cholesky => ['--length', $order, '--tile', $tile],
                read     => \&read_cholesky
            ),
        ],
        rows => [row("cholesky $order, tiles of $tile", seconds => speed_at_least(1))],
    };
}

sub benchmarks ($options) {
    return (_wordcount($options), map({ _cholesky($options, $_) } 64, 256), _compress($options));
}

1;
