package Gears::Backend::C::Forms;

# Rewrites as C, in place, each "form": a node of the tree that is not C, such as `new` or `par goto`.

use Gears::Front::Pragmas;

use autouse 'Gears::Backend::C::Request' => qw(request_expression);
use Gears::Backend::C::Type        qw(gear_parameters kind_of spell type_description);
use Gears::Front::Semantics::Types qw(element_of pointer_to);
use Gears::Front::Text             qw(add_prefix add_suffix fragment marker render replace site strictly);

# Each gives the text that replaces the form's tokens, or nothing if it has edited them itself.
my %RULE = (
    (
        map {
            $_ => sub ($, $form) { $form->{text} // '' }
        } qw(erased spawn)
    ),
    edit          => sub ($,     $form) { $form->{edit}->(); undef },
    exit          => sub ($,     $) { '((void *)0)' },
    wait          => sub ($,     $form) { $form->{text} // 'gears_wait_or_fail' },
    function_name => sub ($,     $form) { "gears_name_$form->{gear}{name}" },
    transfer      => sub ($file, $form) {
        '{ ' . request_expression($file, $form->{call}, 0) . '; return; }';
    },
    start => sub ($file, $form) {
        request_expression($file, $form->{call}, !$form->{is_discarded});
    },
    stand_in => sub ($file, $form) {
        '(*(' . spell(pointer_to($form->{type})) . ')0)';
    },
    fail      => \&_fail,
    new       => \&_new,
    count     => \&_count,
    index     => \&_index,
    meta      => \&_meta,
    gear      => \&_gear_value,
    gear_type => \&_gear_type,
    strict    => \&_strict,
);

sub rewrite ($file, $form) {
    my $text = $RULE{$form->{kind}}->($file, $form);
    replace($form->{tokens}, $text) if defined $text;
    return;
}

# The flag stops the loop of `iterate`; see Gears::Backend::C::Stub.
sub _fail ($file, $form) {
    my $end = $form->{tokens}[-1];
    local $end->{closes} = [grep { $_->{count} < @{$form->{tokens}} } @{$end->{closes} // []}];
    my $call = ($form->{function} // 'gears_fail') . render($form->{tokens}, 1);
    return '(__extension__ ({ ' . $call . '; *gears_failed = 1; return; }))';
}

sub _new ($file, $form) {
    my ($type, $made) = map { $file->temporary } 1 .. 2;
    return join ' ', '(__extension__ ({ typedef',
        spell($form->{element}, $type) . ';',
        _allocation($file, $form, $type, $made),
        ($form->{in_gear} ? "if (!$made) { ${\ ($form->{on_failure} // '')} return; }" : ()),
        "($type *)$made; }))";
}

# An element that is an array may have a size known only at run time, which rules out a static description.
sub _allocation ($file, $form, $name, $made) {
    my ($type, $token, $element) = (@{$form}{qw(element token)}, "*($name *)0");
    my $count = $form->{count} ? '(size_t)+' . fragment($form->{count}, $token) : 1;
    my $rest  = "$count, " . ($form->{is_pending} ? 1 : 0);
    if ($type->{kind} =~ /^(?:array|unknown)$/) {
        return
              "void *$made = gears_new_at(sizeof($name), __alignof__($name), "
            . kind_of($type, $element)
            . ", $rest, "
            . site($token) . ');';
    }
    my ($description, $site) = map { $file->temporary } 1 .. 2;
    return "static const gears_type $description = " . type_description($type, $element) . ';',
        "static const gears_site $site = {" . site($token) . '};',
        "void *$made = gears_make(&$description, $rest, &$site);";
}

# The count of a parameter with rows of variable length is in bytes, and a row may be empty.
sub _count ($file, $form) {
    if (my $counted = $form->{counted}) {
        my ($name, $is_variable) = ($counted->{name}, $counted->{parameter}{body_type});
        return "(gears_count_$name)" if !$is_variable && ($form->{dimension} // 0) eq '0';
        return _extent($file, $form, $name,
            $is_variable || $form->{rank} == 1 ? "gears_count_$name" : "gears_span_$name");
    }
    my ($pointer, $bytes, $token) = ($file->temporary, $file->temporary, $form->{token});
    return
          "(__extension__ ({ __auto_type $pointer = "
        . fragment($form->{operand_tokens}, $token) . '; '
        . "const size_t $bytes = gears_bytes_at((const void *)(size_t)$pointer, "
        . site($token) . '); '
        . _extent($file, $form, $pointer, $bytes) . '; }))';
}

# A block ends within its last row. Past its last dimension an array has the extent 1.
sub _extent ($file, $form, $pointer, $bytes) {
    my $type  = ($form->{counted} // $form->{operand})->{type};
    my $size  = sub ($depth) { $depth ? 'sizeof ' . '*' x $depth . $pointer : 0 };
    my $along = sub ($d) { "gears_extent_of($bytes, ${\ $size->($d)}, ${\ $size->($d + 1)})" };
    my $first =
          (element_of($type) // {})->{of}                             ? $along->(0)
        : $form->{counted} && !$form->{counted}{parameter}{body_type} ? $bytes
        :                                                               "($bytes / sizeof *$pointer)";
    return $form->{dimension} ? $along->($form->{dimension}) : $first if !$form->{dimension_tokens};
    my $d = $file->temporary;
    return
          "(__extension__ ({ long long $d = (long long)+"
        . fragment($form->{dimension_tokens}, $form->{token})
        . "; $d == 0 ? $first : "
        . join('', map { "$d == $_ ? ${\ $along->($_)} : " } 1 .. $form->{rank} - 1)
        . '1; }))';
}

sub _index ($file, $form) {
    return "(gears_index_$form->{dimension})" if defined $form->{dimension};
    my $d = $file->temporary;
    return
          "(__extension__ ({ long long $d = (long long)+"
        . fragment($form->{operand_tokens}, $form->{token}) . '; '
        . join('', map { "$d == $_ ? gears_index_$_ : " } 0 .. 2)
        . '0; }))';
}

sub _meta ($file, $form) {
    my ($gear,   $token)   = ($file->temporary, $form->{token});
    my ($strict, $lenient) = strictly($file->{options});
    my $given = fragment($form->{operand_tokens}, $token);
    return join marker($token), "(__extension__ ({$strict",
        "void (*const *$gear)(const gears_step *) = $given;$lenient",
        "gears_set_meta((const void *)$gear); }))";
}

sub _gear_value ($file, $form) {
    my $name = $form->{gear}{name};
    return "((gears_pointer_to_$name)(const void *)&gears_gear_$name)";
}

# `__code (*push)(...)` becomes `void (*const *push)(...)`, as Gears::Backend::C::Type explains.
sub _gear_type ($file, $form) {
    return if $form->{signature}{is_declared_gear};
    replace([$form->{keyword}], 'void');
    my ($start, $pointer) = ($form->{start}, $form->{is_adjusted} ? '*const *' : '*const ');
    my $parameters = '(' . gear_parameters($form->{signature}) . ')';
    if ($start->{text} eq '(' && $start != $form->{token}) {
        add_suffix($start, $pointer);
        return $parameters;
    }
    add_prefix($start, " ($pointer");
    return ")$parameters";
}

sub _strict ($file, $form) {
    my ($strict, $lenient) = strictly($file->{options});
    add_suffix($form->{previous}, $strict . marker($form->{previous}));
    add_suffix($form->{token},    $lenient . marker($form->{token}));
    return;
}

1;
