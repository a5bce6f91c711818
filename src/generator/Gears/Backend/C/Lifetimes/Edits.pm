package Gears::Backend::C::Lifetimes::Edits;

# Puts into a function the calls of the runtime that Gears::Analysis::Lifetimes has asked for.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Touches::Library qw(touched_pointers);
use Gears::Front::Semantics::Types    qw(is_record);
use Gears::Front::Text                qw(keep_wraps one_line site unedited wrap wrap_value);
use Gears::Front::Tree                qw(contains last_of nodes_in whole without_casts);

my $TO_THE_END = '(size_t)-1';

sub edit ($file, $item) {
    my ($self, $edits) = ({file => $file, item => $item, %{$item}{tokens}}, $item->{lifetimes});
    _use($self, $_)             for @{$edits->{uses}     // []};
    _free($self, $_)            for @{$edits->{frees}    // []};
    _store($self, $_)           for @{$edits->{stores}   // []};
    _move($self, $_)            for @{$edits->{moves}    // []};
    _local($self, $_)           for @{$edits->{locals}   // []};
    _release($self, $_->{call}) for @{$edits->{releases} // []};
    keep_wraps($item->{tokens});

    # The direct form of a gear makes no claims, so its copy needs none of these.
    _local($self, $_) for @{$edits->{claimed_locals} // []};
    return $edits->{has_claims} && _end_claims($self);
}

sub _name ($self) { return 'gears_l' . ++$self->{names} }

sub _wrap ($self, $node, $opening, $closing) {
    return wrap($self->{tokens}, $node->{first}, last_of($node), $opening, $closing);
}

sub _wrap_value ($self, $node, $opening, $closing) {
    return wrap_value($self->{tokens}, $node->{first}, last_of($node), $opening, $closing);
}

sub _site ($token) { return '&(const gears_site){' . site($token) . '}' }

# The text of an expression that may be evaluated once more, or undef.
sub _pure ($self, $node) {
    return
        if !$node
        || contains($node,
        qr/\A(?!(?:number|constant|variable|binary|unary|cast|measure|member|element|dereference)\z)/);
    return '(size_t)(' . one_line(unedited([@{$self->{tokens}}[$node->{first} .. last_of($node)]])) . ')';
}

sub _length ($self, $given) {
    return join ' * ', map { _pure($self, $_) // return } @{$given->{factors} // return};
}

# ---- Uses of locals ----

# These two have $test look at the address, before it is used. It is given the C of that, and of its bytes.
sub _test_object ($self, $node, $test) {
    return _test_pointer($self, $node->{operand}, $test)
        if $node->{kind} eq 'dereference' && $node->{token}{text} eq '->';
    my $name = _name($self);
    my $text = $test->("(size_t)$name", "sizeof *$name");
    return _wrap($self, $node, "(*__extension__ ({ __auto_type $name = &(", "); $text $name; }))");
}

sub _test_pointer ($self, $pointer, $test) {
    return if _has_literal_object($pointer);
    my $name = _name($self);
    my $text = $test->("(size_t)$name", "sizeof *$name");
    return _wrap_value($self, $pointer, "(__extension__ ({ __auto_type $name = (", "); $text $name; }))");
}

sub _use ($self, $use) {
    my $pointer = $use->{pointer};
    my $length  = $pointer && (_length($self, $use) // _extent($self, $pointer));
    my $rest    = ($use->{writes} ? 1 : 0) . ', ' . _site(($pointer // $use->{node})->{token});
    my $test    = sub ($address, $bytes) {
        "if (gears_leased_locals) gears_use_local($address, " . ($length // $bytes) . ", $rest);";
    };
    return $pointer
        ? _test_pointer($self, $pointer, $test)
        : _test_object($self, _addressable($self, $use->{node}), $test);
}

# A bit-field, a packed member and an element of a vector have no address of their own.
sub _addressable ($self, $node) {
    my $found = $node;
    my $part  = $node;
    while ($part->{kind} eq 'member' || $part->{kind} eq 'element' && !$part->{left}{type}{to}) {
        my $outer = $part->{operand} // $part->{left};
        $found = $outer if $part->{path} ? _is_packed($self, $part) : !$outer->{type}{of};
        $part  = $outer;
    }
    return $found;
}

sub _is_packed ($self, $member) {
    return $self->{file}{packs}
        || any { $_->{is_packed} || $_->{is_bit_field} } $member->{operand}{type}{record}, @{$member->{path}};
}

# A function that is given the address of an element may go on from it, unless that is a struct.
sub _extent ($self, $pointer) {
    my $node   = without_casts($pointer);
    my $object = $node->{type}{of} ? $node : $node->{kind} eq 'address' && $node->{operand}
        or return $TO_THE_END;
    return $TO_THE_END if $object->{kind} eq 'element' && !$object->{type}{of} && !is_record($object->{type});
    return (_pure($self, $object) // return $TO_THE_END) =~ s/\A\(size_t\)/sizeof/r;
}

# ---- The end of a local ----

sub _local ($self, $local) {
    my ($symbol, $declare, $declaration) = @{$local}{qw(symbol declare declaration)};
    my $name = $symbol->{name};
    my $flags =
        join(' | ', map { $local->{"is_$_"} ? "GEARS_LEASE_\U$_" : () } qw(shared indirect claimed)) || 0;
    my $begin =
          "gears_begin_local((size_t)&$name, sizeof *&$name, sizeof *"
        . ($symbol->{type}{of} ? '' : '&')
        . "$name, $flags, "
        . _site($symbol->{token}) . ')';
    my $guard = _name($self) . " __attribute__((cleanup(gears_end_local), unused)) = $begin";
    my $scope = $local->{scope}{node};
    return wrap($self->{tokens}, ($scope->{first}) x 2, '', " void *$guard;") if !$declare;
    if (_is_jumped_over($self, $local)) {
        _wrap($self, $declaration, '', " void *" . _name($self) . " __attribute__((unused)) = $begin;");
        return _end_at_each_exit($self, $local);
    }
    return _wrap($self, $declare,     '', ", *$guard") if ($scope->{start} // 0) == $declaration;
    return _wrap($self, $declaration, '', " void *$guard;");
}

# C does not allow a jump into the scope of a variable with a cleanup.
sub _is_jumped_over ($self, $local) {
    my ($first, $end) = ($local->{declare}{last}, $local->{scope}{node}{last});
    return $local->{scope}{node}{kind} eq 'block'
        && any { $_->{to} > $first && $_->{to} <= $end && ($_->{from} < $first || $_->{from} > $end) }
        @{$self->{item}{flow}{entries}};
}

sub _end_at_each_exit ($self, $local) {
    my ($first, $end) = ($local->{declare}{last}, $local->{scope}{node}{last});
    my $ending = "gears_end_local_at((size_t)&$local->{symbol}{name});";
    wrap($self->{tokens}, $end, $end, "; $ending ", '');
    for my $jump (grep { $_->{node}{first} > $first && $_->{node}{first} < $end }
        @{$self->{item}{flow}{jumps}})
    {
        my ($node, $to) = @{$jump}{qw(node to)};
        next if defined $to && $to > $first && $to < $end;
        _wrap($self, $node,
            $node->{kind} eq 'fail' ? ("(__extension__ ({ $ending ", '; }))') : ("{ $ending ", ' }'));
    }
    return;
}

# ---- Claims on plain memory ----

# Nothing reads the memory after a gear's chain, or main.
sub _end_claims ($self) {
    my $item    = $self->{item};
    my $cleanup = $item->{declarations} || $item->{function}{symbol}{name} eq 'main' ? 'gear' : 'function';
    return wrap(
        $self->{tokens},
        $item->{body},
        $#{$self->{tokens}},
        "{ const size_t gears_claims_before __attribute__((cleanup(gears_leave_$cleanup), unused)) = gears_plain_claims; ",
        '}'
    );
}

sub _release ($self, $call) {
    my $rest = ($call->{name} =~ /free/ ? 0 : 1) . ', ' . _site($call->{token});
    return _wrap_value($self, $call->{arguments}[0], 'gears_end_claims_on(', ", $rest)");
}

# ---- The heap ----

sub _free ($self, $free) {
    if (my $holder = $free->{holder}) {
        my $site = _site($holder->{token});
        return _test_object($self, $holder,
            sub ($address, $bytes) { "gears_before_end((void *)$address, $bytes, $site);" });
    }
    my ($call, $may_wait) = ($free->{call}, $free->{may_wait} ? 1 : 0);
    my ($name, $memory, $site) = ($call->{name}, $call->{arguments}[0], _site($call->{token}));
    return _wrap_value($self, $memory, 'gears_before_free(', ", $may_wait, $site)") if $name =~ /free/;
    my $bytes = $name =~ /alloc/ ? $TO_THE_END : _length($self, (touched_pointers($call))[0] // {}) // 1;
    return $may_wait
        && _wrap_value($self, $memory, 'gears_before_end((void *)(size_t)(', "), $bytes, $site)");
}

# ---- Links ----

sub _store ($self, $store) {
    my $write = $store->{write};
    return if _addressable($self, $write->{left}) != $write->{left} || _has_literal_object($write->{right});
    my ($slot, $pointer, $value) = map { _name($self) } 1 .. 3;
    my $type  = "__typeof__($value)";
    my @links = map {
        $_->{path}
            ? "gears_link($slot + __builtin_offsetof($type, "
            . substr($_->{path}, 1)
            . "), sizeof $value$_->{path});"
            : "gears_link($slot, sizeof(void *));"
    } @{$store->{slots}};
    _wrap(
        $self, $write->{left},
        "(*__extension__ ({ __auto_type $pointer = &(",
        "); $slot = (size_t)$pointer; $pointer; }))"
    );
    return _wrap(
        $self, $write,
        "(__extension__ ({ size_t $slot; __attribute__((unused)) __auto_type $value = (",
        "); @links " . ($write->{is_discarded} ? '' : "$value; ") . '}))'
    );
}

# Such an object would end with the statement expression.
sub _has_literal_object ($value) {
    return any {
               $_->{kind} eq 'literal' && $_->{type}{of}
            || $_->{kind} eq 'address' && whole($_->{operand})->{kind} eq 'literal'
    } nodes_in($value);
}

sub _move ($self, $move) {
    my $call = $move->{call};
    return _wrap_value($self, $call->{arguments}[0], 'gears_unlink(', ')')    if $call->{name} =~ /free/;
    return _wrap_value($self, $call->{callee}, '((void)', ', gears_realloc)') if $call->{name} eq 'realloc';
    my @factors = map { ($_->{pointer}, @{$_->{factors} // return}) } (touched_pointers($call))[0] // return;
    my ($memory, @counts) = my @names = map { _name($self) } @factors;
    _wrap_value($self, $factors[0],  "(void *)($memory = (size_t)(", '))');
    _wrap_value($self, $factors[$_], "($names[$_] = (",              '))') for 1 .. $#factors;
    my $result = $call->{is_discarded} || $call->{name} eq 'qsort' ? '' : "(void *)$memory; ";
    return _wrap(
        $self, $call,
        '(__extension__ ({ size_t ' . join(', ', @names) . '; ',
        "; gears_link($memory, " . join(' * ', @counts) . "); $result}))"
    );
}

1;
