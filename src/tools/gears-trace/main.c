/* Turns the files of GEARS_TRACE into a table, a graph, a page or one file. */
#include "include/gears.h"
#include "model.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2, USUAL_MOST_TASKS = 300 };

static const char help[] =
    "Usage: gears-trace [OPTION...] TRACE...\n"
    "Shows what a program did, from the file that GEARS_TRACE=TRACE made it write.\n"
    "Several files are the ranks of one MPI job, and are put on one time axis.\n"
    "\n"
    "  --table         print each gear's time, then work, span, idle time and bytes moved\n"
    "                  (the default, if nothing else is asked for)\n"
    "  --html FILE     write a page with a timeline and the critical path; it needs no network\n"
    "  --dot FILE      write the task graph, for Graphviz: dot -Tsvg FILE\n"
    "  --most-tasks N  in a larger graph, give each gear one node for all its runs (default: 300)\n"
    "  --merge FILE    write the traces as one Trace Event file with every arrow, for Perfetto\n"
    "  --help          show this text\n"
    "  --version       show the version\n"
    "\n"
    "A FILE of - is the standard output, and a TRACE of - the standard input.\n";

typedef enum Output { OUTPUT_TABLE, OUTPUT_HTML, OUTPUT_DOT, OUTPUT_MERGE, OUTPUTS } Output;

typedef struct Options {
    const char *paths[OUTPUTS];
    uint32_t most_tasks;
} Options;

static _Noreturn void misuse(const char *problem, const char *subject) {
    if (problem) fprintf(stderr, "gears-trace: %s%s\n", problem, subject);
    fputs("Try 'gears-trace --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static void close_output(FILE *out, const char *path) {
    if (fflush(out) || ferror(out) || (out != stdout && fclose(out)))
        fail("cannot write %s: %s", out == stdout ? "the standard output" : path, strerror(errno));
}

static _Noreturn void print_and_exit(const char *text) {
    fputs(text, stdout);
    close_output(stdout, "-");
    exit(EXIT_SUCCESS);
}

static uint32_t read_count(const char *text) {
    char *end;
    const unsigned long long count = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end) misuse("--most-tasks needs a whole number, not ", text);
    return count < NONE ? (uint32_t)count : NONE;
}

static Options read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"table", no_argument, NULL, OUTPUT_TABLE},   {"html", required_argument, NULL, OUTPUT_HTML},
        {"dot", required_argument, NULL, OUTPUT_DOT}, {"merge", required_argument, NULL, OUTPUT_MERGE},
        {"most-tasks", required_argument, NULL, 'n'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},          {0}};
    Options options = {.most_tasks = USUAL_MOST_TASKS};
    bool has_output = false;
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'h') print_and_exit(help);
        if (option == 'v') print_and_exit("gears-trace " GEARS_VERSION "\n");
        if (option == '?') misuse(NULL, NULL);
        if (option == 'n') options.most_tasks = read_count(optarg);
        if (option < OUTPUTS) options.paths[option] = option == OUTPUT_TABLE ? "-" : optarg;
        has_output |= option < OUTPUTS;
    }
    if (optind == argc) misuse("no trace is named", "");
    if (!has_output) options.paths[OUTPUT_TABLE] = "-";
    return options;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void check_input(const Options *options, const char *input) {
    struct stat status;
    if (options->paths[OUTPUT_MERGE] &&
        (!strcmp(input, "-") || (!stat(input, &status) && S_ISFIFO(status.st_mode))))
        misuse("--merge reads each trace twice, so it needs a file in place of ", input);
    for (Output output = 0; output < OUTPUTS; output++)
        if (options->paths[output] && is_same_file(options->paths[output], input))
            misuse("that would overwrite ", input);
}

/* As in `--html t.rank*.json`, where the shell makes the first trace the output. */
static bool holds_a_trace(const char *path) {
    char head[64] = {0};
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    const size_t bytes = fread(head, 1, sizeof head - 1, file);
    fclose(file);
    return bytes && strstr(head, "\"gears_trace\"");
}

static void check_outputs(const Options *options) {
    for (Output output = 0; output < OUTPUTS; output++) {
        const char *path = options->paths[output];
        if (path && holds_a_trace(path)) misuse("that would overwrite the trace ", path);
        for (Output other = 0; path && other < output; other++)
            if (options->paths[other] && !strcmp(options->paths[other], path))
                misuse("two outputs would go to ", path);
    }
}

static void write_output(const Trace *trace, const Options *options, Output output) {
    const char *path = options->paths[output];
    FILE *out = strcmp(path, "-") ? fopen(path, "wb") : stdout;
    if (!out) fail("cannot write %s: %s", path, strerror(errno));
    if (output == OUTPUT_TABLE) write_table(trace, out);
    if (output == OUTPUT_HTML) write_page(trace, out);
    if (output == OUTPUT_DOT) write_graph(trace, options->most_tasks, out);
    if (output == OUTPUT_MERGE) write_merged(trace, out);
    close_output(out, path);
}

int main(int argc, char **argv) {
    static Trace trace;
    const Options options = read_options(argc, argv);
    for (int index = optind; index < argc; index++) check_input(&options, argv[index]);
    check_outputs(&options);
    trace_read(&trace, argv + optind, (size_t)(argc - optind));
    trace_link(&trace);
    if (options.paths[OUTPUT_MERGE]) write_output(&trace, &options, OUTPUT_MERGE);
    trace_measure(&trace);
    for (Output output = 0; output < OUTPUT_MERGE; output++)
        if (options.paths[output]) write_output(&trace, &options, output);
    return EXIT_SUCCESS;
}
