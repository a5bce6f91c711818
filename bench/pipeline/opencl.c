/* The data path in plain OpenCL: one queue, ordinary host memory, and arguments that are set once. */
#include "pipeline.h"
#include "plain_opencl.h"

static const char source[] =
    "kernel void twice(global uint4 *values) { values[get_global_id(0)] *= 2; }\n"
    "kernel void increment(global uint4 *values) { values[get_global_id(0)] += 1; }\n"
    "kernel void stir(global uint *values) {\n"
    "    uint value = values[0];\n"
    "    for (uint steps = values[1]; steps--;) value = value * (2 * value + 1) + 1;\n"
    "    values[0] = value;\n"
    "}\n";

enum { LANES = 4 };

static Pipeline pipeline;
static Device device;
static cl_mem buffer;
static cl_kernel kernel;

static void write_all(cl_bool blocks) {
    check(clEnqueueWriteBuffer(device.queue, buffer, blocks, 0, pipeline.length * sizeof(cl_uint),
                               pipeline.values, 0, NULL, NULL),
          "writing");
}

static void read_all(void) {
    check(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, 0, pipeline.length * sizeof(cl_uint),
                              pipeline.values, 0, NULL, NULL),
          "reading back");
}

static void launch(size_t times) {
    while (times--) device_launch(&device, kernel, pipeline.shape == WAIT ? 1 : pipeline.length / LANES, 0);
}

static void time_trip(size_t round) {
    pipeline_start(&pipeline, round);
    write_all(CL_FALSE);
    launch(1);
    read_all();
    pipeline_stop(&pipeline, round);
}

static void time_launches(size_t round) {
    if (pipeline.shape == WAIT) pipeline.values[1] = (uint32_t)pipeline.links;
    write_all(CL_TRUE);
    launch(pipeline.shape == CHAIN);
    check(clFinish(device.queue), "preparing");
    pipeline_start(&pipeline, round);
    launch(pipeline.shape == CHAIN ? pipeline.links : 1);
    check(clFinish(device.queue), "waiting");
    pipeline_stop(&pipeline, round);
    read_all();
}

int main(int argc, char **argv) {
    static const char *const names[] = {
        [TRIP] = "twice", [BLOCKS] = "twice", [CHAIN] = "increment", [WAIT] = "stir"};
    pipeline = pipeline_read(argc, argv);
    device = device_open();
    buffer = device_buffer(&device, CL_MEM_READ_WRITE, pipeline.length * sizeof(cl_uint));
    kernel =
        device_kernel(device_build(&device, source, ""), names[pipeline.shape], (cl_mem[]){buffer, NULL});
    for (size_t round = 0; round <= pipeline.rounds; round++) {
        pipeline_fill(&pipeline, round);
        (pipeline.shape <= BLOCKS ? time_trip : time_launches)(round);
        pipeline_check(&pipeline, round);
    }
    pipeline_report(&pipeline);
    return 0;
}
