package Gears::Backend::C::Request;

# Writes a goto or par goto as C: one gears_request, built in place, and one call of the runtime.
# Each of the user's expressions is evaluated once, as the initializer of its parameter's type.

use Gears::Front::Pragmas;

use Exporter 'import';

use autouse 'Gears::Backend::C::Lifetimes::Leases' => qw(leases);
use autouse 'Gears::Backend::C::Request::Blocks'   => qw(cut_block row_tests);
use autouse 'Gears::Backend::C::Request::Parts'    => qw(any_memory object_part);
use Gears::Backend::C::Signature qw(agreement argument_type layout_pieces value_member values_type);
use Gears::Backend::C::TypeChecks;
use Gears::Front::Semantics::Types qw(innermost is_scalar);
use Gears::Front::Text             qw(fragment marker on_line site strictly);

our @EXPORT_OK = qw(request_expression);

my $MIXES_DECLARATIONS = qq{\n#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"};

my %IS_KEY = (take => 1, peek => 1);
my %CLAUSE_TAKES =
    (iterate => 'numbers', on => 'a place, such as GEARS_CPU', priority => 'a number', after => 'tasks');

# A statement expression. For a par goto, its value is the task.
sub request_expression ($file, $call, $is_named) {
    my $anchor = $call->{token};
    my $self   = {file => $file, anchor => $anchor, site => $file->temporary, prelude => [], written => {}};
    my ($request, $name)   = (_request($self, $call, $is_named), $file->temporary);
    my ($strict, $lenient) = strictly($file->{options}, 'pointer-sign');
    my $prelude = join ' ', "static const gears_site $self->{site} = {" . site($anchor) . '};',
        @{$self->{prelude}};
    return join marker($anchor), "(__extension__ ({$strict$MIXES_DECLARATIONS", $prelude,
        "const gears_request *$name = $request;$lenient",
        (
        $call->{ends_claims} ? 'if (gears_claims_before != gears_plain_claims) gears_end_all_claims(); ' : '')
        . ($call->{clauses}{gears_waited} ? 'gears_run_loop' : "gears_$call->{verb}")
        . "($name); }))";
}

sub _literal ($type, @members) { return "&(const $type){" . join(', ', @members) . '}' }

sub _quote ($self, $operand) { return fragment($operand->{tokens}, $self->{anchor}) }

# Unary plus refuses a pointer, and the cast spares the user a warning about the sign of an int.
sub _size ($self, $tokens) { return '(size_t)+' . fragment($tokens, $self->{anchor}) }

# Has the C compiler check an operand, on the operand's own line.
sub _check ($self, $rule, $operand, @details) {
    return if $self->{file}{options}{readable};
    my $token = $operand->{tokens}[0];
    my @lines = $rule->($operand, fragment($operand->{tokens}, $token), @details) or return;
    push @{$self->{prelude}}, on_line($token, @lines) . marker($self->{anchor});
    return;
}

sub _request ($self, $call, $is_named = 0) {
    my $target = $call->{target};
    return _literal(
        'gears_request',
        ".site = &$self->{site}",
        $target->{is_exit}        ? ()
        : $target->{continuation} ? ".continuation = $target->{continuation}{name}"
        : '.gear = ' . _gear($self, $target),
        _arguments($self, $target, $call->{arguments}),
        _leases($self, $call),
        _clauses($self, $call->{clauses}, $is_named, $call->{carries_links})
    );
}

# The runtime looks into a call's handlers and continuations only if the call itself has a list.
sub _leases ($self, $call) {
    return if !_has_leases($call);
    my $name = $self->{file}->temporary;
    push @{$self->{prelude}},
        "static const gears_lease ${name}[] = "
        . leases($call->{target}{signature}, $call->{arguments}, $self->{anchor}) . ';';
    return ".leases = $name";
}

sub _has_leases ($call) {
    return scalar grep { _has_leases($_) } @{$call->{branches}} if $call->{branches};
    return 1 if grep { $_->{leases} || $_->{next} && _has_leases($_->{next}) } @{$call->{arguments}};
    return scalar grep { _has_leases($_) } map { $call->{clauses}{$_} // () } qw(on_failure finally);
}

sub _gear ($self, $target) {
    return "&gears_gear_$target->{gear}{name}" if $target->{gear};
    my $gear    = $self->{file}->temporary;
    my $pointer = _quote($self, $target->{pointer});
    return "({ const gears_gear *$gear = (const void *)$pointer; $gear ? $gear : &gears_no_gear; })";
}

# A signature that uses a function's own types is declared here, since it cannot be at file scope.
sub _declare ($self, $signature) {
    return if !$signature->{is_local};
    my @pieces = layout_pieces($signature, $self->{written});
    push @{$self->{prelude}}, join '', (map { $_->[1] } @pieces), marker($self->{anchor});
    return;
}

sub _arguments ($self, $target, $arguments) {
    my $signature = $target->{signature};
    _declare($self, $signature);
    my (@data, @values, @tests);
    my ($array, $given) = map { $self->{file}->temporary } 1 .. 2;
    for my $argument (@$arguments) {
        my $parameter = $argument->{parameter};
        my $type      = argument_type($signature, $parameter);
        _check($self, \&Gears::Backend::C::TypeChecks::argument, $argument, $type)
            if !$argument->{next}
            && !$IS_KEY{$argument->{form} // ''}
            && !Gears::Backend::C::TypeChecks::plainly_fits($argument);
        if ($parameter->{element}) {
            my $slot = $array . '[' . @data . ']';
            my ($quoted, @more) =
                $parameter->{body_type} && !$IS_KEY{$argument->{form}}
                ? row_tests($self, $argument, $slot, $given, $arguments)
                : _quote($self, $argument);
            push @data,  _data($self, $argument, $quoted, $type, $slot);
            push @tests, @more;
        }
        else {
            push @values, '.' . value_member($parameter) . ' = ' . _value($self, $argument, $type);
        }
    }
    push @{$self->{prelude}}, "gears_argument ${array}[" . @data . '];' if @data;
    my $values = @{$signature->{values}} && _literal(values_type($signature), @values);

    # The tests read the values, and the members of an initializer are evaluated in any order.
    if (@tests && $values) {
        push @{$self->{prelude}}, values_type($signature) . " $given;";
        push @data,               "__builtin_memcpy(&$given, $values, sizeof $given)";
        $values = "&$given";
    }
    return (@data ? '.arguments = (' . join(', ', @data, @tests, $array) . ')' : ()),
        $values ? ".values = $values" : ();
}

# A struct goes through a variable, since in braces a number would be taken for its first member.
sub _value ($self, $argument, $type) {
    return _continuation($self, $argument->{next}) if $argument->{next};
    my $value = fragment($argument->{tokens}, $self->{anchor});
    return "($type){$value}"
        if is_scalar($argument->{parameter}{type});
    my $copy = $self->{file}->temporary;
    return "({ $type $copy = $value; $copy; })";
}

# An expression that fills $slot.
sub _data ($self, $argument, $quoted, $type, $slot) {
    my $form = $argument->{form};
    if ($IS_KEY{$form}) {
        _check($self, \&Gears::Backend::C::TypeChecks::key, $argument);
        return "gears_set_argument(&$slot, (const char *){$quoted}, GEARS_\U$form\E, 0)";
    }
    my $parameter = $argument->{parameter};
    my $cast      = $parameter->{memo}{cast} //=
        innermost($parameter->{element})->{is_volatile} ? '(const void *)(size_t)' : '';
    my $own =
          $argument->{is_any_memory}    ? any_memory($argument)
        : defined $argument->{own_slot} ? $argument->{own_slot} + 1
        :                                 0;
    return object_part($self, $argument, $quoted, $slot, sub ($pointer) { "($type){$pointer}" }, $own)
        if $argument->{object};
    return "gears_set_argument(&$slot, $cast($type){$quoted}, GEARS_WHOLE, $own)" if $form eq 'whole';
    my ($base, $sections) = ($self->{file}->temporary, $argument->{sections});
    my ($kind, @cuts) =
        @$sections > 1 || $sections->[0]{node}{cuts}
        ? cut_block($self, $sections, $slot, $base)
        : (
        'GEARS_SECTION',
        (map { "$slot.$_ = " . _size($self, $sections->[0]{$_}) . ';' } qw(first count)),
        "$slot.element_size = sizeof *$base;"
        );
    return join ' ', "({ __auto_type $base = $quoted;", @cuts,
        "gears_set_argument(&$slot, $cast($type){$base}, $kind, $own); })";
}

sub _continuation ($self, $next) {
    if ($next->{branches}) {
        my ($then, $else) = map { _continuation($self, $_) } @{$next->{branches}};
        return '(' . _quote($self, $next->{condition}) . " ? $then : $else)";
    }
    my $target = $next->{target};
    return '(const gears_continuation *)0' if $target->{is_exit};
    _declare($self, $_) for $target->{signature}, $next->{wanted};
    push @{$self->{prelude}},
        agreement($target->{signature}, $next->{wanted},
        "$target->{label} does not fit as this continuation");
    return $target->{continuation}{name} if $target->{continuation};
    return _literal(
        'gears_continuation',
        '.gear = ' . _gear($self, $target),
        ".open_count = $next->{open_count}",
        _arguments($self, $target, $next->{arguments}),
        _leases($self, $next)
    );
}

# With clauses a request always gets a call of its own, which can hold links.
sub _clauses ($self, $clauses, $is_named, $needs_call) {
    return if !%$clauses && !$is_named && !$needs_call;
    for my $name (sort keys %CLAUSE_TAKES) {
        _check(
            $self, \&Gears::Backend::C::TypeChecks::number,
            $_,    "the clause $name takes $CLAUSE_TAKES{$name}"
            )
            for grep { !Gears::Backend::C::TypeChecks::is_plain_number($_->{node}) }
            @{$clauses->{$name} // []};
    }
    my @extent  = ((map { _size($self, $_->{tokens}) } @{$clauses->{iterate} // []}), 1, 1, 1);
    my @members = ('.extent = {' . join(', ', @extent[0 .. 2]) . '}');
    push @members, '.iterates = 1'                                         if $clauses->{iterate};
    push @members, '.place = ' . _quote($self, $clauses->{on}[0])          if $clauses->{on};
    push @members, '.priority = ' . _quote($self, $clauses->{priority}[0]) if $clauses->{priority};
    if (my $tasks = $clauses->{after}) {
        push @members, '.after = (const gears_task[]){' . join(', ', map { _quote($self, $_) } @$tasks) . '}',
            '.after_count = ' . @$tasks;
    }
    push @members, ".$_ = " . _request($self, $clauses->{$_})
        for grep { $clauses->{$_} } qw(on_failure finally);
    push @members, '.is_named = 1' if $is_named;
    return '.clauses = ' . _literal('gears_clauses', @members);
}

1;
