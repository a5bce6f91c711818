/* Checks the ABI of each object that includes gears.h as it is loaded, and keeps it from being unloaded. */
#include "gears.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Search {
    uintptr_t address;
    const char *name;
} Search;

static int find_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    Search *search = argument;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && search->address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
            search->name = object->dlpi_name;
    return search->name != NULL;
}

/* The program itself has an empty name. */
static void stay_loaded(void (*code)(void)) {
    Search search = {(uintptr_t)code, NULL};
    dl_iterate_phdr(find_object, &search);
    if (search.name && *search.name) dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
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
