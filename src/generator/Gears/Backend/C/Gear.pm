package Gears::Backend::C::Gear;

# Writes a gear's definition as C: its body, its stubs, its kernel and the gears_gear that describes it.

use Gears::Front::Pragmas;

use Gears::Analysis::CallGraph;
use Gears::Analysis::Check::DeviceForm;
use Gears::Backend::C::DeviceForm;
use Gears::Backend::C::Signature qw(argument_type assertion value_member values_type);
use Gears::Backend::C::Stub;
use Gears::Backend::C::Type            qw(kind_of mode_constant spell type_description);
use Gears::Front::Semantics::Signature qw(main_rule);
use Gears::Front::Text                 qw(on_line one_line placed site strictly stub_marker);

# The attributes that go on the gears_gear if $are_linkage, or else those that go on the body.
sub _attributes ($declaration, $are_linkage) {
    my @groups = grep {
        !$are_linkage == !grep { /\A(?:visibility|weak|used)\z/ }
            @{$_->{names}}
    } @{$declaration->{attributes}};
    return map { one_line($_->{tokens}) } @groups;
}

# Declares the gears_gear, which is all that another gear needs of this one.
sub declaration ($gear) {
    my @attributes = map { _attributes($_, 1) } @{$gear->{declarations}};
    my $storage    = $gear->{is_static} ? 'static __attribute__((unused))' : 'extern';
    return on_line($gear->{token},
        join(' ', $storage, @attributes, "const gears_gear gears_gear_$gear->{name};"));
}

sub pointer_typedef ($gear) {
    my $type = {kind => 'gear', signature => $gear->{signature}};
    return on_line($gear->{token}, 'typedef ' . spell($type, "*gears_pointer_to_$gear->{name}") . ';');
}

