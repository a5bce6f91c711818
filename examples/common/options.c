#include "example.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long gives for a long option. The example's own follow OPTION_OWN. */
enum { OPTION_HELP = 256, OPTION_ON, OPTION_WORKERS, OPTION_OWN };
enum { SHARED_OPTIONS = OPTION_OWN - OPTION_HELP, MOST_WORKERS = 4096 };

typedef struct {
    char letters[64];
    struct option names[SHARED_OPTIONS + MOST_OPTIONS + 1];
} GetoptTables;

static GetoptTables tables_for(const Usage *usage) {
    GetoptTables tables = {":",
                           {{"help", no_argument, NULL, OPTION_HELP},
                            {"on", required_argument, NULL, OPTION_ON},
                            {"workers", required_argument, NULL, OPTION_WORKERS}}};
    struct option *name = tables.names + SHARED_OPTIONS;
    for (int i = 0; i < MOST_OPTIONS; i++) {
        const Option *option = &usage->options[i];
        size_t room = sizeof tables.letters - strlen(tables.letters) - 1;
        if (option->letters) strncat(tables.letters, option->letters, room);
        if (option->name) *name++ = (struct option){option->name, required_argument, NULL, OPTION_OWN + i};
    }
    return tables;
}

static void show_help(const Usage *usage) {
    fputs(usage->help, stdout);
    printf("  --on PLACE    where the gears run: %s (default: any)\n",
           usage->has_gpu_gears ? "cpu, gpu or any" : "cpu or any; none of these is a GPU gear");
    puts("  --workers N   CPU workers (default: GEARS_WORKERS, or one for each CPU)");
    puts("  --help        print this text");
    flush_output();
    gears_exit(0);
}

static long parse_number(const char *name, const char *text, long least, long most) {
    char *end = NULL;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno || end == text || *end || number < least || number > most)
        usage_error("--%s needs a whole number from %ld to %ld, not '%s'", name, least, most, text);
    return number;
}

static long parse_word(const Option *option, const char *text) {
    for (long i = 0; option->words[i]; i++)
        if (strcmp(text, option->words[i]) == 0) return i;
    usage_error("there is no %s called '%s'", option->name, text);
}

static gears_place parse_place(const Usage *usage, const char *text) {
    if (strcmp(text, "any") == 0) return GEARS_ANY;
    if (strcmp(text, "cpu") == 0) return GEARS_CPU;
    if (strcmp(text, "gpu") != 0) usage_error("--on needs cpu, gpu or any, not '%s'", text);
    if (!usage->has_gpu_gears) usage_error("--on gpu: this example has no GPU gears; use cpu or any");
    return GEARS_GPU;
}

static void set_workers(const char *text) {
    if (gears_set_workers((int)parse_number("workers", text, 1, MOST_WORKERS))) die("%s", gears_error());
}

static void set_own_option(const Usage *usage, int code, const char *text) {
    for (int i = 0; i < MOST_OPTIONS; i++) {
        const Option *option = &usage->options[i];
        const char *letter = option->letters && code < OPTION_HELP ? strchr(option->letters, code) : NULL;
        if (letter) *option->value = letter - option->letters + 1;
        if (code == OPTION_OWN + i)
            *option->value = option->words ? parse_word(option, text)
                                           : parse_number(option->name, text, option->least, option->most);
    }
}

static void refuse_option(const char *word) {
    if (optopt > 0 && optopt < OPTION_HELP) usage_error("there is no option -%c", optopt);
    usage_error("there is no option %s", word);
}

CommandLine parse_command_line(const Usage *usage, int argc, char **argv) {
    GetoptTables tables = tables_for(usage);
    gears_place place = GEARS_ANY;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        switch (code) {
        case ':': usage_error("%s needs a value", argv[optind - 1]);
        case '?': refuse_option(argv[optind - 1]); break;
        case OPTION_HELP: show_help(usage); break;
        case OPTION_ON: place = parse_place(usage, optarg); break;
        case OPTION_WORKERS: set_workers(optarg); break;
        default: set_own_option(usage, code, optarg);
        }
    }
    if (argc - optind > usage->most_operands)
        usage_error("unexpected argument '%s'", argv[optind + usage->most_operands]);
    if (place == GEARS_GPU && !gears_device_name()) die("--on gpu: %s", gears_error());
    return (CommandLine){place, argv + optind, argc - optind};
}
