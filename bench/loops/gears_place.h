#include "gears_setup.h"
