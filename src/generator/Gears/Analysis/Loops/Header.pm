package Gears::Analysis::Loops::Header;

# Reads the header of a `par for`, and refuses a loop whose iterations cannot run at once. A header is a hash:
#   loop, variable (a symbol), first, end   nodes
#   is_declared   the header declares the variable
#   comparison    < <= > >= or !=, with the variable on its left
#   step, sign    the node that it moves by, unless that is 1; and 1 or -1

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any first);

use Gears::Analysis::Effects       qw(effects_of);
use Gears::Analysis::Folds         qw(is_same_expression);
use Gears::Front::Diagnostic       qw(error_at);
use Gears::Front::Semantics::Types qw(is_integer is_pointer);
use Gears::Front::Tree             qw(children nodes_in);

our @EXPORT_OK = qw(header_of nest_of own_jumps);

my $USAGE = 'as in par for (int i = first; i < end; i += step)';

sub header_of ($loop) { return $loop->{header} //= _checked(_header($loop)) }

sub _header ($loop) {
    my %header = (loop => $loop, _start($loop));
    my $is_own = sub ($node) { $node && ($node->{symbol} // 0) == $header{variable} };
    my $type   = $header{variable}{type};
    error_at($loop->{token}, 'the variable of a par for must be an integer or a pointer')
        if !is_integer($type) && !is_pointer($type);
    my $test = $loop->{condition} // {kind => ''};
    error_at($loop->{token}, "a par for compares its variable by < <= > >= or !=, $USAGE")
        if $test->{kind} ne 'binary'
        || $test->{operator} !~ /\A(?:[<>]=?|!=)\z/
        || !any { $is_own->($_) } children($test);
    @header{qw(comparison end)} =
        $is_own->($test->{left})
        ? @{$test}{qw(operator right)}
        : ($test->{operator} =~ tr/<>/></r, $test->{left});
    @header{qw(sign step)} = _step($loop->{next} // {}, $is_own)
        or error_at($loop->{token}, "a par for moves its variable by ++ -- += or -=, $USAGE");
    error_at($loop->{token}, 'the step of a par for must be an integer')
        if $header{step} && $header{step}{type}{kind} eq 'floating';
    return \%header;
}

sub _start ($loop) {
    my $start = $loop->{start} // {kind => ''};
    my ($declare, @others) = @{$start->{statements} // []};
    return variable => $declare->{symbol},
        first       => $declare->{operand},
        is_declared => 1
        if $declare && $declare->{operand} && $declare->{operand}{kind} ne 'braces' && !@others;
    my $write = $start->{operand};
    return variable => $write->{left}{symbol},
        first       => $write->{right}
        if $write
        && $write->{kind} eq 'assign'
        && $write->{operator} eq '='
        && $write->{left}{kind} eq 'variable';
    return error_at($loop->{token}, "a par for starts by setting one variable, $USAGE");
}

sub _step ($next, $is_own) {
    my $operator = $next->{operator} // return;
    return if !$is_own->($next->{left} // $next->{operand});
    return $operator =~ /\+/ ? 1 : -1, $next->{right} if $operator =~ /\A(?:\+\+|--|[-+]=)\z/;
    my $sum = $operator eq '=' && $next->{right}{kind} eq 'binary' ? $next->{right} : return;
    return 1, $sum->{left} if $sum->{operator} eq '+' && $is_own->($sum->{right});
    return $sum->{operator} =~ /\A[-+]\z/
        && $is_own->($sum->{left}) ? ("$sum->{operator}1" + 0, $sum->{right}) : ();
}

# The nodes of a kind, `break` or `continue`, that belong to the loop whose body this is.
sub own_jumps ($body, $kind) {
    my (@pending, @jumps) = $body;
    while (my $node = pop @pending) {
        push @jumps, $node if $node->{kind} eq $kind;
        push @pending, children($node)
            if $node->{kind} !~ /\A(?:for|do)\z/ && !($node->{kind} eq 'switch' && $kind eq 'break');
    }
    return @jumps;
}

sub _checked ($header) {
    my ($body, $variable) = ($header->{loop}{body}, $header->{variable});
    my @nodes     = nodes_in($body);
    my %is_inside = map { $_->{label} => 1 } grep { $_->{kind} eq 'label' } @nodes;
    my $leaving   = (own_jumps($body, 'break'))[0]
        // first { $_->{kind} =~ /\A(?:return|transfer)\z/ || $_->{kind} eq 'goto' && !$is_inside{$_->{label}} }
        @nodes;
    error_at($leaving->{token},
        "'$leaving->{token}{text}' cannot leave a par for, whose iterations run at once; use continue, or a flag"
    ) if $leaving;
    my @bounds = grep { $_->{kind} =~ /\A(?:variable|member|element|dereference)\z/ }
        map { nodes_in($_) } $header->{end}, $header->{step} // ();
    error_at($header->{loop}{token},
        "the bounds of a par for are read once, so they cannot use '$variable->{name}'")
        if any { ($_->{symbol} // 0) == $variable } @bounds;
    for my $write (grep { $_->{kind} eq 'assign' || $_->{kind} eq 'step' } @nodes) {
        my $target = $write->{left} // $write->{operand};
        error_at($write->{token}, "the body of a par for cannot write its variable '$variable->{name}'")
            if ($target->{symbol} // 0) == $variable;
        error_at($write->{token}, 'the body of a par for cannot write what its bounds read')
            if any { is_same_expression($_, $target) } @bounds;
    }
    return $header;
}

# The headers of a loop, and of up to two more that are all of its body and do not depend on it.
sub nest_of ($loop) {
    my @headers = header_of($loop);
    while (@headers < 3) {
        my $inner = $headers[-1]{loop}{body};
        $inner = $inner->{statements}[0] while $inner->{kind} eq 'block' && @{$inner->{statements}} == 1;
        last if !$inner->{is_parallel} || $inner->{place} && any { $_->{loop}{place} } @headers;
        my $header   = header_of($inner);
        my $effects  = effects_of(grep { $_ } @{$header}{qw(first end step)});
        my %is_outer = map { $_->{variable} => 1 } @headers, $header;
        last if @{$effects->{changed}} || any { $is_outer{$_} } @{$effects->{named}};
        last
            if any { ($_->{name} // 'unknown') !~ /\A(?:__builtin_|strlen\z|l*abs\z|f(?:min|max)f?\z)/ }
            @{$effects->{calls}};
        push @headers, $header;
    }
    return @headers;
}

1;
