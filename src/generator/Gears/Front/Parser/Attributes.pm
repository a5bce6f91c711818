package Gears::Front::Parser::Attributes;

# Parses GNU and C23 attributes, and _Alignas. Each group of them is {tokens, names}, and perhaps
# {is_packed, least_alignment, cleanup (a function's name), changes_type, problem}.

use Gears::Front::Pragmas;

use List::Util qw(first max);

use Gears::Front::Keywords;
use autouse 'Gears::Front::Semantics::Constants' => qw(integer_constant);
use autouse 'Gears::Front::Semantics::Layout'    => qw(alignment_of);
use Gears::Front::Semantics::Problems qw(problem_of reject unsupported);
use Gears::Front::Semantics::Types    qw(unknown);

my $ROLE              = Gears::Front::Keywords::roles();
my $BIGGEST_ALIGNMENT = 16;

# The generator models neither of these sets. The rest are hints.
my %CHANGES_TYPE = map { $_ => 1 } qw(vector_size ext_vector_type mode);
my %CHANGES_MEANING =
    map { $_ => 1 } qw(cleanup scalar_storage_order transparent_union ms_struct overloadable);

sub attributes ($p) {
    return if $p->{tokens}[$p->{at}]{text} !~ /\A[_[]/;
    my @groups;
    while (1) {
        my ($first, $text) = ($p->{at}, $p->{tokens}[$p->{at}]{text});
        if    (($ROLE->{$text} // '') eq 'attribute') { $p->{at}++ }
        elsif ($text ne '[' || $p->text(1) ne '[')    { last }
        my ($opener, $end) = ($p->position, $p->skip_group);
        push @groups, my $group = {tokens => $p->since($first), names => []};
        local $p->{at} = $opener;
        if ($text eq '_Alignas') { _alignment($p, $group); next }
        for ($p->{at} += 2; $p->{at} < $end; $p->skip_group) {
            _attribute($p, $group) if $p->token->{kind} eq 'name';
        }
    }
    return @groups;
}

sub _attribute ($p, $group) {
    local $p->{at} = $p->{at};
    my $token = $p->advance;
    my $name  = $token->{text} =~ s/\A__(.+)__\z/$1/r;
    push @{$group->{names}}, $name;
    $group->{is_packed}    = 1           if $name eq 'packed';
    $group->{cleanup}      = $p->text(1) if $name eq 'cleanup' && $p->text eq '(';
    $group->{changes_type} = 1           if $CHANGES_TYPE{$name};
    $group->{problem} //= unsupported($token, "use the attribute '$name'")
        if $CHANGES_TYPE{$name} || $CHANGES_MEANING{$name};
    return $name eq 'aligned' && _alignment($p, $group);
}

sub _alignment ($p, $group) {
    my $alignment = $BIGGEST_ALIGNMENT;
    local @{$p}{qw(scopes within mentions)} = ([@{$p->{scopes}}], [], undef);
    $group->{problem} //= problem_of(
        sub {
            my $token = $p->skips('(') // return;
            $alignment =
                $p->starts_type ? alignment_of($p->type_name, $token) : integer_constant($p->assignment);
            reject($token, 'an alignment must be a power of two')
                if $alignment < 0 || $alignment & ($alignment - 1);
        }
    );
    return $group->{least_alignment} = max($alignment, $group->{least_alignment} // 1);
}

# Reads any attributes here, and gives the type with the problem that they bring, if any.
sub attributed ($p, $type, @groups) {
    my $group = first { $_->{problem} } @groups, $p->attributes;
    return $group ? {%$type, problem => $group->{problem}} : $type;
}

# Sets on a symbol, a member or a record what the groups say of it.
sub apply_attributes ($p, $subject, @groups) {
    for my $group (@groups) {
        $subject->{$_} //= $group->{$_} for qw(is_packed cleanup);
        $subject->{least_alignment} = max(grep { $_ } map { $_->{least_alignment} } $subject, $group);
    }
    my $problem = (first { $_->{problem} } @groups) // return $subject;
    ($problem, my $type) = ($problem->{problem}, $subject->{type});
    if    (!$type) { $subject->{problem} //= $problem }
    elsif (grep { $_->{changes_type} } @groups) {
        $subject->{type} = unknown($problem);
    }
    else { $subject->{type} = {problem => $problem, %$type} }
    return $subject;
}

1;
