/* A trace in memory. Times are nanoseconds; once it is linked, they count from its first slice. */
#ifndef GEARS_TRACE_MODEL_H
#define GEARS_TRACE_MODEL_H

#include "base/block.h"
#include "common.h"
#include "trace/format.h"

#include <stdio.h>

enum { MOST_SLICE_NESTING = 1000, MOST_ARROWS = 64 /* that are derived for one slice */ };
#define LONGEST_TRACE 8.64e15 /* 100 days, so that the page can hold a time exactly */

/* A row of the table: one gear on one kind of place. */
typedef enum Place {
    PLACE_CPU,
    PLACE_DEVICE,
    PLACE_TRANSFER,
    PLACE_RUNTIME,
    PLACE_PAUSE,
    PLACE_PROGRAM
} Place;
extern const char *const place_names[];

typedef struct Group {
    uint32_t name, site; /* texts; 0 is the empty one */
    Place place;
    uint64_t runs, failures;
    double total, longest, critical;
} Group;

typedef struct Slice {
    int64_t start, end;
    int64_t own; /* less the slices within it */
    uint32_t lane, group;
    uint32_t outer;  /* the slice that it lies in, or NONE */
    uint32_t remark; /* 1 + its index, or 0 */
    uint16_t level;  /* how many it lies in */
    uint8_t kind;
    bool is_critical;
} Slice;

/* The arguments that only a few slices have. */
typedef struct Remark {
    uint32_t failure, subject;   /* texts */
    int64_t bytes, first, count; /* the last two are a chunk's indices */
    bool is_unfinished;
} Remark;

typedef struct Moment {
    int64_t time;
    uint32_t lane;
    uint32_t slice; /* once linked */
} Moment;

typedef struct Arrow {
    Moment from, to;
    int64_t work_before; /* of its source's own time */
    uint32_t key;        /* a text, for a put */
    uint8_t kind;
    bool is_critical, is_derived;
    bool is_from_ancestor; /* it says only who wrote the data, and is left out of the figures */
} Arrow;

/* Those from FACT_PUT on hold from their own moment, and the others from the start of their slice. */
typedef enum FactKind {
    FACT_AT,
    FACT_JOINS,
    FACT_TASK,
    FACT_CALL,
    FACT_USE,
    FACT_AFTER,
    FACT_TAKE,
    FACT_PEEK,
    FACT_PUT,
    FACT_RELEASE,
    FACT_END
} FactKind;

/* Something that the runtime has written for arrows to be derived from. */
typedef struct Fact {
    Moment moment;
    int64_t value; /* a use's position, a key's hash, or the time from `moment` to an "at" */
    int64_t bytes; /* of a use */
    Pitch pitch;
    uint32_t subject; /* the number of its task, call or data gear */
    uint32_t next;    /* of the same slice */
    uint8_t kind, sharing;
} Fact;

/* An end of an arrow whose other end did not stand next to it. */
typedef struct Half {
    Moment moment;
    uint64_t id;
    uint8_t kind;
    bool is_start;
} Half;

typedef struct Put {
    Moment moment;
    uint32_t key;
} Put;

typedef struct Lane {
    int64_t tid;
    uint32_t process, name;
    uint32_t first_slice, end_slice;
    uint32_t last_found; /* 1 + the slice that the last search found */
    double busy;
} Lane;

typedef struct Process {
    int64_t pid;
    uint32_t name, input;
    uint32_t workers;
} Process;

typedef struct Input {
    const char *path;
    int64_t origin, shift; /* the first on rank 0's clock; the second is added to its times */
    bool has_origin;
} Input;

typedef struct Step {
    uint32_t slice;
    int64_t end, work; /* the path leaves the slice at `end` */
} Step;

typedef struct Summary {
    double wall, work, span, idle, worker_time;
    double bytes_up, bytes_down, bytes_between_ranks;
    uint64_t runs, workers;
} Summary;

typedef struct Trace {
    Dictionary texts;
    LIST(Input) inputs;
    LIST(Process) processes;
    LIST(Lane) lanes; /* once linked, by process and tid */
    LIST(Group) groups;
    LIST(Slice) slices; /* once linked, by lane and start */
    LIST(Remark) remarks;
    LIST(Arrow) arrows; /* once measured, by target */
    LIST(Half) halves;
    LIST(Put) puts;
    LIST(Fact) facts; /* until it is linked */
    uint32_t subject_count;
    LIST(uint32_t) warnings; /* texts */
    LIST(Step) path;
    uint32_t *first_arrow;   /* to each slice, and one more */
    int64_t *nested_through; /* while it is linked: for a slice in another, the time of those in that other up
                                to its end */
    int64_t start;           /* of the first slice, on the inputs' common clock */
    uint64_t last_arrow_id;
    Summary summary;
} Trace;

static inline const char *text_of(const Trace *trace, uint32_t text) {
    return dictionary_key(&trace->texts, text);
}

static inline const Remark *remark_of(const Trace *trace, const Slice *slice) {
    static const Remark nothing;
    return slice->remark ? &trace->remarks.items[slice->remark - 1] : &nothing;
}

static inline bool lane_is_worker(const Lane *lane) { return lane->tid > 0 && lane->tid < LANE_THREADS; }

/* For stderr and for the page. */
__attribute__((format(printf, 2, 3))) void trace_warn(Trace *trace, const char *format, ...);

/* The stages, in order. */
void trace_read(Trace *trace, char *const *paths, size_t count);
void trace_link(Trace *trace);
void trace_measure(Trace *trace);

/* Parts of linking. The first finds an arrow's slices from its moments, and gives false if one has none. */
bool trace_bind_arrow(const Trace *trace, Arrow *arrow);
void trace_derive(Trace *trace);

void write_table(const Trace *trace, FILE *out);
void write_graph(const Trace *trace, uint32_t most_tasks, FILE *out);
void write_page(const Trace *trace, FILE *out);
void write_merged(const Trace *trace, FILE *out); /* before trace_measure; it reads the inputs again */

/* The groups' numbers, by falling total time. The caller frees them. */
uint32_t *groups_by_time(const Trace *trace);

#endif
