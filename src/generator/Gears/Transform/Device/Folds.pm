package Gears::Transform::Device::Folds;

# Marks, in Lowering's tree, the folds of the reducers that a gear implies (see Analysis::Reducers). These are
# methods of Lowering. A site is {fold, mask}, with a bit for each data parameter that it may fold into.
#   `fold_site`             on the statement or the expression that spans the fold
#   `in_fold` {site, role}  on its `target`, and on each mention `again`
# A data parameter that may have private copies gains its `reducer`.

use Gears::Front::Pragmas;

use Gears::Analysis::Reducers qw(inferred_reducers);

sub add_folds ($l, $gear, $function) {
    my %sites;
    for my $reducer (grep { $_->{root}{kind} eq 'parameter' } inferred_reducers($l->{program}, $gear)) {
        $function->{infers_reducers} = 1;
        $function->{data}[$reducer->{view}]{reducer} = $reducer if $reducer->{members};
        for my $fold (map { $_->{fold} } $reducer->{lacks_atomics} ? () : @{$reducer->{sites}}) {
            ($sites{$fold} //= _site($l, $fold))->{mask} |= 1 << $reducer->{view};
        }
    }
    return;
}

sub _site ($l, $fold) {
    my $site = {fold => $fold, mask => 0};
    $l->{marks}{$fold->{whole}}  = {fold_site => $site};
    $l->{marks}{$fold->{target}} = {in_fold => {site => $site, role => 'target'}};
    $l->{marks}{$_}              = {in_fold => {site => $site, role => 'again'}} for @{$fold->{again}};
    return $site;
}

# $lowered is what the front end's node has become.
sub marked ($l, $node, $lowered) { return {%$lowered, %{$l->{marks}{$node}}} }

1;
