#include "debug/system/source_lines.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FRAMES = 24, ANSWER_BYTES = 2048 };
#define BODY_PREFIX "gears_body_"

static void read_output(char *const *words, char *answer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    const bool has_child = !posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], answer + length, ANSWER_BYTES - 1 - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    if (has_child) waitpid(child, NULL, 0);
}

/* The answer has two lines, a function and its place, for each call that is inlined at the address. */
static void look_up(const char *address, char *answer) {
    Dl_info symbol;
    struct link_map *object = NULL;
    if (!dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP)) return;
    char program[64], offset[32];
    snprintf(program, sizeof program, "/proc/%d/exe", (int)getpid());
    snprintf(offset, sizeof offset, "%#zx", (size_t)((uintptr_t)address - object->l_addr));
    read_output((char *[]){"addr2line", "-f", "-i", "-C", "-e", *object->l_name ? object->l_name : program,
                           offset, NULL},
                answer);
}

/* Gives whether the calls further out are the program's too. */
static bool add_calls(Text *message, char *answer) {
    char *rest = NULL;
    for (char *function = strtok_r(answer, "\n", &rest), *place;
         function && (place = strtok_r(NULL, "\n", &rest)); function = strtok_r(NULL, "\n", &rest)) {
        const bool is_body = !strncmp(function, BODY_PREFIX, strlen(BODY_PREFIX));
        if (!is_body && (!strncmp(function, "gears_", strlen("gears_")) || strstr(place, "src/scheduler/")))
            return false;
        char *remark = strstr(place, " (discriminator");
        if (remark) *remark = '\0';
        if (!strchr(place, '?'))
            text_add(message, "\n  at %s, in %s", place, function + (is_body ? strlen(BODY_PREFIX) : 0));
        if (is_body || !strcmp(function, "main")) return false;
    }
    return true;
}

/* The handler's own frames end with the C library's return from a signal. */
static int first_frame_of_program(void *const *frames, int count) {
    struct sigaction action;
    if (sigaction(SIGSEGV, NULL, &action)) return count;
    int index = 0;
    while (index < count && (uintptr_t)frames[index] != (uintptr_t)action.sa_restorer) index++;
    return index + 1;
}

void source_lines_prepare(void) { backtrace(&(void *){NULL}, 1); }

void source_lines_of_fault(Text *message) {
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES), first = first_frame_of_program(frames, count);
    for (int index = first; index < count; index++) {
        char answer[ANSWER_BYTES] = "";
        /* But for the fault itself, these are return addresses, which are past their calls. */
        look_up((const char *)frames[index] - (index > first), answer);
        if (!add_calls(message, answer)) return;
    }
}
