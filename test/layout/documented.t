# The manual names every public call, and every variable that the library reads.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::Bin/../lib";
use Build      qw(in_tree);
use Command    qw(read_file);
use List::Util qw(uniq);
use Test::More;

sub texts_of (@patterns) {
    chdir in_tree('.') or die "cannot enter the project: $!\n";
    return map { read_file($_) } map { glob } @patterns;
}

sub lacking ($text, @names) {
    return [grep { $text !~ /\b$_\b/ } @names];
}

# What follows a heading that begins "Used by" is not for programs to call.
my @calls = uniq map { /^(?:#define|GEARS_API\b.*?) \*?(gears_\w+)\(/mg }
    map { s/---- Used by.*//sr } texts_of('src/include/*.h');
cmp_ok scalar @calls, '>', 50, 'the calls are found';
is_deeply lacking(join('', texts_of('docs/*.md')), @calls), [], 'each is in the manual';

my @variables = uniq map { /"(GEARS_[A-Z_]+)"/g } texts_of('src/*/*.c', 'src/*/*/*.c', 'gears/*/*.c');
cmp_ok scalar @variables, '>', 10, 'the variables are found';
is_deeply lacking(texts_of('docs/language.md'), @variables), [], 'each is in the reference';

done_testing;
