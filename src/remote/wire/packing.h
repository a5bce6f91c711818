/* A block travels with its rows end to end, in a buffer of its own. Each Block here is one of addresses. */
#ifndef GEARS_REMOTE_PACKING_H
#define GEARS_REMOTE_PACKING_H

#include "base/block.h"
#include "remote/wire/message.h"

/* A list of buffers. NULL is an empty one. */
typedef struct PackedBlock PackedBlock;

/* The list must last until the message has been sent. */
void message_add_block(Message *message, PackedBlock **list, Block block);

/* Only while the message is being opened. The list is to be unpacked when it is delivered. */
void inbound_read_block(Inbound *inbound, PackedBlock **list, Block block);

/* Both empty the list. */
void packed_blocks_unpack(PackedBlock **list);
void packed_blocks_free(PackedBlock **list);

#endif
