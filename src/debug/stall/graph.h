/* A directed graph in mapped memory, to look for a cycle in. All zeros is empty. If memory runs out it stops
 * growing, and has no cycle. */
#ifndef GEARS_GRAPH_H
#define GEARS_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nodes and edges are numbered from 1, and 0 is none. */
typedef struct GraphNode {
    uintptr_t name;
    uint32_t next_in_bucket, next_edge, before;
    uint8_t kind, mark;
} GraphNode;

typedef struct GraphEdge {
    uint32_t to, next;
} GraphEdge;

typedef struct Graph {
    GraphNode *nodes;
    GraphEdge *edges;
    uint32_t *buckets;
    uint32_t node_count, edge_count, node_room, edge_room;
    uint32_t current; /* where new edges start */
    bool is_broken;
} Graph;

/* Adds the node unless it is there, and makes it the current one. */
void graph_add(Graph *graph, uintptr_t name, unsigned kind);

/* Adds the node unless it is there, and an edge to it from the current one. */
void graph_point_at(Graph *graph, uintptr_t name, unsigned kind);

bool graph_has(const Graph *graph, uintptr_t name);

/* Calls `follow` for each node, with a copy of it, also for those that `follow` adds. */
void graph_complete(Graph *graph, void (*follow)(Graph *graph, const GraphNode *node));

/* Once only. Gives a node of a cycle, or NULL; graph_cycle_before walks the rest, against the edges. */
const GraphNode *graph_find_cycle(Graph *graph);
const GraphNode *graph_cycle_before(const Graph *graph, const GraphNode *node);

void graph_free(Graph *graph);

#endif
