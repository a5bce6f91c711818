/* Keys that name a rank. Any thread may call. */
#ifndef GEARS_REMOTE_KEYS_H
#define GEARS_REMOTE_KEYS_H

typedef struct RankKey {
    int rank;
    const char *key; /* as that rank knows it */
} RankKey;

/* The text lasts as long as the process. */
const char *key_on_rank(RankKey address);

/* A key that key_on_rank did not make, nor a copy of one, is this rank's. */
RankKey key_parse(const char *key);

#endif
