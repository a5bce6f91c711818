#include "base/containers/name_table.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

uint64_t name_hash(uint64_t number, const char *text) {
    const uint64_t hash = hash_bytes(scatter(HASH_START ^ number), text, strlen(text));
    return hash ^ hash >> 32;
}

static Name **bucket_of(const NameTable *table, uint64_t hash) {
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void link_in(NameTable *table, Name *name) {
    name->next = *bucket_of(table, name->hash);
    *bucket_of(table, name->hash) = name;
}

static void grow(NameTable *table) {
    Name **old = table->buckets;
    const size_t old_count = table->bucket_count;
    table->bucket_count = old_count ? 2 * old_count : 64;
    table->buckets = memory_new(table->bucket_count * sizeof(Name *));
    for (size_t index = 0; index < old_count; index++)
        while (old[index]) {
            Name *name = old[index];
            old[index] = name->next;
            link_in(table, name);
        }
    memory_free(old);
}

static Name *find(const NameTable *table, uint64_t hash, uint64_t number, const char *text) {
    Name *name = *bucket_of(table, hash);
    while (name && (name->hash != hash || name->number != number || strcmp(name->text, text) != 0))
        name = name->next;
    return name;
}

void *name_table_find(const NameTable *table, uint64_t number, const char *text) {
    return table->count ? find(table, name_hash(number, text), number, text) : NULL;
}

void *name_table_get(NameTable *table, uint64_t number, const char *text, size_t record_bytes) {
    if (table->count == table->bucket_count) grow(table);
    const uint64_t hash = name_hash(number, text);
    Name *name = find(table, hash, number, text);
    if (name) return name;
    const size_t text_bytes = strlen(text) + 1;
    name = memset(memory_resize(NULL, record_bytes + text_bytes), 0, record_bytes);
    *name = (Name){NULL, hash, number, memcpy((char *)name + record_bytes, text, text_bytes)};
    link_in(table, name);
    table->count++;
    return name;
}

void name_table_remove(NameTable *table, Name *name) {
    Name **link = bucket_of(table, name->hash);
    while (*link != name) link = &(*link)->next;
    *link = name->next;
    table->count--;
    memory_free(name);
}
