package Gears::Driver::Compiler;

# The command gears-cc: preprocesses each .gear file, has generate_stub.pl translate it, compiles and links.

use Gears::Front::Pragmas;

use File::Basename   qw(basename dirname);
use List::Util       qw(all any);
use Text::ParseWords qw(shellwords);

use Gears::Driver::Arguments;
use Gears::Driver::Cxx;
use Gears::Driver::Dependencies;
use Gears::Driver::Runtime;
use Gears::Driver::Steps;
use Gears::Driver::Target;
use Gears::Front::Text  qw(c_string);
use Gears::Front::Files qw(read_text);
use Gears::Front::Warnings;

my $USAGE = <<'TEXT';
Usage: gears-cc [OPTION...] FILE...
Compiles and links Gears programs. It takes what cc takes, and .gear files too.

  -c, -S, -E       stop after compiling, generating assembly or preprocessing
  -o FILE          write the result to FILE
  --header         write a header through which C and C++ start a file's gears
  --emit-c         write the generated C, for reading
  --emit-opencl    write the OpenCL of a file's __gpu gears, for reading
  --mpi            build a program that runs on several ranks under mpirun
  -Wno-gears-NAME  silence a warning of Gears: block, handed-on, iterate, reducer, released, serial or unwritten
  -fno-gears-bounds
                   do not check the subscripts of data gears
  --help           show this text
  --version        show the version

Any other option goes to the C compiler, which is $CC, or cc if that is not set.
TEXT

my %EMITTED = ('--header' => 'header', '--emit-c' => 'readable', '--emit-opencl' => 'opencl');
my %SUFFIX  = ('-c' => '.o', '-S' => '.s');

my $NO_WARNINGS = qr/^(?:-w|--no-warnings)$/;

# $root holds include, lib and share.
sub main ($root, @arguments) {
    my $status = eval {
        my $self = {root => $root, steps => Gears::Driver::Steps->new, compiler => [_compiler()]};
        $self->{command} = Gears::Driver::Arguments::parse(@arguments);
        $self->{steps}->with_cleanup(sub { _build($self) ? 0 : 1 });
    };
    print STDERR "gears-cc: error: $@" if !defined $status;
    return $status // 1;
}

# `make CC=gears-cc` exports CC, and then gears-cc must not run itself.
sub _compiler () {
    my $setting = $ENV{CC} // '';
    my @words   = -f $setting ? $setting : shellwords($setting);
    return !@words || (any { basename($_) eq 'gears-cc' } @words) ? 'cc' : @words;
}

sub _flags ($self, @classes) { return Gears::Driver::Arguments::flags($self->{command}, @classes) }

sub _cc ($self, $output, @words) {
    return $self->{steps}
        ->run([@{$self->{compiler}}, @words, defined $output ? ('-o', $output) : ()], $output);
}

sub _build ($self) {
    my $command = $self->{command};
    return print $USAGE                                                     if $command->{help};
    return say "gears-cc " . Gears::Driver::Runtime::version($self->{root}) if $command->{version};
    $self->{runtime} = Gears::Driver::Runtime::flags(
        $self->{root}, $command->{mpi},
        @{$self->{compiler}},
        _flags($self, 'common')
    );
    my @inputs = Gears::Driver::Arguments::inputs($command);
    return _cc($self, undef, _flags($self, 'common'))
        if !@inputs && any { /^(?:-v|-dump\w+|--?print-.*)$/ } _flags($self, 'common');
    _check_inputs($command, @inputs);
    my @sources = grep { $_->{language} ne 'object' } @inputs;
    return _emit($self, @inputs)                        if $EMITTED{$command->{mode}};
    return all { _preprocess_only($self, $_) } @sources if $command->{mode} =~ /^-(?:E|MM?)$/;
    my @failed = grep { !_compile($self, $_) } @sources;
    return !@failed && ($command->{mode} ne 'link' || _link($self, @inputs));
}

