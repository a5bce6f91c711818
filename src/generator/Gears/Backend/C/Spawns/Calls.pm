package Gears::Backend::C::Spawns::Calls;

# Turns each call after `par` that Gears::Analysis::Spawns has made a task into a spawn. Only the tokens between its
# operands are replaced, so those keep their lines and what other passes have put round them.

use Gears::Front::Pragmas;

use List::Util qw(any first);

use Gears::Analysis::Spawns;
use Gears::Backend::C::Spawns::Kinds qw(kind_declarations push_statement run_head);
use Gears::Backend::C::Spawns::Syncs;
use Gears::Backend::C::Type        qw(spell spell_unqualified);
use Gears::Front::Semantics::Types qw(adjusted basic callable element_of is_scalar pointer_to standard_name);
use Gears::Front::Text             qw(on_line one_line replace unedited wrap_value);
use Gears::Front::Tree             qw(last_of);

# Before the touches: a call that another pass has redirected or wrapped stays a call.
sub plan ($file, $item) {
    Gears::Analysis::Spawns::analyse($file->{program}, $item);
    for my $spawn (grep { $_->{is_task} } @{$item->{function}{spawns}}) {
        my $call = $spawn->{call};
        $spawn->{is_task} = 0 if any { _is_edited($item->{tokens}, $_) } $call, $spawn->{write} // ();
    }
    return;
}

