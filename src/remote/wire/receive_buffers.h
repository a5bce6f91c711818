/* Allocates the data gears that messages are received into. Large ones are not zero-filled, and reuse the
 * memory of earlier ones, since fresh pages cost more than the transfer that fills them. */
#ifndef GEARS_REMOTE_RECEIVE_BUFFERS_H
#define GEARS_REMOTE_RECEIVE_BUFFERS_H

#include "context/data/data.h"

/* The caller has `keeps` on it, and its root scope is shared. `type` has static storage. If memory runs out
 * it ends the job, since the sender could never finish. */
Data *receive_buffers_new_data(const gears_type *type, size_t bytes, uint32_t keeps, int sender);

/* These two are for any thread. */
void receive_buffers_recycle(void *allocation);
void receive_allocator_free_spare(void);

#endif
