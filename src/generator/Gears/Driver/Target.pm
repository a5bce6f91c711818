package Gears::Driver::Target;

# Learns from the C compiler's predefined macros what it is and how it is set up, and chooses the further
# flags for the generator and for compiling the generated C.

use Gears::Front::Pragmas;

use Gears::Front::Lexer;
use Gears::Front::Files qw(read_text);

# Compilers suppress these warnings inside macros, which they cannot see in a preprocessed file.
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

# $path is the preprocessed source. The defaults come first, so that the user's flags can override them.
sub compile_flags ($self, $path, @user_flags) {
    my $text = read_text($path);
    return $self->_default_flags($text), @user_flags, $self->_warning_flags($text);
}

# At -O2 gcc vectorises only the cheapest loops, and does not unroll the short inner loops that prevent it.
sub _default_flags ($self, $text) {
    my @flags = $self->{contract} ? () : '-ffp-contract=off';
    push @flags, $self->_math_flags($text) if $self->{optimize};
    return @flags, qw(-Qunused-arguments -undef -fno-caret-diagnostics) if $self->{clang};
    return @flags if !$self->{optimize} || $self->_last_flag(qr/^-O/) !~ /^-O(?:[23]|fast)$/;
    return @flags, qw(-ftree-vectorize -fvect-cost-model=dynamic -fpeel-loops);
}

# Setting errno prevents vectorising a loop with sqrt, and setting the exception flags prevents it for
# arithmetic under an `if`. Neither changes a result, so each is dropped if the file cannot read it.
sub _math_flags ($self, $text) {
    return if $text !~ /\bgears_index\s*\((?!int\b)/;
    return ($text =~ m{^\# \d+ ".*/errno\.h"}m ? () : '-fno-math-errno'),
        $self->{clang} || $text =~ m{^\# \d+ ".*/fenv\.h"}m ? () : '-fno-trapping-math';
}

sub _warning_flags ($self, $text) {
    return @CLANG_QUIET, '-Wno-pass-failed', $self->{clang} >= 15 ? '-Wno-gnu-line-marker' : ()
        if $self->{clang};
    my $is_asked = $self->_last_flag(qr/^-W(?:extra|(?:error=)?implicit-fallthrough.*)?$/);
    return @GCC_QUIET, $is_asked && _marks_fall_through($text) ? '-Wno-implicit-fallthrough' : ();
}

# gcc accepts a comment as the mark of a deliberate fall-through, but comments do not survive preprocessing.
sub _marks_fall_through ($text) {
    my %is_own = map { $_ => 1 } $text =~ /^\# \d+ "(.*)"(?: [12])?$/gm;
    return grep { -f && -r && read_text($_) =~ m{(?:/\*|//).*falls?[ \t-]*thr}i }
        map { Gears::Front::Lexer::unescaped($_) } keys %is_own;
}

1;
