package Gears::Analysis::CallGraph;

# What each function can reach through the functions and tables of its file. The facts are:
#   waits, starts        gears_wait, par goto
#   keeps                a call that takes a hold on a data gear
#   asks_index           gears_index as a function, rather than in a gear's own body
#   calls_unknown        a function pointer, or a function that another file or an added library defines
#   calls_library        the runtime, or a library function that no compiler vectorises
#   has_private_memory   memory that all the indices of a row would share, such as a local array
# Those hold for all that reaches the function too. These are about its own text alone:
#   goes_on, fails       a goto or par goto; gears_fail
#   resists_inlining     setjmp, alloca, asm, a computed goto or a nested function
#   cleans_up            a cleanup attribute
#   writes_unseen        a write, or an address, whose object cannot be told
#   names_itself         __func__ in a gear

use v5.26;
use warnings;
use experimental 'signatures';
no warnings 'recursion';    ## no critic (ProhibitNoWarnings)

use Gears::Analysis::Survey;

my @FACTS = qw(waits starts keeps asks_index calls_unknown calls_library has_private_memory);

my %FACT_OF_CALL = (gears_wait => 'waits', gears_shutdown => 'waits', gears_index => 'asks_index');
my %KEEPS        = map { ("gears_${_}_at" => 1) } qw(keep own put update);
my $NEVER_WAITS  = qr/\Agears_(?:(?:new|wrap|release)_at|map_file|error|failure|(?:current_)?worker\w*)\z/;
my $TOO_HEAVY    = 1e9;

# Other system headers, such as those that -isystem finds, may be of a library that uses Gears.
my $OF_THE_PLATFORM = qr{/usr/include/|/lib\w*/(?:gcc|clang|llvm)};

