// The task benchmarks in oneTBB. style=flow builds a flow graph. style=group uses a task group, which has
// no edges and so serves only independent tasks. Searches always use task groups.
#include "contest.h"
#include "recursion.h"

#include <deque>
#include <memory>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/task_group.h>
#include <vector>

namespace {

using tbb::flow::continue_msg;
using FlowNode = tbb::flow::continue_node<continue_msg>;

struct Flow {
    tbb::flow::graph graph;
    std::deque<FlowNode> nodes;
};

std::unique_ptr<tbb::global_control> thread_limit;
std::unique_ptr<Flow> flow;
bool uses_group;

void start(int workers) {
    const char *const styles[] = {"flow", "group", nullptr};
    uses_group = option_choice("style", styles) == 1;
    thread_limit =
        std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, workers);
}

void run_flow(const Graph *graph) {
    flow = std::make_unique<Flow>();
    std::vector<FlowNode *> roots;
    for (uint32_t row = 0; row < graph->rows; row++)
        for (uint32_t column = 0; column < graph->columns; column++) {
            const Task task = task_at(graph, row, column);
            FlowNode &node = flow->nodes.emplace_back(flow->graph, [=](const continue_msg &) {
                run_task_at(graph, row, column);
                return continue_msg();
            });
            for (int i = 0; i < task.predecessor_count; i++)
                make_edge(flow->nodes[task.predecessors[i]], node);
            if (task.predecessor_count == 0) roots.push_back(&node);
        }
    for (FlowNode *root : roots) root->try_put(continue_msg());
    flow->graph.wait_for_all();
}

void run_group(const Graph *graph) {
    if (graph->shape != INDEPENDENT) fail("a task group has no edges");
    tbb::task_group group;
    for (size_t column = 0; column < graph->columns; column++)
        group.run([=] { run_task_at(graph, 0, column); });
    group.wait();
}

void run_graph(const Graph *graph) { (uses_group ? run_group : run_flow)(graph); }

void drop_graph() { flow.reset(); }

struct Group {
    tbb::task_group tasks;
    template <typename Closure> void spawn(Closure closure) { tasks.run(std::move(closure)); }
    void wait() { tasks.wait(); }
};

void stop() { thread_limit.reset(); }

} // namespace

int main(int argc, char **argv) {
    const Contestant tbb = {start, run_graph, drop_graph, fib<Group>, search<Group>, stop};
    return contest_main(argc, argv, &tbb);
}
