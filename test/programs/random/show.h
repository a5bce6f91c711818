/* Prints a random program on standard error, for whoever has to find out why it went wrong. */
#ifndef RANDOM_SHOW_H
#define RANDOM_SHOW_H

#include "plan.h"

#include <stdio.h>

static void show_node(const Node *node, int depth) {
    static const char *const gears[SHAPES] = {
        "read_both", "write_one", "update",    "update_both", "commute_one", "commute_both", "add",
        "toggle",    "pass_one",  "pass_both", "write_each",  "update_each", "add_each"};
    static const char *const verbs[] = {"par goto", "goto", "join goto"};
    static const char *const sources[SOURCES] = {"a", "b", "temporary"};
    static const char *const places[] = {"", " on(CPU)", " on(worker)", " on(BLOCKING)", " on(GPU)"};
    fprintf(stderr, "%3d %*s%s %s(%s[%zu:%zu], %s[%zu:%zu])%s%s%s%s\n", node->id, 4 * depth, "",
            verbs[node->verb], gears[node->shape], sources[node->a.source], node->a.first, node->a.count,
            sources[node->b.source], node->b.first, node->b.count, places[node->where],
            node->priority ? " priority" : "", node->follows_sibling ? " after(sibling)" : "",
            node->waits ? ", which waits" : "");
    for (const Node *child = node->first_child; child; child = child->sibling) show_node(child, depth + 1);
    if (node->next) show_node(node->next, depth + 1);
}

#endif
