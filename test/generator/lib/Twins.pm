package Twins;

# Writes gears as plain C that reports its accesses to footprints/judge.h, with what the footprints claim.
use v5.28;
use warnings;
use experimental 'signatures';

use Exporter 'import';

use Gears::Analysis::Effects qw(function_effects);
use Gears::Analysis::Footprints;
use Gears::Analysis::Footprints::Conditions qw(ALWAYS NEVER);
use Gears::Backend::C::Loops::Footprints    qw(c_condition c_values load_name);
use Gears::Front::Text                      qw(c_string render wrap);
use Gears::Front::Tree                      qw(last_of nodes_in);
use Parsed                                  qw(parsed);

our @EXPORT_OK = qw(twins);

my $VALUES = 'int n, unsigned m, size_t s, long k';

sub _at_launch ($atom) {
    my ($kind, $name) = ($atom->{kind}, $atom->{symbol} && $atom->{symbol}{name});
    return "launch.extent[$atom->{dimension}]" if $kind eq 'end';
    return "launch.count[\U$name\E]"           if $kind eq 'count';
    return $kind eq 'value' && $atom->{symbol}{parameter} ? "launch.$name" : undef;
}

sub _in_part ($atom) {
    return $atom->{kind} =~ /first|end/ ? "$atom->{kind}\[$atom->{dimension}]" : _at_launch($atom);
}

sub _in_loop ($atom) {
    return "gears_index($atom->{dimension})" if $atom->{kind} eq 'index';
    return "$atom->{kind}($atom->{symbol}{name})" if $atom->{kind} =~ /before|after/;
    return $atom->{kind} =~ /count|length/ ? "gears_count($atom->{symbol}{name})" : undef;
}

sub _wrap ($item, $node, @texts) { return wrap($item->{tokens}, $node->{first}, last_of($node), @texts) }

# Local arrays and tables are left alone.
sub _watch ($item, $numbers) {
    my @accesses = grep { $_->{pointer}{type}{to} || $_->{pointer}{kind} ne 'variable' }
        @{function_effects($item->{function})->{accesses}};
    for my $access (@accesses) {
        my $how =
            !$access->{write} ? 'READS' : $access->{write}{operator} eq '=' ? 'WRITES' : 'READS | WRITES';
        my $number = $numbers->{$access->{token}} = 1 + keys %$numbers;
        _wrap(
            $item, $access->{node},
            '(*({ __auto_type at = &(',
            "); (__typeof__(at))seen($number, $how, at, sizeof *at); }))"
        );
    }
    _wrap($item, $_->{body}, '{ burn(); ', ' }')
        for grep { $_->{kind} =~ /\A(?:for|do)\z/ } nodes_in($item->{function}{body});
    _wrap($item, $_, '{ burn(); ', ' }') for grep { $_->{kind} eq 'goto' } nodes_in($item->{function}{body});
    return @accesses;
}

sub _loop_claims ($program, $item, $loop, $numbers, $count) {
    my ($footprints, @lines) = Gears::Analysis::Footprints->of_loop($program, $item, $loop, 1);
    my $first = $$count;
    push @lines, map {
              '__auto_type '
            . load_name($_) . ' = '
            . render([@{$item->{tokens}}[$_->{first} .. last_of($_)]]) . ';'
    } $footprints->loads;
    for my $access (grep { $_->{offset} && $_->{nodes} && @{$_->{nodes}} && !@{$_->{calls}} }
        $footprints->accesses)
    {
        next if $access->{base}{is_object};
        my $number = $numbers->{$access->{nodes}[-1]{token}} // next;
        push @lines, 'claim = renewed(' . $$count++ . ", $number, $access->{base}{symbol}{name});",
            'claim->is_in_bounds = ' . c_condition($footprints->in_bounds($access), \&_in_loop) . ';';
        my ($low, $end, $condition) = $footprints->span($access) or next;
        push @lines,
            'claim->has_span = '
            . c_values($condition, \&_in_loop, 'claim->low' => $low, 'claim->end' => $end) . ';',
            'claim->touches_all = claim->has_span && '
            . c_condition($footprints->touches_all($access), \&_in_loop) . ';';
    }
    return _wrap($item, $loop,
        "{ Claim *claim; for (int at = $first; at < $$count; at++) renewed(at, 0, NULL); @lines ", ' }');
}

