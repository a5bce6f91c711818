/* The filter in hand-written OpenCL: write from pinned memory, run, and read into pinned memory, at the best
 * work-group size. */
#include "filter.h"
#include "plain_opencl.h"

#include <stdio.h>

enum { SMALLEST_GROUP = 64, LARGEST_GROUP = 256, TRIAL_PASSES = 200 };

static const char source[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "kernel void fir(constant float *taps, global const float *restrict signal, global float *filtered) {\n"
    "    uint i = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (uint k = 0; k < TAPS; k++) sum += taps[k] * signal[i + k];\n"
    "    filtered[i] = sum;\n"
    "}\n";

/* An array on the device, and its pinned twin on the host. */
typedef struct Array {
    cl_mem memory;
    float *pinned;
    size_t bytes;
} Array;

static Filter filter;
static Device device;
static Array signal, filtered;
static cl_kernel kernel;

static Array array_new(size_t count) {
    const size_t bytes = count * sizeof(float);
    cl_int status;
    float *pinned = clEnqueueMapBuffer(device.queue, device_buffer(&device, CL_MEM_ALLOC_HOST_PTR, bytes),
                                       CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &status);
    check(status, "pinning");
    return (Array){device_buffer(&device, CL_MEM_READ_WRITE, bytes), pinned, bytes};
}

static void upload(cl_mem memory, const float *from, size_t bytes) {
    check(clEnqueueWriteBuffer(device.queue, memory, CL_FALSE, 0, bytes, from, 0, NULL, NULL), "writing");
}

static double time_passes(size_t group, size_t passes) {
    stopwatch_start();
    for (size_t pass = 0; pass < passes; pass++) {
        filter_receive(&filter, pass, signal.pinned);
        upload(signal.memory, signal.pinned, signal.bytes);
        device_launch(&device, kernel, filter.length, group);
        check(clEnqueueReadBuffer(device.queue, filtered.memory, CL_TRUE, 0, filtered.bytes, filtered.pinned,
                                  0, NULL, NULL),
              "reading back");
        filter_listen(&filter, pass, filtered.pinned);
    }
    return stopwatch_stop();
}

static size_t best_group(void) {
    if (filter.passes < TRIAL_PASSES) return SMALLEST_GROUP;
    size_t best = 0;
    double best_seconds = time_passes(SMALLEST_GROUP, TRIAL_PASSES);
    for (size_t group = SMALLEST_GROUP; group <= LARGEST_GROUP; group *= 2) {
        const double seconds = time_passes(group, TRIAL_PASSES);
        if (best && seconds >= best_seconds) continue;
        best = group;
        best_seconds = seconds;
    }
    return best;
}

int main(int argc, char **argv) {
    filter = filter_read(argc, argv);
    if (filter.length % LARGEST_GROUP) fail("length must be a multiple of %d", LARGEST_GROUP);
    device = device_open();
    signal = array_new(filter.signal_length);
    filtered = array_new(filter.length);
    cl_mem taps = device_buffer(&device, CL_MEM_READ_ONLY, filter.tap_count * sizeof(float));
    upload(taps, filter.taps, filter.tap_count * sizeof(float));
    char options[64];
    snprintf(options, sizeof options, "-DTAPS=%zu", filter.tap_count);
    kernel = device_kernel(device_build(&device, source, options), "fir",
                           (cl_mem[]){taps, signal.memory, filtered.memory, NULL});
    const size_t group = best_group();
    for (size_t round = 0; round < filter.rounds; round++)
        filter.round_seconds[round] = time_passes(group, filter.passes);
    printf("work_group=%zu ", group);
    filter_report(&filter, filtered.pinned);
    return 0;
}
