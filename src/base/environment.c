#include "base/environment.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BITS_PER_UNIT = 10 };

const char *environment_text(const char *variable) {
    const char *text = getenv(variable);
    return text && *text ? text : NULL;
}

/* Gives false. */
static bool refuse(Text *error, const char *variable, const char *wanted, const char *detail) {
    text_add(error, "%s is \"%.80s\", but must be %s%s", variable, getenv(variable), wanted, detail);
    return false;
}

bool environment_switch(const char *variable, bool *is_on, Text *error) {
    const char *text = environment_text(variable);
    if (!text) return true;
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0) return refuse(error, variable, "0 or 1", "");
    *is_on = *text == '1';
    return true;
}

bool environment_number(const char *variable, uint64_t least, uint64_t most, uint64_t *number, Text *error) {
    const char *text = environment_text(variable);
    if (!text) return true;
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &end, 10);
    /* strtoull takes a minus sign, and wraps the number round. */
    if (!strchr(text, '-') && !*end && !errno && value >= least && value <= most) {
        *number = value;
        return true;
    }
    refuse(error, variable, "a whole number from ", "");
    text_add(error, "%" PRIu64 " to %" PRIu64, least, most);
    return false;
}

/* What "", "B", "K", "KB", "KiB" and so on multiply by, or 0. */
static double unit_of(const char *text) {
    static const char letters[] = "KMGT";
    const char *letter = *text ? strchr(letters, toupper((unsigned char)*text)) : NULL;
    if (letter) text += strcasecmp(text + 1, "iB") == 0 ? 2 : 1;
    if (*text && strcasecmp(text, "B") != 0) return 0;
    return letter ? (double)((size_t)1 << BITS_PER_UNIT * (letter - letters + 1)) : 1;
}

/* 0 if it is no size. strtod would follow the locale, and take signs and exponents. */
static size_t size_from_text(const char *text) {
    double number = 0;
    double divisor = 1;
    for (; isdigit((unsigned char)*text); text++) number = number * 10 + (*text - '0');
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (text++; isdigit((unsigned char)*text); text++) {
            number = number * 10 + (*text - '0');
            divisor *= 10;
        }
    double bytes = number / divisor * unit_of(text);
    return bytes < (double)SIZE_MAX ? (size_t)bytes : 0;
}

bool environment_size(const char *variable, SizeRange range, size_t *bytes, Text *error) {
    const char *text = environment_text(variable);
    if (!text) return true;
    const size_t value = size_from_text(text);
    if (value < range.least || value > range.most) return refuse(error, variable, "a size ", range.in_words);
    *bytes = value;
    return true;
}
