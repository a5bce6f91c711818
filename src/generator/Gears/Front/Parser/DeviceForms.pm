package Gears::Front::Parser::DeviceForms;

# Parses `__gpu` and what may follow it in parentheses. The result says what a device runs for the gear, its
# "device form". It is a hash with a token and one of these kinds:
#   translated   plain __gpu: the body becomes a kernel
#   host         the body drives the device from the host
#   variant      name (a token): that host gear is the device form
#   kernel       file, entry, group (operands): that hand-written kernel is the device form
#   gears_loops  written by Outlining: the body runs on the host, and starts its `par for` loops on its place

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Lexer;

my $KERNEL_USAGE = '__gpu(kernel: "file.cl", "name", group sizes)';

my %RULE = (
    host        => sub ($p) { () },
    variant     => sub ($p) { $p->expect(':'); (name => $p->expect_name) },
    kernel      => \&_kernel,
    gears_loops => sub ($p) { () },
);

sub device_form ($p) {
    my $first = $p->{at};
    my $form  = {kind => 'translated', token => $p->advance};
    if ($p->skips('(')) {
        my $rule = $RULE{$p->text}
            or error_at($p->token, "expected __gpu(host), __gpu(variant: gear) or $KERNEL_USAGE");
        $form->{kind} = $p->advance->{text};
        %$form = (%$form, $rule->($p));
        $p->expect(')');
    }
    $p->form(erased => $first);
    return $form;
}

sub _kernel ($p) {
    $p->expect(':');
    my $file = _string($p, 'file');
    $p->expect(',');
    my $entry = _string($p, 'name');
    error_at($p->token(-1), "a kernel's name must be an identifier") if $entry !~ /\A[A-Za-z_]\w*\z/a;
    my @group;
    push @group, $p->operand while $p->skips(',');
    error_at($p->token, "a kernel has 1 to 3 group sizes, as in $KERNEL_USAGE") if !@group || @group > 3;
    return (file => $file, entry => $entry, group => \@group);
}

# Neighbouring literals join, so a macro can make the name.
sub _string ($p, $what) {
    my @pieces;
    push @pieces, substr $p->advance->{text}, 1, -1 while $p->text =~ /\A"/;
    $p->expected("the kernel's $what as a string") if !@pieces;
    return join '', map { Gears::Front::Lexer::unescaped($_) } @pieces;
}

1;
