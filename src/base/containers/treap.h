/* An intrusive treap of disjoint intervals, ordered by position. A tree is a pointer to its root, or NULL.
 * Each operation takes O(log n) expected time if priorities are random. The caller locks.
 *
 * For nodes that summarise their subtrees, `visit` is called on each node, from the top down, before anything
 * below it changes. It may be NULL. The functions are inline so that it is too. */
#ifndef GEARS_TREAP_H
#define GEARS_TREAP_H

#include "base/hints.h"
#include "base/numbers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TreapNode {
    size_t start, end;
    struct TreapNode *left, *right;
    uint32_t priority;
    uint8_t summary; /* for `visit` alone; here it takes no room */
} TreapNode;

typedef void TreapVisit(void *context, TreapNode *node);

/* `below` gets the nodes that start before `at`. */
ALWAYS_INLINE void treap_split(TreapNode *tree, size_t at, TreapNode **below, TreapNode **rest,
                               TreapVisit *visit, void *context) {
    while (tree) {
        if (visit) visit(context, tree);
        if (tree->start < at) {
            *below = tree;
            below = &tree->right;
            tree = tree->right;
        } else {
            *rest = tree;
            rest = &tree->left;
            tree = tree->left;
        }
    }
    *below = *rest = NULL;
}

/* Every node of `low` comes before every node of `high`. */
ALWAYS_INLINE TreapNode *treap_merge(TreapNode *low, TreapNode *high, TreapVisit *visit, void *context) {
    TreapNode *root = NULL, **link = &root;
    while (low && high) {
        TreapNode *top = low->priority > high->priority ? low : high;
        if (visit) visit(context, top);
        *link = top;
        if (top == low) {
            link = &top->right;
            low = top->right;
        } else {
            link = &top->left;
            high = top->left;
        }
    }
    *link = low ? low : high;
    return root;
}

ALWAYS_INLINE void treap_insert(TreapNode **root, TreapNode *node, TreapVisit *visit, void *context) {
    TreapNode **link = root;
    for (TreapNode *tree; (tree = *link) && tree->priority > node->priority;) {
        if (visit) visit(context, tree);
        link = node->start < tree->start ? &tree->left : &tree->right;
    }
    treap_split(*link, node->start, &node->left, &node->right, visit, context);
    *link = node;
}

/* The rest are for nodes with no summary. This one has a priority that depends on `start` alone. */
ALWAYS_INLINE TreapNode treap_node(size_t start, size_t end) {
    return (TreapNode){
        .start = start, .end = end, .priority = (uint32_t)(scatter(scatter(start) >> 32) >> 32)};
}

/* A node that overlaps these positions, or NULL. */
ALWAYS_INLINE TreapNode *treap_find(TreapNode *tree, size_t start, size_t end) {
    while (tree && (tree->end <= start || end <= tree->start))
        tree = start < tree->start ? tree->left : tree->right;
    return tree;
}

ALWAYS_INLINE void treap_remove(TreapNode **root, const TreapNode *node) {
    TreapNode **link = root;
    while (*link != node) link = node->start < (*link)->start ? &(*link)->left : &(*link)->right;
    *link = treap_merge(node->left, node->right, NULL, NULL);
}

#endif
