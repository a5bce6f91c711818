package Gears::Backend::OpenCL::Entries;

# Writes a gear's two kernel functions: gears_each runs one index at a time, and gears_wide runs as many as
# fill a vector. kernels/arguments.h lists their arguments.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(max);

use Gears::Analysis::Footprints::Polynomials qw(terms_of);
use Gears::Backend::OpenCL::Statements       qw(indented);
use Gears::Backend::OpenCL::Types            qw(member_name safe_name);
use Gears::Front::Semantics::Layout          qw(is_complete size_of);
use Gears::Front::Semantics::Types           qw(innermost);
use Gears::Front::Semantics::Types           qw(named_members);

our @EXPORT_OK = qw(each_kernel wide_kernel);

my $BLOCK_ROUNDS = 8192;

sub _name ($symbol, $prefix = 'v') { return safe_name($prefix, $symbol->{name}) }

# A reducer's copies overlap nothing, and saying so lets a running total stay in a register.
sub _data_parameters ($symbol) {
    my $position = $symbol->{data_position};
    my $promise =
        $symbol->{reducer} ? "GEARS_RESTRICT_$position" : $symbol->{mode} eq 'reduce' ? 'restrict' : '';
    return "GEARS_DATA($position, $promise)";
}

sub _kernel ($emitter, $gear, $name, @lines) {
    my $data = join ' ', map { _data_parameters($_) } @{$gear->{data}};
    my $values =
        $gear->{values}
        ? 'GEARS_NEXT(' . $emitter->{types}->declaration($gear->{values}, [], '') . ', values)'
        : '';
    unshift @lines, map { _data_lines($emitter, $_) } @{$gear->{data}};
    @lines = ('GEARS_BEGIN_CHECKS;', @lines, 'GEARS_END_CHECKS;') if @{$emitter->{checks}};
    return join "\n", "kernel void $name(GEARS_ARGUMENTS($data, $values, GEARS_NEXT, GEARS_LAST)) {",
        indented('GEARS_BEGIN_KERNEL;', @lines),
        '}';
}

sub _data_lines ($emitter, $symbol) {
    my ($position, $element) = ($symbol->{data_position}, $symbol->{type}{to});
    my $size    = !$symbol->{has_rows} && is_complete($element) ? size_of($element, $symbol->{token}) : 1;
    my $address = "gears_buffer$position + gears_offset$position";
    $address .= " + gears_work_item() * gears_count$position * $size" if $symbol->{mode} eq 'reduce';
    $address .= " + gears_work_item() * " . _copy_bytes($symbol, "gears_count$position * $size")
        if $symbol->{reducer};
    my $view = "gears_view(&here, $position, $address, gears_count$position, $size)";
    return
          $emitter->declaration($symbol, _name($symbol)) . ' = ('
        . $emitter->declaration($symbol)
        . ")$view;";
}

