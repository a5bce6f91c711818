package Gears::Transform::Device::Reachable;

# Follows a GPU gear into every function that it calls and every table that it reads. It has each one lowered,
# refuses what a device cannot do, and has each function's address spaces inferred before its callers'.
# The operands of sizeof and the branches that are never taken are not in the lowered tree, so are not judged.

use Gears::Front::Pragmas;

use Gears::Analysis::Device::AddressSpaces qw(infer_function infer_table);
use Gears::Front::Semantics::Arithmetic    qw(INFINITE);
use Gears::Front::Semantics::Layout        qw(members_of size_of);
use Gears::Front::Semantics::Problems      qw(noting raise refuse);
use Gears::Front::Semantics::Types qw(describe innermost is_array is_integer is_pointer is_record length_of);
use Gears::Front::Tree             qw(children nodes_in);

# The least that OpenCL promises, and all that NVIDIA gives.
my $MOST_CONSTANT_BYTES = 65_536;

# What NVIDIA gives a work-item.
my $MOST_PRIVATE_BYTES = 524_288;

my %ACTION_OF = (
    (map { $_ => "call '$_': a device has no heap" } qw(malloc calloc realloc aligned_alloc free)),
    (map { ("__ctype_${_}_loc" => 'use <ctype.h>: its tables are on the host') } qw(b toupper tolower)),
    __errno_location => 'use errno',
    gears_new_at     => "use 'gears_new'",
);

my %CHECK = (
    call     => \&_call,
    variable => \&_variable,
    declare  => \&_declare,
    cast     => \&_cast,
    (map { $_ => \&_loop } qw(for do)),
    (map { $_ => \&_asks_for_call } qw(index count count_at rows checked fail)),
    element => sub ($self, $node) { $node->{check}  && $self->_asks_for_call($node) },
    builtin => sub ($self, $node) { $node->{ranges} && $self->_asks_for_call($node) },
);

sub new ($class, $lowering) { return bless {lowering => $lowering, callers => [], checked => {}}, $class }

# Gives a function its `body`, and notes, callees included, whether it `needs_call`
# (the running index) and its `work`: the number of nodes, or infinity if it loops.
sub function ($self, $function) {
    push @{$self->{callers}}, $function;
    local $function->{is_open} = 1;
    $self->_check_type($function->{type}{result}, $function->{token});
    $self->_check_type($_->{type},                $_->{token}) for @{$function->{parameters}};
    my $body  = $self->{lowering}->body($function);
    my @nodes = nodes_in($body);
    $function->{work} = @nodes;
    $self->_check(@nodes);
    $function->{body} = $body;
    infer_function($function);
    pop @{$self->{callers}};
    return;
}

sub _check ($self, @nodes) {
    for my $node (@nodes) {
        $CHECK{$node->{kind}}->($self, $node)             if $CHECK{$node->{kind}};
        $self->_check_type($node->{type}, $node->{token}) if $node->{type} && !$node->{type}{opencl};
    }
    return;
}

