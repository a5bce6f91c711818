package Gears::Backend::OpenCL::Folds;

# Writes the folds that Transform::Device::Folds has marked, with kernels/folds.cl. These are methods of the
# emitter. Unless the launch asks for atomics, the macros leave a fold as it was written.

use Gears::Front::Pragmas;

use Gears::Front::Semantics::Types qw(is_bool is_floating);

my %ATOMIC =
    ('+' => 'add', '&' => 'and', '|' => 'or', '^' => 'xor', '*' => 'multiply', min => 'min', max => 'max');

sub _number ($self, $site) { return $self->{fold_numbers}{$site} //= 1 + keys %{$self->{fold_numbers}} }

# The text of a fold's target, or of another mention of it.
sub mention_in_fold ($self, $node, $text) {
    my ($site, $role) = @{$node->{in_fold}}{qw(site role)};
    return $text if %{$self->{lanes} // {}} || $self->space($node->{home}) ne 'global';
    $self->{is_wrapped}{$site} = 1;
    return sprintf 'GEARS_FOLD_%s(%d, %#xul, (%s))', uc $role, _number($self, $site), $site->{mask}, $text;
}

# What goes before and after the statement of a fold that has just been written; or nothing.
sub around_fold ($self, $site) {
    delete $self->{is_wrapped}{$site} or return;
    my ($fold, $number) = ($site->{fold}, _number($self, $site));
    my $type     = $fold->{target}{type};
    my $identity = "($type->{opencl})" . _identity($fold);
    my $bits     = !is_floating($type) ? '' : $type->{size} == 4 ? 'as_uint' : 'as_ulong';
    return "GEARS_FOLD_BEGIN($number, $type->{opencl}, $identity)",
        sprintf 'GEARS_FOLD_END(%d, %#xul, %s, %s)', $number, $site->{mask},
        "$bits(gears_part$number) != $bits($identity)", _function($self, $fold);
}

sub _identity ($fold) {
    my ($operator, $type) = @{$fold}{qw(operator type)};
    return 1 if $operator eq '*' || is_bool($type) && $operator =~ /&|min/;
    return {'+' => '-0.0f', min => 'GEARS_INFINITY', max => '-GEARS_INFINITY'}->{$operator}
        if is_floating($type);
    return -1 if $operator eq '&' || $operator eq 'min' && $type->{is_unsigned};
    return 0  if $operator !~ /m/ || $type->{is_unsigned};
    return uc($type->{opencl} =~ s/short/shrt/r) . ($operator eq 'min' ? '_MAX' : '_MIN');
}

sub _function ($self, $fold) {
    my ($operator, $as, $type) = (@{$fold}{qw(operator type)}, $fold->{target}{type});
    my $name = join '_', 'gears_atomic', $ATOMIC{$operator}, $type->{opencl},
        is_bool($type) ? 'bool' : $as->{opencl};
    return $name if $self->{names}{$name}++;
    my $is_native = !is_floating($type)
        && ($type->{size} == 4 ? $operator ne '*' : $type->{size} == 8 && $operator eq '+');
    my $value =
        $is_native
        ? ($type->{size} == 8 ? 'atom' : 'atomic')
        . "_$ATOMIC{$operator}((volatile global $as->{opencl} *)place, ($as->{opencl})part)"
        : $operator =~ /m/
        ? "($as->{opencl})old " . ($operator eq 'min' ? '<=' : '>=') . " ($as->{opencl})part ? old : part"
        : is_floating($type) ? "old $operator part"
        : is_bool($type)     ? "(old $operator part) != 0"
        :                      "(ulong)old $operator (ulong)part";
    my $kind = $is_native ? 'NATIVE' : $type->{size} < 4 ? 'NARROW' : $type->{size};
    push @{$self->{definitions}}, "GEARS_DEFINE_FOLD($kind, $name, $type->{opencl}, $value)";
    return $name;
}

1;
