package Gears::Analysis::Sharing;

# What the indices of a gear do to the memory that they share. The result is a hash:
#   uses_index
#   accesses   those of Sharing::Walk, one for each target, with its {root, path, offset}, the `item` that it is
#              in, and the `fold` that it is part of. One `is_shared` if every index has the same address, and
#              `is_locked` if a lock may be held
#   folded     the roots, other than `reduce` parameters, that it folds into, each a hash:
#     root       see Sharing::Expressions
#     sites      the accesses that fold
#     members    {path, operator, type, index} for each, if the gear does no more than read the root's other
#                members, so that a copy would serve. There is an index if constant subscripts tell them apart
#     is_read    it does that, or more
#     length     for a parameter with no mode: how many elements it surely has, if they cover all that is touched
#     is_shared  no launch could show that each index has its own elements
#   functions  by position, {item, calls, mentions} for the gear and each function that it runs

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any max uniq);

use Gears::Analysis::Effects         qw(function_effects);
use Gears::Analysis::Folds           qw(fold_of);
use Gears::Analysis::Sharing::Values qw(LOADED OPAQUE SINGLES_OUT VARIES targets_of);
use Gears::Analysis::Sharing::Walk;
use Gears::Front::Semantics::Types    qw(innermost length_of named_members);
use Gears::Front::Semantics::Problems qw(problem_of);

our @EXPORT_OK = qw(sharing_of paths_meet is_reducer);

sub sharing_of ($program, $item) {
    return $item->{sharing} //= do {
        $program->parse_body($item);
        my $gear    = Gears::Analysis::Sharing::Walk->of_gear($program, $item);
        my $sharing = {uses_index => $gear->{uses_index}, accesses => [], functions => {}, synchronised => 0};
        _collect($sharing, $gear, 0, {});
        my (%of_root, @roots);
        for my $access (@{$sharing->{accesses}}) {
            $access->{is_locked} = $access->{synchronised}
                && ($access->{synchronised} < $sharing->{synchronised} || $sharing->{cleans_up});
            my $root = $access->{root} // next;
            push @roots,             $root if !$of_root{$root};
            push @{$of_root{$root}}, $access;
        }
        $sharing->{of_root} = \%of_root;
        $sharing->{folded}  = [map { _folded($_, @{$of_root{$_}}) } grep { !is_reducer($_) } @roots];
        $sharing;
    };
}

sub is_reducer ($root) { return $root->{kind} eq 'parameter' && $root->{symbol}{parameter}{mode} eq 'reduce' }

