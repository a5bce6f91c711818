/* Draws a random program, as a tree of nodes, for random_programs.gear to run. */
#ifndef RANDOM_PLAN_H
#define RANDOM_PLAN_H

#include "../../lib/random.h"

#include <stdbool.h>
#include <string.h>

typedef uint64_t Word;

enum { MOST_NODES = 120, MOST_WORDS = 48, MOST_DEPTH = 5 };

/* Every gear has two data parameters, a and b. A shape is one choice of their modes. */
typedef enum Shape {
    READ,         /* in, in */
    WRITE,        /* out, in */
    UPDATE,       /* inout, in */
    UPDATE_BOTH,  /* inout, inout */
    COMMUTE,      /* commute, in */
    COMMUTE_BOTH, /* commute, commute */
    ADD,          /* reduce(+), in */
    TOGGLE,       /* reduce(^), in */
    PASS,         /* pass inout, in */
    PASS_BOTH,    /* pass inout, pass inout */
    WRITE_EACH,   /* as WRITE, UPDATE and ADD, but iterated, and able to run on the GPU */
    UPDATE_EACH,
    ADD_EACH,
    SHAPES
} Shape;

/* What a mode lets a gear do, and so what it may hand on. */
typedef enum Right { READS, WRITES, COMMUTES, ADDS, TOGGLES } Right;

static const Right rights[SHAPES][2] = {[READ] = {READS, READS},        [WRITE] = {WRITES, READS},
                                        [UPDATE] = {WRITES, READS},     [UPDATE_BOTH] = {WRITES, WRITES},
                                        [COMMUTE] = {COMMUTES, READS},  [COMMUTE_BOTH] = {COMMUTES, COMMUTES},
                                        [ADD] = {ADDS, READS},          [TOGGLE] = {TOGGLES, READS},
                                        [PASS] = {WRITES, READS},       [PASS_BOTH] = {WRITES, WRITES},
                                        [WRITE_EACH] = {WRITES, READS}, [UPDATE_EACH] = {WRITES, READS},
                                        [ADD_EACH] = {ADDS, READS}};

typedef enum Source { FROM_A, FROM_B, FROM_TEMPORARY, SOURCES } Source;
typedef enum Verb { PAR_GOTO, GOTO, JOIN_GOTO } Verb;
typedef enum Where { ANYWHERE, ON_CPU, PINNED, BLOCKING, ON_GPU } Where;

typedef struct Section {
    Source source;
    size_t first, count;
    size_t address; /* in an imagined memory, to tell which sections overlap */
} Section;

typedef struct Node {
    int id;
    Shape shape;
    Verb verb;
    Section a, b;
    bool is_by_name;  /* a and b are sections of the parent's parameters a and b, and there are no clauses */
    bool has_clauses; /* where, priority and follows_sibling count */
    Where where;
    int priority;
    bool follows_sibling;
    bool waits; /* calls gears_wait after its par gotos, and then works again */
    unsigned cost;
    size_t temporary_count;
    struct Node *first_child, *sibling, *next; /* `next` is the target of its goto or join goto */
} Node;

typedef struct Plan {
    uint64_t seed, state;
    unsigned shapes, most_cost; /* they vary by program, so that some programs are all alike, or all cheap */
    bool uses_gpu, uses_clauses, uses_waits, uses_sections;
    int node_count;
    Node nodes[MOST_NODES];
} Plan;

static unsigned below(Plan *plan, size_t limit) { return (unsigned)random_below(&plan->state, limit); }

static bool one_in(Plan *plan, unsigned odds) { return below(plan, odds) == 0; }

static bool is_iterated(Shape shape) { return shape >= WRITE_EACH; }

static bool overlap(Section a, Section b) {
    return a.address < b.address + b.count && b.address < a.address + a.count;
}

static Section source_of(const Node *parent, Source source) {
    if (source != FROM_TEMPORARY) return source == FROM_A ? parent->a : parent->b;
    return (Section){.count = parent->temporary_count, .address = (size_t)(parent->id + 2) * MOST_WORDS};
}

static Section draw_section(Plan *plan, const Node *parent, Source source) {
    const Section whole = source_of(parent, source);
    size_t first = 0, count = whole.count;
    if (plan->uses_sections && count && !one_in(plan, 4)) {
        first = below(plan, count);
        count = one_in(plan, 30) ? 0 : 1 + below(plan, count - first);
    }
    return (Section){source, first, count, whole.address + first};
}

