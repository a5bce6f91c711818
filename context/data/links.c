#include "context/data/links.h"

#include "base/numbers.h"
#include "context/data/root.h"

#include <pthread.h>

enum { RECORD_WEIGHT = 256, LEAST_WEIGHT_TO_COLLECT = 4 << 20 };

/* A data gear that has links. */
typedef struct Target {
    TreapNode node; /* its addresses */
    Data *data;     /* NULL once it is forgotten */
    size_t links, links_from_targets;
    uintptr_t last_moved_to;
    struct Target *next, *next_reached;
    bool is_reached;
} Target;

typedef struct Link {
    TreapNode node; /* its slot */
    Target *target;
} Link;

atomic_size_t link_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TreapNode *links, *targets;
static size_t weight, weight_to_collect = LEAST_WEIGHT_TO_COLLECT;
static uint32_t random_priority;
static Target *ended; /* their keep has ended, and their hold is dropped after the lock is */

static void insert(TreapNode **tree, TreapNode *node, uintptr_t first, size_t bytes) {
    random_priority = random_priority * 1664525U + 1013904223U;
    *node = (TreapNode){.start = first, .end = first + bytes, .priority = random_priority};
    treap_insert(tree, node, NULL, NULL);
}

static TreapNode *cut_from(TreapNode **tree, uintptr_t first, size_t bytes) {
    TreapNode *below, *inside, *above;
    treap_split(*tree, first, &below, &inside, NULL, NULL);
    treap_split(inside, first + bytes, &inside, &above, NULL, NULL);
    *tree = treap_merge(below, above, NULL, NULL);
    return inside;
}

typedef void Visit(Local *local, TreapNode *node, void *argument);

/* Visits the nodes that start in a range. A visit may free its node, if the tree is being given up. */
static void each_in(Local *local, TreapNode *tree, Interval range, Visit *visit, void *argument) {
    for (TreapNode *right; tree; tree = right) {
        const uintptr_t start = tree->start;
        right = start < range.end ? tree->right : NULL;
        if (start >= range.first) each_in(local, tree->left, range, visit, argument);
        if (start >= range.first && start < range.end) visit(local, tree, argument);
    }
}

#define EVERY_ADDRESS ((Interval){0, UINTPTR_MAX})

static Interval memory_of(const Target *target) { return (Interval){target->node.start, target->node.end}; }

static Target *find_target(uintptr_t address) {
    TreapNode *tree = targets;
    while (tree && (address < tree->start || address >= tree->end))
        tree = address < tree->start ? tree->left : tree->right;
    return (Target *)tree;
}

/* Returns whether that was the last keep, whose hold the caller must end. */
static bool end_keep(Target *target) {
    cut_from(&targets, target->node.start, 1);
    weight -= RECORD_WEIGHT + target->data->bytes;
    return atomic_fetch_sub(&target->data->keeps, 1) == 1;
}

static void link_new(Local *local, TreapNode **tree, uintptr_t slot, Target *target) {
    Link *link = POOL_NEW(&local->pools, Link);
    link->target = target;
    target->links++;
    link_count++;
    insert(tree, &link->node, slot, sizeof(void *));
}

static void link_free(Local *local, Link *link) {
    Target *target = link->target;
    if (target->last_moved_to == link->node.start) target->last_moved_to = 0;
    POOL_FREE(&local->pools, link);
    link_count--;
    if (--target->links) return;
    if (target->data && end_keep(target)) {
        target->next = ended;
        ended = target;
    } else {
        POOL_FREE(&local->pools, target);
    }
}

static void unlock(Local *local) {
    Target *target = ended;
    ended = NULL;
    pthread_mutex_unlock(&lock);
    for (Target *next; target; target = next) {
        next = target->next;
        root_end_hold(local, target->data);
        POOL_FREE(&local->pools, target);
    }
}

static void move_link(Local *local, TreapNode *node, void *argument) {
    const uintptr_t slot = *(const uintptr_t *)argument;
    Target *target = ((Link *)node)->target;
    const bool is_new = slot && target->data && target->last_moved_to != slot;
    if (is_new) link_new(local, &links, slot, target);
    link_free(local, (Link *)node);
    if (is_new) target->last_moved_to = slot;
}

/* ---- Collecting cycles, by trial deletion ---- */

static void list_target(Local *local, TreapNode *node, void *list) {
    (void)local;
    Target *target = (Target *)node;
    target->links_from_targets = 0;
    target->is_reached = false;
    target->next = *(Target **)list;
    *(Target **)list = target;
}

static void count_link(Local *local, TreapNode *node, void *argument) {
    (void)local, (void)argument;
    ((Link *)node)->target->links_from_targets++;
}

static void reach(Target *target, Target **pending) {
    if (!target->data || target->is_reached) return;
    target->is_reached = true;
    target->next_reached = *pending;
    *pending = target;
}

static void follow_link(Local *local, TreapNode *node, void *pending) {
    (void)local;
    reach(((Link *)node)->target, pending);
}

