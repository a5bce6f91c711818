package Gears::Front::Parser::Calls;

# Parses what follows `goto` or `par goto`: a target, its arguments and the clauses.
# A call is a hash: verb (goto, join_goto, par_goto or handler), token, target, arguments, clauses.
# The clause gears_waited is for the start of an outlined `par for`, which returns when that task has finished.
# A target has a signature and a label for messages, and one of: gear, continuation (a parameter), pointer
# (an operand), is_exit. An argument is an operand with its parameter, and for a data gear a `form`; for a
# continuation it has `next` instead, as Continuations gives it.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic           qw(error_at);
use Gears::Front::Semantics::Signature qw(count_of new_signature);
use Gears::Front::Semantics::Types     qw(callable signature_of);
use Gears::Front::Tree                 qw(last_of);

my %MOST_OPERANDS = (iterate    => 3, on      => 1, priority => 1, after => ~0, gears_waited => 1);
my %IS_QUEUE_WORD = (take       => 1, peek    => 1);
my %IS_HANDLER    = (on_failure => 1, finally => 1);

# Gives the fields of its node: the `call`, and as `operands` every expression in it, in order.
sub gear_call ($p, $verb, $token) {
    local $p->{operands} = [];
    return (call => _call($p, $verb, $token), operands => $p->{operands});
}

sub call_operand ($p) {
    my $operand = $p->operand;
    push @{$p->{operands}}, $operand->{node};
    return $operand;
}

sub _call ($p, $verb, $token) {
    local $p->{section} = undef;
    my $call = {verb => $verb, token => $token, arguments => []};
    $call->{target}    = target($p, arguments_start($p));
    $call->{arguments} = _argument_list($p, $call->{target}) if !$call->{target}{is_exit} || $p->text eq '(';
    $call->{clauses}   = _clauses($p, $verb);
    error_at($p->{section}, 'a section must be a whole argument') if $p->{section};
    return $call;
}

