#include "debug/system/access_width.h"

/* An instruction's prefix, as a bit in the order that VEX numbers them, and the table that has its opcode. */
enum { PLAIN = 1, WITH_66 = 2, WITH_F3 = 4, PACKED = PLAIN | WITH_66 };
enum { MAP_0F = 1, MAP_0F38 = 2 };

typedef struct Instruction {
    unsigned map, prefix, opcode;
    size_t vector_bytes;
} Instruction;

typedef struct OpcodeRange {
    unsigned char prefixes, first_opcode, last_opcode;
    unsigned char bytes_of_16; /* of each 16 in the vector */
} OpcodeRange;

/* Those of MAP_0F. */
static const OpcodeRange opcode_ranges[] = {
    {PACKED, 0x10, 0x11, 16},            /* movups */
    {PACKED, 0x28, 0x29, 16},            /* movaps */
    {PACKED, 0x58, 0x59, 16},            /* addps, mulps */
    {PACKED, 0x5C, 0x5F, 16},            /* subps, minps, divps, maxps */
    {WITH_66 | WITH_F3, 0x6F, 0x6F, 16}, /* movdqa, movdqu */
    {WITH_66 | WITH_F3, 0x7F, 0x7F, 16}, /* the same, storing */
    {WITH_66, 0xD4, 0xD4, 16},           /* paddq */
    {WITH_66, 0xF8, 0xFE, 16},           /* psubb to paddd */
    {WITH_F3, 0x7E, 0x7E, 8},            /* movq */
    {WITH_66, 0xD6, 0xD6, 8},            /* the same, storing */
    {PLAIN, 0x5A, 0x5A, 8},              /* cvtps2pd */
    {WITH_F3, 0xE6, 0xE6, 8},            /* cvtdq2pd */
};

/* pmovsx and pmovzx, by the opcode's low bits. */
static const unsigned char widened_bytes_of_16[] = {8, 4, 2, 8, 4, 8};

static Instruction decode_vex(const unsigned char *code) {
    const unsigned map = *code == 0xC5 ? MAP_0F : code[1] & 0x1FU;
    code += *code == 0xC5 ? 1 : 2;
    return (Instruction){map, 1U << (*code & 3), code[1], *code & 4 ? 32 : 16};
}

static Instruction decode(const unsigned char *code) {
    if (*code == 0xC4 || *code == 0xC5) return decode_vex(code);
    const unsigned prefix = *code == 0x66 ? WITH_66 : *code == 0xF3 ? WITH_F3 : PLAIN;
    code += prefix != PLAIN;
    code += (*code & 0xF0) == 0x40; /* REX */
    if (*code != 0x0F) return (Instruction){0};
    return code[1] == 0x38 ? (Instruction){MAP_0F38, prefix, code[2], 16}
                           : (Instruction){MAP_0F, prefix, code[1], 16};
}

static size_t bytes_of_16(Instruction decoded) {
    const unsigned kind = decoded.opcode & 0xF;
    if (decoded.map == MAP_0F38 && (decoded.opcode & 0xE0) == 0x20 && kind < sizeof widened_bytes_of_16)
        return widened_bytes_of_16[kind];
    for (const OpcodeRange *range = opcode_ranges;
         range < opcode_ranges + sizeof opcode_ranges / sizeof *opcode_ranges; range++)
        if (decoded.map == MAP_0F && (decoded.prefix & range->prefixes) &&
            decoded.opcode >= range->first_opcode && decoded.opcode <= range->last_opcode)
            return range->bytes_of_16;
    return 0;
}

size_t access_width(const unsigned char *instruction) {
    const Instruction decoded = decode(instruction);
    const size_t bytes = bytes_of_16(decoded);
    return bytes ? bytes * decoded.vector_bytes / 16 : 1;
}
