package Gears::Front::Keywords;

# C's keywords, with the GNU and clang ones, by the part they play in a declaration; and its operators.

use Gears::Front::Pragmas;

my %WORDS_BY_ROLE = (
    storage => [
        qw(typedef extern static auto register _Thread_local __thread inline __inline __inline__ _Noreturn
            __extension__)
    ],
    qualifier => [
        qw(const __const __const__ volatile __volatile __volatile__ restrict __restrict __restrict__ _Atomic
            _Nullable _Nonnull _Null_unspecified __seg_fs __seg_gs)
    ],
    basic => [
        qw(void char short int long float double signed __signed __signed__ unsigned _Bool _Complex __complex
            __complex__ __int128 __int128_t __uint128_t __float80 __float128 __ibm128 __fp16 __bf16 _Float16
            _Decimal32 _Decimal64 _Decimal128 __builtin_va_list __builtin_ms_va_list __builtin_sysv_va_list
            __auto_type)
    ],
    tag       => [qw(struct union enum)],
    typeof    => [qw(typeof __typeof __typeof__ __typeof_unqual__ _BitInt)],
    attribute => [qw(__attribute__ __attribute _Alignas __declspec)],
    code      => [qw(__code)],
    gpu       => [qw(__gpu)],
);

my %ROLE;
for my $role (keys %WORDS_BY_ROLE) { $ROLE{$_} = $role for @{$WORDS_BY_ROLE{$role}} }

my @LEVELS = (
    ',',
    '= += -= *= /= %= &= |= ^= <<= >>=',
    qw(? || && | ^ &),
    '== !=', '< > <= >=', '<< >>', '+ -', '* / %'
);
my %PRECEDENCE;
for my $level (keys @LEVELS) { $PRECEDENCE{$_} = $level + 1 for split ' ', $LEVELS[$level] }

# A hash from each operator that follows an operand and takes another to how tightly it binds, from 1.
sub precedences () { return \%PRECEDENCE }

# A hash from word to role.
sub roles () { return \%ROLE }

# Keywords to gcc, but typedefs of the C library under clang.
sub is_interchange_float ($word) { return scalar $word =~ /\A_Float(?:32|64|128)x?\z/ }

sub is_asm ($word) { return $word eq '__asm__' || $word eq 'asm' || $word eq '__asm' }

1;
