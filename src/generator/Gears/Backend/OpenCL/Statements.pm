package Gears::Backend::OpenCL::Statements;

# Writes lowered statements as lines of OpenCL C.

use Gears::Front::Pragmas;

use Exporter 'import';

use Gears::Backend::OpenCL::Types qw(safe_name);

our @EXPORT_OK = qw(statement_lines indented);

my %RULE = (
    block    => sub ($emitter, $node) { _braced($emitter, '', $node) },
    sequence => sub ($emitter, $node) {
        map { statement_lines($emitter, $_) } @{$node->{statements}};
    },
    evaluate => sub ($emitter, $node) { $emitter->expression($node->{operand}) . ';' },
    goto     => sub ($emitter, $node) { 'goto ' . safe_name('l', $node->{label}) . ';' },
    break    => sub ($emitter, $node) { 'break;' },
    continue => sub ($emitter, $node) { 'continue;' },
    switch   => sub ($emitter, $node) { _braced($emitter, _head($emitter, 'switch', $node), $node->{body}) },
    declare  => \&_declare,
    return   => \&_return,
    if       => \&_if,
    for      => \&_for,
    do       => \&_do,
    label    => \&_label,
    case     => \&_case,
);

sub statement_lines ($emitter, $node) { return $RULE{$node->{kind}}->($emitter, $node) }

sub indented (@lines) {
    return map { s/^/    /gmr } @lines;
}

sub _head ($emitter, $keyword, $node) {
    return "$keyword (" . $emitter->expression($node->{condition}) . ') ';
}

sub _braced ($emitter, $head, $body) {
    my @statements = $body->{kind} eq 'block' ? @{$body->{statements}} : $body;
    return ("$head\{", indented(map { statement_lines($emitter, $_) } @statements), '}');
}

sub _declare ($emitter, $node) {
    my $value = $node->{operand} ? ' = ' . $emitter->argument($node->{operand}) : '';
    return $emitter->local_declaration($node->{symbol}) . "$value;";
}

sub _return ($emitter, $node) {
    return $node->{operand} ? 'return ' . $emitter->expression($node->{operand}) . ';' : 'return;';
}

sub _if ($emitter, $node) {
    my @lines = _braced($emitter, _head($emitter, 'if', $node), $node->{then});
    my ($before, $after) = $node->{fold_site} ? $emitter->around_fold($node->{fold_site}) : ();
    return '{', indented($before, @lines, $after), '}' if $before;
    my $else = $node->{else} // return @lines;
    my ($first, @rest) = $else->{kind} eq 'if' ? _if($emitter, $else) : _braced($emitter, '', $else);
    $lines[-1] .= " else $first";
    return (@lines, @rest);
}

sub _unroll ($node) { return defined $node->{unroll} ? "#pragma unroll $node->{unroll}" : () }

# Each declarator is a declaration of its own, so several go in a block around the loop.
sub _for ($emitter, $node) {
    my @start = $node->{start} ? statement_lines($emitter, $node->{start}) : ();
    my ($condition, $next) =
        map { $_ ? ' ' . $emitter->expression($_) : '' } @{$node}{qw(condition next)};
    my $start = @start == 1 ? pop @start : ';';
    my @loop  = (_unroll($node), _braced($emitter, "for ($start$condition;$next) ", $node->{body}));
    return @start ? ('{', indented(@start, @loop), '}') : @loop;
}

sub _do ($emitter, $node) {
    my @lines = _braced($emitter, 'do ', $node->{body});
    $lines[-1] .= ' while (' . $emitter->expression($node->{condition}) . ');';
    return (_unroll($node), @lines);
}

# The empty statement lets a declaration, or nothing, follow.
sub _label ($emitter, $node) { return safe_name('l', $node->{label}) . ':;' }

sub _case ($emitter, $node) {
    my $values = join ' ... ', map { $emitter->expression($_) } @{$node->{values}};
    return length $values ? "case $values:;" : 'default:;';
}

1;
