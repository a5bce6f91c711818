package Gears::Backend::OpenCL::Reports;

# Writes the C by which the host reads a kernel's record of a failure: a table of its checks, and a function
# that formats the values of a gears_fail, with the types that they have on the CPU.

use Gears::Front::Pragmas;

use Exporter 'import';
use List::Util qw(any max);

use Gears::Front::Semantics::Types qw(is_floating is_pointer);

our @EXPORT_OK = qw(record_words report_definitions report_members);

# The index and the code come first, and there is always one word of details.
sub record_words (@checks) {
    return 2 + max(1, map { $_->{words} } @checks);
}

sub _has_reasons (@checks) {
    return any { $_->{parts} } @checks;
}

sub report_members ($name, @checks) {
    return if !@checks;
    return ".checks = gears_checks_$name", _has_reasons(@checks) ? ".write_reason = gears_reason_$name" : (),
        '.record_words = ' . record_words(@checks),
        (any { $_->{is_provable} } @checks)  ? '.has_provable_checks = 1' : (),
        (any { !$_->{is_provable} } @checks) ? '.has_other_checks = 1'    : ();
}

sub report_definitions ($name, @checks) {
    return if !@checks;
    my @rows = map {
        "{{$_->{site}}, "
            . join(', ', map { $_ ? 1 : 0 } @{$_}{qw(is_subscript is_write counts_bytes)}) . '}'
    } @checks;
    my $table = "static const gears_check gears_checks_${name}[] = {" . join(', ', @rows) . '};';
    return $table if !_has_reasons(@checks);
    return $table,
        "static void gears_reason_$name(size_t gears_number, const unsigned long *gears_details, "
        . 'gears_printer *gears_print, void *gears_text) {', '    (void)gears_details;',
        (map { _reason($_ + 1, $checks[$_]) } grep { $checks[$_]{parts} } keys @checks), '}';
}

sub _reason ($number, $check) {
    my @details   = @{$check->{details}};
    my @arguments = map { $_ // _value(shift @details) } @{$check->{parts}};
    return "    if (gears_number == $number) gears_print(" . join(', ', 'gears_text', @arguments) . ');';
}

sub _value ($detail) {
    my ($type, $word) = ($detail->{type}, "gears_details[$detail->{at}]");
    return "(const char *)&$word"               if $detail->{is_text};
    return "(void *)$word"                      if is_pointer($type);
    return "__extension__ ($type->{name})$word" if !is_floating($type);
    my $bits = $type->{size} == 4 ? 'unsigned' : 'unsigned long';
    return
        "(double)(__extension__ (union { $bits gears_bits; $type->{name} gears_real; }){($bits)$word}).gears_real";
}

1;
