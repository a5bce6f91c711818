package Gears::Backend::C::Direct::Body;

# Edits a copy of a gear's body into its direct form (see Gears::Analysis::Direct::Recursion).

use Gears::Front::Pragmas;

use List::Util qw(any first uniq);

use Gears::Analysis::Direct::Syncs;
use Gears::Backend::C::Signature       qw(argument_type);
use Gears::Backend::C::Spawns::Kinds   qw(base_declaration push_statement sync_expression);
use Gears::Backend::C::Type            qw(spell);
use Gears::Front::Semantics::Signature qw(describe_parameter);
use Gears::Front::Semantics::Types     qw(is_scalar standard_name);
use Gears::Front::Text                 qw(c_string fragment replace site wrap);
use Gears::Front::Tree                 qw(children contains nodes_in);

my $STACK_BYTES = 1024;    # for what one run of a body makes; more goes on the heap

# The kind of spawn (see Spawns::Kinds) that runs a gear. Its views come first, as the runtime expects.
sub kind_of ($gear) {
    my $signature = $gear->{signature};
    my $reducers  = grep { $_->{mode} eq 'reduce' } @{$signature->{data}};
    my @members   = (
        (map { _view_members($_) } keys @{$signature->{data}}),
        (
            map {
                +{
                    name        => "value_$_->{number}",
                    declaration => argument_type($signature, $_) . " value_$_->{number}",
                    is_copied   => !is_scalar($_->{type})
                }
            } @{$signature->{values}}
        ),
        $reducers ? {name => 'copies', declaration => "gears_spawn_copy copies[$reducers]"} : ()
    );
    return {
        name         => "gears_direct_spawn_$gear->{name}",
        label        => $gear->{name},
        token        => $gear->{definition}{token},
        members      => \@members,
        is_recursive => 1,
        reducing     => $reducers && "gears_gear_$gear->{name}"
    };
}

sub _view_members ($slot) {
    return (
        {name => "address_$slot", declaration => "void *address_$slot"},
        {name => "bytes_$slot",   declaration => "size_t bytes_$slot"}
    );
}

# The arguments of a direct form, given the C for each member of its spawn.
sub arguments_of ($signature, $spelling) {
    my @names =
        map { $_->{element} ? "address_$_->{slot}" : "value_$_->{number}" } @{$signature->{parameters}};
    return join ', ', map { $spelling->($_) } @names, map { "bytes_$_" } keys @{$signature->{data}};
}

