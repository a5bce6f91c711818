package Gears::Front::Grammar::Attributes;

# GNU attributes and _Alignas. Those that change a layout are kept, those that change a meaning are
# refused, and the rest are hints that a kernel does without.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Exporter 'import';
use List::Util             qw(max);
use Gears::Front::Semantics::Refusal qw(refuse reject);
use Gears::Front::Semantics::Types   qw(alignment_of);
use Gears::Front::Keywords;

our @EXPORT_OK = qw(at_attribute attributes);

my $ROLE              = Gears::Front::Keywords::roles();
my $BIGGEST_ALIGNMENT = 16;
my %IS_REFUSED        = map { $_ => 1 }
    qw(vector_size ext_vector_type mode cleanup scalar_storage_order transparent_union ms_struct
    overloadable);

sub at_attribute ($parser, $ahead = 0) {
    my $text = $parser->text($ahead);
    return $text eq '[' ? $parser->at('[', $ahead + 1) : ($ROLE->{$text} // '') eq 'attribute';
}

# Reads any attributes here into $found, as {is_packed, least_alignment}.
sub attributes ($parser, $found = {}) {
    while (at_attribute($parser)) {
        if    ($parser->at('['))                       { $parser->skip_group }
        elsif ($parser->advance->{text} eq '_Alignas') { _alignment($parser, $found) }
        else                                           { _attribute_list($parser, $found) }
    }
    return $found;
}

sub _attribute_list ($parser, $found) {
    $parser->expect('(') for 1, 2;
    until ($parser->skips(')')) {
        _attribute($parser, $found) if !$parser->skips(',');
    }
    $parser->expect(')');
    return;
}

sub _attribute ($parser, $found) {
    my $token = $parser->expect_name;
    my $name  = $token->{text} =~ s/\A__(.+)__\z/$1/r;
    refuse($token, "use the attribute '$name'") if $IS_REFUSED{$name};
    return _alignment($parser, $found)          if $name eq 'aligned';
    $found->{is_packed} = 1                     if $name eq 'packed';
    $parser->skip_group                         if $parser->at('(');
    return;
}

sub _alignment ($parser, $found) {
    my $alignment = $BIGGEST_ALIGNMENT;
    if (my $token = $parser->skips('(')) {
        $alignment =
            $parser->at_type ? alignment_of($parser->type_name, $token) : $parser->integer_constant->{value};
        reject($token, 'an alignment must be a power of two')
            if $alignment < 0 || $alignment & ($alignment - 1);
        $parser->expect(')');
    }
    $found->{least_alignment} = max($alignment, $found->{least_alignment} // 1);
    return;
}

1;
