package Gears::Driver::Processes;

# Shares work out among processes. Each starts as a copy of this one, and only its result comes back.

use v5.26;
use warnings;
use experimental 'signatures';

use Gears::Front::Files qw(read_text);

# How many processors this process may use; 1 if that cannot be told.
sub processors () {
    my ($mask) = (eval { read_text('/proc/self/status') } // '') =~ /^Cpus_allowed:\s*(\S+)/m;
    return unpack('%32b*', pack 'H*', ($mask // '') =~ tr/,//dr) || 1;
}

# Gives what $work, which gives a reference, gives for each share. A share whose process cannot be started or
# does not deliver, as when $work dies, is done here instead. So the first share to die does so here.
sub run ($work, $first, @others) {
    my @helpers = map { _start($work, $_) } @others;
    my @results;
    my $is_done = eval {
        push @results, $work->($first);
        push @results, _result($_) // $work->($_->{share}) for @helpers;
        1;
    };
    my $error = $@;
    _dismiss($_) for grep { $_->{process} } @helpers;
    return $is_done ? @results : die $error;
}

sub _start ($work, $share) {
    require POSIX;
    require Storable;
    pipe my $reader, my $writer or return {share => $share};
    binmode $_ for $reader, $writer;
    my $process = fork // return {share => $share};
    return {share => $share, process => $process, reader => $reader} if $process;
    close $reader;
    eval { Storable::store_fd($work->($share), $writer) and close $writer } or POSIX::_exit(1);
    return POSIX::_exit(0);
}

sub _result ($helper) {
    return $helper->{reader} && eval { Storable::fd_retrieve($helper->{reader}) } || undef;
}

sub _dismiss ($helper) {
    local $? = 0;
    kill KILL => $helper->{process};
    waitpid $helper->{process}, 0;
    return;
}

1;
