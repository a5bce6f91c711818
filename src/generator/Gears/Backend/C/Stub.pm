package Gears::Backend::C::Stub;

# Writes the functions through which the runtime runs a gear: the stub, which fetches its arguments from the
# context, and the row stub, which also holds the loop of `iterate`.

use Gears::Front::Pragmas;

use Gears::Analysis::CallGraph;
use Gears::Analysis::Effects       qw(function_effects);
use Gears::Backend::C::Signature   qw(argument_type parameter_name value_member values_type);
use Gears::Backend::C::Type        qw(spell);
use Gears::Front::Semantics::Types qw(is_void);
use Gears::Front::Survey;
use Gears::Front::Text qw(stub_marker);

my $MOST_FLATTENED_TOKENS = 5000;
my $MOST_UNROLLED_TOKENS  = 100;
my $UNROLLED              = 4;
my $LARGEST_INT           = '0x7fffffff';

# Decides how a gear is compiled. The other functions here take the result.
sub plan ($file, $declaration) {
    my ($gear,  $item)    = @{$declaration}{qw(gear item)};
    my ($reach, $options) = ($item->{reach}, $file->{options});
    my $plan = {
        %{$declaration}{qw(signature)},
        name      => $gear->{name},
        options   => $options,
        is_direct => $item->{recursion},
        indexed   => {},
        counted   => {},
        hidden    => $item->{hidden_parameters} // []
    };
    for my $form (@{$item->{forms}}) {
        $plan->{may_fail}                        = 1 if $form->{kind} eq 'fail';
        $plan->{counted}{$form->{counted}{name}} = 1 if $form->{counted};
        $plan->{spanned}{$form->{counted}{name}} = 1 if $form->{counted} && ($form->{rank} // 0) > 1;
        $plan->{indexed}{$_} = 1 for $form->{kind} eq 'index' ? $form->{dimension} // (0 .. 2) : ();
    }
    $plan->{is_sized} = {map { $_->{number} => _has_size($file, $item, $_) } @{$plan->{signature}{data}}};
    $plan->{has_rows} = Gears::Analysis::CallGraph::can_iterate($item)
        && Gears::Front::Survey::may_be_iterated($file->{program}, $gear);
    $plan->{asks_index} = $reach->{asks_index};
    $plan->{checks}     = $item->{checks};
    $plan->{checking}   = 2;
    $plan->{stores_index} =
           $reach->{asks_index}
        || $reach->{calls_unknown}
        || $item->{unwinds} && ($reach->{makes} || $item->{checks} && !$plan->{indexed}{0});
    $plan->{is_inlined} =
           $plan->{has_rows}
        && $options->{optimize}
        && ($plan->{indexed}{0} || $plan->{checks} || $item->{inferred})
        && !$reach->{resists_inlining}
        && !$file->{changes_target}
        && !grep { /inline|target|optimize|sanitize|cold|section|naked/ }
        map { @{$_->{names}} } @{$declaration->{attributes}};
    $plan->{is_vector} =
        $plan->{is_inlined} && $plan->{indexed}{0} && !grep { $reach->{$_} }
        qw(asks_index calls_unknown calls_library starts waits);
    $plan->{is_flat} = ($plan->{is_vector} || $plan->{is_inlined} && $item->{copies})
        && Gears::Analysis::CallGraph::weight($item) < $MOST_FLATTENED_TOKENS;
    $plan->{is_unrolled} = _is_unrolled($plan, $item);
    $plan->{reducers}    = [grep { $_->{mode} eq 'reduce' && !$_->{is_passed} } @{$plan->{signature}{data}}];
    $plan->{inferred}    = $item->{inferred} // [];
    $plan->{folding}     = 'usual';
    $plan->{loop} = Gears::Backend::C::Folds::Loop::description($file, $item, $plan) if $item->{inferred};
    $plan->{is_independent} =
           $plan->{is_vector}
        && !(() = _private_views($plan))
        && !$reach->{has_private_memory}
        && !grep { !$_->{own} } @{$plan->{inferred}};
    $plan->{lanes} = [_lanes($file, $declaration, $plan)];
    return $plan;
}

# The views that are private copies in this form of the loop. Its `folding` is as Folds::Loop::fetched describes.
sub _private_views ($plan) {
    return (map { $_->{slot} } @{$plan->{reducers}}),
        map { $_->{view} } grep { $_->{is_usual} && $plan->{folding} eq 'usual' } @{$plan->{inferred}};
}

sub _is_unrolled ($plan, $item) {
    return
           $plan->{checks}
        && $plan->{is_vector}
        && !$plan->{may_fail}
        && Gears::Analysis::CallGraph::weight($item) < $MOST_UNROLLED_TOKENS
        && !@{function_effects($item->{function})->{loops}};
}

sub _lanes ($file, $declaration, $plan) {
    return if !$plan->{is_independent} || !$plan->{is_flat} || $plan->{may_fail};
    return if $plan->{checks} && !$plan->{checks}{for_lanes};
    require Gears::Backend::C::Loops::Lanes;
    return Gears::Backend::C::Loops::Lanes::body($file, $declaration->{item}, _independence($plan));
}

# Elements of void, of an opaque struct or of variable length count as bytes.
sub _has_size ($file, $item, $parameter) {
    my $completed_at = $file->{program}->completed_at($parameter->{element});
    return
           !is_void($parameter->{element})
        && !$parameter->{body_type}
        && defined $completed_at
        && $completed_at < $file->position_of($item) ? 1 : 0;
}

sub _counted ($plan) {
    return grep { defined $_->{name} && $plan->{counted}{$_->{name}} } @{$plan->{signature}{data}};
}

# Those whose extents need their bytes, as well as their counts.
sub _spanned ($plan) {
    return grep { $plan->{spanned}{$_->{name}} && !$_->{body_type} } _counted($plan);
}

sub _dimensions ($plan) {
    return grep { $plan->{indexed}{$_} } 0 .. 2;
}

# The head of the function that holds the user's body. Counts, indices and the flag of gears_fail follow
# the user's parameters, as do the item's `hidden_parameters`, each {declaration, argument}.
sub body_head ($plan, @attributes) {
    unshift @attributes, '__inline__ __attribute__((always_inline))' if $plan->{is_inlined};
    return join ' ', 'static', @attributes, "void gears_body_$plan->{name}(" . _body_parameters($plan) . ')';
}

sub _body_parameters ($plan) {
    my @parameters = (
        (map { _body_parameter($_) } @{$plan->{signature}{parameters}}),
        (map { "const size_t gears_count_$_->{name}" } _counted($plan)),
        (map { "const size_t gears_span_$_->{name}" } _spanned($plan)),
        (map { "const size_t gears_index_$_" } _dimensions($plan)),
        (map { $_->{declaration} } @{$plan->{hidden}}),
        $plan->{may_fail} ? 'int *const gears_failed' : ()
    );
    return join(', ', map { "__attribute__((unused)) $_" } @parameters) || 'void';
}

sub _body_parameter ($parameter) {
    my $type = $parameter->{body_type} // $parameter->{type};
    $type = {%$type, qualifiers => $parameter->{is_restrict} ? 'const __restrict' : 'const'}
        if $parameter->{mode} ne 'value';
    return spell($type, parameter_name($parameter));
}

# Declarations that copy the arguments out of the context, but for the views in @fetched.
sub _fetch ($plan, @fetched) {
    my %is_fetched = map { $_ => 1 } @fetched;
    my @lines      = $plan->{may_fail} ? 'int gears_failed = 0;' : ();
    push @lines, "enum { gears_checking = $plan->{checking} };"
        if $plan->{checks} && defined $plan->{checking};
    for my $parameter (grep { !$is_fetched{$_->{slot}} } @{$plan->{signature}{data}}) {
        push @lines,
            argument_type($plan->{signature}, $parameter)
            . " gears_data_$parameter->{slot} = gears_in->data[$parameter->{slot}].address;";
    }
    for my $parameter (_counted($plan)) {
        my $slot    = $parameter->{slot};
        my $divisor = $plan->{is_sized}{$parameter->{number}} ? " / sizeof *gears_data_$slot" : '';
        my $bytes   = "gears_in->data[$slot].bytes";
        $bytes = "($bytes + sizeof *gears_data_$slot - 1)" if $divisor && $parameter->{element}{of};
        push @lines, "size_t gears_count_$slot = $bytes$divisor;";
    }
    push @lines, map { "size_t gears_span_$_->{slot} = gears_in->data[$_->{slot}].bytes;" } _spanned($plan);
    push @lines,
        @{$plan->{signature}{values}}
        ? (
        values_type($plan->{signature}) . ' gears_values;',
        '__builtin_memcpy(&gears_values, gears_in->values, sizeof gears_values);'
        )
        : '(void)gears_in;';
    push @lines, Gears::Backend::C::Folds::Loop::fetched($plan->{folding}, \%is_fetched, @{$plan->{inferred}})
        if @{$plan->{inferred}};
    return @lines;
}

sub _body_argument ($parameter) {
    my $cast = $parameter->{body_type} ? '(void *)(size_t)' : '';
    return "${cast}gears_data_$parameter->{slot}" if $parameter->{element};
    return "${cast}gears_values." . value_member($parameter);
}

sub _run_body ($plan, @index) { return "gears_body_$plan->{name}(" . _body_arguments($plan, @index) . ');' }

sub _body_arguments ($plan, @index) {
    my @arguments = map { _body_argument($_) } @{$plan->{signature}{parameters}};
    push @arguments, (map { "gears_count_$_->{slot}" } _counted($plan)),
        (map { "gears_span_$_->{slot}" } _spanned($plan)), @index[_dimensions($plan)];
    push @arguments, map { $_->{argument} } @{$plan->{hidden}};
    push @arguments, '&gears_failed' if $plan->{may_fail};
    return join ', ', @arguments;
}

sub _indented (@lines) {
    return map { /^#/ ? $_ : "    $_" } @lines;
}

sub _function ($head, @lines) { return join "\n", "static $head {", _indented(@lines), "}\n" }

# This gear may be running inside an index of another, whose helpers must find their index again afterwards.
sub _with_index ($y, $z, @lines) {
    my @block = (
        'size_t *gears_index_now = gears_index_storage(), gears_outer[3];',
        '__builtin_memcpy(gears_outer, gears_index_now, sizeof gears_outer);',
        "gears_index_now[0] = 0, gears_index_now[1] = $y, gears_index_now[2] = $z;",
        @lines,
        '__builtin_memcpy(gears_index_now, gears_outer, sizeof gears_outer);'
    );
    return '{', _indented(@block), '}';
}

sub stubs ($plan) {
    return _checking_stubs($plan) if $plan->{checks} && $plan->{has_rows};
    my @run = _run_body($plan, 0, 0, 0);
    @run = _with_index(0, 0, @run) if $plan->{asks_index};
    my $stub = _function("void gears_stub_$plan->{name}(const gears_context *gears_in)",
        _fetch({%$plan, folding => 'once'}), @run);
    return $stub if !$plan->{has_rows};
    my $loops = _loops($plan);
    return
          $stub
        . $loops->{definition}
        . _function(
        "void gears_row_stub_$plan->{name}(const gears_context *gears_in, const gears_row *gears_span)",
        $loops->{call});
}

# Only the form that checks least is vectorised and cloned. A single run is a row of the one that checks all.
sub _checking_stubs ($plan) {
    require Gears::Backend::C::Bounds::Rows;
    my @forms = (
        _loops({%$plan, checking => 0}),
        _general_loop({%{_for_any_folds($plan)}, checking => undef, is_flat => 0}, 'careful_loop'),
        @{$plan->{checks}{conditions}} > 1 ? _general_loop({%$plan, checking => 1}, 'doubting_loop') : ()
    );
    $forms[2]{call} =
        "if (${\ _is_unusual($plan)}) { enum { gears_checking = 1 }; $forms[1]{call} } else $forms[2]{call}"
        if $forms[2] && @{$plan->{inferred}};
    return join '', (map { $_->{definition} } @forms),
        Gears::Backend::C::Bounds::Rows::functions($plan, map { $_->{call} } @forms);
}

sub _for_any_folds ($plan) { return {%$plan, folding => 'any', is_independent => 0} }

sub _is_unusual ($plan) { return Gears::Backend::C::Folds::Loop::is_unusual(@{$plan->{inferred}}) }

# Those of the gears_gear that name functions written here.
sub members ($plan) {
    my $stub = '.stub = gears_' . ($plan->{is_direct} ? 'direct_' : '') . "stub_$plan->{name}";
    return $stub if !$plan->{has_rows};
    return $stub, ".row_stub = gears_row_stub_$plan->{name}",
        $plan->{checks} ? Gears::Backend::C::Bounds::Rows::members($plan) : ();
}

sub _independence ($plan) {
    return $plan->{options}{clang} ? '#pragma clang loop vectorize(assume_safety)' : '#pragma GCC ivdep';
}

# The function that runs a block of indices in step; see Gears::Transform::Lanes.
sub _lanes_function ($plan) {
    my $head =
          "__inline__ __attribute__((always_inline)) int gears_lanes_$plan->{name}("
        . _body_parameters($plan)
        . ', const int gears_x, const int gears_lanes)';
    return qq{# 1 "<gears stub>" 3\n} . _function($head, @{$plan->{lanes}}) . stub_marker();
}

sub _lanes_loop ($plan) {
    my @index = ('(size_t)gears_x', 'gears_span.y', 'gears_span.z');
    my $call  = "gears_lanes_$plan->{name}(" . _body_arguments($plan, @index) . ', gears_x';
    return "const int gears_end = (int)(gears_span.end & $LARGEST_INT);",
        "int gears_x = (int)(gears_span.first & $LARGEST_INT);",
        Gears::Backend::C::Loops::Lanes::loop($call, _run_body($plan, @index));
}

# A check that remains keeps the loop from being vectorised. Fewer jumps back pay for it.
sub _unrolled_loop ($plan) {
    my ($several, $one) = map { _run_body($plan, $_, 'gears_span.y', 'gears_span.z') } 'gears_x + gears_lane',
        'gears_x';
    return 'size_t gears_x = gears_span.first;',
        "for (; gears_span.end - gears_x >= $UNROLLED; gears_x += $UNROLLED)",
        "#pragma GCC unroll $UNROLLED",
        "    for (size_t gears_lane = 0; gears_lane < $UNROLLED; gears_lane++) $several",
        "for (; gears_x < gears_span.end; gears_x++) $one";
}

sub _loop ($plan, $type) {
    return _unrolled_loop($plan)
        if $plan->{is_unrolled}
        && defined $plan->{checking}
        && ($plan->{checking} || $plan->{checks}{remain});
    my ($first, $end) =
        map { $type eq 'int' ? "(int)(gears_span.$_ & $LARGEST_INT)" : "gears_span.$_" } qw(first end);
    return ($plan->{is_independent} ? _independence($plan) : ()),
        "for ($type gears_x = $first; gears_x < $end; gears_x++) {",
        _indented(
        ($plan->{stores_index} ? 'gears_index_now[0] = gears_x;' : ()),
        _run_body($plan, '(size_t)gears_x', 'gears_span.y', 'gears_span.z'),
        ($plan->{may_fail} ? 'if (gears_failed) break;' : ())
        ),
        '}';
}

# A reducer's copy is private, so `restrict` is true of it, and lets the compiler keep it in a register.
sub _loop_function ($plan, $name, $attributes, @loop) {
    my @views      = _private_views($plan);
    my $data       = $plan->{signature}{data};
    my @checking   = defined $plan->{checking} ? () : 'gears_checking';
    my $parameters = join ', ', 'const gears_context *gears_in', 'const gears_row gears_span',
        (map { "const int $_" } @checking), map {
        ($data->[$_] ? argument_type($plan->{signature}, $data->[$_]) : 'void *')
            . " __restrict gears_data_$_"
        } @views;
    my @attributes = (@$attributes, $plan->{is_flat} ? 'flatten'                        : ());
    my $head       = (@attributes ? '__attribute__((' . join(', ', @attributes) . ')) ' : '')
        . "void gears_${name}_$plan->{name}($parameters)";
    my $call = join ', ', 'gears_in', '*gears_span', @checking, map { "gears_in->data[$_].address" } @views;
    return {
        definition => _function($head, _fetch($plan, @views), @loop),
        call       => "gears_${name}_$plan->{name}($call);"
    };
}

sub _general_loop ($plan, $name) {
    my @loop = _loop($plan, 'size_t');
    return _loop_function($plan, $name, [],
        $plan->{stores_index} ? _with_index('gears_span.y', 'gears_span.z', @loop) : @loop);
}

# Counting in an int shows the compiler that `int i = gears_index(0)` does not wrap, so it can vectorise;
# the mask, which changes nothing, shows the same of an unsigned.
# The AVX2 clone is chosen by a plain test, since an ifunc would run before a sanitizer is ready.
sub _loops ($plan) {
    my $has_lanes = @{$plan->{lanes}};
    my @shared    = @{$plan->{inferred}} ? _general_loop(_for_any_folds($plan), 'shared_loop') : ();
    return $shared[0] if grep { !$_->{is_usual} && !$_->{own} } @{$plan->{inferred}};
    my @loops = _general_loop($plan, 'loop');
    if ($plan->{is_vector}) {
        my @short = $has_lanes ? _lanes_loop($plan) : _loop($plan, 'int');
        my $fits  = "gears_span->end <= $LARGEST_INT";
        unshift @loops, {%{_loop_function($plan, 'int_loop', [], @short)}, condition => $fits}
            if !$plan->{is_unrolled} || !$plan->{checks}{remain};
        unshift @loops,
            {
            %{_loop_function($plan, 'avx2_loop', ['target("avx2")'], @short)},
            condition => qq{$fits && __builtin_cpu_supports("avx2")}
            }
            if $plan->{options}{avx2_clone};
    }
    unshift @loops, map { +{%$_, condition => _is_unusual($plan)} } @shared;
    return {
        definition => join('', ($has_lanes ? _lanes_function($plan) : ()), map { $_->{definition} } @loops),
        call       => join ' ',
        map { $_->{condition} ? "if ($_->{condition}) $_->{call} else" : $_->{call} } @loops
    };
}

1;
