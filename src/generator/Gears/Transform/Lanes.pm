package Gears::Transform::Lanes;

# Turns a body with inner loops inside out, so that it runs a block of indices in step. C compilers vectorise
# innermost loops; and one sum for each index would wait for its own last addition, where a block of them
# need not. So
#
#     size_t i = gears_index(0);                 for (each lane) sums[lane] = 0;
#     float sum = 0;                             for (k = 0; k < n; k++)
#     for (k = 0; k < n; k++)         becomes        for (each lane) sums[lane] += a[k] * b[first + lane + k];
#         sum += a[k] * b[i + k];                for (each lane) c[first + lane] = sums[lane];
#     c[i] = sum;
#
# Each index does the same operations in the same order, so results keep their bits. A `for` whose header is
# uniform (see Lanes::Variation) stays outside the lanes, as do uniform variables. The statements between
# form stretches, each a loop over the lanes. A unit variable is worked out again in each stretch, and any
# other is kept in an array. A body that is not understood, or would not gain, is left alone.
#
# The result is a list of steps over a copy of the tree (see Inlining), each with a `kind` and a `node`:
#   code   a statement      declare   a local      array   the array that keeps a local
#   open   a block, after the header of `loop` if there is one      close
#   test   notes whether the lane `leaves` if the condition holds, or else if it fails
#   leave  ends the function, having done nothing, if any lane leaves
#   lanes  a stretch: its `steps`, with the locals that are `restored` before them and `saved` after

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Effects       qw(effects_of function_effects);
use Gears::Analysis::Summaries     qw(summary_of);
use Gears::Front::Semantics::Types qw(innermost);
use Gears::Front::Tree             qw(contains decimal nodes_in);
use Gears::Transform::Lanes::Inlining;
use Gears::Transform::Lanes::Variation qw(is_contiguous is_uniform mentioned passes_pointer variation);

my $SHORT_LOOP = 4;    # the compiler unrolls such a loop, and then vectorises across indices by itself
my $GIVEN_UP   = \'the body keeps its plain loop';

sub _give_up () { die $GIVEN_UP }    ## no critic (RequireCarping)

# Gives the steps, or nothing. $position is that of the gear's C in the file.
sub steps ($program, $item, $position) {
    my @reached = _reached_functions($item, {});
    return if !any { !_is_short($_) } map { @{function_effects($_->{function})->{loops}} } @reached;
    return if any  { _shares_state($_) } @reached;
    my $inlining = Gears::Transform::Lanes::Inlining->new($program, $position);
    my $body     = $inlining->copy_of_gear($item) // return;
    my $self     = {program => $program, inlining => $inlining, steps => [], depth => 0};
    my @visible  = @{$inlining->parameters};
    $_->{variation} = 'uniform' for @visible;
    return $self->{gains} ? @{$self->{steps}} : () if eval { _block($self, \@visible, 1, $body); 1 };
    return ref $@ && $@ == $GIVEN_UP ? ()     : die $@;    ## no critic (RequireCarping)
}

sub _reached_functions ($item, $seen) {
    return if $seen->{$item}++ || !$item->{function};
    return $item, map { _reached_functions($_->{item}, $seen) } @{$item->{uses}};
}

