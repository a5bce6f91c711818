/* Tracks where each byte of a data gear is valid: on the host, on devices, or both. A range of a data gear
 * that has a buffer on a device is called a window. */
#ifndef GEARS_DEVICE_RESIDENCY_H
#define GEARS_DEVICE_RESIDENCY_H

#include "device/memory/buffers.h"
#include "device/memory/pins.h"
#include "device/memory/uses.h"

typedef struct Device Device;
typedef struct Residency Residency;
typedef struct UnconfirmedWrite UnconfirmedWrite;

/* Windows of one data gear may overlap. */
typedef struct Window {
    Residency *residency;
    struct Window *next;                   /* of the same data gear */
    struct Window *next_used, **used_link; /* in its device's queue */
    Device *device;
    DeviceBuffer *buffer;
    Span span;
    size_t lead;     /* where the span begins in the buffer */
    uint64_t holder; /* the number of the last launch to use it */
    RangeSet valid;  /* private to residency.c */
} Window;

static inline size_t window_offset(const Window *window, size_t offset) {
    return window->lead + (offset - window->span.offset);
}

static inline Residency *residency_of(const Data *data) { return (Residency *)data_copies(data); }

/* ---- For any thread. The data gear need have no residency. ---- */

size_t residency_bytes_only_on_device(const DeviceUse *use);

/* The most that one window on `device` has valid, or one on any device if that is NULL. */
size_t residency_bytes_on(const DeviceUse *use, const Device *device);

/* In the child of a fork. */
void residency_reset_locks(void);

/* ---- For the device thread ---- */

Residency *residency_ensure(Data *data);
Data *residency_data(const Residency *residency);
Pin *residency_pin(Residency *residency);

/* The row of the last block that moved or was written, or 0. What is missing or dirty repeats at that. */
size_t residency_row_pitch(Residency *residency);

Window *residency_windows(const Residency *residency);
void residency_add_window(Window *window);

/* Bytes that are valid only in the window are lost. Removing the last window resets the residency. */
void residency_remove_window(Window *window);

/* Calls `remove`, which must end in residency_remove_window, for each window of a freed data gear. */
void residency_collect(void (*remove)(Window *window));

/* Between these the data gear is not freed. The first gives false if it has been. */
bool residency_begin_eviction(Residency *residency);
void residency_end_eviction(Residency *residency);

/* These find the next span of `rest` that is not valid in the window, or is valid only there. They advance
 * `rest` as range_set_next_gap does. */
bool residency_next_missing(Window *window, Span *rest, Span *missing);
bool residency_next_dirty(Window *window, Span *rest, Span *dirty);

/* Between these a command reads or writes the host's memory, and conflicting uses on the host must wait. */
void residency_begin_transit(Residency *residency, Block block, bool writes);
void residency_end_transit(Residency *residency, bool writes);

/* Whether this use on the host may have to wait for a command. */
bool residency_is_in_transit(const DeviceUse *use);
/* Records that no command conflicts with this use after all. */
void residency_trim_transit(const DeviceUse *use);

/* Each records the state that commands made from now on will find. */
void residency_note_upload(Window *window, Block block);
void residency_note_download(Window *window, Block block);
void residency_note_write(const DeviceUse *use, Window *writer); /* NULL stands for the host */

/* ---- Writes that may turn out to have failed; see queue/outcomes.h. For the device thread. ---- */

UnconfirmedWrite **residency_unconfirmed_writes(Residency *residency);

/* The first comes before residency_note_write. Between these the host may not use the bytes. */
void residency_note_unconfirmed(Window *writer, Span span);
void residency_confirm(const Range *range);

/* An `out` is not uploaded, so until its kernel has succeeded the window may hold any bytes. Such a range is
 * *unfilled*. After a failure the host's copy is the valid one again, so it must not be overwritten early. */
bool residency_is_unfilled(const Residency *residency, Span span);
void residency_note_success(const Range *range);
void residency_note_failure(const Range *range);

#endif
