/* Where each byte of a data gear is valid: on the host, in windows on devices, or both. */
#ifndef GEARS_DEVICE_RESIDENCY_H
#define GEARS_DEVICE_RESIDENCY_H

#include "device/memory/buffers.h"
#include "device/memory/pins.h"
#include "device/memory/uses.h"

typedef struct Device Device;
typedef struct Residency Residency;

/* A stretch of a data gear that has memory on one device. Windows may overlap. */
typedef struct Window {
    Residency *residency;
    struct Window *next;                   /* of the same data gear */
    struct Window *next_used, **used_link; /* in its device's queue */
    Device *device;
    DeviceBuffer *buffer;
    Span span;
    size_t lead;     /* where the span begins in the buffer */
    uint64_t holder; /* the last launch to use it */
    RangeSet valid;  /* residency.c's own */
} Window;

static inline size_t window_offset(const Window *window, size_t offset) {
    return window->lead + (offset - window->span.offset);
}

static inline Residency *residency_of(const Data *data) { return (Residency *)data_copies(data); }

/* ---- For any thread. The data gear need have no residency. ---- */

size_t residency_bytes_only_on_device(const Range *range);

/* The most that one window on `device` has valid, or one on any device if that is NULL. */
size_t residency_bytes_on(const Range *range, const Device *device);

/* In the child of a fork. */
void residency_reset_locks(void);

/* ---- For the device thread. A false or NULL means that memory ran out, unless it answers a question. ----
 */

Residency *residency_ensure(Data *data);
Data *residency_data(const Residency *residency);
Pin *residency_pin(Residency *residency);

Window *residency_windows(const Residency *residency);
void residency_add_window(Window *window);

/* What only the window has is lost. With the last window goes all that is known of the data gear. */
void residency_remove_window(Window *window);

/* Calls `remove`, which must end in residency_remove_window, for each window of a freed data gear. */
void residency_collect(void (*remove)(Window *window));

/* Between these the data gear is not freed. The first gives false if it has been. */
bool residency_begin_eviction(Residency *residency);
void residency_end_eviction(Residency *residency);

/* These find the next stretch of `rest` that the window lacks, or that it alone has, as range_set_next_gap.
 */
bool residency_next_missing(Window *window, Span *rest, Span *missing);
bool residency_next_dirty(Window *window, Span *rest, Span *dirty);

/* Between these a command reads or writes the host's memory, and the host keeps off. */
bool residency_begin_transit(Residency *residency, Span span, bool writes);
void residency_end_transit(Residency *residency, bool writes);

/* Whether this use on the host may have to wait for a command. */
bool residency_is_in_transit(const DeviceUse *use);
/* No command is in this use's way after all. If memory runs out, that is not noted. */
void residency_trim_transit(const DeviceUse *use);

/* Each says how things stand for every command that is made from now on. */
bool residency_note_upload(Window *window, Span span);
bool residency_note_download(Window *window, Span span);
bool residency_note_device_write(Window *window, Span span);
bool residency_note_host_write(const Range *range);

/* After each write on a device: whether the host has made a habit of reading just this span next. */
bool residency_predicts_host_read(Residency *residency, Span written);

#endif