# If the recursion $is_quiet, the last task before a sync is called, ahead of the others.
sub edit ($file, $copy, $is_quiet) {
    my ($plan, $tokens) = (Gears::Analysis::Direct::Syncs::plan_of($file->{program}, $copy), $copy->{tokens});
    my @sites  = @{$plan->{sites}};
    my @pushed = grep { $_->{node}{kind} eq 'start' && !($_->{is_last} && $is_quiet) } @sites;
    my @kinds  = map  { kind_of($_) } uniq map { $_->{call}{target}{gear} // () } @pushed;
    my $self   = {
        file         => $file,
        plan         => $plan,
        is_pushed    => {map { $_ => 1 } @pushed},
        sync         => @kinds ? sync_expression(@pushed == 1 && !$pushed[0]{is_in_loop}, @kinds) . ';' : '',
        stack_bytes  => _has_variable_array($copy->{function}{body}) ? 0 : $STACK_BYTES,
        declarations => [@kinds ? base_declaration() : ()],
    };
    my $is_repeated = _repeated($copy->{function}{body});
    _new($self, $_, $is_repeated->{$_}) for grep { $_->{kind} eq 'new' } @{$copy->{forms}};
    for my $site (@sites) {
        _declare_range($self, $_->{root})
            for grep { $_->{is_part} && $plan->{compared}{$_->{root}} } @{$site->{gifts}};
        _replace($site->{node}, sub () { _site($self, $site) });
    }
    for my $statement (uniq @{$plan->{syncs}}) {
        my @braces = $statement->{kind} eq 'declaration' ? ('', '') : qw({ });
        wrap($tokens, @{$statement}{qw(first last)}, "$braces[0] $self->{sync} ", $braces[1]);
    }
    wrap($tokens, $_->{last}, $_->{last}, "; $self->{sync} ", '') for @{$plan->{ends}};
    return _declare($copy, @sites ? 1 : 0, uniq @{$self->{declarations}});
}

# They come after any base case, so that the C compiler can split that off and inline it.
sub _declare ($copy, $may_wait, @declarations) {
    my $body  = $copy->{function}{body};
    my $first = $may_wait && first { contains($_, qr/\A(?:start|transfer|new)\z/) } @{$body->{statements}};
    return wrap($copy->{tokens}, $first->{first}, $body->{last}, "@declarations ", '') if $first;
    return wrap($copy->{tokens}, @{$body}{qw(first last)}, "{ @declarations ", '}');
}

sub _replace ($form, $text) {
    $form->{is_rewritten} = 1;
    return replace($form->{tokens}, $text);
}

# The set of the nodes that may be evaluated more than once.
sub _repeated ($body) {
    my %is_repeated;
    for my $node (nodes_in($body)) {
        return {map { $_ => 1 } nodes_in($body)} if $node->{kind} eq 'label';
        next                                     if !$is_repeated{$node} && $node->{kind} !~ /\A(?:for|do)\z/;
        $is_repeated{$_} = 1 for children($node);
    }
    return \%is_repeated;
}

# ---- new ----

# The end of its block may free what alloca has given since.
sub _has_variable_array ($body) {
    return any { $_->{kind} eq 'declare' && _is_variable($_->{symbol}{type}) } nodes_in($body);
}

sub _is_variable ($type) { return $type && ($type->{is_variable} || _is_variable($type->{of})) }

sub _new ($self, $form, $is_in_loop) {
    my ($name, $number) =
        ("gears_made_at_$form->{first}", $form->{element}{rank} && standard_name($form->{element}));
    push @{$self->{declarations}}, "size_t ${name}_bytes = 0;";
    if ($number && !$form->{count} && !$is_in_loop) {
        push @{$self->{declarations}}, "$number $name = 0;";
        return _replace($form,
            sub () { "(${name}_bytes = sizeof $name, (" . spell($form->{type}) . ")&$name)" });
    }
    push @{$self->{declarations}}, "size_t gears_stack_left = $self->{stack_bytes};",
        'size_t gears_made_mark __attribute__((cleanup(gears_end_made))) = 0;';
    return _replace($form, sub () { _allocation($form, $name) });
}

sub _allocation ($form, $name) {
    my ($type, $bytes, $site) = ("${name}_type", "${name}_bytes", site($form->{token}));
    my $count = $form->{count} ? '(size_t)+' . fragment($form->{count}, $form->{token}) : 1;
    return join ' ', '(__extension__ ({ typedef', spell($form->{element}, $type) . ';',
        "const size_t ${name}_count = $count;",
        "void *$name; if (!__builtin_mul_overflow(${name}_count, sizeof($type), &$bytes)",
        "&& __alignof__($type) <= 64 && $bytes < gears_stack_left) {",
        "gears_stack_left -= $bytes + 64 < gears_stack_left ? $bytes + 64 : gears_stack_left;",
        "$name = __builtin_memset((void *)(((size_t)__builtin_alloca($bytes + 63) + 63) & ~(size_t)63), 0, $bytes); }",
        "else $name = gears_make_for_now(&gears_made_mark, sizeof($type), __alignof__($type), ${name}_count, $site);",
        "($type *)$name; }))";
}

# ---- Starting and going on ----

sub _range ($self, $root) { return 'gears_given_' . ($self->{ranges}{$root} //= ++$self->{range_count}) }

sub _declare_range ($self, $root) {
    my $range = _range($self, $root);
    return push @{$self->{declarations}}, "size_t ${range}_low = (size_t)-1, ${range}_high = 0;";
}

sub _site ($self, $site) {
    my ($call, $is_transfer) = ($site->{call}, $site->{node}{kind} eq 'transfer');
    my @lines =
        ($site->{syncs_first} ? $self->{sync} : (), $call->{target}{gear} ? _start($self, $site) : ());
    return $is_transfer
        ? "{ @lines ${\ ($site->{syncs_first} ? '' : $self->{sync})} return; }"
        : "(__extension__ ({ @lines (void)0; }))";
}

sub _start ($self, $site) {
    my ($call, $gear) = ($site->{call}, $site->{call}{target}{gear});
    my %gift_of = map { $_->{argument} => $_ } @{$site->{gifts}};
    my @lines;
    for my $argument (@{$call->{arguments}}) {
        my ($parameter, $text) = ($argument->{parameter}, fragment($argument->{tokens}, $call->{token}));
        push @lines, $parameter->{element}
            ? _view($gift_of{$argument}, $text, $call->{token})
            : argument_type($gear->{signature}, $parameter)
            . " gears_next_value_$parameter->{number} = $text;";
    }
    push @lines,
        _comparisons($self, grep { $_->{is_part} && $self->{plan}{compared}{$_->{root}} } @{$site->{gifts}});
    my $spelling = sub ($member) { "gears_next_$member" };
    return @lines, "gears_call_$gear->{name}(" . arguments_of($gear->{signature}, $spelling) . ');'
        if !$self->{is_pushed}{$site};
    my $kind = kind_of($gear);
    return @lines,
        push_statement($kind,
        {map { $_ => $spelling->($_) } grep { $_ ne 'copies' } map { $_->{name} } @{$kind->{members}}});
}

# The address and the size of what a gift's variable stands for.
sub _whole ($whole) {
    return ($whole->{parameter}{name}, "gears_bytes_$whole->{parameter}{slot}") if $whole->{parameter};
    return ("&$whole->{local}{name}",  "sizeof $whole->{local}{name}")          if $whole->{local};
    return ($whole->{symbol}{name},    "gears_made_at_$whole->{made}{first}_bytes");
}

sub _view ($gift, $text, $anchor) {
    my $parameter = $gift->{argument}{parameter};
    my ($address, $bytes) = map { "gears_next_${_}_$parameter->{slot}" } qw(address bytes);
    my ($start,   $all)   = _whole($gift->{whole});
    return "void *$address = (void *)(size_t)$text; size_t $bytes = $all;" if !$gift->{is_part};
    my ($first, $count, $size) = ("${address}_first", "${address}_count", "sizeof *$text");
    my @cut =
        $gift->{section}
        ? ((map { '(size_t)+' . fragment($gift->{section}{$_}, $anchor) } qw(first count)))
        : ("(size_t)$text - (size_t)$start", $gift->{argument}{node}{type}{of} ? "sizeof $text" : $size);
    $size = 1 if !$gift->{section};
    my $subject = c_string(describe_parameter($parameter) . " of $gift->{argument}{target}{gear}{name}");
    return "const size_t $first = $cut[0], $count = $cut[1];",
        "if (__builtin_expect($first > $all / $size || $count > $all / $size - $first, 0))",
        "gears_refuse_section($subject, $first, $count, $size, $all, " . site($anchor) . ');',
        "void *$address = (void *)((size_t)$start + $first * $size); size_t $bytes = $count * $size;";
}

# A part that falls within the span of those that are pending waits for them all.
sub _comparisons ($self, @gifts) {
    my (@tests, @notes);
    for my $gift (@gifts) {
        my ($range, $slot) = (_range($self, $gift->{root}), $gift->{argument}{parameter}{slot});
        my ($low,   $high) = (
            "(size_t)gears_next_address_$slot",
            "(size_t)gears_next_address_$slot + gears_next_bytes_$slot"
        );
        push @tests, "$low < ${range}_high && $high > ${range}_low";
        push @notes,
            "if ($low < ${range}_low) ${range}_low = $low; if ($high > ${range}_high) ${range}_high = $high;";
    }
    my $forget = join ' ', map { "${_}_low = (size_t)-1, ${_}_high = 0;" }
        sort values %{{map { $_ => _range($self, $_) } keys %{$self->{plan}{compared}}}};
    return @tests
        ? ('if (__builtin_expect((' . join(') || (', @tests) . "), 0)) { $self->{sync} $forget }", @notes)
        : ();
}

1;
