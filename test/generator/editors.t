# Vim marks the words of Gears where they are that, and not where they are C's. The TextMate grammar is well
# formed.
use v5.28;
use warnings;

use FindBin;
use JSON::PP qw(decode_json);
use lib "$FindBin::RealBin/../lib";
use Test::More;

use Build   qw(has_program in_tree scratch scratch_file);
use Command qw(read_file run_command);

my $editors = in_tree('editors');
my $sample  = "$FindBin::RealBin/highlighted.gear";

SKIP: {
    skip 'no vim', 1 if !has_program('vim');
    my $script = scratch_file('words.vim', <<'VIM');
let &runtimepath = escape($EDITORS, ',') . '/vim,' . $VIMRUNTIME
filetype on
syntax on
execute 'edit' fnameescape($SAMPLE)
call cursor(1, 1)
let words = []
while search('\<\h', len(words) ? 'W' : 'cW')
  if synIDattr(synID(line('.'), col('.'), 1), 'name') =~# '^gears'
    call add(words, expand('<cword>'))
  elseif !len(words)
    break
  endif
endwhile
call writefile([join(words)], $WORDS)
quit!
VIM
    run_command([qw(vim -N -n -u NONE -i NONE -es -S), $script],
        environment => {EDITORS => $editors, SAMPLE => $sample, WORDS => scratch('words')});
    is(read_file(scratch('words')), <<'TEXT' =~ s/\n(?=.)/ /gr, 'the words that Vim marks');
__gpu host __code pass inout reduce in __code out __gpu kernel __code commute gears_index __code new pending
gears_task par take iterate on GEARS_GPU finally after join peek __exit par par par on GEARS_CPU __code reduce keep Best
__code in par gears_extent priority
TEXT
}

my $extension = decode_json(read_file("$editors/vscode/package.json"))->{contributes};
my $grammar   = decode_json(read_file("$editors/vscode/$extension->{grammars}[0]{path}"));
is($grammar->{scopeName}, $extension->{grammars}[0]{scopeName}, 'the extension names its grammar');
my $text     = read_file($sample);
my @patterns = map { $_->{match} // $_->{begin} } map { @{$_->{patterns}} } values %{$grammar->{injections}};
is_deeply([grep { $text !~ /$_/m } @patterns], [], 'each of its patterns finds its form');

done_testing;
