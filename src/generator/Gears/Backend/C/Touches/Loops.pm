package Gears::Backend::C::Touches::Loops;

# Makes a loop that hands nothing on pay for its touches once. It is versioned on a test, made before it starts,
# that none of them could have to wait. Each touch gains:
#   flags    constants, any of which says that it needs no test of its own
#   window   a variable that holds the addresses which the runtime last found to need no wait

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(all any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects qw(effects_of);
use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions qw(NEVER all_of);
use Gears::Analysis::Touches                qw(may_be_wrapped);
use Gears::Backend::C::Loops::Footprints    qw(c_values);
use Gears::Backend::C::Loops::Versions      qw(add_condition can_version);
use Gears::Front::Text                      qw(site wrap);
use Gears::Front::Tree                      qw(last_of);

our @EXPORT_OK = qw(version_loops);

my $IS_IDLE = '!gears_has_handed_on()';

sub version_loops ($self, @touches) {
    $_->{loops} = [grep { can_version($self->{tokens}, $_) } @{$_->{loops}}] for @touches;
    for my $group (_by_loop(0, grep { @{$_->{loops}} } @touches)) {
        my ($loop, @inside) = @$group;
        _add_windows($self, $loop, grep { $_->{access} } @inside);
        next if _version($self, $loop, @inside);
        _version($self, @$_) for _by_loop(-1, grep { @{$_->{loops}} > 1 } @inside);
    }
    return;
}

# Gives [loop, its touches...] for each outermost (0) or innermost (-1) loop.
sub _by_loop ($end, @touches) {
    my (%group, @groups);
    for my $touch (@touches) {
        my $loop = $touch->{loops}[$end];
        push @groups, $group{$loop} = [$loop] if !$group{$loop};
        push @{$group{$loop}}, $touch;
    }
    return @groups;
}

sub _add_windows ($self, $loop, @touches) {
    return if !@touches;
    $_->{window} = 'gears_window_' . ++$self->{names} for @touches;
    my $windows = join ', ', map { "$_->{window} __attribute__((unused)) = {0, 0}" } @touches;
    return wrap($self->{tokens}, $loop->{first}, last_of($loop), "{ gears_window $windows; ", ' }');
}

# Gives whether each touch has a test of its own before the loop. If not, the test is that nothing is outstanding.
sub _version ($self, $loop, @touches) {
    my $program = $self->{file}{program};
    my $region =
        $loop->{kind} eq 'for' && Gears::Analysis::Footprints->of_loop($program, $self->{item}, $loop);
    my @found      = map { $region && _accesses($region, $_) } @touches;
    my @accesses   = map { @{$_ || []} } @found;
    my $is_covered = (all { $_ } @found) && all { $_->{base} } @accesses;
    @accesses = grep {
        $_->{base} && (!$_->{base}{is_object} || may_be_wrapped($program, $self->{item}, $_->{base}{symbol}))
    } @accesses;
    $is_covered &&= all { !$_->{base}{is_object} || $_->{base}{is_named} } @accesses;
    my @waits     = _has_no_output($self, $loop) ? map      { _wait($region, $_) } @accesses : ();
    my @tests     = $is_covered                  ? uniq map { _test($region, $_) } @accesses : $IS_IDLE;
    my $condition = join ' ',
        "$IS_IDLE || __extension__ ({ __attribute__((unused)) long gears_low = 0, gears_end = 0;",
        uniq(@waits), join(' && ', 1, @tests) . '; })';
    my $flag = add_condition($self->{tokens}, $loop, $condition,
        $is_covered && @waits == @accesses ? undef : $IS_IDLE);
    push @{$_->{flags}}, $flag for @touches;
    return $is_covered;
}

# The accesses of Footprints that a touch stands for, or nothing if they are not known.
sub _accesses ($region, $touch) {
    my $call = $touch->{call};
    return 0 if $call && !$region->is_whole || !$region->is_known;
    my @accesses =
        $call
        ? grep { ($_->{calls}[0] // $_->{node} // 0) == $call } $region->accesses
        : grep { !@{$_->{calls}} && ($_->{node} // 0) == $touch->{access}{node} }
        $region->accesses_at($touch->{token});
    return @accesses ? \@accesses : 0;
}

# A loop that prints each result as it comes must not wait for them all first.
sub _has_no_output ($self, $loop) {
    my @facts = map { Gears::Analysis::CallGraph::of_call($self->{file}{program}, $_->{name}) }
        @{effects_of($loop)->{calls}};
    return !any { $_->{calls_library} || $_->{calls_unknown} } @facts;
}

sub _address ($base) {
    return '(size_t)' . ($base->{is_object} ? '&' : '') . join '.', $base->{symbol}{name},
        @{$base->{path} // []};
}

sub _arguments ($access) {
    return
          '(const void *)('
        . _address($access->{base})
        . ' + (size_t)gears_low), (size_t)(gears_end - gears_low), '
        . _writes($access);
}

sub _writes ($access) { return $access->{is_write} || $access->{is_lost} ? 1 : 0 }

sub _wait ($region, $access) {
    my ($low, $end, $condition) = $region->span($access) or return;
    $condition = all_of($condition, $region->touches_all($access));
    return if $condition == NEVER;
    return
          'if ('
        . c_values($condition, undef, gears_low => $low, gears_end => $end)
        . ' && gears_low < gears_end) '
        . '{ static const gears_site gears_touch_site = {'
        . site($access->{node}{token}) . '}; '
        . '(void)gears_touch('
        . _arguments($access)
        . ', &gears_touch_site); }';
}

sub _test ($region, $access) {
    my $whole =
          'gears_is_settled((const void *)'
        . _address($access->{base})
        . ', (size_t)-1, '
        . _writes($access) . ')';
    my ($low, $end, $condition) = $region->span($access) or return $whole;
    return
          '('
        . c_values($condition, undef, gears_low => $low, gears_end => $end)
        . ' ? gears_end <= gears_low || gears_is_settled('
        . _arguments($access)
        . ") : $whole)";
}

1;
