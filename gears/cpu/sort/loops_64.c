#include <stdint.h>

typedef uint64_t Key;
typedef int64_t SignedKey;
#define LOOPS sort_loops_64

#include "gears/cpu/sort/loops/table.h"
