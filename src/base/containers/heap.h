/* An intrusive pairing heap: the lowest rank comes first, then the lowest serial. NULL is empty. */
#ifndef GEARS_HEAP_H
#define GEARS_HEAP_H

#include <stdint.h>

typedef struct HeapNode {
    struct HeapNode *child, *sibling;
    int64_t rank;
    uint64_t serial;
} HeapNode;

void heap_push(HeapNode **heap, HeapNode *node);

/* The heap must not be empty. */
HeapNode *heap_pop(HeapNode **heap);

#endif
