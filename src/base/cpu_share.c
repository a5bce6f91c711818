#include "base/cpu_share.h"

#include "base/memory.h"

#include <stdbool.h>

static bool has_priority(const cpu_set_t *masks, const int *shares, int process, int other) {
    if (shares[process] != shares[other]) return shares[process] < shares[other];
    return CPU_COUNT(&masks[process]) < CPU_COUNT(&masks[other]);
}

/* Each CPU goes to whoever may use it and has the fewest so far, or else the fewest to choose from. */
static void deal(const cpu_set_t *masks, int count, int *shares) {
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int taker = -1;
        for (int process = 0; process < count; process++)
            if (CPU_ISSET(cpu, &masks[process]) && (taker < 0 || has_priority(masks, shares, process, taker)))
                taker = process;
        if (taker >= 0) shares[taker]++;
    }
}

int cpu_share(const cpu_set_t *masks, int count, int index, int quota) {
    int *shares = memory_new((size_t)count * sizeof *shares);
    deal(masks, count, shares);
    int share = shares[index];
    for (int process = 0; process < count; process++)
        if (!shares[process]) share = 0;
    memory_free(shares);
    const int of_quota = quota < count ? 0 : quota / count + (index < quota % count);
    return quota && of_quota < share ? of_quota : share;
}
