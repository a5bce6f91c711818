/* An edge runs from each thing that has not happened to whatever waits for it. The edges are those of the
 * wait list, and one guess: a task that holds a data gear taken from a key would put it back there. */
#include "debug/stall/wait_cycle.h"

#include "context/deps/commute.h"
#include "context/submit/named.h"
#include "context/submit/task_names.h"
#include "debug/stall/graph.h"

enum { MOST_SHOWN = 12 };

typedef enum NodeKind { KIND_CALL, KIND_BLOCKED, KIND_EVENT, KIND_TASK, KIND_KEY } NodeKind;

static void point_at_event(Graph *graph, const Event *event) {
    if (event) graph_point_at(graph, (uintptr_t)event, KIND_EVENT);
}

static void point_at_task(Graph *graph, const Task *task) {
    if (task) graph_point_at(graph, (uintptr_t)task, KIND_TASK);
}

static void point_at_call(Call *call, void *graph) { graph_point_at(graph, (uintptr_t)call, KIND_CALL); }

static const char *key_lacked_by(const Call *call) {
    const CallExtra *extra = call_extra(call);
    unsigned index = 0;
    return extra && extra->keys ? keys_lacked(extra->keys, &index) : NULL;
}

/* A task that waits for the same key that it took from is reading a stream, and would put nothing back. */
static void point_at_origin(Graph *graph, const Data *data, const char *lacked) {
    const uintptr_t mark = data ? data_taken_from(data) : 0;
    if (mark && (!lacked || mark != key_mark(lacked))) graph_point_at(graph, mark, KIND_KEY);
}

static void follow_call(Graph *graph, const Call *call) {
    for (const Claim *claim = call->claims; claim < call->claims + call->gear->data_count; claim++) {
        point_at_event(graph, claim->done);
        point_at_origin(graph, claim->data, key_lacked_by(call));
    }
    point_at_task(graph, call->finish);
}

static void follow_blocked(Graph *graph, const Blocked *blocked) {
    for (const Frame *frame = blocked->frame; frame; frame = frame->outer) {
        for (uint32_t index = 0; index < frame->hold_count; index++) {
            const Hold *hold = &frame->holds[index];
            point_at_event(graph, hold->is_borrowed ? NULL : hold->done);
            point_at_origin(graph, hold->data, NULL);
        }
        point_at_task(graph, frame->finish);
    }
}

static void follow_event(Graph *graph, const Event *event) {
    for (const Edge *edge = event_first_edge(event); edge; edge = edge->next)
        if (edge_event(edge))
            point_at_event(graph, edge_event(edge));
        else if (edge->call)
            point_at_call(edge->call, graph);
    if (event->kind != EVENT_ACTION) return;
    const Action *action = CONTAINER_OF(event, Action, event);
    point_at_event(graph, action->then);
    if (action->act == call_finish_awaited) point_at_task(graph, action->argument);
    commute_each_in_line(event, point_at_call, graph);
}

/* A join, a handler or a gears_wait is the subject of the Task that it waits for. */
static void follow_task(Graph *graph, const Task *task) {
    point_at_task(graph, task->parent);
    task_each_after(task, point_at_call, graph);
    if (task->on_finish && graph_has(graph, (uintptr_t)task->subject))
        graph_point_at(graph, (uintptr_t)task->subject, KIND_CALL);
}

static void follow(Graph *graph, const GraphNode *node) {
    const void *thing = (const void *)node->name;
    if (node->kind == KIND_CALL && call_is_waiting(thing)) follow_call(graph, thing);
    if (node->kind == KIND_BLOCKED) follow_blocked(graph, thing);
    if (node->kind == KIND_EVENT) follow_event(graph, thing);
    if (node->kind == KIND_TASK) follow_task(graph, thing);
}

static void add_call(Call *call, void *graph) {
    graph_add(graph, (uintptr_t)call, KIND_CALL);
    const char *key = key_lacked_by(call);
    if (!key) return;
    graph_add(graph, key_mark(key), KIND_KEY);
    point_at_call(call, graph);
}

static bool is_task(const GraphNode *node) {
    if (node->kind == KIND_BLOCKED) return ((const Blocked *)node->name)->frame->context.gear;
    return node->kind == KIND_CALL && !(((const Call *)node->name)->gear->traits & GEAR_IS_INTERNAL);
}

static void describe(Text *message, const GraphNode *node) {
    if (node->kind == KIND_BLOCKED) {
        const Blocked *blocked = (const Blocked *)node->name;
        const gears_site *site = wait_report_site(blocked);
        text_add(message, "\n    %s:%d: %s %s", site->file, site->line, blocked->frame->context.gear->name,
                 wait_report_state(blocked));
        return;
    }
    const Call *call = (const Call *)node->name;
    text_add(message, "\n    %s:%d: %s waits for ", call->site->file, call->site->line, call->gear->name);
    wait_report_reason(message, call);
}

static void write_cycle(Text *message, const Graph *graph, const GraphNode *first) {
    size_t length = 0, shown = 0;
    for (const GraphNode *node = first; node; node = graph_cycle_before(graph, node)) length += is_task(node);
    if (length == 1) text_add(message, "\n  A cycle: this task waits for what it holds up itself.");
    if (length > 1)
        text_add(message, "\n  A cycle of %zu tasks: each is held up by the next, and the last by the first.",
                 length);
    for (const GraphNode *node = first; node && shown < MOST_SHOWN; node = graph_cycle_before(graph, node))
        if (is_task(node)) {
            describe(message, node);
            shown++;
        }
    if (length > shown) text_add(message, "\n    and %zu more", length - shown);
}

void wait_cycle_report(Text *message, const Blocked *blocked) {
    Graph graph = {0};
    call_each_waiting(add_call, &graph);
    for (; blocked; blocked = blocked->next) graph_add(&graph, (uintptr_t)blocked, KIND_BLOCKED);
    graph_complete(&graph, follow);
    write_cycle(message, &graph, graph_find_cycle(&graph));
    graph_free(&graph);
}
