package Gears::Backend::Outlining;

# Rewrites a file so that each outermost `par for` is an `iterate` of a gear of its own. The result is Gears
# source again, on the user's lines, so all that is done for an iterated gear is done for the loop. A `par for`
# that is the work of one index, or that a device may run, is left; it is a plain loop.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects       qw(effects_of);
use Gears::Analysis::Loops::Header qw(header_of nest_of);
use Gears::Backend::Outlining::Loop;
use Gears::Front::Text qw(add_prefix add_suffix marker render replace);
use Gears::Front::Tree qw(children nodes_in);

# To the generator these have no body, so a call is a use of the memory: it waits as any touch does.
my $USES = <<'C';

# 1 "<gears stub>"
static __attribute__((used)) void gears_use_nothing(const volatile void *gears_memory) { (void)gears_memory; }
static void __gears_reads(const volatile void *) __attribute__((unused, alias("gears_use_nothing")));
static void __gears_writes(volatile void *) __attribute__((unused, alias("gears_use_nothing")));
C

# Gives the new text, or undef if there is no loop to outline.
sub outlined ($program, @items) {
    $program->parse_bodies(@items);
    @items = grep { $_->{function} && $_->{function}{has_parallel_loops} } @items;
    Gears::Analysis::CallGraph::analyse($program, @items);
    header_of($_) for grep { $_->{is_parallel} } map { nodes_in($_->{function}{body}) } @items;
    my @nests     = map { _nests($_, $_->{function}{body}, []) } grep { !_is_one_index($program, $_) } @items;
    my $on_device = _reached($program, grep { $_->{is_gpu} } @nests);
    @nests = grep { !$on_device->{$_->{item}} } @nests or return;
    my %names;

    for my $nest (@nests) {
        my ($item, $token) = ($nest->{item}, $nest->{headers}[0]{loop}{token});
        my $function = $item->{function};
        replace([$function->{declaration}{device_form}{token}], '__gpu(gears_loops)')
            if _is_translated($item);
        $nest->{function_name} = ($function->{symbol} // $function->{declaration}{gear})->{name};
        my $name = "par_for_in_$nest->{function_name}_$token->{line}";
        $nest->{name} = $name . ($names{$name}++ ? "_$names{$name}" : '');
        add_suffix($item->{tokens}[-1],
            Gears::Backend::Outlining::Loop::outline($program, $nest) . marker($item->{tokens}[-1]));
    }
    my $first = $nests[0]{item}{tokens}[0];
    add_prefix($first, $USES . marker($first));
    return join '', (map { render($_->{tokens}) } $program->unit->items), $program->unit->ending, "\n";
}

sub _is_one_index ($program, $item) {
    return 1 if $item->{reach}{asks_index} || any { $_->{kind} eq 'index' } @{$item->{forms}};
    return !_is_translated($item) && $program->unit->may_reach_device($item);
}

sub _is_translated ($item) {
    my $form = ($item->{function}{declaration} // return 0)->{device_form};
    return $form && $form->{kind} eq 'translated';
}

# A nest is {item, headers, place, is_gpu, is_remote}, with the `declarations` that are in scope there.
sub _nests ($item, $node, $declarations) {
    return _nest($item, $node, $declarations) if $node->{is_parallel};
    my (@visible, @nests) = @$declarations;
    for my $child (children($node)) {
        push @nests,   _nests($item, $child, \@visible) if $child->{kind} !~ /\A(?:variable|number)\z/;
        push @visible, $child                           if $child->{kind} eq 'declaration';
    }
    return @nests;
}

# A place that is not written out may be a device.
sub _nest ($item, $loop, $declarations) {
    my @headers  = nest_of($loop);
    my ($place)  = map { $_->{loop}{place} // () } @headers;
    my @words    = map { ($_->{token}{text}, $_->{name} // ()) } $place ? nodes_in($place) : ();
    my $is_named = any { /\A(?:GEARS_CPU|GEARS_BLOCKING|gears_worker|gears_rank)\z/ } @words;
    my $is_gpu =
        $place && (!$is_named || any { /\AGEARS_(?:GPU|ANY)\z/ } @words) || !$place && _is_translated($item);
    return {
        item         => $item,
        headers      => \@headers,
        declarations => [@$declarations],
        place        => $place,
        is_gpu       => $is_gpu,
        is_remote    => $is_gpu || scalar any { $_ eq 'gears_rank' } @words
    };
}

# The set of the items that these nests' bodies call.
sub _reached ($program, @nests) {
    my (@pending, %is_reached) = map { Gears::Analysis::CallGraph::meaning($program, $_)->{item} // () }
        map { keys %{effects_of($_->{headers}[-1]{loop}{body})->{references}} } @nests;
    while (my $item = pop @pending) {
        push @pending, map { $_->{item} } @{$item->{uses} // []} if !$is_reached{$item}++;
    }
    return \%is_reached;
}

1;
