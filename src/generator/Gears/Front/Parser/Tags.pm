package Gears::Front::Parser::Tags;

# Parses struct, union and enum specifiers. All the uses of a tag share one body, {keyword, tag}, which gets a
# `token` when it is defined. Layout describes a record's; an enum's has `constants` and an `underlying` type.
# An item keeps, as `tagged`, the bodies of file scope that it mentions.

use Gears::Front::Pragmas;

use List::Util qw(first max min);

use Gears::Front::Diagnostic qw(error_at);
use autouse 'Gears::Front::Semantics::Constants' => qw(integer_constant);
use Gears::Front::Semantics::Problems qw(invalid problem_of unsupported);
use Gears::Front::Semantics::Types    qw(basic is_integer named_members);

sub tagged_type ($p) {
    my ($first, $token) = ($p->position, $p->advance);
    my @attributes = $p->attributes;
    my ($keyword, $tag) = ($token->{text}, $p->token->{kind} eq 'name' ? $p->advance : undef);
    my $fixed =
        $keyword eq 'enum' && $p->text eq ':' && $p->starts_type(1) && $p->advance && $p->specifiers->{type};
    return _reference($p, $keyword, $tag // $p->expected("a name or '{'")) if $p->text ne '{';
    error_at($p->token, "define this $keyword before the parameter list")  if $p->{mentions};
    my $body = _body($p, $keyword, $tag && $tag->{text});
    $body->{token} = $token;
    $keyword eq 'enum' ? _enumerators($p, $body) : _members($p, $body);
    $p->apply_attributes($body, @attributes, $p->attributes);
    _choose_underlying_type($body, $fixed) if $keyword eq 'enum';
    return {%{_type($body)}, spelling => $p->since($first), problem => $body->{problem}};
}

sub _type ($body) {
    return {kind => 'record', record => $body} if $body->{keyword} ne 'enum';
    return {%{$body->{underlying} // basic('unsigned int')}, enum => $body, problem => $body->{problem}};
}

# The record or enum that a definition fills in. An earlier mention of its tag may have made it.
sub _body ($p, $keyword, $tag) {
    my $scope = $p->{scopes}[-1];
    my $known = defined $tag && ($scope ? $scope->{"tag $tag"} : $p->{program}->tagged($keyword, $tag));
    return $known if $known && !$known->{token} && $known->{keyword} eq $keyword;
    my $body = {keyword => $keyword, tag => $tag, program => $p->{program}, is_local => !!$scope};
    return $scope && defined $tag ? $scope->{"tag $tag"} = $body : $body;
}

sub _reference ($p, $keyword, $token) {
    my $tag  = $token->{text};
    my $body = $p->find_local("tag $tag");

    # In a function, `struct x;` or a new tag belongs to the block, which may define it later.
    my $is_alone = $p->text eq ';' && $p->text(-3) =~ /\A[;{}]\z/;
    $body = $p->{scopes}[-1]{"tag $tag"} // _body($p, $keyword, $tag)
        if $p->{function}
        && !$p->{mentions}
        && ($is_alone || !$body && !$p->{program}->unit->item_defining_tag($tag));
    $body //= $p->{item}{tagged}{$tag} = $p->{program}->tagged($keyword, $tag);
    $body->{first_use} //= $token;
    (delete $body->{load})->() if $keyword eq 'enum' && $body->{load};
    my $type = {%{_type($body)}, spelling => "$keyword $tag"};
    $type->{problem} //= invalid($token, "'enum $tag' is not defined")
        if $keyword eq 'enum' && !$body->{underlying};
    push @{$p->{mentions}{tags}}, $type if $p->{mentions} && !$body->{is_local};
    return $type;
}

sub _members ($p, $record) {
    my (%named, @members);
    delete $record->{load};
    $p->expect('{');
    until ($p->skips('}')) {
        next if $p->skips(';') || $p->static_assertion;
        for my $member (_member_declaration($p, $record)) {
            $record->{problem} //= $member->{type}{problem};
            my $inner = defined $member->{name} ? {$member->{name} => []} : named_members($member->{type})
                // {};
            $named{$_} = [$member, @{$inner->{$_}}] for keys %$inner;

            # Only -fms-extensions makes a member of a tagged struct with no name.
            next if !defined $member->{name} && defined(($member->{type}{record} // {tag => ''})->{tag});
            $member->{position} = push(@members, $member) - 1;
        }
        $p->expect(';') if $p->text ne '}';
    }
    return @{$record}{qw(members named)} = (\@members, \%named);
}

sub _member_declaration ($p, $record) {
    my ($token, $specifiers, @members) = ($p->token, $p->specifiers);
    my @attributes = @{$specifiers->{attributes}};
    return $p->apply_attributes({type => $specifiers->{type}, token => $token}, @attributes)
        if $p->text eq ';';
    do {
        my $member = $p->declarator($specifiers->{type});
        $p->refuse_bare_gear($member, 'a field');
        if (my $colon = $p->skips(':')) {
            $record->{problem} //= unsupported($colon,
                $member->{token} ? "use the bit-field '$member->{name}'" : 'use a bit-field');
            $member->{is_bit_field} = 1;
            $p->assignment;
        }
        $p->apply_attributes($member, @attributes, @{$member->{attributes}}, $p->attributes);
        push @members, $member if $member->{token};
    } while ($p->skips(','));
    return @members;
}

sub _enumerators ($p, $enum) {
    my ($constants, $value) = ($enum->{constants} = [], -1);
    $p->expect('{');
    while ($p->text ne '}') {
        my ($token, $type) = ($p->expect_name, basic('long'));
        $p->attributes;
        $value++;
        my $given = $p->skips('=') && $p->assignment;
        $enum->{problem} //= problem_of(sub { ($value, $type) = (integer_constant($given), $given->{type}) })
            if $given;
        $type = basic('int') if $value < 2**31 && $value >= ($type->{is_unsigned} ? 0 : -2**31);
        $type = {%$type, problem => $enum->{problem}} if $enum->{problem};
        push @$constants,
            {kind => 'constant', name => $token->{text}, token => $token, type => $type, value => $value};
        $p->declare($constants->[-1]);
        last if !$p->skips(',');
    }
    return $p->expect('}');
}

sub _choose_underlying_type ($enum, $fixed) {
    my @constants = @{$enum->{constants}};
    my ($least, $most) = (min(0, map { $_->{value} } @constants), max(0, map { $_->{value} } @constants));
    my @names =
        $least < 0 ? ('signed char', qw(short int long)) : map { "unsigned $_" } qw(char short int long);
    my $type = first {
        my $limit = 2**(8 * $_->{size} - ($least < 0 ? 1 : 0));
        $_->{size} == 8 || ($most < $limit && $least >= -$limit);
    } map { basic($_) } @names[($enum->{is_packed} ? 0 : 2) .. 3];
    $type      = basic('unsigned long') if grep { $_->{value} < 0 && $_->{type}{is_unsigned} } @constants;
    $type      = $fixed                 if $fixed && is_integer($fixed);
    $_->{type} = $type for grep { !$_->{type}{problem} && ($fixed || $_->{type}{name} ne 'int') } @constants;
    return $enum->{underlying} = $type;
}

1;
