package Gears::Backend::OpenCL::Expressions;

# Writes lowered expressions as OpenCL C. Every conversion is explicit, so no rule of OpenCL's decides a type.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(first uniq);
use POSIX      qw(signbit);

use Gears::Backend::OpenCL::Statements qw(indented statement_lines);
use Gears::Backend::OpenCL::Types      qw(member_name);
use Gears::Front::Keywords;
use Gears::Front::Semantics::Arithmetic qw(is_finite);
use Gears::Front::Semantics::Layout     qw(members_of);
use Gears::Front::Semantics::Operators  qw(is_comparison);
use Gears::Front::Semantics::Problems   qw(refuse);
use Gears::Front::Semantics::Types      qw(is_array is_bool is_floating is_pointer is_void);
use Gears::Front::Tree                  qw(positions);

our @EXPORT_OK = qw(expression_text argument_text);

my $ITEMS_A_LINE = 16;
my $PRECEDENCE   = Gears::Front::Keywords::precedences();

# How tightly each kind binds: a postfix expression 3, a prefix one 2, and any that is not listed 1.
my %TIGHTNESS = (
    (
        map { $_ => 3 }
            qw(variable member element call statements index count count_at list checked move fail)
    ),
    (map { $_ => 2 } qw(number null dereference address cast unary step builtin literal)),
);

my %RULE = (
    number      => \&_number,
    null        => sub ($emitter, $node) { '(' . $emitter->declaration($node) . ')0' },
    variable    => sub ($emitter, $node) { $emitter->object_name($node->{symbol}) },
    dereference => sub ($emitter, $node) { '*' . _operand($emitter, $node->{operand}, 2) },
    address     => sub ($emitter, $node) { '&' . _operand($emitter, $node->{operand}, 3) },
    decay       => sub ($emitter, $node) { expression_text($emitter, $node->{operand}) },
    unary       => sub ($emitter, $node) { $node->{operator} . _operand($emitter, $node->{operand}, 3) },
    count       => sub ($emitter, $node) { "gears_here->data[$node->{symbol}{data_position}].count" },
    literal     => \&_literal,
    list        => \&_list,
    member      => \&_member,
    element     => \&_element,
    cast        => \&_cast,
    step        => \&_step,
    comma       => \&_comma,
    binary      => \&_binary,
    assign      => \&_assign,
    conditional => \&_conditional,
    call        => \&_call,
    builtin     => \&_builtin,
    statements  => \&_statements,
    index       => \&_index,
    count_at    => \&_count_at,
    rows        => \&_rows,
    checked     => sub ($emitter, $node) { $emitter->checked($node) },
    move        => sub ($emitter, $node) { $emitter->move($node) },
    fail        => sub ($emitter, $node) { $emitter->fail($node) },
);

sub expression_text ($emitter, $node) {
    $emitter->{types}->note_use($node->{type}) if $node->{type}{kind} eq 'floating';
    my $text = $RULE{$node->{kind}}->($emitter, $node);
    return $emitter->mention_in_fold($node, $text) if $node->{in_fold};
    my ($before, $after) = $node->{fold_site} ? $emitter->around_fold($node->{fold_site}) : ();

    # A fold's value is never used. An assignment gives it its type, and draws no warning.
    return $before ? "({ $node->{type}{opencl} gears_none; $before $text; $after gears_none = 0; })" : $text;
}

# For a place where a comma would mean something else.
sub argument_text ($emitter, $node) {
    my $text = expression_text($emitter, $node);
    return $node->{kind} eq 'comma' ? "($text)" : $text;
}

