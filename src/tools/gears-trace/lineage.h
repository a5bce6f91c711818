/* The slices in the order in which they began, and as a tree: who started whom, and what went on as what. */
#ifndef GEARS_TRACE_LINEAGE_H
#define GEARS_TRACE_LINEAGE_H

#include "model.h"

/* How a slice follows its parent. A part is the next slice of the same gear or call. */
typedef enum Relation { RELATION_NONE, RELATION_CHILD, RELATION_GOTO, RELATION_PART } Relation;

/* A slice's node. Slices, arrows and facts are given by index, or NONE. */
typedef struct Relative {
    int64_t depth;       /* the most work on any path to its start, once its arrows are derived */
    uint32_t parent;     /* which comes before it in the order */
    uint32_t origin;     /* the arrow to it that the runtime wrote */
    uint32_t first_fact; /* of those that hold at its start */
    uint32_t next_part, last_part;
    uint32_t first, count; /* it and its descendants, in `preorder` */
    uint32_t receipt;      /* the message that ended its remote call */
    uint32_t mark;         /* see sources_tidy */
    uint8_t relation;      /* a Relation */
    uint8_t joins;         /* RELATION_PART after a gears_wait, RELATION_GOTO after a join goto, or 0 */
    bool goes_on;          /* it is not the last slice of its task */
    bool has_child, is_joined;
} Relative;

/* The start of a slice, or a fact that holds from a later moment in it. */
typedef struct Happening {
    int64_t time;
    uint32_t slice, fact;
} Happening;

typedef struct Lineage {
    Trace *trace;
    Relative *of; /* each slice */
    uint32_t *preorder;
    LIST(Happening) order;
    uint32_t marks;
} Lineage;

/* Where a derived arrow starts. */
typedef struct Source {
    uint32_t slice;
    uint32_t put; /* the fact, if `kind` is ARROW_PUT */
    uint8_t kind;
    bool is_user; /* of a data gear. The arrow starts at the last part of it that came before the target. */
} Source;

typedef LIST(Source) Sources;

/* It also marks the data arrows that come from ancestors. A gear writes what it hands on before its par goto,
 * so its descendants do not wait for its end. */
Lineage lineage_new(Trace *trace);
void lineage_free(Lineage *lineage);

/* Adds the last slices of a task and of those of its descendants that it has not joined itself. */
void lineage_add_ends(const Lineage *lineage, uint32_t task, ArrowKind kind, Sources *found);

/* The same for the children that a join goto or a gears_wait before `slice` waited for. */
void lineage_join(Lineage *lineage, uint32_t slice, Sources *found);

/* The arrow from a source, with its slices and its work. */
Arrow source_arrow(const Lineage *lineage, Source source, uint32_t target);

/* The work on the longest path that ends with this arrow. */
int64_t arrow_depth(const Lineage *lineage, const Arrow *arrow);

/* Drops repeats among the sources from index `from` on. Of more than `most`, it keeps the first ones, the one
 * that ends last, and the deepest, so that the longest path survives. */
void sources_tidy(Lineage *lineage, Sources *sources, uint32_t from, uint32_t most, uint32_t target);

#endif
