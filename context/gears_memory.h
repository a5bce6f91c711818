/* Any memory as an argument, for generated code. Programs do not call it themselves.
 * *Plain memory* is in no data gear: locals, globals, and what malloc gives. */
#ifndef GEARS_ANY_MEMORY_H
#define GEARS_ANY_MEMORY_H

#include "gears_context.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GEARS_ANY_MEMORY = 1 << 30,
    GEARS_MAY_BE_UNHELD = 1 << 29, /* with it: what the caller may not hand on counts as plain memory */
    GEARS_UNKNOWN_BYTES = GEARS_MAY_BE_UNHELD - 1,
    GEARS_LEASE_CLAIMED =
        1 << 15 /* of a watched local: its end, and no earlier return, waits for its claims */
};

/* The `parameter` of an argument whose address may be inside a data gear, or in plain memory. It has the size
 * of the variable that is there, if that is known. A GEARS_WHOLE then has a section too, in case it is no
 * data gear. */
static __inline__ unsigned gears_any_memory(size_t variable_bytes) {
    return GEARS_ANY_MEMORY |
           (variable_bytes < GEARS_UNKNOWN_BYTES ? (unsigned)variable_bytes : (unsigned)GEARS_UNKNOWN_BYTES);
}

/* Makes an object a section of what it is reached through: one element of that, or else so many bytes. */
static __inline__ void gears_set_part(gears_argument *argument, size_t base, size_t address, size_t bytes,
                                      int is_element) {
    argument->element_size = is_element && bytes ? bytes : 1;
    argument->first = (size_t)((long)(address - base) / (long)argument->element_size);
    argument->count = bytes / argument->element_size;
}

/* It grows with each claim on plain memory, and each local that may have one. A function that may make one
 * keeps its value on entry as a mark.
 */
GEARS_API extern __thread size_t gears_plain_claims __attribute__((tls_model("initial-exec")));

/* These wait for claims on plain memory: those made since a mark, all before a goto, and those on what malloc
 * gave, which is returned. If the memory may have a reader afterwards, poison fails the gear as at a touch.
 */
GEARS_API void gears_end_claims_since(size_t mark, int has_reader);
GEARS_API void gears_end_all_claims(void);
GEARS_API void *gears_end_claims_on(void *memory, int has_reader, const gears_site *site);

/* The cleanups of a mark. */
static __inline__ void gears_leave_function(const size_t *mark) {
    if (*mark != gears_plain_claims) gears_end_claims_since(*mark, 1);
}
static __inline__ void gears_leave_gear(const size_t *mark) {
    if (*mark != gears_plain_claims) gears_end_claims_since(*mark, 0);
}

#ifdef __cplusplus
}
#endif

#endif
