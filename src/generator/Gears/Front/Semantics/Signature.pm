package Gears::Front::Semantics::Signature;

# The parameter list of a gear, a continuation or a pointer to a gear. A signature is a hash:
#   token, parameters, data (those with a mode), values (the others)
#   size       how many parameters it has, with those of its continuations
#   scope      the parameters' symbols, by name
#   id         unique in the file; it ends the names of the C types that are generated for it
#   is_local   it is written inside a function, and uses names of that function's own
#   tags                   the struct, union and enum types of file scope that it mentions by their tags
#   names_from, layout_from
#              the first item from which its types can be named, and its values stored
# A parameter has: name (if given), token, number, mode, operator, is_passed, mentions, type, and
#   element and slot (its index among the data parameters) if it has a mode, or signature if a continuation.
#   One that points to a variable-length array also has body_type, the type that the gear itself sees.
#   A reducer whose operator is `custom` has `combine`, a function's symbol, and the tokens of its `identity`.
#   `memo` keeps what has been worked out from the mode and type; parameters spelt alike share it.

use Gears::Front::Pragmas;

use Exporter 'import';

our @EXPORT_OK = qw(new_signature mode_text describe_parameter count_of difference main_rule);

sub main_rule () { return 'main must be __code main(void) or __code main(int argc, char **argv)' }

sub new_signature ($token, $parameters, %more) {
    my $signature = {token => $token, parameters => $parameters, data => [], values => [], size => 0, %more};
    while (my ($index, $parameter) = each @$parameters) {
        $signature->{size} += 1 + ($parameter->{signature} ? $parameter->{signature}{size} : 0);
        $parameter->{number} = $index + 1;
        $parameter->{slot}   = @{$signature->{data}} if $parameter->{element};
        push @{$signature->{$parameter->{element} ? 'data' : 'values'}}, $parameter;
    }
    return $signature;
}

# As the user writes it, such as `reduce(+)`.
sub mode_text ($parameter) {
    return "reduce($parameter->{combine}{name}, ...)" if $parameter->{combine};
    return $parameter->{mode} eq 'reduce' ? "reduce($parameter->{operator})" : $parameter->{mode};
}

sub _mode_words ($parameter) { return ($parameter->{is_passed} ? 'pass ' : '') . mode_text($parameter) }

sub describe_parameter ($parameter) {
    return defined $parameter->{name} ? "parameter '$parameter->{name}'" : "parameter $parameter->{number}";
}

sub _describe_mode ($parameter) {
    return $parameter->{element} ? "'" . _mode_words($parameter) . "'" : "a $parameter->{mode}";
}

sub count_of ($count, $noun) { return "$count $noun" . ($count == 1 ? '' : 's') }

# Says how the first $count parameters of $given differ from all those of $wanted, or gives nothing.
sub difference ($given, $wanted, $count = scalar @{$given->{parameters}}) {
    my $wanted_count = @{$wanted->{parameters}};
    return 'it takes ' . count_of($count, 'parameter') . ", not $wanted_count" if $count != $wanted_count;
    for my $index (0 .. $count - 1) {
        my ($has, $needs) = map { $_->{parameters}[$index] } $given, $wanted;
        if (_mode_words($has) ne _mode_words($needs)) {
            return
                  describe_parameter($has) . ' is '
                . _describe_mode($has)
                . ', not '
                . _describe_mode($needs);
        }
        my $inner = $has->{signature} && difference($has->{signature}, $needs->{signature});
        return 'in ' . describe_parameter($has) . ", $inner" if $inner;
    }
    return;
}

1;
