#pragma once

#include "spv/base/bytes.h"

/* Writes 2 * size lower-case digits and a NUL. */
void hex_write(struct span bytes, char *out);
/* The same in new memory, which the caller frees. */
char *hex_string(struct span bytes);
/* Takes either case; -1 for another character. */
int hex_digit_value(char digit);
/* Appends the bytes. Takes either case; on an odd length or another character appends nothing. */
bool hex_read(const char *text, size_t length, struct buf *out);