sub _check_inputs ($command, @inputs) {
    die "no input files\n" if !@inputs;
    my ($mode, $output) = @{$command}{qw(mode output)};
    my $identity = defined $output && -f $output ? join ' ', (stat _)[0, 1] : '';
    for my $path (grep { $_ ne '-' } map { $_->{path} } @inputs) {
        my @status = stat $path or die "$path: $!\n";
        die "$path: is a folder\n"                    if -d _;
        die "$path is both an input and the output\n" if "@status[0, 1]" eq $identity;
    }
    die "$mode takes one .gear file\n" if $EMITTED{$mode} && (@inputs > 1 || $inputs[0]{language} ne 'gear');
    my @sources = grep { $_->{language} ne 'object' } @inputs;
    die "-o with $mode takes one source file\n" if defined $output && $mode ne 'link' && @sources > 1;
    warn "gears-cc: warning: $_->{path} is not used, since nothing is linked\n"
        for $mode eq 'link' ? () : grep { $_->{language} eq 'object' } @inputs;
    return;
}

sub _stem ($input) { return basename($input->{path}) =~ s/\.[^.]*\z//r }

# The flags and the file name with which the compiler reads a source file.
sub _source ($self, $input) {
    my $is_gear = $input->{language} eq 'gear';
    my $forced  = $is_gear ? 'c' : $input->{forced};
    return (
        $is_gear ? (@{$self->{runtime}{gear_flags}}, '-Dgears_base_file=' . c_string($input->{path})) : ()),
        _flags($self, 'common', 'preprocess', $is_gear ? 'c' : $input->{language}),
        @{$self->{runtime}{compile_flags}}, ($forced ? ('-x', $forced) : ()), $input->{path};
}

sub _dependency_flags ($self, $input, $target) {
    $target = _stem($input) . '.o' if !defined $target || $target eq '-';
    return Gears::Driver::Dependencies::flags_for($target, _flags($self, 'dependency'));
}

sub _preprocess_only ($self, $input) {
    my ($mode, $output) = @{$self->{command}}{qw(mode output)};
    my @words = ($mode, _flags($self, 'dependency', 'listing'), _source($self, $input));
    return _cc($self, $output, @words)
        if $mode eq '-E' || $input->{language} ne 'gear' || $input->{path} eq '-';
    my @flags = _flags($self, 'dependency');
    my $named = Gears::Driver::Dependencies::file_of(@flags);
    my $rule  = $self->{steps}->temporary('rule.d');
    _cc($self, undef, @words, '-MF', $rule) or return;
    Gears::Driver::Dependencies::add($rule, \@flags, _kernel_files($self, $input));
    return $self->{steps}->copy_output($rule, $named // $output);
}

# Gives nothing if a step fails, since -M must also work before generated headers or kernels exist.
sub _kernel_files ($self, $input) {
    my ($steps, $log) = ($self->{steps}, $self->{steps}->temporary('messages'));
    my %path = _translation_paths($self);
    $steps->run([@{$self->{compiler}}, '-E', _source($self, $input), '-o', $path{preprocessed}], undef, $log)
        or return;
    return if !_may_embed($path{preprocessed}) || !_target($self);
    return $steps->run(_generator($self, \%path, '--warning=-w'), undef, $log) ? _embedded(\%path) : ();
}

sub _target ($self) {
    return $self->{target} //= do {
        my $macros = $self->{steps}->temporary('macros');
        my @flags  = _flags($self, 'common', 'c');
        _cc($self, $macros, @flags, qw(-w -dM -E -x c /dev/null))
            && Gears::Driver::Target->new($macros, @{$self->{compiler}}, @flags);
    };
}

sub _translation_paths ($self) {
    return map { $_ => $self->{steps}->temporary("$_.i") } qw(preprocessed generated embedded);
}

sub _may_embed ($preprocessed) { return read_text($preprocessed) =~ /\b__gpu\s*(?:\#|\(\s*(?:\#|kernel\b))/ }

sub _embedded ($paths) { return split /\0/, read_text($paths->{embedded}) }

# The folders of a quoted #include, which the compiler lists one to a line, each after a space.
sub _search_path ($self) {
    my ($steps, $log) = ($self->{steps}, $self->{steps}->temporary('messages'));
    my @flags = (_flags($self, qw(common preprocess c)), @{$self->{runtime}{compile_flags}});
    $steps->run([@{$self->{compiler}}, @flags, qw(-v -E -x c /dev/null -o), $steps->temporary('empty.i')],
        undef, $log);
    return grep { -d } read_text($log) =~ /^ (.+)/gm;
}

sub _generator ($self, $paths, @flags) {
    push @flags, map { "--warning=$_" }
        grep { Gears::Front::Warnings::is_heeded_flag($_) } _flags($self, 'common', 'warning');
    push @flags, '--bounds=0' if $self->{command}{skips_bounds};
    push @flags, map { "--search=$_" } _may_embed($paths->{preprocessed}) ? _search_path($self) : ();
    return [
        $^X,                                  "$self->{root}/share/gears/generate_stub.pl",
        $self->{target}->generator_flags,     @flags,
        "--list-embedded=$paths->{embedded}", @{$paths}{qw(preprocessed generated)}
    ];
}

# Gives { preprocessed, generated }, two temporary files, or nothing if a step fails.
sub _translate ($self, $input, $preprocess_flags, @generator_flags) {
    _target($self) or return;
    my %path = _translation_paths($self);
    _cc($self, $path{preprocessed}, '-E', @$preprocess_flags, _source($self, $input)) or return;
    $self->{steps}->run(_generator($self, \%path, @generator_flags))                  or return;
    my $rule = Gears::Driver::Dependencies::file_of(@$preprocess_flags);
    Gears::Driver::Dependencies::add($rule, $preprocess_flags, _embedded(\%path)) if defined $rule;
    return \%path;
}

sub _emit ($self, $input) {
    my ($mode, $output) = @{$self->{command}}{qw(mode output)};
    my @preprocess = (_dependency_flags($self, $input, $output), $mode eq '--header' ? '-dI' : ());
    my @folder     = defined $output && $output ne '-' ? '--header-folder=' . dirname($output) : ();
    my $paths      = _translate($self, $input, \@preprocess, "--emit=$EMITTED{$mode}", @folder) or return;
    return $self->{steps}->copy_output($paths->{generated}, $output);
}

sub _compile ($self, $input) {
    my ($mode, $output) = @{$self->{command}}{qw(mode output)};
    $output //= _stem($input) . $SUFFIX{$mode} if $SUFFIX{$mode};
    my @dependency = _dependency_flags($self, $input, $output);
    ($mode, $output) = ('-c', $input->{object} = $self->{steps}->temporary(_stem($input) . '.o'))
        if $mode eq 'link';
    return _cc($self, $output, $mode, @dependency, _source($self, $input)) if $input->{language} ne 'gear';
    my $paths  = _translate($self, $input, \@dependency) or return;
    my @flags  = $self->{target}->compile_flags($paths->{preprocessed}, _flags($self, 'common', 'c'));
    my @source = (qw(-x cpp-output), $paths->{generated});
    return if (any { $_ =~ $NO_WARNINGS } @flags) && !_passes_type_checks($self, @flags, @source);
    return _cc($self, $output, $mode, @flags, @source);
}

# -w also hides the warnings that Gears makes errors, such as dropping the const of an `in`.
sub _passes_type_checks ($self, @words) {
    my @check =
        (@{$self->{compiler}}, '-fsyntax-only', grep { $_ !~ $NO_WARNINGS && !/^-(?:W|pedantic)/ } @words);
    return $self->{steps}->run_quietly(\@check);
}

sub _link ($self, @inputs) {
    my @words = map {
              $_->{class} eq 'input'             ? $_->{object} // $_->{path}
            : $_->{class} =~ /^(?:common|link)$/ ? @{$_->{words}}
            : ()
    } @{$self->{command}{words}};
    my @cxx       = Gears::Driver::Cxx::library(\@inputs, _flags($self, 'c++'));
    my @libraries = (@{$self->{runtime}{link_flags}}, @cxx, qw(-pthread -ldl -lm));
    return _cc($self, $self->{command}{output} // 'a.out', @words,
        (any { $_ eq '-r' } @words) ? () : @libraries);
}

1;
