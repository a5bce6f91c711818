package Gears::Front::Parser::Names;

# Parses the operands of expressions: constants, names, and the words of C and of Gears that have a grammar
# of their own, such as _Generic and `new`.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Keywords;
use autouse 'Gears::Front::Parser::Blocks'      => qw(extent);
use autouse 'Gears::Front::Semantics::Literals' => qw(character_literal number_literal string_type);
use Gears::Front::Semantics::Operators qw(mistyped);
use Gears::Front::Semantics::Problems  qw(invalid problem_of unsupported);
use Gears::Front::Semantics::Types     qw(
    adjusted basic describe is_same_type pointer_to signature_of unknown unqualified
);
use Gears::Front::Tree qw(decimal is_null);

my $ROLE = Gears::Front::Keywords::roles();
my ($SIZE, $VOID) = map { basic($_) } 'unsigned long', 'void';
my %IS_STATEMENT_WORD =
    map { $_ => 1 } qw(if else while do for switch case default goto return break continue);
my %KIND_OF_NODE = (object => 'variable', function => 'function', constant => 'constant');

# Each rule gives nothing if the word turns out to be plain C here.
my %RULE = (
    new                => \&_new,
    par                => \&_par_goto,
    __exit             => \&_exit,
    gears_count        => \&_count,
    gears_extent       => \&_extent,
    gears_index        => \&_index,
    gears_fail         => \&_fail,
    gears_meta         => \&_meta,
    _Generic           => \&_generic,
    __builtin_offsetof => \&_offsetof,
    (map { $_ => \&_misplaced_queue_word } qw(take peek)),
    (map { $_ => \&_function_name } qw(__func__ __FUNCTION__ __PRETTY_FUNCTION__)),
);

sub special_words () { return keys %RULE }

