package Gears::Backend::C::Folds::Loop;

# Writes a gear's gears_loop, and what its stubs need for the reducers that it implies (see Analysis::Reducers).

use Gears::Front::Pragmas;

use List::Util qw(any max sum0);

use Gears::Analysis::Check::Sharing qw(shared_write);
use Gears::Analysis::Effects        qw(function_effects);
use Gears::Analysis::Sharing        qw(sharing_of);
use Gears::Backend::C::Signature    qw(argument_type value_member);
use Gears::Front::Diagnostic        qw(place_of);
use Gears::Front::Text              qw(c_string);
use Gears::Front::Tree              qw(contains);

# The fewest indices that make a block's own cost small, if each is plain arithmetic or calls <math.h>.
my %LEAST_BLOCK = (plain => 512, calls => 64, loops => 1);

# ---- The stubs ----

sub _usual (@reducers) {
    return sprintf '%#xul', sum0 map { $_->{is_usual} ? 1 << $_->{view} : 0 } @reducers;
}

# The test that a row has other copies than its fastest loop expects, or needs atomics.
sub is_unusual (@reducers) {
    return 'gears_span->copied_folds != ' . _usual(@reducers) . ' || gears_span->atomic_folds';
}

# The lines that set the hidden arguments, but for the views in %$is_given, and the pointers to copies. $form is `once` for a run without
# a row, `usual` for a row that is not unusual, or `any`.
sub fetched ($form, $is_given, @reducers) {
    my $atomic   = $form eq 'any' ? 'gears_span.is_alone ? 0 : gears_span.atomic_folds' : 0;
    my @pointers = map { _swapped($form, $_) }
        grep { $_->{root}{given_as} && $_->{members} } $form eq 'once' ? () : @reducers;
    return @pointers, "const unsigned long gears_atomic = $atomic;", map {
        my $copy =
            $form eq 'any'
            ? "gears_span.copied_folds >> $_->{view} & 1 ? gears_in->data[$_->{view}].address : "
            : '';
        "void *const gears_data_$_->{view} = $copy(void *)&$_->{root}{name};"
    } grep { $_->{is_global} && !$is_given->{$_->{view}} } @reducers;
}

sub _swapped ($form, $reducer) {
    my ($view, $pointer) = ($reducer->{view}, 'gears_values.' . value_member($reducer->{root}{given_as}));
    return "if (gears_span.copied_folds >> $view & 1) $pointer = gears_in->data[$view].address;"
        if $form eq 'any';
    return $reducer->{is_usual} ? "$pointer = gears_data_$view;" : ();
}

# ---- The gears_loop ----

