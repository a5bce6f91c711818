#include "serial.h"

#include "harness.h"

#include <stdlib.h>

enum { CELLS_PER_CACHE_LINE = 8, SAMPLE_ROUNDS = 500000, SAMPLE_TRIES = 3, ROUNDS_PER_LOOP_STEP = 8 };

Graph graph_make(Shape shape, size_t rows, size_t columns, uint32_t rounds, bool is_fresh) {
    Graph graph = {.shape = shape, .rows = rows, .columns = columns, .rounds = rounds};
    graph.row_mask = shape == CHAIN ? 0 : shape == STENCIL && !is_fresh ? 1 : SIZE_MAX;
    graph.cell_count = (graph.row_mask < rows ? graph.row_mask + 1 : rows) * columns;
    /* A stencil's neighbours are written at the same moment, so they must not share a line. */
    graph.stride = shape == STENCIL ? CELLS_PER_CACHE_LINE : 1;
    graph.memory = allocate_warm(graph.cell_count * graph.stride * sizeof *graph.memory);
    return graph;
}

void graph_check(const Graph *graph) {
    const Graph twin = graph_make(graph->shape, graph->rows, graph->columns, graph->rounds, false);
    for (size_t row = 0; row < twin.rows; row++)
        for (size_t column = 0; column < twin.columns; column++) {
            const Task task = task_at(&twin, row, column);
            *cell_address(&twin, task.output) = spin_shortcut(task_seed(&twin, &task), twin.rounds);
        }
    for (size_t column = 0, last = twin.rows - 1; column < twin.columns; column++)
        if (*cell_address(graph, cell_number(graph, last, column)) !=
            *cell_address(&twin, cell_number(&twin, last, column)))
            fail("column %zu differs from the serial twin's", column);
    free(twin.memory);
}

static double time_first_tasks(const Graph *graph, size_t count) {
    const double start = seconds_now();
    for (size_t row = 0, done = 0; done < count; row++)
        for (size_t column = 0; column < graph->columns && done < count; column++, done++)
            run_task_at(graph, row, column);
    return seconds_now() - start;
}

double serial_task_seconds(const Graph *graph) {
    const size_t count = 1 + SAMPLE_ROUNDS / ((size_t)graph->rounds + ROUNDS_PER_LOOP_STEP);
    const Graph twin =
        graph_make(graph->shape, 1 + count / graph->columns, graph->columns, graph->rounds, false);
    /* The fastest try: a disturbed twin would flatter the contestant. */
    double best = time_first_tasks(&twin, count);
    for (int i = 1; i < SAMPLE_TRIES; i++) {
        const double seconds = time_first_tasks(&twin, count);
        if (seconds < best) best = seconds;
    }
    free(twin.memory);
    return best / (double)count;
}

long serial_fib(int n) { return n < 2 ? n : serial_fib(n - 1) + serial_fib(n - 2); }

long serial_search(Node node, size_t *visited) {
    Node children[MOST_CHILDREN];
    const int count = node_children(node, children);
    long sum = count ? 0 : leaf_value(node);
    for (int i = 0; i < count; i++) sum += serial_search(children[i], visited);
    ++*visited;
    return sum;
}
