#include "remote/wire/settings.h"

#include "base/environment.h"
#include "base/numbers.h"
#include "remote/wire/link.h"

enum { USUAL_WINDOW = 64 << 20, LEAST_WINDOW = 4096, LEAST_PIECE = 64, MOST_PIECE = 1 << 30 };

typedef struct SettingsResult {
    JobSettings settings;
    char error[ENVIRONMENT_ERROR_BYTES];
} SettingsResult;

static void read_here(SettingsResult *reading) {
    static const SizeRange window = {LEAST_WINDOW, PTRDIFF_MAX, "of 4K or more, such as 64M"};
    static const SizeRange piece = {LEAST_PIECE, MOST_PIECE, "from 64 to 1G"};
    *reading =
        (SettingsResult){.settings = {USUAL_WINDOW, MOST_PIECE, environment_text("GEARS_TRACE") != NULL}};
    Text error = TEXT_IN(reading->error);
    if (environment_size("GEARS_MPI_WINDOW", window, &reading->settings.window, &error))
        environment_size("GEARS_MPI_PIECE", piece, &reading->settings.piece, &error);
}

Failure *job_settings_agree(int rank_count, JobSettings *settings) {
    static SettingsResult reading;
    read_here(&reading);
    link_broadcast_blocking(&reading, sizeof reading);
    *settings = reading.settings;
    if (rank_count > 1) settings->window /= (size_t)rank_count - 1;
    settings->window = larger(settings->window, LEAST_WINDOW);
    return *reading.error ? failure_new(GEARS_MISUSE, NULL, "%s", reading.error) : NULL;
}
