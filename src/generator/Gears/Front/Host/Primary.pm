package Gears::Front::Host::Primary;

# Names and constants, and the forms of Gears that are expressions.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::Flow;
use Gears::Front::Type;
use Gears::Front::Keywords;

my $ROLE   = Gears::Front::Keywords::roles();
my $OTHER  = {kind => 'other'};
my $STRING = {kind => 'other', is_string => 1};
my $NULL   = {kind => 'null'};

my %IS_STATEMENT_WORD =
    map { $_ => 1 } qw(if else while do for switch case default goto return break continue);

# Each rule gives nothing if the word turns out to be plain C here.
my %RULE = (
    new                => \&_new,
    par                => \&_par_goto,
    __exit             => \&_exit,
    gears_count        => \&_count,
    gears_index        => \&_index,
    gears_fail         => \&_fail,
    gears_meta         => \&_meta,
    take               => \&_misplaced_queue_word,
    peek               => \&_misplaced_queue_word,
    _Generic           => \&_generic,
    __builtin_offsetof => sub ($p) { $p->advance; $p->skip_group; $OTHER },
    map { $_ => \&_function_name } qw(__func__ __FUNCTION__ __PRETTY_FUNCTION__),
);

sub primary ($p) {
    my $token = $p->{tokens}[$p->{at}];
    my $kind  = $token->{kind};
    if ($kind eq 'name') {
        my $rule = $RULE{$token->{text}};
        return $rule && $rule->($p) || _name($p, $token);
    }
    $p->expected('an expression') if $kind eq 'punct' || $kind eq 'end';
    $p->{at}++;
    return $token->{text} eq '0' ? $NULL : $OTHER if $kind ne 'string';
    $p->{at}++ while $p->{tokens}[$p->{at}]{kind} eq 'string';
    return $STRING;
}

# The value of a token that is a plain decimal number, or undef.
sub decimal ($token) { return $token->{text} =~ /\A(?:0|[1-9][0-9]{0,14})\z/ ? $token->{text} : undef }

sub _name ($p, $token) {
    my $name   = $token->{text};
    my $symbol = $p->symbol($name);
    $p->expected('an expression')
        if $symbol ? $symbol->{kind} eq 'typedef' : $ROLE->{$name} || $IS_STATEMENT_WORD{$name};
    return _gear_value($p) if $p->{program}{gear_items}{$name} && _means_gear($p, $symbol);
    $p->{at}++;
    if (!$symbol || $symbol->{item} || $symbol->{kind} eq 'function') {
        $p->{function}{references}{$name}++           if $p->{function} && !$p->{unevaluated};
        return {kind => 'other', undeclared => $name} if !$symbol;
    }
    return {kind => 'other', is_enumerator => 1} if $symbol->{kind} eq 'constant';
    _stand_in($p, $symbol)                       if $p->{mentions} && $p->{unevaluated};
    $p->{variables} = 1;
    $symbol->{mentions}++          if !$p->{unevaluated};
    $p->note('has_private_memory') if $symbol->{is_thread_local};
    $p->{involves_gear} = 1        if $p->{has_gear_pointers} && Gears::Front::Type::signature($symbol->{type});
    return $symbol->{node} //= {kind => 'variable', symbol => $symbol, type => $symbol->{type}};
}

# The type of a gear's parameter is spelt again where the others are not in scope, so typeof or sizeof of one
# of those needs something else of its type.
sub _stand_in ($p, $symbol) {
    my $parameter = $symbol->{parameter};
    return if !$parameter || $parameter->{body_type};
    return $p->add_form('stand_in', $p->{at} - 1, type => $parameter->{type});
}

# A gear may share its name with a function of the C library: a call means that, and a value the gear.
sub _means_gear ($p, $symbol) {
    return 1 if !$symbol;
    return 0 if $symbol->{kind} ne 'function' || !$symbol->{item} || !$symbol->{item}{tokens}[0]{system};
    my $ahead = 1;
    $ahead++ while $p->text($ahead) eq ')' && $p->text(-$ahead) eq '(';
    return $p->text($ahead) ne '(';
}

