package Gears::Backend::C::DeviceForm;

# Writes the gears_kernel that describes a __gpu gear to the runtime, and gets the OpenCL for it.
# Parser::DeviceForms lists the kinds of __gpu.

use Gears::Front::Pragmas;

use Gears::Backend::C::Signature qw(assertion);
use Gears::Front::Text           qw(c_string one_line);

# Each gives { source (if there is one), members (of the gears_kernel), lines (of C, to go before it) }.
my %RULE = (
    translated  => \&_translated,
    gears_loops => sub ($, $) { +{members => ['.needs = 0']} },
    kernel      => \&_hand_written,
    host        => sub ($file, $declaration) { _driven_by($declaration->{gear}) },
    variant     => sub ($file, $declaration) { _driven_by($declaration->{device_form}{gear}) },
);

sub _described ($file, $declaration) {
    return $RULE{$declaration->{device_form}{kind}}->($file, $declaration);
}

# Edits the text of a gear's CPU form, if it is translated and may call gears_fail or assert.
sub edit ($file, $item) {
    my $form = ($item->{function}{declaration} // return)->{device_form};
    return if !$form || $form->{kind} ne 'translated' || !$item->{reach}{calls_library};
    require Gears::Backend::C::DeviceForm::Failures;
    return Gears::Backend::C::DeviceForm::Failures::edit($file, $item);
}

# The lines of C that define the gears_kernel.
sub definition ($file, $declaration) {
    my $kernel  = _described($file, $declaration);
    my @members = @{$kernel->{members}};
    if (defined $kernel->{source}) {
        my $source = $file->{options}{readable} ? '"(see --emit-opencl)"' : c_string($kernel->{source});
        unshift @members, ".source = __extension__ $source";
    }
    return @{$kernel->{lines} // []},
        "static const gears_kernel gears_kernel_$declaration->{gear}{name} = {" . join(', ', @members) . '};';
}

sub opencl ($file, $declaration) {
    my $source = _described($file, $declaration)->{source} // return;
    return "/* ---- gear $declaration->{gear}{name} ---- */\n$source";
}

sub _driven_by ($host) { return {members => [".host = &gears_gear_$host->{name}"]} }

sub _translated ($file, $declaration) {
    require Gears::Backend::OpenCL;
    my $kernel = Gears::Backend::OpenCL::translate($file->{program}, $declaration, $file->{options});
    my $members =
        sprintf '.needs = %u, .width = %u, .wide_parameters = %uul, .row_parameters = %uul, .is_exact = %d',
        @{$kernel}{qw(needs width wide_parameters row_parameters is_exact)};
    return {
        source  => $kernel->{source},
        members => [$members,                  @{$kernel->{report_members}}],
        lines   => [@{$kernel->{host_checks}}, @{$kernel->{reports}}]
    };
}

sub _hand_written ($file, $declaration) {
    require Gears::Backend::OpenCL::KernelFile;
    my $form  = $declaration->{device_form};
    my @sizes = map { '(' . one_line($_->{tokens}) . ')' } @{$form->{group}};
    my @group = ((map { "(size_t)$_" } @sizes), 1, 1)[0 .. 2];
    return {
        source  => Gears::Backend::OpenCL::KernelFile::text($form->{file}, $form->{token}, $file->{options}),
        members => ['.entry = ' . c_string($form->{entry}), '.group = {' . join(', ', @group) . '}'],
        lines   =>
            [map { assertion("($_ | 0) > 0", 'a group size must be a positive integer constant') } @sizes],
    };
}

1;
