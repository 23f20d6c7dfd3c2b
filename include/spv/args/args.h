/* The command line of both programs: `--name VALUE`, `--name=VALUE`, switches, `-h`, plain words,
 * and `--` before words that start with a dash. No error repeats a secret. */
#pragma once

#include "spv/base/error.h"

#include <stdio.h>

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables give them
struct option_spec {
    const char *name;
    const char *argument; /* what the help calls its value; NULL for a switch */
    const char *help;
    unsigned traits;     /* the program's own */
    const char *heading; /* of the part of the help that starts here, or NULL */
    char letter;         /* of a switch's short form, or 0 */
};

struct option_table {
    const char *program;
    const struct option_spec *at;
    size_t count;
};

/* The index of an option's name. The error suggests a name that is close. */
bool option_find(const struct option_table *table, const char *name, int *option,
                 struct error *error);
/* A line for each option that has `help`, under its heading. */
void option_table_print(const struct option_table *table, FILE *out);

enum { PLAIN_WORD = -1 };

struct argument {
    int option;        /* an index into the table, or PLAIN_WORD */
    const char *value; /* points into the words; NULL for a switch that has no `=VALUE` */
};

struct arguments {
    struct argument *at;
    size_t count, capacity;
};

/* Appends what the words after the program's name say, in their order. The caller frees `out->at`,
 * whatever the result. */
bool arguments_parse(const struct option_table *table, size_t count, char *const *words,
                     struct arguments *out, struct error *error);
