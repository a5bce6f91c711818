/* A data gear gets one window for all of itself where that is cheap, so that its sections and the whole share
 * a buffer. Otherwise a window covers what one launch uses. */
#include "device/queue/allocator.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/queue/outcomes.h"
#include "device/queue/polling.h"
#include "device/queue/transfers.h"

/* In a window, a byte is as aligned as it is in its data gear, up to ALIGNMENT. Host memory is borrowed from
 * a multiple of BORROWED_ALIGNMENT, so that a kernel can tell from an offset whether it may use vectors. */
enum { ALIGNMENT = 256, BORROWED_ALIGNMENT = 64 };

/* Fractions of the limit. A small data gear always gets a whole window, and a large one does if there is
 * room. Other windows are rounded to the granule. */
enum { SMALL_FRACTION = 16, LARGE_FRACTION = 2, GRANULE_FRACTION = 64 };

enum { SPARE_FRACTION = 4 }; /* of the limit, which spare buffers may keep */

typedef struct BufferRequest {
    size_t bytes;    /* not 0 */
    char *host;      /* the memory to borrow, or NULL */
    bool is_scratch; /* only the kernel stream will use it, so earlier kernels need not have finished with it
                      */
    bool may_exceed; /* the caller has checked the limit, and only rounding could pass it */
} BufferRequest;

typedef struct WindowRequest {
    Device *device;
    const DeviceJob *job;
    Window **windows;
    bool is_tight; /* the device has been emptied, and each window is to be as small as can be */
    Problem *problem;
} WindowRequest;

/* The launch that is being planned. */
static struct {
    uint64_t number;
    size_t bytes;      /* of its windows */
    bool is_room_sure; /* its scratch memory is reserved or its windows are tight, so only rounding can pass
                          the limit */
} held;

bool allocator_check_limit(const Device *device, const DeviceJob *job, size_t scratch, Problem *problem) {
    size_t bytes;
    if (__builtin_add_overflow(uses_least_bytes(job->uses, job->use_count), scratch, &bytes))
        bytes = SIZE_MAX;
    if (bytes <= device->limit) return true;
    problem_set(problem, "it needs %zu bytes of device memory at once, and %s %zu", bytes,
                device->limit == devices.settings.memory ? "GEARS_DEVICE_MEMORY allows"
                                                         : "the device has room for",
                device->limit);
    problem->code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return false;
}

/* ---- Buffers ---- */

/* Kernels may still use a spare, and NVIDIA's driver would spin in the release until all have ended. */
static void shrink_spare(Device *device, size_t kept_bytes) {
    if (device->pool.spare_bytes <= kept_bytes) return;
    polling_until_empty(&device->streams[STREAM_KERNELS]);
    buffers_shrink(&device->pool, kept_bytes);
}

void allocator_free_spare(Device *device) { shrink_spare(device, 0); }

static bool make_room(Device *device, BufferRequest wanted, Problem *problem) {
    size_t taken = buffers_used_bytes(&device->pool);
    size_t room = taken < device->limit ? device->limit - taken : 0;
    if (wanted.bytes > room && !wanted.may_exceed) {
        problem_set(problem, "%zu of its %zu bytes are taken", taken, device->limit);
        problem->code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return false;
    }
    size_t left = room > wanted.bytes ? room - wanted.bytes : 0;
    shrink_spare(device, smaller(left, device->limit / SPARE_FRACTION));
    return true;
}

static DeviceBuffer *take_buffer(Device *device, BufferRequest wanted, Problem *problem) {
    BufferPool *pool = &device->pool;
    const Command *oldest = wanted.is_scratch ? NULL : device->streams[STREAM_KERNELS].oldest;
    DeviceBuffer *buffer =
        wanted.host ? NULL : buffers_reuse(pool, wanted.bytes, oldest ? oldest->number : UINT64_MAX);
    if (buffer || !make_room(device, wanted, problem)) return buffer;
    buffer = buffers_create(pool, &device->cl, wanted.bytes, wanted.host, problem);
    if (buffer || !buffers_ran_out(problem) || !pool->spare_bytes) return buffer;
    allocator_free_spare(device);
    return buffers_create(pool, &device->cl, wanted.bytes, wanted.host, problem);
}

void allocator_recycle_scratch(Device *device, DeviceBuffer *list) {
    for (DeviceBuffer *buffer; (buffer = list); buffers_recycle(&device->pool, buffer)) {
        list = buffer->next;
        buffer->busy_below = streams_next_number();
    }
}

/* ---- Eviction ---- */

static void remove_window(Window *window) {
    QUEUE_LEAVE_BY(&window->device->windows, window, next_used, used_link);
    residency_remove_window(window);
    buffers_recycle(&window->device->pool, window->buffer);
    memory_free(window);
}

void allocator_collect(void) { residency_collect(remove_window); }

