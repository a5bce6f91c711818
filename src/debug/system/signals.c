#include "debug/system/signals.h"

#include "base/hints.h"

enum { MOST_TURNS = 64 };

FaultAccess signals_fault_access(const void *state) {
#if defined(__x86_64__) && defined(__linux__)
    enum { FAULT_WAS_WRITE = 2 };
    return ((const ucontext_t *)state)->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE ? ACCESS_WRITE
                                                                                     : ACCESS_READ;
#else
    (void)state;
    return ACCESS_UNKNOWN;
#endif
}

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
    last.turns = last.address == info->si_addr ? last.turns + 1 : 0;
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
