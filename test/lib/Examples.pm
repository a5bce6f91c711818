package Examples;

# Assertions about the example programs in $GEARS_BUILD.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Test::More;

use Build   qw(built scratch);
use Command qw(run_command);
use Expect  qw(ran);

our @EXPORT_OK = qw(example_path has_example need_example output_of prints fails speed_report);

my $SCRATCH = scratch('');

sub example_path ($name) { return built("examples/$name") }

# Make leaves an example out for want of a library.
sub has_example ($name) {
    return !grep { $_ eq $name } split ' ', $ENV{GEARS_SKIPPED_EXAMPLES} // '';
}

sub need_example ($name) {
    plan skip_all => "$name was not built" if !has_example($name);
    return;
}

sub speed_report ($units) {
    return qr/device: \S.*\nseconds: \d+\.\d+\nthroughput: [\d.]+ (?:\w+ )?\Q$units\E a second\n\z/;
}

# A command is the example's name and its arguments, as a list or as one string.
# The options are those of run_command, and a title. A driver may chatter on standard error.
sub run_example ($command, $options, %expected) {
    my ($name, @arguments) = ref $command ? @$command : split ' ', $command;
    my $run   = run_command([example_path($name), @arguments], %$options);
    my $title = join ' ', $name, @arguments, $options->{title} ? "($options->{title})" : ();
    ran($run, $title =~ s/\Q$SCRATCH\E//gr, %expected);
    return $run->{stdout};
}

# Asserts that it succeeds, and gives its output.
sub output_of ($command, %options) { return run_example($command, \%options) }

sub prints ($command, $expected, %options) { return run_example($command, \%options, stdout => $expected) }

# Further options are the status and stdout, by default 1 and nothing.
sub fails ($command, $message, %options) {
    my %expected = (status => $options{status} // 1, stdout => $options{stdout} // '', stderr => $message);
    return run_example($command, \%options, %expected);
}

1;
