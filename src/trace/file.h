/* The trace's file: one JSON array. Each write overwrites the closing bracket and adds a new one, so the file
 * is valid between writes. A pipe gets its bracket at the end. One thread at a time may call, except for
 * file_has_failed and file_limit_waiting.
 *
 * For O_DIRECT, a buffer is aligned to FILE_BLOCK, starts with the bytes of the file's last partial block,
 * and has two blocks to spare at its end. */
#ifndef GEARS_TRACE_FILE_H
#define GEARS_TRACE_FILE_H

#include "context/task/failure.h"

enum { FILE_BLOCK = 4096 };

/* `rank` is negative for a program that has no others. */
Failure *file_open(const char *path, int rank, char *buffer, size_t bytes);

/* The file has the first `kept` bytes already. After a failure, which it prints, it discards all writes. */
void file_write(char *buffer, size_t kept, size_t bytes, bool may_bypass_cache);

/* From then on, a write fails rather than wait for a pipe's reader. A signal's handler may call it. */
void file_limit_waiting(unsigned milliseconds);

bool file_has_failed(void);
void file_close(void);
void file_forget_after_fork(void);

#endif
