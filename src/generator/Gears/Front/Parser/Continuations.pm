package Gears::Front::Parser::Continuations;

# Parses the argument of a continuation parameter, such as `show(..., n)`. The argument's `next` is one of:
#   { condition, branches }          a ?: of two others
#   { target, arguments, token }     a target as in Calls, with its bound arguments

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic           qw(error_at);
use Gears::Front::Semantics::Signature qw(count_of difference);

sub continuation_argument ($p, $parameter) {
    return {token => $p->token, next => _continuation($p, $parameter->{signature})};
}

sub _continuation ($p, $wanted) {
    my $end = _operand_end($p);
    return $p->nested(\&_choice, $wanted) if $p->{tokens}[$end]{text} eq '?';
    if ($p->text eq '(' && $p->{at} + $p->token->{span} + 1 == $end) {
        $p->advance;
        my $inner = _continuation($p, $wanted);
        $p->expect(')');
        return $inner;
    }
    my $next = {token => $p->token, arguments => []};
    my $stop = $p->arguments_start;
    if (defined $stop && $p->{tokens}[$stop + 1]{text} eq '...') {
        $next->{target}    = $p->target($stop);
        $next->{arguments} = _bound_arguments($p, $next->{target});
    }
    else { $next->{target} = _unbound_target($p, $end, $stop) }
    _check_match($p, $next, $wanted) if !$next->{target}{is_exit};
    return $next;
}

sub _operand_end ($p) {
    my ($tokens, $at) = @{$p}{qw(tokens at)};
    $at += 1 + ($tokens->[$at]{span} // 0) while $tokens->[$at]{text} !~ /^[?:,)]?$/;
    return $at;
}

sub _choice ($p, $wanted) {
    my $mark = _operand_end($p);

    # The `?` is replaced for a moment, so that the condition ends in front of it.
    my $condition = do {
        local $p->{tokens}[$mark] = {%{$p->{tokens}[$mark]}, text => ')'};
        $p->call_operand;
    };
    $p->expect('?');
    my $then = _continuation($p, $wanted);
    $p->expect(':');
    return {condition => $condition, branches => [$then, _continuation($p, $wanted)]};
}

sub _unbound_target ($p, $end, $stop) {
    my $token = $p->token;
    return $p->target if $token->{text} eq '__exit';
    error_at($token, "to bind arguments of '$token->{text}', write $token->{text}(..., arguments)")
        if defined $stop && $stop == $p->{at} + 1 && $p->{program}->gear($token->{text});
    my $target = $token->{kind} eq 'name' && $end == $p->{at} + 1 && $p->named_target
        || $p->pointer_target($p->call_operand);
    $p->needs(layout => $target->{signature}, $token);
    return $target;
}

sub _bound_arguments ($p, $target) {
    my ($count) = $p->count_arguments;
    my $parameters = $target->{signature}{parameters};
    error_at($p->token, "$target->{label} is already a continuation, so no more can be bound to it")
        if $count && ($target->{continuation} || $target->{is_exit});
    error_at($p->token,
        "$target->{label} takes " . count_of(scalar @$parameters, 'argument') . ", so $count cannot be bound")
        if $count > @$parameters;
    $p->{at} += 2;
    $p->expect(',') if $count;
    my $arguments =
        $p->arguments($target, [@{$parameters}[@$parameters - $count .. $#$parameters]]);
    $p->expect(')');
    return $arguments;
}

sub _check_match ($p, $next, $wanted) {
    my $target = $next->{target};
    $next->{open_count} = @{$target->{signature}{parameters}} - @{$next->{arguments}};
    $next->{wanted}     = $wanted;
    my $difference = difference($target->{signature}, $wanted, $next->{open_count});
    error_at($next->{token}, "$target->{label} does not fit as this continuation: $difference")
        if $difference;
    return;
}

1;
