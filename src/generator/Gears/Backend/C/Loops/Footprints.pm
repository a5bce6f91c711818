package Gears::Backend::C::Loops::Footprints;

# Writes the conditions and polynomials of Analysis::Footprints as C that cannot overflow or trap.
# The caller may say how to spell an invariant, by a function from its atom to an integer expression. Where
# that gives undef, the invariant is spelt as in the user's own function.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max min);

use Gears::Analysis::Footprints::Conditions  qw(simplified);
use Gears::Analysis::Footprints::Polynomials qw(terms_of LIMIT);
use Gears::Front::Text                       qw(site);
use Gears::Front::Tree                       qw(last_of);

our @EXPORT_OK = qw(c_condition c_values load_name);

my %SPELLING = (
    load   => sub ($atom) { load_name($atom->{node}) },
    value  => sub ($atom) { join '.', $atom->{symbol}{name}, @{$atom->{path}} },
    count  => sub ($atom) { "gears_count_$atom->{symbol}{name}" },
    bytes  => sub ($atom) { "gears_span_$atom->{symbol}{name}" },
    size   => sub ($atom) { 'sizeof ' . '*' x $atom->{depth} . $atom->{symbol}{name} },
    index  => sub ($atom) { "gears_index_$atom->{dimension}" },
    first  => sub ($) { 0 },
    length => sub ($atom) {
        my $name = $atom->{symbol}{name};
        "gears_bytes_at((const void *)(size_t)$name, " . site($atom->{token}) . ") / sizeof *$name";
    },
);

# The variable in which the caller keeps one of a loop's loads.
sub load_name ($node) { return "gears_load_$node->{first}_" . last_of($node) }

sub c_condition ($condition, $spell = undef) { return c_values($condition, $spell) }

# An expression that tests the condition. If it is true, it has also set each `long` lvalue of @pairs to the
# polynomial that follows it.
sub c_values ($condition, $spell, @pairs) {
    my $c     = {spell => $spell, temporaries => 0};
    my @tests = _test($c, simplified($condition));
    while (my ($target, $polynomial) = splice @pairs, 0, 2) {
        local @{$c}{qw(steps known)} = ([], {});
        my $value = _polynomial($c, terms_of($polynomial));
        push @tests, @{$c->{steps}}, "($target = $value->{text}, 1)";
    }
    my $test = join ' && ', @tests;
    return "($test)" if !$c->{temporaries};
    return
          '(__extension__ ({ long '
        . join(', ', map { "gears_f$_ = 0" } 1 .. $c->{temporaries})
        . "; $test; }))";
}

sub _test ($c, $condition) {
    for my $kind (grep { $condition->{$_} } qw(all any)) {
        my @parts = map { _test($c, $_) } @{$condition->{$kind}} or return $kind eq 'all' ? 1 : 0;
        return '(' . join($kind eq 'all' ? ' && ' : ' || ', @parts) . ')';
    }
    local @{$c}{qw(steps known)} = ([], {});
    my @terms = terms_of($condition->{polynomial});
    my $more  = _polynomial($c, grep { $_->[0] > 0 } @terms);
    my $less  = _polynomial($c, map { [-$_->[0], @{$_}[1 .. $#$_]] } grep { $_->[0] < 0 } @terms);

    my $test = join ' && ', @{$c->{steps}}, "$less->{text} <= $more->{text}";
    return @{$c->{steps}} ? "($test)" : $test;
}

# A number is {text, low, high}. Its text has the type long, and is right once the `steps` have succeeded.
sub _number ($value) {
    return {text => $value < 0 ? "(${value}L)" : "${value}L", low => $value, high => $value};
}

sub _polynomial ($c, @terms) {
    my $sum;
    for my $term (reverse @terms) {
        my ($coefficient, @atoms) = @$term;
        my ($product, @factors) =
            ((map { _atom($c, $_) } @atoms), $coefficient != 1 || !@atoms ? _number($coefficient) : ());
        $product = _checked($c, mul => $product, $_) for @factors;
        $sum     = $sum ? _checked($c, add => $sum, $product) : $product;
    }
    return $sum // _number(0);
}

sub _temporary ($c) { return 'gears_f' . ++$c->{temporaries} }

sub _checked ($c, $operation, $x, $y) {
    my @ends =
        $operation eq 'add'
        ? map { $x->{$_} + $y->{$_} } qw(low high)
        : map { ($_ * $y->{low}, $_ * $y->{high}) } @{$x}{qw(low high)};
    my %range = (low => max(min(@ends), -2 * LIMIT), high => min(max(@ends), 2 * LIMIT));
    return {text => "($x->{text} " . ($operation eq 'add' ? '+' : '*') . " $y->{text})", %range}
        if max(map { abs } @ends) <= LIMIT;
    my $result = _temporary($c);
    push @{$c->{steps}}, "!__builtin_${operation}_overflow($x->{text}, $y->{text}, &$result)";
    return {text => $result, %range};
}

sub _kept ($c, $text) {
    return $text if $text =~ /\A\w+\z/;
    my $result = _temporary($c);
    push @{$c->{steps}}, "($result = $text, 1)";
    return $result;
}

sub _atom ($c, $atom) {
    return $c->{known}{$atom} //=
        {%{$atom}{qw(low high)}, text => $atom->{operands} ? _operation($c, $atom) : _input($c, $atom)};
}

sub _input ($c, $atom) {
    my $text = ($c->{spell} ? $c->{spell}->($atom) : undef) // $SPELLING{$atom->{kind}}->($atom);
    return "(long)($text)" if $atom->{kind} ne 'length' && ($atom->{high} <= LIMIT || $atom->{low} < 0);
    my $result = _kept($c, "(long)($text)");
    push @{$c->{steps}}, "$result >= 0";
    return $result;
}

sub _operation ($c, $atom) {
    my @operands = map { _polynomial($c, terms_of($_)) } @{$atom->{operands}};
    my ($operator, $x, $y) = ($atom->{operator}, map { _kept($c, $_->{text}) } @operands);
    return _kept($c, "$x " . ($operator eq 'min' ? '<' : '>') . " $y ? $x : $y") if $operator =~ /m/;
    push @{$c->{steps}}, "$y > 0" if $operator eq '/' && $operands[1]{low} < 1;
    return _kept($c, "$x / $y" . ($operands[0]{low} < 0 ? " - ($x % $y < 0)" : '')) if $operator eq '/';
    push @{$c->{steps}}, "($x | $y) >= 0", $operator eq '<<' ? "$y < 62" : ();
    return _kept($c, "$x $operator $y");
}

1;
