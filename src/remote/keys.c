/* The text is the mark, "rank ", the rank in decimal, a colon and the key. */
#include "remote/keys.h"

#include "base/memory.h"
#include "base/name_table.h"
#include "base/text.h"
#include "context/rank_hooks.h"
#include "remote/job.h"

#include <stdlib.h>
#include <string.h>

static const char prefix[] = {KEY_RANK_MARK, 'r', 'a', 'n', 'k', ' ', '\0'};

typedef struct Spelling {
    Name name;
    Text text;
} Spelling;

static const Spelling *spelling_of(Address address) {
    static SpinLock lock;
    static NameTable spellings;
    spin_lock(&lock);
    Spelling *spelling = name_table_get(&spellings, (uint64_t)address.rank, address.key, sizeof *spelling);
    if (!spelling->text.letters) text_add(&spelling->text, "%s%d:%s", prefix, address.rank, address.key);
    spin_unlock(&lock);
    return spelling;
}

/* The key that a thread has just made is the likeliest to be made or used next. */
static _Thread_local const Spelling *latest FIXED_TLS;

const char *key_on_rank(Address address) {
    address.key = key_address(address.key).key;
    if (!latest || (int)latest->name.number != address.rank || strcmp(latest->name.text, address.key) != 0)
        latest = spelling_of(address);
    return latest->text.letters;
}

Address key_address(const char *key) {
    if (latest && key == latest->text.letters) return (Address){(int)latest->name.number, latest->name.text};
    const Address here = {job.rank, key};
    if (*key != KEY_RANK_MARK || strncmp(key, prefix, strlen(prefix)) != 0) return here;
    char *end = NULL;
    const int rank = (int)strtol(key + strlen(prefix), &end, 10);
    return *end == ':' ? (Address){rank, end + 1} : here;
}
