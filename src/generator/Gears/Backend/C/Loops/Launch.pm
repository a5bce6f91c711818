package Gears::Backend::C::Loops::Launch;

# Writes the functions that tell the runtime of a launch's footprints: the `footprints` and `list_sweeps` of a
# gears_gear.

use Gears::Front::Pragmas;

use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions  qw(NEVER all_of rewritten);
use Gears::Analysis::Footprints::Polynomials qw(varying);
use Gears::Backend::C::Loops::Footprints     qw(c_condition c_values);
use Gears::Backend::C::Signature             qw(argument_type value_member values_type);
use Gears::Front::Text                       qw(site stub_marker);

# Gives {code, members}: the C, and the members of the gears_gear. $plan is the stub's.
sub functions ($file, $declaration, $plan, $is_indexed) {
    my $launch = {
        %{$plan}{qw(name signature is_sized)},
        footprints => Gears::Analysis::Footprints->of_gear($file->{program}, $declaration->{item}),
        symbols    => [
            map  { $plan->{signature}{scope}{$_->{name} // ''} // () }
            grep { !$_->{is_passed} } @{$plan->{signature}{data}}
        ],
    };
    my $is_translated = ($declaration->{device_form} // {kind => ''})->{kind} eq 'translated';
    my @sweeps        = $is_indexed && $plan->{has_rows} ? _sweeps($launch) : ();
    my @answers       = (
        _answer($launch, WRITTEN => \&_written),
        $is_translated
        ? (
            _in_bounds($launch),
            _answer($launch, ELEMENTWISE => \&_elementwise),
            _rows($file, $declaration, $launch)
            )
        : (),
        $is_indexed && $plan->{has_rows} ? _answer($launch, OWN_ELEMENTS => \&_own_elements) : ()
    );
    my @functions = (
        @answers ? [footprints => 'unsigned long', 'gears_question gears_asked', @answers, 'return 0;'] : (),
        @sweeps ? [list_sweeps => 'size_t', 'gears_sweep *gears_sweeps', @sweeps] : ()
    );
    return {
        code    => join('', map { function($launch, @$_) } @functions),
        members => [map { ".$_->[0] = gears_$_->[0]_$plan->{name}" } @functions]
    };
}

sub function ($launch, $member, $result, $parameter, @lines) {
    my @values =
        $launch->{reads_values}
        ? (
        values_type($launch->{signature}) . ' gears_values;',
        '__builtin_memcpy(&gears_values, gears_in->values, sizeof gears_values);'
        )
        : ();
    return stub_marker() . join "\n    ",
        "static $result gears_${member}_$launch->{name}($parameter, const gears_context *gears_in, const size_t *gears_extent) {",
        @values, '(void)gears_in, (void)gears_extent;', join("\n    ", @lines) . "\n}\n";
}

sub speller ($launch) {
    return sub ($atom) {
        return "gears_extent[$atom->{dimension}]" if $atom->{kind} eq 'end';
        my $parameter = ($atom->{symbol} // return)->{parameter} // return;
        if ($atom->{kind} eq 'value') {
            $launch->{reads_values} = 1;
            return join '.', 'gears_values', value_member($parameter), @{$atom->{path}};
        }
        my $size = 'sizeof *(' . argument_type($launch->{signature}, $parameter) . ')0';
        return $size if $atom->{kind} eq 'size';
        my $bytes = "gears_in->data[$parameter->{slot}].bytes";
        return $bytes if $atom->{kind} eq 'bytes' || !$launch->{is_sized}{$parameter->{number}};
        return $parameter->{element}{of} ? "($bytes + $size - 1) / $size" : "$bytes / $size";
    };
}

# A mask of the parameters for which $ask gives a condition that holds.
sub _answer ($launch, $question, $ask) {
    my @terms = map {
        my $condition = $ask->($launch->{footprints}, $_);
        $condition == NEVER
            ? ()
            : '(unsigned long)'
            . c_condition($condition, speller($launch))
            . " << $_->{parameter}{slot}"
    } @{$launch->{symbols}};
    return @terms ? "if (gears_asked == GEARS_ASK_$question) return " . join(' | ', @terms) . ';' : ();
}

# The gear may go on to run on another rank, whose globals are its own.
sub _written ($footprints, $symbol) {
    return NEVER if $symbol->{parameter}{mode} ne 'out';
    my $is_global = sub ($atom) { $atom->{symbol} && !$atom->{symbol}{parameter} };
    return rewritten($footprints->writes_all($symbol),
        sub ($atom) { $is_global->($atom) ? varying() : undef });
}

sub _elementwise ($footprints, $symbol) {
    my $parameter = $symbol->{parameter};
    return $parameter->{mode} eq 'reduce'
        || $parameter->{body_type} ? NEVER : $footprints->is_elementwise($symbol);
}

sub _rows ($file, $declaration, $launch) {
    require Gears::Analysis::Device::Rows;
    my $row_of = sub ($symbol) {
        Gears::Analysis::Device::Rows::row_of($file->{program}, $declaration->{item}, $symbol);
    };
    return _answer($launch, ROWS => sub ($, $symbol) { ($row_of->($symbol) // return NEVER)->{condition} });
}

sub _own_elements ($footprints, $symbol) {
    return $symbol->{parameter}{mode} eq 'in' ? NEVER : $footprints->has_own_elements($symbol);
}

sub _in_bounds ($launch) {
    my $footprints = $launch->{footprints};
    my @provable   = grep { $_ != NEVER }
        map { $footprints->for_launch($footprints->in_bounds($_)) } $footprints->accesses;
    return
        'if (gears_asked == GEARS_ASK_IN_BOUNDS) return (unsigned long)'
        . c_condition(all_of(@provable), speller($launch)) . ';';
}

sub _sweeps ($launch) {
    my @sweeps = $launch->{footprints}->sweeps or return;
    return 'gears_sweep *gears_next = gears_sweeps;', (map { _sweep($launch, $_) } @sweeps),
        'return (size_t)(gears_next - gears_sweeps);';
}

sub _sweep ($launch, $sweep) {
    my $access = $sweep->{access};
    my @values = map { ("gears_next->$_" => $sweep->{$_}) } qw(start size);
    for my $field (qw(strides low high)) {
        push @values, map { ("gears_next->${field}[$_]" => $sweep->{$field}[$_]) } 0 .. 2;
    }
    my @facts = (
        '{' . site($access->{node}{token}) . '}',
        $access->{base}{parameter}{slot},
        (map { $_ ? 1 : 0 } @{$access}{qw(is_read is_write)}),
        map { $_ || 0 } @{$sweep}{qw(varies family)}
    );
    return
          'if '
        . c_values($sweep->{condition}, speller($launch), @values)
        . ' gears_next++->access = __extension__ (gears_sweep_access){'
        . join(', ', @facts) . '};';
}

1;
