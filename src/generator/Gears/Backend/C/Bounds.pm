package Gears::Backend::C::Bounds;

# Puts the checks of Gears::Analysis::Bounds into a function's text, and into an iterated gear's copies of the
# functions that it calls. Each source is a local gears_bounds, which the C compiler keeps in registers.
# A plain gear returns after a miss, so that it needs no setjmp; anything else is left by longjmp.

use Gears::Front::Pragmas;

use List::Util qw(any);

use Gears::Analysis::Bounds           qw(all_checks checked_functions uses_index);
use Gears::Analysis::Effects          qw(function_effects);
use Gears::Backend::C::Bounds::Checks qw(add_check bounds_name);
use Gears::Backend::C::Copies         qw(add_parameter copy_of index_in redirect);
use Gears::Front::Semantics::Rows     qw(row_types);
use Gears::Front::Text                qw(c_string unedited wrap);
use Gears::Front::Tree                qw(last_of);

my $NO_ROWS   = '{{0}, {0}}';
my $UNBOUNDED = "{0, (size_t)-1, 1, 0, $NO_ROWS}";

# It notes on the item if it `unwinds`. A gear that uses its index may get `checks`:
#   conditions   with `loads`, what Proofs gives for its launch
#   remain       how many no launch proves
#   records      some are recorded for GEARS_CHECK
#   for_lanes    {tokens, declarations}, with only those that no launch proves; or undef if Lanes cannot have them
sub edit ($file, $item) {
    my $declaration = $item->{function}{declaration};
    $item->{unwinds} = 1 if $declaration && any { $_->{item}{reach}{makes} } @{$item->{uses}};
    return if !($declaration && @{$declaration->{signature}{data}}) && !$item->{reach}{makes};
    my ($own, @helpers) = checked_functions($file->{program}, $item);
    my @checks = all_checks($own, @helpers) or return;
    my $self   = {
        file    => $file,
        gear    => $item,
        who     => ($declaration ? $declaration->{gear} : $item->{function}{symbol})->{name},
        returns => $declaration
            && !$item->{is_direct}
            && !uses_index($item)
            && !@helpers
            && !$item->{function}{spawns},
    };
    _plan_rows($self, @checks) if uses_index($item);
    _edit_copy($self, $_) for @helpers;
    _edit_function($self, $item, $own);
    $item->{checks}{for_lanes} = _for_lanes($self, $own, @helpers) if $item->{checks};
    $item->{unwinds}           = 1                                 if !$self->{returns};
    return $declaration && push @{$item->{hidden_parameters}}, _hidden_parameters($self, $own);
}

sub _plan_rows ($self, @checks) {
    my ($file, $item) = @{$self}{qw(file gear)};
    require Gears::Backend::C::Bounds::Proofs;
    require Gears::Backend::C::Bounds::Records;
    my %proofs =
        $file->{options}{optimize}
        ? Gears::Backend::C::Bounds::Proofs::prove_launch($file->{program}, $item, @checks)
        : ();
    my $records = Gears::Backend::C::Bounds::Records::choose($file->{program}, $item, @checks);
    return $item->{checks} =
        {conditions => [], %proofs, records => $records, remain => scalar grep { !$_->{proved} } @checks};
}

sub _hidden_parameters ($self, $own) {
    my @pairs = (
        (
            map { ["const size_t gears_bytes_$_", "gears_in->data[$_].bytes"] }
            map { $_->{parameter}{parameter}{slot} } @{$own->{entries}}
        ),
        $self->{returns}      ? ['const gears_context *const gears_in', 'gears_in']       : (),
        $self->{gear}{checks} ? ['const int gears_checking',            'gears_checking'] : ()
    );
    return map { +{declaration => $_->[0], argument => $_->[1]} } @pairs;
}

sub _edit_copy ($self, $function) {
    my $copy = copy_of($self->{gear}, $function->{item});
    add_parameter($copy, 'const int', 'gears_checking') if $self->{gear}{checks};
    add_parameter($copy, 'const gears_bounds *const',
        "gears_given_$_", "&__extension__ (const gears_bounds)$UNBOUNDED")
        for @{$function->{given}};
    return _edit_function($self, $copy, $function);
}

