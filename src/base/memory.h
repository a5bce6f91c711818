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

/* For mapped memory that holds pointers, where LeakSanitizer would not look. */
void memory_show_to_leak_checker(const void *start, size_t bytes);

bool memory_is_zero(const void *memory, size_t bytes);

#endif
