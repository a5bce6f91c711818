/* What a node of a random program computes, and the serial twin that runs a whole program in plain C. */
#ifndef RANDOM_WORK_H
#define RANDOM_WORK_H

#include "plan.h"

typedef struct Result {
    Word a[MOST_WORDS], b[MOST_WORDS];
    Word seen[MOST_NODES]; /* a digest of all that each node read, so that a stale read shows too */
} Result;

static Word digest(Word sum, const Word *words, size_t count) {
    for (size_t i = 0; i < count; i++) sum = sum * 1000003 + words[i];
    return sum;
}

static void spend(unsigned cost) {
    for (volatile unsigned turn = 0; turn < cost; turn++) continue;
}

static Word word_for(Word key, const Word *b, size_t b_count, size_t i) {
    return key + i + (b_count ? b[i % b_count] : 0);
}

/* One index of an iterated node. */
static void work_at(const Node *node, Word *a, const Word *b, size_t i) {
    const Word word = word_for((Word)node->id, b, node->b.count, i);
    a[i] = node->shape == WRITE_EACH ? word : node->shape == UPDATE_EACH ? a[i] * 3 + word : a[i] + word;
}

static void change(Right right, Word *words, size_t count, Word key) {
    for (size_t i = 0; i < count; i++) {
        if (right == WRITES) words[i] = words[i] * 3 + key + i;
        if (right == COMMUTES || right == ADDS) words[i] += key + i;
        if (right == TOGGLES) words[i] ^= key + i;
    }
}

/* It reads, spends its time, and only then writes, which leaves room for a wrong order to show. */
static void work(const Node *node, Word *a, Word *b, Result *result) {
    const Right *right = rights[node->shape];
    const bool has_a = node->shape != PASS && node->shape != PASS_BOTH, has_b = node->shape != PASS_BOTH;
    Word key = (Word)node->id + 1;
    if (has_a && right[0] <= WRITES && node->shape != WRITE) key = digest(key, a, node->a.count);
    if (has_b && right[1] <= WRITES) key = digest(key, b, node->b.count);
    result->seen[node->id] += key;
    spend(node->cost);
    if (node->shape == WRITE) memset(a, 0, node->a.count * sizeof *a);
    if (has_a) change(right[0], a, node->a.count, scrambled(key));
    if (has_b) change(right[1], b, node->b.count, scrambled(key + 1));
}

static void work_after_wait(const Node *node, Word *a, Word *b, const Word *temporary, Result *result) {
    result->seen[node->id] += digest(0, temporary, node->temporary_count);
    work(node, a, b, result);
}

static void run_serially(const Node *node, Word *a, Word *b, Result *result);

static void run_child_serially(const Node *child, Word *const *sources, Result *result) {
    run_serially(child, sources[child->a.source] + child->a.first, sources[child->b.source] + child->b.first,
                 result);
}

static void run_serially(const Node *node, Word *a, Word *b, Result *result) {
    if (is_iterated(node->shape)) {
        for (size_t i = 0; i < node->a.count; i++) work_at(node, a, b, i);
        return;
    }
    Word temporary[MOST_WORDS] = {0}, *const sources[SOURCES] = {a, b, temporary};
    work(node, a, b, result);
    change(WRITES, temporary, node->temporary_count, (Word)node->id);
    for (const Node *child = node->first_child; child; child = child->sibling)
        run_child_serially(child, sources, result);
    if (node->waits) work_after_wait(node, a, b, temporary, result);
    if (node->next) run_child_serially(node->next, sources, result);
}

#endif
