/* The settings that all ranks must have in common. */
#ifndef GEARS_REMOTE_SETTINGS_H
#define GEARS_REMOTE_SETTINGS_H

#include "context/failure.h"

typedef struct JobSettings {
    size_t window; /* for each sender */
    size_t piece;
    bool is_traced;
} JobSettings;

/* Every rank calls it, and gets what rank 0 has in its environment, or its failure. */
Failure *job_settings_agree(int rank_count, JobSettings *settings);

#endif
