package Gears::Backend::OpenCL;

# Translates a __gpu gear, with all that it uses, to OpenCL C 1.2. docs/gpu-gears.md describes the steps.

use Gears::Front::Pragmas;

use List::Util qw(sum0);

use Gears::Analysis::Device::Vectors qw(wide_plan);
use Gears::Backend::OpenCL::Definitions;
use Gears::Backend::OpenCL::Entries      qw(each_kernel wide_kernel);
use Gears::Backend::OpenCL::LayoutChecks qw(host_checks);
use Gears::Backend::OpenCL::Reports      qw(record_words report_definitions report_members);
use Gears::Front::Files                  qw(read_text);
use Gears::Front::Semantics::Problems    qw(reporting);
use Gears::Transform::Device::Lowering;
use Gears::Transform::Device::Parameters qw(gear_function);
use Gears::Transform::Device::Reachable;

my $KERNELS = __FILE__ =~ s{[^/]*\z}{../../../../kernels}r;

# GEARS_KERNEL_* in gears_context.h.
my %NEED = (double => 1, float => 2, float_divide => 4);

# Gives {source, needs, width, wide_parameters, row_parameters, is_exact, host_checks}, and the C of
# the `reports` and `report_members` by which it can fail; or dies with a positioned message.
# $definition is the gear's, as Program has it, and $options is {contract, fast_math, bounds}.
sub translate ($program, $definition, $options = {}) {
    my $kernel;
    $program->parse_body($definition->{item});
    reporting($definition->{gear}, sub { $kernel = _translate($program, $definition, $options) });
    return $kernel;
}

sub _translate ($program, $definition, $options) {
    my $lowering = Gears::Transform::Device::Lowering->new($program);
    my $function = gear_function($lowering, $definition);
    $lowering->add_checks($definition->{item}) if $options->{bounds};
    $lowering->add_folds($definition->{item}, $function);
    Gears::Transform::Device::Reachable->new($lowering)->function($function);

    my $emitter = Gears::Backend::OpenCL::Definitions->new;
    my $plan    = wide_plan($program, $definition->{item}, $function);
    my @kernels =
        (each_kernel($emitter, $function), $plan ? wide_kernel($emitter, $function, $plan) : ());
    my @definitions = $emitter->definitions;
    my $needs       = _needs($emitter);
    return {
        source => join("\n\n",
            _settings($function, $needs, $options), _prelude($emitter),
            _folds($function),                      @definitions,
            @kernels)
            . "\n",
        needs           => $needs,
        width           => $plan ? $plan->{width} : 0,
        wide_parameters => _bits(map { $_->{symbol} } $plan ? @{$plan->{lanes}} : ()),
        row_parameters  => _bits(grep { $_->{has_rows} } @{$function->{data}}),
        is_exact        => $emitter->{is_inexact}
            || $needs && ($options->{contract} || $options->{fast_math}) ? 0 : 1,
        host_checks    => [host_checks($function, $definition->{gear}{signature}, $program->{char})],
        reports        => [report_definitions($function->{name}, @{$emitter->{checks}})],
        report_members => [report_members($function->{name}, @{$emitter->{checks}})],
    };
}

sub _bits (@parameters) {
    return sum0(map { 1 << $_->{data_position} } @parameters);
}

sub _needs ($emitter) {
    my @needs = grep { $emitter->{types}->uses($_) } qw(double float);
    return sum0(@NEED{@needs, $emitter->{divides_floats} ? 'float_divide' : ()});
}

sub _settings ($function, $needs, $options) {
    return join "\n",
        '#pragma OPENCL FP_CONTRACT ' . ($options->{contract} || $options->{fast_math} ? 'ON' : 'OFF'),
        ($needs & $NEED{double} ? '#pragma OPENCL EXTENSION cl_khr_fp64 : enable' : ()),
        '#define GEARS_DATA_COUNT ' . @{$function->{data}};
}

# Every kernel embeds the prelude, so it goes without its comments, and without the parts that it does not use.
sub _prelude ($emitter) {
    state $parts = [map { _compacted($_) } split m{(?=/\* -+ The C library)}, _with_includes('prelude.cl')];
    my @parts = $emitter->{uses_templates} ? @$parts : $parts->[0];
    return @parts if !$emitter->{uses_checks};
    state $checks = _compacted(read_text("$KERNELS/checks.cl"));
    return @parts, '#define GEARS_RECORD_WORDS ' . record_words(@{$emitter->{checks}}) . "\n$checks";
}

sub _folds ($function) {
    return if !$function->{infers_reducers};
    state $folds = _compacted(read_text("$KERNELS/folds.cl"));
    my @copied = grep { $_->{reducer} } @{$function->{data}};
    return join "\n",
        sprintf('#define GEARS_USUAL_COPIES %#xul', _bits(grep { $_->{reducer}{is_usual} } @copied)), $folds,
        map {
        (
            "#if GEARS_COPIED >> $_ & 1",
            "#define GEARS_RESTRICT_$_ restrict",
            '#else',
            "#define GEARS_RESTRICT_$_",
            '#endif'
        )
        } map { $_->{data_position} } @copied;
}

sub _with_includes ($name) {
    return read_text("$KERNELS/$name") =~ s/^#include "(.+)"\n/_with_includes($1)/gmer;
}

sub _compacted ($text) {
    return $text =~ s{/\*.*?\*/}{}gsr =~ s/ +\\$/ \\/gmr =~ s/\n{2,}/\n/gr =~ s/\A\n|\n\z//gr;
}

1;
