# Which programs get calls for leases and links. One that cannot need them must have none.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib map { "$FindBin::RealBin/$_" } qw(lib ../../src/generator);
use List::Util qw(uniq);
use Test::More;

use Outcome qw(outcome);

my $PRELUDE = <<~'C';
    # 1 "/usr/include/library.h" 1 3
    void *malloc(unsigned long);
    void free(void *);
    int gears_wait(void), gears_own_at(const void *, const void *, const char *, int);
    # 1 "case.gear" 2
    struct node { struct node *next; long value; };
    __code look(const long *number, reduce(+) long *sum) { *sum += *number; }
    __code walk(in struct node *node, reduce(+) long *sum) { *sum += node->next->value; }
    C

sub calls ($text, %options) {
    my $outcome = outcome($PRELUDE . $text, %options);
    my $c       = $outcome->{text} // return $outcome->{refusal} // $outcome->{accident};
    return join ' ',
        sort(uniq($c =~ /\b(?:gears_(?=begin_local|use_local|before_|link)|GEARS_LEASE_)(\w+)/g));
}

sub gear ($body) { return "__code f(reduce(+) long *sum) { $body }\n" }

my @cases = (
    ['a wait before the reuse'     => 'long n = 1; par goto look(&n, sum); gears_wait(); n = 2;',        ''],
    ['a read of what is only read' => 'long n = 1; par goto look(&n, sum); long m = n; gears_wait();',   ''],
    ['a wait before the free' => 'long *p = malloc(8); par goto look(p, sum); gears_wait(); free(p);',   ''],
    ['a free of other memory' => 'long *p = malloc(8), *q = malloc(8); par goto look(p, sum); free(q);', ''],
    ['a free' => 'long *p = malloc(8); par goto look(p, sum); free(p);', 'HEAP before_free'],
    ['an end' => 'long n = 1; par goto look(&n, sum);',                  'LOCAL READS_ONLY begin_local'],
    [
        'a reuse' => 'long n; par goto look(&n, sum); n = 2; gears_wait();',
        'LOCAL READS_ONLY begin_local use_local'
    ],
    [
        'a list that its maker waits for' =>
            'struct node *n = new struct node; n->next = new struct node; par goto walk(n, sum); gears_wait();',
        ''
    ],
    [
        'a list that is owned' =>
            'struct node *n = new struct node; gears_own_at(n, n->next = new struct node, "", 1); goto walk(n, sum);',
        ''
    ],
    [
        'a list that is handed on' =>
            'struct node *n = new struct node; n->next = new struct node; goto walk(n, sum);',
        'link'
    ],
);
is calls(gear($_->[1])), $_->[2], $_->[0] for @cases;

my $apart =
      "static void destroy(long *p) { free(p); }\n"
    . join('', map { "__code g$_(void) { }\n" } 1 .. 30)
    . gear('long *p = malloc(8); par goto look(p, sum); destroy(p);');
is calls($apart, processes => 3), 'HEAP before_free', 'a file that is shared out is analysed as a whole';

done_testing;
