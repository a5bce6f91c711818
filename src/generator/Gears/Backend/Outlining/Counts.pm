package Gears::Backend::Outlining::Counts;

# Writes how many iterations a `par for` has, and the value of its variable in each.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic           qw(error_at);
use Gears::Front::Semantics::Constants qw(known_value);
use Gears::Front::Semantics::Types     qw(common_type is_floating);
use Gears::Front::Text                 qw(fragment);
use Gears::Front::Tree                 qw(last_of);

sub _constant ($node) {
    my $value = $node->{type}{kind} eq 'integer' ? known_value($node) : undef;
    return defined $value && abs $value < 2**31 ? $value : undef;
}

# For the header of dimension $d, whose variable's type $spell declares. Gives a hash:
#   lines        set gears_extent_D, in the function
#   parameters   {declaration, argument} for what the gear needs of that
#   variable     declares the variable, in the gear
#   ending       leaves it as the plain loop would, if the header does not declare it
sub of ($header, $d, $tokens, $spell) {
    my ($variable, $token) = ($header->{variable}, $header->{loop}{token});
    my $quote = sub ($node) { fragment([@{$tokens}[$node->{first} .. last_of($node)]], $token) };
    my ($first, $end, $step) = map { "gears_${_}_$d" } qw(first end step);
    my ($start, $stride) = (_constant($header->{first}), $header->{step} ? _constant($header->{step}) : 1);
    $stride *= $header->{sign} if defined $stride;
    my $direction = $header->{comparison} eq '!=' ? undef : $header->{comparison} =~ /</ ? 1 : -1;
    error_at($token, 'the step of this par for does not take its variable toward its end')
        if defined $stride && $stride * ($direction // $stride) <= 0;
    undef $start if $variable->{type}{to};
    my $is_pointer = $variable->{type}{to};
    my $type       = $is_pointer ? 'long' : '__typeof__(' . $spell->('') . ')';

    # A loop that passes zero can move further than its type's largest value. Unsigned arithmetic wraps back.
    # Steps of one stay signed, without which the compiler does not vectorise them.
    my $may_pass_zero = !defined $start || $start != 0 && $start * ($stride // 0) <= 0;
    my $wide          = $may_pass_zero && !$is_pointer && abs($stride // 0) != 1 ? 'size_t' : $type;
    my $moved         = sub ($index) {
        my $offset = "($wide)$index" . (($stride // 0) == 1 ? '' : " * ($wide)(" . ($stride // $step) . ')');
        my $value  = ($start // 1) == 0 ? $offset : '(' . ($start // $first) . ") + $offset";
        return $is_pointer ? $value : "($type)($value)";
    };
    return {
        lines => [
            $spell->($first) . ' = ' . $quote->($header->{first}) . ';',
            "__extension__ __auto_type $end = " . $quote->($header->{end}) . ';',
            "const long $step = " . ($stride // "$header->{sign} * (long)" . $quote->($header->{step})) . ';',
            _counted($header, $d, $direction)
        ],
        parameters => [
            defined $start
            ? ()
            : {
                declaration => $spell->($first),
                argument    => $is_pointer ? "(void *)(size_t)$first" : $first
            },
            defined $stride ? () : {declaration => "long $step", argument => $step}
        ],
        variable => '__attribute__((unused)) '
            . $spell->($variable->{name}) . ' = '
            . $moved->("gears_index($d)") . ';',
        ending => $header->{is_declared} ? '' : "$variable->{name} = " . $moved->("gears_extent_$d") . ';'
    };
}

# The distance is taken unsigned, so it cannot overflow. A step the wrong way gives an extent that is refused.
sub _counted ($header, $d, $direction) {
    my ($first, $end, $step, $extent) = map { "gears_${_}_$d" } qw(first end step extent);
    my ($comparison, $type, $end_type) =
        ($header->{comparison}, $header->{variable}{type}, $header->{end}{type});
    my $distance;
    if    ($type->{to}) { $distance = "(size_t)($end - $first)" }
    elsif (is_floating($end_type)) {
        my $whole   = "(__typeof__($end))(long)$end";
        my $rounded = $comparison =~ /\A(?:<|>=)\z/ ? "+ ($whole < $end)" : "- ($whole > $end)";
        $distance = "((size_t)((long)$end $rounded) - (size_t)$first)";
    }
    else {
        my $common = $end_type->{rank} ? common_type($type, $end_type)->{name} : "__typeof__($first + $end)";
        ($first, $end) = map { "($common)$_" } $first, $end;
        $distance = "((size_t)$end - (size_t)$first)";
    }
    my $is_up = $direction ? $direction > 0 ? 1 : 0 : "$step > 0";
    my $short = $comparison =~ /\A[<>]=\z/ ? '' : ' - 1';
    return "if ($first $comparison $end) $extent = $step == 0 || ($step > 0) != ($is_up) ? (size_t)-1 : "
        . "(($is_up ? $distance : -$distance)$short) / ($is_up ? (size_t)$step : -(size_t)$step) + 1;";
}

1;
