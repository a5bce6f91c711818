package Gears::Backend::C::Request::Parts;

# Writes the arguments that are part of a data gear or of plain memory (see Gears::Analysis::Arguments).

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::Arguments qw(spelling_of);
use Gears::Front::Text         qw(fragment);
use Gears::Front::Tree         qw(pointer_of);

our @EXPORT_OK = qw(any_memory object_part);

# The `parameter` of an argument that may be in any memory.
sub any_memory ($argument) {
    my $variable = $argument->{variable};
    return
        'gears_any_memory('
        . ($variable ? 'sizeof (' . spelling_of($argument, $variable) . ')' : '(size_t)-1') . ')';
}

# An expression that fills $slot with the argument's object, as a section of what it is reached through. $self is
# Request's, and $checked gives the C that converts a pointer to the parameter's type.
sub object_part ($self, $argument, $quoted, $slot, $checked, $own) {
    my ($object, $node, $name) = (@{$argument}{qw(object node)}, $self->{file}->temporary);
    my $is_addressed = $node == $object && !$argument->{parameter}{body_type};
    my $bytes =
          $is_addressed || $node->{kind} eq 'address' ? "sizeof *$name"
        : $node == $object ? 'sizeof ' . fragment($argument->{tokens}, $self->{anchor})
        :                    'sizeof (' . spelling_of($argument, $object) . ')';
    my $outer = $argument->{base} // $argument->{variable};
    my $base =
          $argument->{base}     ? '(' . spelling_of($argument, $outer) . ')'
        : $argument->{variable} ? '&(' . spelling_of($argument, $outer) . ')'
        :                         $name;
    my $is_element = !$outer || (pointer_of($object) // $object) == $outer;
    return join ' ', "({ __auto_type $name = " . ($is_addressed ? '&' : '') . "$quoted;",
        "gears_set_part(&$slot, (size_t)$base, (size_t)" . $checked->($is_addressed ? "*$name" : $name) . ',',
        "$bytes, " . ($is_element ? 1 : 0) . ');',
        "gears_set_argument(&$slot, (const void *)(size_t)$base,",
        ($argument->{is_whole_first} ? 'GEARS_WHOLE' : 'GEARS_SECTION') . ", $own); })";
}

1;
