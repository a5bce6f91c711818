package Gears::Analysis::Device::Rows;

# Finds the data parameters that a GPU gear touches at one subscript, which runs along a row: it is
# gears_index(0) plus something that the whole row shares. Such a subscript can be left out, if the parameter
# is made to point at its element. A row is
#   start              the shared part: a polynomial in values, counts and the other indices
#   condition          under which that is right, for a launch
#   is_stored          some index may write its element
#   is_always_stored   every index does
#   is_overwritten     and reads nothing of it before

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects qw(function_effects);
use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions  qw(NEVER);
use Gears::Analysis::Footprints::Polynomials qw(atoms_of constant difference key_of operation);
use Gears::Analysis::Footprints::Ranges      qw(proof_of_goals);
use Gears::Front::Semantics::Types           qw(is_arithmetic);
use Gears::Front::Tree                       qw(nodes_in);

our @EXPORT_OK = qw(row_of);

sub row_of ($program, $item, $symbol) {
    return ($item->{rows}{$symbol} //= [_row($program, $item, $symbol)])->[0];
}

sub _row ($program, $item, $symbol) {
    my $type = $symbol->{type}{to};
    return if !is_arithmetic($type) || $type->{is_volatile} || !$type->{size};
    my $footprints = Gears::Analysis::Footprints->of_gear($program, $item);
    my @accesses   = $footprints->accesses_of($symbol) or return;
    return if @accesses != grep { $_ == $symbol } @{function_effects($item->{function})->{named}};
    my $offset = $accesses[0]{offset} // return;
    return if !all {
        $_->{offset} && key_of($_->{offset}) eq key_of($offset) && _is_plain($program, $_->{node}, $symbol)
    } @accesses;
    my ($x, @others) = $footprints->dimensions;
    my $start     = difference(operation('/', $offset, constant($type->{size})), $x->{value}{polynomial});
    my %is_shared = map { $_->{atom} => 1 } @others;
    return
        if !all { $is_shared{$_} || $_->{kind} =~ /\A(?:value|count)\z/ && $_->{symbol}{parameter} }
        atoms_of($start);
    my $condition = $footprints->for_launch(proof_of_goals(map { @{$_->{goals}} } @accesses));
    my @stores    = map { +{%$_, is_read => 0} } grep { $_->{is_write} } @accesses;
    return if $condition == NEVER;
    return {
        start            => $start,
        condition        => $condition,
        is_stored        => !!@stores,
        is_always_stored => $footprints->is_written_by_each_index(@stores),
        is_overwritten   => $footprints->is_written_by_each_index(@accesses)
    };
}

# Whether it subscripts the parameter by name, with nothing that has an effect.
sub _is_plain ($program, $node, $symbol) {
    return 0 if $node->{kind} ne 'element' || ($node->{left}{symbol} // 0) != $symbol;
    return !any {
               $_->{kind} =~ /\A(?:assign|step|statements|fail|address)\z/
            || $_->{type}{to}
            || $_->{kind} eq 'call' && !_only_computes($program, $_)
    } nodes_in($node->{right});
}

sub _only_computes ($program, $call) {
    my $item = Gears::Analysis::CallGraph::meaning($program, $call->{name} // return 0)->{item};
    return $item ? !$item->{reach}{calls_library} : $call->{name} eq 'gears_index';
}

1;
