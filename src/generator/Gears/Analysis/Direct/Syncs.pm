package Gears::Analysis::Direct::Syncs;

# Decides where the direct form of a gear syncs its spawns. A sync waits for all of them, where a claim or a touch
# waits only for those that conflict. So a gear has no direct form if that would hold back a later par goto.
# A plan is a hash:
#   sites     each par goto and goto: {node, call, gifts (see Gifts), follows (the sites that may come before it),
#             is_last (nothing comes between it and a sync), syncs_first}
#   syncs     the statements that begin with a sync
#   ends      the blocks that end with one
#   compared  the roots whose parts are given to tasks that may run together, and must be compared by address

use Gears::Front::Pragmas;

use List::Util qw(all any uniq);

use Gears::Analysis::Direct::Gifts qw(gifts_of is_held_reducer is_local);
use Gears::Analysis::Effects       qw(function_effects);
use Gears::Analysis::Origins       qw(base_of origin_of stored_pointers);
use Gears::Analysis::Summaries     qw(summary_of);
use Gears::Front::Semantics::Types qw(element_of);
use Gears::Front::Tree             qw(contains nodes_in);

my $STARTS = qr/\A(?:start|transfer)\z/;

my %RULE = (
    block    => \&_block,
    sequence => \&_block,
    if       => \&_if,
    transfer => \&_site,
    evaluate => sub ($w, $node, $is_last) {
        $node->{operand}{kind} eq 'start' ? _site($w, $node->{operand}, $is_last) : _plain($w, $node);
    },
    (map { $_ => \&_loop } qw(for do switch)),
);

