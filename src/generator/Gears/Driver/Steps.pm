package Gears::Driver::Steps;

# Runs the commands of a build, without a shell. It removes temporary files and partial output when a command
# fails or a signal arrives.

use Gears::Front::Pragmas;

use File::Spec;

my @SIGNALS = qw(HUP INT QUIT PIPE TERM);

sub new ($class) { return bless {count => 0}, $class }

# Runs $build, and cleans up however it ends. A signal is then raised again, so that make sees it.
sub with_cleanup ($self, $build) {
    my @caught = grep { ($SIG{$_} // '') ne 'IGNORE' } @SIGNALS;
    my ($status, $error);
    {
        local @SIG{@caught} = (sub ($signal, @) { $self->_interrupt($signal) }) x @caught;
        $status = eval { $build->() };
        $error  = $@;
        $self->_clean;
    }
    kill $self->{signal}, $$ if $self->{signal};
    return $status // die $error;
}

sub _interrupt ($self, $signal) {
    $self->{signal} = $signal;
    kill $signal, $self->{child} if $self->{child};
    return;
}

sub _clean ($self) {
    my $folder = $self->{folder} // return;
    opendir my $listing, $folder or return;
    unlink map { "$folder/$_" } grep { !/\A\.\.?\z/ } readdir $listing;
    closedir $listing;
    rmdir $folder;
    return;
}

# A new path in a private folder.
sub temporary ($self, $name) {
    until ($self->{folder}) {
        my $folder = sprintf '%s/gears-cc.%d.%08x', File::Spec->tmpdir, $$, rand 2**32;
        if    (mkdir $folder, oct 700) { $self->{folder} = $folder }
        elsif (!$!{EEXIST})            { die "cannot make a temporary folder $folder: $!\n" }
    }
    return "$self->{folder}/" . ++$self->{count} . "-$name";
}

# Gives true if the command succeeds. If a signal ends it, $output is removed. $log takes its errors.
sub run ($self, $words, $output = undef, $log = undef) {
    return 0 if $self->{signal};
    my $child = fork // die "cannot run $words->[0]: $!\n";
    _exec($words, $log) if !$child;
    $self->{child} = $child;
    kill $self->{signal}, $child if $self->{signal};
    waitpid $child, 0;
    my $status = $?;
    $self->{child} = undef;
    return 1 if !$status && !$self->{signal};
    unlink $output if defined $output && -f $output && ($status & 127 || $self->{signal});
    warn "gears-cc: error: $words->[0] was ended by signal " . ($status & 127) . "\n"
        if $status & 127 && !$self->{signal};
    return 0;
}

# As `run`, but the command's messages are shown only if it fails.
sub run_quietly ($self, $words) {
    my $log = $self->temporary('messages');
    return 1 if $self->run($words, undef, $log);
    require File::Copy;
    File::Copy::copy($log, \*STDERR);
    return 0;
}

sub _exec ($words, $log) {
    open STDERR, '>', $log or warn "gears-cc: warning: cannot write $log: $!\n" if defined $log;
    no warnings 'exec';    ## no critic (ProhibitNoWarnings)
    exec {$words->[0]} @$words or warn "gears-cc: error: cannot run $words->[0]: $!\n";
    require POSIX;
    return POSIX::_exit(127);
}

# Copies a finished file to $output, whole or not at all; or to standard output.
sub copy_output ($self, $finished, $output) {
    require File::Copy;
    return 0 if $self->{signal};
    $output //= '-';
    if ($output eq '-' || -l $output || (-e $output && !-f $output)) {
        return File::Copy::copy($finished, $output eq '-' ? \*STDOUT : $output)
            || die "cannot write $output: $!\n";
    }
    my $partial = "$output.$$.tmp";
    return 1 if File::Copy::copy($finished, $partial) && rename $partial, $output;
    my $cause = "$!";
    unlink $partial;
    die "cannot write $output: $cause\n";
}

1;
