/* Every form of the wordcount example's inner loop that this processor can run. */
#include "examples/wordcount/count.h"

#include "unit.h"

#include <string.h>

enum { LONGEST = 200 };

static void check_every_counter(const char *text, size_t length, bool follows_word, uint64_t lines,
                                uint64_t words) {
    for (const Counter *counter = counters; counter->name; counter++) {
        if (!counter->is_supported()) continue;
        uint64_t counts[COUNTS] = {[LINES] = 10, [WORDS] = 20, [BYTES] = 30};
        counter->count(text, length, follows_word, counts);
        assert_int_equal(counts[LINES], 10 + lines);
        assert_int_equal(counts[WORDS], 20 + words);
        assert_int_equal(counts[BYTES], 30 + length);
    }
}

static void only_six_bytes_part_words_wherever_they_lie(void **state) {
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        bool parts = byte && strchr(" \t\n\v\f\r", byte);
        for (size_t at = 1; at < LONGEST - 1; at++) {
            char text[LONGEST];
            memset(text, 'x', sizeof text);
            text[at] = (char)byte;
            check_every_counter(text, sizeof text, false, byte == '\n', 1 + parts);
        }
    }
}

static void a_word_that_runs_in_is_not_counted_again(void **state) {
    (void)state;
    char text[LONGEST];
    for (size_t i = 0; i < sizeof text; i++) text[i] = "ab\n"[i % 3];
    for (size_t length = 0; length <= sizeof text; length++) {
        uint64_t words = (length + 2) / 3;
        check_every_counter(text, length, false, length / 3, words);
        check_every_counter(text, length, true, length / 3, words - (length > 0));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_six_bytes_part_words_wherever_they_lie),
                                       cmocka_unit_test(a_word_that_runs_in_is_not_counted_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