# Whether a loop's condition ends like `k < 4`.
sub _is_short ($loop) {
    my $test = $loop->{condition} // return 0;
    $test = $test->{right} while $test->{kind} eq 'binary' && $test->{operator} eq '&&';
    return
           $test->{kind} eq 'binary'
        && $test->{operator} =~ /\A<=?\z/
        && (decimal($test->{right}) // ~0) <= $SHORT_LOOP;
}

# With these, the order of one index's steps among the others' could be seen, or a variable changed unseen.
sub _shares_state ($item) {
    for my $node (nodes_in($item->{function}{body})) {
        my $symbol = $node->{symbol} // {};
        my $type   = innermost($symbol->{type} // $node->{type} // next);
        return 1
            if $type->{is_volatile}
            || $type->{is_atomic}
            || $node->{kind} eq 'generic'
            || $node->{kind} eq 'call' && $node->{chosen};
        return 1
            if ($symbol->{kind} // '') eq 'object' && $symbol->{storage} eq 'static' && !$type->{is_const};
    }
    return 0;
}

# ---- Stretches. `$visible` lists the variables that are declared outside the lanes at that point. ----

sub _add ($self, $visible, $step) {
    my $stretch = $self->{stretch} //= {visible => $visible, steps => [], is_used => {}};
    $stretch->{is_used}{$_} = 1 for mentioned($step->{node}), $step->{node}{symbol} // ();
    return push @{$stretch->{steps}}, $step;
}

sub _close_stretch ($self, $visible) {
    my $stretch  = delete $self->{stretch} // return;
    my $is_kept  = sub ($variable) { $variable->{array} && $stretch->{is_used}{$variable} };
    my @restored = grep { $_->{variation} eq 'unit' || $is_kept->($_) } @{$stretch->{visible}};
    return push @{$self->{steps}},
        {
        kind     => 'lanes',
        steps    => $stretch->{steps},
        restored => \@restored,
        saved    => [grep { $is_kept->($_) } @$visible]
        };
}

sub _outside_lanes ($self, $visible, $step) {
    _close_stretch($self, $visible);
    return push @{$self->{steps}}, $step;
}

# ---- Statements ----

# Nothing follows a block that `is_last`.
sub _block ($self, $visible, $is_last, $block) {
    my @statements = $block->{kind} eq 'block' ? @{$block->{statements}} : $block;
    while (my $statement = shift @statements) {
        if (my @before = $self->{inlining}->inline($visible, $statement)) {
            unshift @statements, @before, $statement;
            next;
        }
        _give_up() if $statement->{kind} =~ /\A(?:label|case)\z/;
        if    ($statement->{kind} eq 'declaration') { $visible = _declaration($self, $visible, $statement) }
        elsif (!_guard($self, $visible, $statement, $is_last && !@statements)) {
            _loop($self, $visible, $statement) or _plain_statement($self, $visible, $statement);
        }
    }
    return _close_stretch($self, $visible);
}

sub _inner_block ($self, $visible, $is_last, $body, $loop = undef) {
    _outside_lanes($self, $visible, {kind => 'open', node => $body, loop => $loop});
    _block($self, $visible, $is_last, $body);
    return push @{$self->{steps}}, {kind => 'close'};
}

sub _changed (@nodes) {
    return map { $_->{symbol} } @{effects_of(@nodes)->{changed}};
}

sub _check_within_lanes ($self, $node) {
    _give_up() if contains($node, qr/\A(?:return|goto)\z/);
    for my $variable (_changed($node), map { $_->{kind} eq 'declare' ? $_->{symbol} : () } nodes_in($node)) {
        _give_up() if ($variable->{variation} //= 'other') ne 'other';
    }
    return $self->{depth} && (!is_contiguous($node) || passes_pointer($node)) && _give_up();
}

sub _plain_statement ($self, $visible, $statement) {
    _check_within_lanes($self, $statement);
    $self->{has_acted} = 1;
    return _add($self, $visible, {kind => 'code', node => $statement});
}

sub _acts ($self, $node) {
    my $summary = summary_of($self->{program}, $node);
    return %{$summary->{writes}} || %{$summary->{folds}} || passes_pointer($node);
}

# `if (c) return;`, or a last `if (c) {...}`, before anything is written. If any lane leaves, none has begun.
sub _guard ($self, $visible, $if, $is_last) {
    return 0 if $if->{kind} ne 'if' || $if->{else} || $self->{has_acted} || $self->{depth};
    my ($condition, $body) = @{$if}{qw(condition then)};
    my $leaves = join(' ', map { $_->{kind} } nodes_in($body)) =~ /\A(?:block )?return\z/;
    return 0 if _acts($self, $condition) || !$leaves && !($is_last && contains($body, qr/\Afor\z/));
    _add($self, $visible, {kind => 'test', node => $condition, leaves => $leaves});
    _outside_lanes($self, $visible, {kind => 'leave', node => $condition});
    return $leaves || _inner_block($self, $visible, 1, $body);
}

# Gives false unless it is a `for` that every index runs alike.
sub _loop ($self, $visible, $loop) {
    return 0
        if $loop->{token}{text} ne 'for'
        || !$loop->{condition}
        || contains($loop, qr/\A(?:break|continue)\z/);
    my @header = grep { $_ } @{$loop}{qw(start condition next)};
    return 0 if any { contains($_, qr/\A(?:braces|statements)\z/) || !is_uniform($_) } @header;
    my @own      = map  { $_->{symbol} } $loop->{start} ? @{$loop->{start}{statements} // []} : ();
    my %is_own   = map  { $_ => 1 } @own;
    my @borrowed = grep { !$is_own{$_} } _changed(@header);
    my %is_moved = map  { $_ => 1 } _changed($loop->{body});
    return 0   if any { $is_moved{$_} } @own, @borrowed;
    _give_up() if any { !$_->{is_counter} } @borrowed;
    _check_declaration($self, $visible, $loop->{start}) if @own;
    $_->{variation}    = 'uniform' for @own;
    $self->{gains}     = 1 if !_is_short($loop);
    $self->{has_acted} = 1;
    local $self->{depth} = $self->{depth} + 1;
    _close_stretch($self, $visible);
    return _inner_block($self, [@$visible, @own], 0, $loop->{body}, $loop);
}

# ---- Declarations ----

# A variable that is declared again in each stretch must find the same things under the names that it uses,
# and its type must be one that can be spelt again.
sub _check_declaration ($self, $visible, $declaration) {
    _give_up()
        if @{$declaration->{within}}
        || %{$declaration->{specifiers}{words}}
        || !@{$declaration->{statements}};
    for my $variable (map { $_->{symbol} } @{$declaration->{statements}}) {
        my ($name, $type) = @{$variable}{qw(name type)};
        $type = $type->{to} while !$type->{spelling} && $type->{to};
        _give_up()
            if ref($type->{spelling} // []) || $variable->{type}{of} || @{$variable->{attributes} // []};
        _give_up() if ($declaration->{specifiers}{type}{spelling} // '') eq '__auto_type';
        _give_up() if $self->{inlining}->uses_global($name) || any { $_->{name} eq $name } @$visible;
    }
    return;
}

sub _declaration ($self, $visible, $declaration) {
    _check_declaration($self, $visible, $declaration);
    for my $declare (@{$declaration->{statements}}) {
        my ($variable, $value) = @{$declare}{qw(symbol operand)};
        my $step = {kind => 'declare', node => $declare};
        _set_variation($self, $variable, $value);
        $variable->{declare} = $declare;
        if    ($variable->{variation} eq 'uniform') { _outside_lanes($self, $visible, $step) }
        elsif ($variable->{variation} eq 'unit')    { _add($self, $visible, $step) if $self->{stretch} }
        else {
            _check_within_lanes($self, $value) if $value;
            $self->{has_acted} = 1 if $value && _acts($self, $value);
            $variable->{array} = ++$self->{arrays};
            push @{$self->{steps}}, {kind => 'array', node => $declare};
            _add($self, $visible, $step);
        }
        $visible = [@$visible, $variable];
    }
    return $visible;
}

# A uniform variable that only the headers of `for` loops change `is_counter`.
sub _set_variation ($self, $variable, $value) {
    $variable->{variation} = 'other';
    return if $variable->{changes} > $variable->{changes_in_headers} || $value && _acts($self, $value);
    my $variation = $value ? variation($value) : 'uniform';
    return if $variation eq 'unit' && ($variable->{changes} || any { $_->{is_counter} } mentioned($value));
    return @{$variable}{qw(variation is_counter)} =
        ($variation, $variation eq 'uniform' && $variable->{changes});
}

1;
