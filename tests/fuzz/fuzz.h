/* What a libFuzzer target defines. Each is one file, NAME_fuzz.c, with seeds in seeds/NAME/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Called once for each input. Returns 0, and aborts where a property does not hold. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds)
{
    if (!holds)
        abort();
}
