package Gears::Analysis::Spawns::Sources;

# Where one function's pointers ultimately come from. Unlike Origins it follows them through memory, and tells
# apart what is loaded from different members. A source is a hash:
#   key         equal for two pointers that have the same source
#   class       variable, entry (what a parameter points to), fresh (an allocation), load, other, or null
#   is_shifted  arithmetic may have moved the pointer since
#   symbol      of a variable or an entry      node   that makes a fresh one, or a compound literal
#   root, hop   of a load: the source that is no load behind it, and the first member on the way from there

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Analysis::CallGraph;
use Gears::Analysis::Origins        qw(base_of makes_data_gear);
use Gears::Analysis::Origins::Slots qw(slots_of);
use Gears::Front::Semantics::Types  qw(element_of);
use Gears::Front::Tree              qw(children is_null nodes_in pointer_of);

our @EXPORT_OK = qw(sources_in defined_callee outermost);

my $MOST_SOURCES = 24;    # which keeps the time linear
my $ANYTHING     = {key => 'anything', class => 'other', is_shifted => 1};
my $NULL         = {key => 'null',     class => 'null'};
my $ALLOCATES    = qr/\A(?:__builtin_)?(?:[mcv]alloc|alloca|aligned_alloc|memalign|strn?dup|mmap(?:64)?)\z/;

my %RULE = (
    call       => \&_result,
    new        => sub ($,     $node) { +{key => "$node", class => 'fresh', node => $node} },
    address    => sub ($self, $node) { $self->of_object($node->{operand}) },
    assign     => sub ($self, $node) { $self->of_pointer($node->{right}) },
    statements => sub ($self, $node) {
        map { $self->of_pointer($_) } $node->{operand} // ();
    },
    generic => sub ($self, $node) {
        map { $self->of_pointer($_) } @{$node->{arms}};
    },
    conditional => sub ($self, $node) {
        map { $self->of_pointer($_) } $node->{then} // $node->{condition}, $node->{else};
    },
    (map { $_ => \&_loaded } qw(variable member element dereference)),
);

sub sources_in ($program, $item) {
    my $function = $item->{function};
    return $function->{sources} if $function->{sources};
    my $self   = $function->{sources} = bless {program => $program, held => {}, results => []}, __PACKAGE__;
    my @nodes  = nodes_in($function->{body});
    my @stores = grep { $_->{kind} =~ /\A(?:assign|step|declare)\z/ } @nodes;
    do { $self->{has_grown} = 0; _store($self, $_) for @stores } while $self->{has_grown};
    $self->{results} = [
        map { $self->of_pointer($_) }
        grep { $_ && element_of($_->{type}) } map { $_->{kind} eq 'return' ? $_->{operand} : () } @nodes
    ];
    $self->{is_complete} = 1;
    return $self;
}

# The item of the file's function that a call names.
sub defined_callee ($program, $call) {
    my $item = defined $call->{name} && Gears::Analysis::CallGraph::meaning($program, $call->{name})->{item}
        or return;
    $program->parse_body($item);
    return $item->{function} && !$item->{error} ? $item : ();
}

# The variable, `*p` or `p[i]` that an lvalue is part of. Then the member of that which it lies in, as "RECORD name"
# or '', and whether an array is subscripted on the way.
sub outermost ($node) {
    my ($field, $is_subscripted) = ('', 0);
    while (1) {
        my $pointer = pointer_of($node);
        if    ($pointer && !$pointer->{type}{to}) { ($node, $is_subscripted) = ($pointer, 1) }
        elsif ($node->{kind} eq 'member')         { ($node, $field) = ($node->{operand}, _field($node)) }
        else                                      { last }
    }
    return ($node, $field, $is_subscripted);
}