# An instance is listed again if it is met under a weaker guard. Met again, it may still take a lock.
sub _collect ($sharing, $instance, $guard, $seen) {
    my ($item, $before) = ($instance->{item}, $sharing->{synchronised});
    return $sharing->{synchronised} += $instance->{synchronises} // 0 if $seen->{"$instance $guard"}++;
    my $function = $sharing->{functions}{$item->{position}} //= {item => $item, calls => {}, mentions => {}};
    @{$function->{mentions}}{keys %{$instance->{mentions}}} = values %{$instance->{mentions}}
        if $instance->{mentions};
    $sharing->{cleans_up} ||= function_effects($item->{function})->{facts}{cleans_up};
    my @events = @{$instance->{events}};
    my %fold   = map {
        my $fold = $_;
        map { $_ => $fold } @{$fold->{again}}
        }
        map { $_->{write} && !$_->{is_unseen} ? fold_of($_->{write}) // () : () } @events;
    for my $event (@events) {
        my $inner = max($guard, $event->{guard});
        if    ($event->{synchronises}) { $sharing->{synchronised}++ }
        elsif (my $callee = $event->{instance}) {
            $function->{calls}{$event->{call}} = {node => $event->{call}, item => $callee->{item}};
            _collect($sharing, $callee, $inner, $seen);
        }
        else {
            my $fold =
                  $event->{is_unseen} ? undef
                : $event->{write}     ? fold_of($event->{write})
                :                       $fold{$event->{node}};
            _add($sharing, {%$event, item => $item, guard => $inner, fold => $fold});
        }
    }
    return $instance->{synchronises} = $sharing->{synchronised} > $before ? 1 : 0;
}

sub _add ($sharing, $access) {
    my @targets = targets_of($access->{address});
    $access->{synchronised} = $sharing->{synchronised};
    $access->{is_shared}    = !($access->{address}{by} & VARIES);
    $access->{is_sure}      = @targets == 1;
    @targets                = grep { $_->{root}{kind} ne 'cell' } @targets;
    return push @{$sharing->{accesses}}, @targets ? map { +{%$access, %$_} } @targets : $access;
}

# Whether one is the other, or a member of it.
sub paths_meet ($one, $other) { return index("$one.", "$other.") == 0 || index("$other.", "$one.") == 0 }

# Where the gear also reads or writes a member, indices presumably have their own elements of it. Then only a
# fold at an address that they all share counts.
sub _folded ($root, @accesses) {
    my @folds = grep     { $_->{fold} && $_->{write} } @accesses or return;
    my @other = grep     { !$_->{fold} } @accesses;
    my @used  = uniq map { $_->{path} } grep { !$_->{is_unseen} || $_->{write} } @other;
    my @sites = grep {
        my $path = $_->{path};
        !(any { paths_meet($path, $_) } @used)
            || $_->{is_shared}
            && !$_->{is_locked}
            && $_->{guard} < SINGLES_OUT
    } @folds or return;
    my $may_copy = @sites == @folds && !any { _bars_copies($_, \@sites) } @other;
    $may_copy &&= !any { $_->{is_locked} } @sites if $root->{kind} ne 'parameter';
    my $length = $root->{kind} eq 'behind' && _length_behind($root, @accesses);
    $may_copy &&= $length if $root->{kind} eq 'behind';
    return {
        root      => $root,
        sites     => \@sites,
        is_read   => scalar @other,
        length    => $length,
        members   => $may_copy ? scalar _members($root, @sites) : undef,
        is_shared =>
            any { $_->{is_shared} && $_->{guard} < SINGLES_OUT || $_->{address}{by} & (LOADED | OPAQUE) }
            @sites
    };
}

sub _bars_copies ($access, $sites) {
    return
           $access->{write}
        || $access->{is_unseen}
        || any { paths_meet($access->{path}, $_->{path}) } @$sites;
}

sub _length_behind ($root, @accesses) {
    my $type = $root->{given_as} && $root->{given_as}{type}{to};
    return 0 if !$type || $type->{of} || any { ($_->{offset} // -1) < 0 } @accesses;
    return 1 + max map { $_->{offset} } @accesses;
}

sub _is_alike (@folds) {
    return 1 == uniq map { "$_->{operator} $_->{type}{name}" } @folds;
}

sub _members ($root, @sites) {
    my $type = ($root->{given_as} || $root->{symbol})->{type};
    my $top  = $root->{kind} eq 'static' ? $type : $type->{to};
    return if any { !_is_number_at(innermost($top), $_) } @sites;
    my $members = _grouped(0, @sites);
    return $members if $members || $top->{kind} eq 'array' && $root->{kind} eq 'parameter';
    return          if any { !$_->{is_shared} || ($_->{offset} // -1) < 0 || $_->{path} ne '' } @sites;
    return _grouped(1, @sites);
}

sub _grouped ($by_index, @sites) {
    my %folds;
    push @{$folds{$by_index ? $_->{offset} : $_->{path}}}, $_->{fold} for @sites;
    return if !all { _is_alike(@$_) } values %folds;
    return [
        map { +{%{$folds{$_}[0]}{qw(operator type)}, $by_index ? (index => $_, path => '') : (path => $_)} }
        sort keys %folds
    ];
}

# Whether the site's path leads to numbers of the type that it folds, which the runtime has arithmetic for.
sub _is_number_at ($type, $site) {
    my (undef, @names) = split /\./, $site->{path};
    for my $name (@names) {
        my $path = !$type->{of} && (named_members($type) // {})->{$name} or return 0;
        return 0 if $type->{record}{is_packed} || $type->{record}{problem};
        $type = $path->[-1]{type};
        my $length = !$type->{of};
        problem_of(sub { $length ||= length_of($type) });
        return 0 if !$length;
    }
    $type = innermost($type);
    return $type->{rank} && !$type->{is_extension} && $type->{name} eq $site->{node}{type}{name};
}

1;
