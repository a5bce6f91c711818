/* cmocka, with the headers that it needs before it, and seeded random numbers. */
#ifndef TEST_UNIT_H
#define TEST_UNIT_H

#include "test/lib/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
