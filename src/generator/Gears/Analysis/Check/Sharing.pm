package Gears::Analysis::Check::Sharing;

# Finds why a gear cannot have several indices: they would all write one place, or use a reducer's value.
# It also warns of a write that is not its reducer's fold, and of a missing `iterate`.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any first);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Folds             qw(is_same_expression);
use Gears::Analysis::Sharing           qw(is_reducer paths_meet sharing_of);
use Gears::Analysis::Sharing::Values   qw(INDEX REDUCED ROUND SAME_FOR_ALL VARIES);
use Gears::Front::Diagnostic           qw(error_at place_of);
use Gears::Front::Semantics::Constants qw(known_value);
use Gears::Front::Semantics::Types     qw(is_floating);
use Gears::Front::Survey;

our @EXPORT_OK = qw(shared_write);

my $COUNTER =
      "to give each index a slot, count in an 'inout' with __atomic_fetch_add(p, 1, __ATOMIC_RELAXED) "
    . 'on the CPU, or use gears_exclusive_scan';

# Gives {token, message}, or undef.
sub shared_write ($program, $item) {
    my $sharing = sharing_of($program, $item);
    return ($sharing->{fault} //= _first_fault($sharing) // 0) || undef;
}

# A gear that is started elsewhere, or that never uses its index, is left to fail at its start. So is one with
# a device form of its own, whose body may never run.
sub check_start ($program, $warnings, $call, $definition) {
    my ($item, $name, $iterate) = ($definition->{item}, $definition->{gear}{name}, $call->{clauses}{iterate});
    $program->parse_body($item);
    Gears::Analysis::CallGraph::analyse($program, $item) if !$item->{reach};
    return
        if $item->{reach}{transfers}
        || !$item->{reach}{asks_index} && !any { $_->{kind} eq 'index' } @{$item->{forms}};
    return $warnings->give(
        iterate => $call->{token},
        "gear '$name' uses gears_index, but is started without iterate; write iterate(1) if that is meant"
    ) if !$iterate;
    return if ($definition->{device_form} // {kind => 'translated'})->{kind} ne 'translated';
    return if all { _is_one($_->{node}) } @$iterate;
    my $fault = shared_write($program, $item) // return;
    error_at($fault->{token},
        "gear '$name' is iterated at " . place_of($call->{token}) . ", but $fault->{message}")
        if $name !~ /\Apar_for_in_/;
    my $message = $fault->{message} =~ s/every index/every iteration/r;
    return error_at($fault->{token},
        'in this par for, ' . $message =~ s/use a local/declare it inside the loop/r);
}

sub _is_one ($extent) {
    my $value = known_value($extent);
    return ($value // 2) <= 1;
}

sub _first_fault ($sharing) {
    my $weakest = $sharing->{uses_index} ? 0 : SAME_FOR_ALL;
    for my $access (grep { $_->{guard} <= $weakest } @{$sharing->{accesses}}) {
        my $message = _of_reducer($access) // _of_write($sharing, $access) // next;
        return {token => ($access->{write} // $access->{node})->{token}, message => $message};
    }
    return;
}

sub _of_reducer ($access) {
    return if $access->{is_unseen} && !$access->{write};
    return "a reducer's value is used as a subscript, and each worker has its own; $COUNTER"
        if $access->{address}{by} & REDUCED;
    my $root = $access->{root};
    return if !$access->{write} || !$root || is_reducer($root) || !($access->{value}{by} & REDUCED);
    return "a reducer's value is stored in '$root->{name}', and each worker has its own; "
        . "read it in a later gear, or for running totals use gears_inclusive_scan";
}

sub _is_same_place ($one, $other) {
    return 0 if !$other->{is_shared} || !$other->{is_sure} || $other->{is_locked};
    return 0 if !paths_meet($one->{path}, $other->{path}) || $other->{is_unseen} && !$other->{write};
    return $one->{offset} == $other->{offset} if defined $one->{offset} && defined $other->{offset};
    return is_same_expression($one->{node}, $other->{node});
}

# Past this many uses of one root, only the first are compared, so that the time stays linear.
my $MOST_COMPARED = 64;

sub _of_write ($sharing, $access) {
    my ($root, $write, $fold) = @{$access}{qw(root write fold)};
    return if !$write || !$root || is_reducer($root) || $access->{is_locked};
    return if !$access->{is_shared} || !$access->{is_sure} || !$fold && $access->{node}{type}{is_volatile};
    my $all = $sharing->{of_root}{$root};
    my @others =
        grep { _is_same_place($access, $_) } @$all > $MOST_COMPARED ? @$all[0 .. $MOST_COMPARED - 1] : @$all;
    my $place = "'$root->{name}'" . ($access->{path} =~ s/\A\.(.*)/, at its member '$1'/r);
    return _of_fold($place, $fold, @others) if $fold;
    return "it writes $place, and never uses gears_index; subscript by gears_index(0), or leave out iterate"
        if !$sharing->{uses_index};
    return _of_update($place, $write) if $access->{is_read};
    my ($value, $is_read) = ($access->{value}, any { $_->{is_read} } @others);
    my $differs = $value->{by} & (VARIES | ROUND)
        || defined $value->{number}
        && any { $_->{value} && ($_->{value}{number} // $value->{number}) != $value->{number} } @others;
    $differs = 0 if $access->{is_unseen} && $write->{name} =~ /memset|bzero/;
    return if !$differs && !$is_read;
    return
        "every index writes $place, and reads it too; use a local, or for a flag __atomic_store_n and __atomic_load_n"
        if !$differs;
    my $right = $write->{right} // {kind => ''};
    return "every index writes $place; fold a flag by '&=' or '|=', as in 'x &= !!(test)'"
        if $right->{kind} eq 'binary' && $right->{operator} =~ /\A(?:&&|\|\|)\z/ && $is_read;
    return
        "every index writes $place; to keep the last index that passes a test, write 'if (test && i > x) x = i;', "
        . "and for a best value with its index, use reduce(combine, identity)"
        if ($value->{by} & (VARIES | ROUND)) == INDEX && !$is_read;
    return
          "every index writes $place; use a local, write under 'if (i == last)', or fold, as in 'x += e' or "
        . "'if (e < x) x = e;' with nothing else in the 'if'; reduce(combine, identity) keeps a best value with its index";
}

sub _of_fold ($place, $fold, @others) {
    my $other = first { !$_->{fold} || $_->{fold}{operator} ne $fold->{operator} } @others or return;
    my $line  = $other->{node}{token}{line};
    return
        "every index folds into $place, by both $fold->{operator} and, at line $line, $other->{fold}{operator}; "
        . 'keep to one operation, or use two loops'
        if $other->{fold};
    return
        "every index folds into $place, which line $line writes too; set it before the loop, or use a local"
        if $other->{write};
    return
        "every index folds into $place, so it has no value yet at line $line; read it after the loop; $COUNTER";
}

sub _of_update ($place, $write) {
    return "every index changes $place, and uses the value; $COUNTER" if !$write->{is_discarded};
    return
        "every index changes $place, an integer, by a floating value; cast that value, or make it floating too"
        if $write->{right} && is_floating($write->{right}{type}) && !is_floating($write->{type});
    return "every index changes $place by '$write->{operator}', which is no fold here; "
        . 'fold a number by + - * & | ^ min or max with an operand that does not read it, or use a local';
}

# ---- Warnings ----

# A write that is no fold, such as one whose value is used, may still do a reducer's operation.
my %OPERATION = ((map { $_ => '+' } qw(+= -= ++ --)), '/=' => '*', map { ("$_=" => $_) } qw(* & | ^));

# A plain `=` is let through unless an iterated gear only ever overwrites fixed elements of a sum: setting a
# flag is a fold under the other operators, and an index may well have an element to itself.
sub warn_of_reducers ($program, $warnings, $declaration) {
    my ($sharing, %is_warned) = sharing_of($program, $declaration->{item});
    my $is_iterated = Gears::Front::Survey::of($program)->{may_iterate}{$declaration->{gear}{name}};
    my %only_sets   = map {
        $_ => all { $_->{write} && !$_->{is_read} && $_->{is_shared} && !$_->{is_unseen} }
            @{$sharing->{of_root}{$_}}
    } keys %{$sharing->{of_root}};
    for my $access (grep { $_->{write} && $_->{is_sure} && !$_->{is_unseen} } @{$sharing->{accesses}}) {
        my ($root, $write) = @{$access}{qw(root write)};
        my $wanted = $root && is_reducer($root) && $root->{symbol}{parameter}{operator} or next;
        my $done   = $access->{fold} ? $access->{fold}{operator} : $OPERATION{$write->{operator}}
            // $write->{operator};
        next if $done eq $wanted || $wanted eq 'custom' || $is_warned{$write}++;
        next if $done eq '=' && !($wanted =~ /[+^]/ && $is_iterated && $only_sets{$root});
        $warnings->give(
            reducer => $write->{token},
            "'$write->{token}{text}' does not fold into '$root->{name}', which is reduce($wanted)"
        );
    }
    return;
}

1;
