package Gears::Front::Semantics::Rows;

# The types of arrays of rows.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Semantics::Problems qw(problem_of);
use Gears::Front::Semantics::Types    qw(length_of);

our @EXPORT_OK = qw(has_variable_length has_variable_size row_types);

# As in gcc, a length that names only `const` objects may be a constant.
sub has_variable_length ($type) {
    return $type->{is_variable} && !!problem_of(sub { length_of($type) });
}

sub has_variable_size ($type) {
    return $type->{of} && (has_variable_length($type) || has_variable_size($type->{of}));
}

# For a pointer to rows, the types that one, two and perhaps three subscripts give; a block has no more
# dimensions. For any other type, nothing.
sub row_types ($pointer) {
    my $row = $pointer->{to};
    return if !$row || !$row->{of} || !defined $row->{length};
    my @types = ($row, $row->{of}, $row->{of}{of} // ());
    return @types;
}

1;
