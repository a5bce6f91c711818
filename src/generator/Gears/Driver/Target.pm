package Gears::Driver::Target;

# What the C compiler is and does with the user's flags, and which flags generated C needs on top.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Front::Lexer;
use Gears::Front::Files qw(read_text);

# A compiler holds these back inside a macro, and cannot tell that once the file is preprocessed.
my @CLANG_QUIET =
    map { "-Wno-$_" } qw(parentheses-equality tautological-compare self-assign constant-logical-operand);
my @GCC_QUIET = map { "-Wno-$_" } qw(tautological-compare);

# $macros is the path of the compiler's predefined macros under @flags.
sub new ($class, $macros, @flags) {
    my %defined = read_text($macros) =~ /^#define (\w+) (.*)/gm;
    my $self    = bless {clang => $defined{__clang_major__}, flags => \@flags}, $class;
    $self->{optimize} = $defined{__OPTIMIZE__} && !$defined{__OPTIMIZE_SIZE__} && !$defined{__NO_INLINE__};
    $self->{avx2_clone} =
           $defined{__x86_64__}
        && $defined{__SSE2__}
        && !$defined{__AVX2__}
        && !$self->_last_flag(qr/^-mno-(?:avx|sse)/);
    $self->{unsigned_char} = $defined{__CHAR_UNSIGNED__};
    $self->{fast_math}     = $defined{__FAST_MATH__};
    my $contraction = $self->_last_flag(qr/^-ffp-contract=/);
    $self->{contract} = $contraction ? $contraction =~ /=fast/ : $self->{fast_math};
    return $self;
}

sub _last_flag ($self, $pattern) {
    return (grep { $_ =~ $pattern } reverse @{$self->{flags}})[0] // '';
}

sub generator_flags ($self) {
    return map { '--' . tr/_/-/r }
        grep { $self->{$_} } qw(clang optimize avx2_clone contract fast_math unsigned_char);
}

# These go before the user's flags, which can then undo them. At -O2 gcc vectorises only the cheapest
# loops, and leaves the short inner loops that stand in the way.
sub default_flags ($self, $preprocessed) {
    my @flags = $self->{contract} ? () : '-ffp-contract=off';
    push @flags, $self->_math_flags($preprocessed) if $self->{optimize};
    return @flags, qw(-Qunused-arguments -undef -fno-caret-diagnostics) if $self->{clang};
    return @flags if !$self->{optimize} || $self->_last_flag(qr/^-O/) !~ /^-O(?:[23]|fast)$/;
    return @flags, qw(-ftree-vectorize -fvect-cost-model=dynamic -fpeel-loops);
}

# Keeping errno right stops a loop with sqrt from being vectorised, and keeping the exception flags right
# stops one with arithmetic under an `if`. Neither changes a result, so they go where nothing reads them.
sub _math_flags ($self, $preprocessed) {
    my $text = read_text($preprocessed);
    return if $text !~ /\bgears_index\s*\((?!int\b)/;
    return ($text =~ m{^\# \d+ ".*/errno\.h"}m ? () : '-fno-math-errno'),
        $self->{clang} || $text =~ m{^\# \d+ ".*/fenv\.h"}m ? () : '-fno-trapping-math';
}

# These go after the user's flags.
sub quieting_flags ($self, $preprocessed) {
    return @CLANG_QUIET, '-Wno-pass-failed', $self->{clang} >= 15 ? '-Wno-gnu-line-marker' : ()
        if $self->{clang};
    my $is_asked = $self->_last_flag(qr/^-W(?:extra|(?:error=)?implicit-fallthrough.*)?$/);
    return @GCC_QUIET, $is_asked && _marks_fall_through($preprocessed) ? '-Wno-implicit-fallthrough' : ();
}

# gcc accepts a comment as the mark of a deliberate fall-through, but comments do not survive preprocessing.
sub _marks_fall_through ($preprocessed) {
    my %is_own = map { $_ => 1 } read_text($preprocessed) =~ /^\# \d+ "(.*)"(?: [12])?$/gm;
    return grep { -f && -r && read_text($_) =~ m{(?:/\*|//).*falls?[ \t-]*thr}i }
        map { Gears::Front::Lexer::unescaped($_) } keys %is_own;
}

1;
