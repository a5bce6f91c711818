// The task benchmarks in Taskflow 4. style=static builds the whole graph and then runs it; style=async
// runs tasks while one worker is still adding them. Searches always use task groups.
#include "contest.h"
#include "recursion.h"

#include <bit>
#include <memory>
#include <taskflow/taskflow.hpp>
#include <vector>

namespace {

std::unique_ptr<tf::Executor> executor;
std::unique_ptr<tf::Taskflow> static_graph;
bool uses_async;

void start(int workers) {
    const char *const styles[] = {"static", "async", nullptr};
    uses_async = option_choice("style", styles) == 1;
    executor = std::make_unique<tf::Executor>(workers);
}

void run_static(const Graph *graph) {
    static_graph = std::make_unique<tf::Taskflow>();
    std::vector<tf::Task> made;
    made.reserve(graph->rows * graph->columns);
    for (uint32_t row = 0; row < graph->rows; row++)
        for (uint32_t column = 0; column < graph->columns; column++) {
            const Task task = task_at(graph, row, column);
            made.push_back(static_graph->emplace([=] { run_task_at(graph, row, column); }));
            for (int i = 0; i < task.predecessor_count; i++) made[task.predecessors[i]].precede(made.back());
        }
    executor->run(*static_graph).wait();
}

void add_independent(const Graph *graph) {
    for (size_t column = 0; column < graph->columns; column++)
        executor->silent_async([=] { run_task_at(graph, 0, column); });
}

// Only the latest two rows' handles are held, so that finished tasks can be freed and reused.
void add_dependent(const Graph *graph) {
    std::vector<tf::AsyncTask> recent(std::bit_ceil(2 * graph->columns));
    const size_t mask = recent.size() - 1;
    for (uint32_t row = 0; row < graph->rows; row++)
        for (uint32_t column = 0; column < graph->columns; column++) {
            const Task task = task_at(graph, row, column);
            const auto add = [&](auto &...earlier) {
                recent[(row * graph->columns + column) & mask] =
                    executor->silent_dependent_async([=] { run_task_at(graph, row, column); }, earlier...);
            };
            tf::AsyncTask &a = recent[task.predecessors[0] & mask], &b = recent[task.predecessors[1] & mask],
                          &c = recent[task.predecessors[2] & mask];
            switch (task.predecessor_count) {
            case 0: add(); break;
            case 1: add(a); break;
            case 2: add(a, b); break;
            default: add(a, b, c);
            }
        }
}

void run_async(const Graph *graph) {
    executor->silent_async([=] { (graph->shape == INDEPENDENT ? add_independent : add_dependent)(graph); });
    executor->wait_for_all();
}

void run_graph(const Graph *graph) { (uses_async ? run_async : run_static)(graph); }

void drop_graph() { static_graph.reset(); }

struct Group {
    tf::TaskGroup tasks = executor->task_group();
    template <typename Closure> void spawn(Closure closure) { tasks.silent_async(std::move(closure)); }
    void wait() { tasks.corun(); }
};

long run_fib(int n) {
    return executor->async([n] { return fib<Group>(n); }).get();
}

long run_search(Node root) {
    return executor->async([root] { return search<Group>(root); }).get();
}

void stop() { executor.reset(); }

} // namespace

int main(int argc, char **argv) {
    const Contestant taskflow = {start, run_graph, drop_graph, run_fib, run_search, stop};
    return contest_main(argc, argv, &taskflow);
}
