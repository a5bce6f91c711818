#include "debug/system/stepping.h"

#if defined(__x86_64__) && defined(__linux__) && defined(__GLIBC__)

#include "base/hints.h"
#include "debug/system/access_width.h"
#include "debug/system/pages.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* Linux's "syscall user dispatch", which older headers lack. */
enum { SET_DISPATCH = 59, DISPATCH_ON = 1, CAUGHT_BY_DISPATCH = 2 };
enum { FAULT_WAS_WRITE = 2, TRAP_FLAG = 0x100, SYSCALL_BYTES = 2, RESTORER_BYTES = 16 };
enum { START_OF_MEMMOVE_BYTES = 512 }; /* where it reads short blocks, and the ends of long ones */

static uintptr_t restorer;
static Pages c_library;
static _Thread_local volatile char selector FIXED_TLS;
static _Thread_local bool is_stepping FIXED_TLS;

static greg_t *registers(const void *state) { return ((ucontext_t *)state)->uc_mcontext.gregs; }

FaultAccess stepping_access(const void *state) {
    return registers(state)[REG_ERR] & FAULT_WAS_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

size_t stepping_width(const void *state) {
    return access_width((const unsigned char *)registers(state)[REG_RIP]);
}

static int find_c_library(struct dl_phdr_info *object, size_t size, void *version) {
    (void)size;
    Pages all = {UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        const uintptr_t first = object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && first < all.first) all.first = first;
        if (part->p_type == PT_LOAD && first + part->p_memsz > all.end) all.end = first + part->p_memsz;
    }
    if (pages_have(all, (uintptr_t)version)) c_library = all;
    return c_library.end != 0;
}

void stepping_enable(void) {
    struct sigaction action;
    dl_iterate_phdr(find_c_library, (void *)gnu_get_libc_version());
    if (!sigaction(SIGSEGV, NULL, &action)) restorer = (uintptr_t)action.sa_restorer;
}

bool stepping_is_possible(void) { return restorer; }
bool stepping_is_on(void) { return is_stepping; }

/* The return from a handler is the one system call that is never caught. A fork ends the setting, and a
 * thread may block signals at any time, so both are looked at afresh. */
bool stepping_prepare(void) {
    if (!restorer) return false;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return !sigismember(&blocked, SIGSYS) && !sigismember(&blocked, SIGTRAP) &&
           !sigismember(&blocked, SIGSEGV) &&
           !prctl(SET_DISPATCH, DISPATCH_ON, restorer, RESTORER_BYTES, &selector);
}

void stepping_catch_system_calls(bool catches) { selector = (char)(catches && !is_stepping); }
bool stepping_is_caught_call(const siginfo_t *info) { return info->si_code == CAUGHT_BY_DISPATCH; }

void stepping_set(void *state, bool steps) {
    is_stepping = steps;
    registers(state)[REG_EFL] = (registers(state)[REG_EFL] & ~(greg_t)TRAP_FLAG) | (steps ? TRAP_FLAG : 0);
}

/* Other calls may pass the trap flag to a new thread, or block its signal. */
static bool returns_plainly(greg_t call) {
    static const greg_t calls[] = {
        SYS_read,    SYS_write, SYS_pread64, SYS_pwrite64,   SYS_readv,           SYS_writev,     SYS_openat,
        SYS_close,   SYS_lseek, SYS_fstat,   SYS_newfstatat, SYS_ioctl,           SYS_mmap,       SYS_munmap,
        SYS_madvise, SYS_brk,   SYS_futex,   SYS_getrandom,  SYS_clock_nanosleep, SYS_sched_yield};
    for (const greg_t *known = calls; known < calls + sizeof calls / sizeof *calls; known++)
        if (*known == call) return true;
    return false;
}

void stepping_repeat_call(void *state) {
    registers(state)[REG_RIP] -= SYSCALL_BYTES;
    stepping_set(state, returns_plainly(registers(state)[REG_RAX]));
}

bool stepping_is_in_c_library(const void *state) {
    return pages_have(c_library, (uintptr_t)registers(state)[REG_RIP]);
}

bool stepping_may_overshoot(const void *state) {
    return stepping_is_in_c_library(state) &&
           (uintptr_t)registers(state)[REG_RIP] - (uintptr_t)memmove >= START_OF_MEMMOVE_BYTES;
}

#else

FaultAccess stepping_access(const void *state) { return (void)state, ACCESS_UNKNOWN; }
size_t stepping_width(const void *state) { return (void)state, 1; }
void stepping_enable(void) {}
bool stepping_is_possible(void) { return false; }
bool stepping_is_on(void) { return false; }
bool stepping_prepare(void) { return false; }
void stepping_catch_system_calls(bool catches) { (void)catches; }
bool stepping_is_caught_call(const siginfo_t *info) { return (void)info, false; }
void stepping_repeat_call(void *state) { (void)state; }
void stepping_set(void *state, bool steps) { (void)state, (void)steps; }
bool stepping_is_in_c_library(const void *state) { return (void)state, false; }
bool stepping_may_overshoot(const void *state) { return (void)state, false; }

#endif
