package Gears::Backend::C::File;

# Writes a whole file as preprocessed C. Items keep their order, each after the declarations that it needs.
# Gears need no forward declarations, so a function may use a gear whose parameters have types that are
# declared further down. Such a function moves to the end of the file.
# The C comes in pieces, so that runs of items can be translated apart. A piece is text, or [key, text] for a
# declaration that is written only once, where its key first occurs.

use Gears::Front::Pragmas;

use Gears::Backend::C::Bounds;
use autouse 'Gears::Analysis::Direct::Recursion' => qw(recursion_of);
use Gears::Backend::C::DeviceForm;
use Gears::Backend::C::Forms;
use Gears::Backend::C::Gear;
use Gears::Backend::C::Signature qw(agreement layout_pieces name_pieces tag_pieces);
use Gears::Backend::C::Touches;
use Gears::Front::Diagnostic qw(place_of);
use Gears::Front::Survey;
use Gears::Front::Text qw(marker on_line placed quietly render strictly);

# Such a pragma applies to the very next declaration, so nothing may be put in between.
my $ATTACHED_PRAGMA = qr/(\n\#\s*pragma (?:omp|acc)\b.*)\s*\z/;

sub new ($class, $program, $options) {
    my $unit = $program->unit;
    return bless {
        program        => $program,
        options        => $options,
        changes_target => $unit->changes_target,
        packs          => $unit->packs,
    }, $class;
}

sub temporary ($self) { return 'gears_t' . ++$self->{temporaries} }

sub position_of ($self, $item) { return $item->{is_moved} ? ~0 : $item->{position} }

# A type that is spelt again elsewhere may have forms in it, so those of all the items come first.
sub rewrite_forms ($self, @copies) {
    for my $item ((grep { $_->{forms} } $self->{program}->unit->items), @copies) {
        local $self->{temporaries} = 0;
        Gears::Backend::C::Forms::rewrite($self, $_) for grep { !$_->{is_rewritten}++ } @{$item->{forms}};
    }
    return;
}

sub pieces ($self, @items) {
    $self->_edit($_) for grep { $_->{uses_gears} && $_->{function} } @items;
    my @copies = $self->_add_touches(@items);
    $self->rewrite_forms(@copies);
    @{$self}{qw(written at_end)} = ({}, []);
    my @moved    = grep { $_->{function} && ($_->{is_moved} = _comes_too_early($_)) } @items;
    my @in_place = map  { $self->_in_place($_) } @items;
    my @at_end   = ((map { $self->_translated($_) } @moved), map { $self->_touching_copy($_) } @copies);
    return {in_place => \@in_place, moved => [@at_end, @{$self->{at_end}}]};
}

# The passes that edit a function's text. They come before the forms, which quote that text.
sub _edit ($self, $item) {
    Gears::Backend::C::Bounds::edit($self, $item) if $self->{options}{bounds};
    Gears::Backend::C::DeviceForm::edit($self, $item);
    my $gear = ($item->{function}{declaration} // return)->{gear};
    $item->{recursion} = $item->{reach}{starts} && recursion_of($self->{program}, $item);
    $item->{unwinds}   = 1 if $item->{recursion};
    return
           if $gear->{name} eq 'main'
        || !Gears::Analysis::CallGraph::can_iterate($item)
        || !Gears::Front::Survey::may_be_iterated($self->{program}, $gear);
    require Gears::Backend::C::Folds;
    Gears::Backend::C::Folds::edit($self, $item);
    return;
}

# Gives the touching copies that the items need.
sub _add_touches ($self, @items) {
    my @pending = grep { defined $_->{body} } @items;
    my (@copies, %is_copied);
    while (my $item = shift @pending) {
        my $touches = $self->_edit_waits($item) or next;
        for my $callee (grep { !$is_copied{$_}++ } @{$touches->{callees}}) {
            push @copies,  my $copy = Gears::Backend::C::Touches::touching_copy($self->{program}, $callee);
            push @pending, $copy;
            $self->_edit($copy) if $copy->{uses_gears};
        }
    }
    return @copies;
}

# Spawns need to know what their touches are, and those which calls are spawns.
sub _edit_waits ($self, $item) {
    return Gears::Backend::C::Touches::edit($self, $item)
        if !($item->{function} // {})->{spawns} || $item->{error};
    require Gears::Backend::C::Spawns::Calls;
    Gears::Backend::C::Spawns::Calls::plan($self, $item);
    my $touches = Gears::Backend::C::Touches::edit($self, $item);
    Gears::Backend::C::Spawns::Calls::edit($self, $item);
    return $touches;
}

sub _touching_copy ($self, $copy) {
    my @pieces = $self->_translated($copy);
    my $text   = pop @pieces;
    return @pieces, ["touching copy $copy->{position}", quietly($text)];
}

# The whole file, from what `pieces` gave for each run of items.
sub joined ($self, @parts) {
    my ($text, %is_written) = ('');
    my @endings = $self->{program}->unit->ending;
    my ($unpack, $repack) =
        $self->{packs} ? ("\n#pragma pack(push)\n#pragma pack()", "\n#pragma pack(pop)") : ('', '');
    for my $piece ((map { @{$_->{in_place}} } @parts), @endings, map { @{$_->{moved}} } @parts) {
        if    (!ref $piece)                 { $text .= $piece }
        elsif (!$is_written{$piece->[0]}++) { $text .= $unpack . $piece->[1] . $repack }
    }
    $text .= "\n";
    return $self->{options}{readable} ? _without_markers($text) : $text;
}

sub _without_markers ($text) {
    return $text =~ s/^\# \d+ ".*\n//gmr =~ s/^#pragma GCC diagnostic.*\n//gmr =~ s/\n\s*\n/\n\n/gr;
}

sub _needs ($item) {
    my @own = map {
        (
            {what => 'gear',   subject => $_->{gear}},
            {what => 'layout', subject => $_->{signature}},
            {what => 'names',  subject => $_->{gear}{signature}}
        )
    } $item->{function} ? @{$item->{declarations} // []} : ();
    return @own, grep { !$_->{subject}{is_local} } @{$item->{needs} // []};
}

sub _comes_too_early ($item) {
    return
        scalar grep { $_->{what} ne 'gear' && $_->{subject}{"$_->{what}_from"} > $item->{position} }
        _needs($item);
}

sub _in_place ($self, $item) {
    my $tokens = $item->{tokens};
    return ''
        if $self->{options}{readable}
        && ($item->{is_header}
        || $tokens->[0]{file} =~ m{(?:^|/)gears(?:_context|_memory|_spawn|_types)?\.h$});
    return render($tokens)
        if !$item->{uses_gears} && !@{$item->{forms} // []} && !$item->{is_strict} && !$item->{touches};
    return $tokens->[0]{before} =~ s/$ATTACHED_PRAGMA//r,
        ($item->{is_moved} ? $self->_prototype($item) : $self->_translated($item)), marker($tokens->[-1]);
}

sub _prototype ($self, $item) {
    return if $item->{declarations};
    return $self->_tags($item), placed([@{$item->{tokens}}[0 .. $item->{body} - 1]]) . ';';
}

# The last piece has the item's own text.
sub _translated ($self, $item) {
    my @pieces = $self->_without_spawns($item);
    my $spawns = $item->{spawns} // return @pieces;
    $pieces[-1] = $spawns->{before} . $pieces[-1] . $spawns->{after};
    return @pieces;
}

sub _without_spawns ($self, $item) {
    my @pieces = (
        $self->_tags($item),
        $self->_declarations($item),
        @{($item->{touches} // {})->{declarations} // []}
    );
    if (my $declarations = $item->{declarations}) {
        push @pieces, map { $self->_agreement($_) } @$declarations;
        push @pieces, $self->_direct_form($item) if $item->{recursion};
        return @pieces, $item->{copies} ? $self->_copies($item) : (),
            $item->{function} ? Gears::Backend::C::Gear::definition($self, $declarations->[0]) : ();
    }
    my ($strict, $lenient) = $item->{is_strict} ? strictly($self->{options}) : ('', '');
    my ($pragma) = $item->{tokens}[0]{before} =~ $ATTACHED_PRAGMA;
    return @pieces, $strict . ($pragma // '') . placed($item->{tokens}) . $lenient;
}

sub _direct_form ($self, $item) {
    require Gears::Backend::C::Direct::Functions;
    my ($before, @after) = Gears::Backend::C::Direct::Functions::pieces($self, $item);
    push @{$self->{at_end}}, @after;
    return $before;
}

sub _copies ($self, $item) {
    my ($before, $after) = Gears::Backend::C::Copies::definitions($self, $item);
    push @{$self->{at_end}}, $after;
    return $before;
}

sub _tags ($self, $item) {
    return map { tag_pieces($_->{signature}, $self->{written}) }
        grep { $_->{kind} eq 'gear_type' } @{$item->{forms}};
}

sub _declarations ($self, $item) {
    my @pieces = map { $self->_need($_->{what}, $_->{subject}) } _needs($item);
    for my $gear (map { $_->{gear} } grep { $_->{kind} eq 'gear' } @{$item->{forms}}) {
        my $key = "pointer $gear->{name}";
        push @pieces, [$key, Gears::Backend::C::Gear::pointer_typedef($gear)] if !$self->{written}{$key}++;
    }
    return @pieces,
        map { on_line($_->{token}, agreement(@{$_->{signatures}}, $_->{problem})) } @{$item->{matches} // []};
}

sub _need ($self, $what, $subject) {
    my $written = $self->{written};
    my $key     = $what eq 'gear' ? "gear $subject->{name}" : "$what $subject->{id}";
    return if $written->{$key};
    if ($what eq 'gear') {
        $written->{$key} = 1;
        return [$key, Gears::Backend::C::Gear::declaration($subject)];
    }
    return tag_pieces($subject, $written), $what eq 'names'
        ? name_pieces($subject, $written)
        : layout_pieces($subject, $written);
}

# Has the C compiler compare the types of a later declaration with those of the first.
sub _agreement ($self, $declaration) {
    my ($gear, $signature) = @{$declaration}{qw(gear signature)};
    return if $signature == $gear->{signature};
    my $problem = "gear $gear->{name} disagrees with its declaration at " . place_of($gear->{token});
    my @names   = map { $self->_need(names => $_) } $signature, $gear->{signature};
    return @names, on_line($declaration->{token}, agreement($signature, $gear->{signature}, $problem));
}

# The OpenCL of every __gpu gear.
sub kernels ($self) {
    my @declarations = grep { $_->{device_form} } $self->{program}->gear_definitions;
    return join "\n", map { Gears::Backend::C::DeviceForm::opencl($self, $_) } @declarations;
}

1;
