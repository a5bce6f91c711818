package Gears::Backend::C::Spawns::Syncs;

# Writes a function's syncs (see Gears::Analysis::Spawns::Syncs). For one that depends on an address, each *range* that a
# spawn was given has a local `gears_given_N`, which encloses it for all the spawns of that site. If there may be several,
# each also keeps its own, and those are searched only for an address within the local's.

use Gears::Front::Pragmas;

use List::Util qw(first sum uniq);

use Gears::Backend::C::Spawns::Kinds qw(base_declaration sync_expression);
use Gears::Front::Semantics::Types   qw(is_void);
use Gears::Front::Text               qw(add_prefix add_suffix fragment replace wrap wrap_value);
use Gears::Front::Tree               qw(addressable contains last_of);

my %RULE = (
    before => \&_before,
    end    => sub ($self, $sync) { add_prefix($self->{tokens}[$sync->{node}{last}], "; $sync->{text}; ") },
    new    => sub ($,     $sync) { $sync->{node}{on_failure} = "$sync->{text};" },
    return => \&_return,
    within => \&_within,
);

# It adds to each spawn's kind, and leaves on the spawn the `variables` and the `recording` that its push needs.
sub edit ($item, @spawns) {
    my $self = {item => $item, tokens => $item->{tokens}, ranges => []};
    _range($self, $_) for map { @{$_->{tests} // []} } @{$item->{function}{syncs}};
    for my $sync (@{$item->{function}{syncs}}) {
        my $outstanding = $sync->{outstanding};
        $sync->{text} =
            sync_expression(sum(values %$outstanding) == 1, map { $spawns[$_ - 1]{kind} } keys %$outstanding);
        $sync->{text} = _direct($self, $spawns[(keys %$outstanding)[0] - 1]) // $sync->{text}
            if sum(values %$outstanding) == 1 && $sync->{when} ne 'within';
        $RULE{$sync->{when}}->($self, $sync);
    }
    _record($self, $_) for grep { $_->{spawn}{is_task} } @{$self->{ranges}};
    return _declare($self, $spawns[0]);
}

# A sync that knows which variable takes the result, which can then stay in a register.
sub _direct ($self, $spawn) {
    return if !$spawn->{is_task} || !($spawn->{declare} || $spawn->{write} && $spawn->{write}{left}{symbol});
    my ($name, $place) = ($spawn->{kind}{name}, "gears_result_$spawn->{number}");
    if (!$self->{results}{$place}) {
        $self->{results}{$place} = "__typeof__((($name *)0)->gears_result) $place = 0;";
        push @{$spawn->{recording}}, "$place = gears_result;";
    }
    return "gears_takes_only(gears_base) ? ${name}_call((const gears_spawn *)(void *)gears_base, $place) "
        . ': gears_spawns.top == gears_base ? (void)0 : (void)(gears_base = gears_sync_slowly(gears_base))';
}

# As late as it can be, so that a recursion's leaves do not pay for it.
sub _declare ($self, $spawn) {
    my ($body, $tokens) = ($self->{item}{function}{body}, $self->{tokens});
    my $text = join ' ', '', '__attribute__((unused))', base_declaration(),
        (sort values %{$self->{results} // {}}),
        (map { "gears_window gears_given_$_->{number} = {0, 0};" } @{$self->{ranges}}), '';
    my $holder = first { last_of($_) >= $spawn->{statement}{first} } @{$body->{statements}};
    $holder = $body->{statements}[0] if contains($body, qr/\Alabel\z/);
    my $token = $tokens->[$holder->{first}];
    return $token->{before} =~ /pragma/
        ? add_suffix($tokens->[$body->{first}], $text)
        : add_prefix($token, $text);
}

sub _wrap_value ($self, $node, @ends) {
    return wrap_value($self->{tokens}, $node->{first}, last_of($node), @ends);
}

sub _before ($self, $sync) {
    my ($node, $text, @early) = (@{$sync}{qw(node text)}, @{$sync->{early} // []});
    return add_prefix($self->{tokens}[$node->{first}], "$text; ") if $node->{kind} eq 'declaration';
    return _wrap_value($self, $node, "{ $text; ", ' }') if !$node->{type};
    return _wrap_value($self, $node, "($text, ",  ')')  if !@early;
    _wrap_value($self, $node, "(__extension__ ({ $text; ", '; }))');
    my $opening = $self->{tokens}[$node->{first}]{opens}[-1];
    my $move    = sub () {
        my @moved = map { _move($self, $_, $node) } @early;
        $opening->{text} = "(__extension__ ({ @moved $text; ";
    };
    return push @{$self->{item}{forms}}, {kind => 'edit', edit => $move};
}

# Once all within it is edited, a call gives way to a variable. The wraps that are as wide as it stay where it was.
sub _move ($self, $call, $anchor) {
    my @tokens = @{$self->{tokens}}[$call->{first} .. $call->{last}];
    my @copies = map { +{%$_} } @tokens;
    my $name   = "gears_early_$call->{first}";
    delete $copies[0]{prefix};
    for my $end ([$copies[0], 'opens'], [$copies[-1], 'closes']) {
        my ($copy, $side) = @$end;
        $copy->{$side} = [grep { $_->{count} < @tokens } @{$copy->{$side} // []}];
    }
    my %copy_of = map { $tokens[$_] => $copies[$_] } keys @tokens;
    $_->{replacement} = {%{$_->{replacement}}, last => $copy_of{$_->{replacement}{last}}}
        for grep { $_->{replacement} } @copies;
    my $text = fragment(\@copies, $self->{tokens}[$anchor->{first}]);
    replace(\@tokens, $name);
    return "__auto_type $name = $text;";
}

sub _return ($self, $sync) {
    my $value = $sync->{node}{operand};
    return _wrap_value($self, $value, '(__extension__ ({ ', "; (void)($sync->{text}); }))")
        if is_void($value->{type});
    return _wrap_value(
        $self, $value,
        '(__extension__ ({ __auto_type gears_value = ((void)0, ',
        "); $sync->{text}; gears_value; }))"
    );
}

# ---- By address ----

sub _range ($self, $test) {
    my ($spawn, $given, $part) = @{$test}{qw(spawn given part)};
    return $self->{range}{"$given $part"} //= do {
        push @{$self->{ranges}},
            {spawn => $spawn, given => $given, part => $part, number => 1 + @{$self->{ranges}}};
        $self->{ranges}[-1];
    };
}

sub _within ($self, $sync) {
    my @tests = grep { defined(($_->{use}{object} // $_->{use}{pointer})->{first}) } @{$sync->{tests}};
    for my $key (uniq map { "$_->{use} $_->{part}" } @tests) {
        my @same     = grep     { "$_->{use} $_->{part}" eq $key } @tests;
        my @ranges   = uniq map { _range($self, $_) } @same;
        my $is_block = _is_block(@{$same[0]}{qw(use part)});
        my %is_exact = map { $_ => $is_block || _is_block(@{$_}{qw(given part)}) } @ranges;
        $_->{is_kept} ||= $is_exact{$_} || $sync->{outstanding}{$_->{spawn}{number}} > 1 for @ranges;
        my @emptied = map { "gears_given_$_->{number} = (gears_window){0, 0};" }
            grep { $sync->{outstanding}{$_->{spawn}{number}} } @{$self->{ranges}};
        my $hit = join ' || ', map {
            $is_exact{$_}
                ? _exact_hit($_, $is_block)
                : _hit($_, $sync->{outstanding}{$_->{spawn}{number}} > 1)
        } @ranges;
        my $test = sub ($window, $pitch = undef) {
            "const gears_window gears_used = $window; "
                . ($pitch ? "const gears_pitch gears_used_pitch = $pitch; " : '')
                . "if (__builtin_expect($hit, 0)) { gears_base = gears_sync_slowly(gears_base); @emptied }";
        };
        my ($use, $part, $loop) = @{$same[0]}{qw(use part loop)};
        if (!$loop) { _at_address($self, $use, $part, $test); next }
        my $text = $test->("{(size_t)$use->{base}{symbol}{name}, 1}");
        _wrap_value($self, $loop, "{ { $text } ", ' }') if !$self->{is_tested}{"$loop $text"}++;
    }
    return;
}

sub _hit ($range, $has_several) {
    my ($name, $number) = ($range->{spawn}{kind}{name}, $range->{number});
    my $test = "gears_windows_meet(gears_given_$number, gears_used)";
    return $test if !$has_several;
    return
        "($test && gears_was_given(gears_base, &${name}_kind, __builtin_offsetof($name, gears_range_$number), gears_used))";
}

sub _is_block ($use, $part) {
    return $part eq 'extent' && $use->{extent} eq 'section' && $use->{pointer}{section}{dimensions};
}

# The window of a block has gaps.
sub _exact_hit ($range, $is_of_block) {
    my ($name, $number) = ($range->{spawn}{kind}{name}, $range->{number});
    my $given = _is_block(@{$range}{qw(given part)}) ? "__builtin_offsetof($name, gears_pitch_$number)" : 0;
    return
        "(gears_windows_meet(gears_given_$number, gears_used) && gears_block_was_given(gears_base, &${name}_kind, "
        . "__builtin_offsetof($name, gears_range_$number), $given, gears_used, "
        . ($is_of_block ? 'gears_used_pitch' : '(gears_pitch){0, 0}') . '))';
}

sub _record ($self, $range) {
    my ($spawn, $given, $number) = @{$range}{qw(spawn given number)};
    my ($own, $all) = ("gears_range_$number", "gears_given_$number");
    push @{$spawn->{variables}}, "gears_window $own;";
    push @{$spawn->{kind}{members}}, {name => $own, declaration => "gears_window $own"} if $range->{is_kept};
    if ($given->{is_result} && $spawn->{declare}) {
        push @{$spawn->{recording}}, "$own = (gears_window){(size_t)gears_result, sizeof *gears_result};";
    }
    elsif (_is_block($given, $range->{part})) {
        my $kept = "gears_pitch_$number";
        push @{$spawn->{variables}}, "gears_pitch $kept;";
        push @{$spawn->{kind}{members}}, {name => $kept, declaration => "gears_pitch $kept"};
        _at_address($self, $given, 'extent', sub ($window, $pitch) { "$own = $window; $kept = $pitch;" });
    }
    else {
        _at_address($self, $given, $range->{part}, sub ($window) { "$own = $window;" });
    }
    return push @{$spawn->{recording}},
        $range->{is_kept}
        ? "$all = gears_spawns.top == gears_base ? $own : gears_window_round($all, $own);"
        : "$all = $own;";
}

# Has $action, given the text of a gears_window, done where a use works out its extent or its base.
sub _at_address ($self, $use, $part, $action) {
    my ($name, $base) = ('gears_place_' . ++$self->{names}, $use->{base});
    my $act = sub ($address, $bytes, @pitch) {
        '{ ' . $action->("(gears_window){(size_t)$address, $bytes}", @pitch) . ' }';
    };
    my ($node,   $is_object) = $use->{object} ? (addressable($use->{object}), 1) : $use->{pointer};
    my ($before, $after)     = ('', '');
    if (_is_block($use, $part)) {
        my $shape = "sizeof *$name, gears_cuts_$node->{section}{position}";
        $after = $act->(
            $name, "gears_span_of(gears_length_$node->{section}{position}, $shape)",
            "gears_pitch_of($shape)"
        );
    }
    elsif ($part eq 'extent' && $use->{extent} eq 'section') {
        $after = $act->($name, "gears_length_$node->{section}{position} * sizeof *$name");
    }
    elsif ($part ne 'base') {
        my $bytes = $part eq 'start' || $use->{extent} eq 'open' ? 1 : "sizeof *$name";
        $after = $act->($name, $is_object ? $bytes : "$name ? $bytes : 0");
    }
    elsif ($base->{kind} ne 'variable') { ($node, $is_object, $after) = ($base, 0, $act->($name, 1)) }
    else {
        my $variable = $base->{symbol}{name};
        my $is_value = $base->{type}{to} && ($use->{pointer} || $use->{is_pointed});
        $before =
              $is_value
            ? $act->($variable,    1)
            : $act->("&$variable", $base->{type}{of} && !$base->{type}{length} ? 1 : "sizeof $variable");
    }
    return _wrap_value($self, $node, "(__extension__ ({ $before __auto_type $name = (",
        "); $after $name; }))")
        if !$is_object;
    my ($tokens, $first, $last) = ($self->{tokens}, $node->{first}, last_of($node));
    wrap($tokens, $first, $last, "(*__extension__ ({ $before __auto_type $name = &(", "); $after $name; }))");

    # It goes innermost, since a touch makes a pointer of an array.
    unshift @$_, pop @$_ for $tokens->[$first]{opens}, $tokens->[$last]{closes};
    return;
}

1;
