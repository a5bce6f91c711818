package Gears::Analysis::Bounds::Sources;

# Which section each pointer of one function points into, at the moment of its use. Origins tells what a
# pointer may ever point to; here a variable that moves between data gears carries its section along.
# A source is {number, name}, and one of:
#   parameter   the symbol of a parameter: the section that it had on entry. A function's has its `position`
#   holder      a variable's symbol, or a `new` or `?:` node: the section that it took last, in a move. A holder
#               that is a parameter begins with the section of `entry`, a source, if it has one
# A variable that only ever points into one parameter's section has that parameter as its source.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Copying qw(can_be_copied);
use Gears::Analysis::Effects qw(function_effects);
use Gears::Analysis::Origins qw(base_of);
use Gears::Front::Tree       qw(contains is_null nodes_in);

my $MANY    = {};
my $UNKNOWN = {root => $MANY, is_shifted => 1};

# $arguments maps the position of a parameter to the facts that its callers give.
sub new ($class, $program, $item, $arguments) {
    my $function = $item->{function};
    my $effects  = function_effects($function);
    my $self     = bless {program => $program, cells => {}, needed => [], numbered => []}, $class;

    # After these, a variable may hold what no assignment has shown.
    $self->{follows_variables} =
        !$effects->{facts}{touches_anything} && !grep { /setjmp|\Avfork\z|context\z/ }
        keys %{$effects->{references}};
    $self->{is_stepped}{$_->{symbol}} = 1 for grep { $_->{write}{operator} ne '=' } @{$effects->{changed}};
    while (my ($position, $symbol) = each @{$function->{parameters}}) {
        my $facts = $symbol->{parameter}
            && $symbol->{parameter}{element} ? {is_traced => 1} : $arguments->{$position};
        $self->{entries}{$symbol} =
            {%$facts, root => {parameter => $symbol, name => $symbol->{name}, position => $position}}
            if $facts && $facts->{is_traced};
    }
    return $self;
}