sub _sweep ($sweep) {
    my @values = map { ($_ => $sweep->{$_}) } qw(start size);
    for my $field (qw(strides low high)) {
        push @values, map { ("${field}[$_]" => $sweep->{$field}[$_]) } 0 .. 2;
    }
    my $how = $sweep->{access}{is_write} ? 'WRITES' : 'READS';
    return
          'if '
        . c_values($sweep->{condition}, \&_at_launch, @values)
        . " verify_sweep($how, start, size, strides, low, high);";
}

sub _launch_claims ($footprints, $item, $numbers, @tokens) {
    my $b     = $item->{function}{scope}{b};
    my %asked = (
        has_own        => $footprints->has_own_elements($b),
        writes_all     => $footprints->writes_all($b),
        is_elementwise => $footprints->is_elementwise($b),
        is_bounded     => $footprints->is_known
        ? $footprints->for_launch(
            $footprints->in_bounds(grep { $_->{base} && $_->{base}{parameter} } $footprints->accesses)
            )
        : NEVER
    );
    return 'long start, size, strides[3], low[3], high[3];',
        (map { "$_ = " . c_condition($asked{$_}, \&_at_launch) . ';' } sort keys %asked), (
        map { _sweep($_) } grep {
            $_->{access}{base}{symbol} == $b && @{$_->{access}{nodes}} && !$_->{access}{node}{arguments}
        } $footprints->sweeps
        ),
        map {
        "renewed($_, $numbers->{$tokens[$_]}, NULL)->is_in_bounds = "
            . c_condition($footprints->in_bounds_at($tokens[$_]), \&_in_part) . ';'
        }
        keys @tokens;
}

sub _in_row ($atom) { return $atom->{kind} eq 'load' ? "loaded$atom->{number}" : _in_part($atom) }

# These add to the claims for a part of the launch, if that is within one row.
sub _row_claims ($row, @tokens) {
    return if !$row->loads;
    my ($number, @lines) = (0, 'if (end[1] - first[1] != 1 || end[2] - first[2] != 1) return;');
    for my $load ($row->loads_in_memory) {
        my ($name, $array) = ('loaded' . ++$number, uc $load->{parameter}{name});
        push @lines, "$load->{node}{type}{name} $name;",
              'if (!'
            . c_values(ALWAYS, \&_in_row, start => $load->{offset})
            . " || start < 0 || start > BYTES($array) - (long)sizeof $name) return;",
            "memcpy(&$name, memory[$array].bytes + start, sizeof $name);";
    }
    return @lines,
        map { "claims[$_].is_in_bounds |= " . c_condition($row->in_bounds_at($tokens[$_]), \&_in_row) . ';' }
        keys @tokens;
}

# Gives the C of the helpers, and of the array `cases` with one for each body.
sub twins ($helpers, @bodies) {
    my $gears = join "\n",
        map { "__code g$_(in int *a, out int *b, in unsigned char *c, $VALUES) { $bodies[$_] }" }
        keys @bodies;
    my ($program) = parsed("typedef unsigned long size_t;\n$helpers\n$gears");
    my (undef, @items) = $program->unit->items;
    $program->parse_body($_) for grep { defined $_->{body} } @items;
    my (%numbers, @helper_tokens, @text, @cases);
    for my $item (@items) {
        my @tokens = $item->{function} ? map { $_->{token} } _watch($item, \%numbers) : ();
        if (!$item->{declarations}) {
            push @helper_tokens, @tokens;
            push @text,          render($item->{tokens});
            next;
        }
        my $footprints = Gears::Analysis::Footprints->of_gear($program, $item);
        my $count      = push @tokens, grep { $footprints->accesses_at($_) } @helper_tokens;
        _loop_claims($program, $item, $_, \%numbers, \$count)
            for @{function_effects($item->{function})->{loops}};
        my $at = @cases;
        push @text,
            "static void body$at(const int *a, int *b, const unsigned char *c, $VALUES)"
            . render($item->{tokens}, $item->{body}),
            "static void claims$at(void) {", _launch_claims($footprints, $item, \%numbers, @tokens),
            _row_claims(Gears::Analysis::Footprints->of_row($program, $item), @tokens), '}';
        push @cases, '{' . c_string($bodies[$at]) . ", body$at, claims$at}";
    }
    return join "\n", '#include "judge.h"', @text,
        'static const Case cases[] = {' . join(",\n", @cases) . "};\n";
}

1;
