/* The operations of `reduce`, for each type of element. */
#ifndef GEARS_ARITHMETIC_H
#define GEARS_ARITHMETIC_H

#include "context/gears_types.h"

/* `fill` writes the identity of the mode's operation. */
typedef struct Arithmetic {
    void (*fill)(gears_mode mode, void *copy, size_t bytes);
    void (*fold)(gears_mode mode, void *into, const void *copy, size_t bytes);
} Arithmetic;

const Arithmetic *arithmetic_of(const gears_type *type);

#endif
