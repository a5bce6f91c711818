/* A hash table of records, each named by a number and a text. The caller locks. */
#ifndef GEARS_NAME_TABLE_H
#define GEARS_NAME_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* The first member of a record. */
typedef struct Name {
    struct Name *next;
    uint64_t hash, number;
    const char *text; /* the record's own copy */
} Name;

/* All zeros is empty. */
typedef struct NameTable {
    Name **buckets;
    size_t bucket_count, count;
} NameTable;

uint64_t name_hash(uint64_t number, const char *text);

void *name_table_find(const NameTable *table, uint64_t number, const char *text);

/* Finds the record, or adds a zero-filled one of `record_bytes`. */
__attribute__((returns_nonnull)) void *name_table_get(NameTable *table, uint64_t number, const char *text,
                                                      size_t record_bytes);

/* Frees the record. */
void name_table_remove(NameTable *table, Name *name);

#endif
