package Gears::Front::Semantics::Builtins;

# Gives a call its type and meaning if the compiler knows the function without a declaration. The call may get
#   value or chosen     the constant that it is, or the argument that it stands for
#   entry and passed    the function of the Library that <tgmath.h> selects, and that function's arguments
#   meaning             hint (it gives its first argument), is_constant, overflow, assert, or nothing

use Gears::Front::Pragmas;

use List::Util qw(reduce);

use Gears::Front::Semantics::Arithmetic qw(INFINITE NOT_A_NUMBER);
use Gears::Front::Semantics::Constants  qw(integer_constant);
use Gears::Front::Semantics::Library    qw(library_entry);
use Gears::Front::Semantics::Problems   qw(problem_of raise refuse reject);
use Gears::Front::Semantics::Types      qw(
    basic common_type is_floating is_same_type pointer_to unknown unqualified
);

my ($INT, $VOID) = map { basic($_) } qw(int void);
my %FLOATING = ('' => 'double', f => 'float', l => 'long double');

# Each is a pattern for the name, the fewest arguments, and a function that gives the call's new fields.
my @RULES = (
    [qr/builtin_choose_expr/,        3, \&_choose],
    [qr/builtin_types_compatible_p/, 2, \&_types_compatible],
    [qr/builtin_va_arg/,             2, sub ($, $, $wanted, @) { (type => $wanted->{type}) }],
    [qr/builtin_constant_p/,         1, sub (@) { (meaning => 'is_constant', type => $INT) }],
    [qr/builtin_assume_aligned/,     1, sub (@) { (meaning => 'hint',        type => pointer_to($VOID)) }],
    [qr/builtin_expect(?:_with_probability)?/, 1, sub (@) { (meaning => 'hint', type => basic('long')) }],
    [qr/builtin_prefetch/,                     1, sub (@) { (meaning => 'hint', type => $VOID) }],
    [
        qr/builtin_[su]?(?:add|sub|mul)l*_overflow/, 3,
        sub (@) { (meaning => 'overflow', type => basic('_Bool')) }
    ],
    [qr/assert_fail/,                       4, sub (@) { (meaning => 'assert',  type => $VOID) }],
    [qr/builtin_(?:unreachable|assume)/,    0, sub (@) { (meaning => 'nothing', type => $VOID) }],
    [qr/builtin_(?:inf|huge_val|nan)[fl]?/, 0, \&_special_value],
    [qr/builtin_tgmath/,                    1, \&_gcc_tgmath],
    [qr/tg_promote/, 1, sub ($, @arguments) { (value => 0, type => _generic_type(@arguments)) }],
    [
        qr/tg_\w+/, 1,
        sub ($call, @arguments) { _generic_call($call, $call->{name} =~ s/\A__tg_//r, @arguments) }
    ],
);

sub complete ($call) {
    state %rule_of;
    my ($name, @arguments) = ($call->{name}, @{$call->{arguments}});
    my (undef, $fewest, $rule) =
        @{$rule_of{$name} //= (grep { $name =~ /\A__(?:$_->[0])\z/ } @RULES)[0] // []};
    if (!$rule) {
        my $entry = $call->{callee}{kind} eq 'undeclared' && library_entry($name) or return;
        return $call->{type} = $entry->{result};
    }
    my $problem = problem_of(
        sub {
            reject($call->{callee}{token}, "'$name' is given too few arguments") if @arguments < $fewest;
            %$call = (%$call, $rule->($call, @arguments));
        }
    );
    return $problem && ($call->{type} = unknown($problem));
}

sub _choose ($, $condition, $then, $else, @) {
    my $chosen = integer_constant($condition) ? $then : $else;
    return (chosen => $chosen, type => $chosen->{type});
}

sub _types_compatible ($, $one, $other, @) {
    raise($_) for map { $_->{type}{problem} // () } $one, $other;
    return (value => is_same_type(map { unqualified($_->{type}) } $one, $other) ? 1 : 0, type => $INT);
}

sub _special_value ($call, @) {
    my ($kind, $suffix) = $call->{name} =~ /(inf|val|nan)([fl]?)\z/;
    return (value => $kind eq 'nan' ? NOT_A_NUMBER : INFINITE, type => basic($FLOATING{$suffix}));
}

sub _generic_type (@arguments) {
    raise($_) for map { $_->{type}{problem} // () } @arguments;
    return reduce { common_type($a, $b) }
        map { is_floating($_->{type}) ? $_->{type} : basic('double') } @arguments;
}

sub _generic_call ($call, $name, @arguments) {
    my $token  = $call->{callee}{token};
    my $double = library_entry($name) // refuse($token, "call '$name'");
    my @names  = @{$double->{parameters}};
    my $type   = _generic_type(map { $arguments[$_] // () } grep { $names[$_] eq 'double' } keys @names);
    refuse($token, "use $type->{refusal}") if $type && $type->{refusal};
    my $entry = $type && $type->{name} eq 'float' && library_entry("${name}f") || $double;
    return (entry => $entry, passed => \@arguments, type => $entry->{result});
}

# gcc lists the functions for float, double and the wider types, and then the arguments.
sub _gcc_tgmath ($call, @arguments) {
    my $name = $arguments[0]{token}{text} =~ s/f\z//r;
    shift @arguments while @arguments && $arguments[0]{kind} =~ /\A(?:function|undeclared)\z/;
    return _generic_call($call, $name, @arguments);
}

1;
