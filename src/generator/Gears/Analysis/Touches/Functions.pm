package Gears::Analysis::Touches::Functions;

# Decides where the tests of a function's touches go. One that may hand anything on gets them in place. Any
# other stays as it is, so that loops which call it lose nothing, and exposed code calls a *touching copy*.
# Plain C is looked at by name first, so that only what can matter is parsed.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Copying qw(has_state);
use Gears::Front::Survey;
use Gears::Front::Unit;

our @EXPORT_OK = qw(followed_callee is_edited_in_place);

# A second definition cannot have these, or would lose them.
my $BINDS_THE_DEFINITION =
    qr/\A_*(?:target\w*|optimize|section|(?:con|de)structor|alias|weak|visibility|externally_visible|naked|asm)_*\z/;

# The item of the file's function that an expression names, if its body can be followed.
sub followed_callee ($program, $caller, $node) {
    my $name = $node->{kind} eq 'function' ? $node->{symbol}{name} : return;
    my $item = Gears::Analysis::CallGraph::meaning($program, $name)->{item} // return;
    return if !$item->{function} || $item->{error} || !$program->symbol($name, $caller->{position});
    return $item;
}

sub is_edited_in_place ($program, $item) {
    return $item->{is_edited_in_place} //= do {
        my $is_candidate = defined $item->{body} && ($item->{uses_gears} || _candidates($program)->{$item});
        Gears::Analysis::CallGraph::analyse($program, $item) if $is_candidate;
        $is_candidate && $item->{function} && !$item->{error} && _needs_own_tests($program, $item) ? 1 : 0;
    };
}

sub _needs_own_tests ($program, $item) {
    my $reach = $item->{reach};
    return 0 if !$reach->{uses_pointers} || _is_one_index($item);
    return 1
        if $item->{function}{spawns}
        && ($item->{declarations} || $reach->{makes} || ($item->{lifetimes} // {})->{has_claims});
    return 1
        if $reach->{starts} || $reach->{starts_by_call} || $item->{uses_gears} && $reach->{calls_unknown};
    return
           !$item->{declarations}
        && _candidates($program)->{$item}
        && (has_state($item) || _has_context($program, $item));
}

# An index of a loop starts nothing.
sub _is_one_index ($item) {
    return any { $_->{kind} eq 'index' } @{$item->{forms}} if !$item->{reach}{starts};
    return 0;
}

# Whether pragmas or attributes apply to the function where it stands, and would not to a copy.
sub _has_context ($program, $item) {
    my $unit = $program->unit;
    return 1
        if $unit->changes_target || $unit->packs && any { $_ eq 'struct' || $_ eq 'union' } _names_in($item);
    my @heads = map { @{$_->{tokens}}[0 .. ($_->{body} // @{$_->{tokens}}) - 1] }
        map { $unit->items_declaring($_) } @{$item->{names}};
    return (any { index($_->{text}, '__a') == 0 } @heads) && any { $_->{text} =~ $BINDS_THE_DEFINITION }
        @heads;
}

sub _candidates ($program) { return $program->{touching_candidates} //= _find_candidates($program) }

# The set of functions that, to judge by the names in them, may start a task, or may be called from one that does
# and be unfit to copy.
sub _find_candidates ($program) {
    my @functions = grep { defined $_->{body} && !$_->{tokens}[0]{system} } $program->unit->items;
    my %named     = map  { $_->{names}[0] => $_ } grep { !@{$_->{gears}} && @{$_->{names}} } @functions
        or return {};
    my (%users, %callers, %callees);
    for my $item (@functions) {
        for my $name (_names_in($item)) {
            push @{$users{$name}},     $item;
            push @{$callees{$item}},   my $callee = $named{$name} // next;
            push @{$callers{$callee}}, $item;
        }
    }
    my @words      = grep { $_ eq 'par' || Gears::Analysis::CallGraph::is_starting_call($_) } keys %users;
    my @above      = _closure(\%callers, map { @$_ } @users{@words});
    my @below      = _closure(\%callees, @above, grep { $_->{uses_gears} } @functions);
    my %has_static = map { $_ => 1 } @{$users{static} // []};
    return {map { $_ => 1 } @above, grep { $has_static{$_} || _has_context($program, $_) } @below};
}

sub _names_in ($item) {
    my $folded = Gears::Front::Unit::folded_body($item);
    return uniq $folded =~ /[\w\$\\\x80-\xff]+/ga if defined $folded;
    return uniq map { $_->{text} } @{$item->{tokens}}[$item->{body} .. $#{$item->{tokens}}];
}

sub _closure ($edges, @pending) {
    my (@found, %is_found);
    while (my $item = pop @pending) {
        next if $is_found{$item}++;
        push @found,   $item;
        push @pending, @{$edges->{$item} // []};
    }
    return @found;
}

1;
