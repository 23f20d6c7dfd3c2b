/* Segwit addresses: BIP173 and BIP350. */
#pragma once

#include "spv/base/error.h"
#include "spv/base/text.h"

enum { BECH32_MAX_TEXT = 90, MAX_WITNESS_PROGRAM = 40 };

extern const char BECH32_DIGITS[];

struct witness_program {
    uint8_t version;
    uint8_t b[MAX_WITNESS_PROGRAM];
    size_t size;
};

bool witness_program_is_valid(const struct witness_program *program);
/* `text` starts with `prefix`, in either case, and a "1". */
bool bech32_read(struct text text, const char *prefix, struct witness_program *program,
                 struct error *error);
void bech32_write(const struct witness_program *program, const char *prefix,
                  char out[BECH32_MAX_TEXT + 1]);
