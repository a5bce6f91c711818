#include "debug/stall/graph.h"

#include "base/numbers.h"

#include <sys/mman.h>

enum { FIRST_ROOM = 1 << 10, MOST_ROOM = 1 << 28 };
enum { UNSEEN, ON_PATH, DONE };

static uint32_t *bucket_of(const Graph *graph, uintptr_t name) {
    return &graph->buckets[scatter(name) >> 32 & (graph->node_room - 1)];
}

static uint32_t find(const Graph *graph, uintptr_t name) {
    uint32_t node = graph->buckets ? *bucket_of(graph, name) : 0;
    while (node && graph->nodes[node].name != name) node = graph->nodes[node].next_in_bucket;
    return node;
}

/* If there is no more memory, it marks the graph as broken and gives the old memory. */
static void *resize(Graph *graph, void *memory, size_t old_count, size_t count, size_t size) {
    void *resized = MAP_FAILED;
    if (count <= MOST_ROOM && !graph->is_broken)
        resized = memory
                      ? mremap(memory, old_count * size, count * size, MREMAP_MAYMOVE)
                      : mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    graph->is_broken = resized == MAP_FAILED;
    return graph->is_broken ? memory : resized;
}

static void link_in(Graph *graph, uint32_t node) {
    uint32_t *bucket = bucket_of(graph, graph->nodes[node].name);
    graph->nodes[node].next_in_bucket = *bucket;
    *bucket = node;
}

/* The buckets follow the nodes in one mapping, and so start out empty each time that it doubles. */
static void grow_nodes(Graph *graph) {
    const uint32_t room = graph->node_room ? 2 * graph->node_room : FIRST_ROOM;
    graph->nodes = resize(graph, graph->nodes, graph->node_room, room, sizeof(GraphNode) + sizeof(uint32_t));
    if (graph->is_broken) return;
    graph->node_room = room;
    graph->buckets = (uint32_t *)(graph->nodes + room);
    for (uint32_t node = 1; node <= graph->node_count; node++) link_in(graph, node);
}

static uint32_t find_or_add(Graph *graph, uintptr_t name, unsigned kind) {
    const uint32_t found = find(graph, name);
    if (found) return found;
    if (graph->node_count + 1 >= graph->node_room) grow_nodes(graph);
    if (graph->is_broken) return 0;
    graph->nodes[++graph->node_count] = (GraphNode){.name = name, .kind = (uint8_t)kind};
    link_in(graph, graph->node_count);
    return graph->node_count;
}

void graph_add(Graph *graph, uintptr_t name, unsigned kind) {
    graph->current = find_or_add(graph, name, kind);
}

void graph_point_at(Graph *graph, uintptr_t name, unsigned kind) {
    const uint32_t to = find_or_add(graph, name, kind);
    if (graph->edge_count + 1 >= graph->edge_room) {
        const uint32_t room = graph->edge_room ? 2 * graph->edge_room : FIRST_ROOM;
        graph->edges = resize(graph, graph->edges, graph->edge_room, room, sizeof(GraphEdge));
        if (!graph->is_broken) graph->edge_room = room;
    }
    if (graph->is_broken) return;
    GraphNode *from = &graph->nodes[graph->current];
    graph->edges[++graph->edge_count] = (GraphEdge){to, from->next_edge};
    from->next_edge = graph->edge_count;
}

bool graph_has(const Graph *graph, uintptr_t name) { return find(graph, name); }

void graph_complete(Graph *graph, void (*follow)(Graph *graph, const GraphNode *node)) {
    for (uint32_t node = 1; node <= graph->node_count && !graph->is_broken; node++) {
        const GraphNode copy = graph->nodes[node];
        graph->current = node;
        follow(graph, &copy);
    }
}

/* Depth first, with `before` for a stack. */
static const GraphNode *search_from(Graph *graph, uint32_t at) {
    while (at) {
        GraphNode *node = &graph->nodes[at];
        node->mark = node->next_edge ? ON_PATH : DONE;
        if (node->mark == DONE) {
            at = node->before;
            continue;
        }
        const GraphEdge edge = graph->edges[node->next_edge];
        GraphNode *next = &graph->nodes[edge.to];
        node->next_edge = edge.next;
        if (next->mark == DONE) continue;
        next->before = next->mark == ON_PATH ? 0 : at;
        if (next->mark == ON_PATH) return node;
        at = edge.to;
    }
    return NULL;
}

const GraphNode *graph_find_cycle(Graph *graph) {
    const GraphNode *found = NULL;
    for (uint32_t node = 1; node <= graph->node_count && !found && !graph->is_broken; node++)
        if (graph->nodes[node].mark == UNSEEN) found = search_from(graph, node);
    return found;
}

const GraphNode *graph_cycle_before(const Graph *graph, const GraphNode *node) {
    return node->before ? &graph->nodes[node->before] : NULL;
}

void graph_free(Graph *graph) {
    if (graph->nodes) munmap(graph->nodes, graph->node_room * (sizeof(GraphNode) + sizeof(uint32_t)));
    if (graph->edges) munmap(graph->edges, graph->edge_room * sizeof(GraphEdge));
}
