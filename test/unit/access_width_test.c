/* The widths of instructions, as the assembler encodes them. */
#include "debug/system/access_width.h"

#include "unit.h"

#include <stdio.h>

#ifdef __x86_64__

#define ASSERT_WIDTH(bytes, instruction)                                                                     \
    do {                                                                                                     \
        const unsigned char *code;                                                                           \
        __asm__(".pushsection .rodata\n1: " instruction "\n.popsection\nlea 1b(%%rip), %0" : "=r"(code));    \
        assert_int_equal(access_width(code), bytes);                                                         \
    } while (0)

static void whole_vectors(void **state) {
    (void)state;
    ASSERT_WIDTH(16, "movups (%%rax), %%xmm0");
    ASSERT_WIDTH(16, "movapd %%xmm9, (%%r8)");
    ASSERT_WIDTH(16, "movdqu (%%r9), %%xmm0");
    ASSERT_WIDTH(16, "paddd (%%rax), %%xmm0");
    ASSERT_WIDTH(16, "vmovdqa %%xmm0, (%%rax)");
    ASSERT_WIDTH(32, "vmovdqu (%%r9), %%ymm0");
    ASSERT_WIDTH(32, "vpaddq (%%rax), %%ymm0, %%ymm1");
    ASSERT_WIDTH(32, "vmulps (%%rax), %%ymm0, %%ymm1");
    ASSERT_WIDTH(32, "vmaxpd (%%rax), %%ymm0, %%ymm1");
}

static void parts_of_vectors(void **state) {
    (void)state;
    ASSERT_WIDTH(8, "movq (%%rax), %%xmm0");
    ASSERT_WIDTH(8, "vmovq %%xmm0, (%%rax)");
    ASSERT_WIDTH(8, "cvtps2pd (%%rax), %%xmm0");
    ASSERT_WIDTH(16, "vcvtdq2pd (%%rax), %%ymm0");
    ASSERT_WIDTH(2, "pmovzxbq (%%r8), %%xmm0");
    ASSERT_WIDTH(8, "vpmovzxbd (%%rax), %%ymm0");
    ASSERT_WIDTH(16, "vpmovsxdq (%%rax), %%ymm0");
}

/* Too great a width would blame a sound program. */
static void others_count_as_one_byte(void **state) {
    (void)state;
    ASSERT_WIDTH(1, "movl (%%rax), %%eax");
    ASSERT_WIDTH(1, "movzbl (%%rax), %%eax");
    ASSERT_WIDTH(1, "movd (%%rax), %%xmm0");
    ASSERT_WIDTH(1, "movss (%%rax), %%xmm0");
    ASSERT_WIDTH(1, "addsd (%%rax), %%xmm0");
    ASSERT_WIDTH(1, "cvtss2sd (%%rax), %%xmm0");
    ASSERT_WIDTH(1, "vmulsd (%%rax), %%xmm0, %%xmm1");
    ASSERT_WIDTH(1, "vpbroadcastd (%%rax), %%ymm0");
    ASSERT_WIDTH(1, "vmaskmovps (%%rax), %%ymm0, %%ymm1");
    ASSERT_WIDTH(1, "vpinsrd $1, (%%rax), %%xmm0, %%xmm1");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(whole_vectors), cmocka_unit_test(parts_of_vectors),
                                       cmocka_unit_test(others_count_as_one_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) { return puts("1..0 # SKIP this is not x86-64") == EOF; }

#endif
