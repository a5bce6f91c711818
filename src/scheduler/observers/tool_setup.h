/* Turning on the tools that the environment asks for, each as an observer. */
#ifndef GEARS_TOOL_SETUP_H
#define GEARS_TOOL_SETUP_H

#include "context/task/failure.h"

/* As the runtime starts, once it has its workers. */
Failure *tool_setup_start(void);

/* In the child of a fork, which is not traced. */
void tool_setup_forget_trace(void);

#endif
