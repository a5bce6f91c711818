package Mutation;

# Damages the text of a program at random. Most changes keep its brackets paired and its grammar nearly right,
# so that they reach the later steps of the generator.

use v5.28;
use warnings;
use experimental 'signatures';

use Random qw(any_of);

my @DIRECTIVES = map { "\n$_\n" } '#pragma pack(1)', '# 7 "other.h" 1 3', '# 9 "other.h" 2', '# 0';
my @WORDS      = (@DIRECTIVES, split ' ', <<'TEXT');
( ) [ ] { } ; , : ? ... * & = . -> ++ && + - ! " ' @ 0 1 2.5f 99999999999999999999 "text" 'c' <: %>
__code __gpu __gpu(host) __gpu(variant:main) __exit goto par join new pending in out inout commute pass reduce reduce(+)
take peek iterate iterate(4) on after priority finally on_failure main
struct union enum typedef static extern const volatile void int char long double unsigned _Bool _Atomic typeof sizeof
if else for while do switch case default return break __auto_type __attribute__((packed)) _Generic __extension__ __asm__
gears_count gears_index gears_index(0) gears_meta gears_fail gears_wait() [0:1] [0] [] (void) __func__
TEXT

my %NESTING = ('(' => 1, '[' => 1, '{' => 1, ')' => -1, ']' => -1, '}' => -1);

# The index of a piece that matches, or of any if none does.
sub _place ($pieces, $pattern) {
    return any_of(grep { $pieces->[$_] =~ $pattern } keys @$pieces) // int rand @$pieces;
}

# How many pieces there are from $first up to and with one that matches $ending outside all brackets.
sub _length ($pieces, $first, $ending) {
    my $depth = 0;
    for my $at ($first .. $#$pieces) {
        $depth += $NESTING{$pieces->[$at] =~ s/\A\s+//r} // 0;
        return $at - $first     if $depth < 0;
        return $at - $first + 1 if !$depth && $pieces->[$at] =~ $ending;
    }
    return @$pieces - $first;
}

# These give a first index and a length.
sub _group ($pieces) {
    my $first = _place($pieces, qr/\A\s*[([{]\z/);
    return ($first, _length($pieces, $first, qr/^/));
}

sub _stretch ($pieces, $after, $ending) {
    my $first = 1 + _place($pieces, $after);
    return ($first, _length($pieces, $first, $ending));
}

sub _statement ($pieces) { return _stretch($pieces, qr/[;{}]\z/, qr/[;}]\z/) }

sub _operand ($pieces) { return _stretch($pieces, qr/[(,]\z/, qr/,\z/) }

sub _one ($pieces) { return (int rand @$pieces, 1) }

sub _name ($pieces) { return (_place($pieces, qr/\A\s*[A-Za-z_]\w*\z/), 1) }

sub _copy ($pieces, $choose) {
    my ($first, $length) = $choose->($pieces);
    return ' ', @{$pieces}[$first .. $first + $length - 1];
}

sub _change ($pieces) {
    my $choose = any_of(\&_one, \&_name, \&_name, \&_group, \&_statement, \&_statement, \&_operand);
    my ($first, $length) = $choose->($pieces);
    my $choice = rand;
    my @new =
          $choice < 0.15 ? ()
        : $choice < 0.70 ? _copy($pieces, $choose)
        : $choice < 0.97 ? ' ' . any_of(@WORDS) . ' '
        :                  chr rand 256;
    splice @$pieces, $first, !@new || rand() < 0.6 ? $length : 0, @new;
    return;
}

sub mutated ($text) {
    my @pieces = $text =~ /(\s*(?:^\#.*\n|\w+|"[^"\n]*"|\.\.\.|->|\S))/gm;
    @pieces and _change(\@pieces) for 0 .. rand(2)**2;
    my $mutant = join '', @pieces;
    return rand() < 0.02 ? substr $mutant, 0, rand length $mutant : $mutant;
}

1;
