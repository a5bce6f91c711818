#include <stdint.h>

typedef uint32_t Key;
typedef int32_t SignedKey;
#define LOOPS sort_loops_32

#include "gears/cpu/sort/loops/table.h"
