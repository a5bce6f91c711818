package Gears::Backend::C::DeviceForm::Failures;

# Makes the CPU form of a translated gear fail as its kernel does: gears_fail names its line and index, and
# assert fails the task. The gear calls copies of the functions that reach an assert, since for other callers
# they must still abort.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Copying  qw(can_be_copied);
use Gears::Analysis::Effects  qw(function_effects);
use Gears::Backend::C::Copies qw(copy_of index_in redirect);
use Gears::Front::Text        qw(add_suffix replace site);
use Gears::Front::Tree        qw(last_of);

# It must come before the gear's forms are rewritten. It notes on the item if it `unwinds`.
sub edit ($file, $gear) {
    for my $form (grep { $_->{kind} eq 'fail' } @{$gear->{forms}}) {
        $form->{function} = 'gears_fail_at';
        add_suffix($form->{tokens}[1], site($form->{token}) . ', ' . index_in($gear) . ', ');
    }
    return if !_asserts($gear);
    $gear->{unwinds} = 1;
    return _edit_calls($file, $gear, $gear, $gear);
}

sub _calls ($item) {
    return grep { defined $_->{name} } @{function_effects($item->{function})->{calls}};
}

sub _is_assert ($call) { return ($call->{meaning} // '') eq 'assert' }

# A device refuses recursion, so a function that is met again adds nothing.
sub _asserts ($item) {
    return $item->{asserts} if defined $item->{asserts};
    $item->{asserts} = 0;
    return 0 if !$item->{function} || $item->{error};
    return $item->{asserts} =
        (any { _is_assert($_) } _calls($item)) || any { _asserts($_->{item}) } @{$item->{uses}};
}

# $code is the item, or the gear's copy of it.
sub _edit_calls ($file, $gear, $item, $code) {
    return if $code->{fails_by_assert}++;
    for my $call (_calls($item)) {
        my $head = [@{$code->{tokens}}[$call->{callee}{first} .. last_of($call->{callee}) + 1]];
        replace($head, 'gears_fail_assert(' . index_in($code) . ', ') if _is_assert($call);
        my $callee = Gears::Analysis::CallGraph::meaning($file->{program}, $call->{name})->{item};
        next if !$callee || !can_be_copied($callee) || !_asserts($callee);
        redirect($code, $call, copy_of($gear, $callee));
        _edit_calls($file, $gear, $callee, copy_of($gear, $callee));
    }
    return;
}

1;
