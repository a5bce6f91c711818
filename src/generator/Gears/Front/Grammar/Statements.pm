package Gears::Front::Grammar::Statements;

# Statements. A `while` becomes a `for` with neither start nor next.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Grammar::Attributes qw(at_attribute attributes);
use Gears::Front::Semantics::Refusal    qw(refuse reject);
use Gears::Front::Tree       qw(contains node);
use Gears::Front::Semantics::Types      qw(is_integer is_void promoted);
use Gears::Front::Semantics::Values     qw(condition_of converted is_number value_of);

my %RULE = (
    if        => \&_if,
    while     => \&_while,
    do        => \&_do,
    for       => \&_for,
    switch    => \&_switch,
    case      => \&_case,
    default   => \&_case,
    goto      => \&_goto,
    return    => \&_return,
    break     => \&_jump,
    continue  => \&_jump,
    __label__ => \&_local_labels,
    ';'       => sub ($parser, $token) { _sequence($token) },
    (
        map {
            $_ => sub ($parser, $token) { refuse($token, 'use asm') }
        } qw(asm __asm __asm__)
    ),
);

sub _sequence ($token, @statements) { return node(sequence => $token, statements => \@statements) }

sub block ($parser) {
    my ($token, @statements) = $parser->expect('{');
    $parser->in_scope(sub { push @statements, _statement($parser) until $parser->skips('}') });
    return node(block => $token, statements => \@statements);
}

sub _statement ($parser) {
    my $token = $parser->token;
    return block($parser) if $token->{text} eq '{';
    if (my $rule = $RULE{$token->{text}}) {
        my $unroll    = _unroll_pragma($parser);
        my $statement = $rule->($parser, $parser->advance);
        $statement->{unroll} = $unroll if defined $unroll;
        return $statement;
    }
    return _label($parser)   if $token->{kind} eq 'name'   && $parser->at(':', 1);
    return _sequence($token) if $token->{text} =~ /\A[_[]/ && _skips_empty_statement($parser);
    return _simple_statement($parser);
}

sub _simple_statement ($parser) {
    my $token = $parser->token;
    return _sequence($token, $parser->declaration) if $parser->at_type;
    my $statement = node(evaluate => $token, operand => value_of($parser->expression));
    $parser->expect(';');
    return $statement;
}

# A static assertion, or attributes alone, such as __attribute__((fallthrough));
sub _skips_empty_statement ($parser) {
    return $parser->expect(';') if $parser->skips_static_assertion;
    return 0                    if !at_attribute($parser);
    my $start = $parser->position;
    attributes($parser);
    return 1 if $parser->skips(';');
    $parser->go_to($start);
    return 0;
}

# The count, or an empty one for "completely". Other pragmas speak to the host's compiler alone.
sub _unroll_pragma ($parser) {
    for my $text ($parser->pragmas) {
        my ($count) = $text =~ /\A(?:GCC\s+|clang\s+loop\s+)?unroll(?:_count)?[\s(]*(\d*)[\s)]*\z/ or next;
        return $count eq '' || $count > 0 ? $count : 1;
    }
    return;
}

sub _substatement ($parser) {
    return $parser->in_scope(sub { _statement($parser) });
}

sub _parenthesized ($parser) {
    $parser->expect('(');
    my $expression = $parser->expression;
    $parser->expect(')');
    return $expression;
}

sub _if ($parser, $token) {
    my $statement = node(if => $token, condition => condition_of(_parenthesized($parser)));
    $statement->{then} = _substatement($parser);
    $statement->{else} = _substatement($parser) if $parser->skips('else');
    return is_number($statement->{condition}) ? _pruned($statement) : $statement;
}

# `if (DEBUG) printf(...);` asks nothing of a device, unless a jump can land in it.
sub _pruned ($statement) {
    my $dead   = $statement->{condition}{value} ? 'else' : 'then';
    my $branch = $statement->{$dead} // return $statement;
    $statement->{$dead} = _sequence($statement->{token}) if !contains($branch, qr/\A(?:label|case)\z/);
    return $statement;
}

sub _while ($parser, $token) {
    return node(
        for       => $token,
        condition => condition_of(_parenthesized($parser)),
        body      => _substatement($parser)
    );
}

sub _do ($parser, $token) {
    my $body = _substatement($parser);
    $parser->expect('while');
    my $condition = condition_of(_parenthesized($parser));
    $parser->expect(';');
    return node(do => $token, body => $body, condition => $condition);
}

sub _for ($parser, $token) {
    my $loop = node(for => $token);
    $parser->expect('(');
    $parser->in_scope(
        sub {
            $loop->{start}     = _simple_statement($parser)        if !$parser->skips(';');
            $loop->{condition} = condition_of($parser->expression) if !$parser->at(';');
            $parser->expect(';');
            $loop->{next} = value_of($parser->expression) if !$parser->at(')');
            $parser->expect(')');
            $loop->{body} = _substatement($parser);
        }
    );
    return $loop;
}

sub _switch ($parser, $token) {
    my $value = value_of(_parenthesized($parser));
    reject($token, 'a switch needs an integer') if !is_integer($value->{type});
    my $type = promoted($value->{type});
    my $body = $parser->in_scope(sub { $parser->define(switch => 'type', $type); _statement($parser) });
    return node(switch => $token, condition => converted($value, $type), body => $body);
}

# `values` is empty for default, and has two for a range.
sub _case ($parser, $token) {
    my $type = $parser->find_local(switch => 'type')
        // reject($token, "'$token->{text}' is outside any switch");
    refuse($token, "use $type->{refusal}") if $type->{refusal};
    my @values = $token->{text} eq 'case' ? $parser->integer_constant : ();
    push @values, $parser->integer_constant if @values && $parser->skips('...');
    $parser->expect(':');
    return node(
        case   => $token,
        values => [map { converted($_, $type) } @values],
        body   => _labelled($parser)
    );
}

sub _labelled ($parser) { return $parser->at('}') ? _sequence($parser->token) : _statement($parser) }

sub _label_name ($parser, $token) {
    return $parser->find_local(label => $token->{text}) // $token->{text};
}

sub _label ($parser) {
    my $token = $parser->advance;
    $parser->expect(':');
    return node(label => $token, label => _label_name($parser, $token), body => _labelled($parser));
}

# A leading digit keeps the new name apart from every label of the program.
sub _local_labels ($parser, $token) {
    do {
        my $name = $parser->expect_name->{text};
        $parser->define(label => $name, ++$parser->function->{local_label_count} . "_$name");
    } while $parser->skips(',');
    $parser->expect(';');
    return _sequence($token);
}

sub _goto ($parser, $token) {
    refuse($token, 'use a computed goto') if $parser->at('*');
    refuse($token, 'goto another gear')   if !$parser->at(';', 1) || $parser->at('__exit');
    my $label = _label_name($parser, $parser->expect_name);
    $parser->expect(';');
    return node(goto => $token, label => $label);
}

sub _jump ($parser, $token) {
    $parser->expect(';');
    return node($token->{text}, $token);
}

sub _return ($parser, $token) {
    my $result = $parser->function->{type}{result};
    my $value  = $parser->at(';') ? undef : converted($parser->expression, $result);
    $parser->expect(';');
    reject($token, 'this return needs a value')      if !$value && !is_void($result);
    return node(return => $token, operand => $value) if !$value || !is_void($result);
    return _sequence($token, node(evaluate => $token, operand => $value), node(return => $token));
}

1;
