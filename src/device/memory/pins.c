/* Invariants:
 * - The lock guards the list and the total. It is held across a release, so that a device cannot close during
 *   one. A release may wait for kernels, so the device thread uses trylock when it pins.
 * - A pin's other fields belong to the device thread while its data gear lives. */
#include "device/memory/pins.h"

#include "base/containers/list.h"
#include "device/cl/process.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SMALLEST = 32 << 10, LARGEST = 64 << 20, MOST_PINNED_BYTES = 512 << 20 };

/* Pinning and unpinning cost about as much as staging FIXED_COST_BYTES plus COST_IN_PASSES times the data
 * gear. */
enum { FIXED_COST_BYTES = 2 << 20, COST_IN_PASSES = 6 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pin *pins;
static size_t pinned_bytes;
static atomic_uint forks;

static void try_to_pin(Pin *pin, const OpenclContext *cl, char *host, size_t bytes) {
    if (pinned_bytes + bytes > MOST_PINNED_BYTES) return;
    pin->forks = forks;
    cl_int code = CL_SUCCESS;
    cl_mem memory =
        opencl.CreateBuffer(cl->handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, host, &code);
    if (code != CL_SUCCESS) return;
    pin->cl = cl;
    pinned_bytes += pin->bytes = bytes;
    LIST_PUSH(&pins, pin);
    pin->memory = memory;
}

bool pins_cover(Pin *pin, const OpenclContext *cl, char *host, size_t bytes, size_t moved) {
    if (!cl->info->nvidia_capability || bytes < SMALLEST || bytes > LARGEST) return false;
    if (!pin->memory) {
        pin->staged_bytes += moved;
        if (pin->staged_bytes < FIXED_COST_BYTES + COST_IN_PASSES * bytes || pthread_mutex_trylock(&lock))
            return false;
        pin->staged_bytes = 0;
        try_to_pin(pin, cl, host, bytes);
        pthread_mutex_unlock(&lock);
    }
    return pin->memory && pin->cl == cl && pin->forks == forks;
}

static void release(Pin *pin) {
    opencl.ReleaseMemObject(pin->memory);
    pinned_bytes -= pin->bytes;
    LIST_LEAVE(pin);
    pin->memory = NULL;
}

void pins_release(Pin *pin) {
    if (!pin->memory || process_has_lost_driver()) return;
    pthread_mutex_lock(&lock);
    if (pin->memory) release(pin);
    pthread_mutex_unlock(&lock);
}

void pins_release_all(void) {
    pthread_mutex_lock(&lock);
    while (pins) release(pins);
    pthread_mutex_unlock(&lock);
}

void pins_note_fork(void) { forks++; }
