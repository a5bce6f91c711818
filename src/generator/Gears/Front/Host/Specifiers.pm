package Gears::Front::Host::Specifiers;

# The part of a declaration before its declarators: storage classes, qualifiers and the base type.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Front::Diagnostic qw(error_at);
use Gears::Front::Host::DeviceForm;
use Gears::Front::Type;
use Gears::Front::Keywords;

my $ROLE = Gears::Front::Keywords::roles();

my %RULE = (
    storage   => sub ($p, $found) { $found->{words}{$p->advance->{text}} = $p->token(-1) },
    basic     => sub ($p, $found) { push @{$found->{basic}},      $p->advance->{text} },
    attribute => sub ($p, $found) { push @{$found->{attributes}}, attributes($p) },
    tag       => sub ($p, $found) { $found->{type} = _tagged($p) },
    typeof    => sub ($p, $found) { $found->{type} = _typeof($p) },
    code      => sub ($p, $found) { $found->{type} = {kind => 'code', token => $p->advance} },
    gpu       => \&_device_form,
    qualifier => \&_qualifier,
    name      => \&_typedef_name,
);

# Gives { type, words (storage classes), attributes (token arrays), device_form }.
sub specifiers ($p) {
    my $found = {words => {}, attributes => []};
    while (my $role = _role($p, $found)) { $RULE{$role}->($p, $found) }
    $found->{type} //= Gears::Front::Type::basic(@{$found->{basic} // []});
    $found->{type}{qualifiers} = "@{ $found->{qualifiers} }" if $found->{qualifiers};
    error_at($found->{device_form}{token}, '__gpu belongs in front of __code')
        if $found->{device_form} && $found->{type}{kind} ne 'code';
    return $found;
}

sub _device_form ($p, $found) {
    error_at($p->token, '__gpu is given twice') if $found->{device_form};
    $found->{device_form} = Gears::Front::Host::DeviceForm::device_form($p);
    return;
}

sub _role ($p, $found) {
    my $token = $p->{tokens}[$p->{at}];
    my $text  = $token->{text};
    return $text eq '[' && $p->text(1) eq '[' ? 'attribute' : undef if $token->{kind} ne 'name';
    my $has_type = $found->{type} || $found->{basic};
    if (my $role = $ROLE->{$text}) {
        error_at($token, '__code takes the place of a type: a gear returns nothing')
            if $role eq 'code' && $has_type && !$token->{system};
        return       if $role eq 'code' && $has_type;
        return $role if $text ne 'typeof' || (!$has_type && $p->starts_type);
    }
    my $is_float = Gears::Front::Keywords::is_interchange_float($text);
    return $is_float && $p->text(1) ne ';' ? 'basic' : undef if $has_type;
    return 'name'                                            if $p->is_typedef($text);
    return 'basic'                                           if $is_float;
    my $next = $p->token(1);
    return if $next->{text} ne '*' && ($next->{kind} ne 'name' || $next->{text} =~ /^__attribute/);
    return $p->unknown_type;
}

sub _qualifier ($p, $found) {
    if ($p->text eq '_Atomic' && $p->text(1) eq '(') {
        $found->{type} = _typeof($p);
        $found->{type}{target} = {%{$found->{type}{target} // Gears::Front::Type::basic()}, qualifiers => '_Atomic'};
        return;
    }
    push @{$found->{qualifiers}}, $p->advance->{text};
    return;
}

sub _typedef_name ($p, $found) {
    my $name = $p->advance->{text};
    $found->{type} = Gears::Front::Type::named($p->symbol($name)->{type}, text => $name);
    return;
}

sub _typeof ($p) {
    my $first = $p->{at};
    my $word  = $p->advance->{text};
    $p->expect('(');
    local @{$p}{qw(unevaluated flow)} = (1, []);
    my $target =
        $p->starts_type
        ? Gears::Front::Host::Declarator::type_name($p)
        : Gears::Front::Host::Expression::expression($p)->{type};
    $p->expect(')');
    return Gears::Front::Type::named($word eq '_BitInt' ? undef : $target, tokens => $p->since($first));
}

# Skips any attributes, and gives their token arrays.
sub attributes ($p) {
    return if $p->{tokens}[$p->{at}]{text} !~ /\A[_[]/;
    my @attributes;
    while (1) {
        my ($first, $text) = ($p->{at}, $p->{tokens}[$p->{at}]{text});
        if    (($ROLE->{$text} // '') eq 'attribute') { $p->{at}++ }
        elsif ($text ne '[' || $p->text(1) ne '[')    { last }
        $p->skip_group;
        $p->{item}{has_attributes} = 1;
        push @attributes, $p->since($first);
    }
    return @attributes;
}

sub _tagged ($p) {
    my $first   = $p->{at};
    my $keyword = $p->advance->{text};
    my $type    = {kind => $keyword eq 'enum' ? 'enum' : 'record', keyword => $keyword};
    attributes($p);
    $type->{tag} = $p->advance->{text} if $p->token->{kind} eq 'name';
    if ($keyword eq 'enum' && $p->text eq ':' && $p->starts_type(1)) {
        $p->advance;
        specifiers($p);
    }
    return _tag_reference($p, $type)                                      if $p->text ne '{';
    error_at($p->token, "define this $keyword before the parameter list") if $p->{mentions};
    $type->{definition} = _define_tag($p, $type->{tag});
    $keyword eq 'enum' ? _enumerators($p) : _members($p, $type->{definition});
    attributes($p);
    $type->{tokens} = $p->since($first);
    return $type;
}

sub _tag_reference ($p, $type) {
    my $tag = $type->{tag} // $p->expected("a name or '{'");
    $type->{text}       = "$type->{keyword} $tag";
    $type->{definition} = $p->symbol("tag $tag");
    push @{$p->{mentions}{tags}}, $type if $p->{mentions} && !$type->{definition};
    return $type;
}

sub _define_tag ($p, $tag) {
    my $definition = {members => {}};
    return $definition if !defined $tag;
    return $p->{scopes}[-1]{"tag $tag"}  = $definition if @{$p->{scopes}};
    return $p->{item}{definitions}{$tag} = $definition;
}

sub _enumerators ($p) {
    $p->expect('{');
    while ($p->text ne '}') {
        my $name = $p->expect_name->{text};
        attributes($p);
        Gears::Front::Host::Expression::assignment($p) if $p->skips('=');
        $p->declare({name => $name, kind => 'constant'});
        last if !$p->skips(',');
    }
    $p->expect('}');
    return;
}

sub _members ($p, $definition) {
    $p->expect('{');
    while (!$p->skips('}')) {
        next if $p->skips(';') || Gears::Front::Host::Declaration::static_assertion($p);
        _member_declaration($p, $definition->{members});
        $p->expect(';') if $p->text ne '}';
    }
    return;
}

sub _member_declaration ($p, $members) {
    my $base = specifiers($p)->{type};
    if ($p->text eq ';') {
        my $inner = $p->{program}->members($base) // {};
        @{$members}{keys %$inner} = values %$inner;
        return;
    }
    do {
        my $member = Gears::Front::Host::Declarator::declarator($p, $base);
        Gears::Front::Host::Declarator::refuse_bare_gear($member, 'a field');
        $members->{$member->{token}{text}} = $member->{type} if $member->{token};
        Gears::Front::Host::Expression::assignment($p)            if $p->skips(':');
        attributes($p);
    } while ($p->skips(','));
    return;
}

1;
