package Translation;

# Runs the kernel translator alone, so that its tests need no build and meet none of the checks on a gear's
# body.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Build   qw(in_tree scratch_file);
use Command qw(read_file run_command);
use Gears::Backend::OpenCL;
use Gears::Front::Lexer;
use Gears::Front::Program;
use Gears::Front::Unit;

our @EXPORT_OK =
    qw(compile_errors device_errors gears_of host_compiler preprocessed program_of program_text translated unit_of);

sub host_compiler () { return split ' ', $ENV{CC} || 'cc' }

sub program_text ($name) { return read_file(in_tree("test/programs/$name")) }

sub _compiler_run ($text, @command) {
    my @folders = map { '-I' . in_tree($_) } qw(src/include context test/programs);
    return run_command([@command, @folders, scratch_file('input', qq{#line 1 "test.gear"\n$text})]);
}

sub _errors ($run) { return $run->{status} ? "it $run->{outcome}\n$run->{stderr}" : '' }

# What the host's compiler says against this C; empty if it is content.
sub compile_errors ($text, @flags) {
    return _errors(_compiler_run($text, host_compiler(), qw(-x c -w), @flags ? @flags : '-fsyntax-only'));
}

# Likewise for OpenCL C. clang checks it as strictly as any driver.
sub device_errors ($source, @flags) {
    my @clang =
        qw(clang -x cl -cl-std=CL1.2 -target spir64 -w -fsyntax-only -Xclang -finclude-default-header);
    return _errors(_compiler_run($source, @clang, @flags));
}

sub preprocessed ($text, @compiler) {
    @compiler = host_compiler() if !@compiler;
    my $run = _compiler_run($text, @compiler, qw(-x c -E -DGEARS_GENERATOR -include gears.h));
    die "cannot preprocess: $run->{stderr}\n" if $run->{status};
    return $run->{stdout};
}

sub unit_of (@arguments) {
    return Gears::Front::Unit->new(Gears::Front::Lexer::tokenize(preprocessed(@arguments)));
}

sub program_of ($unit, $options = {}) {
    my $program = Gears::Front::Program->new($unit, $options);
    $program->parse_heads;
    return $program;
}

# The definitions of the GPU gears.
sub gears_of ($program) {
    my @gears = map { $program->gear($_) } map { @{$_->{gears}} } grep { $_->{body} } $program->unit->items;
    return map { $_->{definition} } grep { $_->{is_gpu} } @gears;
}

# The result for the first GPU gear of a program.
sub translated ($text, $options = {}) {
    my $program = program_of(unit_of($text), $options);
    return Gears::Backend::OpenCL::translate($program, (gears_of($program))[0], $options);
}

1;
