package Gears::Backend::C::Touches;

# Puts a test in front of each touch (see Gears::Analysis::Touches), and writes the touching copies of functions.

use Gears::Front::Pragmas;

use List::Util qw(any uniq);

use Gears::Analysis::CallGraph;
use Gears::Analysis::Touches            qw(hands_on touches_of);
use Gears::Analysis::Touches::Functions qw(is_edited_in_place);
use autouse 'Gears::Backend::C::Touches::Loops' => qw(version_loops);
use Gears::Front::Text qw(add_prefix c_string fragment on_line replace site unedited wrap);
use Gears::Front::Tree qw(addressable contains last_of nodes_in whole);

my $TO_THE_END = '(size_t)-1';

# It must come before the item's forms are rewritten. If there are touches, it leaves on the item `touches`:
#   declarations   pieces (see File) that must come before it
#   callees        the items whose touching copies it calls
sub edit ($file, $item) {
    my $program = $file->{program};
    my $self = {file => $file, item => $item, tokens => $item->{tokens}, declarations => [], callees => []};
    my @touches = $item->{is_copy} || is_edited_in_place($program, $item) ? touches_of($program, $item) : ();
    version_loops($self, @touches) if any { @{$_->{loops}} } @touches;
    $_->{access} ? _access($self, $_) : $_->{callee} ? _redirect($self, $_) : _call($self, $_) for @touches;
    _announce($self)     if $item->{reach} && $item->{reach}{starts} && !$item->{declarations};
    $item->{unwinds} = 1 if @touches || _calls_touching($item);
    return               if !@touches && !@{$self->{declarations}};
    return $item->{touches} = {%{$self}{qw(declarations callees)}};
}