# $code is the item or the copy that has the tokens.
sub _edit_function ($shared, $code, $function) {
    my $self = {%$shared, code => $code, tokens => $code->{tokens}, index => index_in($code)};
    my ($file, $tokens, $item) = (@{$self}{qw(file tokens)}, $function->{item});
    if ($file->{options}{optimize} && @{function_effects($item->{function})->{loops}}) {
        require Gears::Backend::C::Bounds::Proofs;
        Gears::Backend::C::Bounds::Proofs::prove_loops($file->{program}, $function, $tokens,
            $self->{gear}{checks} && 'gears_checking < 3');
    }
    my @made = grep { $_->{holder}{kind} eq 'new' } @{$function->{holders}};
    _make($self, $_)       for @made;
    add_check($self, $_)   for all_checks($function);
    _redirect($self, $_)   for @{$function->{calls}};
    _keep_count($self, $_) for @made;
    _move($self, $_)       for @{$function->{moves}};

    # The inner block keeps the user's declarations, and any __label__, at the start of one.
    return wrap($tokens, $item->{body}, $#$tokens, '{ ' . _declarations($self, $function), '}');
}

sub _for_lanes ($shared, $own, @helpers) {
    return if any { !$_->{is_proved_at_launch} } all_checks(@helpers);
    my @left = grep { !$_->{is_proved_at_launch} } all_checks($own) or return {};
    return if any { !$_->{source}{parameter} } @left;
    my $self = {%$shared, tokens => unedited($own->{item}{tokens}), index => 'gears_index_0'};
    add_check($self, {%$_, proved => undef, is_recorded => 0}) for @left;
    return {tokens => $self->{tokens}, declarations => _declarations($self, $own)};
}

# ---- Sources ----

sub _declarations ($self, $function) {
    my @declarations = (
        (
            map { 'const gears_bounds ' . bounds_name($_) . ' = ' . _on_entry($self, $function, $_) }
                @{$function->{entries}}
        ),
        map {
            'gears_bounds ' . bounds_name($_) . ' = ' . ($_->{entry} ? bounds_name($_->{entry}) : $UNBOUNDED)
        } @{$function->{holders}}
    );
    return join '', map { "__extension__ __attribute__((unused)) $_; " } @declarations;
}

sub _on_entry ($self, $function, $source) {
    my ($symbol, $item) = ($source->{parameter}, $function->{item});
    my $parameter    = $symbol->{parameter} // return "*gears_given_$source->{position}";
    my $completed_at = $self->{file}{program}->completed_at($parameter->{element}) // ~0;
    my $has_size =
        $parameter->{body_type} || $parameter->{element}{kind} ne 'void' && $completed_at < $item->{position};
    my $name  = $symbol->{name};
    my $size  = $has_size ? "sizeof *$name" : 1;
    my @sizes = map { 'sizeof ' . '*' x $_ . $name } 1 .. (row_types($symbol->{type}) // 0);
    my $bytes = "gears_bytes_$parameter->{slot}";
    my $rows  = @sizes ? "gears_rows_of($bytes, " . join(', ', (@sizes, 0)[0 .. 2]) . ')' : $NO_ROWS;
    return "{(size_t)$name, $bytes, $size, " . c_string($name) . ", $rows}";
}

sub _wrap ($self, $node, @ends) { return wrap($self->{tokens}, $node->{first}, last_of($node), @ends) }

# The holder of a `new` keeps the count until the address is known.
sub _keep_count ($self, $holder) {
    my ($form, $bounds) = ($holder->{holder}, bounds_name($holder));
    my $count = $form->{count} // return;
    my ($first) = grep { $self->{tokens}[$_] == $count->[0] } $form->{first} .. $form->{last};
    return wrap($self->{tokens}, $first, $first + $#$count, "($bounds.bytes = (size_t)+(", '))');
}

# This goes inside the check of a `*new T`.
sub _make ($self, $holder) {
    my ($form, $bounds, $made) = ($holder->{holder}, bounds_name($holder), "gears_made_$holder->{number}");
    my $count = $form->{count} ? "$bounds.bytes" : 1;
    my $value =
          "(gears_bounds){(size_t)$made, $count * sizeof *$made, sizeof *$made, "
        . c_string($holder->{name})
        . ", $NO_ROWS}";
    return _wrap($self, $form, "(__extension__ ({ __auto_type $made = ", "; $bounds = $value; $made; }))");
}

# The value comes first, since it may use the holder's old section, or set that of its source.
sub _move ($self, $move) {
    my ($value, $bounds) = ($move->{value}, bounds_name($move->{holder}));
    return _wrap($self, $value, "($bounds = __extension__ (gears_bounds)$UNBOUNDED, ", ')')
        if !$move->{source};
    my ($moved, $source) = ("gears_moved_$value->{first}_" . last_of($value), bounds_name($move->{source}));
    return _wrap($self, $value, "(__extension__ ({ __auto_type $moved = (",
        "); $bounds = $source; $moved; }))");
}

# Sections go by address, since another argument may be what sets one.
sub _redirect ($self, $call) {
    my ($callee, $sources) = @{$call}{qw(callee sources)};
    my %arguments = map { ("gears_given_$callee->{given}[$_]" => '&' . bounds_name($sources->[$_])) }
        grep { $sources->[$_] } keys @$sources;
    return redirect($self->{code}, $call->{call}, copy_of($self->{gear}, $callee->{item}), %arguments);
}

1;
