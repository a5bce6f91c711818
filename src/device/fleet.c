#include "device/fleet.h"

#include "base/numbers.h"
#include "device/forecast.h"
#include "device/lodging.h"
#include "device/process.h"
#include "device/signals.h"
#include "trace/trace.h"

#include <stdlib.h>

/* The driver keeps some of a card's memory for itself. */
enum { DRIVERS_FRACTION = 32 };

Fleet fleet;

static Share share = {0, 1};

void device_share(int index, int count) { share = (Share){(size_t)index, (size_t)count}; }

static size_t limit_of(const DeviceInfo *info, size_t sharers) {
    size_t usable = info->memory - info->memory / DRIVERS_FRACTION;
    return fleet.settings.memory ? smaller(fleet.settings.memory, usable) : usable / sharers;
}

static bool enlist(const DeviceList *list, const Choice *choice, Problem *problem) {
    fleet.devices = calloc(choice->count, sizeof(Device));
    if (!fleet.devices) return problem_no_memory(problem);
    for (fleet.count = 0; fleet.count < choice->count; fleet.count++) {
        Device *device = &fleet.devices[fleet.count];
        device->info = list->devices[choice->numbers[fleet.count]];
        device->limit = limit_of(&device->info, choice->sharers);
        device->borrows = device->info.shares_host_memory && !fleet.settings.always_copies;
        TAILQ_INIT(&device->windows);
        for (Lane lane = 0; lane < LANES; lane++) device->streams[lane].device = device;
    }
    return true;
}

static bool choose(Problem *problem) {
    const char *wish = choice_wish();
    if (!settings_read(&fleet.settings, problem) || !choice_allows_opencl(wish, problem)) return false;
    process_note_driver();
    DeviceList list;
    if (!discovery_list(&list, problem)) return false;
    Choice choice;
    bool is_chosen = choice_make(&list, wish, share, &choice, problem) && enlist(&list, &choice, problem);
    discovery_free(&list);
    return is_chosen;
}

static bool create_context(Device *device, Problem *problem) {
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)device->info.platform, 0};
    cl_int code = CL_SUCCESS;
    device->context = opencl.CreateContext(properties, 1, &device->info.id, NULL, NULL, &code);
    if (!problem_check(problem, "clCreateContext", code)) return false;
    device->aside = opencl.CreateCommandQueue(device->context, device->info.id, 0, &code);
    return problem_check(problem, "clCreateCommandQueue", code);
}

bool fleet_open_device(Device *device, Problem *problem) {
    if (device->context) return true;
    const bool is_open = create_context(device, problem);
    signals_guard();
    if (is_open) return true;
    if (device->context) opencl.ReleaseContext(device->context);
    device->context = NULL;
    return problem_prepend(problem, "cannot open %s: ", device->info.name);
}

bool fleet_open(Problem *problem) {
    if (fleet.devices) return true;
    bool is_open = choose(problem) && fleet_open_device(fleet.devices, problem);
    process_guard_exit();
    if (!is_open) {
        free(fleet.devices);
        fleet = (Fleet){0};
        forecast_note_no_device();
        return false;
    }
    forecast_note_open();
    trace_name_device(fleet.devices->info.name);
    return true;
}

static void close_device(Device *device) {
    buffers_free_spare(device);
    for (Lane lane = 0; lane < LANES; lane++) stream_close(&device->streams[lane]);
    /* A driver that still has work when the process exits may crash. If this fails, it has given up. */
    (void)opencl.Finish(device->aside);
    programs_free(&device->programs);
    opencl.ReleaseCommandQueue(device->aside);
    opencl.ReleaseContext(device->context);
}

void fleet_close(void) {
    forecast_note_closed();
    FOR_EACH_DEVICE (device) lodging_clear(device);
    lodging_collect();
    pins_release_all();
    FOR_EACH_DEVICE (device)
        if (device->context) close_device(device);
    copiers_stop();
    free(fleet.devices);
    fleet = (Fleet){0};
}

void fleet_break(const Problem *problem) {
    if (!fleet.is_broken) fleet.breakage = *problem;
    fleet.is_broken = true;
    forecast_note_no_device();
}

bool fleet_check_health(Problem *problem) {
    return !fleet.is_broken || problem_set(problem, "%s", fleet.breakage.text);
}
