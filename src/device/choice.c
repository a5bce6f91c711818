/* Which devices run the gears: those that GEARS_DEVICE names, or else the most promising. */
#include "device/discovery.h"

#include "base/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A number this long is a model, such as 4090, and no place in the list. */
enum { DIGITS_IN_A_MODEL = 3 };

const char *choice_wish(void) { return environment_text("GEARS_DEVICE"); }

bool choice_allows_opencl(const char *wish, Problem *problem) {
    return !wish || strcasecmp(wish, "none") != 0 ||
           problem_set(problem, "GEARS_DEVICE=none turns OpenCL off, so there is no device");
}

static bool lists_numbers(const char *wish) {
    for (;; wish++) {
        size_t digits = strspn(wish, "0123456789");
        if (!digits || digits >= DIGITS_IN_A_MODEL) return false;
        wish += digits;
        if (*wish != ',') return !*wish;
    }
}

bool choice_has(const Choice *choice, size_t number) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->numbers[i] == number) return true;
    return false;
}

static void add(Choice *choice, size_t number) {
    if (choice->count < CHOICE_MOST_DEVICES && !choice_has(choice, number))
        choice->numbers[choice->count++] = number;
}

static bool choose_numbers(const DeviceList *list, const char *wish, Choice *choice) {
    for (char *end;; wish = end + 1) {
        size_t number = strtoul(wish, &end, 10);
        if (number >= list->count) return false;
        add(choice, number);
        if (!*end) return true;
    }
}

static int promise(const DeviceInfo *info) {
    if (*info->flaw) return 0;
    if (!info->is_gpu) return 1;
    return info->shares_host_memory ? 2 : 3;
}

/* Work is shared out as if all were equally fast, and another platform may show the same card again. */
static bool are_twins(const DeviceInfo *a, const DeviceInfo *b) {
    return a->platform == b->platform && promise(a) == promise(b) && strcmp(a->name, b->name) == 0;
}

static bool choose_best(const DeviceList *list, const char *part_of_name, Choice *choice) {
    const DeviceInfo *best = NULL;
    for (const DeviceInfo *each = list->devices; each < list->devices + list->count; each++)
        if (strcasestr(each->name, part_of_name) && (!best || promise(each) > promise(best))) best = each;
    for (size_t i = 0; best && i < list->count; i++)
        if (are_twins(&list->devices[i], best)) add(choice, i);
    return choice->count > 0;
}

static bool report_no_match(const DeviceList *list, const char *wish, Problem *problem) {
    problem_set(problem, "GEARS_DEVICE=%.200s matches no OpenCL device; the devices are", wish);
    for (size_t i = 0; i < list->count; i++)
        problem_append(problem, "%s %zu (%s)", i ? "," : "", i, list->devices[i].name);
    return false;
}

static bool check_usable(const DeviceInfo *info, const char *wish, Problem *problem) {
    if (!*info->flaw) return true;
    problem_set(problem, "the OpenCL device %s cannot run gears: %s", info->name, info->flaw);
    return *wish && problem_append(problem, " (GEARS_DEVICE=%s chose it)", wish);
}

/* Devices are dealt out to the processes, or processes to the devices if there are more of them. */
static void keep_share(Choice *choice, Share share) {
    size_t all = choice->count;
    size_t first = share.index % all;
    choice->count = 0;
    for (size_t i = first; i < all; i += share.count) choice->numbers[choice->count++] = choice->numbers[i];
    choice->sharers = 1;
    if (share.count <= all) return;
    choice->sharers = share.count / all + (first < share.count % all);
}

bool choice_make(const DeviceList *list, const char *wish, Share share, Choice *choice, Problem *problem) {
    if (!wish) wish = "";
    choice->count = 0;
    if (!(lists_numbers(wish) ? choose_numbers : choose_best)(list, wish, choice))
        return report_no_match(list, wish, problem);
    for (size_t i = 0; i < choice->count; i++)
        if (!check_usable(&list->devices[choice->numbers[i]], wish, problem)) return false;
    keep_share(choice, share);
    return true;
}
