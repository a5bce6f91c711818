package Gears::Driver::Processes;

# Runs one function on several inputs in parallel, in forked processes that send their results back by pipe.

use Gears::Front::Pragmas;

use Gears::Front::Files qw(read_text);

# How many processors this process may use; 1 if that cannot be told.
sub processors () {
    my ($mask) = (eval { read_text('/proc/self/status') } // '') =~ /^Cpus_allowed:\s*(\S+)/m;
    return unpack('%32b*', pack 'H*', ($mask // '') =~ tr/,//dr) || 1;
}

# Gives the result of $work, a reference, for each input. If a child cannot start or sends nothing, as when
# $work dies, its input is done again here. So the caller sees the error of the first input that fails.
sub run ($work, $first, @others) {
    my @children = map { _start($work, $_) } @others;
    my @results;
    my $is_done = eval {
        push @results, $work->($first);
        push @results, _result($_) // $work->($_->{input}) for @children;
        1;
    };
    my $error = $@;
    _stop($_) for grep { $_->{pid} } @children;
    return $is_done ? @results : die $error;
}

sub _start ($work, $input) {
    require POSIX;
    require Storable;
    pipe my $reader, my $writer or return {input => $input};
    binmode $_ for $reader, $writer;
    my $pid = fork // return {input => $input};
    return {input => $input, pid => $pid, reader => $reader} if $pid;
    close $reader;
    eval { Storable::store_fd($work->($input), $writer) and close $writer } or POSIX::_exit(1);
    return POSIX::_exit(0);
}

sub _result ($child) {
    return $child->{reader} && eval { Storable::fd_retrieve($child->{reader}) } || undef;
}

sub _stop ($child) {
    local $? = 0;
    kill KILL => $child->{pid};
    waitpid $child->{pid}, 0;
    return;
}

1;
