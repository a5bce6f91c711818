# Compiled programs depend on the structs and enums of the public headers. abi.txt has a digest of each.
use v5.28;
use warnings;
use experimental 'signatures';

use Digest::MD5 qw(md5_hex);
use File::Path  qw(make_path);
use FindBin;
use lib "$FindBin::Bin/../lib";
use Build   qw(build_program built sanitizer_flags scratch scratch_file);
use Command qw(read_file run_command write_file);
use Expect  qw(ran);
use Test::More;

# An enum with no tag goes by its first name.
sub digests_in ($header) {
    my $text = read_file($header) =~ s{/\*.*?\*/}{}gsr;
    my @digests;
    while ($text =~ /^(?:typedef )?(?:struct|enum) (\w*) ?\{(.*?)\}/msg) {
        my ($tag, $body) = ($1, $2);
        push @digests, $tag || ($body =~ /(\w+)/)[0], substr md5_hex($body =~ s/\s+//gr), 0, 8;
    }
    return @digests;
}

my $header = read_file(built('include/gears.h'));
my ($abi)  = $header =~ /^#define GEARS_ABI (\d+)$/m;
my %found  = (GEARS_ABI => $abi, map { digests_in($_) } glob '"' . built('include/*.h') . '"');
is_deeply \%found, {split ' ', read_file("$FindBin::Bin/abi.txt")}, 'no layout has changed'
    or diag "Raise GEARS_ABI unless compiled programs still work, as after a new type or last enumerator.\n",
    "Then make this abi.txt:\n", map { "$_ $found{$_}\n" } sort keys %found;

# The gears-cc of a release with the next ABI.
my $next = $abi + 1;
make_path(scratch('next/bin'));
run_command(['cp', '-R', built($_), scratch("next/$_")]) for qw(bin/gears-cc include);
symlink built($_), scratch("next/$_") or die "cannot link to $_: $!\n" for qw(lib share);
write_file(scratch('next/include/gears.h'), $header =~ s/GEARS_ABI $abi/GEARS_ABI $next/r);

my $source = scratch_file('stale.gear', "__code main(void) {}\n");
ran run_command([scratch('next/bin/gears-cc'), sanitizer_flags(), '-c', $source, '-o', scratch('stale.o')]),
    'it compiles';
ran run_command([build_program('stale', scratch('stale.o'), '-Wl,--gc-sections')]),
    'an object of another ABI is refused',
    status => 1,
    stderr => qr/stale\.gear was compiled for ABI $next .* has ABI $abi;/;

done_testing;