# Gives undef if the gear has none.
sub plan_of ($program, $item) { return ($item->{direct_plan} //= [scalar _plan($program, $item)])->[0] }

sub _plan ($program, $item) {
    my $body = $item->{function}{body};
    my $w    = {
        program  => $program,
        item     => $item,
        pending  => [],
        started  => [],
        compared => {},
        map { $_ => [] } qw(sites syncs ends)
    };
    my @forms = grep { $_->{kind} =~ $STARTS } @{$item->{forms}};
    _find_escapes($w);
    return if @forms && contains($body, qr/\A(?:goto|label)\z/) || !_only_folds($w);
    $w->{gifts}{$_} = gifts_of($item, $_->{call}) // return for @forms;
    return if %{$w->{copied}} && any { $_->{is_opaque} } map { @$_ } values %{$w->{gifts}};
    @$_ = grep { $_->{root} } @$_ for values %{$w->{gifts}};
    _statement($w, $body, 1);
    push @{$w->{ends}}, $body if @{$w->{pending}};
    return $w->{is_refused} || @{$w->{sites}} != @forms ? undef : {%{$w}{qw(sites syncs ends compared)}};
}

# A spawn that is not shared folds straight into its starter's copy.
sub _only_folds ($w) {
    my @reducers =
        grep { $_->{parameter} && $_->{parameter}{mode} eq 'reduce' } @{$w->{item}{function}{parameters}}
        or return 1;
    my $summary       = summary_of($w->{program}, $w->{item}{function}{body});
    my $uses_anything = any { $summary->{$_}{anything} } qw(reads writes);
    return 0 if $uses_anything && any { $w->{copied}{$_->{pointee} // 0} } @reducers;
    return all {
        my ($root, $operator) = ($_->{pointee} // 0, $_->{parameter}{operator});
        !$summary->{reads}{$root} && !$summary->{writes}{$root} && all { $_ eq $operator }
            keys %{($summary->{folds}{$root} // {})->{operators} // {}}
    } @reducers;
}

sub _is_tracked ($root) {
    return !$root->{storage} && (!$root->{pointee_of} || $root->{pointee_of}{parameter}{element})
        || is_local($root);
}

# A `?:` that may point anywhere may also point where either arm does.
sub _known_roots ($pointer) {
    return @$_ for origin_of($pointer)->{roots} // ();
    my ($base) = base_of($pointer);
    return if $base->{kind} ne 'conditional';
    return map { _known_roots($_) } $base->{then} // $base->{condition}, $base->{else};
}

sub _roots (@pointers) {
    return grep { _is_tracked($_) }
        map { _known_roots($_) } grep { $_->{type} && element_of($_->{type}) } @pointers;
}

# Notes the roots that a pointer of unknown origin may point into.
sub _find_escapes ($w) {
    my ($calls, $accesses) = @{function_effects($w->{item}{function})}{qw(calls accesses)};
    my @unsure = grep { !origin_of($_)->{roots} } map { $_->{pointer} } @$accesses;
    $w->{copied}  = {map { $_ => 1 } _roots(@unsure, stored_pointers($w->{item}{function}{body}))};
    $w->{escaped} = {%{$w->{copied}}, map { $_ => 1 } _roots(map { @{$_->{arguments}} } @$calls)};
    return;
}

# ---- Statements. $is_last says that the function ends after one. ----

sub _statement ($w, $node, $is_last) {
    return $RULE{$node->{kind}}
        && contains($node, $STARTS) ? $RULE{$node->{kind}}->($w, $node, $is_last) : _plain($w, $node);
}

sub _plain ($w, $node) {
    _join($w, $w->{at_switch}) if $w->{at_switch} && any { $_->{kind} eq 'case' } nodes_in($node);
    _use($w, $node, $node);
    push @{$w->{syncs}}, grep { $_->{kind} eq 'return' } nodes_in($node) if @{$w->{pending}};
    my $final = $node->{kind} eq 'block' && $node->{statements}[-1] || $node;
    @{$w}{qw(pending started)} = ([], []) if $final->{kind} eq 'return';
    return;
}

# Adds what is pending, and has started, on another way to this point.
sub _join ($w, $other) {
    $w->{$_} = [uniq @{$w->{$_}}, @{$other->{$_}}] for qw(pending started);
    return;
}

sub _block ($w, $block, $is_last) {
    my @statements = @{$block->{statements}};
    while (my ($at, $statement) = each @statements) {
        my $next = $statements[$at + 1];
        local $w->{previous} = $at ? $statements[$at - 1] : undef;
        _statement($w, $statement, $next ? $next->{kind} eq 'return' : $is_last);
    }
    return if $block == $w->{item}{function}{body};
    my %is_own =
        map { $_->{symbol} => 1 } map { $_->{kind} eq 'declaration' ? @{$_->{statements}} : () } @statements;
    return if !any { $is_own{$_->{root}} } map { @{$_->{gifts}} } @{$w->{pending}};
    push @{$w->{ends}}, $block;
    return _sync($w, 0);
}

sub _if ($w, $node, $is_last) {
    _use($w, $node, $node->{condition});
    local $w->{previous} = undef;
    my (%before, %after) = %{$w}{qw(pending started)};
    for my $arm ($node->{then}, $node->{else}) {
        @{$w}{keys %before} = values %before;
        _statement($w, $arm, $is_last) if $arm;
        $after{$_} = [uniq @{$after{$_} // []}, @{$w->{$_}}] for keys %before;
    }
    return @{$w}{keys %after} = values %after;
}

# The sites of a loop are pending from its start, but for their gifts of data gears that each turn makes afresh.
sub _loop ($w, $loop, $) {
    my @nodes = nodes_in($loop);
    my %is_inner =
        map { $_->{kind} eq 'declare' ? ($_->{symbol} => 1) : $_->{kind} eq 'new' ? ($_ => 1) : () } @nodes;
    delete @is_inner{grep { $_->{kind} eq 'new' } map { nodes_in($_) } $loop->{start} // ()};
    my @earlier;
    for my $node (grep { $_->{kind} eq 'start' } @nodes) {
        my $gifts = $w->{gifts}{$node};
        $w->{is_refused} = 1
            if any { $is_inner{$_->{root}} && (is_local($_->{root}) || $w->{copied}{$_->{root}}) } @$gifts;
        push @earlier, {call => $node->{call}, gifts => [grep { !$is_inner{$_->{root}} } @$gifts]};
    }
    local @{$w}{qw(is_in_loop previous)} = (1, undef);
    $w->{$_} = [@{$w->{$_}}, @earlier] for qw(pending started);
    my %at_head = %{$w}{qw(pending started)};
    local $w->{at_switch} = $loop->{kind} eq 'switch' ? \%at_head : $w->{at_switch};
    _use($w, $loop, grep { $_ } @{$loop}{qw(start condition next)});
    _statement($w, $loop->{body}, 0);
    return @{$w}{keys %at_head} = values %at_head;
}

# If it $is_needed for every pending spawn, a touch would have waited as long.
sub _sync ($w, $is_needed) {
    $w->{is_refused} = 1 if $w->{is_in_loop};
    $w->{holds_back} = 1 if !$is_needed;
    $w->{pending}    = [];
    return;
}

# For a sync that begins a statement.
sub _sync_first ($w, $is_needed) {
    my $site = $w->{previous} && $w->{site_of}{$w->{previous}{operand} // 0};
    $site->{is_last} = 1 if $site;
    return _sync($w, $is_needed);
}

sub _only_reads ($gift) { return $gift->{mode} eq 'in' || $gift->{mode} eq 'read' }

sub _meets ($w, $summary, $gift) {
    my $root = $gift->{root};
    return 0 if is_held_reducer($root);
    my @roots = ($root, $root->{pointee_of} || $w->{escaped}{$root} ? 'anything' : ());
    push @roots, grep { ref && $_->{pointee_of} && !$_->{pointee_of}{parameter}{element} }
        map { values %$_ } @{$summary}{qw(reads writes)}
        if $root->{pointee_of};
    return any {
               $summary->{writes}{$_}
            || $summary->{folds}{$_}
            || $summary->{reads}{$_} && !_only_reads($gift)
    } @roots;
}

# Gives whether what the nodes do needs a sync first. If so, and a statement is named, it begins with one.
sub _use ($w, $statement, @nodes) {
    my @pending = @{$w->{pending}} or return 0;
    my $summary = summary_of($w->{program}, @nodes);
    my @met     = grep {
        any { _meets($w, $summary, $_) }
            @{$_->{gifts}}
    } @pending or return 0;
    push @{$w->{syncs}}, $statement // ();
    _sync_first($w, @met == @pending && !any { $_->{is_part} } map { @{$_->{gifts}} } @met);
    return 1;
}

# ---- Sites ----

sub _conflict ($one, $other) {
    return 0 if $one->{root} != $other->{root} || (all { _only_reads($_) } $one, $other);
    return 0 if all { $_->{mode} =~ /\A(?:read|write)\z/ } $one, $other;
    return $one->{mode} ne $other->{mode} || $one->{mode} !~ /\Areduce/;
}

sub _site ($w, $node, $is_last) {
    my ($call, $gifts) = ($node->{call}, $w->{gifts}{$node});
    my $site = {
        node       => $node,
        call       => $call,
        gifts      => $gifts,
        follows    => $w->{started},
        is_in_loop => $w->{is_in_loop}
    };
    $w->{is_refused} = 1
        if $w->{holds_back} && $call->{verb} eq 'par_goto' || _overlap_in_starter($call, @$gifts);
    push @{$w->{sites}}, $w->{site_of}{$node} = $site;
    $site->{syncs_first} = _use($w, undef, $node) || _follows_conflict($w, $site);
    $site->{is_last}     = $is_last;
    return @{$w}{qw(pending started)} = ([], []) if $node->{kind} eq 'transfer';
    $w->{$_} = [@{$w->{$_}}, $site] for qw(pending started);
    return;
}

# Inside a gear, different parameters are taken not to overlap.
sub _overlap_in_starter ($call, @gifts) {
    my $gear = $call->{target}{gear} // return 0;
    return 0 if !$gear->{definition}{item}{reach}{goes_on};
    while (my $gift = shift @gifts) {
        return 1 if any { _conflict($gift, $_) } @gifts;
    }
    return 0;
}

# A later gear's join waits for this one's tasks too.
sub _may_join ($call) {
    return $call->{verb} eq 'join_goto' if $call->{verb} ne 'goto' || !$call->{target}{gear};
    return $call->{target}{gear}{definition}{item}{reach}{goes_on};
}

sub _follows_conflict ($w, $site) {
    my $must_wait = @{$w->{pending}} && _may_join($site->{call});
    for my $gift (@{$site->{gifts}}) {
        for my $earlier (grep { _conflict($gift, $_) } map { @{$_->{gifts}} } @{$w->{pending}}) {
            if (all { $_->{is_part} } $gift, $earlier) {
                $w->{compared}{$gift->{root}} = 1;
            }
            else { $must_wait = 1 }
        }
    }
    return 0 if !$must_wait;
    _sync_first($w, 0);
    return 1;
}

1;
