package Oracle::Batch;

# Makes one file of random programs from a seed. They share gears and helpers, which are slow to compile.
#
# To add a form, give it a row in a module of Forms/, or add a module to @FAMILIES. A form is a function from an
# Oracle::Scope to lines of a statement, or to nothing if it does not fit there. Oracle::Serial must know its
# spelling. What it writes must have one serial result: no races, no undefined behaviour, and exact floats.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util   qw(uniq);
use Module::Load qw(load);

use Oracle::Scope;
use Oracle::Source qw(indented names_reached pruned);
use Random         qw(any_of);

my @FAMILIES = qw(Control Tasks Touches Memory Parts Subscripts Folds Records Edges Calls Loops Blocks);
my @TYPES    = ('int', 'long', 'unsigned', 'unsigned char', 'short', 'float', 'double');

my $PRELUDE = <<'END';
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef TYPE T;
static int first_program;
static int mix(int a, int b) { return (int)(((unsigned)a * 29 + (unsigned)b * 13 + 7) % 101); }
static void slow(void) { usleep(300); }
#define NOTE(value) printf("note %d %ld\n", __LINE__, (long)(value))
static int begin(int program) { return program >= first_program && printf("program %d\n", program); }
static void end(void) { if (gears_wait()) printf("failure 0 %s\n", gears_error()); puts("end"); }
END

sub families () { return @FAMILIES }

sub _module ($family) {
    load "Oracle::Forms::$family";
    return "Oracle::Forms::$family";
}

# The rows of every chosen family's table of that name.
sub rows ($self, $table) {
    return map { $_->() } map { _module($_)->can($table) // () } @{$self->{families}};
}

sub has_family ($self, $family) {
    return scalar grep { $_ eq $family } @{$self->{families}};
}

sub type        ($self) { return $self->{type} }
sub is_floating ($self) { return $self->{type} =~ /float|double/ }

# Kernels are slowest of all to build, so a batch has only a few. Says whether there may be one more.
sub takes_kernel ($self) { return $self->{kernels}-- > 0 }

# Records that the definition being made tries something.
sub covers ($self, @topics) {
    push @{$self->{topics}{$self->{current}}}, @topics;
    return;
}

# The function is given the new name, and gives the lines. Those may also be given as a text with NAME in it.
sub define ($self, $prefix, $make, $name = $prefix . '_' . ++$self->{name_count}) {
    local $self->{current} = $name;
    my @lines = ref $make ? $make->($name) : $make =~ s/\bNAME\b/$name/gr;
    push @{$self->{definitions}}, indented(@lines);
    return $name;
}

# The name of a definition that is made only once.
sub helper ($self, $prefix, $text) { return $self->{helpers}{$text} //= $self->define($prefix, $text) }

# One of at most so many results of the function.
sub shared ($self, $key, $most, $make) {
    return $self->{shared}{$key}[rand $most] //= $make->();
}

sub _program ($self, $number) {
    my $kind = any_of(('gear') x 5, 'function in a gear', 'function outside a task');
    my $name = "program_$number";
    my $body = sub (@) {
        $self->covers("program: $kind");
        my $scope = Oracle::Scope->new($self, is_program => 1, is_gear => $kind eq 'gear');
        return 'static ' . ($kind eq 'gear' ? '__code' : 'void') . " $name(void) {",
            $scope->program(may_fail => $kind ne 'function outside a task'), '}';
    };
    $self->define(program => $body, $name);
    return $kind eq 'gear' ? "par goto $name();" : "$name();" if $kind ne 'function in a gear';
    $self->{definitions}[-1] =~ s/\b$name\b/body_$number/;
    $self->define(program => "static __code NAME(void) { body_$number(); }", $name);
    return "par goto $name();";
}

# Takes seed, programs, kernels and families. Gives the source, and for each program the topics that it covers.
sub generate (%options) {
    srand $options{seed};
    my $self = bless {families => \@FAMILIES, definitions => [], %options, type => any_of(@TYPES)},
        __PACKAGE__;
    my @starts = map { "if (begin($_)) { " . $self->_program($_) . ' end(); }' } 1 .. $options{programs};
    my $main   = indented(
        'int main(int argc, char **argv) {',
        'first_program = argc > 1 ? atoi(argv[1]) : 0;',
        'setvbuf(stdout, NULL, _IOLBF, 0);',
        @starts, '}'
    );
    my $source  = pruned(join "\n", $PRELUDE =~ s/TYPE/$self->{type}/r, @{$self->{definitions}}, $main);
    my $reached = names_reached($source);
    my %topics  = map {
        $_ => [
            uniq "elements: $self->{type}",
            map { @{$self->{topics}{$_} // []} } keys %{$reached->("program_$_")}
        ]
    } 1 .. $options{programs};
    return ($source, \%topics);
}

1;
