package Gears::Transform::Lanes;

# Turns a body with inner loops inside out, so that it runs a block of indices in step. C compilers vectorise
# innermost loops; and one sum for each index would wait for its own last addition, where a block of them
# need not. So
#
#     size_t i = gears_index(0);                for (each lane) sums[lane] = 0;
#     float sum = 0;                            for (k = 0; k < n; k++)
#     for (k = 0; k < n; k++)        becomes        for (each lane) sums[lane] += a[k] * b[first + lane + k];
#         sum += a[k] * b[i + k];               for (each lane) c[first + lane] = sums[lane];
#     c[i] = sum;
#
# Each index does the same operations in the same order, so results keep their bits. A `for` whose header is
# uniform (see Gears::Transform::Lanes::Scope) stays outside the lanes, as do uniform variables. The statements between
# form stretches, each a loop over the lanes. A unit variable is worked out again in each stretch, and any
# other is kept in an array. A body that is not understood, or would not gain, is given up.

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use List::Util qw(any first);

use Gears::Front::Text qw(marker);
use Gears::Transform::Lanes::Helpers;
use Gears::Transform::Lanes::Scope;
use Gears::Transform::Lanes::Syntax qw(attempt flat give_up has_any nodes_of split_at spelt statements);
use Gears::Front::Type;
use Gears::Front::Unit;
use Gears::Front::Keywords;

my $BLOCK_LENGTH = 64;      # eight vectors of floats under AVX2
my $SHORT_LOOP   = 4;       # the compiler unrolls such a loop, and then vectorises across indices by itself

# With these, the order of one index's steps among the others' could be seen, or a variable changed unseen.
my $FORBIDDEN =
    qr/\A(?:__atomic|__c11_atomic|__sync_)|\A_*(?:Atomic|volatile|Generic|builtin_choose_expr)_*\z/;

sub block_length () { return $BLOCK_LENGTH }

