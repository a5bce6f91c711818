#include "scheduler/state/runtime.h"

#include <pthread.h>

Runtime runtime;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void runtime_lock(void) { pthread_mutex_lock(&lock); }
bool runtime_try_lock(void) { return !pthread_mutex_trylock(&lock); }
void runtime_unlock(void) { pthread_mutex_unlock(&lock); }

/* A shutdown joins the workers with the lock held. */
bool runtime_lock_unless_stopping(void) {
    while (!runtime_try_lock()) {
        if (runtime.is_stopping) return false;
        sched_yield();
    }
    return true;
}
