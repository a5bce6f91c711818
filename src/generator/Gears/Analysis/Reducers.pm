package Gears::Analysis::Reducers;

# The reducers that an iterated gear implies: each root that Sharing finds folded, with what a launch needs to
# choose how it is folded. A reducer has the fields that Sharing gives, and:
#   view           its bit; see gears_fold
#   is_global      it is a variable that may have copies. Then `mentions` has each {item, node} that names it
#   functions      those that lead from the gear to its sites and mentions, as in Sharing
#   lacks_atomics  one of those cannot be copied, or the processor has no atomics for its type
#   own            the condition (see Footprints) that each index has its own elements, if it can hold
#   span           {condition, ends}: the first and last byte of each site, if all indices have the same
#   is_usual       it is expected to have copies

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Copying          qw(can_be_copied);
use Gears::Analysis::Sharing          qw(sharing_of);
use Gears::Front::Semantics::Problems qw(problem_of);
use Gears::Front::Semantics::Types    qw(innermost length_of);
use Gears::Front::Survey;

our @EXPORT_OK = qw(inferred_reducers);

my $MOST_VIEWS = 64;
my $MOST_ENDS  = 32;

sub inferred_reducers ($program, $item) {
    Gears::Analysis::CallGraph::analyse($program, $item) if !$item->{reach};
    return
        if !Gears::Analysis::CallGraph::can_iterate($item)
        || !Gears::Front::Survey::may_be_iterated($program, $item->{function}{declaration}{gear});
    my $sharing = sharing_of($program, $item);
    return @{$sharing->{reducers} //= [_reducers($program, $item, $sharing)]};
}

sub _reducers ($program, $item, $sharing) {
    my $next = @{$item->{function}{declaration}{signature}{data}};
    my @reducers;
    for my $reducer (map { +{%$_} } @{$sharing->{folded}}) {
        my $parameter = $reducer->{root}{kind} eq 'parameter' && $reducer->{root}{symbol}{parameter};
        next if $sharing->{uses_index} && !_add_footprints($program, $item, $reducer);
        _add_functions($sharing, $item, $reducer);
        next if $reducer->{lacks_atomics} && all { $_->{is_locked} } @{$reducer->{sites}};
        delete $reducer->{members}
            if !$parameter && $next >= $MOST_VIEWS - 1 || !_can_be_described($reducer, $item);
        $reducer->{view} = $parameter ? $parameter->{slot} : $next < $MOST_VIEWS ? $next++ : $MOST_VIEWS - 1;
        $reducer->{is_global} = $reducer->{root}{kind} eq 'static' && $reducer->{members};
        $reducer->{is_usual}  = $reducer->{members} && $reducer->{is_shared} && $sharing->{uses_index};
        push @reducers, $reducer;
    }
    return @reducers;
}

sub _can_be_described ($reducer, $item) {
    my $root = $reducer->{root};
    return $reducer->{can_be_edited} && _is_whole_above($root->{symbol}, $item) if $root->{kind} eq 'static';
    my $parameter = $root->{given_as} || $root->{symbol}{parameter} or return 0;
    return !$parameter->{body_type}   || innermost($parameter->{body_type}{to})->{rank};
}

# Whether the gear's description can take the size of a variable.
sub _is_whole_above ($symbol, $item) {
    my $has_size = !$symbol->{type}{of};
    problem_of(sub { $has_size ||= length_of($symbol->{type}) });
    return $has_size && $symbol->{item} && $symbol->{item}{position} < $item->{position};
}

sub _add_functions ($sharing, $item, $reducer) {
    my @functions = @{$sharing->{functions}}{sort { $a <=> $b } keys %{$sharing->{functions}}};
    my %callers;
    for my $function (@functions) {
        push @{$callers{$_->{item}}}, $function->{item} for values %{$function->{calls}};
        push @{$reducer->{mentions}}, map { +{item => $function->{item}, node => $_->{node}} }
            grep { $_->{root} == $reducer->{root} } values %{$function->{mentions}};
    }
    my (@pending, %leads) = map { $_->{item} } @{$reducer->{sites}},
        $reducer->{members} ? @{$reducer->{mentions}} : ();
    while (my $callee = pop @pending) {
        push @pending, @{$callers{$callee} // []} if !$leads{$callee}++;
    }
    $reducer->{functions} = [grep { $leads{$_->{item}} } @functions];
    $reducer->{can_be_edited} =
        all { $_->{item} == $item || can_be_copied($_->{item}) } @{$reducer->{functions}};
    return $reducer->{lacks_atomics} = !$reducer->{can_be_edited}
        || any { $_->{type}{is_extension} || $_->{type}{size} > 8 || _is_packed($_) }
        map { $_->{node} } @{$reducer->{sites}};
}

sub _is_packed ($node) {
    return _is_packed($node->{left}) if $node->{kind} eq 'element' && $node->{left}{type}{of};
    return 0                         if $node->{kind} ne 'member';
    return (any { $_->{is_packed} } $node->{operand}{type}{record} // (), @{$node->{path}})
        || _is_packed($node->{operand});
}

sub _is_base_of ($root, $base) {
    my $symbol = $base->{symbol};
    return $symbol == $root->{symbol} if $root->{kind} eq 'parameter';
    return $base->{is_object} && $symbol->{name} eq $root->{name} if $root->{kind} eq 'static';
    return !$base->{is_object} && join('.', $symbol->{name}, @{$base->{path} // []}) eq $root->{name};
}

# Gives false for a pointer in memory that the index steps through, which Footprints does not follow.
sub _add_footprints ($program, $item, $reducer) {
    my ($root, $sites) = @{$reducer}{qw(root sites)};
    my $is_fixed = !$reducer->{is_read} && all { $_->{is_shared} } @$sites;
    return 1 if $reducer->{is_shared} && !($is_fixed && $reducer->{members});
    require Gears::Analysis::Footprints;
    my $footprints = Gears::Analysis::Footprints->of_gear($program, $item);
    my %is_site    = map  { $_->{write} => 1 } @$sites;
    my @accesses   = grep { $_->{base} ? _is_base_of($root, $_->{base}) : $is_site{$_->{write} // ''} }
        $footprints->accesses;
    @accesses = grep { $_->{is_lost} || $is_site{$_->{write} // ''} } @accesses;
    my $found = uniq map { $_->{write} // () } @accesses;

    if ($found < keys %is_site || any { !$_->{base} || !$_->{offset} } @accesses) {
        return 0 if $root->{kind} eq 'behind' && !$reducer->{is_shared} && !any { $_->{base} } @accesses;
        return $reducer->{is_shared} = 1;
    }
    _add_span($footprints, $reducer, @accesses)      if $is_fixed;
    _add_ownership($footprints, $reducer, @accesses) if !$reducer->{is_shared};
    return 1;
}

sub _add_span ($footprints, $reducer, @accesses) {
    my (@conditions, %ends);
    for my $access (@accesses) {
        my ($low, $end, $condition) = $footprints->span($access) or return;
        push @conditions, $condition;
        $ends{Gears::Analysis::Footprints::Polynomials::key_of($_)} = $_
            for map { $footprints->for_launch($_) } $low,
            Gears::Analysis::Footprints::Polynomials::plus($end, -1);
    }
    return if keys %ends > $MOST_ENDS;
    my $condition = $footprints->for_launch(Gears::Analysis::Footprints::Conditions::all_of(@conditions));
    return $reducer->{span} = {condition => $condition, ends => [@ends{sort keys %ends}]};
}

# A fold whose subscript leaves out one of the gear's dimensions, such as a row's sum, is seldom an index's own.
sub _add_ownership ($footprints, $reducer, @accesses) {
    require Gears::Analysis::Footprints::Ownership;
    my @dimensions = $footprints->dimensions;
    my $own        = $footprints->for_launch(
        Gears::Analysis::Footprints::Ownership::ownership([map { $_->{atom} } @dimensions], @accesses));
    return $reducer->{is_shared} = 1 if $own == Gears::Analysis::Footprints::Conditions::any_of();
    my (undef, @terms) = Gears::Analysis::Footprints::Strides::linear_form($accesses[0]{offset});
    my %is_in_subscript = map { $_->[0] => 1 } @terms;
    $reducer->{own} = $own;
    return $reducer->{is_shared} = !(all { $_->{is_shared} } @{$reducer->{sites}})
        && any { $_->{is_used} && !$is_in_subscript{$_->{atom}} } @dimensions;
}

1;
