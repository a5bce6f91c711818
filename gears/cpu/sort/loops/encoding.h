/* From a key's bits to its ordinal, and back. Like all of this folder, it is for a file that has defined Key
 * and SignedKey. */
#ifndef GEARS_CPU_SORT_ENCODING_H
#define GEARS_CPU_SORT_ENCODING_H

#include "gears/cpu/sort/loops.h"

enum { KEY_BITS = 8 * sizeof(Key), LINE_KEYS = LINE_BYTES / sizeof(Key) };

/* The bits to flip in every key, and besides them in a negative one. */
typedef struct Encoding {
    Key always, if_negative;
} Encoding;

INLINED Encoding encoding_of(Element element) {
    const Key sign = (Key)1 << (KEY_BITS - 1);
    return (Encoding){element == ELEMENT_U32 || element == ELEMENT_U64 ? 0 : sign,
                      element_is_floating(element) ? sign - 1 : 0};
}

INLINED Key flip_if_negative(Encoding encoding, Key bits) {
    return bits ^ (-(bits >> (KEY_BITS - 1)) & encoding.if_negative);
}

INLINED Key ordinal_of(Encoding encoding, Key key) {
    return flip_if_negative(encoding, key) ^ encoding.always;
}
INLINED Key key_of(Encoding encoding, Key ordinal) {
    return flip_if_negative(encoding, ordinal ^ encoding.always);
}

INLINED Key *keys_of(Rows rows) { return (Key *)rows.keys; }

/* Calls an INLINED function with a value size that the compiler knows as its first argument. */
#define WITH_VALUE_SIZE(size, function, ...)                                                                 \
    ((size) == 0   ? function(0, __VA_ARGS__)                                                                \
     : (size) == 4 ? function(4, __VA_ARGS__)                                                                \
                   : function(8, __VA_ARGS__))

INLINED void move_value(size_t size, Rows to, size_t to_at, Rows from, size_t from_at) {
    memcpy(to.values + to_at * size, from.values + from_at * size, size);
}

#endif
