# The judge of other tests must itself be able to say no.
use v5.28;
use warnings;
use experimental 'signatures';

use FindBin;
use lib $FindBin::RealBin;
use Test::More;

use Command qw(run_command);
use Expect  qw(faults_of);

sub shell ($script, %options) { return run_command(['sh', '-c', $script], %options) }

sub finds ($run, $expected, $fault) { return like join("\n", faults_of($run, %$expected)), $fault, "$fault" }

my $run = shell('cat; pwd; echo one two >&2; exit 3', input => "fed\n", folder => '/');
finds $run, {status => 3, stdout => "fed\n/\n", stderr => [qr/one/, qr/two/]}, qr/\A\z/;
finds $run, {},                               qr/exited with status 3, where .* status 0/;
finds $run, {status => 3, stdout => "fed\n"}, qr{stdout has "/\\n" on line 2, in place of nothing};
finds $run, {status => 3, stderr => [qr/one/, qr/three/]}, qr/stderr does not match .*three/;
ok !eval { faults_of($run, output => ''); 1 }, 'a misspelt expectation is refused';

my $killed = shell('kill -TERM $$');
is $killed->{status}, 143, 'a crash does not have the status of success';
finds $killed, {signal => 15},  qr/\A\z/;
finds $killed, {status => 143}, qr/was killed by signal 15/;
finds shell('echo "WARNING: ThreadSanitizer: data race" >&2'), {}, qr/report from a sanitizer/;

done_testing;
