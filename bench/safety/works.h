/* The works that only the rows on safety have. Their data gears are made outside any task, so that a timed
 * chain can hand them on without bringing them back from a device. */
#ifndef BENCH_SAFETY_WORKS_H
#define BENCH_SAFETY_WORKS_H

#include <gears.h>
#include <stddef.h>

typedef struct Work {
    const char *name;
    void (*make)(size_t length);
    void (*start_pass)(gears_place place);
    void (*check)(size_t passes); /* and releases the data gears */
} Work;

/* In affine.gear. `length` is a side. */
extern const Work heat_work, sgemm_work;

/* In indirect.gear. */
extern const Work spmv_work, histogram_work, gather_work;

/* In folds.gear. They follow fold=declared|inferred. */
extern const Work sum_work, bins_work;

/* In touch.gear. It follows wait=goto|touch. */
extern const Work loop_work;

#endif
