/* GEARS_TRACE: the calls by which the runtime reports what runs, and when. Each thread writes its own events,
 * and gears-trace derives most dependencies from them afterwards. Any thread may call. Apart from the first
 * two groups, call only if trace_is_on(). Times are those of clock_nanoseconds. */
#ifndef GEARS_TRACE_H
#define GEARS_TRACE_H

#include "context/frame/frame.h"

#include <stdint.h>

/* ---- The trace as a whole ---- */

/* It changes only while no task exists, and stays on after a failure to write. */
extern HIDDEN atomic_bool trace_on;
ALWAYS_INLINE bool trace_is_on(void) {
    return UNLIKELY(atomic_load_explicit(&trace_on, memory_order_relaxed));
}

enum { TRACE_NO_WORKER = -1, TRACE_BLOCKING = -2 };

/* Reads GEARS_TRACE as the runtime starts. After trace_pause it adds to the same file, if the name is the
 * same. `find_worker` gives the index of the calling thread's worker, or one of the two above. */
Failure *trace_start(int worker_count, int (*find_worker)(void));

/* Both write out all buffered events, and give false if some of the trace could not be written, which they
 * have printed. The first stops the flusher thread, and no task may be left. The second is for the end of the
 * process: gears may be running, it may be called again, and nothing is written after it. */
bool trace_pause(void);
bool trace_finish(void);

/* In the child of a fork, which leaves the file to its parent and is not traced. */
void trace_forget_after_fork(void);

/* As a thread that has used the runtime ends. */
void trace_thread_end(void);

/* ---- Ranks ---- */

/* Before the runtime starts. Of several ranks, each writes its own file: t.json becomes t.rank2.json. */
void trace_set_rank(int rank, int rank_count);

/* What to add to this rank's clock to get rank 0's. At any time; the last call counts. */
void trace_set_clock_offset(int64_t nanoseconds);

/* ---- Messages. `id` is below 2^53, the same at both ends, and used once in the job. ---- */

/* The arrow starts in the gear or the receipt that is running on this thread, if there is one. */
void trace_send(uint64_t id, int to_rank, size_t bytes);

/* What is put or started between these two depends on the message. */
void trace_receive_begin(uint64_t id, int from_rank, size_t bytes);
void trace_receive_end(void);

/* Around the sending of a ready call to another rank. It is a slice, in which messages may be sent and calls
 * started. `uses_data` is false if the call only hands its claims on. The receipt that later releases the
 * call's claims counts as the writer of its data. */
void trace_departure_begin(Call *call, bool uses_data);
void trace_departure_end(void);

/* ---- Gears on the host ---- */

/* For a call that has not been submitted yet, with its name and handlers attached. */
void trace_par_goto(Call *call, const gears_request *request, gears_task name);
void trace_goto(Call *call, const gears_request *request);

/* The running gear's goto is a join goto. */
void trace_join(void);

typedef enum Arrival { ARRIVES_BY_CALL, ARRIVES_INLINE, ARRIVES_DIRECTLY, ARRIVES_AS_META } Arrival;

/* Around a body. `call` counts only with ARRIVES_BY_CALL. The task then goes on in `next`, or by a goto that
 * makes no call, or ends. */
void trace_gear_begin(const Frame *frame, Arrival arrival, const Call *call);
void trace_gear_end(Call *next, bool goes_on_directly);

void trace_throttle_begin(void);
void trace_throttle_end(void);

/* For a call that had no body on the host: before its claims are released, and before it is counted down. */
void trace_call_release(Call *call);
void trace_call_end(Call *call);

/* Just before named_put. `data` may be NULL. */
void trace_put(const char *key, Data *data);

/* Around the waiting in gears_wait or a touch, in a gear or outside. A touch joins only the users of its
 * range. */
void trace_wait_begin(void);
void trace_wait_end(void);
void trace_touch_end(const Range *range, bool is_write);

/* For a call that the runtime starts as a child of the running gear or thread, before it can become ready. */
void trace_child(Call *call);

/* ---- Loops. run_conclude ends one. ---- */

/* Once, when the call is ready and before any chunk. */
void trace_loop_begin(Call *call);

/* Around the indices first <= i < end, on the thread that runs them. */
void trace_chunk_begin(Call *call);
void trace_chunk_end(Call *call, size_t first, size_t end);

/* ---- The device ---- */

/* Around a launch: before the job is handed over, and first thing when it is done, well or not. */
void trace_launch_begin(Call *call);
void trace_launch_end(Call *call);

typedef enum TraceCommand { TRACE_KERNEL, TRACE_UPLOAD, TRACE_DOWNLOAD } TraceCommand;

/* A finished command, or a run of them, in the order in which its job queued them and before the job's
 * `done`. `call` is what the job launches or fetches for, or NULL. Commands may overlap in time. */
void trace_command(Call *call, TraceCommand command, uint64_t start, uint64_t end, size_t bytes);

/* Names the device's rows. They are forgotten for a new file, or after a fork. */
void trace_name_device(const char *name);
void trace_forget_device_rows(void);

#endif
