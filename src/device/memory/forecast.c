/* Invariants:
 * - Only the device thread writes `published`, and it stores `state` last. The name and the limit are kept
 *   when the devices close, so a name that was handed out lasts until a different device is opened.
 * - A bucket of builds is a list that only grows, at its head, and is never freed. */
#include "device/memory/forecast.h"

#include "base/memory.h"
#include "device/memory/residency.h"

#include <stdatomic.h>
#include <string.h>

enum { BUILD_BUCKETS = 251 };

typedef enum DevicesState { CLOSED, OPEN, UNUSABLE } DevicesState;

typedef struct BuildStatus {
    struct BuildStatus *next;
    const gears_kernel *kernel;
    bool checks_all;
    _Atomic DeviceReadiness readiness;
} BuildStatus;

static struct {
    _Atomic DevicesState state;
    atomic_bool has_name, is_preparing, is_cpu, shares_host_memory;
    atomic_uint abilities;
    atomic_size_t limit;
    char name[DEVICE_NAME_SIZE];
    _Atomic(BuildStatus *) builds[BUILD_BUCKETS];
} published;

void forecast_note_open(const DeviceInfo *info, size_t limit, bool borrows) {
    if (strcmp(published.name, info->name) != 0) memcpy(published.name, info->name, sizeof published.name);
    published.abilities = info->abilities;
    published.limit = limit;
    published.is_cpu = info->is_cpu;
    published.shares_host_memory = borrows;
    published.has_name = true;
    published.state = OPEN;
}

void forecast_note_no_device(void) { published.state = UNUSABLE; }

void forecast_note_closed(void) {
    published.state = CLOSED;
    published.has_name = false;
    for (size_t i = 0; i < BUILD_BUCKETS; i++)
        for (BuildStatus *each = published.builds[i]; each; each = each->next)
            each->readiness = DEVICE_UNBUILT;
}

const char *device_running_name(void) { return published.has_name ? published.name : NULL; }

static _Atomic(BuildStatus *) *bucket_of(const gears_kernel *kernel) {
    return &published.builds[(uintptr_t)kernel % BUILD_BUCKETS];
}

static BuildStatus *find_build(const gears_kernel *kernel, bool checks_all) {
    BuildStatus *build = *bucket_of(kernel);
    while (build && (build->kernel != kernel || build->checks_all != checks_all)) build = build->next;
    return build;
}

void forecast_note_build(const gears_kernel *kernel, bool checks_all, bool is_built) {
    const DeviceReadiness readiness = is_built ? DEVICE_READY : DEVICE_NEVER;
    BuildStatus *build = find_build(kernel, checks_all);
    if (!build) {
        build = memory_new(sizeof *build);
        *build = (BuildStatus){*bucket_of(kernel), kernel, checks_all, readiness};
        *bucket_of(kernel) = build;
    }
    if (build->readiness != readiness) build->readiness = readiness;
}

bool forecast_begin_preparation(void) {
    return !published.is_preparing && !atomic_exchange(&published.is_preparing, true);
}
void forecast_end_preparation(void) { published.is_preparing = false; }
bool forecast_is_preparing(void) { return published.is_preparing; }

static DeviceReadiness readiness_of(const gears_kernel *kernel, bool checks_all, DevicesState state) {
    if (state == UNUSABLE || !kernel || (state == OPEN && kernel->needs & ~published.abilities))
        return DEVICE_NEVER;
    const BuildStatus *build = state == OPEN ? find_build(kernel, checks_all) : NULL;
    if (build && build->readiness != DEVICE_UNBUILT) return build->readiness;
    if (published.is_preparing) return DEVICE_PREPARING;
    return state == OPEN ? DEVICE_UNBUILT : DEVICE_CLOSED;
}

DeviceReadiness device_readiness(const gears_kernel *kernel, bool checks_all) {
    return readiness_of(kernel, checks_all, published.state);
}

DeviceForecast device_forecast(const gears_gear *gear, const DeviceUse *uses, size_t use_count) {
    const DevicesState state = published.state;
    DeviceForecast forecast = {.readiness = readiness_of(gear->kernel, false, state)};
    if (state == OPEN) {
        forecast.fits = uses_least_bytes(uses, use_count) <= published.limit;
        forecast.is_cpu = published.is_cpu;
        forecast.shares_host_memory = published.shares_host_memory;
    }
    for (size_t index = 0; index < use_count; index++) {
        const DeviceUse *use = &uses[index];
        if (!use_is_resident(use) || !mode_reads(use->mode)) continue;
        forecast.bytes_up += use_bytes(use) - residency_bytes_on(use, NULL);
        forecast.bytes_down += residency_bytes_only_on_device(use);
    }
    return forecast;
}
