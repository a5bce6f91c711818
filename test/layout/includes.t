# The structure of the C code: includes run one way, folders are small, cycles of modules are short, and each type
# of the library has a name of its own. A module is x.c with x.h. `prove -v` prints the largest cycle.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use File::Find     qw(find);
use FindBin;
use lib "$FindBin::Bin/../lib";
use Command    qw(read_file);
use List::Util qw(any first uniq);
use Test::More;

# A folder may include only from itself and from those before it.
my @FOLDERS = qw(
    src/base src/base/containers
    context context/task context/deps context/data context/frame context/submit
    src/trace kernels
    src/device src/device/cl src/device/memory src/device/queue src/device/launch
    src/debug/system src/debug/check src/debug/stall src/debug
    src/scheduler/model src/scheduler/state src/scheduler/pool src/scheduler/exec src/scheduler/offload
    src/scheduler/worker src/scheduler/observers src/scheduler/control src/scheduler/entry
    src/remote/wire src/remote/protocol src/remote/control
    src/mpi
    src/api
    src/tools
    src/tools/gears-trace
);

# These see the public headers, and their own folder, alone.
my @USERS = qw(gears examples);

my ($MOST_MODULES, $LONGEST_CYCLE) = (16, 4);

chdir "$FindBin::Bin/../.." or die "cannot enter the project: $!\n";

sub is_under ($path, @folders) {
    return any { index($path, "$_/") == 0 } @folders;
}

sub is_public ($path) { return $path =~ m{\A(?:src/include/|context/gears_)} }
sub module_of ($path) { return $path =~ s/\.\w+\z//r }

sub position_of ($path) {
    my %position = map { $FOLDERS[$_] => $_ } 0 .. $#FOLDERS;
    return $position{dirname($path)};
}

sub is_allowed ($from, $to) {
    return 1 if is_public($to);
    my $user = first { is_under($from, $_) } @USERS;
    return is_under($to, $user) if $user;
    return !is_public($from) && (position_of($to) // @FOLDERS) <= (position_of($from) // -1);
}

sub includes_of ($from) {
    my @prefixes = (dirname($from) . '/', '', qw(src/ src/include/ context/ examples/));
    my @found;
    for my $name (read_file($from) =~ /^\s*#\s*include\s*["<]([^">]+)/mg) {
        push @found, first { -f } map { "$_$name" } @prefixes;
    }
    return grep { defined } @found;
}

sub reached_from ($start, $edges) {
    my (%reached, @stack);
    push @stack, $start;
    while (defined(my $module = pop @stack)) {
        push @stack, grep { !$reached{$_}++ } @{$edges->{$module} // []};
    }
    return \%reached;
}

# The sets of two or more modules that all reach each other, largest first.
sub cycles_in ($edges) {
    my %reached = map { $_ => reached_from($_, $edges) } keys %$edges;
    my %cycles;
    for my $module (keys %reached) {
        my @cycle = sort grep { $reached{$_} && $reached{$_}{$module} } keys %{$reached{$module}};
        $cycles{"@cycle"} = \@cycle if @cycle > 1;
    }
    my @cycles = sort { @$b <=> @$a || $a->[0] cmp $b->[0] } values %cycles;
    return @cycles;
}

# The tags and typedef names that the text defines. `typedef struct X X;` only declares one.
sub types_in ($text) {
    $text =~ s{/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'}{ }gs;
    my @names = $text =~ /\b(?:struct|union|enum)\s+(\w+)\s*\{/g;
    1 while $text =~ s/(\btypedef\b[^;{]*)\{(?:[^{}]++|(\{(?:[^{}]++|(?2))*\}))*\}/$1 /;
    for my $declaration ($text =~ /\btypedef\s+([^;]*);/g) {
        next if $declaration =~ /\A(?:struct|union)\s+(\w+)\s+\1\z/;
        $declaration =~ s/\A[A-Z_]+\([^()]*\)|\[[^\]]*\]//g;    # a macro that gives a type, and array sizes
        push @names, $declaration =~ /\A[^(]*\(\s*\*\s*(\w+)/ ? $1 : $declaration =~ /(\w+)\s*(?:\(|\z)/;
    }
    return uniq @names;
}

my @files;
find({no_chdir => 1, wanted => sub { push @files, $_ if /\.(?:[ch]|cpp|gear)\z/ }}, qw(context src), @USERS);
@files = sort @files;

my ($count, @wrong, %edges, %modules, %definers) = (0);
for my $from (@files) {
    my @included = includes_of($from);
    $count += @included;
    push @wrong, map { "$from includes $_" } grep { !is_allowed($from, $_) } @included;
    next if is_under($from, @USERS);
    push @{$edges{module_of($from)}}, map { module_of($_) } @included;
    $modules{dirname($from)}{module_of($from)} = 1;
}
for my $file (grep { !is_under($_, @USERS, 'src/tools') } @files) {
    push @{$definers{$_}}, $file for types_in(read_file($file));
}

sub is_empty ($faults, $name) { return ok(!@$faults, $name) || diag join "\n", @$faults }

cmp_ok $count, '>', 500, 'the includes are found';
is_empty [grep { !-d } @FOLDERS], 'each listed folder exists';
is_empty [
    uniq map { dirname($_) }
        grep { !is_public($_) && !is_under($_, @USERS) && !defined position_of($_) } @files
    ],
    'each folder is listed';
is_empty \@wrong, 'no include runs the wrong way';
is_empty [grep { keys %{$modules{$_}} > $MOST_MODULES } sort keys %modules],
    "no folder has over $MOST_MODULES modules";

my @cycles = cycles_in(\%edges);
note 'the largest cycle has ', scalar @{$cycles[0]}, " modules: @{$cycles[0]}" if @cycles;
is_empty [map { "@$_" } grep { @$_ > $LONGEST_CYCLE } @cycles], "no cycle has over $LONGEST_CYCLE modules";

cmp_ok scalar keys %definers, '>', 100, 'the types are found';
is_empty [map { "$_: @{$definers{$_}}" } grep { @{$definers{$_}} > 1 } sort keys %definers],
    'no type name is defined twice';

# The checks themselves.
ok !is_allowed(@$_), "$_->[0] could not include $_->[1]"
    for [qw(src/device/cl/a.c src/device/queue/b.h)], [qw(src/mpi/a.c src/api/b.h)],
    [qw(gears/sort.gear src/base/pool.h)], [qw(src/include/gears.h src/base/pool.h)];
is_deeply [cycles_in({a => ['b'], b => ['c'], c => [qw(a d)], d => [qw(d e)], e => ['d'], f => [qw(a f)]})],
    [[qw(a b c)], [qw(d e)]], 'cycles are found';
is_deeply [sort(types_in(<<~'C'))], [qw(A B C D E F G H)], 'each form of definition is found';
    struct A { int x; }; /* struct No { */
    typedef struct { union B { int x; } b; struct { int y; } c; } C;
    typedef enum D { ONE } D;
    typedef void E(int number);
    typedef void (*F)(void (*other)(void));
    typedef QUEUE_OF(A) G;
    typedef char H[SIZE];
    typedef struct Declared Declared;
    C

done_testing;
