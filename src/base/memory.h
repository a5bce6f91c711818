/* Memory for the runtime's own records: from the C library, or failing that from the reserve. Only if that is
 * spent too does the process end, with a message. Data gears do not come from here. */
#ifndef GEARS_MEMORY_H
#define GEARS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

_Noreturn void memory_exhausted(void);

/* Zero-filled, and aligned for anything declared APART if `bytes` is a multiple of that alignment. */
__attribute__((returns_nonnull)) void *memory_new(size_t bytes);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t bytes);
__attribute__((returns_nonnull)) char *memory_copy_text(const char *text);

/* As memory_new, but NULL in place of ending the process. */
void *memory_try_new(size_t bytes);

/* What those give must never reach `free` or `realloc`. This also takes NULL, and what malloc gives. */
void memory_free(const void *memory);

/* Declares `name`, an array that lasts to the end of its block. It is on the stack unless it is long. */
enum { MOST_SCRATCH_ON_STACK = 64 };
static inline void memory_end_scratch(void *const *memory) {
    if (*memory) memory_free(*memory);
}
// NOLINTBEGIN(bugprone-macro-parentheses): these are a type and names
#define SCRATCH_ARRAY(Type, name, count)                                                                     \
    void *const name##_on_heap __attribute__((cleanup(memory_end_scratch))) =                                \
        (count) > MOST_SCRATCH_ON_STACK ? memory_resize(NULL, (count) * sizeof(Type)) : NULL;                \
    Type name##_on_stack[name##_on_heap ? 1 : (count) + 1], *const name = name##_on_heap ? name##_on_heap    \
                                                                                         : name##_on_stack
// NOLINTEND(bugprone-macro-parentheses)

/* For mapped memory that holds pointers, where LeakSanitizer would not look. */
void memory_show_to_leak_checker(const void *start, size_t bytes);

bool memory_is_zero(const void *memory, size_t bytes);

#endif
