#include "device/signals.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

enum { LAST_STANDARD_SIGNAL = 31 };

/* As last seen. The first look comes before any driver, so what it finds is the program's, even if LLVM's. */
static struct sigaction own_actions[LAST_STANDARD_SIGNAL + 1];
static bool has_looked;

static bool is_llvms(const struct sigaction *action) {
    Dl_info library;
    void *handler = NULL;
    memcpy((void *)&handler, (const void *)&action->sa_handler, sizeof handler);
    return dladdr(handler, &library) && library.dli_fname && strstr(library.dli_fname, "LLVM");
}

/* Says whether it had been taken. */
static bool give_back(int number) {
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0) return false;
    const bool is_taken = has_looked && now.sa_handler != own_actions[number].sa_handler && is_llvms(&now);
    if (is_taken)
        sigaction(number, &own_actions[number], NULL);
    else
        own_actions[number] = now;
    return is_taken;
}

void signals_guard(void) {
    for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++) give_back(number);
    has_looked = true;
}

/* LLVM takes them all together, and this one last. */
void signals_glance(void) {
    if (has_looked && give_back(SIGUSR1)) signals_guard();
}