# The item of the function that is called, if it can be copied with checks.
sub callee ($self, $call) {
    my $item = Gears::Analysis::CallGraph::meaning($self->{program}, $call->{name} // return)->{item};
    return
           $item
        && can_be_copied($item)
        && @{$item->{function}{parameters}} == @{$call->{arguments}} ? $item : undef;
}

# ---- Cells. Each holder has one, with the facts that are true of any value that it takes: ----
#   is_traced    it may point into a data gear
#   is_shifted   it may be other than the uncast start of one
#   root         the source of the one parameter that it comes from, or $MANY

# Gives the cell that an expression takes its section from, or nothing; and whether it is shifted from there.
sub _cell_of ($self, $node) {
    my ($base, %way) = base_of($node);
    return if $way{is_converted} || !$base->{type}{to};
    my ($kind, $is_shifted) = ($base->{kind}, $way{is_shifted} || $way{is_cast});
    if ($kind eq 'assign' || $kind eq 'call') {
        my $inner = $kind eq 'assign' ? $base->{right} : $self->_returned_argument($base) // return;
        my ($cell, $was_shifted) = $self->_cell_of($inner) or return;
        return ($cell, $is_shifted || $was_shifted || $kind eq 'call');
    }
    my $holder =
        $kind eq 'variable' ? $base->{symbol} : $kind eq 'new' || $kind eq 'conditional' ? $base : return;
    return ($self->{cells}{$holder} // $self->_new_cell($holder), $is_shifted);
}

# The argument that a call's result points into, if every `return` agrees.
sub _returned_argument ($self, $call) {
    return $call->{arguments}[0] if ($call->{meaning} // '') eq 'hint';
    my $item = $self->callee($call) // return;
    if (!exists $item->{returned_position}) {
        $item->{returned_position} = undef;
        $item->{returned_position} = _returned_position($self->{program}, $item);
    }
    return $call->{arguments}[$item->{returned_position} // return];
}

sub _returned_position ($program, $item) {
    my @parameters = @{$item->{function}{parameters}};
    my $sources    = __PACKAGE__->new($program, $item, {map { $_ => {is_traced => 1} } keys @parameters});
    my @values     = grep { $_ && !is_null($_) }
        map { $_->{kind} eq 'return' ? $_->{operand} : () } nodes_in($item->{function}{body});
    my @roots = uniq map { $sources->facts($_)->{root} // () } @values;
    return @roots == 1
        ? (grep { $parameters[$_] == ($roots[0]{parameter} // 0) } keys @parameters)[0]
        : undef;
}

sub _can_follow ($self, $symbol) {
    return 1 if $symbol->{parameter} && $symbol->{parameter}{element};
    return 0 if $symbol->{storage} ne 'local' || $symbol->{is_addressed} || $symbol->{type}{is_volatile};
    return !$symbol->{assigned} if !$self->{follows_variables};
    return !any { $_->{kind} eq 'braces' } @{$symbol->{assigned} // []};
}

sub _new_cell ($self, $holder) {
    my $cell = $self->{cells}{$holder} = {holder => $holder, users => [], values => []};
    my $kind = $holder->{kind};
    if    ($kind eq 'new') { _join($cell, {is_traced => 1, root => $MANY}) }
    elsif ($kind eq 'conditional') {
        $holder->{then} ? $self->_take($cell, @{$holder}{qw(then else)}) : _join($cell, $UNKNOWN);
    }
    elsif (!$self->_can_follow($holder)) { _join($cell, $UNKNOWN) }
    else {
        _join($cell, $self->{entries}{$holder} // $UNKNOWN) if $holder->{is_parameter};
        _join($cell, {is_shifted => 1})                     if $self->{is_stepped}{$holder};
        $self->_take($cell, @{$holder->{assigned} // []});
    }
    return $cell;
}

# A compound literal would end with the statement expression of a move.
sub _take ($self, $cell, @values) {
    for my $value (grep { !is_null($_) } @values) {
        my ($from, $is_shifted) = contains($value, qr/\Aliteral\z/) ? () : $self->_cell_of($value);
        push @{$cell->{values}}, {value => $value, from => $from};
        push @{$from->{users}}, $cell if $from;
        _join($cell, $from // $UNKNOWN);
        _join($cell, {is_shifted => 1}) if $is_shifted;
    }
    return;
}

sub _join ($cell, $facts) {
    my $has_changed = grep { $facts->{$_} && !$cell->{$_}++ } qw(is_traced is_shifted);
    my ($old, $new) = ($cell->{root}, $facts->{root});
    ($cell->{root}, $has_changed) = ($old ? $MANY : $new, 1)
        if $new && (!$old || $old != $new && $old != $MANY);
    _join($_, $cell) for $has_changed ? @{$cell->{users}} : ();
    return;
}

sub facts ($self, $node) {
    my ($cell, $is_shifted) = $self->_cell_of($node) or return $UNKNOWN;
    return $is_shifted ? {%$cell, is_shifted => 1} : $cell;
}

# ---- Sources ----

sub source ($self, $node) {
    my ($cell) = $self->_cell_of($node);
    return $self->_source($cell);
}

sub _numbered ($self, $source) {
    push @{$self->{numbered}}, $source if !$source->{number};
    $source->{number} //= @{$self->{numbered}};
    return $source;
}

sub _source ($self, $cell) {
    return                                 if !$cell || !$cell->{is_traced};
    return $self->_numbered($cell->{root}) if $cell->{root} != $MANY;
    return $cell->{source} //= do {
        my ($holder, $entry) = ($cell->{holder}, $self->{entries}{$cell->{holder}});
        my ($named) = grep { defined } map { $_->{holder}{name} } $cell, @{$cell->{users}};
        push @{$self->{needed}}, $cell;
        $self->_numbered(
            {holder => $holder, name => $named // 'new', entry => $entry && $self->_numbered($entry->{root})}
        );
    };
}

# The holders among the sources that were asked for, with those that they take from; and their moves.
sub holders_and_moves ($self) {
    my (@holders, @moves);
    while (my $cell = shift @{$self->{needed}}) {
        push @holders, $cell->{source};
        push @moves,   map {
            +{
                holder => $cell->{source},
                value  => $_->{value},
                source => scalar $self->_source($_->{from})
            }
            }
            grep { ($_->{from} // 0) != $cell } @{$cell->{values}};
    }
    return (\@holders, \@moves);
}

# The parameters among those sources, and the source of each variable that has one of them.
sub entries_and_variables ($self) {
    my %source_of =
        map { $_ => $self->{cells}{$_}{source} // $self->{cells}{$_}{root} } keys %{$self->{cells}};
    delete @source_of{grep { !$source_of{$_} || !$source_of{$_}{number} } keys %source_of};
    return ([grep { $_->{parameter} } @{$self->{numbered}}], \%source_of);
}

1;
