/* Invariants:
 * - The lock guards the queue, each queued copy's `taken`, and `sleepers`. A copy leaves the queue as its
 *   last piece is taken, and a copier touches it last when it lowers `left`.
 * - A copier counts itself a sleeper under the lock, with the queue empty. Whoever takes it off that count
 *   posts the semaphore once, so no wake-up is lost. The unlocked load of `oldest` is only a hint. */
#include "device/copiers.h"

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

enum { PIECE_BYTES = 256 << 10, MOST_COPIERS = 14, PATIENCE_NANOSECONDS = 100000 };

/* Up to this, handing copies over gains nothing. */
enum { TRIFLING_BYTES = 64 << 10 };

/* Some cores are left to the workers, since a copier that loses its core holds up a whole stream. */
enum { SPARED_FRACTION = 4 };

static struct {
    SpinLock lock;
    _Atomic(Copy *) oldest;
    Copy *newest;
    int sleepers;
    bool is_stopping;
    sem_t wake;
    /* The device thread's own. */
    bool has_started;
    int count;
    pthread_t threads[MOST_COPIERS];
} copiers;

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

static void copy_piece(Copy *copy, size_t start, size_t bytes) {
    if (copy->bypasses_cache)
        copy_past_cache(copy->to + start, copy->from + start, bytes);
    else
        memcpy(copy->to + start, copy->from + start, bytes);
    /* Release: pairs with the acquire in copy_is_done. */
    atomic_fetch_sub_explicit(&copy->left, bytes, memory_order_release);
}

/* Wakes one copier if there is work. It will wake the next, so the device thread pays for one only. */
static void unlock_and_recruit(void) {
    bool wakes = copiers.oldest && copiers.sleepers;
    copiers.sleepers -= wakes;
    spin_unlock(&copiers.lock);
    if (wakes) sem_post(&copiers.wake);
}

bool copiers_help(void) {
    if (!atomic_load_explicit(&copiers.oldest, memory_order_relaxed)) return false;
    spin_lock(&copiers.lock);
    Copy *copy = copiers.oldest;
    size_t start = copy ? copy->taken : 0;
    size_t bytes = 0;
    if (copy) {
        bytes = smaller(copy->bytes - start, PIECE_BYTES);
        copy->taken += bytes;
        if (copy->taken == copy->bytes) copiers.oldest = copy->next;
    }
    unlock_and_recruit();
    if (copy) copy_piece(copy, start, bytes);
    return copy != NULL;
}

/* Gives false when it is time to end. */
static bool rest(void) {
    spin_lock(&copiers.lock);
    bool is_stopping = copiers.is_stopping;
    bool sleeps = !is_stopping && !copiers.oldest;
    copiers.sleepers += sleeps;
    spin_unlock(&copiers.lock);
    while (sleeps && sem_wait(&copiers.wake) != 0) continue;
    return !is_stopping;
}

static void *run(void *unused) {
    prctl(PR_SET_NAME, "gears-copier");
    do {
        for (uint64_t since = clock_nanoseconds(); clock_nanoseconds() - since < PATIENCE_NANOSECONDS;)
            if (copiers_help())
                since = clock_nanoseconds();
            else
                sched_yield();
    } while (rest());
    return unused;
}

/* They inherit the device thread's signal mask. If one cannot start, the others do its share. */
static void start(void) {
    copiers.has_started = true;
    sem_init(&copiers.wake, 0, 0);
    const int cpus = cpu_count();
    int wanted = cpus - cpus / SPARED_FRACTION - 1;
    if (wanted > MOST_COPIERS) wanted = MOST_COPIERS;
    while (copiers.count < wanted && pthread_create(&copiers.threads[copiers.count], NULL, run, NULL) == 0)
        copiers.count++;
}

void copiers_begin(Copy *copy, bool is_busy) {
    atomic_store_explicit(&copy->left, copy->bytes, memory_order_relaxed);
    if (copy->bytes <= (is_busy ? TRIFLING_BYTES : PIECE_BYTES)) {
        copy_piece(copy, 0, copy->bytes);
        return;
    }
    if (!copiers.has_started) start();
    copy->next = NULL;
    copy->taken = 0;
    spin_lock(&copiers.lock);
    if (copiers.oldest)
        copiers.newest->next = copy;
    else
        copiers.oldest = copy;
    copiers.newest = copy;
    unlock_and_recruit();
}

void copiers_stop(void) {
    if (!copiers.has_started) return;
    spin_lock(&copiers.lock);
    copiers.is_stopping = true;
    spin_unlock(&copiers.lock);
    for (int i = 0; i < copiers.count; i++) sem_post(&copiers.wake);
    for (int i = 0; i < copiers.count; i++) pthread_join(copiers.threads[i], NULL);
    sem_destroy(&copiers.wake);
    memset(&copiers, 0, sizeof copiers);
}
