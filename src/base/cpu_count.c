#include "base/cpu_count.h"

#include "base/memory.h"

#include <limits.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 1 << 14 };

static FILE *open_under(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

static bool lists_cpu(char *list) { return hasmntopt(&(struct mntent){.mnt_opts = list}, "cpu"); }

/* Reads up to two numbers; "max" and a missing file leave zeros. */
static void read_numbers(const char *folder, const char *name, long long *first, long long *second) {
    char text[64] = "", *rest = NULL;
    FILE *file = open_under(folder, name);
    if (file && !fgets(text, sizeof text, file)) text[0] = '\0';
    if (file) fclose(file);
    *first = strtoll(text, &rest, 10);
    if (second) *second = strtoll(rest, NULL, 10);
}

static int quota_in(const char *folder, bool is_unified) {
    long long quota = 0, period = 0;
    read_numbers(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (quota > 0 && !is_unified) read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    if (quota <= 0 || period <= 0 || quota / period >= MOST_CPUS) return 0;
    return (int)((quota - 1) / period + 1);
}

static int tighter(int a, int b) { return !a || (b && b < a) ? b : a; }

/* A mount shows the hierarchy from `mount_root` down, which in a container is the group itself. */
static int quota_under(const char *root, const char *mount, const char *mount_root, const char *group,
                       bool is_unified) {
    const size_t hidden = strcmp(mount_root, "/") ? strlen(mount_root) : 0;
    const char *below = strncmp(group, mount_root, hidden) ? "" : group + hidden;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, below) >= (int)sizeof folder) return 0;
    const char *top = folder + strlen(root) + strlen(mount);
    int quota = quota_in(folder, is_unified);
    for (char *slash; (slash = strrchr(folder, '/')) && slash >= top;) {
        *slash = '\0';
        quota = tighter(quota, quota_in(folder, is_unified));
    }
    return quota;
}

/* The process's cgroup in the unified hierarchy or in v1's cpu controller, within `line`; or NULL. */
static const char *find_group(const char *root, bool is_unified, char line[PATH_MAX]) {
    FILE *file = open_under(root, "proc/self/cgroup");
    const char *group = NULL;
    while (file && !group && fgets(line, PATH_MAX, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (is_unified ? !*controllers : lists_cpu(controllers))) group = strsep(&rest, "\n");
    }
    if (file) fclose(file);
    return group;
}

/* A line of mountinfo: id parent device root mount options... - type source super-options */
static int quota_of_mount(const char *root, char *line) {
    char *tail = strstr(line, " - cgroup");
    if (!tail) return 0;
    char *head[5], *end[5], group_line[PATH_MAX];
    for (int field = 0; field < 5; field++) end[field] = strsep(&tail, " \n");
    for (int field = 0; field < 5; field++) head[field] = strsep(&line, " ");
    if (!head[4] || !end[4]) return 0;
    const bool is_unified = !strcmp(end[2], "cgroup2");
    const char *group = is_unified || lists_cpu(end[4]) ? find_group(root, is_unified, group_line) : NULL;
    return group && *group ? quota_under(root, head[4], head[3], group, is_unified) : 0;
}

int cpu_quota(const char *root) {
    FILE *mounts = open_under(root, "proc/self/mountinfo");
    if (!mounts) return 0;
    int quota = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);)
        quota = tighter(quota, quota_of_mount(root, line));
    fclose(mounts);
    return quota;
}

static _Atomic(int) limit;

void cpu_count_limit(int most) { limit = most; }

int cpu_count(void) {
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    const long count = sched_getaffinity(0, sizeof allowed, allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                     : CPU_COUNT_S(sizeof allowed, allowed);
    return count > 1 ? tighter(tighter((int)count, limit), cpu_quota("")) : 1;
}

/* ---- Sharing them among processes ---- */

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
