/* Memory for data gears under GEARS_CHECK: each has pages of its own, which stay reserved and unreadable for
 * a while after it is freed. */
#ifndef GEARS_QUARANTINE_H
#define GEARS_QUARANTINE_H

#include "context/data/data.h"
#include "debug/system/pages.h"

typedef struct FreedData {
    Pages pages;
    size_t bytes;
    gears_type type;
} FreedData;

void quarantine_begin(void);

/* NULL unless the address is in a freed data gear. Under the records' lock. */
const FreedData *quarantine_find(uintptr_t address);

#endif
