#include "usage.h"

#include "spv/base/show.h"

#include <inttypes.h>
#include <stdio.h>

enum { COMMAND_WIDTH = 14, OPTION_WIDTH = 26 };

bool command_is_offered(const struct command *command)
{
    return command->home == EVERYWHERE || command->home == IN_CLIENT;
}

bool param_is_option(const struct param *param)
{
    return !(param->traits & (AS_WORD | API_ONLY));
}

struct usage_text param_shown(const struct param *param)
{
    struct usage_text shown;
    const bool is_word = param->traits & AS_WORD;
    snprintf(shown.text, sizeof shown.text, is_word ? "%s" : "--%s",
             is_word ? param->placeholder : param->name);
    for (char *underscore = shown.text; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return shown;
}

static void put_param(struct buf *out, const struct param *param)
{
    text_put(out, "%s", param_shown(param).text);
    if (param_is_option(param) && param->placeholder)
        text_put(out, " %s", param->placeholder);
}

struct usage_text usage_of(const struct command *command)
{
    struct buf text = {0};
    for (const struct param *param = command->params; param->name; param++) {
        if (param->traits & AS_WORD)
            text_put(&text, param->traits & REQUIRED ? " %s" : " [%s]", param->placeholder);
    }
    for (const struct param *param = command->params; param->name; param++) {
        if (!param_is_option(param))
            continue;
        const bool is_file = param->type == PARAM_PATH; /* which stands in for the words */
        const bool bare = is_file || param->traits & REQUIRED;
        text_put(&text, " %s%s", is_file ? "| " : "", bare ? "" : "[");
        put_param(&text, param);
        text_put(&text, "%s", bare ? "" : "]");
    }
    buf_put_u8(&text, 0);
    struct usage_text usage;
    snprintf(usage.text, sizeof usage.text, "%s", (const char *)text.data);
    buf_clear(&text);
    return usage;
}

static void print_params(const struct command *command)
{
    for (const struct param *param = command->params; param->name; param++) {
        if (param->traits & API_ONLY)
            continue;
        struct buf shown = {0};
        put_param(&shown, param);
        printf("  %-*.*s  %s", OPTION_WIDTH, (int)shown.size, shown.data, param->help);
        if (param->usual)
            printf(" (%" PRId64 ")", param->usual);
        putchar('\n');
        buf_clear(&shown);
    }
}

void print_help(const struct command *command, const struct command *common)
{
    if (command) {
        printf("Usage: spv-cli [OPTIONS] %s%s\n\n%s: %s\n%s", command->name, usage_of(command).text,
               command->name, command->summary, command->params->name ? "\n" : "");
        print_params(command);
    } else {
        printf("Usage: spv-cli [OPTIONS] COMMAND\n\nCommands:\n");
        for (const struct command *each = COMMANDS; each < COMMANDS + COMMAND_COUNT; each++)
            if (command_is_offered(each))
                printf("  %-*s %s\n", COMMAND_WIDTH, each->name, each->summary);
    }
    printf("\nOptions:\n");
    print_params(common);
    printf("\nSee %sspv-cli(1) for more.\n", command ? "" : "`spv-cli COMMAND --help` and ");
}
