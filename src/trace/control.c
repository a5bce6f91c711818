/* Opening, pausing and closing the trace. */
#include "trace/trace.h"

#include "base/memory.h"
#include "trace/file.h"
#include "trace/flusher.h"
#include "trace/recorder.h"
#include "trace/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

atomic_bool trace_on;

/* The lock guards the rest, and the flusher's starting and stopping. The flusher itself never takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *open_path;
static bool is_disabled; /* after the end, or a fork */
static unsigned next_rank, next_rank_count = 1;

static _Atomic(int64_t) clock_offset;
static atomic_bool is_clock_written;

void trace_set_rank(int rank, int rank_count) {
    pthread_mutex_lock(&lock);
    next_rank = (unsigned)rank;
    next_rank_count = (unsigned)rank_count;
    pthread_mutex_unlock(&lock);
}

void trace_set_clock_offset(int64_t nanoseconds) {
    clock_offset = nanoseconds;
    is_clock_written = false;
}

/* It uses a buffer of its own, since the caller may not have a recorder. */
static void write_metadata(const char *name, const EventArg *args) {
    Events events = {0};
    events_metadata(&events, name, 0, args);
    events_free(&events);
}

/* As text, since a reader may keep only 53 bits of a number. */
static void write_clock(void) {
    if (atomic_exchange(&is_clock_written, true)) return;
    char origin[24];
    snprintf(origin, sizeof origin, "%" PRId64, (int64_t)event_settings.origin + clock_offset);
    write_metadata("gears_clock", (EventArg[]){{"origin", origin, 0}, {0}});
}

static void flush(void) {
    write_clock();
    recorders_flush();
    spool_write();
}

/* The end mark is written last, so that a file that has it is complete. */
static void write_end(void) {
    write_clock();
    write_metadata("gears_end", (EventArg[]){{"lost", NULL, spool_time_lost()}, {0}});
    spool_close();
}

static void close_file(void) { recorders_close(write_end); }

static void close_if_open(void) {
    if (!open_path) return;
    close_file();
    memory_free(open_path);
    open_path = NULL;
}

static Failure *open_file(const char *path) {
    const uint64_t now = clock_nanoseconds(), origin = event_settings.origin ? event_settings.origin : now;
    event_settings = (EventSettings){origin, now - origin, next_rank, next_rank_count};
    char first_event[160], name[128];
    snprintf(first_event, sizeof first_event,
             "{\"ph\":\"M\",\"name\":\"gears_trace\",\"pid\":%u,\"tid\":0,"
             "\"args\":{\"version\":%d,\"rank\":%u,\"ranks\":%u}}",
             next_rank + 1, FORMAT_VERSION, next_rank, next_rank_count);
    Failure *failure = spool_open(path, next_rank_count > 1 ? (int)next_rank : -1, first_event, flusher_wake);
    if (failure) return failure;
    open_path = memory_copy_text(path);
    events_forget_lanes();
    trace_forget_device_rows();
    is_clock_written = false;
    snprintf(name, sizeof name, next_rank_count > 1 ? "%.100s, rank %u" : "%.100s",
             program_invocation_short_name, next_rank);
    write_metadata("process_name", (EventArg[]){{"name", name, 0}, {0}});
    return NULL;
}

static Failure *start(const char *path, int worker_count) {
    flusher_stop();
    if (!path || (open_path && strcmp(path, open_path) != 0)) close_if_open();
    if (!path) return NULL;
    Failure *failure = open_path ? NULL : open_file(path);
    if (failure) return failure;
    write_metadata("gears_workers", (EventArg[]){{"count", NULL, (uint64_t)worker_count}, {0}});
    flush();
    return flusher_start(flush, close_file);
}

Failure *trace_start(int worker_count, int (*find_worker)(void)) {
    const char *path = getenv("GEARS_TRACE");
    pthread_mutex_lock(&lock);
    if (is_disabled || (path && !*path)) path = NULL;
    recorder_find_worker = find_worker;
    Failure *failure = start(path, worker_count);
    trace_on = path && !failure;
    call_note_bytes = trace_on ? sizeof(TraceNote) + 7 : 0;
    pthread_mutex_unlock(&lock);
    return failure;
}

bool trace_pause(void) {
    pthread_mutex_lock(&lock);
    flusher_stop();
    if (open_path) flush();
    pthread_mutex_unlock(&lock);
    return !file_has_failed();
}

bool trace_finish(void) {
    /* A signal handler has called exit while this thread held a lock. The file keeps what it has so far. */
    if (recorder_may_hold_lock()) return true;
    pthread_mutex_lock(&lock);
    is_disabled = true;
    flusher_stop();
    close_if_open();
    pthread_mutex_unlock(&lock);
    return !file_has_failed();
}

void trace_forget_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (!open_path) return;
    is_disabled = true;
    trace_on = false;
    memory_free(open_path);
    open_path = NULL;
    flusher_forget_after_fork();
    spool_forget_after_fork();
    recorders_forget_after_fork();
    trace_forget_device_rows();
}