sub _gear_value ($p) {
    my $token = $p->advance;
    my $gear  = $p->{program}->gear($token->{text})
        // error_at($token, "gear '$token->{text}' is not usable here");
    $p->{involves_gear} = 1;
    $p->needs(gear  => $gear,              $token);
    $p->needs(names => $gear->{signature}, $token);
    $p->add_form('gear_value', $p->{at} - 1, gear => $gear);
    my $type = Gears::Front::Type::pointer_to({kind => 'gear', signature => $gear->{signature}});
    return {kind => 'gear', gear => $gear, type => $type};
}

sub _require_function ($p, $what) {
    error_at($p->token, "$what must be inside a gear or a function") if !$p->{function};
    return;
}

sub _new ($p) {
    return if $p->token(1)->{kind} ne 'name';
    _require_function($p, 'new');
    my $first      = $p->{at}++;
    my $is_pending = $p->text eq 'pending' && ($p->starts_type(1) || !$p->starts_type) && $p->advance;
    error_at($p->token, "expected a type after 'new', not '" . $p->text . "'") if !$p->starts_type;
    my $specifiers = Gears::Front::Host::Specifiers::specifiers($p);
    error_at($p->{tokens}[$first], 'new takes a plain type; for pointers to gears, use a typedef')
        if %{$specifiers->{words}} || $specifiers->{type}{kind} eq 'code';
    my ($element, $count) = _dimensions($p, Gears::Front::Host::Declarator::pointers($p, $specifiers->{type}));
    error_at($p->token, 'new takes no initializer: it fills with zeros, and a count goes in [ ]')
        if $p->text eq '(' || $p->text eq '{';
    error_at($p->{tokens}[$first], 'new needs a type that has a size')
        if Gears::Front::Type::is_void($element) || Gears::Front::Type::kind($element) =~ /^(?:function|gear)$/;
    $p->note('calls_library');
    $p->add_form(
        'new', $first,
        element    => $element,
        count      => $count,
        is_pending => $is_pending,
        in_gear    => $p->own_gear
    );
    return {kind => 'new', type => Gears::Front::Type::pointer_to($element)};
}

# The first dimension is the count, and any others belong to the element.
sub _dimensions ($p, $element) {
    my @dimensions;
    while ($p->text eq '[') {
        error_at($p->token, 'new needs the size of each dimension') if $p->text(1) eq ']';
        push @dimensions, Gears::Front::Host::Declarator::bound($p);
    }
    my $count = shift @dimensions;
    $element = Gears::Front::Host::Declarator::derive($p, 'array', $element, %$_) for reverse @dimensions;
    return ($element, $count && $count->{bound});
}

sub _par_goto ($p) {
    return if $p->text(1) ne 'goto';
    _require_function($p, 'par goto');
    my $first = $p->{at};
    $p->{at} += 2;
    my $call = Gears::Front::Host::Call::call($p, 'par_goto', $p->{tokens}[$first]);
    $p->note($_) for qw(starts goes_on);
    return {kind => 'task', form => $p->add_form('par_goto', $first, call => $call, is_named => 1)};
}

# Outside an argument list, __exit can only be compared with a continuation.
sub _exit ($p) {
    error_at($p->token, '__exit can only be gone to, given as a continuation or compared with one')
        if $p->text(-1) !~ /^[!=]=$/ && $p->text(1) !~ /^[!=]=$/;
    $p->advance;
    $p->add_form('word', $p->{at} - 1, text => '((void *)0)');
    return $NULL;
}

sub _only_argument ($p) {
    $p->advance;
    $p->expect('(');
    my $operand = Gears::Front::Host::Expression::operand($p);
    $p->expect(')');
    return $operand;
}

