package Gears::Backend::C::Copies;

# A gear's private copies of the functions that it calls. Any pass may edit a copy's `tokens`, at the positions
# that the function's own tree gives, and add parameters to it. All that must come before forms are rewritten.
# Each copy takes the index, as `gears_index_0`. Gears::Analysis::Copying says which functions may have one.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first);

use Gears::Backend::C::Forms;
use Gears::Front::Text qw(add_prefix add_suffix c_string placed quietly replace unedited wrap);
use Gears::Front::Tree qw(last_of nodes_in);

our @EXPORT_OK = qw(add_parameter copy_of index_in redirect);

# Both are items.
sub copy_of ($gear, $function) {
    return $gear->{copies}{$function->{position}} //= {
        item   => $function,
        tokens => unedited($function->{tokens}),
        name   =>
            "gears_copy_$function->{position}_$function->{function}{symbol}{name}_in_$gear->{function}{declaration}{gear}{name}",
        parameters => []
    };
}

# $default is what a call passes unless `redirect` is told otherwise.
sub add_parameter ($copy, $type, $name, $default = $name) {
    return if any { $_->{name} eq $name } @{$copy->{parameters}};
    return push @{$copy->{parameters}}, {type => $type, name => $name, default => $default};
}

# The C for the first index, in an item or a copy. The runtime takes (size_t)-1 to mean the one that it has.
sub index_in ($caller) {
    my $has_index = $caller->{item} || any { $_->{kind} eq 'index' && !$_->{dimension} } @{$caller->{forms}};
    return $has_index ? 'gears_index_0' : '(size_t)-1';
}

# Makes a call, in the gear's item or in a copy, go to a copy. %arguments are by the names of its parameters.
sub redirect ($caller, $call, $copy, %arguments) {
    my ($tokens, $callee) = ($caller->{tokens}, $call->{callee});
    my $given = $caller->{redirected}{$call} //= {};
    @{$given}{keys %arguments} = values %arguments;
    my $text = sub () {
        my @added = (index_in($caller), map { $given->{$_->{name}} // $_->{default} } @{$copy->{parameters}});
        return "$copy->{name}(" . join ', ', @added, @{$call->{arguments}} ? '' : ();
    };
    return replace([@{$tokens}[$callee->{first} .. last_of($callee) + 1]], $text);
}

# Gives the C that goes before the gear, and the C that goes at the end of the file.
sub definitions ($file, $gear) {
    my @copies = @{$gear->{copies}}{sort { $a <=> $b } keys %{$gear->{copies}}};
    my ($before, $after) = ('', '');
    for my $copy (@copies) {
        _finish($file, $copy);
        $before .= quietly(placed([@{$copy->{tokens}}[0 .. $copy->{item}{body} - 1]])) . ';';
    }
    ($_->{item}{position} < $file->position_of($gear) ? $before : $after) .= quietly(placed($_->{tokens}))
        for @copies;
    return ($before, $after);
}

# It mentions the function itself, which might else be reported as unused.
sub _finish ($file, $copy) {
    my ($item,   $tokens) = @{$copy}{qw(item tokens)};
    my ($symbol, $body)   = @{$item->{function}}{qw(symbol body)};
    my %copied = map { $item->{tokens}[$_] => $tokens->[$_] } keys @$tokens;
    for my $form (map { +{%$_} } @{$item->{forms}}) {
        $_ = [@copied{@$_}] for grep { $_ } @{$form}{qw(tokens operand_tokens count)};
        Gears::Backend::C::Forms::rewrite($file, $form);
    }
    replace([$copied{$_->{token}}], c_string($symbol->{name}))
        for grep { $_->{kind} eq 'string' && $_->{token}{kind} eq 'name' } nodes_in($body);
    my $at    = first { $item->{tokens}[$_] == $symbol->{token} } keys @$tokens;
    my @added = ('const size_t gears_index_0', map { "$_->{type} $_->{name}" } @{$copy->{parameters}});
    my $has_parameters = @{$symbol->{type}{parameters}};
    replace([$_], '') for grep { $_->{text} =~ /\A(?:static|extern|_*inline_*)\z/ } @{$tokens}[0 .. $at - 1];
    replace(
        [@{$tokens}[$at .. $at + ($has_parameters ? 1 : $tokens->[$at + 1]{span})]],
        "$copy->{name}(" . join ', ',
        @added, $has_parameters ? '' : ()
    );
    add_prefix($tokens->[0], 'static __inline__ ');
    return wrap($tokens, $item->{body}, $#$tokens, "{ (void)$symbol->{name}; ", '}');
}

1;
