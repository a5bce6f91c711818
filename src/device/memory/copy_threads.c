/* Invariants:
 * - The lock guards the queue, each queued copy's `taken`, and `sleepers`. A copy leaves the queue as its
 *   last piece is taken, and a thread touches it last when it lowers `left`.
 * - A thread counts itself a sleeper under the lock, with the queue empty. Whoever takes it off that count
 *   posts the semaphore once, so no wake-up is lost. The unlocked load of `oldest` is only a hint. */
#include "device/memory/copy_threads.h"

#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/numbers.h"
#include "base/spin.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PIECE_BYTES = 256 << 10, MOST_THREADS = 14, SPIN_NANOSECONDS = 100000 };

/* Up to this size, handing a copy to another thread gains nothing. */
enum { INLINE_COPY_BYTES = 64 << 10 };

/* Some cores are left to the workers, since a copy thread that loses its core delays a whole stream. */
enum { SPARED_FRACTION = 4 };

static struct {
    SpinLock lock;
    _Atomic(HostCopy *) oldest;
    HostCopy *newest;
    int sleepers;
    bool is_stopping;
    sem_t wake;
    /* The device thread's own. */
    bool has_started;
    int count;
    pthread_t threads[MOST_THREADS];
} copy_threads;

/* Ordinary stores would first read each line that they replace, which halves the speed. */
static void copy_past_cache(char *to, const char *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    done = smaller(-(uintptr_t)to % sizeof(__m128i), bytes);
    memcpy(to, from, done);
#pragma GCC unroll 4
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

static void copy_runs(const HostCopy *copy, size_t start, size_t end) {
    for (size_t row = start / copy->run, skip = start % copy->run; start < end; row++, skip = 0) {
        const size_t bytes = smaller(copy->run - skip, end - start);
        memcpy(copy->to + row * copy->to_pitch + skip, copy->from + row * copy->from_pitch + skip, bytes);
        start += bytes;
    }
}

static void copy_piece(HostCopy *copy, size_t start, size_t bytes) {
    if (copy->run)
        copy_runs(copy, start, start + bytes);
    else if (copy->bypasses_cache)
        copy_past_cache(copy->to + start, copy->from + start, bytes);
    else
        memcpy(copy->to + start, copy->from + start, bytes);
    /* Release: pairs with the acquire in host_copy_is_done. */
    atomic_fetch_sub_explicit(&copy->left, bytes, memory_order_release);
}

/* Wakes one thread if there is work. That one wakes the next, so the device thread pays for only one. */
static void unlock_and_wake_one(void) {
    bool wakes = copy_threads.oldest && copy_threads.sleepers;
    copy_threads.sleepers -= wakes;
    spin_unlock(&copy_threads.lock);
    if (wakes) sem_post(&copy_threads.wake);
}

bool copy_threads_help(void) {
    if (!atomic_load_explicit(&copy_threads.oldest, memory_order_relaxed)) return false;
    spin_lock(&copy_threads.lock);
    HostCopy *copy = copy_threads.oldest;
    size_t start = copy ? copy->taken : 0;
    size_t bytes = 0;
    if (copy) {
        bytes = smaller(copy->bytes - start, PIECE_BYTES);
        copy->taken += bytes;
        if (copy->taken == copy->bytes) copy_threads.oldest = copy->next;
    }
    unlock_and_wake_one();
    if (copy) copy_piece(copy, start, bytes);
    return copy != NULL;
}

/* Gives false when it is time to end. */
static bool rest(void) {
    spin_lock(&copy_threads.lock);
    bool is_stopping = copy_threads.is_stopping;
    bool sleeps = !is_stopping && !copy_threads.oldest;
    copy_threads.sleepers += sleeps;
    spin_unlock(&copy_threads.lock);
    while (sleeps && sem_wait(&copy_threads.wake) != 0) continue;
    return !is_stopping;
}

static void *run(void *unused) {
    prctl(PR_SET_NAME, "gears-copier");
    do {
        for (uint64_t since = clock_nanoseconds(); clock_nanoseconds() - since < SPIN_NANOSECONDS;)
            if (copy_threads_help())
                since = clock_nanoseconds();
            else
                sched_yield();
    } while (rest());
    return unused;
}

/* They inherit the device thread's signal mask. If one cannot start, the others do its share. */
static void start(void) {
    copy_threads.has_started = true;
    sem_init(&copy_threads.wake, 0, 0);
    const int cpus = cpu_count();
    int wanted = cpus - cpus / SPARED_FRACTION - 1;
    if (wanted > MOST_THREADS) wanted = MOST_THREADS;
    while (copy_threads.count < wanted &&
           pthread_create(&copy_threads.threads[copy_threads.count], NULL, run, NULL) == 0)
        copy_threads.count++;
}

void copy_threads_begin(HostCopy *copy, bool is_busy) {
    atomic_store_explicit(&copy->left, copy->bytes, memory_order_relaxed);
    if (copy->bytes <= (is_busy ? INLINE_COPY_BYTES : PIECE_BYTES)) {
        copy_piece(copy, 0, copy->bytes);
        return;
    }
    if (!copy_threads.has_started) start();
    copy->next = NULL;
    copy->taken = 0;
    spin_lock(&copy_threads.lock);
    if (copy_threads.oldest)
        copy_threads.newest->next = copy;
    else
        copy_threads.oldest = copy;
    copy_threads.newest = copy;
    unlock_and_wake_one();
}

void copy_threads_stop(void) {
    if (!copy_threads.has_started) return;
    spin_lock(&copy_threads.lock);
    copy_threads.is_stopping = true;
    spin_unlock(&copy_threads.lock);
    for (int i = 0; i < copy_threads.count; i++) sem_post(&copy_threads.wake);
    for (int i = 0; i < copy_threads.count; i++) pthread_join(copy_threads.threads[i], NULL);
    sem_destroy(&copy_threads.wake);
    memset(&copy_threads, 0, sizeof copy_threads);
}