# Members of a union, and bit-fields, share their memory.
sub _field ($member) {
    my ($record, $path) = ($member->{operand}{type}{record}, $member->{path});
    return '' if !$path || $record->{keyword} eq 'union' || $path->[0]{is_bit_field};
    return "$record " . ($path->[0]{name} // $path->[0]);
}

sub _id ($source) { return join ' ', $source->{key}, $source->{hop} // '', $source->{is_shifted} ? 1 : 0 }

sub _distinct (@sources) {
    my %by_id = map { _id($_) => $_ } @sources;
    return @by_id{sort keys %by_id};
}

sub _shifted (@sources) {
    return map { $_->{is_shifted} || $_->{class} eq 'null' ? $_ : {%$_, is_shifted => 1} } @sources;
}

sub of_pointer ($self, $node) {
    my ($base, %way) = base_of($node);
    return $NULL                 if is_null($base);
    return _result($self, $base) if ($base->{name} // '') eq '__builtin_alloca';
    return $ANYTHING             if !element_of($base->{type});
    my @sources =
          $base->{type}{of}    ? $self->of_object($base)
        : $RULE{$base->{kind}} ? $RULE{$base->{kind}}->($self, $base)
        :                        $ANYTHING;
    return $way{is_shifted} ? _shifted(@sources) : @sources;
}

# The sources of the address of an lvalue's outermost object, or of a struct that is a value.
sub of_object ($self, $lvalue) {
    my ($node) = outermost($lvalue);
    return $self->of_pointer($_) for pointer_of($node) // ();
    return if $node->{kind} eq 'string';
    my $symbol = $node->{kind} eq 'variable' && $node->{symbol};
    return {key => _key($symbol), class => 'variable', symbol => $symbol} if $symbol;
    _hold($self, "$node", '', '', _inside($self, $node));
    return {key => "$node", class => 'variable', node => $node};
}

sub _key ($symbol) {
    return $symbol->{item}
        || !$symbol->{is_defined} && $symbol->{program} ? "global $symbol->{name}" : "$symbol";
}

# The sources of the pointers that have been stored in a root's memory, or behind it. Each has the hop
# that it is `stored_at`, and the name that it is `stored_under`.
sub contents ($self, $root) {
    my ($held, @sources) = $self->{held}{$root->{key}} // return;
    for my $name (sort keys %$held) {
        for my $hop (sort keys %{$held->{$name}}) {
            push @sources,
                map { +{%$_, stored_at => $hop, stored_under => $name} }
                _distinct(values %{$held->{$name}{$hop}});
        }
    }
    return @sources;
}

# Whether a pointer to it is stored anywhere but in a plain local.
sub is_stored ($self, $source) { return $self->{is_stored}{$source->{key}} }

# ---- Loads and stores ----

# For each object that an lvalue may lie in: its root, the hop, and the name that its pointers go by.
sub _slots ($self, $lvalue) {
    my (undef, $field) = outermost($lvalue);
    my $inner = $lvalue;
    $inner = $inner->{left} while $inner->{kind} eq 'element' && $inner->{left}{type}{of};
    my $name = $inner->{kind} eq 'member' ? $inner->{name} : '*';
    return map { [$_->{root} // $_, $_->{hop} // $field, $name] }
        grep { $_->{class} ne 'null' } $self->of_object($lvalue);
}

sub _is_plain_local ($node) {
    my $symbol = $node->{kind} eq 'variable' && $node->{symbol};
    return $symbol && $symbol->{storage} eq 'local' && $symbol->{type}{to};
}

sub _loaded ($self, $node) {
    my @sources;
    if (_is_plain_local($node)) {
        my $symbol = $node->{symbol};
        @sources = values %{$self->{copies}{$symbol} // {}};
        push @sources, {key => "entry $symbol", class => 'entry', symbol => $symbol}
            if $symbol->{is_parameter};
        return _distinct(@sources) if !$symbol->{is_addressed};
    }
    for my $slot (_slots($self, $node)) {
        my ($root, $hop, $name) = @$slot;
        my $held = $self->{held}{$root->{key}} // {};
        push @sources, {key => "$name in $root->{key}", class => 'load', root => $root, hop => $hop},
            map { values %$_ } map { values %{$held->{$_} // {}} } $name, '';
    }
    return _distinct(@sources);
}

sub _add ($self, $set, @sources) {
    for my $source (@sources) {
        my $kept = keys %$set < $MOST_SOURCES || $set->{_id($source)} ? $source : $ANYTHING;
        $set->{_id($kept)} //= do { $self->{has_grown} = 1; $kept };
    }
    return;
}

# The name '' stands for any.
sub _hold ($self, $key, $name, $hop, @sources) {
    @sources = grep { $_->{class} ne 'null' } @sources or return;
    $self->{is_stored}{$_->{key}} = 1 for @sources;
    return _add($self, $self->{held}{$key}{$name}{$hop} //= {}, @sources);
}

sub _store ($self, $node) {
    my $is_declared = $node->{kind} eq 'declare';
    return if $is_declared && !($node->{operand} && $node->{symbol}{storage});
    my $target =
        $is_declared ? {kind => 'variable', %{$node}{symbol}, %{$node->{symbol}}{type}} : $node->{left}
        // $node->{operand};
    return if !slots_of($target->{type});
    my $value = $is_declared ? $node->{operand} : $node->{operator} eq '=' && $node->{right};
    my @sources =
         !$value                                            ? _shifted(_loaded($self, $target))
        : $target->{type}{to} && $value->{kind} ne 'braces' ? $self->of_pointer($value)
        :                                                     _inside($self, $value);
    return _add($self, $self->{copies}{$target->{symbol}} //= {}, @sources) if _is_plain_local($target);
    _hold($self, $_->[0]{key}, $target->{type}{to} ? $_->[2] : '', $_->[1], @sources)
        for _slots($self, $target);
    return;
}

# The sources of the pointers within a value.
sub _inside ($self, $node) {
    my $kind = $node->{kind};
    return map { _inside($self, $_) } children($node) if $kind =~ /\A(?:braces|designated|literal)\z/;
    return $self->of_pointer($node)                   if element_of($node->{type}) && $kind ne 'type';
    return                                            if !slots_of($node->{type});
    return _shifted(map { _inside($self, $_) } children($node))
        if $kind !~ /\A(?:variable|member|element|dereference)\z/;
    return map {
        (
            {key => "* in $_->[0]{key}", class => 'load', root => $_->[0], hop => $_->[1]},
            $self->contents($_->[0])
        )
    } _slots($self, $node);
}

# ---- Calls ----

sub _result ($self, $call) {
    my ($name, $given) = ($call->{name} // '', $call->{arguments}[0]);
    my $fresh = {key => "$call", class => 'fresh', node => $call};
    my $other = {key => "result of $name", class => 'other'};
    return $fresh if makes_data_gear($call);
    my $callee = defined_callee($self->{program}, $call);
    if (!$callee) {
        return $fresh if $name =~ $ALLOCATES;
        return $other
            if !$given
            || !element_of($given->{type})
            || $name !~ /\A(?:__builtin_)?(?:str|mem|realloc|assume|gears_wrap)/;
        return $name =~ /str|mem/ ? _shifted($self->of_pointer($given)) : $self->of_pointer($given);
    }
    my $inner = sources_in($self->{program}, $callee);
    return $other if !$inner->{is_complete};
    my $parameters = $callee->{function}{parameters};
    my %argument   = map { $parameters->[$_] => $call->{arguments}[$_] } keys @$parameters;
    return _distinct(map { _outside($self, $_, \%argument, $fresh, $other) } @{$inner->{results}});
}

# A source of a callee's result, as its caller sees it.
sub _outside ($self, $source, $argument, $fresh, $other) {
    my $root = $source->{root} // $source;
    return $source if $source->{class} eq 'null' || $root->{symbol} && $root->{symbol}{storage} eq 'static';
    return $fresh  if $source->{class} eq 'fresh';
    my $given = $root->{class} eq 'entry' && $argument->{$root->{symbol}} or return $other;
    my @outer = grep { $_->{class} ne 'null' } $self->of_pointer($given);
    my $name  = $source->{key} =~ s/ in .*//sr;
    @outer = map {
        my $behind = $_->{root} // $_;
        +{
            key   => "$name in $behind->{key}",
            class => 'load',
            root  => $behind,
            hop   => $_->{hop} // $source->{hop}
        }
    } @outer if $source->{root};
    return $source->{is_shifted} ? _shifted(@outer) : @outer;
}

1;