/* Whatever descends from a commute must still commute with its neighbours, so it only adds. */
static bool may_hand_on(const Node *parent, Source source, Right wanted) {
    if (source == FROM_TEMPORARY) return parent->temporary_count > 0;
    const Right held = rights[parent->shape][source];
    return held == WRITES || held == wanted || (held == COMMUTES && wanted == ADDS);
}

static bool is_legal(const Node *parent, const Node *child) {
    const Right *wanted = rights[child->shape];
    const bool is_ambiguous = parent->a.address == parent->b.address && parent->a.count != parent->b.count;
    const bool must_be_apart = is_iterated(child->shape) || wanted[0] == ADDS || wanted[0] == TOGGLES;
    return may_hand_on(parent, child->a.source, wanted[0]) &&
           may_hand_on(parent, child->b.source, wanted[1]) && (child->is_by_name || !is_ambiguous) &&
           !(must_be_apart && overlap(child->a, child->b));
}

static void draw_clauses(Plan *plan, Node *node) {
    const bool may_use_gpu = plan->uses_gpu && is_iterated(node->shape);
    node->has_clauses = is_iterated(node->shape) || (plan->uses_clauses && one_in(plan, 3));
    if (!node->has_clauses) return;
    node->where = may_use_gpu && !one_in(plan, 3) ? ON_GPU
                  : plan->uses_clauses            ? below(plan, ON_GPU)
                                                  : ON_CPU;
    node->priority = plan->uses_clauses && one_in(plan, 3) ? (int)below(plan, 5) - 2 : 0;
    node->follows_sibling = plan->uses_clauses && one_in(plan, 3);
}

static void draw_family(Plan *plan, Node *parent, int depth);

/* NULL if the plan is full, or no legal child turned up. */
static Node *draw_child(Plan *plan, const Node *parent, Verb verb, int depth) {
    for (int attempt = 0; attempt < 40 && plan->node_count < MOST_NODES; attempt++) {
        Node child = {.id = plan->node_count, .shape = below(plan, SHAPES), .verb = verb};
        if (!(plan->shapes >> child.shape & 1)) continue;
        draw_clauses(plan, &child);
        child.is_by_name = !child.has_clauses && one_in(plan, 3);
        child.a = draw_section(plan, parent, child.is_by_name ? FROM_A : below(plan, SOURCES));
        child.b = draw_section(plan, parent, child.is_by_name ? FROM_B : below(plan, SOURCES));
        if (!is_legal(parent, &child)) continue;
        child.cost = one_in(plan, 3) ? below(plan, plan->most_cost + 1) : 0;
        Node *node = &plan->nodes[plan->node_count++];
        *node = child;
        if (!is_iterated(node->shape) && node->a.count && node->b.count && depth < MOST_DEPTH &&
            one_in(plan, 2))
            draw_family(plan, node, depth + 1);
        return node;
    }
    return NULL;
}

static void draw_family(Plan *plan, Node *parent, int depth) {
    parent->temporary_count = one_in(plan, 3) ? 1 + below(plan, MOST_WORDS) : 0;
    parent->waits = plan->uses_waits && one_in(plan, 3);
    Node **link = &parent->first_child;
    for (unsigned left = depth ? below(plan, 5) : 2 + below(plan, 30); left; left--)
        if ((*link = draw_child(plan, parent, PAR_GOTO, depth))) link = &(*link)->sibling;
    if (one_in(plan, 2)) parent->next = draw_child(plan, parent, one_in(plan, 3) ? JOIN_GOTO : GOTO, depth);
}

/* The root is node 0. Its a and b are two whole data gears. */
static void draw_plan(Plan *plan, uint64_t seed) {
    plan->seed = seed;
    plan->state = scrambled(seed);
    plan->shapes = one_in(plan, 2) ? ~0U : below(plan, 1U << SHAPES) | 1U << UPDATE;
    plan->most_cost = one_in(plan, 2) ? 0 : 3000;
    plan->uses_gpu = one_in(plan, 12);
    plan->uses_clauses = one_in(plan, 3);
    plan->uses_waits = one_in(plan, 3);
    plan->uses_sections = !one_in(plan, 4);
    plan->node_count = 1;
    plan->nodes[0] = (Node){.shape = UPDATE_BOTH, .b = {FROM_B, .address = MOST_WORDS}};
    plan->nodes[0].a.count = 1 + below(plan, MOST_WORDS);
    plan->nodes[0].b.count = 1 + below(plan, MOST_WORDS);
    draw_family(plan, &plan->nodes[0], 0);
}

#endif
