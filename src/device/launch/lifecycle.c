#include "device/launch/lifecycle.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/cl/process.h"
#include "device/cl/signals.h"
#include "device/memory/forecast.h"
#include "device/queue/allocator.h"
#include "device/queue/status.h"
#include "trace/trace.h"

/* The driver keeps some of a card's memory for itself. */
enum { DRIVERS_FRACTION = 32 };

static DeviceShare share = {0, 1};

void device_share(int index, int count) { share = (DeviceShare){(size_t)index, (size_t)count}; }

static size_t limit_of(const DeviceInfo *info, size_t sharers) {
    size_t usable = info->memory - info->memory / DRIVERS_FRACTION;
    return devices.settings.memory ? smaller(devices.settings.memory, usable) : usable / sharers;
}

static void add_devices(const DeviceList *list, const DeviceSelection *selection) {
    devices.all = memory_new(selection->count * sizeof(Device));
    for (devices.count = 0; devices.count < selection->count; devices.count++) {
        Device *device = &devices.all[devices.count];
        device->info = list->devices[selection->numbers[devices.count]];
        device->cl.info = &device->info;
        device->cl.uses_cache = devices.settings.caches;
        device->limit = limit_of(&device->info, selection->sharers);
        device->borrows = device->info.shares_host_memory && !devices.settings.always_copies;
        for (StreamRole role = 0; role < STREAM_ROLES; role++) device->streams[role].device = device;
    }
}

static bool choose(Problem *problem) {
    if (!device_settings_read(&devices.settings, problem) ||
        !selection_allows_opencl(devices.settings.devices, problem))
        return false;
    process_note_driver();
    DeviceList list;
    if (!discovery_list(&list, problem)) return false;
    DeviceSelection selection;
    bool is_chosen = selection_make(&list, devices.settings.devices, share, &selection, problem);
    if (is_chosen) add_devices(&list, &selection);
    discovery_free(&list);
    return is_chosen;
}

static bool create_context(OpenclContext *cl, Problem *problem) {
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)cl->info->platform, 0};
    cl_int code = CL_SUCCESS;
    cl->handle = opencl.CreateContext(properties, 1, &cl->info->id, NULL, NULL, &code);
    if (!problem_check(problem, "clCreateContext", code)) return false;
    cl->blocking_queue = opencl.CreateCommandQueue(cl->handle, cl->info->id, 0, &code);
    return problem_check(problem, "clCreateCommandQueue", code);
}

bool lifecycle_open(Device *device, Problem *problem) {
    if (device->cl.handle) return true;
    const bool is_open = create_context(&device->cl, problem);
    signals_restore();
    if (is_open) return true;
    if (device->cl.handle) opencl.ReleaseContext(device->cl.handle);
    device->cl.handle = NULL;
    return problem_prepend(problem, "cannot open %s: ", device->info.name);
}

bool lifecycle_open_devices(Problem *problem) {
    if (devices.all) return true;
    bool is_open = choose(problem) && lifecycle_open(devices.all, problem);
    process_guard_exit();
    if (!is_open) {
        memory_free(devices.all);
        devices = (Devices){0};
        forecast_note_no_device();
        return false;
    }
    forecast_note_open(&devices.all->info, devices.all->limit, devices.all->borrows);
    trace_name_device(devices.all->info.name);
    return true;
}

static void close_device(Device *device) {
    allocator_free_spare(device);
    for (StreamRole role = 0; role < STREAM_ROLES; role++) stream_close(&device->streams[role]);
    status_free(device);
    programs_free(&device->cl);
    /* A driver that still has work at exit may crash. If the wait fails, it has dropped the work. */
    (void)opencl.Finish(device->cl.blocking_queue);
    opencl.ReleaseCommandQueue(device->cl.blocking_queue);
    opencl.ReleaseContext(device->cl.handle);
}

void lifecycle_close_devices(void) {
    forecast_note_closed();
    FOR_EACH_DEVICE (device) allocator_clear(device);
    allocator_collect();
    pins_release_all();
    FOR_EACH_DEVICE (device)
        if (device->cl.handle) close_device(device);
    copy_threads_stop();
    memory_free(devices.all);
    devices = (Devices){0};
}
