package Gears::Analysis::Footprints::Calls;

# Calls, for Walk. A function of the file is walked in place, if its control flow can be followed.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects                 qw(function_effects);
use Gears::Analysis::Footprints::Polynomials qw(constant_of);
use Gears::Analysis::Footprints::Values      qw(calculated compared exact is_tracked number unknown);
use Gears::Front::Semantics::Library         qw(library_entry);
use Gears::Front::Semantics::Types           qw(basic);
use Gears::Front::Tree                       qw(children);

my $SIZE = basic('unsigned long');
my ($MOST_DEPTH, $MOST_NESTING, $MOST_STEPS) = (8, 24, 20_000);

my %RULE = (
    gears_index => \&_index,
    (map { $_ => \&_absolute } qw(abs labs llabs)),
    (map { $_ => \&_copy } qw(memcpy memmove memset)),
);

# These neither order one index with another nor change a variable.
my $IS_HARMLESS = qr/\A(?:f?printf|f?puts|putchar|__assert_fail|gears_index)\z/;

# Whether every jump goes forward and into no loop, and every variable is changed in plain sight.
sub is_structured ($tree, $effects) {
    return 0 if any { $effects->{facts}{$_} } qw(touches_anything cleans_up writes_unseen);
    return _is_structured($tree, {}, [], undef);
}

# $switch is the number of loops around the innermost switch.
sub _is_structured ($node, $labels, $loops, $switch) {
    my $kind = $node->{kind};
    return ($switch // -1) == @$loops if $kind eq 'case';
    if ($kind eq 'goto' || $kind eq 'label') {
        my $label = $labels->{$node->{label}} //= {};
        return !$label->{is_passed} && push @{$label->{jumps}}, $loops if $kind eq 'goto';
        $label->{is_passed} = 1;
        return !@$loops || !any { ($_->[$#$loops] // 0) != $loops->[-1] } @{$label->{jumps} // []};
    }
    $switch = @$loops          if $kind eq 'switch';
    $loops  = [@$loops, $node] if $kind eq 'for' || $kind eq 'do';
    return @$loops <= $MOST_NESTING && !any { !_is_structured($_, $labels, $loops, $switch) } children($node);
}

sub is_followed ($item) {
    my $function = $item->{function} // return 0;
    return
        $function->{is_followed} //=
           !$item->{error}
        && !$item->{reach}{resists_inlining}
        && is_structured($function->{body}, function_effects($function));
}

sub call ($w, $node) {
    my ($name, $arguments) = @{$node}{qw(name arguments)};
    return $w->value_as($node->{chosen}, $node->{type}) if $node->{chosen};
    return _hint($w, $node)                             if ($node->{meaning} // '') eq 'hint';
    return unknown($node->{type})                       if ($node->{meaning} // '') eq 'is_constant';
    my $item = defined $name && Gears::Analysis::CallGraph::meaning($w->{program}, $name)->{item};
    return _enter($w, $node, $item) if $item && _may_enter($w, $node, $item);
    push @{$w->{skipped}}, $item || ();
    my $rule = !$item && $RULE{($name // '') =~ s/\A__builtin_//r};
    return $rule->($w, $node) if $rule && @$arguments == ($rule == \&_copy ? 3 : 1);
    $w->{calls_pointer} = 1 if !defined $name;
    $w->lose(map { $w->value($_) } defined $name ? () : $node->{callee}, @$arguments);
    $w->{may_synchronise} = 1 if $item || !defined $name || !library_entry($name) && $name !~ $IS_HARMLESS;
    return unknown($node->{type});
}

sub _hint ($w, $node) {
    my ($first, @others) = @{$node->{arguments}};
    $w->value($_) for @others;
    return $w->value_as($first, $node->{type});
}

sub _index ($w, $node) {
    my $dimension = $w->value_as($node->{arguments}[0], $SIZE);
    $dimension = $dimension && !@{$dimension->{goals}} ? constant_of($dimension->{polynomial}) : undef;
    return $w->{region}->asked_index($dimension) // unknown($node->{type});
}

sub _absolute ($w, $node) {
    my $type = is_tracked($node->{type}) ? $node->{type} : return;
    my ($value, $zero, $result) =
        ($w->value_as($node->{arguments}[0], $type), number(0, $type), $w->result_symbol($type));
    $w->branch(
        {%{compared($w->{path}, '<', $value, $zero, $type)}, is_simple => 1},
        sub { $w->set($result, calculated($w->{path}, '-', $zero, $value, $type)) },
        sub { $w->set($result, $value) }
    );
    return (delete $w->{variables}{$result})->[1];
}

sub _copy ($w, $node) {
    my ($to, $from) = map { $w->value($_) } @{$node->{arguments}}[0, 1];
    my $length = exact($w->{path}, $w->value_as($node->{arguments}[2], $SIZE), $SIZE);
    my $touch  = sub ($pointer, @how) {
        $pointer =
            $pointer && $pointer->{base} && {%$pointer, goals => [map { @{$_->{goals}} } $pointer, $length]};
        $w->record($pointer, @how, node => $node, nodes => [$node], size => $length->{polynomial});
    };
    $touch->($from, is_read  => 1) if $node->{name} !~ /memset/;
    $touch->($to,   is_write => 1);
    return $to;
}

sub _may_enter ($w, $node, $item) {
    return 0 if @{$w->{calls}} >= $MOST_DEPTH || $w->{steps} > $MOST_STEPS || $w->{is_entered}{$item};
    Gears::Analysis::CallGraph::analyse($w->{program}, $item) if !$item->{reach};
    return 0 if !is_followed($item) || @{$item->{tokens}} > $MOST_STEPS;
    my $symbol = $item->{function}{symbol} // return 0;
    return 0 if any { $_ eq 'weak' } map { @{$_->{names}} } @{$symbol->{attributes} // []};
    return $symbol->{type}{ending} ne '...' && @{$item->{function}{parameters}} == @{$node->{arguments}};
}

sub _enter ($w, $node, $item) {
    my ($function, $type) = ($item->{function}, $node->{type});
    my @parameters = @{$function->{parameters}};
    my @values = map { scalar $w->value_as($node->{arguments}[$_], $parameters[$_]{type}) } keys @parameters;
    local $w->{is_entered}{$item} = 1;
    local @{$w}{qw(variables labels returns calls result entries)} =
        ({}, {}, [], [@{$w->{calls}}, $node], $w->result_symbol($type), 0);
    my $path = $w->{path};
    $w->set($w->{result}, undef);
    $w->set($parameters[$_], $values[$_]) for keys @parameters;
    $w->measure($_->{type}) for @parameters;
    $w->statement($function->{body});
    $w->land($w->{returns});
    $w->{path} = $path;
    return $w->get($w->{result});
}

1;
