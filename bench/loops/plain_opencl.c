#include "../common/plain_opencl.c"
