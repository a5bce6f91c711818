package Gears::Front::Warnings;

# The generator's warnings, and the flags that silence them or make them errors, which work as the compiler's
# do.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic qw(place_of);

my @NAMES = qw(block handed-on iterate reducer released serial unwritten whole);
my $OWN   = qr/\A-W(no-)?(error=)?gears(?:-(.*))?\z/s;

# Whether it is one of the -Wgears flags, which the C compiler must not be given.
sub is_own_flag ($flag) {
    my (undef, undef, $name) = $flag =~ $OWN or return 0;
    return 1 if !defined $name || grep { $_ eq $name } @NAMES;
    die "unknown warning $flag; there are " . join(', ', map { "-Wgears-$_" } @NAMES) . "\n";
}

sub is_heeded_flag ($flag) { return $flag =~ /\A(?:-w|--no-warnings|-W(?:no-)?error)\z/ || $flag =~ $OWN }

sub new ($class, @flags) {
    my $self = bless {is_off => {}, is_error => {}, messages => []}, $class;
    for my $flag (@flags) {
        if    ($flag =~ /\A-W(no-)?error\z/) { $self->{are_errors} = !$1 }
        elsif ($flag =~ $OWN)                { $self->_set($1, $2, defined $3 ? "$3" : @NAMES) }
        else                                 { $self->{is_silent} = 1 }
    }
    return $self;
}

sub _set ($self, $is_negated, $is_about_errors, @names) {
    for my $name (@names) {
        $self->{is_error}{$name} = !$is_negated if $is_about_errors;
        $self->{is_off}{$name}   = $is_negated  if !$is_about_errors || !$is_negated;
    }
    return;
}

sub give ($self, $name, $token, $message) {
    return if $self->{is_silent} || $self->{is_off}{$name} || $token->{system};
    my $is_error = $self->{is_error}{$name} // $self->{are_errors};
    my ($level, $flag) = $is_error ? ('error', '-Werror=') : ('warning', '-W');
    push @{$self->{messages}},
        {is_error => $is_error, text => place_of($token) . ": $level: $message [${flag}gears-$name]\n"};
    return;
}

sub messages ($self) { return @{$self->{messages}} }

# Prints them all, and dies if any is an error.
sub report (@messages) {
    my $text = join '', map { $_->{text} } @messages;
    die $text if grep { $_->{is_error} } @messages;
    warn $text if @messages;
    return;
}

1;
