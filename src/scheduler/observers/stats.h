/* GEARS_STATS: counts each gear's runs and time, and prints them at exit. Thread-safe. */
#ifndef GEARS_STATS_H
#define GEARS_STATS_H

#include "base/text.h"
#include "context/task/observer.h"

/* Reads the variable. Returns false, with a message, if its value is wrong. */
bool stats_configure(Text *error);

/* NULL unless the variable is set. */
const Observer *stats_observer(void);

void stats_add_steals(size_t steals);

/* Prints nothing unless the variable is set. */
void stats_print(void);

#endif
