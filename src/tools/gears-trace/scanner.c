#include "scanner.h"

#include "trace/json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum { WINDOW_BYTES = 4 * MOST_EVENT_BYTES, REPLACEMENT = 0xfffd };
#define LARGEST_NUMBER 2e18 /* so that a few can be added */

static void count_lines(const char *from, const char *to, size_t *line, size_t *column) {
    for (const char *next; (next = memchr(from, '\n', (size_t)(to - from))); from = next + 1) {
        ++*line;
        *column = 0;
    }
    *column += (size_t)(to - from);
}

void scanner_say(const Scanner *scanner, const char *at, const char *message) {
    size_t line = scanner->line, column = scanner->column;
    count_lines(scanner->window, at, &line, &column);
    fprintf(stderr, "gears-trace: %s:%zu:%zu: %s\n", scanner->path, line + 1, column + 1, message);
}

void scanner_fail(const Scanner *scanner, const char *at, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    scanner_say(scanner, at, message);
    end_in_failure();
}

void scanner_lacks(Scanner *scanner, const char *what) {
    if (scanner->at < scanner->end) scanner_fail(scanner, scanner->at, "expected %s", what);
    if (scanner->is_drained) longjmp(scanner->on_cut, 1);
    scanner_fail(scanner, scanner->at, "an event is longer than %d bytes", MOST_EVENT_BYTES);
}

static void refill(Scanner *scanner) {
    count_lines(scanner->window, scanner->at, &scanner->line, &scanner->column);
    const size_t kept = (size_t)(scanner->end - scanner->at);
    scanner->at = memmove(scanner->window, scanner->at, kept);
    const size_t got = fread(scanner->window + kept, 1, WINDOW_BYTES - kept, scanner->file);
    if (ferror(scanner->file)) fail("%s: %s", scanner->path, strerror(errno));
    scanner->is_drained = kept + got < WINDOW_BYTES;
    scanner->end = scanner->window + kept + got;
    *scanner->end = '\0';
}

static bool skip_prefix(Scanner *scanner, const char *prefix) {
    const bool is_there = !strncmp(scanner->at, prefix, strlen(prefix));
    if (is_there) scanner->at += strlen(prefix);
    return is_there;
}

void scanner_open(Scanner *scanner, const char *path) {
    scanner->path = path;
    scanner->file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!scanner->file) fail("%s: %s", path, strerror(errno));
    scanner->window = scanner->at = scanner->end = allocate(WINDOW_BYTES + 1, 1);
    scanner->line = scanner->column = 0;
    refill(scanner);
    if (skip_prefix(scanner, "\x1f\x8b"))
        scanner_fail(scanner, scanner->window, "the file is compressed; use zcat FILE | gears-trace -");
    if (skip_prefix(scanner, "\xff\xfe") || skip_prefix(scanner, "\xfe\xff"))
        scanner_fail(scanner, scanner->window, "the file is UTF-16, but a trace is UTF-8");
    skip_prefix(scanner, "\xef\xbb\xbf");
}

void scanner_close(Scanner *scanner) {
    if (scanner->file != stdin) fclose(scanner->file);
    free(scanner->window);
}

void scanner_advance(Scanner *scanner) {
    for (scan_spaces(scanner); !scanner->is_drained && scanner->end - scanner->at <= MOST_EVENT_BYTES;
         scan_spaces(scanner))
        refill(scanner);
}

static void scan_escape(Scanner *scanner) {
    const char letter = *++scanner->at;
    if (!letter || !strchr("\"\\/bfnrtu", letter)) scanner_lacks(scanner, "one of JSON's escapes");
    for (int digits = letter == 'u' ? 4 : 0; digits; digits--)
        if (!isxdigit((unsigned char)*++scanner->at)) scanner_lacks(scanner, "a hexadecimal digit");
    scanner->at++;
}

ALWAYS_INLINE Token scan_string(Scanner *scanner) {
    const char *start = scanner->at;
    for (;;) {
        char *at = scanner->at;
        while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\') at++;
        scanner->at = at;
        if (*at == '"') return (Token){start, (size_t)(scanner->at++ - start), true};
        if (*at != '\\') scanner_lacks(scanner, "the string's closing quote");
        scan_escape(scanner);
    }
}

static bool is_digit(char character) { return character >= '0' && character <= '9'; }

ALWAYS_INLINE void scan_digits(Scanner *scanner) {
    char *at = scanner->at;
    if (!is_digit(*at)) scanner_lacks(scanner, "a digit");
    while (is_digit(*at)) at++;
    scanner->at = at;
}

ALWAYS_INLINE void scan_number(Scanner *scanner) {
    scanner->at += *scanner->at == '-';
    if (*scanner->at == '0')
        scanner->at++;
    else
        scan_digits(scanner);
    if (*scanner->at == '.') {
        scanner->at++;
        scan_digits(scanner);
    }
    if (*scanner->at != 'e' && *scanner->at != 'E') return;
    scanner->at += scanner->at[1] == '+' || scanner->at[1] == '-' ? 2 : 1;
    scan_digits(scanner);
}

static void scan_word(Scanner *scanner) {
    const char first = *scanner->at;
    for (const char *word = first == 't'   ? "true"
                            : first == 'f' ? "false"
                                           : "null";
         *word; word++, scanner->at++)
        if (*scanner->at != *word) scanner_lacks(scanner, "a value");
}

