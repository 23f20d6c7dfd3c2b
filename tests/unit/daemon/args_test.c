#include "spv/args/args.h"
#include "spv/base/show.h"
#include "unit/unit.h"

#include <stdlib.h>

static const struct option_spec SPECS[] = {{.name = "sats", .argument = "N"},
                                           {.name = "help", .letter = 'h'}};

/* A command line, and what comes of it. */
static const char *const LINES[][2] = {
    {"a --sats -1 - --sats= -h", "[a] sats[-1] [-] sats[] help[(none)] "},
    {"--help=no --help x --sats=--a=b", "help[no] help[(none)] [x] sats[--a=b] "},
    {"-- --sats -- -h", "[--sats] [--] [-h] "},
    {"--sats", "--sats: a value is missing: expected N"},
    {"--sats --help", "--sats: a value is missing: expected N"},
    {"--stas 1", "unknown option 'stas': did you mean 'sats'?"},
    {"--=1", "unknown option '': see tool --help"},
    {"-help", "unknown option '-help': options start with two dashes; see tool --help"},
};

START_TEST(a_command_line_is_read_or_refused_with_advice)
{
    char *line = xstrdup(LINES[_i][0]), *rest = line;
    ARRAY_OF(char *) words = {0};
    while (rest)
        ARRAY_PUSH(&words, strsep(&rest, " "));
    struct arguments arguments = {0};
    struct error error;
    struct buf got = {0};
    const bool valid = arguments_parse(&(struct option_table){"tool", SPECS, COUNT_OF(SPECS)},
                                       words.count, words.at, &arguments, &error);
    for (size_t i = 0; i < arguments.count; i++) {
        const struct argument *at = &arguments.at[i];
        text_put(&got, "%s[%s] ", at->option == PLAIN_WORD ? "" : SPECS[at->option].name,
                 at->value ? at->value : "(none)");
    }
    buf_put_u8(&got, 0);
    ck_assert_str_eq(valid ? (const char *)got.data : error.text, LINES[_i][1]);
    buf_clear(&got);
    free(arguments.at);
    free(words.at);
    free(line);
}
END_TEST

void add_cases(Suite *suite)
{
    tcase_add_loop_test(new_case(suite, "args"), a_command_line_is_read_or_refused_with_advice, 0,
                        COUNT_OF(LINES));
}