sub _is_edited ($tokens, $node) {
    my ($token, $count) = ($tokens->[$node->{first}], $node->{last} - $node->{first} + 1);
    return any { $_ && int $_->{count} == $count } @{$token->{opens} // []}
        if !$token->{replacement};
    return 1;
}

# It leaves on the item `spawns`: the C that goes `before` it, and `after` it.
sub edit ($file, $item) {
    my @spawns = grep { $_->{number} } @{$item->{function}{spawns}} or return;
    my $prefix = 'gears_spawn_' . ($item->{is_copy} ? 'copy_' : '') . $item->{position};
    $_->{kind} = _kind($item, $_, "${prefix}_$_->{number}") for @spawns;
    Gears::Backend::C::Spawns::Syncs::edit($item, @spawns);
    $_->{text} = 'gears_wait_after_sync' for grep { $_->{kind} eq 'wait' } @{$item->{forms}};
    _replace($item->{tokens}, $_) for grep { $_->{is_task} } @spawns;
    return $item->{spawns} = {
        before => join(
            '',
            map {
                on_line($_->{token}, join ' ', kind_declarations($_->{kind}), _call_head($_->{kind}) . ';')
            } @spawns
        ),
        after => join('', map { on_line($_->{token}, _run($_)) } @spawns)
    };
}

# ---- The kind ----

sub _kind ($item, $spawn, $name) {
    my ($call,   $tokens) = ($spawn->{call}, $item->{tokens});
    my ($callee, $target) =
        ($call->{callee}, $spawn->{write} ? $spawn->{write}{left} : ($spawn->{declare} // {})->{symbol});
    my $parameters = callable($callee->{type})->{parameters};
    $spawn->{is_direct} = $callee->{kind} eq 'function' && $callee->{symbol}{item};
    $spawn->{arguments} = [
        map { _argument($tokens, $call->{arguments}[$_], $parameters->[$_], "gears_$_") }
            keys @{$call->{arguments}}
    ];
    my @members = (
        $spawn->{makes} ? {name => 'gears_made',   declaration => 'void *gears_made'}       : (),
        $target         ? {name => 'gears_result', declaration => _result($target->{type})} : (),
        $spawn->{is_direct}
        ? ()
        : {
            name        => 'gears_callee',
            declaration => spell_unqualified(adjusted($callee->{type}), 'gears_callee')
        },
        grep { $_->{declaration} } @{$spawn->{arguments}}
    );
    my @claims = map {
        +{
            name => ($spawn->{callee} ? $spawn->{callee}{function}{parameters} : $parameters)
                ->[$_->{position}]{name} // 'argument ' . ($_->{position} + 1),
            mode        => "GEARS_\U$_->{mode}",
            description => '{1, 1, GEARS_KIND_UNKNOWN, 0, 0}'
        }
    } @{$spawn->{claims}};
    return {
        name    => $name,
        label   => $call->{name} // 'call',
        members => \@members,
        claims  => \@claims,
        %{$spawn}{qw(token is_recursive makes)}
    };
}

# An arithmetic type may have a name that is local to the function.
sub _portable ($type) {
    my $name = standard_name($type) // ($type->{enum} && $type->{name}) or return $type;
    return {
        %{basic('int')},
        spelling => join ' ',
        ($type->{is_volatile} ? 'volatile' : ()), ($type->{is_atomic} ? '_Atomic' : ()), $name
    };
}

sub _result ($type) {
    $type = _portable($type);
    return spell(pointer_to({%$type, qualifiers => ($type->{qualifiers} // '') =~ s/\b_*const_*\b//gr}),
        'gears_result');
}

sub _is_variably_modified ($type) {
    return $type->{is_variable} || element_of($type) && _is_variably_modified(element_of($type));
}

# A literal stays in the call, so that formats are checked.
sub _argument ($tokens, $node, $parameter, $name) {
    return {literal => one_line(unedited([@{$tokens}[$node->{first} .. last_of($node)]]))}
        if $node->{kind} eq 'number' || $node->{kind} eq 'string' && $node->{token}{kind} eq 'string';
    my $type = $parameter ? $parameter->{type} : _portable(adjusted($node->{type}));
    return {name => $name, declaration => "void *$name", cast => '(void *)(size_t)'}
        if $type->{to} && ($parameter ? _is_variably_modified($type) : !standard_name($type->{to}));
    return {
        name        => $name,
        declaration => spell(pointer_to(_portable($type->{to})), $name),
        cast        => '(void *)(size_t)'
        }
        if $type->{to} && !$parameter;
    my $declaration = spell_unqualified($type, $name);
    return {name => $name, declaration => $declaration} if is_scalar($type);

    # The stack of spawns is less aligned than some types are.
    return {name => $name, declaration => "$declaration __attribute__((packed))", is_copied => 1};
}

# Other spawns may fold into the same place.
sub _fold ($operator, $call) {
    return
        "__extension__ const __auto_type gears_value = $call; __typeof__(*gears_result) gears_old, gears_new; "
        . '__atomic_load(gears_result, &gears_old, 0); '
        . "do { gears_new = gears_old; gears_new $operator gears_value; } "
        . 'while (!__atomic_compare_exchange(gears_result, &gears_old, &gears_new, 1, 0, 0));';
}

sub _call ($spawn, $callee, $holder) {
    my @arguments = map { $_->{literal} // "$holder$_->{name}" } @{$spawn->{arguments}};
    return _fold($spawn->{write}{operator}, "$callee(" . join(', ', @arguments) . ')')
        if $spawn->{write} && $spawn->{write}{operator} ne '=';
    my $result = $spawn->{write} || $spawn->{declare} ? '*gears_result = ' : '';
    my @links =
        map { "gears_link((size_t)gears_result, sizeof *gears_result);" } $spawn->{token}{stores_link} // ();
    return join ' ', "$result$callee(" . join(', ', @arguments) . ');', @links;
}

sub _result_member ($kind) {
    return first { $_->{name} eq 'gears_result' } @{$kind->{members}};
}

sub _call_head ($kind) {
    my @parameters = ('const gears_spawn *gears_own', map { $_->{declaration} } _result_member($kind) // ());
    return
        "static __inline__ __attribute__((always_inline)) void $kind->{name}_call("
        . join(', ', @parameters) . ')';
}

sub _run ($spawn) {
    my ($kind, $own) = ($spawn->{kind}, "((const $spawn->{kind}{name} *)gears_own)->");
    return join ' ', _call_head($kind), '{ (void)gears_own;',
        _call($spawn, $spawn->{is_direct} ? "($spawn->{call}{name})" : "${own}gears_callee", $own), '}',
        run_head($kind),
        "{ $kind->{name}_call(gears_own" . (_result_member($kind) ? ", ${own}gears_result" : '') . '); }';
}

# ---- The statement ----

sub _variable ($spawn, $name) { return "__typeof__((($spawn->{kind}{name} *)0)->$name) $name" }

sub _replace ($tokens, $spawn) {
    my ($call, @arguments) = ($spawn->{call}, @{$spawn->{arguments}});
    my @sections = grep { $call->{arguments}[$_]{section} } keys @arguments;
    my $opening  = join ' ', '(__extension__ ({', @{$spawn->{variables} // []},
        map { "size_t gears_first_$_, gears_length_$_, gears_size_$_ __attribute__((unused));" } @sections;
    $opening .= " gears_cut gears_cuts_${_}[2] = {{0, 0, 0, 0}, {0, 0, 0, 0}};"
        for grep { $call->{arguments}[$_]{section}{dimensions} } @sections;
    $opening .= ' ' . _variable($spawn, 'gears_result') . ' = (void *)&('
        if $spawn->{write} || $spawn->{declare};
    my $callee = $spawn->{is_direct} ? '' : _variable($spawn, 'gears_callee') . ' = (';
    if (my $declare = $spawn->{declare}) {
        replace([$_], '')
            for $declare->{symbol}{type}{is_const}
            ? grep { $_->{text} =~ /const/ } @{$spawn->{statement}{specifiers}{qualifiers}}
            : ();
        replace([$tokens->[$call->{first} - 1]], "; $opening$declare->{symbol}{name}); $callee");
    }
    elsif ($spawn->{write}) {
        $spawn->{marker}{text} = $opening;
        replace([$spawn->{write}{token}], "); $callee");
    }
    else { $spawn->{marker}{text} = "$opening $callee" }
    my $opener = last_of($call->{callee}) + 1;
    replace([@{$tokens}[$call->{first} .. $opener - 1]], '') if $spawn->{is_direct};
    my @ends   = (($spawn->{is_direct} ? '' : '); '), ('); ') x @arguments);
    my @starts = (
        (
            map { $_->{name} ? _variable($spawn, $_->{name}) . ' = ' . ($_->{cast} // '') . '(' : '(void)(' }
                @arguments
        ),
        _push($spawn) . ' }))'
    );
    my @places = ($opener, map { last_of($_) + 1 } @{$call->{arguments}});
    if (@arguments) { replace([$tokens->[$places[$_]]], $ends[$_] . $starts[$_]) for keys @places }
    else            { replace([@{$tokens}[$opener, $opener + 1]], $ends[0] . $starts[0]) }
    _section($tokens, $call->{arguments}[$_], $_) for @sections;
    return;
}

sub _section ($tokens, $node, $position) {
    my @texts =
        (" + (gears_first_$position = (size_t)+(", ")) + 0 * (gears_length_$position = (size_t)+(", '))');
    for my $d (1 .. ($node->{section}{dimensions} // 1) - 1) {
        my $cut = "gears_cuts_${position}[${\ ($d - 1)}]";
        $texts[-1] .= ($d == 1 ? '); size_t gears_skip =' : ' +')
            . " ($cut.element_size = sizeof ${\ ('*' x $d)}*gears_rows) * ($cut.first = (size_t)+(";
        push @texts, ")) + 0 * ($cut.count = (size_t)+(", '))';
    }
    $node->{section}{forms}[$_]{text} = $texts[$_] for keys @texts;
    return wrap_value(
        $tokens, $node->{first}, $node->{last},
        '(__extension__ ({ __auto_type gears_part = (',
        "); gears_size_$position = sizeof *gears_part; gears_part; }))"
    );
}

# A callee that may meet what the function has handed on must wait for that here, where it can be seen.
sub _push ($spawn) {
    my ($kind, @claims) = ($spawn->{kind}, @{$spawn->{claims}});
    my %values = map { $_->{name} => $_->{name} } grep { $_->{name} ne 'gears_made' } @{$kind->{members}};
    my $push =
        join ' ', @{$spawn->{recording} // []},
        @claims
        ? (
        '{ gears_argument gears_claims[' . @claims . '];',
        (map { _claim($spawn, $claims[$_], "gears_claims[$_]") } keys @claims),
        push_statement($kind, \%values, 'gears_claims'), '}'
        )
        : push_statement($kind, \%values);
    return $push if !$spawn->{touching};
    return "if (gears_has_handed_on()) { ${\ _call($spawn, $spawn->{touching}, '')} } else { $push }";
}

sub _claim ($spawn, $claim, $slot) {
    my ($at, $own) = ($claim->{position}, defined $claim->{own_slot} ? $claim->{own_slot} + 1 : 0);
    $own = 'gears_any_memory((size_t)-1) | GEARS_MAY_BE_UNHELD' if $claim->{is_any_memory};
    return "gears_set_argument(&$slot, (const void *)(size_t)gears_$at, GEARS_WHOLE, $own);"
        if !$claim->{argument}{section};
    my $is_block = $claim->{argument}{section}{dimensions};
    my $skipped  = join ' - ', "gears_first_$at * gears_size_$at",
        map { "gears_cuts_${at}[$_].first * gears_cuts_${at}[$_].element_size" } $is_block ? (0, 1) : ();
    my $form = $is_block ? 'GEARS_BLOCK' : 'GEARS_SECTION';
    return
        "$slot.first = gears_first_$at; $slot.count = gears_length_$at; $slot.element_size = gears_size_$at;",
        $is_block ? "$slot.reach = 0; $slot.cuts = gears_cuts_$at;" : (),
        "gears_set_argument(&$slot, (const void *)((size_t)gears_$at - $skipped), $form, $own);";
}

1;
