package Gears::Backend::C::Bounds::Rows;

# Writes the functions that choose how much a row of an iterated gear checks. Its body takes a `gears_checking`:
#   0   what footprints can prove of a launch is proved
#   1   so is all that but the doubtful checks (see Proofs)
#   2   nothing is
#   3   nothing is, and each access is recorded for GEARS_CHECK
# A launch is proved once. If that fails, rows are proved apart, and halved until they are short, so a few
# indices at an edge do not slow the rest. What rests on a value in memory is always proved by rows.

use Gears::Front::Pragmas;

use Gears::Analysis::Footprints::Conditions qw(ALWAYS);
use Gears::Backend::C::Loops::Footprints    qw(c_condition c_values);
use Gears::Backend::C::Loops::Launch;

my $ROW      = 'const gears_context *gears_in, const gears_row *gears_span';
my $SHORTEST = 64;                                                             # a block of lanes

# $plan is the stub's. @calls are the statements that run `gears_span` in form 0, in `gears_checking`, and in form 1.
sub functions ($plan, @calls) {
    my ($name, $checks) = @{$plan}{qw(name checks)};
    my $text = <<~"C";
        static __attribute__((noinline)) void gears_checked_$name($ROW, const int gears_checking) { $calls[1] }
        static void gears_stub_$name(const gears_context *gears_in) {
            static const gears_row gears_once = {.end = 1};
            gears_checked_$name(gears_in, &gears_once, 2);
        }
        C
    $text .= "static void gears_recording_$name($ROW) { gears_checked_$name(gears_in, gears_span, 3); }\n"
        if $checks->{records};
    return $text . "static void gears_row_stub_$name($ROW) { $calls[0] }\n" if !@{$checks->{conditions}};
    my $doubting = @{$checks->{conditions}} > 1 ? "gears_doubting_$name" : "gears_proved_$name";
    $text .= "static void $doubting($ROW) { $calls[2] }\n" if @{$checks->{conditions}} > 1;
    return
          $text
        . "static void gears_proved_$name($ROW) { $calls[0] }\n"
        . _prover($plan, $doubting)
        . <<~"C";
        static void gears_row_stub_$name($ROW) {
            const size_t gears_first[] = {gears_span->first, gears_span->y, gears_span->z};
            const size_t gears_end[] = {gears_span->end, gears_span->y + 1, gears_span->z + 1};
            const size_t gears_half = ((gears_span->end - gears_span->first) / 2 + $SHORTEST - 1) / $SHORTEST * $SHORTEST;
            gears_row_stub *const gears_proved = gears_prove_$name(gears_first, gears_in, gears_end);
            gears_row gears_part = *gears_span;
            if (gears_proved) gears_proved(gears_in, gears_span);
            else if (gears_span->end - gears_span->first <= $SHORTEST) gears_checked_$name(gears_in, gears_span, 2);
            else {
                gears_part.end = gears_part.first + gears_half;
                gears_row_stub_$name(gears_in, &gears_part);
                gears_part.first = gears_part.end, gears_part.end = gears_span->end;
                gears_row_stub_$name(gears_in, &gears_part);
            }
        }
        C
}

sub _prover ($plan, $doubting) {
    my ($launch, $checks) = ({%{$plan}{qw(name signature is_sized)}}, $plan->{checks});
    my $others = Gears::Backend::C::Loops::Launch::speller($launch);
    my $spell  = sub ($atom) {
        return "gears_first[$atom->{dimension}]" if $atom->{kind} eq 'first';
        return $atom->{kind} eq 'load' ? "gears_loaded_$atom->{number}" : $others->($atom);
    };
    my ($usual, $doubtful) = map { c_condition($_, $spell) } @{$checks->{conditions}};
    my @loads = @{$checks->{loads}};
    my @lines = (
        (map { "$loads[$_ - 1]{node}{type}{name} gears_loaded_$_;" } 1 .. @loads),
        'long gears_offset = 0;',
        '(void)gears_first, (void)gears_offset;',
        "if (!$usual) return 0;",
        @loads
        ? (
            'if (gears_extent[1] - gears_first[1] != 1 || gears_extent[2] - gears_first[2] != 1) return 0;',
            "if (gears_extent[0] - gears_first[0] < 2) return $doubting;"
            )
        : (),
        (map { _load($loads[$_ - 1], "gears_loaded_$_", $spell, $doubting) } 1 .. @loads),
        $doubtful ? "return $doubtful ? gears_proved_$plan->{name} : $doubting;" : "return $doubting;"
    );
    return Gears::Backend::C::Loops::Launch::function(
        $launch,
        prove => '__attribute__((noinline)) gears_row_stub *',
        'const size_t *gears_first', @lines
    );
}

sub _load ($load, $name, $spell, $doubting) {
    my $view = "gears_in->data[$load->{parameter}{slot}]";
    return
          'if (!'
        . c_values(ALWAYS, $spell, gears_offset => $load->{offset})
        . " || gears_offset < 0 || (size_t)gears_offset + sizeof $name > $view.bytes) return $doubting;",
        "__builtin_memcpy(&$name, (const char *)$view.address + gears_offset, sizeof $name);";
}

# Those of the gears_gear.
sub members ($plan) {
    my ($name, $checks) = @{$plan}{qw(name checks)};
    return (@{$checks->{conditions}} ? ".prove = gears_prove_$name" : ()),
        $checks->{records} ? ".recording_row_stub = gears_recording_$name" : ();
}

1;
