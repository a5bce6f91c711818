#include "base/tools.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak, visibility("default"))) void __asan_init(void);
__attribute__((weak, visibility("default"))) void __tsan_init(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void tools_warn_of_wrong_library(void) {
#if !IS_THREAD_SANITIZED
    if (__tsan_init)
        fputs("gears: under ThreadSanitizer, link libgears-tsan.a in place of libgears.a, or it will report "
              "races that are none\n",
              stderr);
#endif
}

static bool find_heap_watcher(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return __asan_init || (preloaded && strstr(preloaded, "vgpreload_memcheck"));
}

bool tools_watch_the_heap(void) {
    static atomic_int answer; /* 0 until it is known */
    if (!answer) answer = find_heap_watcher() ? 1 : -1;
    return answer > 0;
}
