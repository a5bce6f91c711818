package Gears::Analysis::CallGraph;

# What each function can reach through the functions and tables of its file. The facts are:
#   waits, starts        gears_wait, par goto
#   spawns               a call after `par`
#   starts_by_call       a function of the runtime that starts a task, such as gears_plan_start
#   takes                take or peek in a par goto
#   uses_pointers        an access through a pointer, or a call that is given one
#   makes                `new`
#   wraps                gears_wrap
#   keeps                a call that takes a hold on a data gear
#   asks_index           gears_index as a function, rather than in a gear's own body
#   calls_unknown        a function pointer, or a function that another file or an added library defines
#   calls_library        the runtime, or a library function that no compiler vectorises
#   has_private_memory   memory that all the indices of a row would share, such as a local array
#   sets_float_mode      fesetround and its kin, or an asm statement with instructions
# Those hold for all that reaches the function too. These are about its own text alone:
#   goes_on, fails       a goto or par goto; gears_fail
#   transfers            a goto
#   resists_inlining     setjmp, alloca, or an opaque node
#   touches_anything     an opaque node, such as asm
#   cleans_up            a cleanup attribute
#   writes_unseen        a write, or an address, whose object cannot be told

use Gears::Front::Pragmas;

use Gears::Analysis::Effects qw(function_effects);
use Gears::Front::Survey;

my @FACTS =
    qw(makes waits starts spawns starts_by_call takes uses_pointers wraps keeps asks_index calls_unknown calls_library has_private_memory sets_float_mode);
my %FACT_OF_CALL =
    ((map { ("gears_$_" => 'waits') } qw(wait wait_or_fail shutdown)), gears_index => 'asks_index');
my %KEEPS       = map { ("gears_${_}_at" => 1) } qw(keep own put update);
my $NEVER_WAITS = qr/\Agears_(?:(?:new|wrap|release)_at|map_file|error|failure|(?:current_)?worker\w*)\z/;
my $TOO_HEAVY   = 1e9;

# The bodies in system headers are not followed, so this has the intrinsics as well as their built-ins.
my $SETS_FLOAT_MODE = qr{\A(?:
      (?:__builtin_)? fe (?: set(?:round|env|mode) | updateenv | (?:hold|enable|disable)except )
    | _mm_setcsr | _MM_SET_\w+ | _f?xrstor\w*
    | __builtin_ (?: ia32_(?:ldmxcsr|f?xrstor\w*) | aarch64_set_fpcr\w* | arm_wsr\w* | set_flt_rounds ) )\z}x;

# Other system headers, such as those that -isystem finds, may be of a library that uses Gears.
my $OF_THE_PLATFORM = qr{/usr/include/|/lib\w*/(?:gcc|clang|llvm)};

# Sets `reach`, a set of facts, and `uses` on each of the items and on all that they reach.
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
    my $effects = $item->{function} && !$item->{error} && function_effects($item->{function});

    # An item that has no tree, such as a table, refers to every name in it.
    my $references =
          $effects
        ? $effects->{references}
        : {map { $_->{text} => 1 } grep { $_->{kind} eq 'name' } @{$item->{tokens}}};
    my $reach = $item->{reach} =
        $effects ? {%{$effects->{facts}}} : {$item->{error} ? (calls_unknown => 1) : ()};
    $reach->{uses_pointers} = 1 if $effects && _uses_pointers($effects);
    $reach->{takes}         = 1 if $effects && _takes($effects);
    $item->{uses}           = [];
    for my $name (sort keys %$references) {
        my $meaning = meaning($program, $name);
        push @{$item->{uses}}, {item => $meaning->{item}, count => $references->{$name}} if $meaning->{item};
        $reach->{$meaning->{fact}} = 1 if $meaning->{fact} && ($effects || $FACT_OF_CALL{$name});
        $reach->{keeps}            = 1 if $KEEPS{$name};
        $reach->{wraps}            = 1 if $name eq 'gears_wrap_at';
        $reach->{starts_by_call}   = 1 if is_starting_call($name);
        $reach->{sets_float_mode}  = 1 if $name =~ $SETS_FLOAT_MODE;
        $reach->{resists_inlining} = 1 if $name =~ /setjmp|alloca|^vfork$|context$|^__builtin_apply/;
    }
    return;
}

