/* Resolves an argument that is not the start of a data gear. Its address decides whether it is part of a
 * hold, part of a data gear, or plain memory. */
#ifndef GEARS_INTERIOR_H
#define GEARS_INTERIOR_H

#include "context/frame/resolve.h"

/* For an argument for which resolve_argument has given `fault`, and left `resolved`. */
Fault interior_resolve(Local *local, const gears_argument *argument, gears_mode mode, const gears_site *site,
                       Fault fault, Resolved *resolved);

#endif