sub _check_type ($self, $type, $token) {
    raise($type->{problem}) if $type->{problem};
    refuse($token, "use $type->{refusal}")        if $type->{refusal};
    refuse($token, 'use a function pointer')      if $type->{kind} eq 'function';
    refuse($token, 'use an array of no elements') if is_array($type) && !(length_of($type) // 1);
    return $self->_check_type($type->{to} // $type->{of}, $token) if is_pointer($type) || is_array($type);
    return if !is_record($type) || $self->{checked}{$type->{record}};
    $self->{checked}{$type->{record}} = $type;
    my @members = members_of($type);
    return noting(
        $token,
        describe($type) . ' is used here',
        sub { $self->_check_type($_->{type}, $_->{token}) for @members }
    );
}

sub _declare ($self, $node) {
    my ($symbol, $token) = @{$node}{qw(symbol token)};
    $self->_check_type($symbol->{type}, $token);
    return if size_of($symbol->{type}, $token) <= $MOST_PRIVATE_BYTES;
    return refuse($token,
        "use '$symbol->{name}': a local has at most $MOST_PRIVATE_BYTES bytes; use a data gear");
}

sub _loop ($self, $node) {
    my $condition = $node->{condition};
    my $runs_once = $condition && $condition->{kind} eq 'number' && !$condition->{value};
    $self->{callers}[-1]{work} = INFINITE if !$runs_once;
    return;
}

sub _asks_for_call ($self, $node) { return $self->{callers}[-1]{needs_call} = 1 }

sub _cast ($self, $node) {
    return if !is_pointer($node->{type}) || !is_integer($node->{operand}{type});
    return refuse($node->{token}, 'make a pointer from an integer: its address space would be unknown');
}

sub _call ($self, $node) {
    my ($callee, $token)       = @{$node}{qw(symbol token)};
    my ($name,   $is_variadic) = ($callee->{name}, ($callee->{type}{ending} // '') eq '...');
    if (!$callee->{source}{function} || ($callee->{token}{system} && $is_variadic)) {
        $self->_check_type($callee->{type}{result}, $token) if $callee->{type}{result}{refusal};
        refuse($token,
            $ACTION_OF{$name}
                // "call '$name': it has no body in this file, and a device has no such function");
    }
    refuse($token, "call '$name': a device has no variadic functions")         if $is_variadic;
    $self->_refuse_recursion($callee, $token)                                  if $callee->{is_open};
    noting($token, "'$name' is called here", sub { $self->function($callee) }) if !$callee->{body};
    $self->{callers}[-1]{needs_call} ||= $callee->{needs_call};
    $self->{callers}[-1]{work} += $callee->{work};
    return;
}

sub _refuse_recursion ($self, $callee, $token) {
    my @cycle = @{$self->{callers}};
    shift @cycle while $cycle[0] != $callee;
    return refuse($token, 'use recursion: ' . join ' calls ', map { "'$_->{name}'" } @cycle, $callee);
}

sub _variable ($self, $node) {
    my ($symbol, $token) = @{$node}{qw(symbol token)};

    # LLVM's NVIDIA back end cannot order such tables, and aborts.
    refuse($token, "use '$symbol->{name}': it leads to its own address; link by index")
        if $symbol->{is_open};
    return if $symbol->{storage} ne 'static' || $symbol->{is_reached}++;
    my ($name, $element) = ($symbol->{name}, innermost($symbol->{type}));
    if (!$symbol->{is_literal}) {
        refuse($token,
            "use '$name', a global or static variable that can change; make it const or a parameter")
            if !$element->{is_const};
        refuse($token, "use '$name': its value is not in this file") if !$symbol->{is_defined};
    }
    $self->{constant_bytes} += size_of($symbol->{type}, $token);
    refuse($token, "use '$name': its constant tables would pass $MOST_CONSTANT_BYTES bytes; use a data gear")
        if $self->{constant_bytes} > $MOST_CONSTANT_BYTES;
    return noting($token, "'$name' is used here", sub { $self->_table($symbol) });
}

sub _table ($self, $symbol) {
    local $symbol->{is_open} = 1;
    if (my $initializer = $self->{lowering}->table($symbol)) {
        _check_constant($initializer, $symbol);
        $self->_check(nodes_in($initializer));
    }
    return infer_table($symbol);
}

# A device's compiler takes only C's own constant expressions.
sub _check_constant ($node, $table) {
    my $kind = $node->{kind};
    return _check_constant_address($node->{operand}, $table) if $kind eq 'address' || $kind eq 'decay';
    refuse($node->{token}, "use '$table->{name}': its initializer is not a constant expression")
        if $kind !~ /\A(?:number|null|list|cast|unary|binary|conditional)\z/;
    _check_constant($_, $table) for children($node);
    return;
}

sub _check_constant_address ($node, $table) {
    my $kind = $node->{kind};
    return if $kind eq 'function' || ($kind eq 'variable' && $node->{symbol}{storage} eq 'static');
    return _check_constant_address($node->{operand}, $table) if $kind eq 'member';
    _check_constant($_, $table) for $kind eq 'element' || $kind eq 'dereference' ? children($node) : $node;
    return;
}

1;
