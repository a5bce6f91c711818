package Gears::Backend::C::Spawns::Kinds;

# Writes the C of a kind of spawn (see gears_spawn.h), and of pushing and syncing one. A kind is a hash:
#   name           of its struct, which is a typedef; NAME_kind, NAME_task and NAME_run go with it
#   label, token   the name and the place that its task has in messages and traces
#   members        each {name, declaration}. One that `is_copied` may not be assignable, as a struct with a const
#   is_recursive
#   makes          its first member is for the data gears that it makes, which outlast it
#   reducing       the gears_gear of a gear with reducers, if it runs one
#   claims         its task's data parameters, each {name, mode, description}
# The function that spawns keeps the base of its spawns in the variable `gears_base`.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Text qw(c_string site);

our @EXPORT_OK = qw(kind_declarations run_head base_declaration push_statement sync_expression);

# Lines for file scope. The caller defines the function of `run_head`, before or after them.
sub kind_declarations ($kind) {
    my ($name, $site) = ($kind->{name}, '{' . site($kind->{token}) . '}');
    my @members  = map { "$_->{declaration};" } @{$kind->{members}};
    my @claims   = @{$kind->{claims} // []};
    my $reducing = $kind->{reducing}     ? "&$kind->{reducing}" : 0;
    my $is_lazy  = $kind->{is_recursive} ? 1                    : 0;
    my @task     = (
        '.name = ' . c_string($kind->{label}),
        '.stub = ' . ($kind->{makes} ? 'gears_run_making_spawn' : 'gears_run_spawn'),
        ".site = $site, .values_size = sizeof(void *)",
        ".traits = GEARS_GEAR_UNWINDS, .profile = &${name}_profile",
        @claims
        ? ".parameters = ${name}_claims, .data_parameters = ${name}_data, "
            . join(', ', map { ".${_}_count = " . @claims } qw(parameter data))
        : ()
    );
    return "typedef struct __attribute__((may_alias)) { gears_spawn gears_head; @members } $name;",
        run_head($kind) . ';', "static void *${name}_profile;", _claims($name, @claims),
        "static const gears_gear ${name}_task = {" . join(', ', @task) . '};',
        "static __attribute__((unused)) const gears_spawn_kind ${name}_kind = "
        . "{${name}_run, sizeof($name), $site, &${name}_task, $reducing, $is_lazy};";
}

sub _claims ($name, @claims) {
    return if !@claims;
    my @parameters = map { '{' . c_string($_->{name}) . ", $_->{mode}, 0, 0, $_->{description}, 0}" } @claims;
    return "static const gears_parameter ${name}_claims[] = {" . join(', ', @parameters) . '};',
        "static const gears_parameter *const ${name}_data[] = {"
        . join(', ', map { "${name}_claims + $_" } keys @claims) . '};';
}

# Its parameter is `gears_own`, which is to be cast to the kind's struct.
sub run_head ($kind) {
    return "static __inline__ void $kind->{name}_run(const gears_spawn *gears_own)";
}

sub base_declaration () { return 'char *gears_base = gears_spawns.top;' }

# $values has an expression for each member's name. They are repeated, so they must have no effects, and those that
# are copied must be lvalues. $arguments is the array of gears_argument for its claims.
sub push_statement ($kind, $values, $arguments = 0) {
    my $name   = $kind->{name};
    my $slowly = "{ $name gears_room, *const gears_new = &gears_room; ${\ _filling($kind, $values)} "
        . "gears_base = gears_spawn_slowly(gears_base, &gears_new->gears_head, $arguments); }";
    return $slowly if $arguments || !$kind->{is_recursive};
    return
          "if (sizeof($name) <= GEARS_MOST_QUICK_SPAWN_BYTES && gears_may_spawn_quickly()) "
        . "{ $name *const gears_new = ($name *)(void *)gears_spawns.top; ${\ _filling($kind, $values)} "
        . "gears_spawns.top = (char *)(gears_new + 1); } else $slowly";
}

sub _filling ($kind, $values) {
    return join ' ', "gears_new->gears_head.state = (size_t)&$kind->{name}_kind;", map {
        my ($member, $value) = ("gears_new->$_->{name}", $values->{$_->{name}});
        $_->{is_copied}
            ? "__builtin_memcpy((void *)(size_t)&$member, &$value, sizeof $member);"
            : "$member = $value;"
    } grep { defined $values->{$_->{name}} } @{$kind->{members}};
}

# Waits for the function's spawns, which can only be of these kinds. $is_single says that there is at most one.
sub sync_expression ($is_single, @kinds) {
    my $only = @kinds == 1 ? "&$kinds[0]{name}_kind" : 0;
    return "gears_base = gears_sync" . ($is_single && $only ? '_one' : '') . "(gears_base, $only)";
}

1;
