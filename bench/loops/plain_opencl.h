#include "../common/plain_opencl.h"
