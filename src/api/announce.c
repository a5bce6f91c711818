/* Checks the ABI of each object that includes gears.h as it is loaded, and keeps it from being unloaded. */
#include "gears.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* The program itself has an empty name. */
static void stay_loaded(void (*code)(void)) {
    struct link_map *object = NULL;
    if (dladdr1((void *)code, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name)
        dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void gears_announce(int abi, const char *file, void (*code)(void)) {
    if (abi != GEARS_ABI) {
        fprintf(
            stderr,
            "gears: %s was compiled for ABI %d of Gears, but the library (%s) has ABI %d; compile it again\n",
            file, abi, GEARS_VERSION, GEARS_ABI);
        exit(EXIT_FAILURE);
    }
    if (code) stay_loaded(code);
}
