package Gears::Backend::Outlining::Loop;

# Writes one nest of `par for` (see Outlining) as a gear, and replaces it by the statement that starts that.

use Gears::Front::Pragmas;

use List::Util qw(any max uniq);

use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Polynomials qw(atoms_of);
use Gears::Analysis::Loops::Captures         qw(captures_of);
use Gears::Analysis::Loops::Header           qw(own_jumps);
use Gears::Backend::C::Loops::Footprints     qw(c_values);
use Gears::Backend::Outlining::Counts;
use Gears::Backend::Outlining::Types;
use Gears::Front::Semantics::Types qw(pointer_to unqualified);
use Gears::Front::Text             qw(c_string fragment marker one_line placed replace site unedited);
use Gears::Front::Tree             qw(last_of nodes_in);

my %RULE = (
    value    => \&_value,
    constant => \&_constant,
    claimed  => \&_claimed,
    address  => \&_object,
    wrapped  => \&_object
);

# A global that travels is a parameter of the same name.
my $MAY_SHADOW = qq{\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wshadow"\n};

# Gives the gear's text.
sub outline ($program, $nest) {
    my ($item, $headers) = @{$nest}{qw(item headers)};
    my $self = {
        %$nest,
        program => $program,
        tokens  => $item->{tokens},
        token   => $headers->[0]{loop}{token},
        body    => $headers->[-1]{loop}{body},
        types   => Gears::Backend::Outlining::Types->new($nest),
        map { $_ => [] } qw(parameters locals first before after)
    };
    my @words    = map { $_->{text} } @{_tokens($self, $self->{body})};
    my @repeated = map { $_->{node} || () } $self->{types}->needed(@words);
    $self->{redeclared} = [map { $_->{symbol} } map { @{$_->{statements}} } @repeated];
    $self->{uses}       = captures_of($program, $item, $self, @repeated);
    push @{$self->{before}},
        map { $_->{kind} eq 'typedef' ? "(void)($_->{name} *)0;" : "(void)$_->{name};" }
        @{$self->{redeclared}};
    my @counts = map { _counts($self, $headers->[$_], $#$headers - $_) } keys @$headers;
    $RULE{$_->{way}}->($self, $_) for @{$self->{uses}{captures}};
    my @parameters = (
        (map { +{declaration => "size_t $_->{name}", argument => $_->{value}} } @{$self->{types}{lengths}}),
        (map { @{$_->{parameters}} } @counts),
        @{$self->{parameters}}
    );
    my $gear = _gear($self, \@parameters, \@counts, @words);
    replace([@{$self->{tokens}}[$headers->[0]{loop}{marker}{first} .. last_of($headers->[0]{loop})]],
        _start($self, \@parameters, @counts));
    return $gear;
}

sub _tokens ($self, $node) { return [@{$self->{tokens}}[$node->{first} .. last_of($node)]] }

sub _counts ($self, $header, $dimension) {
    my $type  = unqualified($header->{variable}{type});
    my $spell = sub ($name) { ($self->{types}->declaration($type, $name, 'gears_first'))[0] };
    my $name  = "gears_first_$dimension";
    push @{$self->{before}}, _use($name, !$type->{to}{is_const}) if $type->{to};
    return Gears::Backend::Outlining::Counts::of($header, $dimension, $self->{tokens}, $spell);
}

sub _use ($pointer, $is_written) {
    return $is_written ? "__gears_writes((void *)$pointer);" : "__gears_reads($pointer);";
}

# ---- The gear ----

sub _gear ($self, $parameters, $counts, @words) {
    my @locals = (@{$self->{locals}}, map { $_->{variable} } @$counts);
    replace([$_->{token}], 'return') for own_jumps($self->{body}, 'continue');
    replace([$_],          c_string($self->{function_name}))
        for grep { $_->{text} =~ /\A__(?:func|FUNCTION|PRETTY_FUNCTION)__\z/ }
        @{_tokens($self, $self->{body})};
    my @repeated = map { $_->{text} } $self->{types}->needed(@words, map { /[A-Za-z_]\w*/g } @locals);
    my $marker   = marker($self->{token});
    my $hides    = any { $_->{symbol}{item} } @{$self->{uses}{captures}};
    return join '', ($hides ? $MAY_SHADOW : ''), $marker, 'static ', ($self->{is_gpu} ? '__gpu ' : ''),
        "__code $self->{name}(",
        (join(', ', map { $_->{declaration} } @$parameters) || 'void'), ') { ',
        @{$self->{constants} // []}, @repeated, $marker, "{ @locals", placed(_tokens($self, $self->{body})),
        ' } }', $hides ? "\n#pragma GCC diagnostic pop\n" : '';
}

sub _respell ($self, $node, $text) { return replace(_tokens($self, $node), $text) }

# What a capture is in the function.
sub _expression ($self, $capture) {
    return $capture->{expression} //= '(' . one_line(unedited(_tokens($self, $capture->{node}))) . ')';
}

sub _rename ($self, $capture) {
    _expression($self, $capture);
    _respell($self, $_, $capture->{name}) for grep { $_->{kind} ne 'variable' } @{$capture->{mentions}};
    return;
}

# A pointer to a type of the function's own goes as a `void *`.
sub _add_pointer ($self, $capture, $type, $lvalue, $argument) {
    my ($name,        $mode)     = ($capture->{name}, $capture->{mode} ? "$capture->{mode} " : '');
    my ($declaration, $is_local) = $self->{types}->declaration($type, $name, $lvalue);
    my $is_hidden = $is_local || $mode && $type->{spelling} && $type->{is_qualified};
    push @{$self->{parameters}},
        {
        declaration => $is_hidden ? "${mode}void *gears_given_$name" : "$mode$declaration",
        argument    => $argument
        };
    push @{$self->{locals}}, "$declaration = (void *)gears_given_$name;" if $is_hidden;
    return $is_hidden;
}

sub _constant ($self, $capture) {
    _rename($self, $capture);
    push @{$self->{before}}, '(void)' . _expression($self, $capture) . ';';
    return push @{$self->{constants}}, "const $capture->{type}{name} $capture->{name} = $capture->{value}; ";
}

sub _value ($self, $capture) {
    my ($name, $type, $expression) = (@{$capture}{qw(name type)}, _expression($self, $capture));
    _rename($self, $capture);
    if (defined $capture->{is_whole}) {
        push @{$self->{before}}, _use($expression, $capture->{is_written});
        _pass_count($self, $capture);
        return _add_pointer($self, $capture, $type, $expression, "(void *)(size_t)$expression");
    }
    my ($declaration, $is_local) = $self->{types}->declaration($type, $name, $expression);
    return push @{$self->{parameters}}, {declaration => $declaration, argument => $expression} if !$is_local;
    push @{$self->{parameters}},
        {declaration => "const void *gears_given_$name", argument => "(void *)(size_t)&$expression"};
    $self->{uses}{only_claims} = 0;
    return push @{$self->{locals}}, "$declaration = *(const __typeof__($name) *)gears_given_$name;";
}

# The gear can count only its own data gears.
sub _pass_count ($self, $capture) {
    my @counts =
        grep { $_ && $_->{kind} eq 'count' } map { $self->{uses}{parent}{$_} } @{$capture->{mentions}};
    push @counts, grep { ($_->{counted} // 0) == $capture->{symbol} } nodes_in($self->{body});
    return if !@counts;
    my ($name, $rank) = ("gears_length_of_$capture->{name}", max 1, map { $_->{rank} // () } @counts);
    for my $count (@counts) {
        my $given = $count->{dimension_tokens};
        if (!$given) { _respell($self, $count, "${name}_" . ($count->{dimension} // 0)); next }
        my @tokens = @{_tokens($self, $count)};
        my $choice = join '', map { "gears_along == $_ ? ${name}_$_ : " } 0 .. $rank - 1;
        replace([splice @tokens, 0, $#tokens - @$given], '(__extension__ ({ long long gears_along = (');
        replace([$tokens[-1]],                           "); ${choice}1; }))");
    }
    my $array = _expression($self, $capture);
    return push @{$self->{parameters}}, map {
        +{declaration => "size_t ${name}_$_", argument => "gears_extent(${\ substr $array, 1, -1}, $_)"}
    } 0 .. $rank - 1;
}

sub _claimed ($self, $capture) {
    my $expression = _expression($self, $capture);
    _rename($self, $capture);
    my $type     = {%{$capture->{type}}, qualifiers => undef, is_const => 0, spelling => undef};
    my $argument = $capture->{is_whole} ? $expression : _lent($self, $capture);
    _pass_count($self, $capture)
        if _add_pointer($self, $capture, $type, $expression, $argument) || !$capture->{is_whole};
    push @{$self->{after}}, _use($expression, 1)
        if $self->{is_remote} && $capture->{is_written} && _is_exported($self);
    return;
}

# Its caller may be in a file that has no touches, and so would not fetch a result.
sub _is_exported ($self) {
    my $function = $self->{item}{function};
    return 0 if $function->{declaration} || $self->{function_name} eq 'main';
    return !any { $_->{text} eq 'static' } @{$self->{tokens}}[0 .. $function->{body}{first}];
}

# The address decides whether it is part of a data gear, which may stay where it is, or must be wrapped.
sub _lent ($self, $capture) {
    my ($expression, $site) = (_expression($self, $capture), site($self->{token}));
    my ($bytes, $part, $base) = map { "gears_${_}_$capture->{name}" } qw(bytes part base);
    push @{$self->{first}}, "size_t $bytes = 0;", _reach($self, $capture, $bytes);
    my ($cast, $name) = ("(__typeof__(&*$expression))", c_string($expression =~ s/\A\(|\)\z//gr));
    push @{$self->{before}}, "size_t $part\[3];",
        "__extension__ __auto_type $base = ${cast}gears_lend((size_t)$expression, sizeof *$expression, $bytes, $part, $name, $site);",
        "if ($part\[2]) {", _use($expression, $capture->{is_written}),
        "$base = ${cast}gears_wrap_at($expression, sizeof *$expression, GEARS_KIND_UNKNOWN, $part\[1], $site); }";
    unshift @{$self->{after}},
          "if ($part\[2]) { "
        . ($capture->{is_written} ? _use($base, 1) : '')
        . " gears_release_at($base, $site); }";
    return "$base\[$part\[0]:$part\[1]]";
}

# The lines that set $bytes to how far past a pointer the loop goes, as far as its footprints tell.
sub _reach ($self, $capture, $bytes) {
    my $region =
        Gears::Analysis::Footprints->of_loop($self->{program}, $self->{item}, $self->{headers}[0]{loop});
    my @accesses = grep {
               $_->{base}
            && !$_->{base}{is_object}
            && join('__', $_->{base}{symbol}{name}, @{$_->{base}{path} // []}) eq $capture->{name}
    } $region->accesses;
    my $unknown = "$bytes = (size_t)-1;";
    return $unknown if !@accesses || any { !$_->{base} } $region->accesses;
    my $spell = sub ($atom) { $atom->{kind} eq 'count' ? "gears_count($atom->{symbol}{name})" : undef };
    my @lines;
    for my $access (@accesses) {
        my (undef, $end, $condition) = $region->span($access) or return $unknown;
        return $unknown if any { _is_data($_) } atoms_of($access->{offset});
        push @lines,
              '{ long gears_end = 0; if (!'
            . c_values($condition, $spell, gears_end => $end)
            . ") $unknown else if (gears_end > 0 && (size_t)gears_end > $bytes) $bytes = (size_t)gears_end; }";
    }
    return uniq @lines;
}

# Only its type bounds such an atom, which says nothing of the memory's size.
sub _is_data ($atom) {
    return 0 if !$atom->{level} || $atom->{is_swept} || $atom->{cases};
    return !any { $_ != $atom } map { atoms_of($_->{polynomial}) } @{$atom->{facts} // []};
}

# An array goes as a pointer to its first element, as a parameter's does.
sub _object ($self, $capture) {
    my ($name, $type, $expression) = (@{$capture}{qw(name type)}, _expression($self, $capture));
    my $address = $type->{of} ? $expression : "(&$expression)";
    my $target  = $type->{of} // $type;
    for my $mention (@{$capture->{mentions}}) {
        my $outer = $self->{uses}{parent}{$mention} // {kind => ''};
        my $whole =
               $type->{of}
            && $outer->{kind} =~ /\A(?:measure|address)\z/
            && ($self->{types}->declaration(pointer_to($type), '', "(&$expression)"))[0];
        _respell($self, $mention, $whole ? "(*($whole)$name)" : $type->{of} ? $name : "(*$name)");
    }
    my $argument = "(void *)(size_t)$address";
    if ($capture->{way} eq 'wrapped') {
        my $wrap = "gears_wrap_$name";
        push @{$self->{before}}, _use($address, $capture->{is_written}),
              "void *const $wrap = gears_wrap_at($argument, sizeof *$address, GEARS_KIND_UNKNOWN, "
            . "sizeof $expression / sizeof *$address, "
            . site($self->{token}) . ');';
        push @{$self->{after}}, $capture->{is_written} ? _use($wrap, 1) : (),
            "gears_release_at($wrap, " . site($self->{token}) . ');';
        $argument = $wrap;
    }
    else { push @{$self->{before}}, _use($address, $capture->{is_written}) }
    return _add_pointer($self, $capture, pointer_to($target), $address, $argument);
}

# ---- Its start ----

# Only a gear or main goes on past a loop, since any other function's caller may be in a file that has no touches.
sub _start ($self, $parameters, @counts) {
    my ($uses, $token) = @{$self}{qw(uses token)};
    my $goes_on =
           $uses->{only_claims}
        && ($self->{item}{function}{declaration} || $self->{function_name} eq 'main')
        && !any { $_->{variable}{type}{to} } @{$self->{headers}};
    my @extents = map { "gears_extent_$_" } keys @counts;
    my @clauses = (
        'iterate(' . join(', ', @extents) . ')',
        $self->{place}    ? 'on' . fragment(_tokens($self, $self->{place}), $token)
        : $self->{is_gpu} ? 'on(gears_own_place())'
        : (),
        $goes_on ? () : 'gears_waited(1)'
    );
    my $text =
        join ' ',
        (map { _use($_->{name}, !$_->{type}{to}{is_const}) } uniq @{$uses->{globals}}), $goes_on
        ? ()
        : 'if (' . ($uses->{follows_pointers} ? 'gears_has_handed_on()' : 0) . ') gears_wait();',
        @{$self->{before}},
        "par goto $self->{name}(" . join(', ', map { $_->{argument} } @$parameters) . ") @clauses;",
        @{$self->{after}};
    $text = "{ @{$counts[$_]{lines}} if (gears_extent_${\ ($#counts - $_)}) { $text } $counts[$_]{ending} }"
        for reverse keys @counts;
    return '{ size_t ' . join(', ', map { "$_ = 0" } @extents) . "; @{$self->{first}} $text }";
}

1;
