/* Encodes a rank and a key as one string, for gears_rank_key, and parses it again. Any thread may call. */
#ifndef GEARS_REMOTE_KEYS_H
#define GEARS_REMOTE_KEYS_H

typedef struct RankKey {
    int rank;
    const char *key; /* as that rank knows it */
} RankKey;

/* The text lasts as long as the process. */
const char *key_on_rank(RankKey address);

/* A string that key_on_rank did not make, and that is no copy of one, is a key of this rank. */
RankKey key_parse(const char *key);

#endif