static bool is_in_use(Local *local, const Target *target) {
    Data *data = target->data;
    return target->links > target->links_from_targets || data->holds > 1 || data->keeps > 1 ||
           !root_is_quiet(local, data, true);
}

/* A task may have handed one on that was looked at, and ended before its own data gear was. */
static bool was_claimed(Local *local, Data *data) {
    RootGuard guard;
    root_lock_one(local, &guard, data);
    const bool is_empty = scope_is_empty(&data->root);
    root_unlock(local, &guard);
    return !is_empty;
}

static void collect(Local *local) {
    Target *all = NULL, *pending = NULL;
    each_in(local, targets, EVERY_ADDRESS, list_target, &all);
    for (Target *target = all; target; target = target->next)
        each_in(local, links, memory_of(target), count_link, NULL);
    for (Target *target = all; target; target = target->next)
        if (is_in_use(local, target)) reach(target, &pending);
    for (Target *target; (target = pending);) {
        pending = target->next_reached;
        each_in(local, links, memory_of(target), follow_link, &pending);
    }
    for (Target *target = all; target; target = target->next)
        if (!target->is_reached && was_claimed(local, target->data)) return;
    TreapNode *garbage = NULL; /* the list runs downward in address */
    for (Target *target = all; target; target = target->next)
        if (!target->is_reached)
            garbage =
                treap_merge(cut_from(&links, target->node.start, target->data->bytes), garbage, NULL, NULL);
    each_in(local, garbage, EVERY_ADDRESS, move_link, &(uintptr_t){0});
}

/* ---- The calls ---- */

static Target *target_new(Local *local, Data *data) {
    Target *target = POOL_NEW(&local->pools, Target);
    *target = (Target){.data = data};
    insert(&targets, &target->node, (uintptr_t)data->memory, larger(data->bytes, 1));
    weight += RECORD_WEIGHT + data->bytes;
    root_keep(data);
    if (!data_end_links) data_end_links = links_end;
    return target;
}

void links_add(Local *local, uintptr_t slot, uintptr_t value, Data *data) {
    if (!data && !links_exist()) return;
    pthread_mutex_lock(&lock);
    Target *target = find_target(data ? (uintptr_t)data->memory : value);
    if (!target && data && !data->keeps) target = target_new(local, data);
    if (target) {
        /* An extra record sends a slab cell the slow way when it is freed, which ends its links. */
        Data *owner = pool_data_cell_at((const void *)slot);
        if (owner) data_extra(owner);
        link_new(local, &links, slot, target);
    }
    if (weight >= weight_to_collect) {
        collect(local);
        weight_to_collect = 2 * weight + LEAST_WEIGHT_TO_COLLECT;
    }
    unlock(local);
}

static void copy_link(Local *local, TreapNode *node, void *copies) {
    link_new(local, copies, node->start, ((Link *)node)->target);
}

void links_copy(Local *local, uintptr_t to, uintptr_t from, size_t bytes) {
    TreapNode *copies = NULL;
    pthread_mutex_lock(&lock);
    each_in(local, links, (Interval){from, from + bytes}, copy_link, &copies);
    pthread_mutex_unlock(&lock);
    links_shift(copies, from + bytes, to - from);
}

TreapNode *links_cut(uintptr_t first, size_t bytes) {
    if (!links_exist()) return NULL;
    pthread_mutex_lock(&lock);
    TreapNode *cut = cut_from(&links, first, bytes);
    pthread_mutex_unlock(&lock);
    return cut;
}

static void shift_link(Local *local, TreapNode *node, void *distance) {
    (void)local;
    insert(&links, node, node->start + *(const uintptr_t *)distance, sizeof(void *));
}

TreapNode *links_shift(TreapNode *cut, uintptr_t end, uintptr_t distance) {
    if (!cut) return NULL;
    TreapNode *shifted = cut_from(&cut, 0, end);
    pthread_mutex_lock(&lock);
    each_in(NULL, shifted, EVERY_ADDRESS, shift_link, &distance);
    pthread_mutex_unlock(&lock);
    return cut;
}

void links_move(Local *local, TreapNode *cut, uintptr_t slot) {
    if (!cut) return;
    pthread_mutex_lock(&lock);
    each_in(local, cut, EVERY_ADDRESS, move_link, &slot);
    unlock(local);
}

bool links_alone_keep(const Data *data) {
    if (data->keeps != 1) return false;
    pthread_mutex_lock(&lock);
    const Target *target = find_target((uintptr_t)data->memory);
    const bool is_linked = target && target->data == data;
    pthread_mutex_unlock(&lock);
    return is_linked;
}

bool links_forget(Local *local, Data *data) {
    pthread_mutex_lock(&lock);
    Target *target = find_target((uintptr_t)data->memory);
    const bool was_linked = target && target->data == data, was_last = was_linked && end_keep(target);
    if (was_linked) target->data = NULL;
    pthread_mutex_unlock(&lock);
    if (was_last) root_end_hold(local, data);
    return was_linked;
}
