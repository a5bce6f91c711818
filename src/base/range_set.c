/* A treap of ranges that neither overlap nor touch, so their starts and their ends sort alike. */
#include "base/range_set.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdint.h>

typedef struct RangeNode {
    size_t start, end;
    struct RangeNode *left, *right;
} RangeNode;

/* A scrambled address is as good as a random number, and needs no state. */
static uint64_t priority(const RangeNode *node) {
    uint64_t bits = (uintptr_t)node;
    for (int round = 0; round < 2; round++) bits = scatter(bits ^ bits >> 29);
    return bits ^ bits >> 32;
}

static RangeNode *first_ending_after(const RangeSet *set, size_t position) {
    RangeNode *found = NULL;
    for (RangeNode *node = set->root; node;) {
        if (node->end > position) found = node;
        node = node->end > position ? node->left : node->right;
    }
    return found;
}

/* Shares out a subtree between the two children of `parent`. */
static void split_under(RangeNode *parent, RangeNode *tree) {
    RangeNode **left = &parent->left;
    RangeNode **right = &parent->right;
    while (tree) {
        if (tree->start < parent->start) {
            *left = tree;
            left = &tree->right;
            tree = tree->right;
        } else {
            *right = tree;
            right = &tree->left;
            tree = tree->left;
        }
    }
    *left = *right = NULL;
}

static bool insert(RangeSet *set, size_t start, size_t end) {
    RangeNode *node = memory_try_new(sizeof *node);
    if (!node) return false;
    *node = (RangeNode){.start = start, .end = end};
    RangeNode **link = &set->root;
    while (*link && priority(*link) > priority(node))
        link = start < (*link)->start ? &(*link)->left : &(*link)->right;
    split_under(node, *link);
    *link = node;
    return true;
}

static void erase(RangeSet *set, RangeNode *node) {
    RangeNode **link = &set->root;
    while (*link != node) link = node->start < (*link)->start ? &(*link)->left : &(*link)->right;
    RangeNode *left = node->left;
    RangeNode *right = node->right;
    while (left && right) {
        if (priority(left) > priority(right)) {
            *link = left;
            link = &left->right;
            left = left->right;
        } else {
            *link = right;
            link = &right->left;
            right = right->left;
        }
    }
    *link = left ? left : right;
    memory_free(node);
}

bool range_set_add(RangeSet *set, size_t offset, size_t bytes) {
    if (bytes == 0) return true;
    size_t end = offset + bytes;
    RangeNode *node = first_ending_after(set, offset ? offset - 1 : 0);
    if (!node || node->start > end) return insert(set, offset, end);
    for (RangeNode *next; (next = first_ending_after(set, node->end)) && next->start <= end;) {
        end = larger(end, next->end);
        erase(set, next);
    }
    node->start = smaller(node->start, offset);
    node->end = larger(node->end, end);
    return true;
}

static bool cut_hole(RangeSet *set, RangeNode *node, size_t start, size_t end) {
    if (!insert(set, end, node->end)) return false;
    node->end = start;
    return true;
}

bool range_set_remove(RangeSet *set, size_t offset, size_t bytes) {
    if (bytes == 0) return true;
    size_t end = offset + bytes;
    for (RangeNode *node; (node = first_ending_after(set, offset)) && node->start < end;) {
        if (node->start < offset && node->end > end) return cut_hole(set, node, offset, end);
        if (node->start < offset)
            node->end = offset;
        else if (node->end > end)
            node->start = end;
        else
            erase(set, node);
    }
    return true;
}

void range_set_clear(RangeSet *set) {
    while (set->root) {
        RangeNode *node = set->root;
        if (node->left) {
            set->root = node->left;
            node->left = set->root->right;
            set->root->right = node;
        } else {
            set->root = node->right;
            memory_free(node);
        }
    }
}

bool range_set_is_empty(const RangeSet *set) { return !set->root; }

bool range_set_intersects(const RangeSet *set, size_t offset, size_t bytes) {
    const RangeNode *node = first_ending_after(set, offset);
    return bytes && node && node->start < offset + bytes;
}

bool range_set_covers(const RangeSet *set, size_t offset, size_t bytes) {
    const RangeNode *node = first_ending_after(set, offset);
    return !bytes || (node && node->start <= offset && node->end >= offset + bytes);
}

static bool take_stretch(Span *rest, size_t start, size_t end, Span *stretch) {
    size_t limit = rest->offset + rest->bytes;
    end = smaller(end, limit);
    if (start >= end) return false;
    *stretch = (Span){start, end - start};
    *rest = (Span){end, limit - end};
    return true;
}

bool range_set_next_part(const RangeSet *set, Span *rest, Span *part) {
    const RangeNode *node = first_ending_after(set, rest->offset);
    return node && take_stretch(rest, larger(node->start, rest->offset), node->end, part);
}

bool range_set_next_gap(const RangeSet *set, Span *rest, Span *gap) {
    size_t start = rest->offset;
    const RangeNode *node = first_ending_after(set, start);
    if (node && node->start <= start) {
        start = node->end;
        node = first_ending_after(set, start);
    }
    return take_stretch(rest, start, node ? node->start : SIZE_MAX, gap);
}
