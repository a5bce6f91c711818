#include "remote/protocol/item.h"

#include "context/data/poison.h"
#include "scheduler/exec/writeback.h"
#include "trace/trace.h"

void item_deliver(const char *key, Data *data, unsigned marks, Failure *failure, Event *receipt) {
    Delivery delivery = item_delivery(marks);
    delivery.receipt = receipt;
    delivery.brings_keep = true;
    if (marks & ITEM_IS_REFUSAL) {
        delivery.refusal = failure;
    } else if (failure) {
        failure->is_handled = true; /* no task here has failed with it */
        poison_add(&(Range){data, 0, data->bytes}, GEARS_OUT, failure);
        failure_release(failure);
    }
    if (trace_is_on()) trace_put(key, data);
    named_deliver(&thread_current()->local, key, &(Resolved){data, data->memory, data->bytes, NULL, NO_PITCH},
                  &delivery);
}

void item_write_back_wraps(void) {
    Thread *thread = thread_current();
    if (!thread->local.wraps_to_fetch) return;
    Frame frame = {0};
    writeback_wraps(thread, &frame);
    if (frame.children) task_close(&thread->local, frame.children, frame.started);
}
