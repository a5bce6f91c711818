/* Reading the GEARS_* variables. One that is unset or empty leaves the value alone. One that makes no sense
 * gives false, and adds to `error` a message that names it. */
#ifndef GEARS_ENVIRONMENT_H
#define GEARS_ENVIRONMENT_H

#include "base/text.h"

#include <stdint.h>

enum { ENVIRONMENT_ERROR_BYTES = 256 };

/* NULL if it is unset or empty. */
const char *environment_text(const char *variable);

bool environment_switch(const char *variable, bool *is_on, Text *error);
bool environment_number(const char *variable, uint64_t least, uint64_t most, uint64_t *number, Text *error);

typedef struct SizeRange {
    size_t least, most;
    const char *in_words; /* follows "must be a size" */
} SizeRange;

/* A size is spelt as 4096, 512M or 1.5GiB. The least is above 0. */
bool environment_size(const char *variable, SizeRange range, size_t *bytes, Text *error);

#endif
