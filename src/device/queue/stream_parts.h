/* What streams.c, which starts parts, shares with sending.c and reaping.c. */
#ifndef GEARS_DEVICE_STREAM_PARTS_H
#define GEARS_DEVICE_STREAM_PARTS_H

#include "device/queue/devices.h"

static inline CommandPart *part_at(Stream *stream, size_t position) {
    return &stream->parts[position % STREAM_PARTS];
}

static inline bool is_staged_upload(const Command *command) {
    return command->kind == COMMAND_UPLOAD && command->move.is_staged;
}

static inline bool is_staged_download(const Command *command) {
    return command->kind == COMMAND_DOWNLOAD && command->move.is_staged;
}

static inline Span move_part(const Move *move, size_t index) {
    return access_part(&(CommandAccess){.span = {0, move->bytes}, .stride = move->part_bytes}, index);
}

/* ---- streams.c ---- */

bool stream_may_start(const Stream *stream, const Command *command);
bool stream_start_next(Stream *stream);

/* Makes ready the place after the newest part, and then counts it in. */
CommandPart *stream_next_part(Stream *stream, Command *command);
void stream_count_start(Stream *stream, Command *command);

/* Fills a staged upload's pinned memory, or empties a download's. */
void part_begin_copy(CommandPart *part);

void stream_end_oldest(Stream *stream, bool has_failed);

/* Breaks the fleet, and gives false. */
bool stream_break_at(const Stream *stream, const Command *command, Problem *problem);

/* ---- sending.c ---- */

/* False if the relay has failed, and then the fleet is broken. */
bool stream_check_submitter(Stream *stream);

/* Whether the relay is done with it, and has not failed. */
bool stream_owns_queue(Stream *stream);

/* Gives the newest part that was sent an event, if it has none and the relay is done. */
void stream_watch_newest(Stream *stream);

/* Returns when the driver is done with the stream's memory. It may spin, so it is for after a failure. */
void stream_finish(const Stream *stream);

/* ---- reaping.c ---- */

/* Ends what the device has finished, and says whether there was any. */
bool stream_complete(Stream *stream);

/* Ends every command as failed. */
void stream_fail_all(Stream *stream);

#endif
