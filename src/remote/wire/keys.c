/* The text is the mark, "rank ", the rank in decimal, a colon and the key. */
#include "remote/wire/keys.h"

#include "base/containers/name_table.h"
#include "base/text.h"
#include "context/task/rank_hooks.h"
#include "remote/wire/job.h"

#include <stdlib.h>
#include <string.h>

static const char prefix[] = {KEY_RANK_MARK, 'r', 'a', 'n', 'k', ' ', '\0'};

typedef struct CachedKey {
    Name name;
    Text text;
} CachedKey;

static const CachedKey *intern(RankKey address) {
    static SpinLock lock;
    static NameTable cache;
    spin_lock(&lock);
    CachedKey *cached = name_table_get(&cache, (uint64_t)address.rank, address.key, sizeof *cached);
    if (!cached->text.letters) text_add(&cached->text, "%s%d:%s", prefix, address.rank, address.key);
    spin_unlock(&lock);
    return cached;
}

/* The key that a thread has just made is the likeliest to be made or used next. */
static _Thread_local const CachedKey *latest FIXED_TLS;

const char *key_on_rank(RankKey address) {
    address.key = key_parse(address.key).key;
    if (!latest || (int)latest->name.number != address.rank || strcmp(latest->name.text, address.key) != 0)
        latest = intern(address);
    return latest->text.letters;
}

RankKey key_parse(const char *key) {
    if (latest && key == latest->text.letters) return (RankKey){(int)latest->name.number, latest->name.text};
    const RankKey here = {job.rank, key};
    if (*key != KEY_RANK_MARK || strncmp(key, prefix, strlen(prefix)) != 0) return here;
    char *end = NULL;
    const int rank = (int)strtol(key + strlen(prefix), &end, 10);
    return *end == ':' ? (RankKey){rank, end + 1} : here;
}
