package Gears::Backend::C::Direct::Functions;

# Writes the functions of a recursion's direct form (see Gears::Analysis::Direct::Recursion). For each gear:
#   gears_direct_NAME   the body, which takes the size of each data gear after the parameters
#   gears_call_NAME     calls that or, if the stack is running out, has the runtime run the gear as a task
#   gears_direct_stub_NAME   the stub of a gear of the cycle, which falls back on its ordinary one

use Gears::Front::Pragmas;

use Gears::Analysis::Effects qw(function_effects);
use Gears::Analysis::Origins qw(origin_of);
use Gears::Backend::C::Bounds;
use Gears::Backend::C::Direct::Body;
use Gears::Backend::C::Forms;
use Gears::Backend::C::Signature     qw(argument_type parameter_name value_member values_type);
use Gears::Backend::C::Spawns::Kinds qw(kind_declarations run_head);
use Gears::Front::Text               qw(on_line placed quietly stub_marker unedited);

sub _stub_head ($gear) { return "static void gears_direct_stub_$gear->{name}(const gears_context *gears_in)" }

# Gives the C that goes before the gear, and then pieces (see File) for the end of the file, where every gear and
# its types are declared.
sub pieces ($file, $item) {
    my ($recursion, $root) = ($item->{recursion}, $item->{function}{declaration}{gear});
    my @gears = map { $_->{function}{declaration}{gear} } @{$recursion->{gears}};
    return _lines(_stub_head($root) . ';'),
        (map { ["direct declarations $_->{name}", _lines(_declarations($_))] } @gears),
        (map { ["direct form $_->{name}",         _definition($file, $_, $recursion->{is_quiet})] } @gears),
        _lines(_stub($root, @gears));
}

sub _lines (@lines) { return quietly(stub_marker()) . join "\n", @lines, '' }

sub _parameters ($signature, $name_of) {
    my @parameters = (
        (map { argument_type($signature, $_) . ' ' . $name_of->($_) } @{$signature->{parameters}}),
        map { "const size_t gears_bytes_$_" } keys @{$signature->{data}}
    );
    return join(', ', map { "__attribute__((unused)) $_" } @parameters) || 'void';
}

sub _numbered ($parameter) { return "gears_$parameter->{number}" }

# The data parameters of which a gear uses the first element and no other. One test for each call, which is mostly
# of constants, then stands for all their bounds checks.
sub _single_elements ($item) {
    my (%is_used, %is_subscripted);
    for my $access (@{function_effects($item->{function})->{accesses}}) {
        my $parameter = origin_of($access->{pointer})->{parameter} // next;
        ($access->{index} ? \%is_subscripted : \%is_used)->{$parameter} = 1;
    }
    $is_subscripted{$_->{counted}{parameter}} = 1 for grep { $_->{counted} } @{$item->{forms}};
    return grep { $is_used{$_} && !$is_subscripted{$_} } @{$item->{function}{declaration}{signature}{data}};
}

sub _declarations ($gear) {
    my ($name, $signature, $kind) =
        (@{$gear}{qw(name signature)}, Gears::Backend::C::Direct::Body::kind_of($gear));
    my $parameters = _parameters($signature, \&_numbered);
    my $arguments  = join ', ', (map { _numbered($_) } @{$signature->{parameters}}),
        map { "gears_bytes_$_" } keys @{$signature->{data}};
    my $views = join '',
        map { '{(void *)(size_t)' . _numbered($_) . ", gears_bytes_$_->{slot}}, " } @{$signature->{data}};
    my $values   = join ', ', map { _numbered($_) } @{$signature->{values}};
    my $item     = $gear->{definition}{item};
    my $is_usual = join ' && ', $item->{reach}{goes_on} ? 'gears_has_stack()' : 1,
        map { "gears_bytes_$_->{slot} >= sizeof *" . _numbered($_) } _single_elements($item);
    my $members = sub ($member) { "((const $kind->{name} *)(const void *)gears_own)->$member" };
    return "static __inline__ void gears_direct_$name($parameters);",
        "static __attribute__((noinline, cold, unused)) void gears_queue_$name($parameters) {",
        "    gears_run_as_task(&gears_gear_$name, (const gears_view[]){$views\{0, 0}}, "
        . ($values ? '&(const ' . values_type($signature) . "){$values}" : 0)
        . ');', '}',
        "static __inline__ __attribute__((always_inline)) void gears_call_$name($parameters) {",
        "    if (__builtin_expect($is_usual, 1)) gears_direct_$name($arguments); else gears_queue_$name($arguments);",
        '}',
        kind_declarations($kind), run_head($kind) . ' {',
        "    gears_call_$name(" . Gears::Backend::C::Direct::Body::arguments_of($signature, $members) . ');',
        '}';
}

# The body is parsed again, so that other passes can edit it as they do any item.
sub _definition ($file, $gear, $is_quiet) {
    my $item = $gear->{definition}{item};
    my $copy = {
        %{$item}{qw(body position gears names uses_gears symbols reach uses)},
        tokens => unedited($item->{tokens})
    };
    @{$copy}{qw(is_direct is_unfolded forms needs)} = (1, 1, [], []);
    $copy->{function} = {%{$item->{function}}{qw(declaration scope parameters)}};
    $file->{program}->parse_body($copy);
    Gears::Backend::C::Direct::Body::edit($file, $copy, $is_quiet);
    Gears::Backend::C::Bounds::edit($file, $copy) if $file->{options}{bounds};
    Gears::Backend::C::Forms::rewrite($file, $_) for grep { !$_->{is_rewritten} } @{$copy->{forms}};
    my $signature = $item->{function}{declaration}{signature};
    my @declarations =
        map { "const size_t gears_count_$_->{name} = gears_bytes_$_->{slot} / sizeof *$_->{name};" }
        grep { defined $_->{name} } @{$signature->{data}};
    push @declarations,
        map { "if (gears_bytes_$_->{slot} < sizeof *$_->{name}) __builtin_unreachable();" }
        _single_elements($item);
    my $head =
          "static void gears_direct_$gear->{name}("
        . _parameters($signature, \&parameter_name)
        . ") { @declarations";
    return quietly(
        on_line($gear->{definition}{token}, $head) . placed($copy->{tokens}, $copy->{body}) . ' }');
}

sub _stub ($gear, @gears) {
    my $signature = $gear->{signature};
    my %spelling  = (
        (
            map { ("address_$_" => "gears_in->data[$_].address", "bytes_$_" => "gears_in->data[$_].bytes") }
                keys @{$signature->{data}}
        ),
        map { ("value_$_->{number}" => 'gears_values.' . value_member($_)) } @{$signature->{values}}
    );
    my $is_aligned = join ' && ',
        map { "__alignof__(gears_direct_spawn_$_->{name}) == __alignof__(gears_spawn)" } @gears;
    my $fits = join '',
        map { " && gears_in->data[$_->{slot}].bytes >= sizeof *(" . argument_type($signature, $_) . ')0' }
        _single_elements($gear->{definition}{item});
    return _stub_head($gear) . ' {',
        "    if (!($is_aligned$fits) || !gears_may_run_directly(gears_in)) { gears_stub_$gear->{name}(gears_in); return; }",
        @{$signature->{values}}
        ? (
        '    ' . values_type($signature) . ' gears_values;',
        '    __builtin_memcpy(&gears_values, gears_in->values, sizeof gears_values);'
        )
        : (),
        "    gears_direct_$gear->{name}("
        . Gears::Backend::C::Direct::Body::arguments_of($signature, sub ($member) { $spelling{$member} })
        . ');',
        '}';
}

1;