# Gives {code, members}: the C, and the member of the gears_gear; or nothing. $plan is the stub's.
sub description ($file, $item, $plan) {
    my ($name, @reducers) = ($plan->{name}, @{$item->{inferred} // return});
    my $fault = shared_write($file->{program}, $item);
    return if !@reducers && !$fault && !@{$plan->{reducers}};
    my @members = '.least_block = ' . $LEAST_BLOCK{_weight(sharing_of($file->{program}, $item))};
    push @members, '.shared_write = ' . c_string(place_of($fault->{token}) . " $fault->{message}") if $fault;
    my @lines;
    if (@reducers) {
        my @survey = _survey($plan, @reducers);
        push @lines, (map { _reduction($plan, $_) } grep { $_->{members} } @reducers), @survey,
            "static const gears_fold gears_folds_${name}[] = {"
            . join(', ', map { _fold($plan, $_) } @reducers) . '};';
        push @members, ".folds = gears_folds_$name, .fold_count = " . @reducers,
            ".usual_copies = " . _usual(@reducers),
            @survey ? ".survey = gears_survey_$name" : ();
    }
    push @lines, "static const gears_loop gears_loop_of_$name = {" . join(', ', @members) . '};';
    return {code => join("\n", @lines, ''), members => [".loop = &gears_loop_of_$name"]};
}

sub _weight ($sharing) {
    my @items   = map { $_->{item} } values %{$sharing->{functions}};
    my @effects = map { function_effects($_->{function}) } @items;
    return 'loops' if any { $_->{reach}{calls_unknown} || $_->{reach}{calls_library} } @items;
    return 'loops' if any { contains($_->{function}{body}, qr/\A(?:for|do|label)\z/) } @items;
    return 'loops' if any {
        my $item = $_;
        any { $_->{item} == $item } @{$item->{uses} // []}
    } @items;
    return (
        any { ($_->{name} // '') =~ /exp|log|pow|sin|cos|tan|erf|gamma|cbrt|hypot|fmod|\A[jy][01n]/ }
        map { @{$_->{calls}} } @effects
    ) ? 'calls' : 'plain';
}

sub _reduction_name ($plan, $reducer) { return "gears_reduction_$reducer->{view}_of_$plan->{name}" }

sub _fold ($plan, $reducer) {
    my ($name, $pointer) = ($reducer->{root}{name}, $reducer->{members} && $reducer->{root}{given_as});
    my @members = (
        ".view = $reducer->{view}",
        $reducer->{lacks_atomics} ? '.lacks_atomics = 1'                                : (),
        $reducer->{is_global}     ? ".memory = {(void *)&$name, sizeof $name}"          : (),
        $reducer->{members}       ? '.reduction = &' . _reduction_name($plan, $reducer) : (),
    );
    push @members, ".pointer = $pointer->{number}",
        ".memory = {0, $reducer->{length} * sizeof *(" . argument_type($plan->{signature}, $pointer) . ')0}'
        if $pointer;
    return '{' . join(', ', @members) . '}';
}

# The C for the size of what a reducer's members lie in, and for an lvalue of that type.
sub _element ($plan, $reducer) {
    my ($symbol, $members) = ($reducer->{root}{symbol}, $reducer->{members});
    return "sizeof($members->[0]{type}{name})"
        . (defined $members->[0]{index} ? ' * ' . (1 + max map { $_->{index} } @$members) : '')
        if $members->[0]{path} eq '';
    my ($type, $lvalue) = ($symbol->{type}, $symbol->{name});
    my $parameter = $reducer->{root}{given_as} || $symbol->{parameter};
    ($type, $lvalue) = ($parameter->{type}{to}, '*(' . argument_type($plan->{signature}, $parameter) . ')0')
        if $parameter;
    ($type, $lvalue) = ($type->{of}, "*$lvalue") while $type->{of};
    return "sizeof($lvalue)", "($lvalue)";
}

sub _reduction ($plan, $reducer) {
    my ($size, $lvalue) = _element($plan, $reducer);
    my @members = map {
        my $number = "sizeof($_->{type}{name})";
        +{
            %$_,
            offset => $lvalue
            ? "__builtin_offsetof(__typeof__$lvalue, " . substr($_->{path}, 1) . ')'
            : ($_->{index} // 0) . " * $number",
            count => $lvalue ? "sizeof $lvalue$_->{path} / ($number)" : 1
        }
    } @{$reducer->{members}};
    require Gears::Backend::C::Folds::Reductions;
    return Gears::Backend::C::Folds::Reductions::of_members(_reduction_name($plan, $reducer), $size,
        @members);
}

sub _survey ($plan, @reducers) {
    require Gears::Backend::C::Loops::Launch;
    my $launch = {%{$plan}{qw(name signature is_sized)}};
    my $spell  = Gears::Backend::C::Loops::Launch::speller($launch);
    my @lines  = map { _surveyed($plan, $_, $spell) } @reducers or return;
    return Gears::Backend::C::Loops::Launch::function(
        $launch,
        survey => 'unsigned long',
        'size_t *gears_only',
        'unsigned long gears_own = 0;', '(void)gears_only;', @lines, 'return gears_own;'
    );
}

sub _surveyed ($plan, $reducer, $spell) {
    my ($view, $own, $span, @lines) = @{$reducer}{qw(view own span)};
    push @lines,
          'if '
        . Gears::Backend::C::Loops::Footprints::c_condition($own, $spell)
        . " gears_own |= 1ul << $view;"
        if $own;
    return @lines if !$span || !$reducer->{members};
    my ($size) = _element($plan, $reducer);
    my @ends   = @{$span->{ends}};
    my $values = Gears::Backend::C::Loops::Footprints::c_values($span->{condition}, $spell,
        map { ("gears_ends[$_]" => $ends[$_]) } keys @ends);
    my @tests = map { "(size_t)gears_ends[$_] / ($size) == (size_t)gears_ends[0] / ($size)" } 1 .. $#ends;
    return @lines, '{ long gears_ends[' . @ends . '] = {0}; if (' . join(' && ', $values, @tests) . ')',
        "    gears_only[$view] = (size_t)gears_ends[0] / ($size); }";
}

1;
