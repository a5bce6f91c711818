#include "scheduler/control/snapshot.h"

#include "scheduler/worker/blocked_threads.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRIES = 3, MOST_SECONDS = 60 };

/* None of the program's handlers may run here. A fault is fatal even so. */
static void restrict_copy(void) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(MOST_SECONDS);
}

static _Noreturn void report_in_copy(pid_t program) {
    static char lines[WAIT_REPORT_BYTES], whole[WAIT_REPORT_BYTES + 128];
    restrict_copy();
    call_break_locks();
    Text body = TEXT_IN(lines), message = TEXT_IN(whole);
    const size_t active = wait_report_active(&body), waiting = wait_report(&body, blocked_threads_list());
    text_add(&message, "gears: the wait list of process %d: %zu waiting, %zu ready or running%s\n",
             (int)program, waiting, active, lines);
    text_print(&message);
    syscall(SYS_exit_group, 0);
    __builtin_unreachable();
}

/* Unlike fork, clone runs no handlers and sends no SIGCHLD. The copy may see a half-built record and
 * crash. */
static bool try_to_print(void) {
    const pid_t program = getpid(), copy = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (!copy) report_in_copy(program);
    int status = -1;
    while (copy > 0 && waitpid(copy, &status, __WALL) < 0 && errno == EINTR) {
    }
    return !status;
}

void snapshot_print(void) {
    const int error = errno;
    int tries = 0;
    while (tries < TRIES && !try_to_print()) tries++;
    static const char message[] = "gears: the wait list cannot be read now\n";
    if (tries == TRIES) (void)!write(STDERR_FILENO, message, sizeof message - 1);
    errno = error;
}

static void on_signal(int number) {
    (void)number;
    snapshot_print();
}

void snapshot_listen(void) {
    struct sigaction action;
    if (sigaction(SIGUSR1, NULL, &action) || action.sa_handler != SIG_DFL) return;
    action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
}