sub _calls_touching ($item) {
    return any { $_->{uses_pointers} && ($_->{starts} || $_->{starts_by_call}) }
        map { $_->{item}{reach} } @{$item->{uses} // []};
}

sub _name ($self) { return 'gears_touched_' . ++$self->{names} }

sub _wrap ($self, $node, @ends) { return wrap($self->{tokens}, $node->{first}, last_of($node), @ends) }

# The statement that waits. In a loop, an access keeps the addresses at which it may start with no further call.
sub _test ($touch, $address, $bytes, $writes, @conditions) {
    my $window = $touch->{window};
    my $test   = join ' && ', (map { "!$_" } @{$touch->{flags} // []}), @conditions,
        $window ? "(size_t)$address - $window.first >= $window.bytes" : 'gears_has_handed_on()';
    my $call = "gears_touch($address, $bytes, " . ($writes ? 1 : 0) . ', &gears_touch_site);';
    return
          "if (__builtin_expect($test, 0)) { static const gears_site gears_touch_site = {"
        . site($touch->{token}) . '}; '
        . (
        $window
        ? "$window = $call $window.bytes -= $window.bytes < $bytes ? $window.bytes : $bytes - 1;"
        : "(void)$call"
        ) . ' }';
}

# A statement expression would end the life of a compound literal.
sub _wrap_pointer ($self, $pointer, $name, $test) {
    return if contains($pointer, qr/\Aliteral\z/);
    return _wrap($self, $pointer, "(__extension__ ({ __auto_type $name = (", "); $test $name; }))");
}

sub _access ($self, $touch) {
    my ($access, $name) = ($touch->{access}, _name($self));
    my ($write, $node)  = ($access->{write}, addressable($access->{node}));
    my $whole = whole($node);
    my $test  = _test($touch, _bytes_of($node, $name), $write || $access->{is_unsure});
    return _store_later($self, $write, $name, _test($touch, $name, "sizeof *$name", 1))
        if $write
        && $write->{right}
        && !($write->{right}{spawn} // {})->{is_task}
        && $node == $write->{left}
        && hands_on($self->{file}{program}, $self->{item}, $write->{right});
    return _wrap_pointer($self, $whole->{operand}, $name, $test) if $whole->{kind} eq 'dereference';
    return                                                       if contains($whole, qr/\Aliteral\z/);
    return _wrap($self, $whole, "(*__extension__ ({ __auto_type $name = &(", "); $test $name; }))");
}

# The address and the size of an lvalue, given a pointer to the object that it is a member of.
sub _bytes_of ($node, $pointer) {
    return ($pointer, "sizeof *$pointer") if $node->{kind} ne 'member';
    my @names;
    for (; $node->{kind} eq 'member'; $node = $node->{operand}) { unshift @names, $node->{name} }
    my $member = "$pointer->" . join '.', @names;
    return ("&$member", "sizeof $member");
}

# The value may hand the target on, so the store's test comes after it.
sub _store_later ($self, $write, $name, $test) {
    my $type =
        $write->{operator} eq '=' ? "__typeof__(*$name) ${name}_value = (" : "__auto_type ${name}_value = +(";
    replace([$write->{token}], "); $type");
    return wrap(
        $self->{tokens},
        $write->{left}{first},
        last_of($write->{right}),
        "(__extension__ ({ __auto_type $name = &(",
        "); $test *$name $write->{operator} ${name}_value; }))"
    );
}

# ---- Calls ----

sub _call ($self, $touch) {
    my ($call, @pointers) = ($touch->{call}, @{$touch->{pointers}});
    my @conditions = _unless_announced($self, $call);
    for my $each (grep { !$_->{factors} } @pointers) {
        my $name  = _name($self);
        my $bytes = $each->{elements} ? "($each->{elements} * sizeof *$name)" : $TO_THE_END;
        _wrap_pointer($self, $each->{pointer}, $name,
            _test($touch, $name, $bytes, $each->{writes}, @conditions));
    }
    my @bounded = grep { $_->{factors} } @pointers or return;
    my @range   = @{$self->{tokens}}[$call->{callee}{first} .. _closer($self, $call)];
    my $prefix  = _name($self);
    return replace(\@range, sub () { _call_with_lengths($self, $touch, $prefix, @bounded) });
}

sub _closer ($self, $call) { return last_of($call->{callee}) + 1 + $call->{token}{span} }

# The pointers and their lengths are worked out first. The other arguments stay, so that formats are checked.
sub _call_with_lengths ($self, $touch, $prefix, @bounded) {
    my ($call, @arguments) = ($touch->{call}, @{$touch->{call}{arguments}});
    my %text =
        map { $_ => fragment([@{$self->{tokens}}[$_->{first} .. last_of($_)]], $call->{callee}{token}) }
        @arguments;
    my @declarations;
    for my $argument (grep { $_->{kind} !~ /\A(?:number|constant)\z/ }
        uniq map { ($_->{pointer}, @{$_->{factors}}) } @bounded)
    {
        my $name = $prefix . '_' . @declarations;
        push @declarations,
            "__auto_type $name = " . ($argument->{type}{rank} ? '+' : '') . "$text{$argument};";
        $text{$argument} = $name;
    }
    my @tests = map {
        _test(
            $touch,
            $text{$_->{pointer}},
            '(' . join(' * ', map { "(size_t)$_" } @text{@{$_->{factors}}}) . ')',
            $_->{writes}
        )
    } @bounded;
    return join ' ', '(__extension__ ({', @declarations, @tests,
        "$call->{name}(" . join(', ', @text{@arguments}) . '); }))';
}

# A function that has its own tests says so by a weak symbol. Then a call from another file need not wait for all that
# it is given, and the tasks that it starts overlap.
sub _announce ($self) {
    my $item = $self->{item};
    my $name = ($item->{function} // return)->{symbol}{name};
    return
        if $name eq 'main'
        || any { $_->{specifiers} && $_->{specifiers}{words}{static} }
        $self->{file}{program}->unit->items_declaring($name);
    return _declare(
        $self,
        "tests of $name",
        "extern const char gears_has_tests_$name; __attribute__((weak)) const char gears_has_tests_$name = 1;"
    );
}

sub _unless_announced ($self, $call) {
    my $name = $call->{name} // return;
    return if ($call->{spawn} // {})->{is_task};
    return if !Gears::Analysis::CallGraph::of_call($self->{file}{program}, $name)->{calls_unknown};
    _declare($self, "ask $name", "extern const char gears_has_tests_$name __attribute__((weak));");
    return "!&gears_has_tests_$name";
}

sub _declare ($self, $key, $text) {
    return push @{$self->{declarations}}, [$key, on_line($self->{tokens}[0], $text)];
}

sub _redirect ($self, $touch) {
    my ($mention, $callee) = @{$touch}{qw(mention callee)};
    my ($name,    $spawn)  = ($mention->{symbol}{name}, $touch->{spawn});
    return $spawn->{touching} = $name if $spawn && is_edited_in_place($self->{file}{program}, $callee);
    _declare(
        $self,
        "touching $name",
        "static __attribute__((unused)) __typeof__($name) gears_touching_$name;"
    );
    push @{$self->{callees}}, $callee;
    return $spawn->{touching} = "gears_touching_$name" if $spawn;
    my $is_proved = join(' || ', @{$touch->{flags} // []}) || 0;
    return _wrap($self, $mention, "__builtin_choose_expr($is_proved, ", ", gears_touching_$name)");
}

# The touching copy of a function, as an item that is parsed and analysed.
sub touching_copy ($program, $item) {
    my $copy = {%{$item}{qw(body position gears names uses_gears)}, tokens => unedited($item->{tokens})};
    @{$copy}{qw(is_copy is_unfolded)} = (1, 1);
    $program->parse_body($copy);
    @{$copy}{qw(reach uses)} = @{$item}{qw(reach uses)};
    my ($symbol, $tokens) = ($copy->{function}{symbol}, $copy->{tokens});
    replace([$symbol->{token}], "gears_touching_$symbol->{name}");
    replace([$_],               '')
        for grep { $_->{text} =~ /\A(?:static|extern|__extension__)\z/ }
        @{$tokens}[0 .. _position($tokens, $symbol->{token})];
    add_prefix($tokens->[0], 'static ');
    replace([$_->{token}], c_string($symbol->{name}))
        for grep { $_->{kind} eq 'string' && $_->{token}{kind} eq 'name' } nodes_in($copy->{function}{body});
    return $copy;
}

sub _position ($tokens, $token) {
    return (grep { $tokens->[$_] == $token } keys @$tokens)[0];
}

1;
