#include "trials.h"

#include "context/data/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char *trial_argument;
atomic_long checks_passed;

void trial_abort(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: not so: %s\nThe latest error: %s\n", file, line, condition, gears_error());
    abort();
}

void require_wait(int status, const char *part) {
    REQUIRE(gears_wait() == status && strstr(gears_error(), part));
}

void require_success(void) { REQUIRE(!gears_wait()); }

void require_nothing_left(void) {
    REQUIRE(!gears_shutdown());
    REQUIRE(!data_live_count());
    /* The trace keeps free cells in caches of its own. */
    REQUIRE(getenv("GEARS_TRACE") || !pool_cells_out());
}

int status_of(int child) {
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *map_pages(size_t pages) {
    FILE *file = fopen(trial_argument, "w");
    REQUIRE(file);
    for (size_t at = 0; at < pages * (size_t)getpagesize(); at++) fputc(1, file);
    REQUIRE(!fclose(file));
    char *bytes = gears_map_file(trial_argument);
    REQUIRE(bytes);
    return bytes;
}