void allocator_clear(Device *device) {
    for (Window *next, *window = device->windows.first; window; window = next) {
        next = window->next_used;
        remove_window(window);
    }
}

void allocator_await_filling(const Window *window, Span span) {
    if (!residency_is_unfilled(window->residency, span)) return;
    outcomes_read_all(window->device);
    polling_until_empty(&window->device->streams[STREAM_KERNELS]);
    outcomes_resolve_unfilled(window->device, window->residency);
}

static bool evict(Window *window, Problem *problem) {
    allocator_await_filling(window, window->span);
    Residency *residency = window->residency;
    bool is_alive = residency_begin_eviction(residency);
    bool is_saved = !is_alive || transfers_download(NULL, window, window->span, problem);
    polling_until_idle(window->buffer);
    residency_end_eviction(residency);
    if (!is_saved || !devices_check_health(problem)) return false;
    remove_window(window);
    return true;
}

/* The windows of the launch being planned are the most recently used, and so come last. */
static Window *next_victim(const Device *device) {
    Window *window = device->windows.first;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see QUEUE_LEAVE_BY change the head */
    return window && window->holder != held.number ? window : NULL;
}

static bool is_victim_idle(const void *device) {
    const Window *victim = next_victim(device);
    return !victim || !victim->buffer->users;
}

/* Launches are planned ahead of the device, so completing earlier jobs may free temporaries and spare an
 * eviction. Gives false, and leaves the problem as it is, if there is nothing left to free. */
static bool free_some(Device *device, PollMode poll_mode, Problem *problem) {
    const size_t taken = buffers_used_bytes(&device->pool);
    polling_until(is_victim_idle, device, poll_mode);
    if (poll_mode == POLL_STREAMS_AND_JOBS) polling_finish_jobs();
    allocator_collect();
    if (buffers_used_bytes(&device->pool) < taken) return true;
    Window *victim = next_victim(device);
    return victim && evict(victim, problem);
}

static DeviceBuffer *take_evicting(Device *device, BufferRequest wanted, PollMode poll_mode,
                                   Problem *problem) {
    DeviceBuffer *buffer = NULL;
    while (devices_check_health(problem) && !(buffer = take_buffer(device, wanted, problem)))
        if (!buffers_ran_out(problem) || !free_some(device, poll_mode, problem)) break;
    return buffer;
}

DeviceBuffer *allocator_scratch(Device *device, size_t bytes, Problem *problem) {
    BufferRequest wanted = {.bytes = bytes, .is_scratch = true};
    DeviceBuffer *buffer = take_evicting(device, wanted, POLL_STREAMS, problem);
    wanted.may_exceed = true;
    if (!buffer && held.is_room_sure && buffers_ran_out(problem))
        buffer = take_evicting(device, wanted, POLL_STREAMS, problem);
    if (!buffer && buffers_ran_out(problem))
        problem_prepend(problem, "the device cannot allocate %zu bytes of scratch memory: ", bytes);
    return buffer;
}

size_t allocator_room(const Device *device) {
    return held.bytes < device->limit ? device->limit - held.bytes : 0;
}

/* ---- Finding windows ---- */

/* A library takes an offset in elements, so for a host gear it must be a whole number of them. */
static size_t offset_unit(const DeviceJob *job, size_t index) {
    size_t size = job->gear->kernel->host ? job->gear->data_parameters[index]->type.size : 1;
    return size && job->uses[index].range.offset % size == 0 ? size : 1;
}

static bool suits(const Window *window, const Device *device, Span hull, size_t unit) {
    return window->device == device && window->span.offset <= hull.offset &&
           span_end(hull) <= span_end(window->span) &&
           (unit == 1 || window->lead % unit == window->span.offset % unit);
}

static Window *find_window(Residency *residency, const Device *device, Span hull, size_t unit) {
    Window *largest = NULL;
    for (Window *each = residency_windows(residency); each; each = each->next)
        if (suits(each, device, hull, unit) && (!largest || each->span.bytes > largest->span.bytes))
            largest = each;
    return largest;
}

/* A host gear's scratch is not known beforehand, so its windows take little more than they need. */
static Span span_for(const WindowRequest *request, const Data *data, Span hull) {
    const size_t whole = data_bytes(data);
    const Device *device = request->device;
    const size_t limit = device->limit;
    const bool has_room = buffers_used_bytes(&device->pool) + whole <= limit;
    if (request->is_tight || data_is_plain(data)) return hull;
    if (whole <= limit / SMALL_FRACTION && whole <= device->info.largest_buffer) return (Span){0, whole};
    if (request->job->gear->kernel->host) return hull;
    if (whole <= limit / LARGE_FRACTION && whole <= device->info.largest_buffer && has_room)
        return (Span){0, whole};
    const size_t granule = limit / GRANULE_FRACTION / ALIGNMENT * ALIGNMENT;
    if (hull.bytes >= granule) return hull;
    const size_t first = hull.offset / granule * granule;
    return (Span){first, smaller(round_up(span_end(hull), granule), whole) - first};
}