# Sets `reach`, a set of facts, on each of the items and on all that they reach.
sub analyse ($program, @items) {
    my (@visited, %is_visited, %users);
    while (my $item = pop @items) {
        next if $is_visited{$item->{position}}++;
        push @visited, $item;
        next if $item->{reach};
        _visit($program, $item);
        for my $used (map { $_->{item} } @{$item->{uses}}) {
            push @{$users{$used->{position}}}, $item;
            push @items,                       $used;
        }
    }
    for my $fact (@FACTS) {
        my @pending = grep { $_->{reach}{$fact} } @visited;
        while (my $item = pop @pending) {
            push @pending, grep { !$_->{reach}{$fact}++ } @{$users{$item->{position}} // []};
        }
    }
    return;
}

sub _visit ($program, $item) {
    $program->parse_body($item) if defined $item->{body};
    my $is_parsed  = $item->{function} && !$item->{is_unclear};
    my @functions  = $is_parsed ? ($item->{function}, @{$item->{nested_functions} // []}) : ();
    my %references = map { %{$_->{references}} } @functions;
    %references = map { $_->{text} => 1 } grep { $_->{kind} eq 'name' } @{$item->{tokens}} if !$is_parsed;
    $item->{reach}                     = {map { %{$_->{facts}} } @functions};
    $item->{reach}{cleans_up}          = ++$references{$_} for _clean_ups($item);
    $item->{reach}{keeps}              = 1 if grep { $references{$_} } keys %KEEPS;
    $item->{reach}{calls_unknown}      = 1 if $item->{is_unclear};
    $item->{reach}{has_private_memory} = 1 if grep { _has_local_array($program, $_) } @functions;
    $item->{uses}                      = [];

    for my $name (sort keys %references) {
        my $meaning = $program->{meanings}{$name} //= _meaning($program, $name);
        push @{$item->{uses}}, {item => $meaning->{item}, count => $references{$name}} if $meaning->{item};
        $item->{reach}{$meaning->{fact}} = 1 if $meaning->{fact} && ($is_parsed || $FACT_OF_CALL{$name});
    }
    $item->{reach}{resists_inlining} = 1
        if grep { /setjmp|alloca|^vfork$|context$|^__builtin_apply/ } keys %references;
    return;
}

# The functions that cleanup attributes name, which no expression shows being called.
sub _clean_ups ($item) {
    my $tokens = $item->{tokens};
    return if $item->{function} && !$item->{is_unclear} && !$item->{has_attributes};
    return map { $tokens->[$_ + 2]{text} } grep {
               $tokens->[$_]{text} =~ /^(?:cleanup|__cleanup__)\z/
            && $tokens->[$_ - 1]{text} =~ /^[(,]\z/
            && $tokens->[$_ + 1]{text} eq '('
            && $tokens->[$_ + 2]{kind} eq 'name'
    } 1 .. $#$tokens - 2;
}

# Gives { item } for what the file defines, or { fact } for what it does not.
sub _meaning ($program, $name) {
    return {fact => $FACT_OF_CALL{$name}}                               if $FACT_OF_CALL{$name};
    return {$name =~ /fork|exec|exit/ ? (fact => 'calls_library') : ()} if $name =~ /^__builtin_/;
    my @items = $program->unit->items_declaring($name);
    return {fact => $name =~ /^__/ ? 'calls_library' : 'calls_unknown'} if !@items;
    my $symbol = $program->symbol($name, $items[-1]{position}) // return {fact => 'calls_unknown'};
    my @own    = grep { !$_->{tokens}[0]{system} } @items;
    if ($symbol->{kind} ne 'function') {
        my ($initialized) = grep { _is_initialized($_) } $symbol->{kind} eq 'object' ? @own : ();
        return {item => $initialized};
    }
    my ($definition) = grep { defined $_->{body} } @own;
    return {item => $definition}     if $definition;
    return {fact => 'calls_unknown'} if @own == @items && $name !~ /^gears_/;
    my $header = $items[0]{tokens}[0]{file};
    return {} if $header =~ /math[^\/]*$/ || $name =~ /^(?:l*abs|memcpy)$/;
    return {fact => $name =~ /^gears_/ || $header =~ $OF_THE_PLATFORM ? 'calls_library' : 'calls_unknown'};
}

sub _is_initialized ($item) {
    return $item->{is_initialized} //= grep { $_->{text} eq '=' } @{$item->{tokens}};
}

sub _has_local_array ($program, $function) {
    my @symbols = (@{$function->{locals} // []}, values %{$function->{scope}});
    return scalar grep { $program->holds($_->{type}, 'array') } @symbols;
}

# The facts of a call, from an analysed function, of the function with this name or of a pointer.
sub of_call ($program, $name) {
    return {calls_unknown => 1} if !defined $name;
    return {keeps         => 1} if $KEEPS{$name};
    return {calls_unknown => 1} if $name =~ /\Agears_/ && $name !~ $NEVER_WAITS && !$FACT_OF_CALL{$name};
    my $meaning = $program->{meanings}{$name} // {fact => 'calls_unknown'};
    return $meaning->{item} ? $meaning->{item}{reach} : {$meaning->{fact} ? ($meaning->{fact} => 1) : ()};
}

# Whether a task that an analysed function starts may take a hold, as far as the file shows.
sub tasks_may_keep ($program, $item) {
    return 0 if !grep { Gears::Analysis::Survey::of($program)->{is_called}{$_} } keys %KEEPS;
    return 1 if grep  { $_->{item}{reach}{starts} } @{$item->{uses}};
    my @started = map { ($_->{target}{gear} // {})->{definition} } @{$item->{function}{calls} // []};
    return 1 if grep { !$_ } @started;
    analyse($program, map { $_->{item} } @started);
    return scalar grep { $_ } map { @{$_->{item}{reach}}{qw(keeps starts goes_on)} } @started;
}

# Whether an analysed gear is sure never to call the runtime.
sub only_computes ($item) {
    return !grep { $item->{reach}{$_} } qw(waits starts goes_on asks_index calls_unknown calls_library);
}

# How many tokens a function would have with every call inlined.
sub weight ($item) {
    return 0               if !defined $item->{body};
    return $item->{weight} if $item->{weight};
    $item->{weight} = $TOO_HEAVY;
    my $weight = @{$item->{tokens}};
    $weight += $_->{count} * weight($_->{item}) for @{$item->{uses}};
    return $item->{weight} = $weight < $TOO_HEAVY ? $weight : $TOO_HEAVY;
}

1;
