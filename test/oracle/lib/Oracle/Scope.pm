package Oracle::Scope;

# What a statement may use at one place in a random function.
#
# An array is a data gear of T: {text, count, is_const, is_new}. A view is any pointer into one, with the same
# members, where `count` elements are in range. The local `seen` gathers what the function has read.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(first sum0);

use Random qw(any_of);

my $SMALL = 64;    # elements; only such arrays take part in later statements

sub new ($class, $batch, %members) {
    my %empty = (arrays => [], views => [], counters => [], own => [], depth => 0, nesting => 0);
    return bless {batch => $batch, %empty, name_count => \(my $count = 0), %members}, $class;
}

sub inner ($self, %members) {
    my %copies = map { $_ => [@{$self->{$_}}] } qw(arrays views counters);
    return bless {%$self, %copies, own => [], depth => $self->{depth} + 1, %members}, ref $self;
}

sub batch  ($self)          { return $self->{batch} }
sub covers ($self, @topics) { return $self->{batch}->covers(@topics) }
sub helper ($self, @what)   { return $self->{batch}->helper(@what) }
sub name   ($self, $letter) { return $letter . ++${$self->{name_count}} }

# Replaces each @key of the text by the name of that helper in the table.
sub with_helpers ($self, $table, $text) {
    return $text =~
        s/@(\w+)/my $key = $1; $self->helper($key, $self->with_helpers($table, $table->{$key}))/ger;
}

sub may_touch ($self) { return $self->{batch}->has_family('Touches') }

# Whether a statement here runs once, in order with the program's notes.
sub is_top ($self) { return $self->{is_program} && !$self->{depth} }

# One of the choices, whose name is recorded as covered. They come as pairs of a name and anything.
sub choose ($self, $topic, @pairs) {
    my $at = 2 * int rand @pairs / 2;
    $self->covers("$topic: $pairs[$at]");
    return $pairs[$at + 1];
}

sub add_view ($self, $view) {
    push @{$self->{views}}, $view;
    return $view;
}

sub add_array ($self, $array) {
    push @{$self->{arrays}}, $self->add_view($array) if $array->{count} <= $SMALL;
    return $array;
}

# Gives the array, and the lines that make it.
sub new_array ($self, $count, $is_filled = rand() < 0.8) {
    my $name  = $self->name('a');
    my @lines = "T *$name = new T[$count];";
    push @lines, "for (int j = 0; j < $count; j++) $name\[j] = mix(j, " . int(rand 100) . ');' if $is_filled;
    push @{$self->{own}}, $self->add_array({text => $name, count => $count, is_new => 1});
    return ($self->{own}[-1], @lines);
}

sub _any ($list, $writes, $count) {
    my @fitting = grep { !($writes && $_->{is_const}) && $_->{count} >= $count } @$list;
    return @fitting ? any_of(@fitting) : undef;
}

sub array ($self, $writes, $count = 1) { return _any($self->{arrays}, $writes, $count) }
sub view  ($self, $writes, $count = 1) { return _any($self->{views},  $writes, $count) }

# An expression from 0 to below the limit.
sub below ($self, $limit) {
    my $counter = any_of(@{$self->{counters}});
    return int rand $limit                        if $limit == 1 || rand() < 0.3;
    return any_of(0, $limit - 1, "seen % $limit") if !$counter;
    return $counter->{text}                       if $counter->{limit} <= $limit;
    return "$counter->{text} % $limit";
}

# An expression from 0 to 100.
sub value ($self) {
    return any_of(int rand 100, 'seen', map { "mix(seen, $_->{text})" } @{$self->{counters}});
}

sub condition ($self) {
    return any_of('seen & 1', 'seen % 3', 'seen > 20', map { "$_->{text} & 1" } @{$self->{counters}});
}

# An argument for so many elements of the array.
sub section ($self, $array, $count = rand() < 0.4 ? $array->{count} : 1 + int rand $array->{count}) {
    my $spare = $array->{count} - $count;
    return $array->{text} if !$spare && rand() < 0.9;
    $self->covers('argument: section');
    return "$array->{text}\[" . $self->below($spare + 1) . ":$count]" if $spare < 2 || rand() < 0.85;
    $self->covers('argument: section of a section');
    return "$array->{text}\[1:" . ($array->{count} - 1) . '][' . $self->below($spare) . ":$count]";
}

sub observe ($self, $expression) {
    return $self->{is_program} && rand() < 0.7 ? "NOTE($expression);" : "seen = mix(seen, $expression);";
}

sub digest ($self, $array) {
    my $digest = $self->helper(digest => <<'END');
static int NAME(const T *p, int n) {
    unsigned sum = 0;
    for (int j = 0; j < n; j++) sum = sum * 31 + (unsigned)(long)p[j];
    return (int)(sum >> 1 ^ (sum & 1));
}
END
    return "$digest($array->{text}, $array->{count})";
}

# Tries the forms of a table, by their weights, until one fits. A row is a name, a weight and a form.
sub any_form ($self, $table) {
    my @rows = $self->{batch}->rows($table);
    while (@rows) {
        my $point = rand sum0 map { $_->[1] } @rows;
        my ($name, undef, $form) = @{splice @rows, (first { ($point -= $rows[$_][1]) < 0 } keys @rows), 1};
        my @lines = $form->($self) or next;
        $self->covers($name);
        return @lines;
    }
    return;
}

sub statements ($self, $count) {
    return map { $self->any_form('statements') } 1 .. $count;
}

# The statements of an inner scope, and a look at what they made.
sub block ($self, $count) {
    my @lines = $self->statements($count);
    push @lines, 'gears_wait();' if @{$self->{own}} && !$self->may_touch;
    return @lines, map { $self->observe($self->digest($_)) } @{$self->{own}};
}

sub program ($self, %options) {
    my @lines = ('int seen = ' . int(rand 100) . ';');
    for (0 .. rand 2) {
        my (undef, @making) = $self->new_array(any_of(1, 2, 5, 8, 13, 16, 33));
        push @lines, @making;
    }
    push @lines, $self->statements(4 + int rand 5), 'NOTE(seen);';
    my @failing = $options{may_fail} && rand() < 0.25 ? $self->any_form('failing_ends') : ();
    return @lines, @failing ? @failing : $self->any_form('ends');
}

1;
