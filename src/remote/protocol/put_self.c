/* Invariants:
 * - The lock guards the queues, and is held while their puts are delivered, which keeps those in order.
 * - A queue exists only while its first put has no copy yet. `queued_count` counts a put until it is
 * delivered.
 */
#include "remote/protocol/put_self.h"

#include "base/containers/name_table.h"
#include "base/memory.h"
#include "remote/protocol/transfer.h"
#include "remote/wire/job.h"
#include "remote/wire/marshal.h"
#include "remote/wire/receive_buffers.h"
#include "scheduler/state/thread.h"

typedef struct SelfPut {
    struct SelfPut *next;
    Data *copy; /* NULL until the value is ready */
    Failure *failure;
    unsigned marks;
} SelfPut;

typedef struct SelfQueue {
    Name name; /* the key */
    SelfPut *first, *last;
} SelfQueue;

/* Apart from the put, which another thread may deliver and free before the transfer is concluded. */
typedef struct SelfTransfer {
    Transfer transfer;
    SelfQueue *queue;
    SelfPut *put;
} SelfTransfer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static NameTable queues;
static atomic_size_t queued_count;

static Data *copy_of(const Resolved *resolved) {
    const gears_type type = item_type(resolved);
    Data *copy = receive_buffers_new_data(marshal_intern_type(&type), resolved->bytes, 1, job.rank);
    if (resolved->bytes) memcpy(copy->memory, resolved->address, resolved->bytes);
    return copy;
}

static SelfPut *enqueue(const char *key, unsigned marks, SelfQueue **queue) {
    SelfPut *put = memory_new(sizeof *put);
    put->marks = marks;
    pthread_mutex_lock(&lock);
    queued_count++;
    *queue = name_table_get(&queues, 0, key, sizeof **queue);
    *((*queue)->first ? &(*queue)->last->next : &(*queue)->first) = put;
    (*queue)->last = put;
    pthread_mutex_unlock(&lock);
    return put;
}

/* Delivers every put of the queue that now has its copy and its turn. */
static void complete(SelfQueue *queue, SelfPut *put, Data *copy, Failure *failure) {
    pthread_mutex_lock(&lock);
    put->copy = copy;
    put->failure = failure;
    for (SelfPut *first; (first = queue->first) && first->copy; queued_count--) {
        queue->first = first->next;
        item_deliver(queue->name.text, first->copy, first->marks, first->failure, NULL);
        memory_free(first);
    }
    if (!queue->first) name_table_remove(&queues, &queue->name);
    pthread_mutex_unlock(&lock);
}

void put_self_now(const char *key, const Resolved *resolved, unsigned marks) {
    Data *copy = copy_of(resolved);
    if (!queued_count) {
        item_deliver(key, copy, marks, NULL, NULL);
        return;
    }
    SelfQueue *queue = NULL;
    SelfPut *put = enqueue(key, marks, &queue);
    complete(queue, put, copy, NULL);
}

/* The wraps that this thread had dropped before are left to the gear that dropped them. */
static void depart(Transfer *transfer, Failure *failure) {
    SelfTransfer *self = CONTAINER_OF(transfer, SelfTransfer, transfer);
    Local *local = &thread_current()->local;
    Data *earlier_wraps = local->wraps_to_fetch;
    local->wraps_to_fetch = NULL;
    const Resolved value = transfer_value(transfer);
    if (!failure) failure = transfer_find_poison(transfer);
    complete(self->queue, self->put, copy_of(&value), failure ? failure_as_received(failure) : NULL);
    failure_release(failure);
    item_write_back_wraps();
    local->wraps_to_fetch = earlier_wraps;
    transfer_conclude(transfer, NULL);
    memory_free(self);
}

void put_self_when_ready(const char *key, const Resolved *resolved, unsigned marks, const gears_gear *gear,
                         const gears_site *site, Task *parent) {
    SelfTransfer *self = memory_new(sizeof *self);
    self->transfer.depart = depart;
    self->put = enqueue(key, marks, &self->queue);
    pending_call_submit(&thread_current()->local,
                        transfer_make_call(&self->transfer, gear, site, resolved, parent));
}
