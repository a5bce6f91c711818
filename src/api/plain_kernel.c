/* Wraps a user's OpenCL function in the kernel gears_each; see gears_kernel in gears_context.h. */
#include "api/plain_gear.h"

#include "base/numbers.h"
#include "base/text.h"
#include "device/device.h"

extern const char kernel_source_entry[];

static void write_head(Text *text, const PlainSignature *signature) {
    const size_t padded = round_up(signature->parameter_bytes, DEVICE_VALUES_PADDING);
    if (padded)
        text_add(text, "typedef struct __attribute__((aligned(8))) { uchar gears_all[%zu]; } gears_bytes;\n",
                 padded);
    text_add(text, "kernel void gears_each(GEARS_ARGUMENTS(");
    for (unsigned index = 0; index < signature->use_count; index++)
        text_add(text, "GEARS_DATA(%u, ) ", index);
    text_add(text, ", %s, GEARS_NEXT, GEARS_LAST)) {\n",
             padded ? "GEARS_NEXT(gears_bytes, gears_values)" : "");
    text_add(text, "if (gears_is_cancelled(gears_status, gears_slots)) return;\n");
    /* Aligned for any vector member. */
    if (padded)
        text_add(text, "gears_bytes gears_parameters __attribute__((aligned(128))) = gears_values;\n");
}

static void write_loops(Text *text) {
    text_add(text,
             "const ulong gears_item = ((ulong)get_global_id(2) * get_global_size(1) + get_global_id(1)) *\n"
             "    get_global_size(0) + get_global_id(0);\n");
    for (int dimension = 2; dimension >= 0; dimension--) {
        const char axis = "xyz"[dimension];
        text_add(text,
                 "for (ulong gears_%c = get_global_id(%d); gears_%c < gears_n%c; gears_%c += "
                 "get_global_size(%d))\n",
                 axis, dimension, axis, axis, axis, dimension);
    }
}

static void write_call(Text *text, const PlainSignature *signature) {
    text_add(text, "{\nulong gears_at[3] = {gears_x, gears_y, gears_z};\n%s(gears_at",
             signature->opencl_function);
    for (unsigned index = 0; index < signature->use_count; index++) {
        const PlainUse *use = &signature->uses[index];
        text_add(text, ",\n    (global void *)(gears_buffer%u + gears_offset%u", index, index);
        if (use->mode >= GEARS_REDUCE_ADD)
            text_add(text, " + gears_item * gears_count%u * %zu", index, use->element_size);
        text_add(text, "), gears_count%u", index);
    }
    if (signature->parameter_bytes) text_add(text, ",\n    (const void *)&gears_parameters");
    text_add(text, ");\n}\n");
}

/* The user's text comes first, so that the compiler's messages give its own line numbers. */
char *plain_kernel_source(const PlainSignature *signature) {
    Text text = {0};
    text_add(&text, "%s\n\n%s", signature->opencl_source, kernel_source_entry);
    write_head(&text, signature);
    write_loops(&text);
    write_call(&text, signature);
    text_add(&text, "}\n");
    return text.letters;
}
