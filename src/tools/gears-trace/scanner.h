/* Reading a JSON file through a sliding window, so that its size does not matter. A syntax error ends the
 * program, with its position. */
#ifndef GEARS_TRACE_SCANNER_H
#define GEARS_TRACE_SCANNER_H

#include "common.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

enum { MOST_EVENT_BYTES = 1 << 20, MOST_JSON_NESTING = 64, MOST_TEXT_BYTES = 1024 };

typedef struct Scanner {
    const char *path;
    FILE *file;
    char *window, *at, *end; /* there is a NUL at `end` */
    bool is_drained;
    size_t line, column; /* of the window's start, from 0 */
    jmp_buf on_cut;      /* for a file that ends too soon */
} Scanner;

/* A value as it is written; for a string, without its quotes. No start means that there is none. */
typedef struct Token {
    const char *start;
    size_t bytes;
    bool is_string;
} Token;

static inline bool token_is(Token token, const char *text) {
    return token.bytes == strlen(text) && token.start && !memcmp(token.start, text, token.bytes);
}

/* "-" is the standard input. */
void scanner_open(Scanner *scanner, const char *path);
void scanner_close(Scanner *scanner);

void scanner_say(const Scanner *scanner, const char *at, const char *message);
__attribute__((format(printf, 3, 4))) _Noreturn void scanner_fail(const Scanner *scanner, const char *at,
                                                                  const char *format, ...);

/* Skips to the next value, and makes sure that all of it is in the window. Earlier tokens become invalid. */
void scanner_advance(Scanner *scanner);

/* Fails with "expected ...", or jumps to `on_cut` at the end of the file. */
_Noreturn void scanner_lacks(Scanner *scanner, const char *what);

static inline void scan_spaces(Scanner *scanner) {
    char *at = scanner->at;
    while (*at <= ' ' && (*at == '\n' || *at == ' ' || *at == '\r' || *at == '\t')) at++;
    scanner->at = at;
}

static inline bool scan_if(Scanner *scanner, char wanted) {
    if (*scanner->at != wanted) scan_spaces(scanner);
    if (*scanner->at != wanted) return false;
    scanner->at++;
    return true;
}

static inline void scan_expect(Scanner *scanner, char wanted, const char *what) {
    if (!scan_if(scanner, wanted)) scanner_lacks(scanner, what);
}

Token scan_value(Scanner *scanner);

/* After an object's brace: gives false at its end, and otherwise stops after the next member's colon. */
bool scan_member(Scanner *scanner, bool is_first, Token *name);

/* A number times 10^decimals, to the nearest whole. A string that holds one will do. */
int64_t token_number(const Scanner *scanner, Token token, int decimals, const char *name);

/* Takes the first number off an array of those that are not negative. After the last, `rest` has no start. */
int64_t token_next_count(const Scanner *scanner, Token *rest, const char *name);

/* The string as UTF-8, with control characters spelt out, and cut if it is long. Gives its length. */
size_t token_text(Token token, char text[MOST_TEXT_BYTES]);

#endif
