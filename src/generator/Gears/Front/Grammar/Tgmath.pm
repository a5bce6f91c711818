package Gears::Front::Grammar::Tgmath;

# What the macros of <tgmath.h> expand to under gcc and under clang. Each rule starts after the name.
use v5.26;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util             qw(reduce);
use Gears::Front::Semantics::Library qw(library_call library_function);
use Gears::Front::Semantics::Refusal qw(refuse);
use Gears::Front::Semantics::Types   qw(basic common_type is_floating);
use Gears::Front::Semantics::Values  qw(number);

our @EXPORT_OK = qw(tgmath_rule);

my %RULE = (__builtin_tgmath => \&_gcc_tgmath, __tg_promote => \&_clang_tgmath_type);

sub tgmath_rule ($name) { return $RULE{$name} // ($name =~ /\A__tg_/ ? \&_clang_tgmath : undef) }

sub _generic_type (@arguments) {
    return reduce { common_type($a, $b) }
        map { is_floating($_->{type}) ? $_->{type} : basic('double') } @arguments;
}

sub _generic_call ($token, $name, @arguments) {
    my $double = library_function({%$token, text => $name}) // refuse($token, "call '$name'");
    my @names  = @{$double->{entry}{parameters}};
    my $type   = _generic_type(map { $arguments[$_] // () } grep { $names[$_] eq 'double' } keys @names);
    refuse($token, "use $type->{refusal}") if $type && $type->{refusal};
    my $float = $type && $type->{name} eq 'float' && library_function({%$token, text => "${name}f"});
    return library_call($token, ($float || $double)->{entry}, @arguments);
}

# gcc lists the functions for float, double and the wider types, and then the arguments.
sub _gcc_tgmath ($parser, $token) {
    $parser->expect('(');
    my $name = $parser->text =~ s/f\z//r;
    while ($parser->token->{kind} eq 'name' && $parser->at(',', 1)) { $parser->advance for 1, 2 }
    return _generic_call($token, $name, $parser->arguments);
}

sub _clang_tgmath ($parser, $token) {
    return _generic_call($token, $token->{text} =~ s/\A__tg_//r, $parser->builtin_arguments($token, 1));
}

sub _clang_tgmath_type ($parser, $token) {
    return number($token, _generic_type($parser->builtin_arguments($token, 1)), 0);
}

1;
