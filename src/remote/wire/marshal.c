/* A gear is named by its offset in the loaded file that holds it, and that file by a fingerprint. */
#include "remote/wire/marshal.h"

#include "base/containers/name_table.h"
#include "base/hash.h"
#include "base/memory.h"
#include "remote/wire/job.h"

#include <link.h>

typedef struct LoadedModule {
    struct LoadedModule *next;
    uintptr_t base, first, end;
    uint64_t fingerprint;
} LoadedModule;

typedef struct GearName {
    uint64_t fingerprint, offset;
} GearName;

/* The list only grows, at its head. */
static _Atomic(LoadedModule *) known_modules;

static SpinLock tables_lock;

/* A segment includes AddressSanitizer's gaps between variables, so the reads are not checked. */
__attribute__((no_sanitize("address"))) static uint64_t hash_segment(uint64_t hash, const char *at,
                                                                     size_t count) {
    while (count--) hash = hash_bytes(hash, &(char){*at++}, 1);
    return hash;
}

/* 0 if the segment has none. */
static uint64_t build_id_in(const unsigned char *notes, const ElfW(Phdr) * segment) {
    const size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        const size_t text_at = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            !memcmp(note + 1, "GNU", sizeof "GNU"))
            return hash_bytes(HASH_START, notes + text_at, note->n_descsz);
        at = (text_at + note->n_descsz + mask) & ~mask;
    }
    return 0;
}

/* The hash of the build id; without one, of all read-only segments. */
static uint64_t fingerprint_of(const struct dl_phdr_info *file) {
    const ElfW(Phdr) *end = file->dlpi_phdr + file->dlpi_phnum;
    uint64_t hash = 0;
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; !hash && segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            hash = build_id_in((const void *)(file->dlpi_addr + segment->p_vaddr), segment);
    if (hash) return hash;
    hash = HASH_START;
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            hash = hash_segment(hash, (const void *)(file->dlpi_addr + segment->p_vaddr), segment->p_filesz);
    return hash;
}

static LoadedModule extent_of(const struct dl_phdr_info *file) {
    LoadedModule module = {.base = file->dlpi_addr, .first = UINTPTR_MAX};
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD) continue;
        const uintptr_t first = file->dlpi_addr + segment->p_vaddr;
        if (first < module.first) module.first = first;
        if (first + segment->p_memsz > module.end) module.end = first + segment->p_memsz;
    }
    return module;
}

/* By address, or else by fingerprint. With neither it finds the program, which comes first. */
typedef struct ModuleSearch {
    uintptr_t address;
    uint64_t fingerprint;
    const LoadedModule *found;
} ModuleSearch;

static bool covers(const LoadedModule *module, uintptr_t address) {
    return module->first <= address && address < module->end;
}

static int learn_if_sought(struct dl_phdr_info *file, size_t size, void *argument) {
    (void)size;
    ModuleSearch *search = argument;
    LoadedModule module = extent_of(file);
    if (search->address && !covers(&module, search->address)) return 0;
    module.fingerprint = fingerprint_of(file);
    if (search->fingerprint && module.fingerprint != search->fingerprint) return 0;
    LoadedModule *cached = memcpy(memory_new(sizeof module), &module, sizeof module);
    while (!atomic_compare_exchange_weak(&known_modules, &cached->next, cached)) {
    }
    search->found = cached;
    return 1;
}

static const LoadedModule *find_module(ModuleSearch search) {
    for (const LoadedModule *module = known_modules; module; module = module->next)
        if (search.address ? covers(module, search.address) : module->fingerprint == search.fingerprint)
            return module;
    dl_iterate_phdr(learn_if_sought, &search);
    return search.found;
}

static const LoadedModule *module_at(const void *address) {
    return find_module((ModuleSearch){.address = (uintptr_t)address});
}

uint64_t marshal_build_id(void) {
    return 3 * find_module((ModuleSearch){0})->fingerprint + module_at(&job)->fingerprint;
}

bool marshal_knows_gear(const gears_gear *gear) { return module_at(gear); }

void message_add_gear(Message *message, const gears_gear *gear, const gears_site *site) {
    const LoadedModule *module = module_at(gear);
    const GearName name = {module->fingerprint, (uintptr_t)gear - module->base};
    message_add(message, &name, sizeof name);
    message_add(message, &site->line, sizeof site->line);
    message_add_text(message, site->file);
}

