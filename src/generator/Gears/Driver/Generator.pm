package Gears::Driver::Generator;

# The command generate_stub.pl, which translates a preprocessed .gear file to C, OpenCL or a header.

use Gears::Front::Pragmas;

use List::Util qw(min sum0);

use Gears::Analysis::Check;
use Gears::Analysis::Lifetimes;
use Gears::Driver::Processes;
use Gears::Backend::C::File;
use Gears::Front::Lexer;
use Gears::Front::Program;
use Gears::Front::Files qw(read_text write_text);
use Gears::Front::Unit;
use Gears::Front::Warnings;

my $USAGE = <<'TEXT';
Usage: generate_stub.pl [OPTION...] INPUT OUTPUT
Translates INPUT, a .gear file that has been through `cc -E`. gears-cc runs this for you.

  --emit=c|readable|opencl|header   what to write; c, preprocessed, by default
  --header-folder=FOLDER            where the header will be, for its #include lines
  --search=FOLDER                   a folder to look in for kernel files; it may be repeated
  --warning=FLAG                    -w, -Werror, -Wno-gears-NAME and the like; it may be repeated
  --bounds=0                        do not check the subscripts of data gears
  --list-embedded=FILE              write there the kernel files' paths, each ended by a zero byte
  --clang --optimize --avx2-clone --contract --fast-math --unsigned-char
                                    what is true of the C compiler and its flags
TEXT

my %IS_OPTION = map { $_ => 1 } $USAGE =~ /--([\w-]+)/g;

# Starting a process takes about as long as translating this many tokens.
my $TOKENS_A_PROCESS = 10_000;
my $MOST_PROCESSES   = 8;
my $BYTES_A_TOKEN    = 3;

my %EMITTER = (
    c        => \&_c,
    readable => sub ($program, $options) { $options->{readable} = 1; _c($program, $options) },
    opencl   => sub ($program, $options) { _checked_file($program, $options)->kernels },
    header   => sub ($program, $options) {
        require Gears::Backend::Header;
        Gears::Backend::Header::text(_checked_file($program, $options), $options->{header_folder});
    },
);

# Dies with a diagnostic if the program is refused. The program stays in $options, so that a command which
# is about to exit spends no time on freeing it.
sub generate ($text, $options = {}) {
    $options->{bounds} //= 1;
    my $program = $options->{program} =
        Gears::Front::Program->new(Gears::Front::Unit->new(Gears::Front::Lexer::tokenize($text)), $options);
    $program->parse_heads;
    if (my @items = $options->{is_outlined} ? () : _with_parallel_loops($program, $text)) {
        require Gears::Backend::Outlining;
        local $options->{is_outlined} = 1;
        return generate(Gears::Backend::Outlining::outlined($program, @items) // $text, $options);
    }
    my $output = $EMITTER{$options->{emit} // 'c'}->($program, $options);
    return $output if defined $output;
    local $options->{processes} = 1;
    return generate($text, $options);
}

# The items that may have a `par for`.
sub _with_parallel_loops ($program, $text) {
    return if $text !~ /\bpar(?:\s|\#.*\n)+for\b/;
    return grep {
        $_->{uses_gears} && $_->{body} && grep { $_->{text} eq 'par' }
            @{Gears::Front::Unit::unfold($_)->{tokens}}
    } $program->unit->items;
}

# Gives the warnings.
sub _analyse ($program, $options, @items) {
    my $warnings = Gears::Front::Warnings->new(@{$options->{warning} // []});
    $program->parse_bodies(@items);
    Gears::Analysis::Check::check($program, $warnings, @items);
    return $warnings->messages;
}

# It reports no warnings, since compiling the same file does.
sub _checked_file ($program, $options) {
    _analyse($program, $options, $program->unit->items);
    return Gears::Backend::C::File->new($program, $options);
}

# After `parse_heads`, the C of one item does not depend on which others have been translated. It gives undef
# if the file was shared out, and turns out to need an analysis of the whole.
sub _c ($program, $options) {
    my $file    = Gears::Backend::C::File->new($program, $options);
    my @batches = _batches($options->{processes}, $program->unit->items);
    my $work    = sub ($items) {
        my @warnings = _analyse($program, $options, @$items);
        if (Gears::Analysis::Lifetimes::is_needed(grep { $_->{uses_gears} } @$items)) {
            return {needs_whole_file => 1} if @batches > 1;
            Gears::Analysis::Lifetimes::analyse($program);
            require Gears::Backend::C::Lifetimes::Edits;
            Gears::Backend::C::Lifetimes::Edits::edit($file, $_) for grep { $_->{lifetimes} } @$items;
        }
        return {%{$file->pieces(@$items)}, warnings => \@warnings, embedded => $options->{embedded} // {}};
    };
    my @parts = Gears::Driver::Processes::run($work, @batches);
    return if grep { $_->{needs_whole_file} } @parts;
    $options->{embedded} = {map { %{$_->{embedded}} } @parts};
    Gears::Front::Warnings::report(map { @{$_->{warnings}} } @parts);
    return $file->joined(@parts);
}

sub _token_count ($item) {
    return @{$item->{tokens}} + length(Gears::Front::Unit::folded_body($item) // '') / $BYTES_A_TOKEN;
}

# Splits the items into consecutive batches, one for each process, with about as many tokens to translate.
sub _batches ($count, @items) {
    my @sizes = map { $_->{uses_gears} && $_->{body} ? _token_count($_) : 0 } @items;
    my $total = sum0(@sizes);
    $count //=
        $total < 2 * $TOKENS_A_PROCESS
        ? 1
        : min($total / $TOKENS_A_PROCESS, $MOST_PROCESSES, Gears::Driver::Processes::processors());
    my ($done, @batches) = (0, []);
    while (my ($index, $item) = each @items) {
        push @batches,        [] if $sizes[$index] && $done >= $total * @batches / int $count;
        push @{$batches[-1]}, $item;
        $done += $sizes[$index];
    }
    return @batches;
}

sub main (@arguments) {
    state %options;
    while (@arguments && $arguments[0] =~ /\A--([\w-]+)(?:=(.*))?\z/s && $IS_OPTION{$1}) {
        my ($name, $value) = ($1 =~ tr/-/_/r, $2 // 1);
        if ($name =~ /\A(?:search|warning)\z/) { push @{$options{$name}}, $value }
        else                                   { $options{$name} = $value }
        shift @arguments;
    }
    if (@arguments != 2 || !$EMITTER{$options{emit} // 'c'}) {
        my $was_asked = "@arguments" eq '--help';
        print {$was_asked ? *STDOUT : *STDERR} $USAGE;
        return $was_asked ? 0 : 2;
    }
    return 0 if eval { _translate(@arguments, \%options); 1 };
    print STDERR $@ =~ s/\A(?=cannot )/generate_stub.pl: /r;
    return 1;
}

sub _translate ($input, $output, $options) {
    write_text($output, generate(read_text($input), $options));
    write_text($options->{list_embedded}, join '', map { "$_\0" } sort keys %{$options->{embedded} // {}})
        if defined $options->{list_embedded};
    return;
}

1;
