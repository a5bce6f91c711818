#include "trace/spool.h"

#include "base/clock.h"
#include "base/hints.h"
#include "base/spin.h"
#include "trace/file.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, BUFFER_BYTES = 4 << 20, ROOM = BUFFER_BYTES - 2 * FILE_BLOCK };
enum { DUE_AT = 1 << 20, BEHIND_AT = 5 << 19, SLOW_WRITE_NANOSECONDS = 5000000 };

/* Events that come faster than LAP_BYTES in this time are more than the flusher can write without delaying a
 * worker. */
enum { LAP_BYTES = 4 << 20, SHORTEST_LAP_NANOSECONDS = 8000000 };

typedef struct SpoolBuffer {
    char *text;
    size_t bytes, kept;  /* it starts with what the file's last block has already */
    atomic_uint copiers; /* threads that have taken room in it, and not yet filled that */
} SpoolBuffer;

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

static struct {
    APART SpinLock filling;
    SpoolBuffer *current; /* NULL if it is closed */
    SpoolBuffer buffers[2];
    void (*on_due)(void);
    size_t lap_bytes;
    uint64_t lap_start;
    atomic_bool is_behind;
    _Atomic(uint64_t) time_lost;
} spool;

/* Gives the buffer that was being filled, or NULL if it has nothing new. */
static SpoolBuffer *change_buffers(void) {
    spin_lock(&spool.filling);
    SpoolBuffer *full = spool.current && spool.current->bytes > spool.current->kept ? spool.current : NULL;
    if (full) {
        spool.current = &spool.buffers[full == spool.buffers];
        spool.current->bytes = spool.current->kept = full->bytes % FILE_BLOCK;
    }
    spin_unlock(&spool.filling);
    return full;
}

static void await_copiers(const SpoolBuffer *buffer) {
    while (buffer->copiers) sched_yield();
}

/* The caller has `writing`. */
static void write_buffer(void) {
    const SpoolBuffer *full = change_buffers();
    if (!full) return;
    await_copiers(full);
    memcpy(spool.current->text, full->text + full->bytes - spool.current->kept, spool.current->kept);
    file_write(full->text, full->kept, full->bytes, full->bytes >= DUE_AT / 4 && !spool.is_behind);
}

void spool_write(void) {
    pthread_mutex_lock(&writing);
    write_buffer();
    pthread_mutex_unlock(&writing);
}

static void write_unless_another_is(void) {
    if (pthread_mutex_trylock(&writing)) return;
    const uint64_t start = clock_nanoseconds();
    write_buffer();
    pthread_mutex_unlock(&writing);
    const uint64_t took = clock_nanoseconds() - start;
    if (took > SLOW_WRITE_NANOSECONDS) spool.time_lost += took;
}

/* The caller has `filling`. */
static void watch_pace(size_t waiting, size_t added) {
    if (waiting >= BEHIND_AT) spool.is_behind = true;
    if ((spool.lap_bytes += added) < LAP_BYTES) return;
    const uint64_t now = clock_nanoseconds();
    if (now - spool.lap_start < SHORTEST_LAP_NANOSECONDS) spool.is_behind = true;
    spool.lap_start = now;
    spool.lap_bytes = 0;
}

static bool try_to_add(const char *events, size_t bytes) {
    spin_lock(&spool.filling);
    SpoolBuffer *buffer = spool.current;
    const size_t at = buffer ? buffer->bytes : 0;
    const bool fits = buffer && at + bytes <= ROOM;
    if (fits) {
        buffer->bytes += bytes;
        buffer->copiers++;
        watch_pace(at, bytes);
    }
    spin_unlock(&spool.filling);
    if (!fits) return !buffer;
    memcpy(buffer->text + at, events, bytes);
    buffer->copiers--;
    if (at < DUE_AT && at + bytes >= DUE_AT) spool.on_due();
    return true;
}

void spool_add(const char *events, size_t bytes) {
    while (!try_to_add(events, bytes)) {
        const uint64_t start = clock_nanoseconds();
        spool_write();
        spool.time_lost += clock_nanoseconds() - start;
    }
    if (spool.is_behind) write_unless_another_is();
}

uint64_t spool_time_lost(void) { return spool.time_lost; }

static void set_current(SpoolBuffer *buffer) {
    spin_lock(&spool.filling);
    spool.current = buffer;
    spin_unlock(&spool.filling);
}

static void free_buffers(void) {
    free(spool.buffers[0].text);
    spool.buffers[0] = spool.buffers[1] = (SpoolBuffer){0};
}

Failure *spool_open(const char *path, int rank, const char *first_event, void (*on_due)(void)) {
    char *memory = aligned_alloc(HUGE_PAGE, 2 * (size_t)BUFFER_BYTES);
    if (!memory) return failure_new(GEARS_NO_MEMORY, NULL, "GEARS_TRACE: there is no memory for its buffers");
    /* A disk takes a few large pieces of memory much faster than many small ones. */
    madvise(memory, 2 * (size_t)BUFFER_BYTES, MADV_HUGEPAGE);
    const size_t bytes = (size_t)(stpcpy(stpcpy(memory, "["), first_event) - memory);
    pthread_mutex_lock(&writing);
    spool.on_due = on_due;
    spool.is_behind = false;
    spool.time_lost = 0;
    spool.buffers[0] = (SpoolBuffer){.text = memory, .bytes = bytes, .kept = bytes};
    spool.buffers[1] = (SpoolBuffer){.text = memory + BUFFER_BYTES};
    Failure *failure = file_open(path, rank, memory, bytes);
    if (failure)
        free_buffers();
    else
        set_current(spool.buffers);
    pthread_mutex_unlock(&writing);
    return failure;
}

void spool_close(void) {
    spool_write();
    pthread_mutex_lock(&writing);
    const SpoolBuffer *last = spool.current;
    set_current(NULL);
    if (last) await_copiers(last);
    file_close();
    free_buffers();
    pthread_mutex_unlock(&writing);
}

void spool_forget_after_fork(void) {
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    spin_unlock(&spool.filling);
    spool.current = NULL;
    file_forget_after_fork();
    free_buffers();
}
