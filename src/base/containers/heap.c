#include "base/containers/heap.h"

#include <stdbool.h>
#include <stddef.h>

static HeapNode *meld(HeapNode *a, HeapNode *b) {
    if (!a || !b) return a ? a : b;
    const bool a_is_first = a->rank != b->rank ? a->rank < b->rank : a->serial < b->serial;
    HeapNode *root = a_is_first ? a : b, *child = a_is_first ? b : a;
    child->sibling = root->child;
    root->child = child;
    return root;
}

void heap_push(HeapNode **heap, HeapNode *node) {
    node->child = NULL;
    *heap = meld(*heap, node);
}

HeapNode *heap_pop(HeapNode **heap) {
    HeapNode *first = *heap, *pairs = NULL;
    for (HeapNode *left = first->child, *rest; left; left = rest) {
        HeapNode *right = left->sibling;
        rest = right ? right->sibling : NULL;
        HeapNode *pair = meld(left, right);
        pair->sibling = pairs;
        pairs = pair;
    }
    *heap = NULL;
    for (HeapNode *rest; pairs; pairs = rest) {
        rest = pairs->sibling;
        *heap = meld(*heap, pairs);
    }
    return first;
}