/* If the host's memory cannot be borrowed, it is copied after all. */
static bool give_buffer(const WindowRequest *request, Window *window, size_t unit) {
    Device *device = request->device;
    const Span span = window->span;
    BufferRequest wanted = {.may_exceed = request->is_tight};
    char *first = data_memory(residency_data(window->residency)) + span.offset;
    window->lead = (uintptr_t)first % BORROWED_ALIGNMENT;
    if (device->borrows && suits(window, device, span, unit)) {
        wanted.bytes = window->lead + span.bytes;
        wanted.host = (char *)((uintptr_t)first - window->lead);
        window->buffer = take_evicting(device, wanted, POLL_STREAMS_AND_JOBS, request->problem);
        if (window->buffer || buffers_ran_out(request->problem)) return window->buffer != NULL;
    }
    window->lead = span.offset % (ALIGNMENT % unit ? ALIGNMENT * unit : ALIGNMENT);
    wanted.bytes = window->lead + span.bytes;
    wanted.host = NULL;
    window->buffer = take_evicting(device, wanted, POLL_STREAMS_AND_JOBS, request->problem);
    return window->buffer != NULL;
}

static Window *open_window(const WindowRequest *request, Residency *residency, Span hull, size_t unit) {
    Window *window = memory_new(sizeof *window);
    *window = (Window){.residency = residency,
                       .device = request->device,
                       .span = span_for(request, residency_data(residency), hull)};
    if (!give_buffer(request, window, unit)) {
        memory_free(window);
        return NULL;
    }
    residency_add_window(window);
    QUEUE_APPEND_BY(&request->device->windows, window, next_used, used_link);
    return window;
}

static void hold(Window *window) {
    if (window->holder == held.number) return;
    window->holder = held.number;
    held.bytes += window->buffer->bytes;
    QUEUE_LEAVE_BY(&window->device->windows, window, next_used, used_link);
    QUEUE_APPEND_BY(&window->device->windows, window, next_used, used_link);
}

/* Without `may_open` it only holds the existing windows, so that opening the others does not evict them. */
static bool assign_windows(const WindowRequest *request, bool may_open, bool *are_all_assigned) {
    const DeviceJob *job = request->job;
    *are_all_assigned = true;
    for (size_t i = 0, leader; i < job->use_count; i++) {
        if (request->windows[i] || !use_is_resident(&job->uses[i])) continue;
        const Span hull = uses_hull(job->uses, job->use_count, i, &leader);
        Residency *residency = residency_ensure(job->uses[i].range.data);
        Window *window = leader < i ? request->windows[leader]
                                    : find_window(residency, request->device, hull, offset_unit(job, i));
        if (!window && may_open && !(window = open_window(request, residency, hull, offset_unit(job, i))))
            return false;
        if (window) hold(window);
        request->windows[i] = window;
        *are_all_assigned &= window != NULL;
    }
    return true;
}

static void unhold_all(const WindowRequest *request) {
    held.number++;
    held.bytes = 0;
    for (size_t i = 0; i < request->job->use_count; i++) request->windows[i] = NULL;
}

static bool assign_on_empty_device(const WindowRequest *request) {
    Device *device = request->device;
    unhold_all(request);
    while (next_victim(device))
        if (!free_some(device, POLL_STREAMS_AND_JOBS, request->problem)) return false;
    allocator_free_spare(device);
    bool are_all_assigned;
    return assign_windows(request, true, &are_all_assigned);
}

bool allocator_find_tight_windows(Device *device, const DeviceJob *job, Window *windows[], Problem *problem) {
    const WindowRequest request = {
        .device = device, .job = job, .windows = windows, .is_tight = true, .problem = problem};
    held.is_room_sure = true;
    if (assign_on_empty_device(&request)) return true;
    return buffers_ran_out(problem) && problem_prepend(problem, "the device cannot allocate its %zu bytes: ",
                                                       uses_least_bytes(job->uses, job->use_count));
}

bool allocator_find_windows(Device *device, const DeviceJob *job, size_t reserve, Window *windows[],
                            Problem *problem) {
    const WindowRequest request = {.device = device, .job = job, .windows = windows, .problem = problem};
    unhold_all(&request);
    held.is_room_sure = reserve > 0;
    allocator_collect();
    bool are_all_assigned;
    if (!assign_windows(&request, false, &are_all_assigned)) return false;
    if (are_all_assigned && reserve <= allocator_room(device)) return true;
    if (!allocator_check_limit(device, job, reserve, problem)) return false;
    if (assign_windows(&request, true, &are_all_assigned)) {
        if (reserve <= allocator_room(device)) return true;
    } else if (!buffers_ran_out(problem)) {
        return false;
    }
    return allocator_find_tight_windows(device, job, windows, problem);
}
