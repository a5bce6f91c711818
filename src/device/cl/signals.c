/* Invariants:
 * - `starter.mask` is written once, before `is_known`; and `division.programs` before `division.drivers`.
 * - The program may set a handler at any time, and no system call replaces one only if it is unchanged. So
 *   nothing slow comes between a look at a handler and its replacement. */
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
    sigset_t mask; /* of the first thread to start the device's */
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

/* OpenCL promises that a kernel survives it. Elsewhere it is tried again, and the program gets it. */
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

/* ---- Giving back ---- */

enum { SIGNALS = 32 /* the standard ones are below this */ };

typedef void SignalHandler(int number);

/* As last seen. The first look comes before any driver, so what it finds is the program's, even if LLVM's. */
static struct sigaction own_actions[SIGNALS];
static bool has_looked;

typedef struct TakenSignals {
    SignalHandler *handlers[SIGNALS]; /* NULL where it is the program's */
    const char *llvm;                 /* its file, if it has any */
    struct sigaction division;        /* zero unless PoCL has it */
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
    void *handler = NULL;
    memcpy((void *)&handler, (const void *)&action->sa_handler, sizeof handler);
    return dladdr(handler, &library) && library.dli_fname ? library.dli_fname : "";
}

static bool is_library(const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    return strncmp(slash ? slash + 1 : file, name, strlen(name)) == 0;
}

/* Notes the action as the program's, or as taken. */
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
    const void *unregister = dlsym(library, "_ZN4llvm3sys18unregisterHandlersEv");
    const void *take = dlsym(library, "_ZN4llvm3sys20SetInterruptFunctionEPFvvE");
    dlclose(library);
    memcpy((void *)&llvm.unregister, (const void *)&unregister, sizeof unregister);
    memcpy((void *)&llvm.take, (const void *)&take, sizeof take);
    return llvm;
}

/* Only LLVM knows of a handler that was set after the last look, as it may be while a driver loads. It then
 * takes them all again, or it would do so at each build. */
static void learn_from(Llvm llvm, const TakenSignals *taken) {
    llvm.unregister();
    for (int number = 1; number < SIGNALS; number++)
        if (taken->handlers[number]) own_actions[number] = action_of(number);
    llvm.take(NULL);
}

/* It looks again, since finding out whose they are is slow. */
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

/* LLVM takes them all together, and this one last. */
void signals_restore_if_taken(void) {
    if (has_looked && action_of(SIGUSR1).sa_handler != own_actions[SIGUSR1].sa_handler) signals_restore();
}
