#include "device/queue/devices.h"

#include "base/numbers.h"
#include "device/cl/process.h"
#include "device/cl/signals.h"
#include "device/memory/forecast.h"
#include "device/queue/allocator.h"
#include "trace/trace.h"

#include <stdlib.h>

/* The driver keeps some of a card's memory for itself. */
enum { DRIVERS_FRACTION = 32 };

Devices devices;

static DeviceShare share = {0, 1};

void device_share(int index, int count) { share = (DeviceShare){(size_t)index, (size_t)count}; }

static size_t limit_of(const DeviceInfo *info, size_t sharers) {
    size_t usable = info->memory - info->memory / DRIVERS_FRACTION;
    return devices.settings.memory ? smaller(devices.settings.memory, usable) : usable / sharers;
}

static bool add_devices(const DeviceList *list, const DeviceSelection *selection, Problem *problem) {
    devices.all = calloc(selection->count, sizeof(Device));
    if (!devices.all) return problem_no_memory(problem);
    for (devices.count = 0; devices.count < selection->count; devices.count++) {
        Device *device = &devices.all[devices.count];
        device->info = list->devices[selection->numbers[devices.count]];
        device->limit = limit_of(&device->info, selection->sharers);
        device->borrows = device->info.shares_host_memory && !devices.settings.always_copies;
        TAILQ_INIT(&device->windows);
        for (StreamRole role = 0; role < STREAM_ROLES; role++) device->streams[role].device = device;
    }
    return true;
}

static bool choose(Problem *problem) {
    const char *setting = selection_setting();
    if (!device_settings_read(&devices.settings, problem) || !selection_allows_opencl(setting, problem))
        return false;
    process_note_driver();
    DeviceList list;
    if (!discovery_list(&list, problem)) return false;
    DeviceSelection selection;
    bool is_chosen =
        selection_make(&list, setting, share, &selection, problem) && add_devices(&list, &selection, problem);
    discovery_free(&list);
    return is_chosen;
}

static bool create_context(Device *device, Problem *problem) {
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)device->info.platform, 0};
    cl_int code = CL_SUCCESS;
    device->context = opencl.CreateContext(properties, 1, &device->info.id, NULL, NULL, &code);
    if (!problem_check(problem, "clCreateContext", code)) return false;
    device->blocking_queue = opencl.CreateCommandQueue(device->context, device->info.id, 0, &code);
    return problem_check(problem, "clCreateCommandQueue", code);
}

bool devices_open_one(Device *device, Problem *problem) {
    if (device->context) return true;
    const bool is_open = create_context(device, problem);
    signals_restore();
    if (is_open) return true;
    if (device->context) opencl.ReleaseContext(device->context);
    device->context = NULL;
    return problem_prepend(problem, "cannot open %s: ", device->info.name);
}

bool devices_open(Problem *problem) {
    if (devices.all) return true;
    bool is_open = choose(problem) && devices_open_one(devices.all, problem);
    process_guard_exit();
    if (!is_open) {
        free(devices.all);
        devices = (Devices){0};
        forecast_note_no_device();
        return false;
    }
    forecast_note_open();
    trace_name_device(devices.all->info.name);
    return true;
}

static void close_device(Device *device) {
    buffers_free_spare(device);
    for (StreamRole role = 0; role < STREAM_ROLES; role++) stream_close(&device->streams[role]);
    /* A driver that still has work when the process exits may crash. If this fails, it has given up. */
    (void)opencl.Finish(device->blocking_queue);
    programs_free(&device->programs);
    opencl.ReleaseCommandQueue(device->blocking_queue);
    opencl.ReleaseContext(device->context);
}

void devices_close(void) {
    forecast_note_closed();
    FOR_EACH_DEVICE (device) allocator_clear(device);
    allocator_collect();
    pins_release_all();
    FOR_EACH_DEVICE (device)
        if (device->context) close_device(device);
    copy_threads_stop();
    free(devices.all);
    devices = (Devices){0};
}

void devices_break(const Problem *problem) {
    if (!devices.is_broken) devices.failure = *problem;
    devices.is_broken = true;
    forecast_note_no_device();
}

bool devices_check_health(Problem *problem) {
    return !devices.is_broken || problem_set(problem, "%s", devices.failure.text);
}
