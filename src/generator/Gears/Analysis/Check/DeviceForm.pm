package Gears::Analysis::Check::DeviceForm;

# The rules for __gpu(host), __gpu(variant: ...) and __gpu(kernel: ...). Those for a plain __gpu gear are in
# Transform::Device.

use Gears::Front::Pragmas;

use Gears::Front::Diagnostic           qw(error_at place_of);
use Gears::Front::Semantics::Signature qw(describe_parameter difference);
use Gears::Front::Semantics::Types     qw(holds);

my %RULE = (host => \&_host, variant => \&_variant, kernel => \&_kernel);

my %BARRED_FROM_HOST = (transfer => 'a goto to a gear', start => 'a par goto', new => 'new');

sub check ($program, $declaration) {
    my $gear       = $declaration->{gear};
    my $definition = $gear->{definition} or return;
    return _check_prototype($declaration, $definition) if $declaration != $definition;
    my $form = $definition->{device_form};
    my $rule = $RULE{$form->{kind}} or return _check_names($definition);
    error_at($form->{token}, 'main runs on the CPU, so it has no device form') if $gear->{name} eq 'main';
    for my $parameter (@{$definition->{signature}{parameters}}) {
        _refuse($definition, $parameter, 'is a continuation') if $parameter->{signature};
        _refuse($definition, $parameter, 'is only passed on') if $parameter->{is_passed};
    }
    return $rule->($program, $definition);
}

sub _check_names ($definition) {
    my ($unnamed) = grep { !defined $_->{name} } @{$definition->{signature}{parameters}} or return;
    return error_at($unnamed->{token}, "parameter $unnamed->{number} of a __gpu gear needs a name");
}

sub is_host ($gear) { return $gear->{is_gpu} && $gear->{definition}{device_form}{kind} eq 'host' }

sub _check_prototype ($declaration, $definition) {
    my ($kind, $form) = ($declaration->{device_form}{kind}, $definition->{device_form});
    return if $form && ($kind eq 'translated' || $kind eq $form->{kind});
    my $word = $kind eq 'translated' ? '__gpu' : "__gpu($kind)";
    return error_at($definition->{token},
        "gear '$definition->{gear}{name}' is declared $word, but not defined so");
}

sub _refuse ($definition, $parameter, $cause) {
    return error_at($parameter->{token},
        describe_parameter($parameter)
            . " $cause, which the __gpu($definition->{device_form}{kind}) gear '$definition->{gear}{name}' cannot take"
    );
}

sub _host ($program, $definition) {
    my ($item, $subject) = ($definition->{item}, "the __gpu(host) gear '$definition->{gear}{name}'");
    _refuse($definition, $_, 'is a reducer')
        for grep { $_->{mode} eq 'reduce' } @{$definition->{signature}{data}};
    for my $form (grep { $BARRED_FROM_HOST{$_->{kind}} } @{$item->{forms}}) {
        error_at($form->{token}, "$subject cannot use $BARRED_FROM_HOST{$form->{kind}}");
    }
    error_at($definition->{token}, "$subject cannot use a par goto, but reaches one through a function")
        if $item->{reach}{starts};
    return;
}

# The C compiler compares the parameters' types.
sub _variant ($program, $definition) {
    my ($form, $item) = @{$definition}{qw(device_form item)};
    my $token = $form->{name};
    my $host  = $form->{gear} = $program->gear($token->{text})
        // error_at($token, "unknown gear '$token->{text}'");
    error_at($token,
        "the variant '$host->{name}' must be a __gpu(host) gear, unlike the one at "
            . place_of($host->{definition}{token}))
        if $host->{definition} && !is_host($host);
    my @signatures = ($host->{signature}, $definition->{gear}{signature});
    my $problem    = "the variant '$host->{name}' must have the parameters of '$definition->{gear}{name}'";
    my $difference = difference(@signatures);
    error_at($token, "$problem: $difference") if $difference;
    push @{$item->{needs}}, {what => 'gear', subject => $host, token => $token},
        {what => 'names', subject => $host->{signature}, token => $token};
    push @{$item->{matches}}, {token => $token, signatures => \@signatures, problem => $problem};
    return;
}

sub _kernel ($program, $definition) {
    for my $parameter (@{$definition->{signature}{parameters}}) {
        next if !holds($parameter->{element} // $parameter->{type}, 'pointer');
        _refuse($definition, $parameter, 'holds an untracked pointer');
    }
    return;
}

1;
