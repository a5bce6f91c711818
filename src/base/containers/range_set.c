/* A treap of ranges that neither overlap nor touch, so their starts and their ends sort alike. */
#include "base/containers/range_set.h"

#include "base/containers/treap.h"
#include "base/memory.h"
#include "base/numbers.h"

static TreapNode *first_ending_after(const RangeSet *set, size_t position) {
    TreapNode *found = NULL;
    for (TreapNode *node = set->root; node;) {
        if (node->end > position) found = node;
        node = node->end > position ? node->left : node->right;
    }
    return found;
}

/* A scrambled address is as good as a random number, and needs no state. */
static uint32_t priority_of(const TreapNode *node) {
    uint64_t bits = (uintptr_t)node;
    for (int round = 0; round < 2; round++) bits = scatter(bits ^ bits >> 29);
    return (uint32_t)(bits >> 32);
}

static void insert(RangeSet *set, size_t start, size_t end) {
    TreapNode *node = memory_new(sizeof *node);
    *node = (TreapNode){.start = start, .end = end, .priority = priority_of(node)};
    treap_insert(&set->root, node, NULL, NULL);
}

static void erase(RangeSet *set, TreapNode *node) {
    TreapNode **link = &set->root;
    while (*link != node) link = node->start < (*link)->start ? &(*link)->left : &(*link)->right;
    *link = treap_merge(node->left, node->right, NULL, NULL);
    memory_free(node);
}

void range_set_add(RangeSet *set, size_t offset, size_t bytes) {
    if (bytes == 0) return;
    size_t end = offset + bytes;
    TreapNode *node = first_ending_after(set, offset ? offset - 1 : 0);
    if (!node || node->start > end) {
        insert(set, offset, end);
        return;
    }
    for (TreapNode *next; (next = first_ending_after(set, node->end)) && next->start <= end;) {
        end = larger(end, next->end);
        erase(set, next);
    }
    node->start = smaller(node->start, offset);
    node->end = larger(node->end, end);
}

void range_set_remove(RangeSet *set, size_t offset, size_t bytes) {
    if (bytes == 0) return;
    size_t end = offset + bytes;
    for (TreapNode *node; (node = first_ending_after(set, offset)) && node->start < end;) {
        if (node->start < offset && node->end > end) insert(set, end, node->end);
        if (node->start < offset)
            node->end = offset;
        else if (node->end > end)
            node->start = end;
        else
            erase(set, node);
    }
}

void range_set_clear(RangeSet *set) {
    while (set->root) erase(set, first_ending_after(set, 0));
}

bool range_set_is_empty(const RangeSet *set) { return !set->root; }

bool range_set_intersects(const RangeSet *set, size_t offset, size_t bytes) {
    const TreapNode *node = first_ending_after(set, offset);
    return bytes && node && node->start < offset + bytes;
}

bool range_set_covers(const RangeSet *set, size_t offset, size_t bytes) {
    const TreapNode *node = first_ending_after(set, offset);
    return !bytes || (node && node->start <= offset && node->end >= offset + bytes);
}

static bool take_span(Span *rest, size_t start, size_t end, Span *span) {
    size_t limit = rest->offset + rest->bytes;
    end = smaller(end, limit);
    if (start >= end) return false;
    *span = (Span){start, end - start};
    *rest = (Span){end, limit - end};
    return true;
}

bool range_set_next_part(const RangeSet *set, Span *rest, Span *part) {
    const TreapNode *node = first_ending_after(set, rest->offset);
    return node && take_span(rest, larger(node->start, rest->offset), node->end, part);
}

bool range_set_next_gap(const RangeSet *set, Span *rest, Span *gap) {
    size_t start = rest->offset;
    const TreapNode *node = first_ending_after(set, start);
    if (node && node->start <= start) {
        start = node->end;
        node = first_ending_after(set, start);
    }
    return take_span(rest, start, node ? node->start : SIZE_MAX, gap);
}
