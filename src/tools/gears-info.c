/* Lists the workers and the OpenCL devices that a Gears program would use. */
#include "device/cl/selection.h"
#include "include/gears.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MEBIBYTE = 1 << 20 };

static const char help[] =
    "Usage: gears-info [--help | --version]\n"
    "Lists the workers and the OpenCL devices that a Gears program would use.\n"
    "\n"
    "Options:\n"
    "  --help     print this text\n"
    "  --version  print the version\n"
    "\n"
    "Environment:\n"
    "  GEARS_WORKERS        the number of CPU workers\n"
    "  GEARS_DEVICE         devices' numbers such as 0 or 0,2; part of a name; or none\n"
    "  GEARS_DEVICE_MEMORY  the most memory to use on each device, such as 512M\n"
    "\n"
    "The exit status is 1 if one of these is wrong. Having no device is not an error.\n";

static bool complain(const char *message) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "gears-info: %s\n", message);
    return false;
}

static bool show_workers(void) {
    int count = gears_worker_count();
    if (count < 0) return complain(gears_error());
    printf("Workers: %d\n", count);
    return true;
}

static const char *kind_of(const DeviceInfo *info) {
    if (info->is_gpu) return "GPU";
    return info->is_cpu ? "CPU" : "accelerator";
}

static void show_lacks(const DeviceInfo *info) {
    unsigned lacking =
        (GEARS_KERNEL_DOUBLE | GEARS_KERNEL_FLOAT | GEARS_KERNEL_FLOAT_DIVIDE) & ~info->abilities;
    if (!lacking) printf("  lacks:    nothing\n");
    for (; lacking; lacking &= lacking - 1) printf("  lacks:    %s\n", discovery_need_name(lacking));
}

static void show_device(const DeviceInfo *info, size_t number, bool is_chosen) {
    printf("Device %zu: %s%s\n", number, info->name, is_chosen ? " (chosen)" : "");
    printf("  platform: %s\n", info->platform_name);
    printf("  kind:     %s, %u compute units\n", kind_of(info), (unsigned)info->compute_units);
    printf("  memory:   %llu MiB%s\n", (unsigned long long)(info->memory / MEBIBYTE),
           info->shares_host_memory ? ", shared with the host" : "");
    if (*info->flaw)
        printf("  unusable: %s\n", info->flaw);
    else
        show_lacks(info);
}

static bool show_devices(void) {
    Problem problem;
    DeviceSettings settings;
    if (!device_settings_read(&settings, &problem)) return complain(problem.text);
    DeviceList list;
    if (!selection_allows_opencl(settings.devices, &problem) || !discovery_list(&list, &problem)) {
        printf("Devices: none\n  %s\n", problem.text);
        return true;
    }
    DeviceSelection selection;
    bool is_chosen = selection_make(&list, settings.devices, (DeviceShare){0, 1}, &selection, &problem);
    for (size_t i = 0; i < list.count; i++)
        show_device(&list.devices[i], i, is_chosen && selection_has(&selection, i));
    discovery_free(&list);
    if (is_chosen) return true;
    if (settings.devices) return complain(problem.text);
    printf("No device is chosen: %s\n", problem.text);
    return true;
}

static int show_all(void) {
    bool are_workers_right = show_workers();
    bool are_devices_right = show_devices();
    return are_workers_right && are_devices_right ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int obey(const char *option) {
    if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
        printf("%s", help);
    } else if (strcmp(option, "--version") == 0) {
        puts("gears-info " GEARS_VERSION);
    } else {
        (void)fprintf(stderr, "gears-info: unknown argument '%s'; try --help\n", option);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    int status = argc > 1 ? obey(argv[1]) : show_all();
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("gears-info: cannot write");
    return EXIT_FAILURE;
}