# The index of the last `(` in the postfix expression that starts here, or undef if it ends otherwise.
sub arguments_start ($p) {
    my ($tokens, $at, $opener) = ($p->{tokens}, $p->{at});
    return if $tokens->[$at]{kind} ne 'name' && $tokens->[$at]{text} ne '(';
    $at += 1 + ($tokens->[$at]{span} // 0);
    while ((my $text = $tokens->[$at]{text}) =~ /^(?:[([.]|->)$/) {
        $opener = $text eq '(' ? $at : undef;
        $at += 1 + ($tokens->[$at]{span} // 1);
    }
    return $opener;
}

sub target ($p, $stop = undef) {
    my $token = $p->{tokens}[$p->{at}];
    return {is_exit => 1, label => '__exit', signature => new_signature($p->advance, [])}
        if $token->{text} eq '__exit';
    error_at($token, 'expected a gear and its arguments, as in goto name(arguments)') if !defined $stop;
    my $target = $stop == $p->{at} + 1 && named_target($p) || _pointer_target($p, $stop);
    $p->needs(layout => $target->{signature}, $token);
    return $target;
}

# A continuation or gear that is given by the next token alone. A variable that holds a gear hides a gear.
sub named_target ($p) {
    my $token  = $p->{tokens}[$p->{at}];
    my $name   = $token->{text};
    my $symbol = $p->symbol($name);
    return if $symbol && signature_of($symbol->{type});
    my $target = {label => "'$name'"};
    if ($symbol && $symbol->{parameter} && $symbol->{parameter}{signature}) {
        @{$target}{qw(continuation signature)} = ($symbol->{parameter}, $symbol->{parameter}{signature});
    }
    else {
        my $gear = $p->{program}->gear($name)
            // error_at($token, $symbol ? "'$name' is not a gear" : "unknown gear '$name'");
        @{$target}{qw(gear signature)} = ($gear, $gear->{signature});
        $p->needs(gear => $gear, $token);
    }
    $p->{at}++;
    return $target;
}

sub _pointer_target ($p, $stop) {
    my $first = $p->{at};
    push @{$p->{operands}}, my $node = $p->callee($stop);
    $p->expected("'('") if $p->{at} != $stop;
    return $p->pointer_target({node => $node, tokens => $p->since($first), token => $p->{tokens}[$first]});
}

sub pointer_target ($p, $operand) {
    my $spelling  = substr join('', map { $_->{text} } @{$operand->{tokens}}), 0, 60;
    my $type      = $operand->{node}{type};
    my $signature = signature_of($type);
    return {pointer => $operand, signature => $signature, label => "'$spelling'"} if $signature;
    my $advice = $type->{kind} eq 'unknown' ? ', as far as its type can be told' : '';
    return error_at($operand->{token}, "'$spelling' is not a gear$advice");
}

sub _argument_list ($p, $target) {
    my ($given, $has_dots) = count_arguments($p);
    my $parameters = $target->{signature}{parameters};
    error_at($p->token, "'...' stands for what a continuation has bound, and $target->{label} is not one")
        if $has_dots && !$target->{continuation} && !$target->{is_exit};
    error_at($p->token,
        "$target->{label} takes " . count_of(scalar @$parameters, 'argument') . ", not $given")
        if $given != @$parameters;
    $p->{at}++;
    my $arguments = arguments($p, $target, $parameters);
    $p->expect(',')   if $has_dots && $given;
    $p->expect('...') if $has_dots;
    $p->expect(')');
    return $arguments;
}

# How many arguments the list that opens here has besides any `...`, and whether it has one.
sub count_arguments ($p) {
    my ($tokens, $first) = ($p->{tokens}, $p->{at} + 1);
    my $closer = $p->{at} + $tokens->[$p->{at}]{span};
    my ($count, $dots, $choices) = ($first < $closer ? 1 : 0, 0, 0);
    for (my $at = $first; $at < $closer; $at += 1 + ($tokens->[$at]{span} // 0)) {
        next if $tokens->[$at]{kind} ne 'punct';
        my $text = $tokens->[$at]{text};
        $choices += $text eq '?' ? 1 : $text eq ':' ? -1 : 0;
        $count++ if $text eq ',' && $choices <= 0;
        $dots++  if $text eq '...';
    }
    return ($count - $dots, $dots);
}

sub arguments ($p, $target, $parameters) {
    my @arguments;
    for my $parameter (@$parameters) {
        $p->expect(',') if @arguments;
        my $argument =
              $parameter->{signature} ? $p->continuation_argument($parameter)
            : $parameter->{element}   ? _data_argument($p, $parameter)
            :                           $p->call_operand;
        error_at($p->{section}, 'a section must be the whole argument of a parameter with a mode')
            if $p->{section};
        @{$argument}{qw(parameter target)} = ($parameter, $target);
        push @arguments, $argument;
    }
    return \@arguments;
}

sub _data_argument ($p, $parameter) {
    return _queue_argument($p, $parameter)
        if $IS_QUEUE_WORD{$p->{tokens}[$p->{at}]{text}} && _takes_from_queue($p);
    my $argument = $p->call_operand;
    my $whole    = $argument->{node};
    $argument->{form} = 'whole';
    if ($whole->{kind} eq 'section') {
        ($argument->{form}, $p->{section}) = ('section', undef);
        for (; $whole->{kind} eq 'section'; $whole = $whole->{operand}) {
            my ($first, $count) =
                map { [@{$p->{tokens}}[$_->{first} .. last_of($_)]] } @{$whole}{qw(left right)};
            unshift @{$argument->{sections}}, {node => $whole, first => $first, count => $count};
        }
        $argument->{tokens} = _without_sections($argument->{tokens}, $argument->{sections});
    }
    $argument->{node} = $whole;
    my $own = $whole->{symbol} && $whole->{symbol}{parameter};
    $argument->{own_slot} = $own->{slot} if $own && $p->own_gear;
    return $argument;
}

sub _without_sections ($tokens, $sections) {
    my %is_opener = map { $_->{node}{token} => 1 } @$sections;
    my @kept;
    for (my $at = 0; $at < @$tokens; $at++) {
        if ($is_opener{$tokens->[$at]}) { $at += $tokens->[$at]{span} }
        else                            { push @kept, $tokens->[$at] }
    }
    return \@kept;
}

# The user's own take or peek wins if it could give a data gear, that is, if it returns a pointer.
sub _takes_from_queue ($p) {
    return 0 if $p->text(1) ne '(' || $p->text(2 + $p->token(1)->{span}) !~ /^[,)]$/;
    my $symbol   = $p->symbol($p->text);
    my $function = $symbol && callable($symbol->{type});
    return !$function || $function->{result}{kind} !~ /^(?:pointer|unknown)$/;
}

sub _queue_argument ($p, $parameter) {
    my $word = $p->advance;
    error_at($word, "peek leaves the data gear in its queue, so it needs an 'in' parameter")
        if $word->{text} eq 'peek' && $parameter->{mode} ne 'in';
    $p->expect('(');
    my $key = $p->call_operand;
    $p->expect(')');
    return {%$key, form => $word->{text}};
}

sub _clauses ($p, $verb) {
    my %clauses;
    while ($p->{tokens}[$p->{at}]{kind} eq 'name' && $p->text(1) eq '(') {
        my $token = $p->token;
        my $name  = $token->{text};
        if (!$MOST_OPERANDS{$name} && !$IS_HANDLER{$name}) {
            last if $token->{line} != $p->token(-1)->{line} && $p->symbol($name);
            error_at($token,
                "unknown clause '$name'; there are iterate, on, after, priority, on_failure and finally");
        }
        error_at($token, "the clause '$name' is given twice") if $clauses{$name};
        error_at($token, "the clause '$name' belongs to a par goto")
            if $IS_HANDLER{$name} && $verb ne 'par_goto';
        $p->{at} += 2;
        $clauses{$name} = $IS_HANDLER{$name} ? _call($p, 'handler', $token) : _operands($p, $token);
        $p->expect(')');
    }
    return \%clauses;
}

sub _operands ($p, $clause) {
    my @operands;
    do { push @operands, $p->call_operand } while ($p->skips(','));
    my $most = $MOST_OPERANDS{$clause->{text}};
    error_at($clause, "the clause '$clause->{text}' takes at most " . count_of($most, 'value'))
        if @operands > $most;
    return \@operands;
}

1;