sub _copy_bytes ($symbol, $whole) {
    my ($position, $members) = ($symbol->{data_position}, $symbol->{reducer}{members});
    my $single = size_of(innermost($symbol->{type}{to}), $symbol->{token}) *
        (1 + max map { $_->{index} // 0 } @$members);
    return "(GEARS_SINGLE >> $position & 1 ? $single : GEARS_COPIED >> $position & 1 ? $whole : 0)";
}

# %replaced gives the arguments that differ from the usual ones, by symbol.
sub _body_call ($gear, $name, %replaced) {
    my @arguments =
        map { $replaced{$_} // ($_->{mode} ? _name($_) : 'values.' . _name($_, 'm')) } @{$gear->{parameters}};
    return "$name(" . join(', ', '&here', @arguments) . ')';
}

sub _run ($emitter, $gear, $name, %replaced) {
    return $emitter->index_statement($name, _body_call($gear, $name, %replaced));
}

# The test that a parameter is one float, which the work-item sums in a private copy; or nothing.
sub _is_float_sum ($symbol) {
    my ($position, $reducer) = @{$symbol}{qw(data_position reducer)};
    my $operator = ($reducer ? $reducer->{members}[0] : $symbol->{source}{parameter})->{operator};
    return if ($symbol->{type}{to}{name} // '') ne 'float' || ($operator // '') ne '+';
    return ($reducer ? "GEARS_COPIED >> $position & 1 && " : '') . "gears_count$position == 1";
}

# A float stops counting at 2^24, which a work-item may reach if there are few. So it sums in blocks.
sub each_kernel ($emitter, $gear) {
    $emitter->gear($gear, 'gears_body');
    my ($loop, $run) = ('GEARS_FOR_EACH_INDEX(here, nx, ny, nz)', _run($emitter, $gear, 'gears_body'));
    my @sums = map { +{total => _name($_, 'b'), copy => '*' . _name($_), test => _is_float_sum($_)} }
        grep { _is_float_sum($_) } @{$gear->{data}}
        or return _kernel($emitter, $gear, 'gears_each', "$loop $run");
    return _kernel(
        $emitter, $gear,
        'gears_each',
        'uint rounds = 0;',
        (map { "float $_->{total} = -0.0f;" } @sums),
        "$loop {",
        indented(
            $run,
            "if (++rounds % $BLOCK_ROUNDS) continue;",
            map { "if ($_->{test}) $_->{total} += $_->{copy}, $_->{copy} = -0.0f;" } @sums
        ),
        '}',
        map { "if ($_->{test}) $_->{copy} += $_->{total};" } @sums
    );
}

sub wide_kernel ($emitter, $gear, $plan) {
    my ($width, @lanes) = ($plan->{width}, @{$plan->{lanes}});
    $emitter->gear($gear, 'gears_lane_body', map { $_->{symbol} } @lanes);
    my $body = _run($emitter, $gear, 'gears_body');
    my @row  = (
        'is_wide = ' . ($plan->{needs_one_row} ? 'ny == 1 && nz == 1;' : 'true;'),
        'start = ' . _row_start($lanes[0]{start}) . ';',
        (map { _row_test($_->{symbol}, $width) } @lanes),
        "if (!is_wide || first + $width > nx) {",
        indented("GEARS_FOR_EACH_LEFT_OVER(here, nx, $width, is_wide) $body", 'continue;'),
        '}',
        (map { _load($_, $width) } @lanes),
        (map { _lane_call($emitter, $gear, \@lanes, $_) } 0 .. $width - 1),
        map      { _vector($_, $width) . ' = ' . _name($_->{symbol}, 'w') . '.whole;' }
            grep { $_->{is_stored} } @lanes
    );
    return _kernel(
        $emitter,
        $gear,
        'gears_wide',
        "ulong first = get_global_id(0) * (ulong)$width;",
        'if (first >= nx) return;',
        'bool is_wide;',
        'ulong start;',
        (map { _declarations($_, $width) } @lanes),
        'GEARS_FOR_EACH_ROW(here, ny, nz) {',
        indented(@row),
        '}'
    );
}

# They come before the loop, so that a jump out of it leaves no variable's scope.
sub _declarations ($lane, $width) {
    my ($symbol, $type) = ($lane->{symbol}, $lane->{symbol}{type}{to}{opencl});
    return "union { $type$width whole; $type lane[$width]; } " . _name($symbol, 'w') . ';';
}

# The subscript of a row's first index.
sub _row_start ($start) {
    my @terms = map {
        my ($coefficient, @atoms) = @$_;
        join ' * ', "(ulong)(${coefficient}L)", map { _atom($_) } @atoms;
    } terms_of($start);
    return join(' + ', @terms) || 0;
}

sub _atom ($atom) {
    my $symbol = $atom->{symbol} // return 'here.' . (qw(x y z))[$atom->{dimension}];
    return _count($symbol->{parameter}) if $atom->{kind} eq 'count';
    my ($type, @names) = ($symbol->{type}, 'values', _name($symbol, 'm'));
    for my $name (@{$atom->{path}}) {
        my @members = @{named_members($type)->{$name}};
        push @names, map { member_name($_) } @members;
        $type = $members[-1]{type};
    }
    return join '.', @names;
}

# As footprints count: rows of a fixed length whole, and others in bytes.
sub _count ($parameter) {
    my ($given, $element) = ("gears_count$parameter->{slot}", $parameter->{element});
    return $given if $parameter->{body_type} || !$element->{of};
    my $size = size_of($element, $parameter->{token});
    return "(($given + $size - 1) / $size)";
}

sub _row_test ($symbol, $width) {
    return
        "is_wide &= gears_row_is_wide(here.data[$symbol->{data_position}], $symbol->{type}{to}{size}, $width, start, nx);";
}

sub _vector ($lane, $width) {
    my $symbol = $lane->{symbol};
    return "*(global $symbol->{type}{to}{opencl}$width *)(" . _name($symbol) . ' + start + first)';
}

sub _load ($lane, $width) {
    my ($name, $type) = (_name($lane->{symbol}, 'w'), $lane->{symbol}{type}{to}{opencl});
    my $value = $lane->{is_overwritten} ? "($type$width)(0)" : _vector($lane, $width);
    return "$name.whole = $value;";
}

sub _lane_call ($emitter, $gear, $lanes, $number) {
    my %replaced = map { $_->{symbol} => '&' . _name($_->{symbol}, 'w') . ".lane[$number]" } @$lanes;
    return ("here.x = first + $number;", _run($emitter, $gear, 'gears_lane_body', %replaced));
}

1;
