package Gears::Front::Grammar::Tags;

# struct, union and enum specifiers.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util                qw(first max min);
use Gears::Front::Grammar::Attributes qw(attributes);
use Gears::Front::Semantics::Layout     qw(lay_out new_record);
use Gears::Front::Semantics::Refusal    qw(refuse reject);
use Gears::Front::Tree       qw(node);
use Gears::Front::Semantics::Types      qw(basic is_array is_integer is_record);

our @EXPORT_OK = qw(record_specifier enum_specifier);

sub _head ($parser) {
    my $keyword    = $parser->advance;
    my $attributes = attributes($parser);
    my $tag        = $parser->at('{') ? undef : $parser->expect_name;
    return ($keyword, $attributes, $tag);
}

sub _referenced ($parser, $keyword, $tag) {
    my $type = $parser->find_local(tag => $tag->{text}) // $parser->file->find_tag($keyword, $tag);
    return $type if $type && ($keyword eq 'enum' ? is_integer($type) : is_record($type));
    return reject($tag, "'$keyword $tag->{text}' is not defined");
}

sub record_specifier ($parser) {
    my ($keyword, $attributes, $tag) = _head($parser);
    return _referenced($parser, $keyword->{text}, $tag)
        if !$parser->at('{') && !_declares_tag($parser, $tag);
    my $type = $tag && $parser->scope->{"tag $tag->{text}"};
    $type ||= new_record($keyword->{text}, $tag && $tag->{text}, $keyword);
    $parser->define(tag => $tag->{text}, $type) if $tag;
    return $type                                if !$parser->skips('{');
    my $body = $type->{record};
    reject($tag, "'$tag->{text}' is defined twice") if !$body || $body->{is_defined}++;
    delete $body->{load};
    $body->{token} = $keyword;
    my @members;
    push @members, _member_declaration($parser) until $parser->skips('}');
    $attributes->{most_alignment} = $parser->file->packing_at($keyword);
    return lay_out($type, \@members, attributes($parser, $attributes));
}

# Inside a function, a tag that means nothing yet belongs to the block, which may give it a body later.
sub _declares_tag ($parser, $tag) {
    return 0 if !$parser->function;
    return 1 if $parser->at(';');
    return !$parser->find_local(tag => $tag->{text}) && !$parser->file->knows_tag($tag->{text});
}

sub _member_declaration ($parser) {
    return if $parser->skips(';') || $parser->skips_static_assertion;
    my $token      = $parser->token;
    my $specifiers = $parser->specifiers;
    my $type       = $specifiers->{type};
    if ($parser->skips(';')) {
        return if !is_record($type) || defined $type->{record}{tag};
        return {%{$specifiers->{attributes}}, type => $type, token => $token};
    }
    my @members = _member($parser, $specifiers);
    push @members, _member($parser, $specifiers) while $parser->skips(',');
    $parser->expect(';');
    return @members;
}

sub _member ($parser, $specifiers) {
    my $member = $parser->declarator($specifiers->{type});
    my ($name, $type) = @{$member}{qw(name type)};
    refuse($parser->token, defined $name ? "use the bit-field '$name'" : 'use a bit-field')
        if $parser->at(':');
    $parser->expected('a name') if !defined $name;
    refuse($member->{token}, "use the flexible array member '$name'")
        if is_array($type) && !$type->{length};
    return {%{attributes($parser, {%{$specifiers->{attributes}}})}, %$member};
}

sub enum_specifier ($parser) {
    my ($keyword, $attributes, $tag) = _head($parser);
    return _referenced($parser, 'enum', $tag) if !$parser->skips('{');
    my @constants;
    until ($parser->at('}')) {
        push @constants, _enumerator($parser, $constants[-1]);
        last if !$parser->skips(',');
    }
    $parser->expect('}');
    reject($keyword, 'an enum cannot be empty') if !@constants;
    my $type = _underlying_type(\@constants, attributes($parser, $attributes)->{is_packed});
    $_->{type} = $type for grep { $_->{type}{name} ne 'int' } @constants;
    $parser->define(tag => $tag->{text}, $type) if $tag;
    return $type;
}

sub _enumerator ($parser, $previous) {
    my $token = $parser->expect_name;
    attributes($parser);
    my $given = $parser->skips('=') && $parser->integer_constant;
    my $value = $given ? $given->{value} : $previous ? $previous->{value} + 1 : 0;
    my $type  = $given ? $given->{type}  : basic('long');
    $type = basic('int') if $value < 2**31 && $value >= ($type->{is_unsigned} ? 0 : -2**31);
    return $parser->define(
        name => $token->{text},
        node(constant => $token, type => $type, value => $value)
    );
}

sub _underlying_type ($constants, $is_packed) {
    return basic('unsigned long') if grep { $_->{value} < 0 && $_->{type}{is_unsigned} } @$constants;
    my @values = map { $_->{value} } @$constants;
    my ($least, $most) = (min(@values), max(@values));
    my @names =
        $least < 0 ? ('signed char', qw(short int long)) : map { "unsigned $_" } qw(char short int long);
    return first {
        my $limit = 2**(8 * $_->{size} - ($least < 0 ? 1 : 0));
        $_->{size} == 8 || ($most < $limit && $least >= -$limit);
    } map { basic($_) } @names[($is_packed ? 0 : 2) .. 3];
}

1;