sub _operand ($emitter, $node, $least) {
    my $text = expression_text($emitter, $node);
    $node = $node->{operand} if $node->{kind} eq 'decay';
    return ($TIGHTNESS{$node->{kind}} // 1) >= $least ? $text : "($text)";
}

sub _number ($emitter, $node) {
    my ($type, $value) = @{$node}{qw(type value)};
    return _floating($value, $type) if is_floating($type);
    return $value                   if $type->{size} < 4;
    my $suffix = $type->{size} == 8 ? 'L' : '';
    return sprintf '%uU%s', $value, $suffix if $type->{is_unsigned};

    # The least value has no literal, as its negation does not fit.
    my $is_least = $value == ($type->{size} == 8 ? -9_223_372_036_854_775_807 - 1 : -2_147_483_648);
    return $is_least ? '(' . ($value + 1) . "$suffix - 1)" : "$value$suffix";
}

# Hexadecimal unless a short decimal is exact, so that no compiler has anything to round.
sub _floating ($value, $type) {
    my ($sign, $suffix) = (signbit($value) ? '-' : '', $type->{size} == 4 ? 'f' : '');
    if (!is_finite($value)) {
        my $name = $value == $value ? 'GEARS_INFINITY' : 'GEARS_NAN';
        return $sign . ($suffix ? $name : "(double)$name");
    }
    my $is_short = abs($value) < 1e9 && $value * 256 == int($value * 256);
    return
          $sign
        . ($is_short ? sprintf('%.8f', abs $value) =~ s/(?<!\.)0+\z//r : sprintf '%a', abs $value)
        . $suffix;
}

sub _literal ($emitter, $node) {
    my $value = argument_text($emitter, $node->{operand});
    return
          '('
        . $emitter->declaration($node) . ')'
        . ($node->{operand}{kind} eq 'list' ? $value : "{$value}");
}

sub _list ($emitter, $node) {
    my ($type, $next, @items) = ($node->{type}, 0);
    for my $position (positions($node)) {
        my $designator =
              $position == $next ? ''
            : is_array($type)    ? "[$position] = "
            :                      '.' . member_name((members_of($type))[$position]) . ' = ';
        push @items, $designator . argument_text($emitter, $node->{items}{$position});
        $next = $position + 1;
    }
    my @lines;
    push @lines, join ', ', splice @items, 0, $ITEMS_A_LINE while @items;
    return '{' . (@lines ? join ",\n    ", @lines : 0) . '}';
}

sub _member ($emitter, $node) {
    my ($whole, $name) = ($node->{operand}, member_name($node->{member}));
    return _operand($emitter, $whole->{operand}, 3) . "->$name" if $whole->{kind} eq 'dereference';
    return _operand($emitter, $whole,            3) . ".$name";
}

sub _element ($emitter, $node) {
    my $base    = $node->{left};
    my $is_lane = $base->{kind} eq 'variable' && $emitter->is_lane($base->{symbol});
    my $index =
          $is_lane       ? 0
        : $node->{check} ? $emitter->subscript($node)
        :                  expression_text($emitter, $node->{right});
    return _operand($emitter, $base, 3) . "[$index]";
}

sub _cast ($emitter, $node) {
    my $operand = _operand($emitter, $node->{operand}, 2);
    return is_bool($node->{type})
        ? "(uchar)($operand != 0)"
        : '(' . $emitter->declaration($node) . ")$operand";
}

sub _check_writable ($emitter, $node, $home) {
    refuse($node->{token}, 'write to a constant table') if $home && $emitter->space($home) eq 'constant';
    return;
}

sub _step ($emitter, $node) {
    _check_writable($emitter, $node, $node->{operand}{home});
    my $target = _operand($emitter, $node->{operand}, 3);
    return $node->{is_postfix} ? "$target$node->{operator}" : "$node->{operator}$target";
}

sub _comma ($emitter, $node) {
    return join ', ', map { expression_text($emitter, $_) } @{$node}{qw(left right)};
}

sub _note_division ($emitter, $node) {
    $emitter->{divides_floats} = 1 if $node->{operator} =~ m{/} && $node->{right}{type}{name} eq 'float';
    return;
}

sub _binary ($emitter, $node) {
    my ($operator, $one, $other) = @{$node}{qw(operator left right)};
    return _pointer_comparison($emitter, $node)
        if $one->{type}{kind} eq 'pointer' && is_comparison($operator);
    _note_division($emitter, $node);

    # A long sum must not nest its parentheses, whose depth compilers limit.
    my $is_chain = $one->{kind} eq 'binary' && $PRECEDENCE->{$one->{operator}} == $PRECEDENCE->{$operator};
    return _operand($emitter, $one, $is_chain ? 1 : 2) . " $operator " . _operand($emitter, $other, 2);
}

sub _pointer_comparison ($emitter, $node) {
    my ($operator, @sides) = @{$node}{qw(operator left right)};
    my ($one, $other) = map { _operand($emitter, $_, 2) } @sides;
    return "$one $operator $other" if 1 == uniq map { $emitter->declaration($_) } @sides;
    my @spaces = uniq map { $emitter->space($_->{slots}[0]) } @sides;
    return "($spaces[0] uchar *)$one $operator ($spaces[0] uchar *)$other" if @spaces == 1;
    return "(($one == 0) & ($other == 0)) $operator 1"                     if $operator =~ /[=!]=/;
    return refuse($node->{token}, 'order pointers into two address spaces');
}

sub _assign ($emitter, $node) {
    _check_writable($emitter, $node, $node->{left}{home});
    _note_division($emitter, $node);
    return
          _operand($emitter, $node->{left}, 2)
        . " $node->{operator} "
        . argument_text($emitter, $node->{right});
}

sub _conditional ($emitter, $node) {
    my ($condition, $then) = map { _operand($emitter, $_, 2) } @{$node}{qw(condition then)};
    return "$condition ? $then : "
        . _operand($emitter, $node->{else}, $node->{else}{kind} eq 'conditional' ? 1 : 2);
}

sub _call ($emitter, $node) {
    my @arguments = map { argument_text($emitter, $_) } @{$node->{arguments}};
    unshift @arguments, 'gears_here' if $node->{symbol}{needs_call};
    my $name   = $emitter->function_name($node);
    my $call   = "$name(" . join(', ', @arguments, $emitter->bounds_arguments($node)) . ')';
    my $leaves = $emitter->{leaves}{$name};
    return $leaves ? $emitter->call_that_leaves($node, $call, $leaves) : $call;
}

# A template takes the type that the call works in, if it has one, and then the space of each pointer.
sub _template_arguments ($emitter, $node) {
    my @types    = map  { $_->{type} } @{$node->{arguments}};
    my @pointers = grep { is_pointer($_->{type}) } @{$node->{arguments}};
    my $type     = $node->{template_type} // first { is_floating($_) } @types, $node->{type};
    $type //= $types[0] if !@pointers;
    return ($type ? $type->{opencl} : (), map { $emitter->space($_->{slots}[0]) } @pointers);
}

sub _builtin ($emitter, $node) {
    my ($entry, $arguments) = @{$node}{qw(entry arguments)};
    _check_writable($emitter, $node, $arguments->[$_]{slots}[0]) for @{$entry->{written} // []};
    $emitter->{divides_floats} = 1 if $entry->{name} eq 'sqrtf';
    $emitter->{is_inexact}     = 1 if $entry->{is_inexact};
    my $name =
          $entry->{template}
        ? $emitter->template_name($entry, _template_arguments($emitter, $node))
        : $entry->{opencl};
    return $emitter->call_with_ranges($node, $name) if $node->{ranges};
    my $call = "$name(" . join(', ', map { argument_text($emitter, $_) } @$arguments) . ')';
    return is_floating($node->{type})
        || is_void($node->{type}) ? $call : '(' . $emitter->declaration($node) . ")$call";
}

sub _statements ($emitter, $node) {
    my @lines = map { statement_lines($emitter, $_) } @{$node->{body}{statements}};
    push @lines, $node->{operand} ? expression_text($emitter, $node->{operand}) . ';' : '(void)0;';
    return join "\n", '({', indented(@lines), '})';
}

sub _index ($emitter, $node) {
    my $dimension = $node->{operand};
    return 'gears_here->' . (qw(x y z))[$dimension->{value}] if $dimension->{kind} eq 'number';
    return 'gears_index(gears_here, ' . argument_text($emitter, $dimension) . ')';
}

sub _rows ($emitter, $node) {
    my @sizes = ((map { argument_text($emitter, $_) } @{$node->{arguments}}), 0)[0 .. 2];
    return "gears_set_rows(&gears_here->data[$node->{symbol}{data_position}], " . join(', ', @sizes) . ')';
}

sub _count_at ($emitter, $node) {
    return 'gears_bytes_at(gears_here, (global uchar *)' . _operand($emitter, $node->{operand}, 2) . ')';
}

1;
