#include "device/cl/selection.h"

#include "base/environment.h"
#include "device/device.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A number with this many digits is part of a name, such as 4090, and not a device's number. */
enum { DIGITS_IN_A_MODEL = 3 };

bool device_settings_read(DeviceSettings *settings, Problem *problem) {
    static const SizeRange memory = {1, SIZE_MAX, "above 0, such as 512M or 1.5G"};
    *settings = (DeviceSettings){.devices = environment_text("GEARS_DEVICE"), .caches = true};
    problem->code = CL_SUCCESS;
    Text *error = &TEXT_IN(problem->text);
    return environment_size("GEARS_DEVICE_MEMORY", memory, &settings->memory, error) &&
           environment_switch("GEARS_DEVICE_COPY", &settings->always_copies, error) &&
           environment_switch("GEARS_KERNEL_CACHE", &settings->caches, error);
}

bool device_check_settings(Text *error) {
    Problem problem;
    const bool are_valid = device_settings_read(&(DeviceSettings){0}, &problem);
    if (!are_valid) text_add(error, "%s", problem.text);
    return are_valid;
}

bool selection_allows_opencl(const char *setting, Problem *problem) {
    return !setting || strcasecmp(setting, "none") != 0 ||
           problem_set(problem, "GEARS_DEVICE=none turns OpenCL off, so there is no device");
}

static bool lists_numbers(const char *setting) {
    for (;; setting++) {
        size_t digits = strspn(setting, "0123456789");
        if (!digits || digits >= DIGITS_IN_A_MODEL) return false;
        setting += digits;
        if (*setting != ',') return !*setting;
    }
}

bool selection_has(const DeviceSelection *selection, size_t number) {
    for (size_t i = 0; i < selection->count; i++)
        if (selection->numbers[i] == number) return true;
    return false;
}

static void add(DeviceSelection *selection, size_t number) {
    if (selection->count < SELECTION_MOST_DEVICES && !selection_has(selection, number))
        selection->numbers[selection->count++] = number;
}

static bool choose_numbers(const DeviceList *list, const char *setting, DeviceSelection *selection) {
    for (char *end;; setting = end + 1) {
        size_t number = strtoul(setting, &end, 10);
        if (number >= list->count) return false;
        add(selection, number);
        if (!*end) return true;
    }
}

static int preference(const DeviceInfo *info) {
    if (*info->flaw) return 0;
    if (!info->is_gpu) return 1;
    return info->shares_host_memory ? 2 : 3;
}

/* Only devices of one model and platform are used together. Routing assumes equal speeds, and another
 * platform may list the same card again. */
static bool are_same_model(const DeviceInfo *a, const DeviceInfo *b) {
    return a->platform == b->platform && preference(a) == preference(b) && strcmp(a->name, b->name) == 0;
}

static bool choose_best(const DeviceList *list, const char *part_of_name, DeviceSelection *selection) {
    const DeviceInfo *best = NULL;
    for (const DeviceInfo *each = list->devices; each < list->devices + list->count; each++)
        if (strcasestr(each->name, part_of_name) && (!best || preference(each) > preference(best)))
            best = each;
    for (size_t i = 0; best && i < list->count; i++)
        if (are_same_model(&list->devices[i], best)) add(selection, i);
    return selection->count > 0;
}

static bool report_no_match(const DeviceList *list, const char *setting, Problem *problem) {
    problem_set(problem, "GEARS_DEVICE=%.200s matches no OpenCL device; the devices are", setting);
    for (size_t i = 0; i < list->count; i++)
        problem_append(problem, "%s %zu (%s)", i ? "," : "", i, list->devices[i].name);
    return false;
}

static bool check_usable(const DeviceInfo *info, const char *setting, Problem *problem) {
    if (!*info->flaw) return true;
    problem_set(problem, "the OpenCL device %s cannot run gears: %s", info->name, info->flaw);
    return *setting && problem_append(problem, " (GEARS_DEVICE=%s chose it)", setting);
}

/* Shares the devices among the processes, or the processes among the devices if there are more processes. */
static void keep_share(DeviceSelection *selection, DeviceShare share) {
    size_t all = selection->count;
    size_t first = share.index % all;
    selection->count = 0;
    for (size_t i = first; i < all; i += share.count)
        selection->numbers[selection->count++] = selection->numbers[i];
    selection->sharers = 1;
    if (share.count <= all) return;
    selection->sharers = share.count / all + (first < share.count % all);
}

bool selection_make(const DeviceList *list, const char *setting, DeviceShare share,
                    DeviceSelection *selection, Problem *problem) {
    if (!setting) setting = "";
    selection->count = 0;
    if (!(lists_numbers(setting) ? choose_numbers : choose_best)(list, setting, selection))
        return report_no_match(list, setting, problem);
    for (size_t i = 0; i < selection->count; i++)
        if (!check_usable(&list->devices[selection->numbers[i]], setting, problem)) return false;
    keep_share(selection, share);
    return true;
}
