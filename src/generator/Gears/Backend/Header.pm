package Gears::Backend::Header;

# Writes the header through which C and C++ start the gears of a .gear file.
# It brings what the parameters need and no more: an #include for a type from a header, or a copy of a
# type that the .gear file defines itself. The file must have been preprocessed with -dI.

use Gears::Front::Pragmas;

use Cwd         ();
use Digest::MD5 qw(md5_hex);
use File::Spec;

use Gears::Backend::Header::Portable;
use Gears::Backend::C::Signature qw(parameter_name value_member);
use Gears::Backend::C::Type      qw(spell tags_of);
use Gears::Front::Diagnostic     qw(error_at);
use Gears::Front::Lexer;
use Gears::Front::Semantics::Types qw(signature_of);
use Gears::Front::Text             qw(one_line);

sub text ($file, $folder) {
    my $unit = $file->{program}->unit;
    my $self = {unit => $unit, file => $file, folder => $folder, wanted => {}, includes => {}};
    _find_includes($self);
    my @declarations = _public_gears($self);
    _want_types($self, @{$_->{mentions}}{qw(symbols tags)}) for map { _given($_->{signature}) } @declarations;
    my $portable = Gears::Backend::Header::Portable->new(@{$self->{included} // []});
    $portable->edit_item($_) for values %{$self->{wanted}};
    @declarations = map { +{%$_, signature => $portable->signature($_->{signature})} } @declarations;
    $self->{includes}{$_} //= 0 for $portable->headers;
    $file->rewrite_forms;
    my $text = join "\n", _tag_declarations($self, @declarations), _copies($self),
        map { _starter($_) } @declarations;
    my @includes =
        sort { $self->{includes}{$a} <=> $self->{includes}{$b} || $a cmp $b } keys %{$self->{includes}};
    $text = join('', map { "#include $_\n" } '<gears.h>', @includes) . "\n" . <<~"C";
        #ifdef __cplusplus
        extern "C" {
        #endif

        $text
        #ifdef __cplusplus
        }
        #endif
        C
    return "/* Written by gears-cc --header. Do not edit. */\n" . _guarded('HEADER', "\n$text\n");
}

sub _guarded ($what, $text) {
    my $guard = "GEARS_${what}_" . uc substr md5_hex($text), 0, 16;
    return "#ifndef $guard\n#define $guard\n$text#endif\n";
}

sub _public_gears ($self) {
    return
        grep { !$_->{gear}{is_static} && $_->{gear}{name} ne 'main' }
        $self->{file}{program}->gear_definitions;
}

# A caller in C has no continuation to give, so it gives none, and the gear gets __exit.
sub _given ($signature) {
    return grep { !$_->{signature} } @{$signature->{parameters}};
}

# The tags that a gear's parameters mention, with those inside any pointers to gears among them.
sub _parameter_tags ($signature) {
    my @records = grep { $_->{kind} eq 'record' } @{$signature->{tags}};
    my @inner   = map  { signature_of($_->{type}) // () } _given($signature);
    return (map { $_->{spelling} } @records), map { tags_of($_) } @inner;
}

sub _tag_declarations ($self, @declarations) {
    my %tags = map { $_ => 1 } (map { _parameter_tags($_->{signature}) } @declarations),
        map { tags_of($_->{signature}) } _copied_forms($self);
    return %tags ? join '', map { "$_;\n" } sort keys %tags : ();
}

sub _copied_forms ($self) {
    return grep { $_->{kind} eq 'gear_type' } map { @{$_->{forms} // []} } values %{$self->{wanted}};
}

# Gives each item `includes`: the #include directives that lead to it, outermost first.
# One whose file uses Gears is marked, since C cannot include that.
sub _find_includes ($self) {
    my (@open, $latest);
    for my $item ($self->{unit}->items) {
        for my $line (map { $_->{before} =~ /^\#.*/gm } @{$item->{tokens}}) {
            if    ($line =~ /^\#\s*include\s*(<[^>]*>|"[^"]*")/) { $latest = $1 }
            elsif ($line =~ /^\# \d+ "(.*)" 1( 3)?/) {
                push @open, {spelling => $latest, file => $1, is_system => $2};
                undef $latest;
            }
            elsif ($line =~ /^\# \d+ ".*" 2/) { pop @open }
        }
        $item->{includes} = [@open];
        $_->{uses_gears}  = 1
            for (grep { $_->{kind} =~ /\A(?:gear_type|start|new)\z/ } @{$item->{forms} // []}) ? @open : ();
    }
    return;
}

sub _want_types ($self, $symbols, $tagged) {
    _want($self, $_->{item}) for grep { $_ && $_->{kind} =~ /^(?:typedef|constant)$/ } @$symbols;
    _want($self, $_)
        for map { $self->{unit}->item_defining_tag(($_->{record} // $_->{enum} // $_)->{tag}) // () }
        @$tagged;
    return;
}

sub _want ($self, $item) {
    return if $self->{seen}{$item}++;
    $self->{items} //= [$self->{unit}->items];
    my @includes = @{$self->{items}[$item->{position}]{includes}};
    return if grep { $_->{file} =~ m{(?:^|/)gears\.h$} } @includes;
    my ($include) = grep { !$_->{uses_gears} && defined $_->{spelling} } @includes;
    push @{$self->{included}}, $item if $include;
    return $self->{includes}{_spelling($self, $include)} //= $item->{position} if $include;
    error_at($item->{tokens}[0], 'a type cannot be copied from a file with #pragma pack; move it to a header')
        if $self->{file}{packs};
    $self->{wanted}{$item} = $item;
    $self->{file}{program}->parse_head($item);
    return _want_types($self, map { [@{$_}{sort keys %$_}] } map { $_ // {} } @{$item}{qw(globals tagged)});
}

# "name" is looked for beside the including file, which the new header need not be.
sub _spelling ($self, $include) {
    return $include->{spelling}
        if $include->{spelling} =~ /^</ || $include->{is_system} || !defined $self->{folder};
    my $path = Cwd::abs_path(Gears::Front::Lexer::unescaped($include->{file})) // return $include->{spelling};
    return '"' . File::Spec->abs2rel($path, Cwd::abs_path($self->{folder})) . '"';
}

# Of `static struct point { ... } origin;`, only the struct.
sub _type_part ($item) {
    my $tokens = $item->{tokens};
    return [grep { $_->{text} ne ';' || $_ != $tokens->[-1] } @$tokens]
        if !$item->{specifiers} || $item->{specifiers}{words}{typedef};
    return ref $item->{specifiers}{type}{spelling} ? $item->{specifiers}{type}{spelling} : $tokens;
}

sub _copies ($self) {
    my @items = sort { $a->{position} <=> $b->{position} } values %{$self->{wanted}};
    return map { _guarded('TYPE', one_line(_type_part($_)) . ";\n") } @items;
}

sub _starter ($declaration) {
    my ($name, $signature) = ($declaration->{gear}{name}, $declaration->{signature});
    my @parameters = map { spell($_->{type}, parameter_name($_)) } _given($signature);
    my $list       = join ', ', @parameters, 'const gears_options *gears_with';
    my @data = map { '{' . parameter_name($_) . ', GEARS_WHOLE, 0, 0, 0, 0, 0, NULL}' } @{$signature->{data}};
    my @members =
        map { spell($_->{type}, value_member($_)) . ';' } @{$signature->{values}};
    my @values = map { $_->{signature} ? 'NULL' : parameter_name($_) } @{$signature->{values}};
    my $rest   = join ', ', (@data ? 'gears_arguments' : 'NULL'), (@values ? '&gears_values' : 'NULL'),
        'gears_with';
    return join "\n", "extern const gears_gear gears_gear_$name;", '',
        "static inline gears_task gears_start_$name($list) {",
        (@data   ? '    const gears_argument gears_arguments[] = {' . join(', ', @data) . '};'   : ()),
        (@values ? "    const struct { @members } gears_values = {" . join(', ', @values) . '};' : ()),
        "    return gears_start(&gears_gear_$name, &gears_gear_$name.site, $rest);", "}\n";
}

1;
