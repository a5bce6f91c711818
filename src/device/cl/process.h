/* Makes fork and exit safe while an OpenCL driver is loaded. A child of a fork cannot use the driver, and an
 * exit waits until the device thread has stopped calling it. */
#ifndef GEARS_DEVICE_PROCESS_H
#define GEARS_DEVICE_PROCESS_H

#include <stdbool.h>

/* ---- For any thread ---- */

/* In the child of a fork. The driver's threads are not copied, so a driver that was loaded is unusable. */
void process_note_fork(void);
bool process_has_lost_driver(void);

/* Before a job is handed over. If an exit handler is the caller, the device thread resumes. */
void process_note_job(void);

/* ---- For the device thread ---- */

void process_note_thread(bool is_running);

/* Before the driver is loaded. */
void process_note_driver(void);

/* After anything that may have made the driver register exit handlers, so that ours runs before those. */
void process_guard_exit(void);

/* Whether an exiting thread waits for this one. If so, it lets the devices finish and then calls the second,
 * which keeps it out of the driver until the process is gone or proves to live on. */
bool process_is_exiting(void);
void process_pause_for_exit(void);

bool process_is_device_thread(void);

#endif
