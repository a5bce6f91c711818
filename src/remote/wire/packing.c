#include "remote/wire/packing.h"

#include "remote/wire/job.h"

#include <stdlib.h>
#include <string.h>

struct PackedBlock {
    PackedBlock *next;
    Block block;
    size_t size;
    char bytes[];
};

static PackedBlock *add_buffer(PackedBlock **list, Block block) {
    const size_t size = block_size(&block);
    PackedBlock *packed = malloc(sizeof *packed + size);
    if (!packed) job_abort("cannot allocate %zu bytes to move a block between ranks", size);
    *packed = (PackedBlock){*list, block, size};
    return *list = packed;
}

void message_add_block(Message *message, PackedBlock **list, Block block) {
    PackedBlock *packed = add_buffer(list, block);
    char *next = packed->bytes;
    BLOCK_EACH_RUN(run, &block) {
        memcpy(next, (const void *)run.first, run.end - run.first);
        next += run.end - run.first;
    }
    message_add_payload(message, packed->bytes, packed->size);
}

void inbound_read_block(Inbound *inbound, PackedBlock **list, Block block) {
    PackedBlock *packed = add_buffer(list, block);
    inbound_read_payload(inbound, packed->bytes, packed->size);
}

void packed_blocks_unpack(PackedBlock **list) {
    for (const PackedBlock *packed = *list; packed; packed = packed->next) {
        const char *next = packed->bytes;
        BLOCK_EACH_RUN(run, &packed->block) {
            memcpy((void *)run.first, next, run.end - run.first);
            next += run.end - run.first;
        }
    }
    packed_blocks_free(list);
}

void packed_blocks_free(PackedBlock **list) {
    for (PackedBlock *packed; (packed = *list); free(packed)) *list = packed->next;
}
