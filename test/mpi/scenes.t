# Every number of ranks gives what one process gives.
use v5.28;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib", "$FindBin::Bin/lib";
use Build   qw(built is_long);
use Command qw(run_command);
use Expect  qw(ran);
use Ranks   qw(need_mpi on_ranks);
use Test::More;

need_mpi();

my $scenes = built('test/mpi/scenes');
my @all = qw(order sizes slow_key updates far_takes philosophers withdrawal poison far_supply calls sections
    modes passing partly_spoilt mixed_types loop_puts bound recursion hops handled late_handlers late_supplier
    library_wait collectives last_first many_keys reused_buffer full_table many_takes
    taken_updates snapshots unshared section_copies late_update own_update spoilt_copy overlap untaken);
my %known = (
    order          => 199 * 100,
    slow_key       => 42,
    updates        => 100,
    far_takes      => 5050,
    philosophers   => 2 * 5 * 20,
    withdrawal     => 7,
    poison         => 1,
    passing        => 834,
    recursion      => 55,
    hops           => 1000 + 820,
    handled        => 4,
    collectives    => 10,
    many_keys      => 599 * 300,
    overlap        => 1,
    loop_puts      => 39 * 20,
    bound          => 11,
    mixed_types    => 15,
    partly_spoilt  => 3,
    far_supply     => 4,
    late_handlers  => 15,
    many_takes     => 151,
    library_wait   => 1,
    snapshots      => 123123,
    unshared       => 2,
    section_copies => 346,
    late_update    => 123,
    own_update     => 100,
    spoilt_copy    => 2,
);

my $alone = on_ranks(0, [$scenes, @all]);
ran($alone, 'one process, without mpirun', stdout => qr/^untaken 50\n\z/m);
my %results = split ' ', $alone->{stdout};
is_deeply { %results{keys %known} }, \%known, 'its results';

my %tight = (GEARS_MPI_WINDOW => '16K', GEARS_MPI_PIECE => '4K');
my @runs  = ([1, {}], [2, {%tight, GEARS_WORKERS => 3}], [3, {GEARS_WORKERS => 1}], [4, \%tight]);
push @runs, [2, {GEARS_CHECK => 1}];
if (is_long()) {
    push @runs, map { [2 + $_ % 7, {$_ % 2 ? %tight : (), GEARS_WORKERS => 1 + $_ % 3}] } 1 .. 42;
    push @runs, map { [3, {%tight, GEARS_SEED => $_}] } 1 .. 3;
}
for my $run (@runs) {
    my ($ranks, $settings) = @$run;

    # One gear at a time cannot overlap with another.
    my $is_serial = $settings->{GEARS_CHECK} || $settings->{GEARS_SEED};
    my @scenes    = grep { !$is_serial || $_ ne 'overlap' } @all;
    my $title     = join ' ', "$ranks ranks", map { "$_=$settings->{$_}" } sort keys %$settings;
    my $expected  = join '',  map { "$_ $results{$_}\n" } @scenes;
    my $command   = [$scenes, @scenes, 'epilogue'];
    ran(on_ranks($ranks, $command, environment => $settings), $title, stdout => $expected);
}

my ($cpus)  = on_ranks(0, [$scenes, 'cores'], environment => {GEARS_WORKERS => ''})->{stdout} =~ /(\d+)/;
my @floods  = qw(peek_flood dropped_answers flood eager_takers call_flood);
my $limited = on_ranks(
    2,
    [$scenes, @floods, qw(idle cores)],
    environment => {GEARS_MPI_WINDOW => '8M', GEARS_WORKERS => '', GEARS_STATS => 1}
);
ran(
    $limited,
    'a slow receiver stays small, an idle rank rests, and two ranks share out the cores',
    stdout => join('', map { "$_ 200\n" } @floods) . "idle 1\ncores " . ($cpus > 2 ? $cpus : 2) . "\n"
);
like $limited->{stderr}, qr/^gears: rank 0: consume +cpu +200 /m,
    'GEARS_STATS names the rank that ran a gear';
unlike $limited->{stderr}, qr/^gears: (?!rank [01]: )/m, 'and so does each of its lines';

SKIP: {
    skip 'there is no OpenCL device', 1 if run_command([built('bin/gears-info')])->{status};
    my ($checksum, @values) = (0, (0) x 5000);
    $values[$_] = (81 + 27 + 9 + 3 + 1) * $_ for keys @values;
    $checksum = ($checksum * 3 + $_) % 1_000_003 for @values;
    ran(
        on_ranks(2, [$scenes, 'device'], environment => {GEARS_DEVICE_COPY => 1}),
        'data gears on a device',
        stdout => "device $checksum\n"
    );
}

ran(on_ranks(2, [$scenes, 'huge']), 'data gears of over 2 GiB', stdout => "huge 3\n") if is_long();

done_testing;
