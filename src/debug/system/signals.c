#include "debug/system/signals.h"

#include "base/clock.h"
#include "base/hints.h"

enum { MOST_TURNS = 64 };

static void call_handler(const struct sigaction *action, int number, siginfo_t *info, void *state) {
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, state);
    else
        action->sa_handler(number);
}

/* The earlier handler may return without mending the fault, so it gets only so many tries at one address. */
void signals_pass_on(const struct sigaction *earlier, int number, siginfo_t *info, void *state) {
    static _Thread_local struct {
        void *address;
        unsigned turns;
    } last FIXED_TLS;
    last.turns = number == SIGSEGV && last.address == info->si_addr ? last.turns + 1 : 0;
    last.address = info->si_addr;
    if (earlier->sa_handler != SIG_DFL && earlier->sa_handler != SIG_IGN && last.turns < MOST_TURNS) {
        call_handler(earlier, number, info, state);
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

void signals_take(int number, void (*handler)(int number, siginfo_t *info, void *state),
                  struct sigaction *earlier) {
    const struct sigaction action = {.sa_sigaction = handler,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    struct sigaction other;
    if (!sigaction(number, &action, &other) && other.sa_sigaction != handler) *earlier = other;
}

/* A system call in a handler that blocks SIGSYS would be fatal. Looking takes long, so it is done only every
 * few milliseconds. */
void signals_unblock_in_handlers(void) {
    static long last_look = -1;
    if (last_look == clock_coarse()) return;
    last_look = clock_coarse();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) || !sigismember(&action.sa_mask, SIGSYS)) continue;
        sigdelset(&action.sa_mask, SIGSYS);
        sigdelset(&action.sa_mask, SIGTRAP);
        sigdelset(&action.sa_mask, SIGSEGV);
        sigaction(number, &action, NULL);
    }
}