# Gives the lines of a function body that runs the `gears_lanes` indices from `gears_x` and returns 1, or
# returns 0 having done nothing. $pragma declares a loop's rounds independent.
sub body ($file, $declaration, $pragma) {
    my $item    = $declaration->{item};
    my @reached = _reached_functions($item, {});
    return if !any { _may_have_long_loop($_->{tokens}) } @reached;
    my $symbol_of = sub ($name) { scalar $file->{program}->symbol($name, $file->position_of($item)) };
    return if any { _shares_state($_, $symbol_of) } @reached;
    my $self = {pragma => $pragma, lines => [], arrays => 0, depth => 0};
    $self->{is_writer} =
        {map { $_ => 1 } map { @{$_->{names}} } grep { _may_write($_) } @reached[1 .. $#reached]};
    $self->{helpers} = Gears::Transform::Lanes::Helpers->new($file->{program}, $file->position_of($item));
    my $scope = Gears::Transform::Lanes::Scope->new(
        $symbol_of,
        {name => 'gears_index_0', variation => 'unit'},
        map { {name => $_->{name} // '', variation => 'uniform', is_pointer => !!$_->{element}} }
            @{$declaration->{signature}{parameters}}
    );
    my @tokens = Gears::Front::Unit::body_tokens($item);
    attempt(sub { _block($self, $scope, 1, statements({kind => '{', nodes => [nodes_of(\@tokens)]})); 1 })
        or return;
    return $self->{gains} ? ('int gears_leaves = 0;', @{$self->{lines}}, 'return 1;') : ();
}

sub _reached_functions ($item, $seen) {
    return if $seen->{$item}++ || !$item->{function};
    return $item, map { _reached_functions($_->{item}, $seen) } @{$item->{uses}};
}

# A helper may come by a pointer that its caller does not show, as one inside a struct.
sub _may_write ($helper) {
    return any {
               $_->{facts}{writes_unseen}
            || $_->{references}{memcpy}
            || any { $_->{is_written} }
            @{$_->{touches} // []}
    } map { $_->{function} } _reached_functions($helper, {});
}

# Whether a loop's condition ends like `k < 4`.
sub _is_short (@condition) {
    return
           @condition > 1
        && "$condition[-2]{text} $condition[-1]{text}" =~ /\A<=? (\d+)\z/
        && $1 <= $SHORT_LOOP;
}

sub _may_have_long_loop ($tokens) {
    for my $at (grep { $tokens->[$_]{text} eq 'for' } keys @$tokens) {
        my $end = first { $tokens->[$_]{text} eq ';' } reverse $at .. $at + ($tokens->[$at + 1]{span} // 0);
        return 1 if $end && !_is_short(@{$tokens}[$end - 2, $end - 1]);
    }
    return 0;
}

sub _shares_state ($item, $symbol_of) {
    my @words = map { $_->{text} } Gears::Front::Unit::body_tokens($item);
    return 1
        if any { $words[$_] =~ $FORBIDDEN || $words[$_] eq 'static' && $words[$_ + 1] ne 'const' }
        keys @words;
    return any { $_->{kind} eq 'object' && !Gears::Front::Type::has_qualifier($_->{type}, qr/const/) }
        map { $symbol_of->($_) // () } keys %{$item->{function}{references}};
}

# The copy is on the user's lines, marked as a system header's so that it repeats no warning.
sub _placed ($node, $text) { return marker($node) =~ s/\A\n|\n\z//gr . " 3\n$text" }

# ---- Stretches ----

sub _add ($self, $scope, $nodes, $text) {
    my $stretch = $self->{stretch} //= {scope => $scope, lines => [], mentioned => {}};
    $stretch->{mentioned}{$_->{name}} = 1 for $scope->mentioned(@$nodes);
    push @{$stretch->{lines}}, _placed($nodes->[0], $text);
    return;
}

sub _close_stretch ($self, $scope) {
    my $stretch  = delete $self->{stretch} // return;
    my $is_used  = sub ($variable) { $variable->{array} && $stretch->{mentioned}{$variable->{name}} };
    my @restored = grep { $_->{restore} && (!$_->{array} || $is_used->($_)) } $stretch->{scope}->variables;
    push @{$self->{lines}}, $self->{pragma},
        'for (int gears_lane = 0; gears_lane < gears_lanes; gears_lane++) {',
        'const size_t gears_index_0 = (size_t)(gears_x + gears_lane);', (map { $_->{restore} } @restored),
        @{$stretch->{lines}}, (map { $_->{save} } grep { $is_used->($_) } $scope->variables), '}';
    return;
}

sub _outside_lanes ($self, $scope, $node, $text) {
    _close_stretch($self, $scope);
    push @{$self->{lines}}, _placed($node, $text);
    return;
}

# ---- Statements ----

# Nothing follows a block that `is_last`.
sub _block ($self, $scope, $is_last, @statements) {
    while (my $statement = shift @statements) {
        if (my @expanded = $self->{helpers}->inline($scope, $statement)) {
            unshift @statements, @expanded;
        }
        elsif ($scope->starts_type($statement->{nodes}[0])) {
            $scope = _declaration($self, $scope, $statement, [map { @{$_->{nodes}} } @statements]);
        }
        elsif (!_guard($self, $scope, $statement, $is_last && !@statements)) {
            _loop($self, $scope, $statement) or _plain_statement($self, $scope, $statement->{nodes});
        }
    }
    return _close_stretch($self, $scope);
}

sub _inner_block ($self, $scope, $is_last, $head, $statement) {
    _outside_lanes($self, $scope, $statement->{nodes}[0], "$head {");
    _block($self, $scope, $is_last, statements($statement));
    push @{$self->{lines}}, '}';
    return 1;
}

sub _check_within_lanes ($self, $scope, $nodes) {
    my @changed = $scope->changed($nodes);
    give_up() if has_any('return|goto', @$nodes);
    give_up() if any { $_->{variation} ne 'other' } map { $scope->variable($_) // () } @changed;
    return    if !$self->{depth};
    my $inside =
        $scope->with(map { {name => $_, variation => 'other'} } grep { !$scope->variable($_) } @changed);
    give_up() if !$inside->is_contiguous(@$nodes) || $scope->lends_memory(@$nodes);
    return;
}

sub _plain_statement ($self, $scope, $nodes) {
    _check_within_lanes($self, $scope, $nodes);
    $self->{has_acted} = 1;
    return _add($self, $scope, $nodes, spelt(@$nodes));
}

sub _acts ($self, $scope, @nodes) {
    return
           Gears::Transform::Lanes::Scope::has_effect(@nodes)
        || $scope->lends_memory(@nodes)
        || any { $self->{is_writer}{$_->{text}} } flat(@nodes);
}

# `if (c) return;`, or a last `if (c) {...}`, before anything is written. If any lane leaves, none has begun.
sub _guard ($self, $scope, $statement, $is_last) {
    return 0 if $statement->{kind} ne 'if' || $statement->{has_else} || $self->{has_acted} || $self->{depth};
    my ($condition, $body) = @{$statement}{qw(condition body)};
    my $leaves = spelt(@{$body->{nodes}}) =~ /\A\{?return ;\}?\z/;
    return 0
        if _acts($self, $scope, @$condition) || !$leaves && !($is_last && has_any('for', @{$body->{nodes}}));
    _add($self, $scope, $condition,
        'gears_leaves |= ' . ($leaves ? '!!' : '!') . '(' . spelt(@$condition) . ');');
    _outside_lanes($self, $scope, $condition->[0], 'if (gears_leaves) return 0;');
    return $leaves || _inner_block($self, $scope, 1, '', $body);
}

# Gives false unless it is a `for` that every index runs alike.
sub _loop ($self, $scope, $statement) {
    return 0 if $statement->{kind} ne 'for' || has_any('break|continue', @{$statement->{nodes}});
    my ($header, $body) = @{$statement}{qw(header body)};
    return 0 if has_any('\{', @$header) || any { $_->{variation} ne 'uniform' } $scope->mentioned(@$header);
    my ($start, $condition) = split_at(';', @$header);
    my @own      = $scope->starts_type($start->[0]) ? map { $_->{name} } _declarators($start) : ();
    my %is_own   = map                                    { $_ => 1 } @own;
    my @borrowed = map { $scope->variable($_) // give_up() } grep { !$is_own{$_} } $scope->changed($header);
    my %is_moved = map { $_ => 1 } $scope->changed($body->{nodes});
    return 0 if any { $is_moved{$_} } @own, map { $_->{name} } @borrowed;
    give_up() if any { !$_->{is_counter} } @borrowed;
    _check_name($scope, $_) for @own;
    return 0 if !@$condition;
    $self->{gains}     = 1 if !_is_short(@$condition);
    $self->{has_acted} = 1;
    local $self->{depth} = $self->{depth} + 1;
    my @counters = map { {name => $_, variation => 'uniform'} } @own, map { $_->{name} } @borrowed;
    _close_stretch($self, $scope);
    return _inner_block($self, $scope->with(@counters), 0, 'for (' . spelt(@$header) . ')', $body);
}

# ---- Declarations ----

# Each is { name, type, is_pointer, value, nodes }. Only names, with or without stars, are understood.
sub _declarators ($nodes) {
    my ($specifiers, @declarators);
    for my $part (split_at(',', grep { $_->{text} ne ';' } @$nodes)) {
        my $end   = (first { $part->[$_]{text} eq '=' } keys @$part) // @$part;
        my @head  = @{$part}[0 .. $end - 1];
        my $name  = pop @head // give_up();
        my @roles = map { Gears::Front::Keywords::roles()->{$_->{text}} // '' } @head, $name;
        give_up() if $name->{kind} ne 'name' || $roles[-1] || ($roles[-2] // '') eq 'tag';
        give_up()
            if (any { $_->{items} || $_->{text} eq '__auto_type' } @head) || any { $_ eq 'storage' } @roles;
        $specifiers //= [splice @head, 0, (first { $head[$_]{text} eq '*' } keys @head) // scalar @head];
        push @declarators,
            {
            name       => $name->{text},
            type       => spelt(@$specifiers, @head),
            is_pointer => !!@head,
            value      => [@{$part}[$end + 1 .. $#$part]],
            nodes      => $part
            };
    }
    return @declarators;
}

# A variable that is declared again in each stretch must find the same things under the names that it uses.
sub _check_name ($scope, $name) {
    give_up()
        if $scope->variable($name)
        || any { ($_->{restore} // '') =~ /(?<![\w\$])\Q$name\E(?![\w\$])/ } $scope->variables;
    return;
}

sub _declaration ($self, $scope, $statement, $later) {
    my @declarators = _declarators($statement->{nodes});
    while (my $declarator = shift @declarators) {
        _check_name($scope, $declarator->{name});
        give_up()
            if !$declarator->{is_pointer} && any { $scope->names_array($_) } split ' ', $declarator->{type};
        my $variable = _variable($scope, $declarator, [(map { @{$_->{value}} } @declarators), @$later]);
        _declare($self, $scope, $variable, $declarator);
        $scope = $scope->with($variable);
    }
    return $scope;
}

sub _variable ($scope, $declarator, $later) {
    my ($variable, @value) = ({%{$declarator}{qw(name is_pointer)}}, @{$declarator->{value}});
    my $inside = $scope->with({%$variable, variation => 'other'});
    my ($changes, $changes_in_body) = map {
        !!grep { $_ eq $variable->{name} }
            $inside->changed($later, $_)
    } 0, 1;
    my $variation = $scope->lends_memory(@value) ? 'other' : $inside->variation(@value);
    $variation = 'other'
        if $changes_in_body
        || $variation eq 'unit' && ($changes || any { $_->{is_counter} } $scope->mentioned(@value));
    return {%$variable, variation => $variation, is_counter => $variation eq 'uniform' && $changes};
}

# A struct with a const member cannot be assigned to; but gcc keeps an array in memory if it is copied into.
sub _save ($scope, $declarator, $place) {
    my $name = $declarator->{name};
    return "$place = $name;"
        if $declarator->{is_pointer} || !any { $scope->may_be_record($_) } split ' ', $declarator->{type};
    return "__builtin_memcpy(&$place, &$name, sizeof $name);";
}

sub _declare ($self, $scope, $variable, $declarator) {
    my ($name, $type, $value, $nodes) = @{$declarator}{qw(name type value nodes)};
    my $text = "$type $name = " . (@$value ? spelt(@$value) : '{0}') . ';';
    return _outside_lanes($self, $scope, $nodes->[0], $text) if $variable->{variation} eq 'uniform';
    if ($variable->{variation} eq 'unit') {
        $variable->{restore} = $text;
        return $self->{stretch} && _add($self, $scope, $nodes, $text);
    }
    _check_within_lanes($self, $scope, $value);
    $self->{has_acted}   = 1 if _acts($self, $scope, @$value);
    $variable->{array}   = 'gears_lanes_' . ++$self->{arrays};
    $variable->{restore} = "$type $name = $variable->{array}\[gears_lane];";
    $variable->{save}    = _save($scope, $declarator, "$variable->{array}\[gears_lane]");
    push @{$self->{lines}}, "__typeof__(((void)0, *($type *)0)) $variable->{array}\[$BLOCK_LENGTH];";
    _add($self, $scope, $nodes, $text);
    $self->{stretch}{mentioned}{$name} = 1;
    return;
}

1;
