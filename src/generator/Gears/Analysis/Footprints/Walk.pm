package Gears::Analysis::Footprints::Walk;

# Runs a region once over symbolic values, and lists its accesses. It keeps a state: the `path` to the current
# point (see Paths), and the `variables`, which map each local that it follows to [symbol, value] (see Values).
# This module has the state and the statements. Expressions, Loops and Calls have the rest.

use Gears::Front::Pragmas;

use List::Util qw(reduce);

use Gears::Analysis::Footprints::Calls;
use Gears::Analysis::Footprints::Expressions;
use Gears::Analysis::Footprints::Loops;
use Gears::Analysis::Footprints::Paths  qw(entry extended merged);
use Gears::Analysis::Footprints::Values qw(either is_tracked unknown);
use Gears::Front::Tree                  qw(children);

my $MOST_STEPS = 40_000;
my $GIVEN_UP   = \'the region is too large';

my %RULE = (
    block       => \&_block,
    sequence    => \&_sequence,
    declaration => \&_sequence,
    declare     => \&_declare,
    evaluate    => sub ($w, $node) { $w->value($node->{operand}) },
    if          => \&_if,
    for         => \&Gears::Analysis::Footprints::Loops::for_loop,
    do          => \&Gears::Analysis::Footprints::Loops::do_loop,
    switch      => \&_switch,
    case        => \&_case,
    label       => \&_label,
    goto        => sub ($w, $node) { $w->jump($w->{labels}{$node->{label}} //= []) },
    break       => sub ($w, $) { $w->jump($w->{breaks}) },
    continue    => sub ($w, $) { $w->jump($w->{continues}) },
    return      => \&_return,
);

sub new ($class, $program, %fields) {
    return bless {
        program   => $program,
        path      => entry(),
        variables => {},
        labels    => {},
        steps     => 0,
        jumps     => 0,
        entries   => 0,
        (map { $_ => [] } qw(accesses calls returns exits skipped)),
        %fields
    }, $class;
}

# Gives false if the walk was given up.
sub run ($w, $work) {
    return 1 if eval { $work->(); 1 };
    return ref $@ && $@ == $GIVEN_UP ? 0 : die $@;    ## no critic (RequireCarping)
}

sub spend ($w, $steps) {
    die $GIVEN_UP if ($w->{steps} += $steps) > $MOST_STEPS;    ## no critic (RequireCarping)
    return;
}

sub value ($w, $node) { return scalar Gears::Analysis::Footprints::Expressions::value($w, $node) }
sub test  ($w, $node) { return Gears::Analysis::Footprints::Expressions::test($w, $node) }
sub call  ($w, $node) { return scalar Gears::Analysis::Footprints::Calls::call($w, $node) }

sub value_as ($w, $node, $type) {
    return scalar Gears::Analysis::Footprints::Expressions::value_as($w, $node, $type);
}

sub size_of ($w, $type) { return scalar Gears::Analysis::Footprints::Expressions::size_of_type($w, $type) }

sub statement ($w, $node) {
    my $rule = $RULE{$node->{kind}} // return $w->value($node);
    return $rule->($w, $node);
}

# ---- Memory ----

sub record ($w, $pointer, %access) {
    return if $w->{is_quiet};
    my %where = $pointer ? (%{$pointer}{qw(base goals)}, offset => $pointer->{polynomial}) : ();
    delete $where{offset} if !$access{size};
    return push @{$w->{accesses}}, {%access, %where, path => $w->{path}, calls => $w->{calls}};
}

# A pointer that is no longer followed may touch any element.
sub lose ($w, @values) {
    $w->record($_, is_read => 1, is_write => 1, is_lost => 1) for grep { $_ && $_->{base} } @values;
    return;
}

# ---- Variables ----

sub follows ($, $symbol) {
    my $type = $symbol->{type};
    return
           ($symbol->{storage} // '') eq 'local'
        && !$symbol->{is_addressed}
        && !$type->{is_volatile}
        && !$type->{is_atomic}
        && ($type->{to} || $type->{record} || is_tracked($type));
}

sub get ($w, $symbol) { return ($w->{variables}{$symbol} // [])->[1] }

sub set ($w, $symbol, $value) {
    return $w->lose($value) if !$w->follows($symbol);
    $w->lose($value)        if $w->{is_forgotten}{$symbol};
    return $w->{variables}{$symbol} = [$symbol, $value // unknown($symbol->{type})];
}

# Notes the lengths of the variable-length arrays in a type, as they are when it is declared.
sub measure ($w, $type) {
    for (; $type && !$type->{spelling}; $type = $type->{to} // $type->{of}) {
        my $node = $type->{is_variable} && $type->{length_node} or next;
        Gears::Analysis::Footprints::Expressions::note_length($w, $node);
    }
    return;
}

# ---- States ----

sub saved ($w) {
    $w->spend(keys(%{$w->{variables}}) / 8);
    return {path => $w->{path}, variables => {%{$w->{variables}}}};
}

sub resume ($w, $state) { return @{$w}{qw(path variables)} = @{$state}{qw(path variables)} }

sub jump ($w, $target) {
    return if $w->{path}{is_dead};
    push @$target, $w->saved;
    $w->{jumps}++;
    return $w->{path} = extended($w->{path}, {}, is_dead => 1);
}

# Goes on from here and from wherever these jumps were made.
sub land ($w, $jumps) {
    $w->{jumps} -= @$jumps;
    my $state = reduce { $w->_joined($a, $b) } +{%{$w}{qw(path variables)}}, reverse splice @$jumps;
    return $w->resume($state);
}

sub _joined ($w, $one, $other, $decides = undef) {
    return $other if $one->{path}{is_dead};
    return $one   if $other->{path}{is_dead};
    my ($these, $those) = map { $_->{variables} } $one, $other;
    my @changed   = grep { $those->{$_} && $those->{$_} != $these->{$_} } keys %$these;
    my %variables = %$these;
    delete @variables{grep { !$those->{$_} } keys %$these};

    # Atoms are made in an order that is the same in every run.
    for my $symbol (sort { _order($a, $b) } map { $these->{$_}[0] } @changed) {
        my @choices = map { [$_->{variables}{$symbol}[1], $_->{path}] } $one, $other;
        $variables{$symbol} = [$symbol, $w->_either($symbol->{type}, $decides, @choices)];
    }
    return {path => merged($one->{path}, $other->{path}), variables => \%variables};
}

sub _order ($one, $other) {
    return $one->{name} cmp $other->{name} || $one->{token}{line} <=> $other->{token}{line};
}

sub _either ($w, $type, $decides, @choices) {
    my ($one, $other) = map { $_->[0] } @choices;
    my $is_alike = $one && $other && ($one->{base} // 0) == ($other->{base} // 0) && !$type->{record};
    return $one == $other ? $one : either($type, $decides, @choices) if $is_alike;
    $w->lose($one, $other);
    return unknown($type);
}

# The result of an expression or of a function is kept, until it is used, as a variable.
sub result_symbol ($, $type) {
    return {storage => 'local', name => '', token => {line => 0}, type => $type};
}

# If nothing jumps into or out of the work, all that comes to its start comes to its end.
sub enclosed ($w, $work) {
    my ($path, $jumps, $entries) = @{$w}{qw(path jumps entries)};
    $work->();
    $w->{path} = $path if $w->{jumps} == $jumps && $w->{entries} == $entries;
    return;
}

sub branch ($w, $test, $then, $else) {
    my ($before, $branch) = ($w->saved, {});
    return $w->enclosed(
        sub {
            $w->{path} = extended($before->{path}, $test->{yes}, branch => $branch);
            $then->();
            my $first = {%{$w}{qw(path variables)}};
            $w->resume({%$before, path => extended($before->{path}, $test->{no}, branch => $branch)});
            $else->();
            my $is_plain = $first->{path}{branch} && $first->{path}{branch} == ($w->{path}{branch} // 0);
            my $decides  = $is_plain && $test->{yes}{suffices} && $test->{no}{suffices} && $test->{is_simple};
            $w->resume($w->_joined($first, $w, $decides ? $test->{yes}{facts} : undef));
        }
    );
}

# ---- Statements ----

sub _sequence ($w, $node) {
    $w->statement($_) for children($node);
    return;
}

sub _block ($w, $node) {
    local $w->{declared} = [];
    _sequence($w, $node);
    return delete @{$w->{variables}}{@{$w->{declared}}};
}

sub _declare ($w, $node) {
    my ($symbol, $value) = @{$node}{qw(symbol operand)};
    $w->measure($symbol->{type});
    return if ($symbol->{storage} // '') ne 'local';
    push @{$w->{declared}}, $symbol;
    delete $w->{variables}{$symbol};
    return $w->set($symbol, $value && $w->value_as($value, $symbol->{type}));
}

sub _if ($w, $node) {
    my ($then, $else) = @{$node}{qw(then else)};
    return $w->branch(
        $w->test($node->{condition}),
        sub { $w->statement($then) },
        sub { $else && $w->statement($else) }
    );
}

sub _switch ($w, $node) {
    $w->value($node->{condition});
    return $w->enclosed(
        sub {
            local $w->{breaks} = [];
            local $w->{switch} = $w->saved;
            $w->{path} = extended($w->{path}, {}, is_dead => 1);
            $w->statement($node->{body});
            _case($w, $node) if !$w->{switch}{has_default};
            $w->land($w->{breaks});
            $w->{entries} -= $w->{switch}{cases};
        }
    );
}

sub _case ($w, $node) {
    my $switch = $w->{switch};
    $switch->{has_default} = 1 if $node->{values} && !@{$node->{values}};
    $w->{entries}++;
    $switch->{cases}++;
    my $entered = {path => extended($switch->{path}, {}), variables => {%{$switch->{variables}}}};
    return $w->resume($w->_joined($entered, $w));
}

sub _label ($w, $node) {
    $w->{entries}++;
    return $w->land($w->{labels}{$node->{label}} // []);
}

sub _return ($w, $node) {
    my ($result, $operand) = ($w->{result}, $node->{operand});
    $w->set($result, $w->value_as($operand, $result->{type})) if $operand && $result;
    $w->lose($w->value($operand))                             if $operand && !$result;
    return $w->jump($w->{returns});
}

1;
