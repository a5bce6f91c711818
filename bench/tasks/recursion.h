// The searches for a C++ runtime with task groups. A Group has spawn(closure) and wait().
#ifndef BENCH_RECURSION_H
#define BENCH_RECURSION_H

#include "work.h"

template <typename Group> static long fib(int n) {
    if (n < 2) return n;
    long a = 0;
    Group group;
    group.spawn([&a, n] { a = fib<Group>(n - 1); });
    const long b = fib<Group>(n - 2);
    group.wait();
    return a + b;
}

// A closure of two pointers fits in a std::function without an allocation.
template <typename Group> static long search(Node node) {
    Node children[MOST_CHILDREN];
    long parts[MOST_CHILDREN];
    const int count = node_children(node, children);
    if (count == 0) return leaf_value(node);
    Group group;
    for (int i = 0; i < count - 1; i++)
        group.spawn([part = &parts[i], child = &children[i]] { *part = search<Group>(*child); });
    parts[count - 1] = search<Group>(children[count - 1]);
    group.wait();
    return sum_of(parts, count);
}

#endif
