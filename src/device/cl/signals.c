/* Invariants:
 * - `starter.mask` is written once, before `is_known`; and `division.programs` before `division.drivers`.
 * - The program may set a handler at any time, and sigaction has no compare-and-swap. So nothing slow comes
 *   between reading a handler and replacing it. */
#include "device/cl/signals.h"

#include "base/hints.h"
#include "device/device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

/* ---- Masks ---- */

static struct {
    atomic_bool is_known;
    sigset_t mask; /* of the first thread that started the device thread */
} starter;

static bool is_devices_mask(const sigset_t *mask) {
    return sigismember(mask, SIGRTMAX) && !sigismember(mask, SIGFPE);
}

void signals_block(sigset_t *previous) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, previous);
    if (starter.is_known) return;
    starter.mask = *previous;
    starter.is_known = true;
}

void device_shed_signal_mask(void) {
    sigset_t mask;
    if (starter.is_known && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && is_devices_mask(&mask))
        pthread_sigmask(SIG_SETMASK, &starter.mask, NULL);
}

/* ---- Division by zero ---- */

typedef void FaultHandler(int number, siginfo_t *info, void *state);

static struct {
    _Atomic(FaultHandler *) drivers;
    struct sigaction programs;
} division;

static _Thread_local bool is_in_host_gear FIXED_TLS; /* the handler reads it */

void signals_note_host_gear(bool is_running) { is_in_host_gear = is_running; }

/* OpenCL promises that a kernel survives a division by zero, so the driver handles a kernel's. For any other,
 * the program's handler is restored and the instruction faults again. */
static void on_division(int number, siginfo_t *info, void *state) {
    FaultHandler *const drivers = division.drivers;
    const bool is_fault = info->si_code > 0;
    if (is_fault && is_devices_mask(&((ucontext_t *)state)->uc_sigmask) && !is_in_host_gear) {
        drivers(number, info, state);
        return;
    }
    sigaction(number, &division.programs, NULL);
    if (!is_fault) raise(number);
}

static void chain_division_handler(const struct sigaction *drivers, const struct sigaction *programs) {
    if (programs->sa_sigaction != on_division) division.programs = *programs;
    division.drivers = drivers->sa_sigaction;
    struct sigaction shared = *drivers;
    shared.sa_sigaction = on_division;
    sigaction(SIGFPE, &shared, NULL);
}

/* ---- Restoring the program's handlers ---- */

enum { SIGNALS = 32 /* the standard ones are below this */ };

typedef void SignalHandler(int number);

/* The program's handlers, as last seen. The first reading comes before any driver is loaded, so all that it
 * finds belongs to the program, even a handler of LLVM's. */
static struct sigaction own_actions[SIGNALS];
static bool has_looked;

typedef struct TakenSignals {
    SignalHandler *handlers[SIGNALS]; /* the driver's; NULL where the program still has the signal */
    const char *llvm;                 /* the path of the LLVM library, if it has taken any */
    struct sigaction division;        /* zero unless PoCL has taken SIGFPE */
} TakenSignals;

/* llvm::sys::unregisterHandlers, and SetInterruptFunction, which registers them again. */
typedef struct Llvm {
    void (*unregister)(void);
    void (*take)(void (*on_interrupt)(void));
} Llvm;

static struct sigaction action_of(int number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    return action;
}

static const char *file_of(const struct sigaction *action) {
    Dl_info library;
    return dladdr((void *)action->sa_handler, &library) && library.dli_fname ? library.dli_fname : "";
}

static bool is_library(const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    return strncmp(slash ? slash + 1 : file, name, strlen(name)) == 0;
}

/* Records the signal's current handler, as the program's or as the driver's. */
static void look(int number, TakenSignals *taken) {
    const struct sigaction now = action_of(number);
    const char *file = has_looked && now.sa_handler != own_actions[number].sa_handler ? file_of(&now) : "";
    if (is_library(file, "libLLVM")) {
        taken->llvm = file;
    } else if (number == SIGFPE && now.sa_flags & SA_SIGINFO && is_library(file, "libpocl")) {
        taken->division = now;
    } else {
        own_actions[number] = now;
        return;
    }
    taken->handlers[number] = now.sa_handler;
}

static Llvm find_llvm(const char *file) {
    Llvm llvm = {0};
    void *library = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return llvm;
    llvm.unregister = (void (*)(void))dlsym(library, "_ZN4llvm3sys18unregisterHandlersEv");
    llvm.take = (void (*)(void (*)(void)))dlsym(library, "_ZN4llvm3sys20SetInterruptFunctionEPFvvE");
    dlclose(library);
    return llvm;
}

/* If the program set a handler after our last reading, as it may while a driver loads, only LLVM has saved
 * it. So LLVM is made to restore what it saved. It then registers again, or it would do so at each build. */
static void learn_from(Llvm llvm, const TakenSignals *taken) {
    llvm.unregister();
    for (int number = 1; number < SIGNALS; number++)
        if (taken->handlers[number]) own_actions[number] = action_of(number);
    llvm.take(NULL);
}

/* It reads the handlers again, since finding their libraries was slow. */
static void restore_handlers(TakenSignals *taken) {
    const Llvm llvm = find_llvm(taken->llvm);
    for (int number = 1; number < SIGNALS; number++) {
        const struct sigaction now = action_of(number);
        if (taken->handlers[number] && now.sa_handler == taken->handlers[number]) continue;
        taken->handlers[number] = NULL;
        own_actions[number] = now;
    }
    if (llvm.unregister && llvm.take) learn_from(llvm, taken);
    for (int number = 1; number < SIGNALS; number++)
        if (number == SIGFPE && taken->handlers[number] && taken->division.sa_handler)
            chain_division_handler(&taken->division, &own_actions[number]);
        else if (action_of(number).sa_handler != own_actions[number].sa_handler)
            sigaction(number, &own_actions[number], NULL);
}

void signals_restore(void) {
    TakenSignals taken = {0};
    for (int number = 1; number < SIGNALS; number++) look(number, &taken);
    has_looked = true;
    if (taken.llvm || taken.division.sa_handler) restore_handlers(&taken);
}

/* LLVM takes all its signals together, and SIGUSR1 last. */
void signals_restore_if_taken(void) {
    if (has_looked && action_of(SIGUSR1).sa_handler != own_actions[SIGUSR1].sa_handler) signals_restore();
}
