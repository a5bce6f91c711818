/* kernels/spans.cl, fitted to a device and an element type. Reduce uses it, and so does the two-pass scan. */
#ifndef GEARS_DEVICE_FOLDER_H
#define GEARS_DEVICE_FOLDER_H

#include "gears/device/method.h"
#include "gears/device/program.h"
#include "gears/element.h"

/* In the order of the kernel's own list. */
typedef enum Fold {
    FOLD_ADD,
    FOLD_MULTIPLY,
    FOLD_AND,
    FOLD_OR,
    FOLD_XOR,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_SIGNED_MIN,
    FOLD_SIGNED_MAX
} Fold;

typedef struct Folder {
    Program program;
    size_t element_size, tile, wanted_spans;
} Folder;

/* One that can run `kernel`, with the largest work-groups that the method and the device allow. */
Folder folder_for(Method method, Element element, const char *kernel);

Spans folder_spans(const Folder *folder, gears_opencl_region from);

/* Writes one element of `to` for each span. The spans may stop short of the end of `from`. */
void folder_fold(const Folder *folder, Fold fold, gears_opencl_region from, Spans spans,
                 gears_opencl_region to);

/* Scratch memory with an element for each span of `from`. */
gears_opencl_region folder_partials(const Folder *folder, gears_opencl_region from);

/* Running sums in two passes. It spoils `partials`. */
void folder_scan(const Folder *folder, gears_opencl_region from, gears_opencl_region to, bool is_inclusive,
                 gears_opencl_region partials);

/* The first arguments of every scan kernel. */
#define SCAN_ARGUMENTS(from, to, size)                                                                       \
    ELEMENTS(from, size), ELEMENTS(to, size), ARGUMENT(uint64_t, (to).bytes / (size))

#endif
