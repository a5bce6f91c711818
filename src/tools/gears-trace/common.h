/* Errors, memory and units, for all of gears-trace. */
#ifndef GEARS_TRACE_COMMON_H
#define GEARS_TRACE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NONE UINT32_MAX /* as an index */

_Noreturn void end_in_failure(void);
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);

/* These end the program if memory runs out. The first gives zeros. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *make_room(void *items, uint32_t count, size_t size);

/* A list that starts as all zeros, and a new last item of one. */
#define LIST(Type)                                                                                           \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        uint32_t count;                                                                                      \
    }
#define APPEND(list)                                                                                         \
    ((list).items = make_room((list).items, (list).count, sizeof *(list).items),                             \
     &(list).items[(list).count++])

/* As qsort, which may not be given a null pointer. */
void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* The numbers below `count`, as qsort_r sorts them. The caller frees them. */
uint32_t *sorted_indices(uint32_t count, int (*compare)(const void *, const void *, void *), void *argument);
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Numbers the distinct keys that it is given, from 0. All zeros is empty. */
typedef struct Dictionary {
    LIST(struct Entry) entries;
    uint32_t *slots; /* 1 + an entry's number, or 0 */
    size_t slot_count;
} Dictionary;

uint32_t dictionary_number(Dictionary *dictionary, const void *key, size_t bytes);
const char *dictionary_key(const Dictionary *dictionary, uint32_t number); /* with a NUL after it */
void dictionary_free(Dictionary *dictionary);

typedef struct Figure {
    char text[32];
} Figure;

Figure show_time(double nanoseconds);
Figure show_bytes(double bytes);
double percent(double part, double whole);

#endif
