# The structure of the generator: its folders are used one way and are small, and cycles of modules are short.
# A module uses each one that its code names. `prove -v` prints the largest cycle.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Find qw(find);
use FindBin;
use lib "$FindBin::RealBin/../lib";
use List::Util qw(uniq);
use Test::More;

use Build   qw(in_tree);
use Command qw(read_file);

# A folder may use only itself and those before it.
my @FOLDERS = qw(Front Analysis Transform Backend Driver);
my %RANK    = map { $FOLDERS[$_] => $_ } keys @FOLDERS;

my ($MOST_MODULES, $LONGEST_CYCLE) = (16, 4);

my %uses;
my $read = sub {
    my ($module) = m{/generator/Gears/(.+)\.pm\z} or return;
    my $code = read_file($_) =~ s/^\s*#.*//gmr;
    $uses{$module =~ s{/}{::}gr} = [uniq $code =~ /\bGears::([A-Z]\w*(?:::[A-Z]\w*)+)/g];
};
find({wanted => $read, no_chdir => 1}, in_tree('src/generator'));
my @modules = sort keys %uses;
cmp_ok scalar @modules, '>', scalar @FOLDERS, 'the modules are found';

sub rank ($module) { return $RANK{$module =~ s/::.*//r} }

is_deeply [grep { !defined rank($_) } @modules], [], 'each module is in a known folder';

my (@missing, @backward, %count);
for my $module (@modules) {
    $count{$module =~ s/::\w+\z//r}++;
    push @missing, map { "$module uses $_" } grep { !$uses{$_} } @{$uses{$module}};
    push @backward,
        map { "$module uses $_" } grep { (rank($_) // 0) > (rank($module) // 0) } @{$uses{$module}};
}
is_deeply \@missing,  [], 'each module that is named exists';
is_deeply \@backward, [], 'folders are used one way';
is_deeply [grep { $count{$_} > $MOST_MODULES } sort keys %count], [],
    "no folder has over $MOST_MODULES modules";

sub reached_from ($module) {
    my ($reached, @pending) = ({}, $module);
    while (my $next = pop @pending) {
        push @pending, @{$uses{$next} // []} if !$reached->{$next}++;
    }
    return $reached;
}

my %reached = map { $_ => reached_from($_) } @modules;
my @largest;
for my $module (@modules) {
    my @cycle = grep { $reached{$module}{$_} && $reached{$_}{$module} } @modules;
    @largest = @cycle if @cycle > @largest;
}
note "the largest cycle: @largest";
cmp_ok scalar @largest, '<=', $LONGEST_CYCLE, 'cycles are short' or diag "@largest";

done_testing;