sub primary ($p) {
    my ($at,   $token) = ($p->{at}, $p->{tokens}[$p->{at}]);
    my ($kind, $text)  = @{$token}{qw(kind text)};
    return $RULE{$text} && $RULE{$text}->($p, $at) || _name($p, $token) if $kind eq 'name';
    $p->expected('an expression') if $kind eq 'punct' || $kind eq 'end';
    $p->{at}++;
    return $p->node(number => $at, number_literal($token)) if $kind eq 'number';
    return $p->node(
        number => $at,
        @{$p->{program}{characters}{$text} //= [character_literal($token, $p->{program}{char})]}
    ) if $kind eq 'char';
    $p->{at}++ while $p->{tokens}[$p->{at}]{kind} eq 'string';
    return _string($p, $p->node(string => $at, tokens => $p->since($at)));
}

sub _string ($p, $node) {
    $node->{type} = string_type($node, $p->{program}{char});
    return $node;
}

sub _name ($p, $token) {
    my ($at, $name) = ($p->{at}, $token->{text});
    my $symbol = $p->symbol($name);
    $p->expected('an expression')
        if $symbol ? $symbol->{kind} eq 'typedef' : $ROLE->{$name} || $IS_STATEMENT_WORD{$name};
    return _gear_value($p, $at) if $p->{program}{gear_items}{$name} && _means_gear($p, $symbol);
    $p->{at}++;
    if (!$symbol) {
        my $problem =
            $name =~ /\A__(?:builtin|atomic|sync|c11)_/
            ? unsupported($token, "use '$name'")
            : invalid($token, "'$name' is not declared");
        return $p->node(undeclared => $at, name => $name, type => unknown($problem));
    }

    # The type of a gear's parameter is spelt again where the others are not in scope, so typeof or sizeof of
    # one of those needs something else of its type.
    my $parameter = $p->{mentions} && $p->{is_unevaluated} && $symbol->{parameter};
    $p->form(stand_in => $at, type => $parameter->{type}) if $parameter && !$parameter->{body_type};
    my $node = $p->node($KIND_OF_NODE{$symbol->{kind}}, $at, symbol => $symbol, type => $symbol->{type});
    $p->note_gear($node) if $p->{has_gear_pointers};
    return $node;
}

# A gear may share its name with a function of the C library: a call means that, and a value the gear.
sub _means_gear ($p, $symbol) {
    return 1 if !$symbol;
    return 0 if $symbol->{kind} ne 'function' || !$symbol->{item} || !$symbol->{item}{tokens}[0]{system};
    my $ahead = 1;
    $ahead++ while $p->text($ahead) eq ')' && $p->text(-$ahead) eq '(';
    return $p->text($ahead) ne '(';
}

sub _gear_value ($p, $first) {
    my $token = $p->advance;
    my $gear  = $p->{program}->gear($token->{text})
        // error_at($token, "gear '$token->{text}' is not usable here");
    $p->{involves_gear} = 1;
    $p->needs(gear  => $gear,              $token);
    $p->needs(names => $gear->{signature}, $token);
    return $p->form(
        gear => $first,
        gear => $gear,
        type => pointer_to({kind => 'gear', signature => $gear->{signature}})
    );
}

sub _function_name ($p, $first) {
    my ($token, $gear) = ($p->advance, $p->own_gear && $p->own_gear->{gear});
    my $name = ($gear || $p->{function} && $p->{function}{symbol} || {name => ''})->{name};
    $p->form(function_name => $first, gear => $gear) if $gear;
    return _string($p, $p->node(string => $first, tokens => [+{%$token, text => qq{"$name"}}]));
}

sub _generic ($p, $first) {
    my $token = $p->advance;
    $p->expect('(');
    my $operand = do { local $p->{is_unevaluated} = 1; $p->assignment };
    my ($type, $chosen, $default, @arms) = unqualified(adjusted($operand->{type}));
    my $problem = $type->{problem};
    while ($p->skips(',')) {
        my $case = $p->skips('default') ? undef : $p->type_name;
        $p->expect(':');
        push @arms, $p->assignment;
        $default = $arms[-1]                                                                 if !$case;
        $problem //= problem_of(sub { $chosen //= $arms[-1] if is_same_type($case, $type) }) if $case;
    }
    $p->expect(')');

    # Types of gears are not compared here, and a wrong choice would give a goto the wrong parameters.
    $problem //= unsupported($token, 'use a code gear') if grep { signature_of($_->{type}) } $operand, @arms;
    $chosen = $problem ? undef : $chosen // $default;
    $type =
          $chosen
        ? $chosen->{type}
        : unknown($problem // invalid($token, '_Generic has no case for ' . describe($type)));
    $operand = $p->node(unevaluated => $first, operand => $operand);
    return $p->node(generic => $first, operand => $operand, arms => \@arms, chosen => $chosen, type => $type);
}

# It stands for a sum of the offsets of members and of multiples of the sizes of elements.
sub _offsetof ($p, $first) {
    $p->advance;
    $p->expect('(');
    my ($type, $sum) = ($p->type_name, $p->node(number => $first, value => 0, type => $SIZE));
    my $joined = sub ($operator, $left, $right) {
        $p->node(binary => $first, operator => $operator, left => $left, right => $right, type => $SIZE);
    };
    while (my $step = $p->skips(',') // $p->skips('.') // $p->skips('[')) {
        my $term = $p->node(measure => $first, operator => 'offsetof', of => $type, type => $SIZE);
        if ($step->{text} eq '[') {
            $type = $type->{of} // mistyped($step, describe($type) . ' is not an array', $type);
            $term = $joined->(
                '*',
                {%$term, operator => 'sizeof', of => $type},
                $p->node(cast => $first, operand => $p->expression, type => $SIZE)
            );
            $p->expect(']');
        }
        else { (undef, $type) = $p->member_of($step, $type, ($term->{token} = $p->expect_name)->{text}) }
        $sum = $joined->('+', $sum, $term);
    }
    $p->expect(')');
    return $p->node(offsetof => $first, chosen => $sum, type => $SIZE);
}

# ---- The words of Gears ----

sub _require_function ($p, $what) {
    return $p->{function} || error_at($p->token, "$what must be inside a gear or a function");
}

sub _new ($p, $first) {
    return if $p->token(1)->{kind} ne 'name';
    _require_function($p, 'new');
    my $token      = $p->advance;
    my $is_pending = $p->text eq 'pending' && ($p->starts_type(1) || !$p->starts_type) && $p->advance;
    error_at($p->token, "expected a type after 'new', not '" . $p->text . "'") if !$p->starts_type;
    local $p->{within} = [];
    my $specifiers = $p->specifiers;
    error_at($token, 'new takes a plain type; for pointers to gears, use a typedef')
        if %{$specifiers->{words}} || $specifiers->{type}{kind} eq 'code';
    my ($element, $count) = _dimensions($p, $p->pointers($specifiers->{type}));
    error_at($p->token, 'new takes no initializer: it fills with zeros, and a count goes in [ ]')
        if $p->text =~ /\A[({]\z/;
    error_at($token, 'new needs a type that has a size') if $element->{kind} =~ /\A(?:void|function|gear)\z/;
    my @fields = (element => $element, count => $count, is_pending => $is_pending, in_gear => $p->own_gear);
    return $p->form(new => $first, @fields, within => $p->{within}, type => pointer_to($element));
}

# The first dimension is the count, and any others belong to the element.
sub _dimensions ($p, $element) {
    my @dimensions;
    while ($p->text eq '[') {
        error_at($p->token, 'new needs the size of each dimension') if $p->text(1) eq ']';
        push @dimensions, {$p->array_suffix};
    }
    my $count = shift @dimensions;
    $element = $p->derive(of => $element, %$_) for reverse @dimensions;
    return ($element, $count && $count->{bound});
}

sub _par_goto ($p, $first) {
    return if $p->text(1) ne 'goto';
    _require_function($p, 'par goto');
    $p->{at} += 2;
    my @fields = $p->gear_call(par_goto => $p->{tokens}[$first]);
    return $p->form(
        start => $first,
        @fields, type => unknown(unsupported($p->{tokens}[$first], "use 'par goto'"))
    );
}

# Outside an argument list, __exit can only be compared with a continuation.
sub _exit ($p, $first) {
    error_at($p->token, '__exit can only be gone to, given as a continuation or compared with one')
        if $p->text(-1) !~ /^[!=]=$/ && $p->text(1) !~ /^[!=]=$/;
    $p->advance;
    return $p->form(exit => $first, type => pointer_to($VOID));
}

# Gives the fields of a form with one operand.
sub _only_argument ($p) {
    $p->advance;
    $p->expect('(');
    my $operand = $p->operand;
    $p->expect(')');
    return (operand => $operand->{node}, operand_tokens => $operand->{tokens});
}

# The count of the gear's own data parameter is one of its arguments, and needs no operand.
sub _count ($p, $first) {
    _require_function($p, 'gears_count');
    my %fields = _only_argument($p);
    my $symbol = $p->own_gear && $fields{operand}{symbol};
    %fields = (counted => $symbol) if $symbol && $symbol->{parameter} && $symbol->{parameter}{element};
    return $p->form(count => $first, %fields, type => $SIZE);
}

sub _extent ($p, $first) {
    _require_function($p, 'gears_extent');
    return extent($p, $first);
}

sub _index ($p, $first) {
    return if !$p->own_gear || $p->text(1) ne '(';
    my %fields    = _only_argument($p);
    my $dimension = decimal($fields{operand});
    return $p->form(
        index => $first,
        %fields,
        dimension => ($dimension // 3) < 3 ? $dimension : undef,
        type      => $SIZE
    );
}

sub _fail ($p, $first) {
    error_at($p->token, "gears_fail must be called in a gear's own body, which it ends")
        if !$p->own_gear || $p->text(1) ne '(';
    $p->{at} += 2;
    my @operands;
    do { push @operands, $p->assignment } while ($p->skips(','));
    $p->expect(')');
    return $p->form(fail => $first, operands => \@operands, type => $VOID);
}

sub _meta ($p, $first) {
    _require_function($p, 'gears_meta');
    my %fields = _only_argument($p);
    my $given  = signature_of($fields{operand}{type});
    error_at($fields{operand_tokens}[0],
        'gears_meta takes NULL or a gear declared as __code name(const gears_step *next)')
        if !is_null($fields{operand})
        && join(' ', map { $_->{mode} } $given ? @{$given->{parameters}} : ()) ne 'value';
    return $p->form(meta => $first, %fields, type => $VOID);
}

sub _misplaced_queue_word ($p, $) {
    my $word = $p->text;
    return if $p->text(1) ne '(' || $p->symbol($word) || $p->{program}{gear_items}{$word} || !$p->{operands};
    return error_at($p->token, "$word(key) must be the whole argument of a parameter with a mode");
}

1;