bool scan_member(Scanner *scanner, bool is_first, Token *name) {
    if (!is_first && !scan_if(scanner, ',')) {
        scan_expect(scanner, '}', "',' or '}'");
        return false;
    }
    if (is_first && scan_if(scanner, '}')) return false;
    scan_expect(scanner, '"', "a name in quotes");
    *name = scan_string(scanner);
    scan_expect(scanner, ':', "':'");
    return true;
}

static void scan_compound(Scanner *scanner, unsigned depth);

ALWAYS_INLINE Token scan_nested(Scanner *scanner, unsigned depth) {
    if (scan_if(scanner, '"')) return scan_string(scanner);
    const char *start = scanner->at;
    if (*start == '-' || is_digit(*start))
        scan_number(scanner);
    else
        scan_compound(scanner, depth);
    return (Token){start, (size_t)(scanner->at - start), false};
}

static void scan_compound(Scanner *scanner, unsigned depth) {
    Token name;
    if (depth > MOST_JSON_NESTING)
        scanner_fail(scanner, scanner->at, "values are nested over %d deep", MOST_JSON_NESTING);
    if (scan_if(scanner, '{')) {
        for (bool is_first = true; scan_member(scanner, is_first, &name); is_first = false)
            scan_nested(scanner, depth + 1);
    } else if (!scan_if(scanner, '[')) {
        scan_word(scanner);
    } else if (!scan_if(scanner, ']')) {
        do scan_nested(scanner, depth + 1);
        while (scan_if(scanner, ','));
        scan_expect(scanner, ']', "',' or ']'");
    }
}

Token scan_value(Scanner *scanner) { return scan_nested(scanner, 1); }

/* Exact, for a number with no sign or exponent and few enough digits. */
static bool read_plainly(Token token, int decimals, int64_t *number) {
    const char *at = token.start, *end = at + token.bytes;
    if (token.bytes + (size_t)decimals > 18) return false;
    for (*number = 0; at < end && is_digit(*at); at++) *number = 10 * *number + (*at - '0');
    if (at == token.start) return false;
    at += at < end && *at == '.';
    for (; decimals; decimals--) *number = 10 * *number + (at < end && is_digit(*at) ? *at++ - '0' : 0);
    return at == end;
}

int64_t token_number(const Scanner *scanner, Token token, int decimals, const char *name) {
    int64_t number;
    if (read_plainly(token, decimals, &number)) return number;
    char *end;
    const long double value = strtold(token.start, &end) * powl(10, decimals);
    if (!token.bytes || end != token.start + token.bytes || isnan(value))
        scanner_fail(scanner, token.start, "\"%s\" must be a number", name);
    if (fabsl(value) > LARGEST_NUMBER) scanner_fail(scanner, token.start, "\"%s\" is too large", name);
    return llroundl(value);
}

/* `rest` starts at the bracket or comma before the number. */
int64_t token_next_count(const Scanner *scanner, Token *rest, const char *name) {
    if (!rest->start || rest->is_string || (*rest->start != '[' && *rest->start != ','))
        scanner_fail(scanner, rest->start ? rest->start : scanner->at, "\"%s\" lacks a number", name);
    const char *at = rest->start + 1;
    while (isspace((unsigned char)*at)) at++;
    const Token token = {at, strcspn(at, ",] \t\r\n"), false};
    const int64_t number = token_number(scanner, token, 0, name);
    if (number < 0) scanner_fail(scanner, at, "\"%s\" is negative", name);
    for (at += token.bytes; isspace((unsigned char)*at);) at++;
    rest->start = *at == ',' ? at : NULL;
    return number;
}

static uint32_t read_hexadecimal(const char **at) {
    char digits[5] = {0};
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t read_escape(const char **at) {
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    const char letter = (*at)[1], *known = strchr(letters, letter);
    if (letter != 'u') {
        *at += 2;
        return (uint32_t)(known ? meanings[known - letters] : letter);
    }
    const uint32_t high = read_hexadecimal(at);
    if (high >> 11 != 0x1b) return high;
    const char *next = *at;
    const uint32_t low = high < 0xdc00 && !strncmp(next, "\\u", 2) ? read_hexadecimal(&next) : 0;
    if (low >> 10 != 0x37) return REPLACEMENT;
    *at = next;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static uint32_t read_character(const char **at) {
    if (**at == '\\') return read_escape(at);
    const unsigned length = utf8_length(*at);
    uint32_t code = (unsigned char)*(*at)++;
    if (length < 2) return length ? code : REPLACEMENT;
    code &= 0x7fU >> length;
    for (unsigned more = 1; more < length; more++) code = code << 6 | (*(*at)++ & 0x3f);
    return code;
}

static char *write_character(char *to, uint32_t code) {
    if (code < ' ' || (code >= 0x7f && code < 0xa0)) return to + sprintf(to, "\\x%02x", code);
    if ((code | 1) == 0xffff) code = REPLACEMENT; /* XML has no such characters */
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
    for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) *to++ = (char)(0x80 | (code >> shift & 0x3f));
    return to;
}

size_t token_text(Token token, char text[MOST_TEXT_BYTES]) {
    if (!token.is_string) return 0;
    const char *at = token.start, *end = at + token.bytes;
    char *to = text;
    while (at < end && to < text + MOST_TEXT_BYTES - 8) to = write_character(to, read_character(&at));
    if (at < end) to = JSON_LITERAL(to, "...");
    return (size_t)(to - text);
}
