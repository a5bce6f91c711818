package Gears::Front::Semantics::Problems;

# A problem is the reason why the generator cannot model some code exactly. On the host that is no error, as
# the C compiler has the last word, so the problem is only recorded, mostly on a type. It is raised when
# something needs the exact meaning, as translation for a device does.
# A problem is a hash with a `token` and either an `action`, for good C that a device cannot run, or a
# `message`, for text that is not C. Its `notes` lead from the cause back to the gear.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Front::Diagnostic qw(error_at place_of);

our @EXPORT_OK = qw(unsupported invalid raise refuse reject noted noting problem_of reporting);

# $action completes "GPU gear 'name' cannot ...".
sub unsupported ($token, $action) { return {token => $token, action => $action, notes => []} }

sub invalid ($token, $message) { return {token => $token, message => $message, notes => []} }

sub raise ($problem) { die $problem }    ## no critic (RequireCarping)

sub refuse ($token, $action) { return raise(unsupported($token, $action)) }

sub reject ($token, $message) { return raise(invalid($token, $message)) }

sub noted ($problem, $token, $text) {
    return {%$problem, notes => [@{$problem->{notes}}, {token => $token, text => $text}]};
}

# Runs the work, and gives the problem or syntax error that stops it, if any.
sub problem_of ($work) {
    return    if eval { $work->(); 1 };
    return $@ if ref $@;
    my ($file, $line, $message) = $@ =~ /\A(.*?):(\d+): error: (.*)\n\z/s or raise($@);
    return invalid({file => $file, line => $line}, $message);
}

sub noting ($token, $text, $work) {
    my $problem = problem_of($work) // return;
    return raise(noted($problem, $token, $text));
}

# Runs the translation of a GPU gear, and reports any problem as an error.
sub reporting ($gear, $work) {
    my $problem = problem_of($work) // return;

    # A line of a system header tells the user nothing, so the nearest line of the program is used.
    my ($token, @notes) = ($problem->{token}, @{$problem->{notes}});
    $token = shift(@notes)->{token} while $token->{system} && @notes;
    my $message = $problem->{message} // "GPU gear '$gear->{name}' cannot $problem->{action}";
    return error_at($token, join "\n", $message, map { place_of($_->{token}) . ": note: $_->{text}" } @notes);
}

1;