# The stubs are on no line of the user's, so a breakpoint on a one-line gear stops in its body alone.
sub definition ($file, $declaration) {
    my ($gear, $item, $token) = @{$declaration}{qw(gear item token)};
    my $plan = Gears::Backend::C::Stub::plan($file, $declaration);
    my ($strict, $lenient) = strictly($file->{options});
    my @name =
        (grep { $_->{kind} eq 'function_name' } @{$item->{forms}})
        ? "static const char gears_name_$gear->{name}\[] = \"$gear->{name}\";"
        : ();
    my @kernel = $gear->{is_gpu} ? Gears::Backend::C::DeviceForm::definition($file, $declaration) : ();
    my $head   = Gears::Backend::C::Stub::body_head($plan, _attributes($declaration, 0));
    my @parts  = (_launch($file, $declaration, $plan), $plan->{loop} // ());
    return join '', $strict, on_line($token, @name, $head), placed($item->{tokens}, $item->{body}),
        $lenient, stub_marker(), Gears::Backend::C::Stub::stubs($plan), (map { $_->{code} } @parts),
        on_line($token, @kernel, _parameters($plan),
        _descriptor($gear, $plan, map { @{$_->{members}} } @parts)),
        $gear->{name} eq 'main' ? _main($file, $declaration) : '';
}

sub _launch ($file, $declaration, $plan) {
    my @data       = grep { !$_->{is_passed} } @{$plan->{signature}{data}};
    my $is_indexed = %{$plan->{indexed}} || $plan->{asks_index};
    return {code => '', members => []}
        if !grep { $is_indexed || $declaration->{gear}{is_gpu} || $_->{mode} eq 'out' } @data;
    require Gears::Backend::C::Loops::Launch;
    return Gears::Backend::C::Loops::Launch::functions($file, $declaration, $plan, $is_indexed);
}

sub _parameters ($plan) {
    my ($name, $signature) = @{$plan}{qw(name signature)};
    my @all    = @{$signature->{parameters}} or return;
    my @custom = grep { $_->{combine} } @all;
    my @lines  = (
        (map { _reduction($plan, $_) } @all),
        'static ' . (@custom ? '' : 'const ') . "gears_parameter gears_parameters_${name}[] = {",
        (map { _parameter($plan, $_) } @all),
        '};',
        _registration($name, @custom)
    );
    my @data = map { "gears_parameters_$name + " . ($_->{number} - 1) } @{$signature->{data}}
        or return @lines;
    return @lines,
        "static const gears_parameter *const gears_data_parameters_${name}[] = {" . join(', ', @data) . '};',
        map { _reducer_assertion($signature, $_) } grep { $_->{mode} eq 'reduce' } @{$signature->{data}};
}

sub _reduction_name ($plan, $parameter) {
    return if $parameter->{mode} ne 'reduce' || !$parameter->{combine} && !$parameter->{element}{of};
    return "gears_reduction_$parameter->{slot}_of_$plan->{name}";
}

sub _reduction ($plan, $parameter) {
    my $name = _reduction_name($plan, $parameter) // return;
    require Gears::Backend::C::Folds::Reductions;
    return Gears::Backend::C::Folds::Reductions::of_parameter($name, $parameter, $plan->{options});
}

# It comes before the program's own constructors, which may start the gear.
sub _registration ($name, @custom) {
    return if !@custom;
    return "static __attribute__((constructor(101))) void gears_register_$name(void) {",
        (map { "    gears_register_reducer(gears_parameters_$name + ${\ ($_->{number} - 1)});" } @custom),
        '}';
}

sub _parameter ($plan, $parameter) {
    my $signature = $plan->{signature};
    my ($offset, $description) = (0, '{1, 1, GEARS_KIND_UNKNOWN, 0, 0}');
    if (!$parameter->{element} || $plan->{is_sized}{$parameter->{number}}) {
        my $type = argument_type($signature, $parameter);
        $description =
            ($parameter->{memo}{description} //= _description($parameter)) =~ s/gears_declared/$type/gr;
    }
    if (!$parameter->{element}) {
        my $values = values_type($signature);
        $offset = "__builtin_offsetof($values, " . value_member($parameter) . ')';
    }
    my $name      = $parameter->{name} // "parameter $parameter->{number}";
    my $mode      = $parameter->{memo}{mode} //= mode_constant($parameter);
    my $reduction = join('', map { "&$_" } _reduction_name($plan, $parameter)) || 0;
    return qq[    {"$name", $mode, $parameter->{is_passed}, $offset, $description, $reduction},];
}

sub _description ($parameter) {
    return type_description($parameter->{element}, '*(gears_declared)0') if $parameter->{element};
    return type_description($parameter->{type},    '*(gears_declared *)0');
}

# For the element types that the parser could not see through.
sub _reducer_assertion ($signature, $parameter) {
    my ($type, $lvalue) = ($parameter->{element}, '*(' . argument_type($signature, $parameter) . ')0');
    ($type, $lvalue) = ($type->{of}, "*$lvalue") while $type->{of};
    return if $type->{kind} ne 'unknown' || $parameter->{combine};
    my $kind    = kind_of($type, $lvalue);
    my @refused = ('GEARS_KIND_OTHER', $parameter->{operator} =~ /[&|^]/ ? 'GEARS_KIND_FLOATING' : ());
    return assertion(join(' && ', map { "($kind) != $_" } @refused),
        "reduce($parameter->{operator}) cannot fold elements of this type");
}

# The runtime restores the floating-point mode after a gear that calls unknown code.
sub _traits ($gear) {
    my $item   = $gear->{definition}{item};
    my @traits = map { $item->{reach}{$_} ? "GEARS_GEAR_\U$_" : () } qw(waits starts takes gives_locals);
    push @traits, 'GEARS_GEAR_UNWINDS' if $item->{unwinds} || $item->{reach}{spawns};
    push @traits, 'GEARS_GEAR_CALLS_UNKNOWN'
        if $item->{reach}{calls_unknown} || $item->{reach}{sets_float_mode};
    return @traits, 'GEARS_GEAR_DRIVES_DEVICE' if Gears::Analysis::Check::DeviceForm::is_host($gear);
    return @traits, Gears::Analysis::CallGraph::only_computes($item) ? 'GEARS_GEAR_ONLY_COMPUTES' : ();
}

sub _descriptor ($gear, $plan, @launch) {
    my ($name, $signature) = @{$plan}{qw(name signature)};
    my @traits  = (_traits($gear), @{$plan->{lanes}} ? 'GEARS_GEAR_RUNS_IN_STEP' : ());
    my %count   = map { $_ => scalar @{$signature->{$_}} } qw(parameters data values);
    my @members = (
        qq{.name = "$name"},
        '.site = {' . site($gear->{definition}{token}) . '}',
        Gears::Backend::C::Stub::members($plan),
        $gear->{is_gpu}    ? ".kernel = &gears_kernel_$name" : (),
        $count{parameters} ? ".parameters = gears_parameters_$name, .parameter_count = $count{parameters}"
        : (),
        $count{data} ? ".data_parameters = gears_data_parameters_$name, .data_count = $count{data}" : (),
        '.continuation_count = ' . grep({ $_->{signature} } @{$signature->{values}}),
        @traits        ? '.traits = ' . join(' | ', @traits) : (),
        $count{values} ? '.values_size = sizeof(' . values_type($signature) . ')'
        : (),
        ".profile = &gears_profile_$name",
        @launch,
    );
    return "static void *gears_profile_$name;",
          ($gear->{is_static} ? 'static ' : '')
        . "const gears_gear gears_gear_$name = {"
        . join(', ', @members) . '};';
}

sub _main ($file, $declaration) {
    my ($signature, $token) = @{$declaration}{qw(signature token)};
    my $request = '.gear = &gears_gear_main, .site = &gears_gear_main.site';
    my @checks;
    if (my @parameters = @{$signature->{parameters}}) {
        my ($count, $words) = map { argument_type($signature, $_) } @parameters;
        my $is_words = join ' || ', map { "__builtin_types_compatible_p($words, $_)" } 'char **',
            'const char **', 'char *const *', 'const char *const *';
        @checks = assertion("__builtin_types_compatible_p($count, int) && ($is_words)", main_rule());
        $request .= ', .values = &(const ' . values_type($signature) . '){gears_argc, (void *)gears_argv}';
    }
    return on_line($token, @checks) . stub_marker() . <<~"C";
        int main(int gears_argc, char **gears_argv) {
            (void)gears_argc, (void)gears_argv;
            return gears_run_main(&(const gears_request){$request});
        }
        C
}

1;