sub _count ($p) {
    _require_function($p, 'gears_count');
    my $first     = $p->{at};
    my $pointer   = _only_argument($p);
    my $parameter = $p->own_gear && $pointer->{node}{symbol} && $pointer->{node}{symbol}{parameter};
    if ($parameter && $parameter->{element}) {
        $p->{function}{counted}{$parameter->{name}} = 1;
        $pointer->{node}{symbol}{mentions}-- if !$p->{unevaluated};
        my $name = $parameter->{name};
        my $rows = $parameter->{body_type} ? " / (sizeof *$name + !sizeof *$name)" : '';  # a row may be empty
        $p->add_form('word', $first, text => "(gears_count_$name$rows)");
    }
    else {
        $p->note('calls_library');
        $p->add_form('count', $first, pointer => $pointer);
        push @{$p->{flow}}, {kind => 'count', pointer => $pointer->{node}, token => $pointer->{token}};
    }
    $p->{variables} = 1;
    return $OTHER;
}

sub _index ($p) {
    return if !$p->own_gear || $p->text(1) ne '(';
    my $first     = $p->{at};
    my $dimension = _only_argument($p);
    my $digit     = $dimension->{token}{text};
    if (@{$dimension->{tokens}} == 1 && $digit =~ /^[012]$/) {
        $p->{function}{indexed}{$digit} = 1;
        $p->add_form('word', $first, text => "(gears_index_$digit)");
    }
    else {
        $p->{function}{indexed}{$_} = 1 for 0 .. 2;
        $p->add_form('index', $first, dimension => $dimension);
    }
    $p->{variables} = 1;
    return $OTHER;
}

sub _fail ($p) {
    error_at($p->token, "gears_fail must be called in a gear's own body, which it ends")
        if !$p->own_gear || $p->text(1) ne '(';
    my $first = $p->{at};
    $p->{at} += 2;
    Gears::Front::Host::Expression::expression($p);
    $p->expect(')');
    $p->note($_) for qw(calls_library fails);
    $p->add_form('fail', $first);
    Gears::Front::Host::Flow::jump($p);
    return $OTHER;
}

sub _meta ($p) {
    _require_function($p, 'gears_meta');
    my $first = $p->{at};
    my $gear  = _only_argument($p);
    my $given = Gears::Front::Type::gear_pointer_signature($gear->{node}{type});
    my @modes = map { $_->{mode} } $given ? @{$given->{parameters}} : ();
    error_at($gear->{token},
        'gears_meta takes NULL or a gear declared as __code name(const gears_step *next)')
        if $gear->{node}{kind} ne 'null' && "@modes" ne 'value';
    $p->note('calls_library');
    $p->add_form('meta', $first, gear => $gear);
    return $OTHER;
}

sub _misplaced_queue_word ($p) {
    my $word = $p->text;
    return
        if $p->text(1) ne '(' || $p->symbol($word) || $p->{program}{gear_items}{$word} || !$p->{is_in_call};
    return error_at($p->token, "$word(key) must be the whole argument of a parameter with a mode");
}

sub _function_name ($p) {
    my $declaration = $p->own_gear or return;
    $p->advance;
    $p->add_form('word', $p->{at} - 1, text => "gears_name_$declaration->{gear}{name}");
    $p->{function}{facts}{names_itself} = 1;
    return $OTHER;
}

sub _generic ($p) {
    $p->advance;
    $p->expect('(');
    {
        local @{$p}{qw(unevaluated flow)} = (1, []);
        Gears::Front::Host::Expression::assignment($p);
    }
    my @arms;
    while ($p->skips(',')) {
        Gears::Front::Host::Declarator::type_name($p) if !$p->skips('default');
        $p->expect(':');
        Gears::Front::Host::Flow::into($p, $arms[@arms] = [], \&Gears::Front::Host::Expression::assignment);
    }
    Gears::Front::Host::Flow::arms($p, @arms);
    $p->expect(')');
    return $OTHER;
}

1;