sub _takes ($effects) {
    return grep { ($_->{form} // '') =~ /\A(?:take|peek)\z/ }
        map { @{$_->{arguments}} } grep { $_->{verb} eq 'par_goto' } @{$effects->{starts}};
}

sub _uses_pointers ($effects) {
    return @{$effects->{accesses}} || grep { $_->{type}{to} || $_->{type}{of} && $_->{kind} ne 'string' }
        map { @{$_->{arguments}} } @{$effects->{calls}};
}

sub is_starting_call ($name) {
    return $name =~ /\Agears_(?:start(?:\z|_)|plan_start\z|standard_|mpi_\w+_at\z)/;
}

# Gives { item } for a function or an initialised object that the file defines, or else perhaps { fact }.
sub meaning ($program, $name) { return $program->{meanings}{$name} //= _meaning($program, $name) }

sub _meaning ($program, $name) {
    return {fact => $FACT_OF_CALL{$name}}                               if $FACT_OF_CALL{$name};
    return {$name =~ /fork|exec|exit/ ? (fact => 'calls_library') : ()} if $name =~ /^__builtin_/;
    my @items = $program->unit->items_declaring($name);
    return {fact => $name =~ /^__/ ? 'calls_library' : 'calls_unknown'} if !@items;
    my $symbol = $program->symbol($name, $items[-1]{position}) // return {fact => 'calls_unknown'};
    my @own    = grep { !$_->{tokens}[0]{system} } @items;
    return {item => (grep { _initialises($program, $_, $name) } @own)[0] // undef}
        if $symbol->{kind} ne 'function';
    my ($definition) = grep { defined $_->{body} } @own;
    return {item => $definition}     if $definition;
    return {fact => 'calls_unknown'} if @own == @items && $name !~ /^gears_/;
    my $header = $items[0]{tokens}[0]{file};
    return {} if $header =~ /math[^\/]*$/ || $name =~ /^(?:l*abs|memcpy)$/;
    return {fact => $name =~ /^gears_/ || $header =~ $OF_THE_PLATFORM ? 'calls_library' : 'calls_unknown'};
}

sub _initialises ($program, $item, $name) {
    $program->parse_head($item);
    my $symbol = $item->{symbols}{$name} // return $item->{error};
    return $symbol->{initializer} || $symbol->{initializer_at};
}

# The facts of a call, from an analysed function, of the function with this name or of a pointer.
sub of_call ($program, $name) {
    return {calls_unknown => 1} if !defined $name;
    return {keeps         => 1} if $KEEPS{$name};
    return {calls_unknown => 1} if $name =~ /\Agears_/ && $name !~ $NEVER_WAITS && !$FACT_OF_CALL{$name};
    my $meaning = meaning($program, $name);
    return $meaning->{item} ? $meaning->{item}{reach} : {$meaning->{fact} ? ($meaning->{fact} => 1) : ()};
}

# Whether a task that an analysed function starts may take a hold, as far as the file shows.
sub tasks_may_keep ($program, $item) {
    return 0 if !grep { Gears::Front::Survey::of($program)->{is_called}{$_} } keys %KEEPS;
    return 1 if grep  { $_->{item}{reach}{starts} } @{$item->{uses}};
    my @started =
        map { ($_->{target}{gear} // {})->{definition} } @{function_effects($item->{function})->{starts}};
    return 1 if grep { !$_ } @started;
    analyse($program, map { $_->{item} } @started);
    return scalar grep { $_ } map { @{$_->{item}{reach}}{qw(keeps starts goes_on)} } @started;
}

# Whether an analysed gear has the form of a loop's body. One that starts tasks must tell its indices apart.
sub can_iterate ($item) {
    my $reach = $item->{reach};
    return !$reach->{goes_on}
        || !$reach->{transfers} && ($reach->{asks_index} || grep { $_->{kind} eq 'index' } @{$item->{forms}});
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
