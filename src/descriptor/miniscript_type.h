/* Miniscript's type system, with the letters of BIP379. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum basic_type { TYPE_NONE, TYPE_B, TYPE_V, TYPE_K, TYPE_W };

enum { LOCK_AGE_BLOCKS = 1, LOCK_AGE_TIME = 2, LOCK_HEIGHT = 4, LOCK_TIME = 8 };

struct type {
    enum basic_type basic; /* TYPE_NONE where the arguments do not fit */
    bool z, o, n, d, u;    /* correctness */
    bool s, f, e;          /* malleability */
    bool malleable, unsatisfiable;
    unsigned locks;
    bool locks_clash; /* one path needs both blocks and seconds */
};

/* The running state of a thresh(). Zeroed has no arguments. */
struct threshold {
    uint32_t k, count, unsigned_count, satisfiable_count, inputs;
    bool mistyped, malleable, locks_clash;
    unsigned locks;
};

extern const struct type FALSE_TYPE, TRUE_TYPE;

/* Each takes the types of its fragment's arguments. */
struct type type_of_andor(const struct type *arguments);
struct type type_of_and_n(const struct type *arguments);
struct type type_of_and_v(const struct type *arguments);
struct type type_of_and_b(const struct type *arguments);
struct type type_of_or_b(const struct type *arguments);
struct type type_of_or_c(const struct type *arguments);
struct type type_of_or_d(const struct type *arguments);
struct type type_of_or_i(const struct type *arguments);
struct type type_of_wrapper(char letter, struct type x, bool tapscript);

void threshold_add(struct threshold *threshold, struct type x);
struct type type_of_threshold(const struct threshold *threshold);