const gears_gear *inbound_read_gear(Inbound *inbound, const gears_site **site) {
    GearName name;
    gears_site place;
    inbound_read(inbound, &name, sizeof name);
    inbound_read(inbound, &place.line, sizeof place.line);
    place.file = inbound_read_text(inbound);
    *site = marshal_intern_site(place);
    const LoadedModule *module = find_module((ModuleSearch){.fingerprint = name.fingerprint});
    if (!module)
        job_abort(
            "%s:%d: rank %d names a gear of a shared object that is not loaded here, or is another build",
            place.file, place.line, inbound->rank);
    return (const gears_gear *)(module->base + name.offset);
}

const gears_site *marshal_intern_site(gears_site site) {
    static NameTable sites;
    spin_lock(&tables_lock);
    struct {
        Name name;
        gears_site site;
    } *cached = name_table_get(&sites, (uint64_t)site.line, site.file, sizeof *cached);
    if (!cached->site.file) cached->site = (gears_site){cached->name.text, site.line};
    spin_unlock(&tables_lock);
    return &cached->site;
}

/* A type's size, alignment and kind in one word. */
enum { KIND_BITS = 3, ALIGNMENT_BITS = 6, SIZE_SHIFT = KIND_BITS + ALIGNMENT_BITS };

static gears_kind kind_in(uint64_t shape) { return (gears_kind)(shape % (1 << KIND_BITS)); }

static uint64_t shape_of(const gears_type *type) {
    const uint64_t alignment_log = type->alignment ? (uint64_t)__builtin_ctzl(type->alignment) : 0;
    return (uint64_t)type->size << SIZE_SHIFT | alignment_log << KIND_BITS | type->kind;
}

static const char *name_to_send(const gears_type *type) {
    return type->kind == GEARS_KIND_OTHER && type->name ? type->name : "";
}

void message_add_type(Message *message, const gears_type *type) {
    message_add_number(message, shape_of(type));
    if (type->kind == GEARS_KIND_OTHER) message_add_text(message, name_to_send(type));
}

typedef struct CachedType {
    Name name;
    gears_type type;
} CachedType;

/* Numbers match by size and kind, so their names are not sent. */
static const char *name_of_number(const gears_type *type) {
    static const char *const names[][5] = {
        [GEARS_KIND_SIGNED] = {"int8_t", "int16_t", "int32_t", "int64_t"},
        [GEARS_KIND_UNSIGNED] = {"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
        [GEARS_KIND_FLOATING] = {[2] = "float", "double", "long double"},
        [GEARS_KIND_BOOL] = {"bool"}};
    for (unsigned log = 0; type->kind < GEARS_KIND_OTHER && log < 5; log++)
        if (type->size == 1U << log) return names[type->kind][log];
    return NULL;
}

static void describe_type(CachedType *cached) {
    const uint64_t shape = cached->name.number;
    gears_type *type = &cached->type;
    type->size = shape >> SIZE_SHIFT;
    type->kind = kind_in(shape);
    type->name = *cached->name.text ? cached->name.text : name_of_number(type);
    /* A type from the C API does not know its alignment, which divides its size. */
    const size_t told = (size_t)1 << (shape >> KIND_BITS) % (1 << ALIGNMENT_BITS),
                 likely = type->size & -type->size;
    type->alignment = told > 1 || !likely || likely > CACHE_LINE ? told : likely;
}

static const gears_type *intern_type(uint64_t shape, const char *name) {
    static NameTable types;
    static _Thread_local const CachedType *latest FIXED_TLS;
    if (latest && latest->name.number == shape &&
        (kind_in(shape) != GEARS_KIND_OTHER || strcmp(latest->name.text, name) == 0))
        return &latest->type;
    spin_lock(&tables_lock);
    CachedType *cached = name_table_get(&types, shape, name, sizeof *cached);
    if (!cached->type.alignment) describe_type(cached);
    spin_unlock(&tables_lock);
    latest = cached;
    return &cached->type;
}

const gears_type *inbound_read_type(Inbound *inbound) {
    const uint64_t shape = inbound_read_number(inbound);
    return intern_type(shape, kind_in(shape) == GEARS_KIND_OTHER ? inbound_read_text(inbound) : "");
}

const gears_type *marshal_intern_type(const gears_type *type) {
    return intern_type(shape_of(type), name_to_send(type));
}
